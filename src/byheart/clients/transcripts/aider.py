"""aider: every conversation of a project in one Markdown file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from byheart.clients.fields import absolute
from byheart.clients.transcripts import streams
from byheart.clients.transcripts.events import Did, Event, Format, Occasion, Reading, moment, said
from byheart.guard.action import Action, Write

_FILE = ".aider.chat.history.md"
_OPENING = "# aider chat started at "
_SIGN = re.compile(rb"^\W{0,3}# aider chat started at \d", re.MULTILINE)
_CHAT = re.compile(r"/(?:ask|code|architect)\s+")
_MOST_LINES = 2000


def _read(reading: Reading) -> Iterator[Event]:
    cwd = str(reading.path.parent) if reading.path.name == _FILE else ""
    started = ""
    typed: list[str] = []
    opened: Occasion | None = None
    for mark, line in streams.text_lines(reading):
        # The model's own headings look the same, but for the two spaces at the end.
        if line.startswith("#### ") and line.endswith("  "):
            opened = opened or Occasion(started, cwd, moment(started), mark)
            if len(typed) < _MOST_LINES:
                typed.append(line[5:10_000].rstrip())
            continue
        if opened:
            yield from _message(opened, typed)
            opened, typed = None, []
        if line.startswith(_OPENING):
            started = line.removeprefix(_OPENING).strip()
        elif reading.actions and (action := _action(line.rstrip(), cwd)):
            yield Did(Occasion(started, cwd, moment(started), mark), action)
    if opened:
        yield from _message(opened, typed)


def _message(occasion: Occasion, lines: list[str]) -> Iterator[Event]:
    text = "\n".join(lines)
    if chat := _CHAT.match(text):
        yield from said(occasion, text[chat.end() :])
    elif not text.startswith(("/", "!", "<blank>")):
        yield from said(occasion, text)


def _action(line: str, cwd: str) -> Action | None:
    if line.startswith("> Running "):
        return Action("run", cwd, command=line.removeprefix("> Running "))
    if line.startswith("> Applied edit to "):
        path = absolute(line.removeprefix("> Applied edit to "), cwd)
        return Action("edit", cwd, writes=[Write(path)])
    return None


def _find(environ: Mapping[str, str], project: Path) -> Iterator[Path]:
    return project.glob(_FILE)


FORMAT = Format("aider", lambda head: bool(_SIGN.search(head)), _read, _find)
