"""The table of transcript formats, and finding the files to read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.clients import known
from byheart.clients.naming import transcript_writers
from byheart.clients.transcripts import streams
from byheart.clients.transcripts.events import Format
from byheart.model.refusal import Refusal


def _all_formats() -> dict[str, Format]:
    formats: list[Format] = []
    for client in known.with_transcripts():
        formats += known.transcripts(client).FORMATS
    return {format.name: format for format in sorted(formats, key=lambda format: format.layout)}


FORMATS = _all_formats()
"""By name, in the order of their layouts. The first to recognise a file reads it."""

_HEAD = 256 * 1024
_ENDINGS = (".jsonl", ".json", ".md", ".db")


@dataclass(frozen=True)
class Transcript:
    path: Path
    format: Format
    size: int
    changed: float


def transcript(path: Path, format: Format | None = None) -> Transcript | None:
    """The file, if it is a transcript. Its content tells the format, unless that is given."""
    if not path.is_file():
        return None
    if format is None:
        with streams.opened(path) as file:
            head = file.read(_HEAD).encode()
        format = next((each for each in FORMATS.values() if each.recognises(head)), None)
    status = path.stat()
    return Transcript(path, format, status.st_size, status.st_mtime) if format else None


def on_this_machine(environ: Mapping[str, str], project: Path) -> list[Transcript]:
    """Those of the clients, and those that are kept in the project. The newest come first."""
    found: list[Transcript] = []
    for format in FORMATS.values():
        found += _readable(format.find(environ, project), format)
    return sorted(found, key=lambda each: each.changed, reverse=True)


def named(names: Sequence[str], cwd: str) -> list[Transcript]:
    """The files of these names, and the transcripts in the folders among them."""
    found: list[Transcript] = []
    for name in names:
        path = Path(os.path.abspath(Path(cwd, os.path.expanduser(name))))
        try:
            if path.is_dir():
                found += _readable(f for f in sorted(path.rglob("*")) if f.suffix in _ENDINGS)
            elif one := transcript(path):
                found.append(one)
            elif not path.exists():
                raise Refusal("no_such_file", f"There is no file {name}.", "Check the path.")
            elif path.stat().st_size and ".specstory" not in path.parts:  # That also holds notes.
                fix = f"Name one by {transcript_writers()}, or name none and byheart finds them."
                raise Refusal("unknown_format", f"{name} is not a transcript.", fix)
        except OSError as error:
            message = f"{name} cannot be read: {error.strerror}."
            raise Refusal("unreadable_file", message, "Check its path and permissions.") from None
    return list({each.path: each for each in found}.values())


def _readable(paths: Iterable[Path], format: Format | None = None) -> Iterator[Transcript]:
    for path in paths:
        try:
            if found := transcript(path, format):
                yield found
        except OSError:
            continue  # Clients delete old transcripts at any time.
