"""Where each lesson is listed: in its MEMORY.md, or in a hub that costs the index one line.

A lesson's topic, date and id decide the few pages that its line can be on, so a write reads
those and never the whole folder. People edit the pages too, and their own lines never move.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from byheart.model import layout
from byheart.model.changes import Change
from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.item import Item, instant
from byheart.model.layout import HUB, HUB_HEADING
from byheart.model.merging import merge_list
from byheart.model.refusal import Refusal
from byheart.model.scope import slug
from byheart.verbs.index_page import Page, entry, in_our_shape, is_ours, line_for, targets
from byheart.verbs.view import View

HUB_AT = 12
UNTAGGED_KEPT = 40
TAGGED_KEPT = 36
"""Lines for topics, their hubs included, past which the largest topic moves before its time."""
HUB_LESSONS = 300
"""Lines of a hub, past which it leads on to pages for a month, then a day, then a part of one."""

_MOST_EARLY_HUBS = 24


@dataclass(frozen=True)
class _Hub:
    name: str
    label: str
    summary: str


_INDEX = _Hub(layout.LESSON_INDEX, "", "")


def index_changes(view: View, old: Item | None, new: Item | None) -> list[Change]:
    """Keep the indexes true as a lesson is added, changed, moved or taken away."""
    if (
        old
        and layout.is_lesson_index(old.path)
        and layout.is_listing(old.path, view.read(old.path))
    ):
        message = f"{old.path} is an index of lessons, and no item."
        raise Refusal("not_an_item", message, "Name one of its lessons, or edit the file.")
    indexes = Indexes(view)
    indexes.update(old, new)
    return indexes.changes()


def with_indexes(view: View, changes: Sequence[Change]) -> list[Change]:
    """These changes to any number of files, and those that keep the indexes true after them."""
    indexes = Indexes(view, changes)
    for change in changes:
        indexes.update(_lesson(change.path, change.before), _lesson(change.path, change.after))
    return [*(c for c in changes if not is_of_index(c)), *indexes.changes()]


def is_of_index(change: Change) -> bool:
    return all(layout.is_listing(change.path, data) for data in (change.before, change.after))


def with_indexes_undone(
    view: View, done: Sequence[Change], inverse: Sequence[Change]
) -> list[Change]:
    """`inverse`, which undoes all of `done` but its indexes, and what the indexes then need.

    Lines may have moved to a hub since, or have moved there in the very write that is undone.
    """
    pages = [change for change in done if is_of_index(change)]
    if pages and all(view.read(page.path) == page.after for page in pages):
        return [*(Change(page.path, page.after, page.before) for page in pages), *inverse]
    written = {change.path: change for change in done if change.after is not None}
    moved = _every_line(page.before for page in pages) & _every_line(p.after for p in pages)
    merged = []
    for page in pages:
        current = view.read(page.path)
        if current is None and layout.is_hub(page.path):
            continue
        lines = _every_line([page.before, page.after])
        settled = [line for line in lines if line in moved or _follows(page, line, written)]
        base, wanted = (
            "\n".join([*_lines(data), *settled]).encode() for data in (page.after, page.before)
        )
        merged.append(Change(page.path, current, merge_list(base, wanted, current)))
    return with_indexes(view, [*inverse, *merged])


def _follows(page: Change, line: str, written: Mapping[str, Change]) -> bool:
    """Whether a line follows from the lessons as they now stand, so that a merge must leave it.

    The line of a lesson that was taken away does not: it comes back with its words and its place.
    """
    name = in_our_shape(line) or ""
    is_frame = layout.is_hub(page.path) and (not line or line.startswith(HUB_HEADING))
    if is_frame or name.startswith(HUB):
        return True
    change = written.get(f"{page.path.rpartition('/')[0]}/{name}")
    versions = [_lesson(change.path, d) for d in (change.before, change.after)] if change else []
    return any(item and is_ours(line, item) for item in versions)


def _every_line(pages: Iterable[bytes | None]) -> set[str]:
    return {line for data in pages for line in _lines(data)}


def _lines(data: bytes | None) -> list[str]:
    return decode(data or b"").text.splitlines()


def _lesson(path: str, data: bytes | None) -> Item | None:
    if data is None or not (path.startswith("memory/") and layout.holds_item(path, data)):
        return None
    try:
        return read_item(path, data)
    except Refusal:
        return None


def _if_listable(item: Item | None) -> Item | None:
    return item if item and item.enabled and item.path.startswith("memory/") else None


def _split(path: str) -> tuple[str, str]:
    """The folder whose index lists a lesson, and the lesson's path from there."""
    parts = path.split("/")
    depth = 2 if len(parts) > 2 else 1
    return "/".join(parts[:depth]), "/".join(parts[depth:])


