"""Find the files of a checkout that a past shell line changed."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from byheart.machine import places
from byheart.machine.no_disk import NoDisk

if TYPE_CHECKING:
    from byheart.guard.shell.compiled import Table

_LONGEST_LINE = 20_000
_MOST_PATHS = 20
_MAY_EDIT = re.compile(r">(?!&| ?/dev/)|\b(?:sed|perl|tee|touch|cp|mv|rm|python3?|node)\s")
"""Parsing is slow, and most lines change no file."""


def edited_by(line: str, cwd: str, checkout: str) -> list[str]:
    """Return the paths in a checkout that a line writes or deletes, as far as its words show."""
    if len(line) > _LONGEST_LINE or not _MAY_EDIT.search(line):
        return []
    from byheart.guard.shell.reading import read_line

    paths = []
    for step in read_line(line, cwd or checkout, _table(), NoDisk()):
        if not step.unknown_cwd:
            paths += [*(write.path for write in step.writes), *step.deletes]
    known = [path for path in dict.fromkeys(paths) if path.isprintable() and "$" not in path]
    return [path for path in known if places.inside(path, checkout)][:_MOST_PATHS]


@cache
def _table() -> Table:
    from byheart.guard.shell.table import load_table

    return load_table({})
