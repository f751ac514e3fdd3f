"""Reading a brain's pages without its index, and cutting them by whole lines to fit a limit."""

from __future__ import annotations

import os

from byheart.guard import snapshot
from byheart.guard.wording import escape
from byheart.machine.stash import utf8_size
from byheart.model.brains import REPO
from byheart.model.encoding import decode
from byheart.model.plain_frontmatter import split_page
from byheart.model.refusal import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.machine.settings import Settings

_MOST_BYTES = 1024 * 1024


class Pages:
    """The files of one brain that an agent may be shown."""

    def __init__(self, name: str, root: str, settings: Settings) -> None:
        self.name = name
        self.root = os.path.realpath(root)
        self._hidden = snapshot.excluded(settings, name)

    def shows(self, path: str) -> bool:
        """Whether a file exists and is not excluded. A repo brain's symlinks are never followed."""
        file = os.path.normpath(os.path.join(self.root, path))
        if snapshot.is_hidden(path, self._hidden) or not os.path.isfile(file):
            return False
        return self.name != REPO or os.path.realpath(file) == file

    def text(self, path: str, most: int = _MOST_BYTES) -> str:
        """Return about the first `most` bytes of a file as text, or "" if it may not be shown."""
        if not self.shows(path):
            return ""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                return decode(file.read(most) + file.readline(most)).text
        except (OSError, Refusal):
            return ""

    def page(self, path: str, most: int = _MOST_BYTES) -> tuple[dict[str, str], list[str]]:
        """Return a file's one-line fields, and its other lines but for blanks and comments."""
        fields, lines = split_page(self.text(path, most))
        body = _without_comments("\n".join(lines))
        return fields, [line for line in body.split("\n") if line.strip()]


def _without_comments(text: str) -> str:
    kept, *after_openings = text.split("<!--")
    for part in after_openings:
        _, closing, after_closing = part.partition("-->")
        kept += after_closing if closing else part
    return kept


class Excerpt:
    """The lines of one page. `key` is what `lookup` takes for the whole of it."""

    def __init__(self, heading: str, lines: Sequence[str], key: str, unread: int = 0) -> None:
        self.heading = escape(heading)
        self.lines = [escape(line) for line in lines]
        self.key = key
        self._unread = unread
        """Further lines, for which there could be no room."""

    def whole(self) -> str:
        """Return the heading and every line."""
        return "\n".join([self.heading, *self.lines, *self._left_out(0)])

    def _left_out(self, lines: int) -> list[str]:
        """Return a line that says how many lines were cut, or no line if none was."""
        count = lines + self._unread
        if not count:
            return []
        noun = "line" if count == 1 else "lines"
        return [f"({count} more {noun} did not fit: `lookup` {escape(self.key)})"]

    def within(self, room: int) -> str:
        """Return as many lines as fit in `room` bytes, always with the heading and what was cut."""
        whole = self.whole()
        if utf8_size(whole) <= room:
            return whole
        room -= utf8_size("\n".join([self.heading, *self._left_out(len(self.lines))]))
        kept = []
        for line in self.lines:
            if utf8_size(line) >= room:
                break
            kept.append(line)
            room -= utf8_size(line) + 1
        return "\n".join([self.heading, *kept, *self._left_out(len(self.lines) - len(kept))])


def fitted(tag: str, excerpts: Sequence[Excerpt], closing: Sequence[str], room: int) -> str:
    """Return the excerpts and closing lines between `<tag>` and `</tag>`, within `room` bytes.

    Each excerpt gets an even share of the room, and what a short one leaves goes to the others.
    """
    if not (excerpts or closing):
        return ""

    def block() -> str:
        return "\n".join([f"<{tag}>", *texts.values(), *closing, f"</{tag}>"])

    texts = {
        excerpt: min(excerpt.within(0), excerpt.whole(), key=utf8_size) for excerpt in excerpts
    }
    if utf8_size(block()) > room:
        return named(excerpts) if utf8_size(named(excerpts)) <= room else ""
    smallest_first = sorted(excerpts, key=lambda excerpt: utf8_size(excerpt.whole()))
    for position, excerpt in enumerate(smallest_first):
        share = (room - utf8_size(block())) // (len(excerpts) - position)
        texts[excerpt] = excerpt.within(utf8_size(texts[excerpt]) + share)
    return block()


def named(excerpts: Sequence[Excerpt]) -> str:
    """Return one line that only names the pages, for when there is no room to show them."""
    keys = ", ".join(escape(excerpt.key) for excerpt in excerpts)
    return f"No room for these; `lookup` them: {keys}." if keys else ""
