"""`read_only`: stop an action that writes or deletes a file in these globs."""

from __future__ import annotations

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.verdict import Breach
from byheart.guard.walking import deleted_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "writing to {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False
PROTECTS_FILES = True
SPARES_EXISTING_FILES = True


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob."""
    return compile_glob(written)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch the globs, and every delete, since a folder may hold their files."""
    return {"changed_paths": globs, "deletes": True}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each matching file that would be written or deleted."""
    written = [file for file in case.files("write") if first_match(globs, file.names)]
    for file in (*written, *deleted_files(case, globs, one_per_folder=True)):
        yield Breach(case.rule, "read_only", f"it changes {file.name}", file.name, step=file.step)


def expected_globs(globs: Sequence[Glob]) -> Sequence[Glob]:
    """Expect every glob to match: one that does not is probably mistyped."""
    return globs
