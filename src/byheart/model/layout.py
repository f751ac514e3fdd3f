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
ITEM_FOLDERS = ("rules/", "memory/", "library/")
"""How the path of a rule, a lesson or a library item starts."""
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
    """Return the path that an item's kind, category and project give it.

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
    """Return where a file stood before it was retired. The archive mirrors the brain's folders."""
    return path.removeprefix("archive/")


def collection_of(path: str) -> str | None:
    """Return the slug of the folder under library/ that a path is in, or None."""
    parts = live_path(path).split("/")
    return slug(parts[1]) if len(parts) > 2 and parts[0] == "library" else None


def stem(path: str) -> str:
    """Return a file's name without its folder and extension, which is its item's id."""
    return unicodedata.normalize("NFC", path.rpartition("/")[2].rpartition(".")[0])


def id_in(ref: str) -> str:
    """Return the id in a reference, which may be as full as `brain:folder/id.md`."""
    return ref.rpartition(":")[2].rpartition("/")[2].removesuffix(".md")


def is_lesson_index(path: str) -> bool:
    """Whether a path is named as a lesson index: a MEMORY.md or a hub, under memory/."""
    folder, _, name = path.rpartition("/")
    is_main = folder.partition("/")[0] == "memory" and name.lower() == LESSON_INDEX.lower()
    return is_main or is_hub(path)


def is_hub(path: str) -> bool:
    """Whether a path is named as a hub, which holds one topic's or month's lines of an index."""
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
    entries = [line for line in lines if not line.startswith("#")]
    links = [line for line in entries if _POINTER.match(line)]
    return len(links) > len(entries) / 2


def is_item(path: str) -> bool:
    """Whether a file of a personal or repo brain is an item, in use or retired."""
    markdown = path.lower().endswith((".md", ".markdown"))
    return markdown and not live_path(path).startswith("proposals/") and not is_lesson_index(path)


def holds_item(path: str, data: bytes | None) -> bool:
    """Whether a file is an item. Unlike `is_item`, this finds a lesson that is named like a hub."""
    return is_item(path) or (is_hub(path) and not is_listing(path, data))


def is_valid_id(name: str) -> bool:
    """Whether a name can be an id, and so a file's name on every platform."""
    reserved = is_device(name) or name == "memory"  # It would be MEMORY.md on some disks.
    return bool(_ID.fullmatch(name)) and len(name) <= MAX_ID and not reserved


def id_from(text: str) -> str:
    """Return an id made of a text's first words, or of its digest if it has no Latin letters."""
    plain = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:400].casefold()))
    all_words = re.findall("[a-z0-9]+", plain.translate(_LETTERS))
    words = all_words[:_SLUG_WORDS]
    if words[:1] == ["hub"]:  # Or the file would be taken for a hub.
        words.insert(0, "the")
    while len(words) > 1 and len("-".join(words)) > _SLUG_LENGTH:
        words.pop()
    # A text that was cut short should not end in a word such as "of".
    while 2 < len(words) < len(all_words) and words[-1] in _DANGLING:
        words.pop()
    name = "-".join(words)[:_SLUG_LENGTH]
    return name if is_valid_id(name) else f"{name or 'item'}-{digest(text.encode())[:6]}"


def affects_rules(path: str) -> bool:
    """Return whether a change to this file can change which rules apply."""
    return path.startswith("rules/") or path == EXCLUDED


def digest(data: bytes) -> str:
    """Return the hash by which the ledger and the index know a file's contents."""
    return hashlib.sha256(data).hexdigest()[:32]
