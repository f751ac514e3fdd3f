"""One rule applied to one action: which parts of it the rule covers, breaks and is fired by."""

from __future__ import annotations

from byheart.guard import topics
from byheart.guard.verdict import IN_PATHS, NAMED
from byheart.guard.workspace import EDITED
from byheart.machine.places import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from byheart.guard.effects import Effects, File, Run
    from byheart.guard.rule import Rule
    from byheart.guard.shell.step import Step
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation

    Holds = Callable[[Rule, Place, Situation, Sequence[str]], bool]
    """Says whether a rule is in force, as `Rulebook.holds` does."""


class Trigger:
    """Why a rule is worth showing at an action."""

    def __init__(self, cause: str, distance: int, *, is_act: bool) -> None:
        self.cause = cause
        self.distance = distance
        """One of the distances in `verdict`."""
        self.is_act = is_act
        """Whether the action does what the rule is about, and does not only read or come near."""


class Case:
    """One rule and one action. A check's `breaches` is given this."""

    def __init__(
        self, rule: Rule, effects: Effects, holds: Holds, repository: Place | None = None
    ) -> None:
        """Use `Rulebook.case` to make one."""
        self.rule = rule
        self.effects = effects
        self.workspace = effects.workspace
        self._is_in_force = holds
        self._repository = repository
        self._covered: dict[File, bool] = {}

    def holds_here(self) -> bool:
        """Return whether the rule is in force in the folder that the action starts in."""
        return self._holds(self.effects.place, self.effects.situation)

    def covers(self, file: File) -> bool:
        """Return whether the rule is in force for a file, given its paths and exceptions."""
        if file not in self._covered:
            self._covered[file] = self._covers(file)
        return self._covered[file]

    def _covers(self, file: File) -> bool:
        if file.step is not None and self._exempts(file.step):
            return False
        situation = file.situation
        is_at_home = any(name.startswith("~/") for name in file.names)
        if is_at_home and any(glob["written"].startswith("~/") for glob in self.rule.named_globs):
            # A project's rule about `~/.aws` is about the agents that work in that project.
            situation = self.effects.situation
        return self._holds(file.place, situation, file.names)

    def covers_from_here(self, file: File) -> bool:
        """Return whether the rule is in force where the action starts, for a file anywhere."""
        if file.step is not None and self._exempts(file.step):
            return False
        return self._holds(self.effects.place, self.effects.situation, file.names)

    def files(self, *hows: str) -> Iterator[File]:
        """Yield the covered files that the action would `read`, `write` or `delete`, as asked."""
        return (file for file in self.effects.files if file.how in hows and self.covers(file))

    def runs(self) -> Iterator[Run]:
        """Yield the commands that the rule covers. Its globs count only if one names a file."""
        has_globs = self.rule.paths or self.rule.except_paths
        for run in self.effects.runs:
            if self._exempts(run.step):
                continue
            if has_globs and (files := self._files_named_by(run)):
                is_covered = any(map(self.covers, files))
            else:
                is_covered = self._holds(run.place, run.situation)
            if is_covered:
                yield run

    def triggering_runs(self) -> Iterator[Run]:
        """Yield the covered commands that are one of the rule's `commands` or `moments`."""
        rule = self.rule
        for run in self.runs():
            is_its_moment = rule.moments and run.moments().intersection(rule.moments)
            if is_its_moment or any(map(run.matches, rule.commands)):
                yield run

    def trigger(self) -> Trigger | None:
        """Return the trigger that fired, or None."""
        rule, effects = self.rule, self.effects
        runs = self.triggering_runs() if rule.commands or rule.moments else ()
        if run := next((run for run in runs if not self._is_unrelated_commit(run)), None):
            command = f"{run.step.program} {run.step.call.command}".rstrip()
            return Trigger(f"it runs `{command}`", NAMED, is_act=True)

        files = list(self.files("write", "delete", "read"))
        for file in sorted(files, key=lambda file: file.how == "read"):
            if rule.moments and (moments := file.moments().intersection(rule.moments)):
                return Trigger(f"the moment is {min(moments)}", NAMED, is_act=True)
            if rule.paths:
                return Trigger(f"{file.name} is in its paths", IN_PATHS, is_act=file.how != "read")

        # A file tool is judged where its files are, whatever folder the agent is in.
        is_file_tool = effects.files and not effects.runs
        is_in_scope = files or (not is_file_tool and self.holds_here())
        if is_in_scope and (trigger := self._trigger_of_whole_action()):
            return trigger
        # A command of the line may move into the rule's scope.
        if rule.comes_with_scope and (is_in_scope or any(self.runs())):
            return Trigger("its scope now holds", IN_PATHS, is_act=False)
        return None

    def _is_unrelated_commit(self, run: Run) -> bool:
        """Return whether a run is a commit, and neither it nor an edit is in the rule's paths."""
        if not (self.rule.paths and run.place.root and "commit" in run.moments()):
            return False
        edited = [past.subject for past in self.workspace.activity() if past.kind == EDITED]
        changed = self.workspace.uncommitted(run.place.root)
        if changed is None:
            return False
        swept = self._staged_by_line()
        committed = [
            path
            for path, is_staged in changed.items()
            if is_staged or any(is_within(path, folder) for folder in swept)
        ]
        return not any(self.covers(self.effects.file(path)) for path in {*edited, *committed})

    def _staged_by_line(self) -> list[str]:
        """Return the files and folders whose changes the line's `git add` or `commit` takes in."""
        paths: list[str] = []
        for run in self.effects.runs:
            call = run.step.call
            if run.step.program == "git" and call.command in ("add", "commit"):
                paths += [path for word in call.operands for path in run.step.paths(word)]
                if call.has("--all", "-A", "--update", "-u") and not call.operands:
                    paths.append(run.place.root or run.step.cwd)
        return paths

    def _trigger_of_whole_action(self) -> Trigger | None:
        rule, effects = self.rule, self.effects
        if moments := effects.moments.intersection(rule.moments):
            return Trigger(f"the moment is {min(moments)}", NAMED, is_act=True)
        if rule.tools and set(rule.tools).intersection(effects.tool_names()):
            return Trigger(f"the tool is {effects.action.tool}", NAMED, is_act=True)
        text = effects.action.all_text() if rule.mentions else ""
        for mention in rule.mentions:
            if topics.has_phrase(text, mention):
                cause = f"the action mentions {mention}"
                return Trigger(cause, NAMED, is_act=not effects.action.reads)
        return None

    def _holds(self, place: Place, situation: Situation, names: Sequence[str] = ()) -> bool:
        if self._repository and place.root != self._repository.root:
            return False
        return self._is_in_force(self.rule, place, situation, names)

    def _files_named_by(self, run: Run) -> list[File]:
        """Return a command's files. A word that it may read counts only if such a file exists."""
        return [f for f in run.files if f.how != "read" or self.workspace.exists(f.path)]

    def _exempts(self, step: Step) -> bool:
        if not self.rule.except_commands:
            return False
        from byheart.guard.shell.exceptions import exempts

        exceptions = [command["pattern"] for command in self.rule.except_commands]
        named = [command["pattern"] for command in self.rule.named_commands]
        return exempts(exceptions, step, self._project_roots(step), named)

    def _project_roots(self, step: Step) -> list[str]:
        """Return the folders in which an exception's relative paths hold, the step's own first.

        They are those of the project that the action starts in. Another counts if the rule is that
        project's own, or if the action starts in none.
        """
        start, here = self.effects.place, self.workspace.place(step.cwd)
        belongs_to_a_project = self.rule.project or self._repository
        is_here = here.root and (belongs_to_a_project or start.main in (None, here.main))
        place = here if is_here else start
        return [root for root in (place.root, place.main) if root] or [self.effects.action.cwd]
