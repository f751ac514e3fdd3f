"""Bytes to text and back, however an editor saved them."""

from __future__ import annotations

import codecs
import re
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
_STRAY = re.compile("[\udc80-\udcff]")
_OTHER_SCRIPT = re.compile(rb"([\x80-\xff])(?!\1)[\x80-\xff]{4}")
"""Western text has its accented letters one or two at a time."""


@dataclass(frozen=True)
class Saved:
    """A file's text exactly as it stands, and what it takes to save it the same way."""

    raw: str
    codec: str = "utf-8"
    mark: bytes = b""
    doubt: str = ""
    """Why the text may not be what its author wrote."""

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
            if self.doubt:  # Converting it would make the wrong guess permanent.
                message = f"The file cannot take this change. {self.doubt}"
                raise Refusal("not_text", message, "Save it as UTF-8 and try again.") from None
            return raw.encode("utf-8", "replace")


def tidy(text: str) -> str:
    """Give text one kind of line end and composed accents."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def decode(data: bytes) -> Saved:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, and refuse what is not text."""
    mark, codec = next(((m, c) for m, c in _MARKS if data.startswith(m)), (b"", ""))
    for attempt in (codec,) if mark else _likely_codecs(data):
        raw = _decoded(data[len(mark) :], attempt)
        if raw is not None and "\0" not in raw:
            guessed = not attempt.startswith("utf") and _OTHER_SCRIPT.search(data)
            doubt = "It is neither Unicode nor Windows-1252, so its letters are misread."
            return Saved(raw, attempt, mark, doubt if guessed else "")
    raise Refusal("not_text", "It is not a text file.", "Save it as UTF-8.")


def _decoded(data: bytes, codec: str) -> str | None:
    try:
        return data.decode(codec)
    except UnicodeDecodeError:
        return _mostly_utf8(data) if codec == "utf-8" else None


def _mostly_utf8(data: bytes) -> str | None:
    """A few bytes that another program added must not garble all the rest."""
    text = data.decode("utf-8", "surrogateescape")
    wide = len(text) - len(text.encode("ascii", "ignore"))
    if 2 * len(_STRAY.findall(text)) >= wide:
        return None
    return _STRAY.sub(lambda m: bytes([ord(m[0]) & 0xFF]).decode("cp1252", "replace"), text)


def _likely_codecs(data: bytes) -> tuple[str, ...]:
    head = data[:512]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and not min(even, odd):
        return ("utf-16-le" if odd else "utf-16-be",)
    return ("utf-8", "cp1252", "latin-1")
