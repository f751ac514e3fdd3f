"""Bytes to text and back, however an editor saved them.

The hook imports this, so whatever is slow to import is imported where it is needed.
"""

from __future__ import annotations

from byheart.model.refusal import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_ENCODINGS = ["utf_16", "utf_32", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]
"""Latin-1 stands in for Windows-1252 in a file with one of the five bytes that it leaves out."""
_MISREAD = rb"([\x80-\xff])(?!\1)[\x80-\xff]{4}|\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]|^\xef\xbb\xbf"
"""What Western text does not hold: five different accented letters in a row, or pieces of UTF-8."""
_STRAY_BYTES = range(0xDC80, 0xDD00)
"""The code points that `surrogateescape` gives to bytes that are not UTF-8."""
_UTF8_MARK = b"\xef\xbb\xbf"


class Saved:
    """A file's text exactly as it stands, and what it takes to save it the same way."""

    def __init__(self, raw: str, codec: str = "utf_8", mark: bytes = b"") -> None:
        self.raw = raw
        self.codec = codec
        self.mark = mark
        """The byte order mark that the file starts with, if any."""

    @property
    def text(self) -> str:
        """The text with one kind of line end and composed accents."""
        return tidy(self.raw)

    @property
    def newline(self) -> str:
        """The line end that the file uses first."""
        if "\n" not in self.raw:
            return "\r" if "\r" in self.raw else "\n"
        return "\r\n" if self.raw.partition("\n")[0].endswith("\r") else "\n"

    @property
    def doubt(self) -> str:
        """A warning if the text is probably not what its author wrote, or else ""."""
        if self.codec.startswith("utf"):
            return ""
        import re

        if not re.search(_MISREAD, self.raw.encode(self.codec)):
            return ""
        return "It is neither wholly Unicode nor Windows-1252, so its letters are misread."

    def encode(self, raw: str) -> bytes:
        """Return new text in the file's encoding, or in UTF-8 if that encoding cannot hold it."""
        try:
            return self.mark + raw.encode(self.codec)
        except UnicodeEncodeError:
            if self.doubt:  # Converting it would make the wrong guess permanent.
                message = f"The file cannot take this change. {self.doubt}"
                raise Refusal("not_text", message, "Save it as UTF-8 and try again.") from None
            return raw.encode("utf-8", "replace")


def tidy(text: str) -> str:
    """Give text one kind of line end and composed accents."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def decode(data: bytes) -> Saved:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, and refuse what is not text."""
    try:  # The library takes longer to import than a whole hook call, so UTF-8 goes first.
        if b"\0" not in data:
            text = data.decode()
            raw = text.removeprefix("\ufeff")
            return Saved(raw, mark=text[: len(text) - len(raw)].encode())
    except UnicodeDecodeError:
        if saved := _utf8_with_stray_bytes(data):
            return saved
    from charset_normalizer import from_bytes

    # With its usual threshold it turns down a third of short Windows-1252 files as garbled.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    best = max(matches, key=_preference, default=None)
    if best is None or "\0" in str(best):
        raise Refusal("not_text", "It is not a text file.", "Save it as UTF-8.")
    if best.bom:
        mark = data[: len("".encode(best.encoding))]
        byte_order = "le" if mark.startswith(b"\xff") else "be"
        return Saved(str(best), f"{best.encoding}_{byte_order}", mark)
    codec = "cp1252" if "cp1252" in best.could_be_from_charset else best.encoding
    return Saved(data.decode(codec), codec)


def _utf8_with_stray_bytes(data: bytes) -> Saved | None:
    """Read UTF-8 to which another program added a few Windows-1252 bytes, or return None.

    Brain format 1 allows such a file, and no library reads two encodings in one.
    """
    text = data.decode("utf-8-sig", "surrogateescape")
    strays = sum(ord(character) in _STRAY_BYTES for character in text)
    not_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 2 * strays >= not_ascii:
        return None
    letters = {code: bytes([code & 0xFF]).decode("cp1252", "replace") for code in _STRAY_BYTES}
    return Saved(text.translate(letters), mark=_UTF8_MARK if data.startswith(_UTF8_MARK) else b"")


def _preference(match: CharsetMatch) -> tuple[float, bool]:
    """Rank a reading by the share of it that is ASCII, and then by whether it is Windows-1252.

    The library's own ranking reads one short Windows-1252 file in seven as Chinese or Latin-1.
    """
    text = str(match)
    ascii_characters = len(text.encode("ascii", "ignore")) - text.count("\0")
    return ascii_characters / max(len(text), 1), "cp1252" in match.could_be_from_charset
