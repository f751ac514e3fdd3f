"""The text that a command carries: a commit message, a pull request, a branch's name, its input."""

from __future__ import annotations

import os

from byheart.guard.shell.output import file_text
from byheart.guard.shell.words import Piped, Unknown, absolute, any_unknown, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Write
    from byheart.guard.shell.step import Step

COMMITS = ("git commit", "git merge", "jj commit", "jj describe", "hg commit", "svn commit")
_REUSING_FLAGS = ("--no-edit", "--reuse-message", "--fixup", "--squash")
"""With these, git makes the message itself, from one that is already there."""
_SIGN_OFF = "Signed-off-by: The Committer <committer@example.com>"
_BRANCH_OPTIONS = {
    "checkout": ("-b", "-B", "--orphan"),
    "switch": ("--create", "--force-create", "--orphan"),
    "worktree add": ("-b", "-B"),
}
_FLAGS_OF_NEW_BRANCH = frozenset(
    "--force --track -t --no-track --quiet -q --move --copy --create-reflog --".split()
)
"""With any other, `git branch` lists, deletes or configures."""
_NOT_SHOWN = Unknown("$(…)")


class Carried:
    """Text that an action carries. It is `Unknown` if the line does not show all of it."""

    def __init__(self, text: str, *, is_addition: bool = False, opening: str = "") -> None:
        self.text = text
        self.is_addition = is_addition
        """Whether it only adds to a text that is already there, and so can lack nothing."""
        self.opening = opening
        """How the whole text starts, if an addition replaces that part."""


class Carrier:
    """One step, with the writes of its line that could have made the files that it reads."""

    def __init__(self, step: Step, writes: list[Write]) -> None:
        self._step = step
        self._call = step.call
        self._command = f"{step.program} {step.call.command}"
        self._writes = writes
        self.is_commit = self._command in COMMITS

    def commit_message(self) -> Carried | None:
        """Return the message that the step gives a new commit, or None if it writes none."""
        call = self._call
        if not self.is_commit or self._does_nothing():
            return None
        paragraphs = [*call.values("--message"), *map(self._file, call.values("--file"))]
        is_addition = self._command == "git merge" or call.has("--fixup", "--squash")
        if not paragraphs:
            is_addition = is_addition or call.has(*_REUSING_FLAGS)
            paragraphs = [] if is_addition else [_NOT_SHOWN]  # An editor will ask for it.
        trailers = [_trailer(trailer) for trailer in call.values("--trailer")]
        if call.has("--signoff"):
            trailers.append(_SIGN_OFF)
        if trailers:
            paragraphs.append(joined(trailers, "\n"))
        if not paragraphs:
            return None
        return Carried(_paragraphs(paragraphs), is_addition=is_addition)

    def pull_request(self) -> Carried | None:
        """Return the title and body of a pull request that the step opens or edits, or None."""
        call = self._call
        if self._does_nothing():
            return None
        if self._command == "gh api":
            return self._pull_request_by_api()
        is_new = self._command in ("gh pr create", "glab mr create")
        if not is_new and self._command not in ("gh pr edit", "glab mr update"):
            return None
        titles = call.values("--title")
        bodies = [*call.values("--body"), *map(self._file, call.values("--body-file"))]
        is_filled_in = call.has("--fill", "--fill-first", "--fill-verbose", "--web")
        return pull_request_text(
            titles[-1] if titles else None,
            bodies[-1] if bodies else None,
            is_whole=is_new and not is_filled_in,
        )

    def new_branch(self) -> Carried | None:
        """Return the name of the branch that the step makes or renames, or None."""
        call = self._call
        if call.program != "git" or self._does_nothing():
            return None
        names = call.values(*_BRANCH_OPTIONS.get(call.command, ()))
        own_flags = call.flags.keys() - call.tool["options"].keys()
        if call.command == "branch" and own_flags <= _FLAGS_OF_NEW_BRANCH:
            names = call.operands[-1:] if call.has("--move", "--copy") else call.operands[:1]
        if call.command == "worktree add" and not names:
            names = self._branch_named_after_worktree()
        if not names:
            return None
        # A local copy of a remote's branch has the name that someone else chose.
        is_copy_of_remote = any(start == f"origin/{names[-1]}" for start in call.operands)
        return None if is_copy_of_remote else Carried(names[-1])

    def arguments_and_input(self) -> Carried:
        """Return the step's arguments on one line, then its input files and standard input."""
        step = self._step
        texts = [joined(step.argv[1:])] if step.argv[1:] else []
        texts += map(self._file, self._call.listed_values("inputs"))
        texts.append(self._input())
        return Carried(joined([text for text in texts if text or isinstance(text, Unknown)], "\n"))

    def _branch_named_after_worktree(self) -> list[str]:
        """Return the branch that `git worktree add PATH` makes if there is none of that name."""
        step, call = self._step, self._call
        paths = step.paths(*call.operands)
        if len(call.operands) != 1 or len(paths) != 1 or call.has("--detach"):
            return []
        name = os.path.basename(paths[0])
        git = step.disk.git_files(step.cwd)
        return [] if git and git.has_branch(name) else [name]

    def _does_nothing(self) -> bool:
        return self._call.asks_for_help() or self._call.has("--dry-run")

    def _pull_request_by_api(self) -> Carried | None:
        route = "".join(self._call.operands[:1]).strip("/").split("/")
        is_new = route[-1] == "pulls"
        if not is_new and route[-2:-1] != ["pulls"]:
            return None
        fields = {}
        for field in self._call.values("--raw-field", "--field"):
            name, _, value = field.partition("=")
            is_from_file = value.startswith("@") and field in self._call.values("--field")
            fields[name] = self._file(value[1:]) if is_from_file else type(field)(value)
        return pull_request_text(fields.get("title"), fields.get("body"), is_whole=is_new)

    def _file(self, word: str) -> str:
        """Return the text of the file that an argument names. `-` is standard input."""
        if word in ("-", "/dev/stdin"):
            return self._input()
        if isinstance(word, Piped):
            text = word.text
        else:
            text = file_text(absolute(word, self._step.cwd), self._writes, self._step.disk)
        return _NOT_SHOWN if text is None else text

    def _input(self) -> str:
        """Return the step's standard input, which is empty if nothing is sent to it."""
        stdin = self._step.stdin
        if stdin.file:
            return self._file(stdin.file) if stdin.file != "/dev/stdin" else ""
        if stdin.text is not None:
            return stdin.text
        if not stdin.is_piped:
            return ""
        source = stdin.steps[-1] if stdin.steps else None
        if source and source.program == "cat" and source.reads:
            return joined([self._file(path) for path in source.reads], "")
        return _NOT_SHOWN


def pull_request_text(title: str | None, body: str | None, *, is_whole: bool) -> Carried | None:
    """Return a title and a body as one text. Unless `is_whole`, a missing one stays as it is."""
    if title is None and body is None:
        return None
    text = joined([title or "", body], "\n\n") if body is not None else title or ""
    if title is not None and (is_whole or body is not None):
        return Carried(text)
    return Carried(text, is_addition=True, opening=f"{title}\n" if title else "")


def _trailer(written: str) -> str:
    """Return a `--trailer` as git writes it: `Key: value`, also for `Key=value`."""
    ends = [written.index(mark) for mark in ":=" if mark in written]
    if not ends:
        return written
    key, value = written[: min(ends)], written[min(ends) + 1 :]
    return type(written)(f"{key.strip()}: {value.strip()}")


def _paragraphs(texts: list[str]) -> str:
    text = "\n\n".join(text.strip() for text in texts).strip()
    return Unknown(text) if any_unknown(texts) else text
