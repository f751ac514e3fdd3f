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
    """A transcript file, with its size in bytes and the time of its last change."""

    path: Path
    format: Format
    size: int
    changed: float


def transcript(path: Path, format: Format | None = None) -> Transcript | None:
    """Return a file as a transcript, or None. Without `format`, its content tells which."""
    if not path.is_file():
        return None
    if format is None:
        with streams.opened(path) as file:
            head = file.read(_HEAD).encode()
        format = next((one for one in FORMATS.values() if one.recognises(head)), None)
    status = path.stat()
    return Transcript(path, format, status.st_size, status.st_mtime) if format else None


def on_this_machine(environ: Mapping[str, str], project: Path) -> list[Transcript]:
    """Return the clients' transcripts and those kept in the project, newest first."""
    transcripts: list[Transcript] = []
    for format in FORMATS.values():
        transcripts += _readable(format.find(environ, project), format)
    return sorted(transcripts, key=lambda source: source.changed, reverse=True)


def named(names: Sequence[str], cwd: str) -> list[Transcript]:
    """Return the transcripts of these names, and those in the folders among them."""
    transcripts: list[Transcript] = []
    for name in names:
        path = Path(os.path.abspath(Path(cwd, os.path.expanduser(name))))
        try:
            if path.is_dir():
                transcripts += _readable(f for f in sorted(path.rglob("*")) if f.suffix in _ENDINGS)
            elif single := transcript(path):
                transcripts.append(single)
            elif not path.exists():
                raise Refusal("no_such_file", f"There is no file {name}.", "Check the path.")
            elif path.stat().st_size and not _is_among_notes(path):
                fix = f"Name one by {transcript_writers()}, or name none and byheart finds them."
                raise Refusal("unknown_format", f"{name} is not a transcript.", fix)
        except OSError as error:
            message = f"{name} cannot be read: {error.strerror}."
            raise Refusal("unreadable_file", message, "Check its path and permissions.") from None
    return list({source.path: source for source in transcripts}.values())


def _is_among_notes(path: Path) -> bool:
    """Return whether a file is in a folder where a tool keeps notes beside its transcripts."""
    return any(format.shared_folder in path.parts for format in FORMATS.values())


def _readable(paths: Iterable[Path], format: Format | None = None) -> Iterator[Transcript]:
    """Yield those of the files that are transcripts and can be opened."""
    for path in paths:
        try:
            if readable := transcript(path, format):
                yield readable
        except OSError:
            continue  # Clients delete old transcripts at any time.
