"""Find the lessons that an error or a file may bring up. It runs in the hook, so it imports little.

The index holds each lesson's cues. Most actions must not pay for opening it, so the cues for
files are also summed up in one small file, which the hook tries first.
"""

from __future__ import annotations

import os
import time

from byheart.machine import places, stash
from byheart.search import schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Collection

ERROR = "error"
"""The sort of a cue from `error_texts`."""
QUOTED_ERROR = "quote"
"""The sort of a cue that the lesson's text quotes."""
PATH = "path"
"""The sort of a cue from `paths`: the fixed parts of a glob, in lower case and joined by `/`."""

LOCK_WAIT_SECONDS = 0.5
_MOST_CUES_FOR_A_PROJECT = 200
_MOST_CUES_FOR_A_BRAIN = 4000


class Candidate:
    """A lesson with a cue that an action shows."""

    def __init__(self, path: str, scope: str, sort: str, cue: str) -> None:
        self.path = path
        self.conditions = dict(line.split("=", 1) for line in scope.split("\n") if line)
        self.sort = sort
        self.cue = cue


def at_error(root: str, output: str) -> list[Candidate]:
    """Return the lessons of a brain with an error text in this output, whose spaces are single."""
    words = set(output.split())

    def is_in_output(text: str) -> bool:
        # Looking up its inner words is much quicker than searching a long output.
        return words.issuperset(text.split()[1:-1]) and text in output

    return _candidates(root, (ERROR, QUOTED_ERROR), is_in_output)


def at_files(root: str, names: Collection[str]) -> list[Candidate]:
    """Return the lessons of a brain whose `paths` could match one of these names of files."""
    lowered = "\n".join(names).lower()
    return _candidates(root, (PATH,), lambda cue: all(part in lowered for part in cue.split("/")))


def _candidates(
    root: str, sorts: Collection[str], matches: Callable[[str], bool]
) -> list[Candidate]:
    """Return the current lessons with a cue that matches: by sort, then the longest cue first."""
    lessons = (
        "SELECT path, scope, sort, cue FROM lesson_cues CROSS JOIN files ON id = file"
        f" WHERE sort = ? AND cue = ? AND {schema.IS_IN_FORCE} ORDER BY created DESC, path"
    )

    def find(db: sqlite3.Connection) -> list[Candidate]:
        candidates = []
        for sort in sorts:
            rows = db.execute("SELECT DISTINCT cue FROM lesson_cues WHERE sort = ?", (sort,))
            cues = [cue for (cue,) in rows if matches(cue)]
            for cue in sorted(cues, key=len, reverse=True):
                rows = db.execute(lessons, (sort, cue, time.time()))
                candidates += [Candidate(*row) for row in rows]
        return candidates

    return schema.ask_index(places.index_file(root), find, LOCK_WAIT_SECONDS) or []


def save_summary(db: sqlite3.Connection, root: str) -> None:
    """Update a brain's part of the small file of cues for files.

    It maps a brain's root and a project, or "" for all projects, to lines of cues.
    """
    cues_by_project: dict[str, set[str]] = {}
    query = "SELECT DISTINCT project, cue FROM lesson_cues CROSS JOIN files ON id = file"
    for project, cue in db.execute(f"{query} WHERE sort = ?", (PATH,)):
        cues_by_project.setdefault(project, set()).add(cue)
    share = _MOST_CUES_FOR_A_BRAIN // max(len(cues_by_project), 1)
    limit = max(min(share, _MOST_CUES_FOR_A_PROJECT), 1)
    of_brain = {project: _as_lines(cues, limit) for project, cues in cues_by_project.items()}
    file = places.lesson_paths_file()
    if stash.load_dict(file).get(root, {}) == of_brain:
        return
    with stash.Lock(f"{file}.lock", LOCK_WAIT_SECONDS):
        summary = stash.load_dict(file) | {root: of_brain}
        stash.save(
            file, {key: cues for key, cues in summary.items() if cues and os.path.isdir(key)}
        )


def _as_lines(cues: set[str], limit: int) -> str:
    """Return at most `limit` cues, one a line. Too many are shortened, and so match more names."""
    if len(cues) > limit:
        cues = {max(cue.split("/"), key=len) for cue in cues}
    length = max(map(len, cues))
    while len(cues) > limit:
        length -= 1
        cues = {cue[:length] for cue in cues}
    return "\n".join(sorted(cues))
