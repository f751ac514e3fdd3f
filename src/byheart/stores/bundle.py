"""Pack a whole brain and its history into one zip file, to move it to or from a server."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from byheart.model import layout
from byheart.model.changes import Operation
from byheart.model.refusal import Refusal
from byheart.stores import ledger_format

FORMAT = 1
MAX_BYTES = 1024**3
"""The limit on a bundle's size once it is unpacked."""

_LONGEST_PATH = 1000


@dataclass(frozen=True)
class Bundle:
    """A brain's files by path, and its history."""

    files: Mapping[str, bytes]
    operations: Sequence[Operation]
    """Oldest first."""
    texts: Mapping[str, bytes]
    """By digest, the texts that operations refer to. One that `files` holds may be left out."""


def pack(bundle: Bundle) -> bytes:
    """Return the bundle as a zip file."""
    buffer = io.BytesIO()
    entries = {
        "format": str(FORMAT).encode(),
        "ledger.jsonl": b"".join(map(ledger_format.encode, bundle.operations)),
        **{f"files/{path}": data for path, data in bundle.files.items()},
    }
    present = set(map(layout.digest, bundle.files.values()))
    for digest, data in bundle.texts.items():
        if digest not in present:
            entries[f"texts/{digest}"] = data
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def unpack(packed: bytes) -> Bundle:
    """Read a zip file that `pack` made, or refuse.

    In the result every path is safe to write under a folder, and `texts` includes the files' own.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            if int(archive.read("format")) > FORMAT:
                message = "The brain was packed by a later release."
                raise Refusal("newer_format", message, "Upgrade byheart on both sides.")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                message = "The brain and its history are over 1 GiB."
                raise Refusal("too_large", message, "Bring its files in with `import` instead.")
            entries = {name: archive.read(name) for name in archive.namelist()}
        operations = [ledger_format.decode(line) for line in entries["ledger.jsonl"].splitlines()]
        for operation in operations:
            _check_types(operation)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        KeyError,
        TypeError,
        ValueError,
    ):
        raise Refusal("damaged_bundle", "That is not a packed brain.", "Send it again.") from None
    files = {
        name.removeprefix("files/"): data
        for name, data in entries.items()
        if name.startswith("files/")
    }
    paths_in_history = {file.path for operation in operations for file in operation.files}
    for path in files.keys() | paths_in_history:
        if not is_safe_path(path):
            message = f"{path[:100]!r} cannot be a file of a brain."
            raise Refusal("outside_brain", message, "Rename it or leave it out.")
    texts = (data for name, data in entries.items() if name.startswith(("files/", "texts/")))
    return Bundle(files, operations, {layout.digest(data): data for data in texts})


def is_safe_path(path: str) -> bool:
    """Return whether a path stays inside a brain on any system, and out of the ledger and git."""
    if any(part.lower() in ("", ".", "..", ".git", ".ledger") for part in path.split("/")):
        return False
    has_surrogate = any("\ud800" <= character <= "\udfff" for character in path)
    has_drive = path[1:2] == ":"
    if "\\" in path or "\0" in path or has_surrogate or has_drive:
        return False
    return len(path.encode()) <= _LONGEST_PATH


def _check_types(operation: Operation) -> None:
    """Raise TypeError unless the operation's values are text, and its `op` is alphanumeric."""
    digests = [d for file in operation.files for d in (file.before, file.after) if d is not None]
    values = [value for name, value in vars(operation).items() if name not in ("seq", "files")]
    texts = [*digests, *(file.path for file in operation.files), *filter(None, values)]
    if not all(isinstance(text, str) for text in texts) or not operation.op.isalnum():
        raise TypeError(operation)
