"""A whole brain with its history as one zip file, for moving it to or from a server."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from byheart.model import layout
from byheart.model.changes import Operation
from byheart.model.refusal import Refusal
from byheart.stores import ledger

FORMAT = 1
MAX_BYTES = 1024**3
"""Unpacked."""

_LONGEST_PATH = 1000


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, bytes]
    operations: Sequence[Operation]
    """Oldest first."""
    texts: Mapping[str, bytes]
    """By digest, the texts that operations refer to. One that `files` holds may be left out."""


def pack(bundle: Bundle) -> bytes:
    buffer = io.BytesIO()
    entries = {
        "format": str(FORMAT).encode(),
        "ledger.jsonl": b"".join(map(ledger.encode, bundle.operations)),
        **{f"files/{path}": data for path, data in bundle.files.items()},
    }
    present = set(map(layout.digest, bundle.files.values()))
    entries |= {f"texts/{d}": data for d, data in bundle.texts.items() if d not in present}
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def unpack(packed: bytes) -> Bundle:
    """Every path is safe to write under a folder, and `texts` includes those of the files."""
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            if int(archive.read("format")) > FORMAT:
                message = "The brain was packed by a later release."
                raise Refusal("newer_format", message, "Upgrade byheart on both sides.")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                message = "The brain and its history are over 1 GiB."
                raise Refusal("too_large", message, "Bring its files in with `import` instead.")
            entries = {name: archive.read(name) for name in archive.namelist()}
        operations = [ledger.decode(line) for line in entries["ledger.jsonl"].splitlines()]
        for operation in operations:
            _check(operation)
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
    files = {n.removeprefix("files/"): d for n, d in entries.items() if n.startswith("files/")}
    for path in {*files, *(file.path for operation in operations for file in operation.files)}:
        if not is_plain(path):
            message = f"{path[:100]!r} cannot be a file of a brain."
            raise Refusal("outside_brain", message, "Rename it or leave it out.")
    kept = (data for name, data in entries.items() if name.startswith(("files/", "texts/")))
    return Bundle(files, operations, {layout.digest(data): data for data in kept})


def is_plain(path: str) -> bool:
    """Whether it names a file inside a brain, on any system, outside the ledger and git."""
    parts = path.split("/")
    odd = any(part.lower() in ("", ".", "..", ".git", ".ledger") for part in parts)
    unsafe = any(c in "\\\0" or "\ud800" <= c <= "\udfff" for c in path) or path[1:2] == ":"
    return not (odd or unsafe) and len(path.encode()) <= _LONGEST_PATH


def _check(operation: Operation) -> None:
    digests = [d for file in operation.files for d in (file.before, file.after) if d is not None]
    said = [value for name, value in vars(operation).items() if name not in ("seq", "files")]
    texts = [*digests, *(file.path for file in operation.files), *filter(None, said)]
    if not all(isinstance(text, str) for text in texts) or not operation.op.isalnum():
        raise TypeError(operation)
