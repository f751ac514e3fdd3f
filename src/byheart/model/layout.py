"""Which folder of a brain holds what, and how files are named."""

from __future__ import annotations

import hashlib
import re
import unicodedata

from byheart.model.encoding import decode
from byheart.model.item import BINDING, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, is_device, slug

FORMAT = 1
FOLDERS = ("rules", "memory", "library", "context", "proposals", "archive", ".ledger")
SETTINGS = "byheart.toml"
LESSON_INDEX = "MEMORY.md"
HUB = "hub-"
HUB_HEADING = "# Lessons: "
EXCLUDED = ".excluded"
"""Lists what `exclude` hid: one `BRAIN:PATH` a line."""
DISMISSED = ".dismissed"
"""Lists the candidates of `consolidate` that the owner has turned down."""
MAX_ID = 64
SIGNS = frozenset({"rules", "memory", ".ledger", SETTINGS})
"""Names that make a folder a brain. Many a vault has an archive/ or a library/."""

_ID = re.compile(r"[a-z0-9][a-z0-9-]*")
_POINTER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+[*_]*\[(?:\[|.*?\]\([^:)]+\))")
_SLUG_WORDS = 6
_SLUG_LENGTH = 40
_LETTERS = str.maketrans(dict(zip("æœøłđðþı", "ae oe o l d d th i".split(), strict=True)))
"""Latin letters that are not a plain one with an accent."""
_DANGLING = frozenset("a after an and as at before by for from in is of on or the to with".split())


def home(item: Item, collection: str | None = None) -> str:
    """The path that an item's kind, category and project give it.

    A note whose id is shaped like a hub's name is kept out of memory/, where it would be one.
    """
    is_lesson = item.kind == "note" and item.category not in ("fact", "episode")
    project = slug(item.project) if item.project else None
    if item.kind in BINDING:
        folder = "rules"
    elif item.shelf or collection:
        folder = f"library/{slug(item.shelf or collection or '')}"
    elif is_lesson and not item.id.lower().startswith(HUB):
        folder = f"memory/{project}" if project else "memory"
    else:
        folder = f"library/{project or GLOBAL}"
    return f"{folder}/{item.id}.md"


def live_path(path: str) -> str:
    """Where a file stood before it was retired. The archive mirrors the brain's folders."""
    return path.removeprefix("archive/")


def collection_of(path: str) -> str | None:
    parts = live_path(path).split("/")
    return slug(parts[1]) if len(parts) > 2 and parts[0] == "library" else None


def stem(path: str) -> str:
    return unicodedata.normalize("NFC", path.rpartition("/")[2].rpartition(".")[0])


def id_in(ref: str) -> str:
    """The id in a reference, which may be as full as `brain:folder/id.md`."""
    return ref.rpartition(":")[2].rpartition("/")[2].removesuffix(".md")


def is_lesson_index(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    is_main = folder.partition("/")[0] == "memory" and name.lower() == LESSON_INDEX.lower()
    return is_main or is_hub(path)


def is_hub(path: str) -> bool:
    """Whether it is named as a page that holds one topic's or one month's lines of an index."""
    folder, _, name = path.rpartition("/")
    return folder.partition("/")[0] == "memory" and name.lower().startswith(HUB)


def is_listing(path: str, data: bytes | None) -> bool:
    """Whether a file is an index or a hub, and not a lesson that someone has named like a hub."""
    if not is_hub(path):
        return is_lesson_index(path)
    try:
        lines = [line for line in decode(data or b"").text.split("\n") if line.strip()]
    except Refusal:
        return False
    if not lines or any(line.startswith(HUB_HEADING) for line in lines):
        return True
    said = [line for line in lines if not line.startswith("#")]
    return 2 * sum(bool(_POINTER.match(line)) for line in said) > len(said)


def is_item(path: str) -> bool:
    """Whether a file of a personal or repo brain is an item, in use or retired."""
    markdown = path.lower().endswith((".md", ".markdown"))
    return markdown and not live_path(path).startswith("proposals/") and not is_lesson_index(path)


def holds_item(path: str, data: bytes | None) -> bool:
    """As `is_item`, for a caller that has read the file and so can tell a lesson from a hub."""
    return is_item(path) or (is_hub(path) and not is_listing(path, data))


def is_valid_id(name: str) -> bool:
    reserved = is_device(name) or name == "memory"  # It would be MEMORY.md on some disks.
    return bool(_ID.fullmatch(name)) and len(name) <= MAX_ID and not reserved


def id_from(text: str) -> str:
    """A short slug of the text, or a digest where it has no Latin letters."""
    plain = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:400].casefold()))
    said = re.findall("[a-z0-9]+", plain.translate(_LETTERS))
    words = said[:_SLUG_WORDS]
    if words[:1] == ["hub"]:
        words.insert(0, "the")
    while len(words) > 1 and len("-".join(words)) > _SLUG_LENGTH:
        words.pop()
    while 2 < len(words) < len(said) and words[-1] in _DANGLING:
        words.pop()
    name = "-".join(words)[:_SLUG_LENGTH]
    return name if is_valid_id(name) else f"{name or 'item'}-{digest(text.encode())[:6]}"


def digest(data: bytes) -> str:
    """The hash by which the ledger and the index know a file's contents."""
    return hashlib.sha256(data).hexdigest()[:32]
