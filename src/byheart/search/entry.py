"""Parse one file into the entry that the index keeps for it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from byheart.model import frontmatter, layout, likeness
from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.item import BINDING, Item, conditions, instant, lapses
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug
from byheart.model.sync_copies import is_conflicted_copy
from byheart.search import words
from byheart.search.lesson_cues import cues_of
from byheart.search.outline import Outline, outline
from byheart.search.schema import PASSAGE_BITS, is_markdown

_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


@dataclass(frozen=True)
class IndexedPassage:
    """One passage, with the terms by which it is found."""

    label_terms: str
    terms: str
    label: str
    """What names it: the note's title and the headings above it."""
    heading: str
    text: str


class Lesson(NamedTuple):
    """What the prompt hook matches a lesson by, and the first paragraph, which it shows."""

    terms: str
    shown: str


@dataclass(frozen=True)
class Entry:
    """Everything that the index stores about one file."""

    columns: dict[str, object]
    """Its row of the `files` table."""
    passages: tuple[IndexedPassage, ...] = ()
    likeness: tuple[int, ...] = ()
    """The keys by which near-duplicates of it are found."""
    links: dict[tuple[str, str], str] = field(default_factory=dict)
    """From the kind of link and its target, to the name of the note that is meant."""
    lesson: Lesson | None = None
    """Set for a lesson that may be shown in answer to a prompt."""
    cues: frozenset[tuple[str, str]] = frozenset()
    """The sort and text of each thing that brings it to a failed command or to a file."""


def unreadable(path: str, problem: str, digest: str | None, linked: bool) -> Entry:
    """Return the entry of a file that cannot be searched. Its id still counts as taken."""
    name = fold(layout.stem(path)) if linked or layout.is_item(path) else None
    return Entry({"name": name, "problem": problem, "digest": digest})


def read_entry(path: str, data: bytes, linked: bool) -> Entry:
    """Return the entry for a file's bytes. `linked` is for a folder of the user's own notes."""
    if not linked and not layout.holds_item(path, data):
        # An index can be opened by its name. Searching it would only echo its lessons.
        name = fold(layout.stem(path)) if layout.is_lesson_index(path) else None
        return Entry({"name": name, "digest": layout.digest(data)})
    try:
        item = read_item(path, data, linked=linked)
    except Refusal as refusal:
        return unreadable(path, refusal.message, layout.digest(data), linked)
    if not linked and is_conflicted_copy(path):
        item = replace(item, enabled=False, key=None)  # It still opens, and `lint` names it.
    structure = outline(item.text)
    document = _frontmatter(item, data)
    aliases = _values_of(document, "alias", "aliases")
    tags = tuple(dict.fromkeys(map(fold, (*item.tags, *structure.tags))))
    retired = item.retired and not linked
    passages = (
        tuple(_passages(item, structure, (*aliases, *item.tags), linked)) if item.enabled else ()
    )
    is_lesson = not linked and layout.live_path(path).startswith("memory/")
    # Items from one origin form a thread, in which each is ranked together with its neighbours.
    thread = None if is_lesson or item.kind in BINDING or retired else item.origin
    created = _created(item)
    lapse = lapses(item)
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
        "place": thread and _sort_key(item, created, _values_of(document, "position")),
        "lesson": is_lesson,
        "passages": len(passages),
        "length": sum(passage.terms.count(" ") + 1 for passage in passages),
    }
    lesson = None
    if is_lesson and passages and not retired and item.shown and not item.shelf:
        lesson = Lesson(_lesson_terms(item, passages[0]), item.shown)
    is_live_note = passages and not (retired or linked) and item.kind not in BINDING
    links = _links(item, structure, aliases, document)
    return Entry(
        columns=columns,
        passages=passages,
        likeness=() if linked or retired else tuple(set(likeness.keys(item.text))),
        links={(kind, target): target.rpartition("/")[2] for kind, target in links},
        lesson=lesson,
        cues=frozenset(cues_of(item, lesson is not None) if is_live_note else ()),
    )


