"""An item to and from its Markdown file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from byheart.model import frontmatter, layout
from byheart.model.encoding import decode
from byheart.model.frontmatter import Document, Value, fold_key
from byheart.model.item import BINDING, FIELDS, MAX_BYTES, Item, set_fields
from byheart.model.refusal import Refusal, cause_and_fix
from byheart.model.scope import GLOBAL, fold
from byheart.model.values import clean, likely_field

_BY_KEY = {fold_key(name): field for name, field in FIELDS.items()}
_ITEM_DEFAULTS = vars(Item(id="", text=""))
_LINKED_FIELDS = ("title", "tags", "created", "category", "realm")
CONFLICT_MARKERS = re.compile(r"^<{7} .*^={7}\s*$.*^>{7} ", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"# +(.+)")
_FENCE = re.compile(r"[-+–—]+[ \t]*\n|```ya?ml\n")
_ASSIGNMENT = re.compile(r"^[ \t]*([\w-]+)[ \t]*[:=]", re.MULTILINE)
_CUT_AT_HASH = re.compile(
    r"""^[^:\n]*:[ \t]*[^\s"'\[|>#].*?[ \t]#\w|^\s*- [^"'\n]*[ \t]#\w""", re.M
)


def read_item(
    path: str,
    data: bytes,
    brain: str = "personal",
    *,
    linked: bool = False,
    projects: Collection[str] = (),
) -> Item:
    """Read a file as well as it can be read, noting problems; refuse what is no item at all.

    A linked note is someone else's format, so only its descriptive fields count. `projects` are
    the slugs of known projects, which tell a project's collection from a shelf.
    """
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", "It is over 1 MiB, the limit for one item.", "Split it up.")
    saved = decode(data)
    document = frontmatter.parse(saved.raw)
    folders = [] if linked else layout.live_path(path).split("/")[:-1]
    in_rules = folders[:1] == ["rules"]
    fields, problems = _fields(document, in_rules, linked)
    if saved.doubt:
        problems.append(saved.doubt)

    if in_rules != (fields.get("kind") in BINDING):  # The folder decides.
        fields["kind"] = "rule" if in_rules else "note"
    # A project that comes to have a shelf's name does not take over what is on the shelf.
    is_project_folder = (
        projects and layout.collection_of(path) in projects and "shelf" not in fields
    )
    if len(folders) > 1 and (folders[0] == "memory" or is_project_folder):
        fields.setdefault("project", folders[1])
    if fold(fields.get("project", "")) == GLOBAL:
        del fields["project"]
    text = document.body
    heading = _HEADING.match(text)
    title = document.title or (heading and heading[1].strip())
    if title:
        fields.setdefault("title", title)
    if in_rules:
        problems += _misreadings(document, text)
        fields["position"] = _position(document)
    return _new_item(
        id=layout.stem(path),
        text=text,
        brain=brain,
        path=path,
        version=layout.digest(data),
        problems=tuple(problems),
        **fields,
    )


def _position(document: Document) -> int:
    """Return the number that an import gave a rule for its place in its file, or 0."""
    written = next((str(entry.value) for entry in document.entries if entry.key == "position"), "")
    return int(written) if re.fullmatch(r"[0-9]{1,9}", written) else 0


def _new_item(**values: Any) -> Item:
    """Return `Item(**values)`, without the slow way in which a frozen class sets each field."""
    item = object.__new__(Item)
    vars(item).update(_ITEM_DEFAULTS, **values)
    return item


def _misreadings(document: Document, text: str) -> Iterator[str]:
    """Yield a problem for each way in which a rule parses, but not as its author meant it."""
    if not text:
        yield "It has no text."
    if "<<<<<<< " in document.raw and CONFLICT_MARKERS.search(document.raw):
        yield "It holds merge conflict markers."
    if document.closing is None and not document.damage:
        for name in _ASSIGNMENT.findall(text.partition("\n\n")[0]):
            if fold_key(name) in _BY_KEY and ("_" in name or _FENCE.match(text)):
                yield f"`{name}` is read as text. Write `key: value` lines between two `---` lines."
                break
    first_values: dict[str, object] = {}
    for entry in document.entries:
        field = _BY_KEY.get(fold_key(entry.key))
        if field is None:
            continue
        if not field.is_list and first_values.setdefault(field.name, entry.value) != entry.value:
            yield f"`{field.name}` is given twice. Keep one of the two."
        source = document.raw[entry.start : entry.end]
        is_cut = "#" in source and "#" not in str(entry.value) and _CUT_AT_HASH.search(source)
        if field.shape in ("literals", "commands") and is_cut:
            yield f"In `{entry.key}`, a comment starts at the #. Quote the value to keep all of it."


def _fields(document: Document, in_rules: bool, linked: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the fields that the frontmatter gives, and the problems in reading them."""
    fields: dict[str, Any] = {}
    problems = [document.damage] if document.damage else []
    for entry in document.entries:
        field = _BY_KEY.get(fold_key(entry.key))
        if field is None:
            if in_rules and (likely := likely_field(entry.key)):
                problems.append(f"`{entry.key}` is not a field. Did you mean `{likely}`?")
        elif not linked or field.name in _LINKED_FIELDS:
            try:
                value = clean(field, entry.value)
            except Refusal as problem:
                # Other tools use keys such as `source` in their own way, which harms no rule.
                if in_rules and (field.group != "about" or field.name == "enabled"):
                    problems.append(cause_and_fix(problem))
                continue
            if isinstance(value, tuple):
                fields[field.name] = fields.get(field.name, ()) + value
            elif value is not None:
                fields[field.name] = value
            elif in_rules and field.group == "check" and entry.value == "":
                fix = "Quote a value that starts with #, or is ~ or null."
                problems.append(f"`{entry.key}` is empty. {fix}")
    return fields, problems


def write_item(
    item: Item, extra: Mapping[str, Value] | None = None, *, with_kind: bool = False
) -> bytes:
    """Return the bytes of a new file for an item. `extra` holds fields that are not its own."""
    fields = set_fields(item)
    if item.kind == "rule" and not with_kind:
        del fields["kind"]  # Its folder says so.
    return frontmatter.render({**fields, **(extra or {})}, item.text).encode()


def edit_item(data: bytes, changes: Mapping[str, Value | None], text: str | None = None) -> bytes:
    """Change some fields or the text, and keep every other byte. None drops a field."""
    saved = decode(data)
    document = frontmatter.parse(saved.raw)
    if document.damage and document.closing is None and text is None:
        # Its fields would become text under a second block.
        raise Refusal("damaged_item", document.damage, "Correct the file, or give it a new text.")
    edited = frontmatter.edit(document, changes, text, saved.newline)
    if document.damage and text is None and frontmatter.parse(edited).body != document.body:
        raise Refusal("damaged_item", document.damage, "Correct the file first.")
    return saved.encode(edited)


def written_keys(data: bytes) -> set[str]:
    """Return the keys in a file's frontmatter, including unknown and unreadable ones."""
    return {fold_key(entry.key) for entry in frontmatter.parse(decode(data).raw).entries}
