"""The texts other than files that a rule's `text_of` can name, and how each is found.

`forbid_text`, `forbid_pattern`, `require` and `require_pattern` share this.
"""

from __future__ import annotations

from byheart.guard.shell.calls import program_name
from byheart.guard.shell.carried import COMMITS, Carried, Carrier, pull_request_text
from byheart.guard.shell.words import Unknown
from byheart.guard.verdict import CannotRun
from byheart.model.encoding import tidy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.guard.case import Case
    from byheart.guard.effects import Effects, Run

NOUNS = {
    "commit": "the commit message",
    "pull_request": "the pull request",
    "branch": "the branch's name",
    "command": "the command",
    "tool": "the tool's input",
}
COMMANDS = {
    "commit": COMMITS,
    "pull_request": ("gh pr create", "gh pr edit", "gh api", "glab mr create", "glab mr update"),
    "branch": ("git checkout", "git switch", "git branch", "git worktree add"),
}
"""The commands that may carry each text which is its own trigger."""
TOOLS = {
    "commit": ("create_or_update_file", "push_files", "delete_file", "git_commit"),
    "pull_request": ("create_pull_request", "update_pull_request", "create_merge_request"),
    "branch": ("create_branch", "git_create_branch"),
}
"""The MCP tools that may carry each, on the servers of GitHub, GitLab and git."""


class JudgedText:
    """One text of an action that a rule judges."""

    def __init__(self, source: str, carried: Carried) -> None:
        self.source = source
        """The value of `text_of` that names it."""
        self.noun = NOUNS[source]
        self.text = tidy(carried.text)
        self.is_addition = carried.is_addition
        """Whether it only adds to a text that is already there, and so can lack nothing."""
        self.is_shown = not isinstance(carried.text, Unknown)
        """Whether the action shows all of it."""
        opening = carried.opening if self.is_addition else self.text
        # A part of unknown value is spelled with one of these marks.
        self.opening = opening.replace("`", "$").partition("$")[0]
        """How it is known to start."""

    def must_be_shown(self) -> None:
        """Raise `CannotRun` if what seems to be missing may be in a part that is not shown."""
        if not self.is_shown:
            raise CannotRun(f"the line does not show all of {self.noun}")


def judged_texts(case: Case) -> Iterator[JudgedText]:
    """Yield each text of the action that the rule's `text_of` names, but for files."""
    for source in case.rule.text_of:
        if source == "files":
            continue
        found = [_of_run(source, run, case.effects) for run in _runs(source, case)]
        if source == "command":
            found += _passed_on(case)
        if case.holds_here():
            found.append(_of_tool(source, case))
        yield from (JudgedText(source, carried) for carried in found if carried)


def carrier(run: Run, effects: Effects) -> Carrier:
    """Return a command of a line, ready to say what text it carries."""
    earlier = effects.runs[: effects.runs.index(run)]
    return Carrier(run.step, [write for each in earlier for write in each.step.writes])


def _runs(source: str, case: Case) -> Iterator[Run]:
    if source == "command":
        return case.triggering_runs()
    programs = {command.split()[0] for command in COMMANDS.get(source, ())}
    return (run for run in case.runs() if run.step.program in programs)


def _passed_on(case: Case) -> Iterator[Carried]:
    """Yield the text given to a program of the rule's that `docker exec` or `ssh` runs elsewhere.

    More may be added to it there, so nothing is required of it.
    """
    patterns = [command["pattern"] for command in case.rule.commands]
    programs = {pattern["name"] for pattern in patterns if pattern["bare"]}
    for run in case.runs():
        call = run.step.call
        if call.is_listed("passes") or (
            call.program in ("kubectl", "oc") and call.command == "exec"
        ):
            words = " ".join(call.operands[1:]).split()
            if programs.intersection(map(program_name, words)):
                text = carrier(run, case.effects).arguments_and_input().text
                yield Carried(text, is_addition=True)


def _of_run(source: str, run: Run, effects: Effects) -> Carried | None:
    command = carrier(run, effects)
    if source == "commit":
        return command.commit_message()
    if source == "pull_request":
        return command.pull_request()
    return command.new_branch() if source == "branch" else command.arguments_and_input()


def _of_tool(source: str, case: Case) -> Carried | None:
    effects = case.effects
    if source == "tool":
        is_its_tool = set(case.rule.tools).intersection(effects.tool_names())
        if not is_its_tool:
            return None
        # A shell tool's `description` is the agent's note to the user, and is not run.
        note = "description" if effects.action.command else ""
        lines = effects.action.argument_texts(except_for=note) or [effects.action.command or ""]
        return Carried("\n".join(lines))
    tools = set(TOOLS.get(source, ())).intersection(effects.tool_names())
    if not tools:
        return None
    texts = {name: text for name, text in effects.action.arguments.items() if isinstance(text, str)}
    if source == "pull_request":
        body = texts.get("body", texts.get("description"))
        is_new = "update_pull_request" not in tools
        return pull_request_text(texts.get("title"), body, is_whole=is_new)
    if source == "commit":
        text = texts.get("message") or texts.get("commit_message")
    else:
        text = texts.get("branch") or texts.get("branch_name")
    return Carried(text.strip()) if text else None
