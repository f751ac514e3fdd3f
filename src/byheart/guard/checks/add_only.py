"""`add_only`: stop an action that changes, moves or deletes a committed file in these globs."""

from __future__ import annotations

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.verdict import Breach
from byheart.guard.walking import deleted_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "changing a committed file in {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False
PROTECTS_FILES = True


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob."""
    return compile_glob(written)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch the globs, and every delete, since a folder may hold their files."""
    return {"changed_paths": globs, "deletes": True}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each committed file in the globs that would be changed or removed."""
    workspace = case.workspace
    for file in case.files("write"):
        if not first_match(globs, file.names) or _keeps_committed_text(file):
            continue
        is_copy_into_folder = (
            workspace.isdir(file.path) and file.write is not None and file.write.appended == ""
        )
        if not is_copy_into_folder and workspace.is_committed(file):
            detail = f"it changes {file.name}, which is committed; add a new file instead"
            yield Breach(case.rule, "add_only", detail, file.name)
    for file in deleted_files(case, globs):
        if workspace.is_committed(file):
            detail = f"it removes {file.name}, which is committed"
            yield Breach(case.rule, "add_only", detail, file.name)


def near_miss(case: Case, globs: Sequence[Glob]) -> str | None:
    """Say that the file is in the globs, but may still be changed."""
    for file in case.files("write", "delete"):
        if first_match(globs, file.names) and not case.workspace.is_committed(file):
            return f"{file.name} is not known to be committed"
    return None


def expected_globs(globs: Sequence[Glob]) -> Sequence[Glob]:
    """Expect every glob to match: one that does not is probably mistyped."""
    return globs


def _keeps_committed_text(file: File) -> bool:
    """Return whether a write only touches the file, or has git undo the changes made to it."""
    step = file.step
    if step is None:
        return False
    call = step.call
    if call.program == "git" and call.command == "restore":
        return call.last_value("--source") in ("", "HEAD")
    if call.program == "git" and call.command == "checkout":
        commit_or_path = call.operands[0]
        return commit_or_path == "HEAD" or any(map(step.disk.exists, step.paths(commit_or_path)))
    return call.program == "touch" and file.write is not None and file.write.appended == ""
