"""`forbid_read`: stop an action that reads a file in these globs."""

from __future__ import annotations

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "reading {}"
NEEDS = ()
ON_COMMITS = False
SLOW = False


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob."""
    return compile_glob(written)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch reads of the globs."""
    return {"read_paths": globs}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each matching file that would be read."""
    for file in case.files("read"):
        if first_match(globs, file.names):
            yield Breach(case.rule, "forbid_read", f"it reads {file.name}", file.name)
