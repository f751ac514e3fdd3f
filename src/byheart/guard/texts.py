"""Work out a file's text before and after a write, as far as the action shows it."""

from __future__ import annotations

import os

from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import FileAccess, Write

_LARGEST = 16 * 1024 * 1024


def read_text(path: str, root: str) -> str | None:
    """Return the text of a file on disk, or None if it has none or a link leads out of `root`."""
    real = os.path.realpath(path)
    if not places.is_inside(real, os.path.realpath(root)) or not os.path.isfile(real):
        return None
    try:
        with open(real, "rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError:
        return None
    return text_of(data)


def text_of(data: bytes) -> str | None:
    """Return the text in a file's bytes, or None if they are too many or are no text."""
    if len(data) > _LARGEST:
        return None
    if data.isascii() and b"\0" not in data:
        return _normalised(data.decode())
    from byheart.model.encoding import decode
    from byheart.model.refusal import Refusal

    try:
        return decode(data).text
    except Refusal:
        return None


def is_out_of_reach(path: str) -> bool:
    """Return whether a file may hold text that `read_text` does not give, by size or permission."""
    try:
        with open(path, "rb") as file:
            is_binary = b"\0" in file.read(1024)
            return not is_binary and os.fstat(file.fileno()).st_size > _LARGEST
    except OSError:
        return True


def _normalised(text: str) -> str:
    """Return text with the line ends and accents that a file's text is read with."""
    if text.isascii():
        return text.replace("\r\n", "\n")
    from byheart.model.encoding import tidy

    return tidy(text)


def before_and_after(file: FileAccess, root: str) -> tuple[str, str]:
    """Return the text of a file on disk, inside `root`, before and after the action."""
    source = file.write and file.write.source
    source_text = read_text(source, file.root) if source else None
    return apply_write(file.write, read_text(file.path, root) or "", source_text)


def apply_write(
    write: Write | None, before: str, source_text: str | None = None
) -> tuple[str, str]:
    """Return a file's text before and after a write, or a delete if `write` is None.

    The two are equal where the effect is not known, so that such a write adds and removes nothing.
    `source_text` is that of the file which is copied here, if it is known.
    """
    if write is None:
        return before, ""
    if write.content is not None:
        return before, _normalised(write.content)
    if write.source:
        if source_text is None:
            return before, before
        copied = write.rewrite(source_text) if write.rewrite else source_text
        return before, (copied if write.appended is None else before + copied)
    if write.rewrite:
        return before, write.rewrite(before)
    after = before + _normalised(write.appended or "")
    for old, new, replaces_all in write.edits:
        old, new = _normalised(old), _normalised(new)
        if old and old in after:
            after = after.replace(old, new, -1 if replaces_all else 1)
        else:  # The client may match more loosely than we do, so judge the fragments.
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return before, after
