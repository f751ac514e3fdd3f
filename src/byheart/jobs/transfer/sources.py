"""Name and read the files that an import takes in."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from byheart.formats import jsonl, table
from byheart.formats.draft import Source
from byheart.machine import places
from byheart.machine.files import read_within
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

MAX_BYTES = 4 * 1024 * 1024
"""The largest instruction file that is read. Files of one item a line have no limit."""


@dataclass(frozen=True)
class Root:
    """The folder that some files' scopes are measured from."""

    folder: Path
    is_checkout: bool = True
    """False for the working folder, which stands in where there is no checkout."""
    is_foreign: bool = False
    """Whether it is the checkout of another project than the one that is imported into."""

    def holds(self, path: Path) -> bool:
        """Return whether a file really lies in this folder, whatever links lead to it."""
        return real_path(path).is_relative_to(real_path(self.folder))

    def place_of(self, path: Path) -> str:
        """Return the path by which a client knows a file: from this folder, from `~`, or whole.

        A link counts where it stands if a client would load it there. Any other stands for its
        target.
        """
        written = places.inside(str(path), str(self.folder))
        at_home = places.inside(str(path), places.home())
        if at_home and at_home.startswith(".") and written in (None, at_home):
            return f"~/{at_home}"
        real_folder = os.path.realpath(self.folder)
        in_real_folder = places.inside(str(real_path(path.parent) / path.name), real_folder)
        for place in filter(None, (written, in_real_folder)):
            if format := table.format_by_place(place):
                covered = Path(real_folder, format.folder_of(place) or "")
                if real_path(covered) == covered:
                    return place
        return places.inside(os.path.realpath(path), real_folder) or written or _whole_name(path)

    def origin_of(self, path: Path) -> str:
        """Return the name that a file's items record, the same from any folder and any clone."""
        place = self.place_of(path)
        if self.is_foreign and not place.startswith("~/"):
            return _whole_name(self.folder / place)  # This project may have a file of that name.
        return place


def _whole_name(path: Path) -> str:
    at_home = places.inside(str(path), places.home())
    return f"~/{at_home}" if at_home else path.as_posix()


def real_path(path: Path) -> Path:
    """Return a path with its links resolved. A circle of links is no error."""
    return Path(os.path.realpath(path))


def read_text(path: Path) -> str:
    """Return a file's text. Refuse one that is missing, too large or unreadable."""
    if not os.path.isfile(path):
        raise Refusal("no_such_file", "There is no such file.", "Check its path.")
    try:
        if path.stat().st_size > MAX_BYTES and not jsonl.claims(Source(path.name, "")):
            raise Refusal("too_large", "It is over 4 MiB.", "Split it up.")
        return text_of(read_within(path))
    except OSError as error:
        raise Refusal("unreadable", f"{error.strerror}.", "Make it readable.") from None


def text_of(data: bytes) -> str:
    """Decode a file. One that is not Unicode is decoded line by line.

    That way a line that was cut short, or pasted in another encoding, does not garble the others.
    """
    saved = decode(data)
    if saved.codec.startswith("utf"):
        return saved.text
    return "\n".join(decode(line).text for line in data.splitlines())