def embedded_text(label: str, text: str) -> str:
    """Return the text that the model is given for a passage."""
    return f"{label}\n{text}" if label else text


def link_target(written: str) -> str:
    """Return a path or a note's name in the form in which links are compared."""
    return fold(written.rpartition(".")[0] if is_markdown(written) else written)


def _frontmatter(item: Item, data: bytes) -> frontmatter.Document:
    """Parse the frontmatter again, but only if it may hold something that `Item` leaves out."""
    lowered = data[: frontmatter.MAX_BYTES].lower()
    if item.problems or any(sign in lowered for sign in (b"alias", b"position:", b"[[", b"\0")):
        return frontmatter.parse(decode(data).raw)
    return frontmatter.Document("")


def _values_of(document: frontmatter.Document, *keys: str) -> list[str]:
    """Return the strings under these frontmatter keys, whether in lists or between commas."""
    values: list[str] = []
    for entry in document.entries:
        if entry.key.lower() not in keys:
            continue
        if isinstance(entry.value, str):
            values += frontmatter.split_commas(entry.value)
        elif isinstance(entry.value, list):
            values += [part for part in entry.value if isinstance(part, str)]
    return [re.sub("[\ud800-\udfff]", "", value) for value in values]


def _passages(
    item: Item, structure: Outline, names: tuple[str, ...], linked: bool
) -> Iterator[IndexedPassage]:
    """Yield each passage with its terms. `names` are the item's aliases and tags."""
    # People name a vault's notes by their files, where an id mostly repeats the text.
    title = (item.title or item.key or (item.id if linked else ""))[:200]
    id_is_words = linked or sum(map(str.isalpha, item.id)) > len(item.id) * 0.7
    own_name = item.id if id_is_words else ""
    checks = (*item.commands, *item.forbid_command, *item.mentions, *item.paths)
    item_terms = words.terms(" ".join((title, item.key or "", *names, *checks)))
    for number, passage in enumerate(structure.passages[: 1 << PASSAGE_BITS]):
        repeats_title = passage.heading.partition(" > ")[0] == title
        label = " > ".join(filter(None, ("" if repeats_title else title, passage.heading)))
        terms = words.terms(passage.text)
        label_terms = item_terms + words.terms(passage.heading)
        if number == 0:
            label_terms += [term for term in words.terms(own_name) if term not in terms]
        unique_label_terms = " ".join(dict.fromkeys(label_terms))
        yield IndexedPassage(
            unique_label_terms, " ".join(terms), label, passage.heading, passage.text
        )


def _lesson_terms(item: Item, first: IndexedPassage) -> str:
    text_terms = words.telling_terms(item.shown[:2000])
    return " ".join(dict.fromkeys((*text_terms, *first.label_terms.split())))


def _created(item: Item) -> float | None:
    """Return an item's date as a POSIX time, or else the date in its name, or None."""
    named = _DAY.search(item.id)
    try:
        return instant(item.created or (named[0] if named else "")).timestamp()
    except (ValueError, OverflowError):
        return None


def _sort_key(item: Item, created: float | None, position: list[str]) -> str:
    """Return a key that sorts the items of one origin in the order they were said or written."""
    order = f"{int((created or 0) + 1e11)} {position[0] if position else ''} {item.id}"
    return re.sub(r"\d+", lambda number: number[0].zfill(12), order) + item.id


def _links(
    item: Item, structure: Outline, aliases: list[str], document: frontmatter.Document
) -> Iterator[tuple[str, str]]:
    """Yield the kind and target of each link in the text or frontmatter, and of each alias."""
    header = document.raw[: document.body_start]
    header_links = outline(header).wikilinks if "[[" in header else ()
    for name in (*structure.wikilinks, *header_links):
        yield "wiki", link_target(name)
    for target in structure.links:
        yield "markdown", link_target(target)
    for alias in aliases:
        yield "alias", fold(alias)
    for kind in ("supersedes", "contradicts", "overrides"):
        for name in getattr(item, kind):
            yield kind if item.enabled else "wiki", link_target(name.strip("[]"))
