"""Work out from a digest where its conversation stopped."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from byheart.history.digest import AGENT, EDITED, OWNER, RAN, TODO, Digest, Entry

if TYPE_CHECKING:
    from byheart.history.endings import Ending

OPEN_BOX, CLOSED_BOX = "- [ ] ", "- [x] "

_LONGEST_MESSAGE = 1000
_MOST_LISTED = 100


def ending_of(digest: Digest, entries: Iterable[Entry]) -> Ending:
    """Return where a conversation stopped."""
    request = reply = todo_list = failing_command = ""
    files: dict[str, None] = {}
    for entry in entries:
        if entry.kind == OWNER:
            request, reply = entry.text, ""
        elif entry.kind == AGENT:
            reply = entry.text
        elif entry.kind == TODO:
            todo_list = entry.text
        elif entry.kind == EDITED:
            files.pop(entry.text, None)
            files[entry.text] = None
        elif entry.kind == RAN:
            command = entry.text.partition("\n")[0]
            if entry.has_failed:
                failing_command = command
            elif entry.outcome == "exit 0" and command == failing_command:
                failing_command = ""
    open_lines = [line for line in todo_list.split("\n") if line.startswith(OPEN_BOX)]
    return {
        "conversation": digest.id,
        "client": digest.client,
        "project": digest.project,
        "repository": digest.repository,
        "checkout": digest.checkout,
        "branch": digest.branch,
        "started": digest.started,
        "at": digest.ended,
        "seconds": _seconds(digest.ended),
        "request": _shortened(request),
        "reply": _shortened(reply),
        "todos": [line.removeprefix(OPEN_BOX) for line in open_lines[:_MOST_LISTED]],
        "files": list(files)[-_MOST_LISTED:],
        "failing_command": failing_command,
    }


def _shortened(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}…"


def _seconds(at: str) -> float:
    try:
        return datetime.fromisoformat(at).timestamp()
    except ValueError:  # The header was edited by hand.
        return 0
