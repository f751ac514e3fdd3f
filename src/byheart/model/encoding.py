"""Bytes to text and back, however an editor saved them."""

from __future__ import annotations

import codecs
import unicodedata
from dataclasses import dataclass

from byheart.model.refusal import Refusal

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@dataclass(frozen=True)
class Saved:
    """A file's text exactly as it stands, and what it takes to save it the same way."""

    raw: str
    codec: str = "utf-8"
    mark: bytes = b""

    @property
    def text(self) -> str:
        return tidy(self.raw)

    @property
    def newline(self) -> str:
        if "\n" not in self.raw:
            return "\r" if "\r" in self.raw else "\n"
        return "\r\n" if self.raw.partition("\n")[0].endswith("\r") else "\n"

    def encode(self, raw: str) -> bytes:
        try:
            return self.mark + raw.encode(self.codec)
        except UnicodeEncodeError:  # Windows-1252 has no room for the new text.
            return raw.encode("utf-8", "replace")


def tidy(text: str) -> str:
    """Give text one kind of line end and composed accents."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def decode(data: bytes) -> Saved:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, and refuse what is not text."""
    mark, codec = next(((m, c) for m, c in _MARKS if data.startswith(m)), (b"", ""))
    for attempt in (codec,) if mark else _likely_codecs(data):
        try:
            raw = data[len(mark) :].decode(attempt)
        except UnicodeDecodeError:
            continue
        if "\0" not in raw:
            return Saved(raw, attempt, mark)
    raise Refusal("not_text", "It is not a text file.", "Save it as UTF-8.")


def _likely_codecs(data: bytes) -> tuple[str, ...]:
    head = data[:512]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and not min(even, odd):
        return ("utf-16-le" if odd else "utf-16-be",)
    return ("utf-8", "cp1252", "latin-1")
