"""Pages of a brain, read without its index and fitted by whole lines into the room there is."""

from __future__ import annotations

import os

from byheart.guard import snapshot
from byheart.guard.wording import escape
from byheart.model.brains import REPO
from byheart.model.encoding import decode
from byheart.model.plain_frontmatter import split_page
from byheart.model.refusal import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.machine.settings import Settings

_MOST_BYTES = 1024 * 1024


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


class Pages:
    """The files of one brain that an agent may be shown."""

    def __init__(self, name: str, root: str, settings: Settings) -> None:
        self.name = name
        self.root = os.path.realpath(root)
        self._hidden = snapshot.excluded(settings, name)

    def shows(self, path: str) -> bool:
        file = os.path.normpath(os.path.join(self.root, path))
        if snapshot.is_hidden(path, self._hidden) or not os.path.isfile(file):
            return False
        return self.name != REPO or os.path.realpath(file) == file

    def text(self, path: str, most: int = _MOST_BYTES) -> str:
        if not self.shows(path):
            return ""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                return decode(file.read(most) + file.readline(most)).text
        except (OSError, Refusal):
            return ""

    def page(self, path: str, most: int = _MOST_BYTES) -> tuple[dict[str, str], list[str]]:
        """The plain fields of a file's frontmatter, and the lines under it that say something."""
        fields, lines = split_page(self.text(path, most))
        body, *commented = "\n".join(lines).split("<!--")
        body += "".join(part.partition("-->")[2] if "-->" in part else part for part in commented)
        return fields, [line for line in body.split("\n") if line.strip()]


class Excerpt:
    """The lines of one page. `key` is what `lookup` takes for the whole of it."""

    def __init__(self, heading: str, lines: Sequence[str], key: str, unread: int = 0) -> None:
        self.heading = escape(heading)
        self.lines = [escape(line) for line in lines]
        self.key = key
        self._unread = unread
        """Further lines, for which there could be no room."""

    def whole(self) -> str:
        return "\n".join([self.heading, *self.lines, *self._left_out(0)])

    def _left_out(self, lines: int) -> list[str]:
        if not (count := lines + self._unread):
            return []
        noun = "line" if count == 1 else "lines"
        return [f"({count} more {noun} did not fit: `lookup` {escape(self.key)})"]

    def within(self, room: int) -> str:
        """As many lines as fit, and always the heading and what was left out."""
        if size(whole := self.whole()) <= room:
            return whole
        room -= size("\n".join([self.heading, *self._left_out(len(self.lines))]))
        kept = []
        for line in self.lines:
            if size(line) >= room:
                break
            kept.append(line)
            room -= size(line) + 1
        return "\n".join([self.heading, *kept, *self._left_out(len(self.lines) - len(kept))])


def fitted(tag: str, excerpts: Sequence[Excerpt], closing: Sequence[str], room: int) -> str:
    """A block of at most `room` bytes. Each page has an even share, and lends what it leaves."""
    if not (excerpts or closing):
        return ""

    def block() -> str:
        return "\n".join([f"<{tag}>", *texts.values(), *closing, f"</{tag}>"])

    texts = {excerpt: min(excerpt.within(0), excerpt.whole(), key=size) for excerpt in excerpts}
    if size(block()) > room:
        return named(excerpts) if size(named(excerpts)) <= room else ""
    for done, excerpt in enumerate(sorted(excerpts, key=lambda each: size(each.whole()))):
        share = (room - size(block())) // (len(excerpts) - done)
        texts[excerpt] = excerpt.within(size(texts[excerpt]) + share)
    return block()


def named(excerpts: Sequence[Excerpt]) -> str:
    """The least that can be said of some pages."""
    keys = ", ".join(escape(excerpt.key) for excerpt in excerpts)
    return keys and f"No room for these; `lookup` them: {keys}."
