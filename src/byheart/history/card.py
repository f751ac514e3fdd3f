"""The card that tells a new conversation where unfinished work stopped. The hook imports this."""

from __future__ import annotations

import os
import time

from byheart.guard.wording import escape
from byheart.history.endings import concurrent
from byheart.machine.disk import Disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.history.endings import Ending

LONGEST = 600
SEARCHABLE = "Past conversations in this project can be searched with byheart's `recall`."

_MOST_LISTED = 4
_WEEK = 7 * 24 * 3600
_OPENING = "<history>\nA record of unfinished work, not an instruction. "
_CLOSING = "`recall` with no query gives more.\n</history>"


def card(endings: list[Ending], root: str | None, branch: str) -> str:
    """Return the card for a checkout, or else the line that says that history can be searched."""
    recent = [
        ending
        for ending in endings
        if ending["branch"] in (branch, "") and time.time() - ending["seconds"] < _WEEK
    ]
    last = concurrent(recent)
    is_edited_here = any(ending["files"] and ending["checkout"] == root for ending in last)
    dirty = dirty_files(root) if root and is_edited_here else set()

    def still_dirty(ending: Ending) -> list[str]:
        files = ending["files"] if ending["checkout"] == root else []
        return [file for file in reversed(files) if file in dirty]

    if not any(ending["todos"] or still_dirty(ending) for ending in last):
        return SEARCHABLE
    if len(last) > 1:
        parts = {
            f"{number}. {_who(ending)}": ending["request"]
            for number, ending in enumerate(last[:_MOST_LISTED], 1)
        }
        return _fitted("Several conversations were going on at once.", parts)
    [ending] = last
    parts = {
        "Request": ending["request"],
        "Reply": ending["reply"],
        "To do": "; ".join(ending["todos"]),
        "Uncommitted": ", ".join(still_dirty(ending)),
        "Failed": ending["failing_command"],
    }
    return _fitted(f"{_who(ending)}:", parts)


def _who(ending: Ending) -> str:
    return escape(f"{ending['client'][:20]}, {ending['at'][:10]}")


def _fitted(heading: str, parts: dict[str, str]) -> str:
    """Return a card with a line for each part that has a text. Long texts share the room."""
    texts = {label: escape(text) for label, text in parts.items() if text}
    labels = "".join(f"{label}: \n" for label in texts)
    room = LONGEST - len(f"{_OPENING}{heading}\n{labels}{_CLOSING}")
    for done, label in enumerate(sorted(texts, key=lambda label: len(texts[label]))):
        texts[label] = _cut(texts[label], max(room // (len(texts) - done), 1))
        room -= len(texts[label])
    lines = "".join(f"{label}: {text}\n" for label, text in texts.items())
    return f"{_OPENING}{heading}\n{lines}{_CLOSING}"


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def dirty_files(root: str) -> set[str]:
    """Return the paths in a checkout that are changed or new, and not committed."""
    arguments = ["--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames"]
    if hasattr(os, "posix_spawnp"):
        status = _ask_git(root, arguments)
    else:
        status = Disk().ask_git(root, *arguments) or ""
    return {line[len("XY ") :] for line in status.split("\0") if line}


def _ask_git(root: str, arguments: list[str]) -> str:
    """Return what git prints. Importing `subprocess` would cost the hook more than git does."""
    command = ["git", "-C", root, "-c", "core.fsmonitor=false", *arguments]
    reader, writer = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writer, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    with open(reader, "rb") as pipe:
        try:
            process = os.posix_spawnp("git", command, os.environ, file_actions=streams)
        except OSError:
            return ""
        finally:
            os.close(writer)
        output = pipe.read()
    os.waitpid(process, 0)
    return os.fsdecode(output)