def _topic(item: Item) -> str:
    return slug(item.tags[0][:50]) if item.tags else ""


def _by_date(item: Item, topic: str = "") -> Iterator[_Hub]:
    """Ever smaller hubs for a lesson, each of which takes what the one before has no room for."""
    day = instant(item.created).date().isoformat() if item.created else ""
    spans = [day[:7], day] if day else ["undated"]
    mark = layout.digest(item.id.encode())
    spans += [f"{spans[-1]}-part-{mark[:length]}" for length in range(1, 5)]
    for span in spans:
        if topic:
            yield _Hub(f"{HUB}{topic}--{span}.md", f"{topic}, {span}", "more lessons")
        else:
            yield _Hub(f"{HUB}{span}.md", span, "earlier lessons")


def _by_topic(item: Item) -> list[_Hub]:
    topic = _topic(item)
    first = _Hub(f"{HUB}{topic}.md", topic, "the lessons on this topic")
    return [first, *_by_date(item, topic)] if topic else []


class Indexes:
    """The indexes of a brain under change. `pending` are changes that the view does not show."""

    def __init__(self, view: View, pending: Iterable[Change] = ()) -> None:
        self._view = view
        self._pages: dict[str, Page] = {}
        self._lessons: dict[str, Item | None] = {}
        for change in pending:
            if is_of_index(change):
                self._pages[change.path] = Page(change.path, change.before, change.after)
            else:
                self._lessons[change.path] = _lesson(change.path, change.after)

    def changes(self) -> list[Change]:
        every = (page.change() for page in self._pages.values())
        return [change for change in every if change.before != change.after]

    def page(self, folder: str, name: str = layout.LESSON_INDEX) -> Page:
        path = f"{folder}/{name}"
        if path not in self._pages:
            data = self._view.read(path)
            self._pages[path] = Page(path, data, data)
        return self._pages[path]

    def update(self, old: Item | None, new: Item | None) -> None:
        old, new = _if_listable(old), _if_listable(new)
        if old:
            self._lessons.setdefault(old.path, None)
        if new:
            self._lessons[new.path] = new
        if old and new and old.path == new.path:
            self._revise(old, new)
            return
        if old:
            self._unlist(old)
        if new and not self._is_reachable(new):
            self._list(new)

    def _vacant(self, folder: str, hub: _Hub) -> _Hub:
        """The hub, under another name if someone's lesson has taken its own."""
        while self.page(folder, hub.name).is_lesson:
            hub = replace(hub, name=f"{hub.name.removesuffix('.md')}--hub.md")
        return hub

    def _is_reachable(self, item: Item) -> bool:
        folder = _split(item.path)[0]
        return any(
            all(self.page(folder, above.name).links_to(hub.name) for above, hub in pairwise(route))
            for route in self._routes_to(item)
        )

    def _routes_to(self, item: Item) -> list[list[_Hub]]:
        """The way from the index to each page that lists a lesson where it belongs."""
        folder, name = _split(item.path)
        routes = [[_INDEX]]
        for hubs in (_by_topic(item), _by_date(item)):
            route = [_INDEX]
            for hub in (self._vacant(folder, hub) for hub in hubs):
                if not self.page(folder, hub.name):
                    break
                route = [*route, hub]
                routes.append(route)
        return [route for route in routes if self.page(folder, route[-1].name).links_to(name)]

    def _strays(self, item: Item) -> list[list[_Hub]]:
        """A line stays behind in its old hub when someone retags the lesson by hand."""
        folder, name = _split(item.path)
        linked = (target for line in self.page(folder) for target in targets(line))
        hubs = (hub for hub in dict.fromkeys(linked) if hub.startswith(HUB))
        pages = ((hub, self.page(folder, hub)) for hub in hubs)
        return [[_INDEX, _Hub(h, "", "")] for h, p in pages if p.links_to(name) and not p.is_lesson]

    def _entries(self, item: Item) -> list[tuple[list[_Hub], Page, str]]:
        folder, name = _split(item.path)
        return [
            (route, page, line)
            for route in self._routes_to(item) or self._strays(item)
            for page in [self.page(folder, route[-1].name)]
            for line in page.entries_for(name)
        ]

    def _revise(self, old: Item, new: Item) -> None:
        folder, name = _split(new.path)
        moves = _by_topic(old) != _by_topic(new) or old.created != new.created
        if not moves and line_for(old, name) == line_for(new, name):
            return
        listed = bool(self._routes_to(old) or self._strays(old))
        for route, page, line in self._entries(old):
            if not is_ours(line, old):
                continue
            if moves and len(route) > 1:
                page.remove(line)
                self._prune(folder, route)
                listed = False
            else:
                page.replace(line, line_for(new, name))
        if not listed:
            self._list(new)
        elif moves:
            self._thin(folder)

    def _unlist(self, item: Item) -> None:
        for route, page, line in self._entries(item):
            page.remove(line)
            self._prune(_split(item.path)[0], route)

    def _prune(self, folder: str, route: Sequence[_Hub]) -> None:
        """Take away the hubs on a route that are left with nothing but their heading."""
        for above, hub in reversed(list(pairwise(route))):
            page, parent = self.page(folder, hub.name), self.page(folder, above.name)
            if any(line.strip() and not line.startswith(HUB_HEADING) for line in page):
                return
            page.clear()
            for line in parent.entries_for(hub.name):
                parent.remove(line)

    def _list(self, item: Item) -> None:
        folder, name = _split(item.path)
        hubs = _by_topic(item)
        if hubs and self.page(folder, self._vacant(folder, hubs[0]).name):
            self._file(item, line_for(item, name), hubs)
        else:
            self.page(folder).append(line_for(item, name))
            self._thin(folder)

    def _file(self, item: Item, line: str, hubs: Iterable[_Hub]) -> None:
        """Put a line on the first of these hubs that has room."""
        folder, name = _split(item.path)
        page = self.page(folder)
        for hub in (self._vacant(folder, hub) for hub in hubs):
            if not page.links_to(hub.name):
                page.append(entry(hub.label, hub.name, hub.summary))
            page = self.page(folder, hub.name)
            if not page:
                page.append(HUB_HEADING + hub.label)
                page.append("")
            for earlier in page.entries_for(name):  # Two machines may each have listed it.
                if is_ours(earlier, item):
                    page.remove(earlier)
            if len(page) - 2 < HUB_LESSONS:
                break
        page.append(line)

    def _thin(self, folder: str) -> None:
        """Move lines from an index to hubs, until it is as short as it should be."""
        index = self.page(folder)
        names = [in_our_shape(line) or "" for line in index]
        hubs = sum(name.startswith(HUB) and not name[4:8].isdigit() for name in names)
        if not hubs and len(index) < HUB_AT:
            return
        topics: dict[str, list[tuple[Item, str]]] = {}
        movable = list(self._movable(folder, zip(names, list(index), strict=True)))
        for item, line in movable:
            topics.setdefault(_topic(item), []).append((item, line))
        untagged = topics.pop("", [])
        tagged = len(movable) - len(untagged)
        for topic, lines in sorted(topics.items(), key=lambda pair: -len(pair[1])):
            has_hub = self._vacant(folder, _by_topic(lines[0][0])[0]).name in names
            crowded = tagged + hubs > TAGGED_KEPT and hubs < _MOST_EARLY_HUBS and len(lines) > 1
            if has_hub or crowded or len(lines) >= HUB_AT:
                for item, line in topics.pop(topic):
                    self._file(item, line, _by_topic(item))
                    index.remove(line)
                tagged -= len(lines)
                hubs += 0 if has_hub else 1
        scattered = [(item, line) for item, line in movable if _topic(item) in topics]
        for item, line in (*untagged[:-UNTAGGED_KEPT], *scattered[:-TAGGED_KEPT]):
            self._file(item, line, _by_date(item))
            index.remove(line)

    def _movable(self, folder: str, lines: Iterable[tuple[str, str]]) -> Iterator[tuple[Item, str]]:
        index = self.page(folder)
        for name, line in lines:
            if not name or ".." in name or "\0" in name:
                continue
            path = f"{folder}/{name}"
            if path not in self._lessons:
                try:
                    self._lessons[path] = _lesson(path, self._view.read(path))
                except (Refusal, OSError):
                    continue
            item = self._lessons[path]
            alone = item and _split(path)[0] == folder and len(set(targets(line))) == 1
            if item and alone and is_ours(line, item) and not index.has_detail_under(line):
                yield item, line
