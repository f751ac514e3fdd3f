"""A file's text before and after a write, as far as the action shows it."""

from __future__ import annotations

from byheart.machine import disk, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.effects import File

_LARGEST = 16 * 1024 * 1024


def read_text(path: str, root: str) -> str | None:
    """A text file's contents. Checks never read outside the project, whatever links lead there."""
    real = disk.realpath(path)
    if places.inside(real, disk.realpath(root)) is None or not disk.isfile(real):
        return None
    try:
        with open(real, "rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError:
        return None
    if len(data) > _LARGEST:
        return None
    if data.isascii() and b"\0" not in data:
        return _plain(data.decode())
    from byheart.model.encoding import decode
    from byheart.model.refusal import Refusal

    try:
        return decode(data).text
    except Refusal:
        return None


def _plain(text: str) -> str:
    if text.isascii():
        return text.replace("\r\n", "\n")
    from byheart.model.encoding import tidy

    return tidy(text)


def before_and_after(file: File, root: str | None = None) -> tuple[str, str]:
    """Equal where the effect is not known, so that such a write adds and removes nothing."""
    if file.texts is None or root:
        file.texts = _work_out(file, root or file.root)
    return file.texts


def _work_out(file: File, root: str) -> tuple[str, str]:
    before, write = read_text(file.path, root) or "", file.write
    if write is None:
        return before, ""
    if write.content is not None:
        return before, _plain(write.content)
    if write.source:
        copied = read_text(write.source, file.root)
        if copied is None:
            return before, before
        copied = write.rewrite(copied) if write.rewrite else copied
        return before, copied if write.appended is None else before + copied
    if write.rewrite:
        return before, write.rewrite(before)
    after = before + _plain(write.appended or "")
    for old, new, every in write.edits:
        old, new = _plain(old), _plain(new)
        if old and old in after:
            after = after.replace(old, new, -1 if every else 1)
        else:  # The client may match more loosely than we do, so judge the fragments.
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return before, after
