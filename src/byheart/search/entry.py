"""What the index keeps about one file."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from byheart.model import frontmatter, layout, likeness
from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.item import BINDING, Item, conditions, instant, lapses
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug
from byheart.search import words
from byheart.search.outline import Outline, outline
from byheart.search.schema import PASSAGE_BITS, is_markdown

_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


@dataclass(frozen=True)
class Indexed:
    """One passage, with the terms by which it is found."""

    label_terms: str
    terms: str
    label: str
    """What names it: the note's title and the headings above it."""
    heading: str
    text: str


@dataclass(frozen=True)
class Entry:
    columns: dict[str, object]
    """Its row of the `files` table."""
    passages: tuple[Indexed, ...] = ()
    likeness: tuple[int, ...] = ()
    links: dict[tuple[str, str], str] = field(default_factory=dict)
    """From the kind of link and its target, to the name of the note that is meant."""
    lesson: tuple[str, str] | None = None
    """The terms and the first paragraph of a lesson that a prompt may bring."""


def unreadable(path: str, problem: str, digest: str | None, linked: bool) -> Entry:
    """A file that cannot be searched. Its name is still taken."""
    name = fold(layout.stem(path)) if linked or layout.is_item(path) else None
    return Entry({"name": name, "problem": problem, "digest": digest})


def read_entry(path: str, data: bytes, linked: bool) -> Entry:
    if not linked and not layout.holds_item(path, data):
        # An index can be opened by its name. Searching it would only echo its lessons.
        name = fold(layout.stem(path)) if layout.is_lesson_index(path) else None
        return Entry({"name": name, "digest": layout.digest(data)})
    try:
        item = read_item(path, data, linked=linked)
    except Refusal as refusal:
        return unreadable(path, refusal.message, layout.digest(data), linked)
    shape = outline(item.text)
    document = _frontmatter(item, data)
    aliases = _listed(document, "alias", "aliases")
    tags = tuple(dict.fromkeys(map(fold, (*item.tags, *shape.tags))))
    retired = item.retired and not linked
    passages = tuple(_passages(item, shape, (*aliases, *item.tags), linked)) if item.enabled else ()
    lesson = not linked and layout.live_path(path).startswith("memory/")
    thread = None if lesson or item.kind in BINDING or retired else item.origin
    created, lapse = _created(item), lapses(item)
    columns: dict[str, object] = {
        "digest": item.version,
        "problem": (document.damage or decode(data).doubt or None) if item.problems else None,
        "name": fold(item.id),
        "state": "retired" if retired else "live",
        "kind": item.kind,
        "category": item.category,
        "realm": item.realm and fold(item.realm),
        "collection": None if linked else layout.collection_of(path),
        "project": slug(item.project) if item.project else "",
        "shelf": slug(item.shelf) if item.shelf else "",
        "key": item.key and fold(item.key),
        "scope": "\n".join(f"{name}={value}" for name, value in conditions(item).items()),
        "tags": json.dumps(tags) if tags else None,
        "created": created,
        "lapses": lapse and lapse.timestamp(),
        "thread": thread and f"{posixpath.dirname(path)}\n{thread}",
        "place": thread and _place(item, created, _listed(document, "position")),
        "lesson": lesson,
        "passages": len(passages),
        "length": sum(p.terms.count(" ") + 1 for p in passages),
    }
    offered = lesson and passages and not retired and item.shown and not item.shelf
    return Entry(
        columns,
        passages,
        () if linked or retired else tuple(set(likeness.keys(item.text))),
        {link: link[1].rpartition("/")[2] for link in _links(item, shape, aliases, document)},
        (_lesson_terms(item, passages[0]), item.shown) if offered else None,
    )


def embedded_text(label: str, text: str) -> str:
    """What the model reads for a passage."""
    return f"{label}\n{text}" if label else text


def link_target(written: str) -> str:
    """A path or a note's name in the form in which links are compared."""
    return fold(written.rpartition(".")[0] if is_markdown(written) else written)


def _frontmatter(item: Item, data: bytes) -> frontmatter.Document:
    """The block again, where it may hold something that `Item` leaves out."""
    lowered = data[: frontmatter.MAX_BYTES].lower()
    if item.problems or any(sign in lowered for sign in (b"alias", b"position:", b"[[", b"\0")):
        return frontmatter.parse(decode(data).raw)
    return frontmatter.Document("")


def _listed(document: frontmatter.Document, *keys: str) -> list[str]:
    found: list[str] = []
    for entry in document.entries:
        if entry.key.lower() in keys:
            value = entry.value
            parts = frontmatter.split_commas(value) if isinstance(value, str) else value
            found += [p for p in parts if isinstance(p, str)] if isinstance(parts, list) else []
    return [re.sub("[\ud800-\udfff]", "", part) for part in found]


def _passages(
    item: Item, shape: Outline, names: tuple[str, ...], linked: bool
) -> Iterator[Indexed]:
    # People name a vault's notes by their files, where an id mostly repeats the text.
    title = (item.title or item.key or (item.id if linked else ""))[:200]
    own_name = item.id if linked or sum(map(str.isalpha, item.id)) > len(item.id) * 0.7 else ""
    checks = (*item.commands, *item.forbid_command, *item.mentions, *item.paths)
    about = words.terms(" ".join((title, item.key or "", *names, *checks)))
    for at, passage in enumerate(shape.passages[: 1 << PASSAGE_BITS]):
        repeats = passage.heading.partition(" > ")[0] == title
        label = " > ".join(filter(None, ("" if repeats else title, passage.heading)))
        terms = words.terms(passage.text)
        label_terms = about + words.terms(passage.heading)
        if not at:
            label_terms += [term for term in words.terms(own_name) if term not in terms]
        spelled = " ".join(dict.fromkeys(label_terms))
        yield Indexed(spelled, " ".join(terms), label, passage.heading, passage.text)


def _lesson_terms(item: Item, first: Indexed) -> str:
    told = words.telling_terms(item.shown[:2000])
    return " ".join(dict.fromkeys((*told, *first.label_terms.split())))


def _created(item: Item) -> float | None:
    """Its own date, or else the one in its name, as daily notes have."""
    named = _DAY.search(item.id)
    try:
        return instant(item.created or (named[0] if named else "")).timestamp()
    except (ValueError, OverflowError):
        return None


def _place(item: Item, created: float | None, position: list[str]) -> str:
    """Sorts the items of one origin into the order in which they were said or written."""
    order = f"{int((created or 0) + 1e11)} {position[0] if position else ''} {item.id}"
    return re.sub(r"\d+", lambda number: number[0].zfill(12), order) + item.id


def _links(
    item: Item, shape: Outline, aliases: list[str], document: frontmatter.Document
) -> Iterator[tuple[str, str]]:
    properties = document.raw[: document.body_start]
    for name in (*shape.wikilinks, *(outline(properties).wikilinks if "[[" in properties else ())):
        yield "wiki", link_target(name)
    for target in shape.links:
        yield "markdown", link_target(target)
    for alias in aliases:
        yield "alias", fold(alias)
    for kind in ("supersedes", "contradicts", "overrides"):
        for name in getattr(item, kind):
            yield kind if item.enabled else "wiki", link_target(name.strip("[]"))
