"""Find what there is to purge in a lesson index: lines that someone typed, and that no item has."""

from __future__ import annotations

from byheart.model import layout
from byheart.model.secrets import find_credential
from byheart.stores.ledger import Ledger
from byheart.stores.purge.tombstones import Tombstone
from byheart.stores.purge.traces import Survey, text_of

_ALL = -1
_VERBS_THAT_RECORD_TYPING = ("edit", "found", "adopt")


def cover_typed_lines(tombstone: Tombstone, ledger: Ledger, survey: Survey, path: str) -> Tombstone:
    """Return the tombstone widened to an index's lines, and to the versions that held them.

    Those are the lines that were typed and have since been deleted, and any with a credential.
    """
    present = survey.files.get(path, b"")
    lines_by_version = {layout.digest(present): _lines(present)}
    typed: set[str] = set()
    for operation in ledger.latest(_ALL, layout.stem(path)):
        for file in operation.files:
            if file.path == path:
                texts = ledger.texts(operation.op, (file.before, file.after))
                lines_by_version |= {digest: _lines(data) for digest, data in texts.items()}
                if operation.verb in _VERBS_THAT_RECORD_TYPING:
                    before = lines_by_version.get(file.before or "", set())
                    typed |= lines_by_version.get(file.after or "", set()) - before
    for other_path, data in survey.files.items():
        if layout.is_lesson_index(other_path):  # A line may only have moved to a hub.
            typed -= _lines(data)
    doomed = typed.union(*(filter(find_credential, lines) for lines in lines_by_version.values()))
    versions = [digest for digest, lines in lines_by_version.items() if lines & doomed]
    return tombstone.widened((), versions, doomed)


def _lines(data: bytes) -> set[str]:
    """Return a file's lines that are not blank, with single spaces, as a tombstone has them."""
    return {" ".join(line.split()) for line in text_of(data).splitlines() if line.strip()}
