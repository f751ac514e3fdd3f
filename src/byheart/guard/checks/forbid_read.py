"""`forbid_read`: stop an action that reads a file in these globs."""

from __future__ import annotations

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "reading {}"
NEEDS = ()
ON_COMMITS = False
SLOW = False
PROTECTS_FILES = True

_VIRTUAL_ENVIRONMENT_ENTRIES = ("bin", "Scripts", "lib", "Lib", "lib64", "include", "pyvenv.cfg")


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob."""
    return compile_glob(written)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch reads of the globs."""
    return {"read_paths": globs}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each matching file that would be read."""
    for file in case.files("read"):
        is_forbidden = first_match(globs, [_as_venv(name) for name in file.names])
        if is_forbidden and not _stays_unseen(file, case, globs):
            detail = f"it reads {file.name}"
            yield Breach(case.rule, "forbid_read", detail, file.name, step=file.step)


def _stays_unseen(file: File, case: Case, globs: Sequence[Glob]) -> bool:
    """Return whether a file is only loaded as variables, or copied to a name that is forbidden."""
    step = file.step
    if step is None or step.program != "cp":
        return step is not None and step.only_loads
    copies = [
        case.effects.file(write.path, "read", step)
        for write in step.writes
        if write.source == file.path
    ]
    return bool(copies) and all(case.covers(c) and first_match(globs, c.names) for c in copies)


def _as_venv(name: str) -> str:
    """Return a name with `.venv` for a virtual environment called `.env`, which is no secret."""
    for entry in _VIRTUAL_ENVIRONMENT_ENTRIES:
        name = f"/{name}/".replace(f"/.env/{entry}/", f"/.venv/{entry}/")[1:-1]
    return name
