"""A digest's file: a header, then one Markdown section for each thing that was said or done.

Files are read and written as streams, since one conversation can be of any length.
"""

from __future__ import annotations

import codecs
import filecmp
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TextIO

from byheart.history import folders
from byheart.machine import stash
from byheart.machine.locks import locked
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

FORMAT = 1
OWNER, AGENT, RAN, EDITED, TODO = "Owner", "Agent", "Ran", "Edited", "To do"
ID = re.compile(r"\w[\w.-]{0,99}", re.ASCII)

_HEADING = re.compile(
    r"## (?P<kind>Owner|Agent|Ran|Edited|To do) · (?P<at>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)"
    r"(?: · line (?P<line>\d{1,12}))?(?: · (?P<outcome>[\w -]+?))?\s*"
)
_TITLE_LENGTH = 100
_LOCK_SECONDS = 120
_BYTES_THAT_SHOW_ENCODING = 8192


@dataclass(frozen=True)
class Entry:
    """One thing that was said or done."""

    kind: str
    at: str
    text: str
    """A message; a command and then its error lines; a path; or a list with check boxes."""
    line: int = 0
    """Its line in the transcript, or 0 if the transcript has no lines."""
    outcome: str = ""
    """How a command ended, where that is known: `exit N`, `failed` or `refused`."""

    @property
    def has_failed(self) -> bool:
        """Whether it is a command that ran and failed."""
        return self.outcome not in ("", "exit 0", "refused")


@dataclass(frozen=True, kw_only=True)
class Digest:
    """The header of a digest. Its fields are stored by name."""

    id: str
    client: str
    project: str
    repository: str
    """The project's first checkout, or the working folder if that is in no project."""
    checkout: str
    """The checkout that the conversation was held in, which edited paths start from."""
    branch: str
    origin: str
    """The transcript."""
    title: str = ""
    started: str = ""
    ended: str = ""
    entries: int = 0


def path_of(id: str) -> Path:
    """Return the path of a conversation's digest."""
    return Path(folders.digests(), f"{id}.md")


def all_ids() -> list[str]:
    """Return the id of every digest."""
    names = stash.names_in(folders.digests())
    stems = (name.removesuffix(".md") for name in names if name.endswith(".md"))
    return list(filter(ID.fullmatch, stems))


def title_of(first: Entry) -> str:
    """Return the title of a conversation that begins with this entry."""
    return " ".join(first.text.split())[:_TITLE_LENGTH]


def lock() -> AbstractContextManager[None]:
    """Return the lock that is held while any digest is written or deleted."""
    folders.make(folders.data())
    stash.make_private_folder(folders.digests())
    return locked(folders.data("lock"), _LOCK_SECONDS, "Another byheart is writing to history.")


def unfinished_file() -> Path:
    """Return where a digest is written before it takes its place. A kill can leave it behind."""
    return Path(folders.data("unfinished"))


def read_header(id: str) -> Digest:
    """Return a digest's header. Refuse one that is damaged or from a later release."""
    with _opened(id) as file:
        return _parse_header(id, file)


def read_entries(id: str) -> Iterator[Entry]:
    """Yield a digest's entries in order."""
    with _opened(id) as file:
        _parse_header(id, file)
        heading = None
        lines: list[str] = []
        for line in file:
            if next_heading := _HEADING.fullmatch(line):
                if heading:
                    yield _entry(heading, lines)
                heading, lines = next_heading, []
            else:
                lines.append(line.removeprefix("\\"))
        if heading:
            yield _entry(heading, lines)


def write(digest: Digest, entries: Iterable[Entry], at_least: int = 0) -> bool:
    """Replace a digest in one step, and return whether that changed it. Hold the `lock`.

    Its title, times and count are taken from the entries. With fewer than `at_least` of them,
    nothing is written.
    """
    with tempfile.TemporaryFile(
        "w+", encoding="utf-8", errors="replace", dir=folders.data()
    ) as body:
        count = 0
        ended = ""
        for count, entry in enumerate(entries, 1):
            if count == 1:
                digest = replace(digest, title=title_of(entry), started=entry.at)
            ended = max(ended, entry.at)
            body.write(_section(entry))
        if count < at_least:
            return False
        body.seek(0)
        return _put_in_place(replace(digest, ended=ended, entries=count), body)


def _put_in_place(digest: Digest, body: TextIO) -> bool:
    """Write a header and a body as the digest's file, and return whether they differ from it."""
    header = {"format": FORMAT, **asdict(digest)}
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in header.items()]
    unfinished, target = unfinished_file(), path_of(digest.id)
    unfinished.touch(0o600)
    with unfinished.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(["---\n", *lines, "---\n"])
        shutil.copyfileobj(body, file)
        file.flush()
        os.fsync(file.fileno())
    filecmp.clear_cache()
    if target.exists() and filecmp.cmp(unfinished, target, shallow=False):
        unfinished.unlink()
        return False
    unfinished.replace(target)
    return True


def _opened(id: str) -> TextIO:
    """Open a digest as text. It is written as UTF-8, but an editor may have saved it otherwise."""
    path = path_of(id)
    with path.open("rb") as file:
        start = file.read(_BYTES_THAT_SHOW_ENCODING)
    encoding = "utf-8"
    try:
        codecs.getincrementaldecoder(encoding)().decode(start)
    except UnicodeDecodeError:
        with suppress(Refusal):  # What is no text at all is refused for its header.
            encoding = decode(start).codec
    return path.open(encoding=encoding, errors="replace")


def _parse_header(id: str, file: TextIO) -> Digest:
    """Read a file up to the end of its header."""
    damaged = Refusal(
        "damaged_digest",
        f"The header of {path_of(id)} cannot be read.",
        f"Mend it, or run `byheart history forget {id}`.",
    )
    if file.readline().removeprefix("\ufeff").strip() != "---":
        raise damaged
    values = {}
    for line in iter(file.readline, ""):
        name, _, value = line.strip().partition(": ")
        if name == "---":
            break
        try:
            values[name] = json.loads(value)
        except ValueError:
            values[name] = value
    if not isinstance(values.get("format"), int):
        raise damaged
    if values["format"] > FORMAT:
        message = f"{path_of(id)} has format {values['format']}; this release reads {FORMAT}."
        raise Refusal("newer_format", message, "Upgrade byheart.")
    values["id"] = id
    if any(type(values.get(field.name)).__name__ != field.type for field in fields(Digest)):
        raise damaged
    return Digest(**{field.name: values[field.name] for field in fields(Digest)})


def _section(entry: Entry) -> str:
    """Return an entry as Markdown. A backslash keeps a line of text from reading as a heading."""
    parts = [entry.kind, entry.at]
    if entry.line:
        parts.append(f"line {entry.line}")
    if entry.outcome:
        parts.append(entry.outcome)
    lines = [
        f"\\{line}" if line.startswith(("## ", "\\")) else line for line in entry.text.splitlines()
    ]
    return "\n".join(["", f"## {' · '.join(parts)}", *lines, ""])


def _entry(heading: re.Match[str], lines: list[str]) -> Entry:
    text = "".join(lines).strip()
    line = int(heading["line"] or 0)
    return Entry(heading["kind"], heading["at"], text, line, heading["outcome"] or "")
