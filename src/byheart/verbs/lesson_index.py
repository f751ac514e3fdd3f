"""Keep each lesson listed in its folder's MEMORY.md, or in a hub.

A hub is a page that lists the lessons of one topic or period, and takes one line of MEMORY.md. A
route is the chain of pages from MEMORY.md to a hub.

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
from byheart.verbs.index_page import Page, entry, is_generated_for, line_for, listed_file, targets
from byheart.verbs.view import View

HUB_AT = 12
"""A topic gets its own hub once it has this many lessons."""
UNTAGGED_KEPT = 40
"""How many lessons with no topic MEMORY.md lists. Earlier ones move to hubs by date."""
TAGGED_KEPT = 36
"""How many lines MEMORY.md gives to topics. Past that, the largest topic gets its hub early."""
HUB_LESSONS = 300
"""How many lines a hub holds. The rest go to a hub for a month, a day, then part of a day."""

_MAX_EARLY_HUBS = 24


@dataclass(frozen=True)
class _Hub:
    """A hub's file name, and the label and summary of the line that links to it."""

    name: str
    label: str
    summary: str


_INDEX = _Hub(layout.LESSON_INDEX, "", "")


def index_changes(view: View, old: Item | None, new: Item | None) -> list[Change]:
    """Return the changes to the indexes when one lesson is added, changed, moved or removed."""
    has_index_name = old is not None and layout.is_lesson_index(old.path)
    if old and has_index_name and layout.is_listing(old.path, view.read(old.path)):
        message = f"{old.path} is an index of lessons, not an item."
        raise Refusal("not_an_item", message, "Name one of its lessons, or edit the file.")
    indexes = Indexes(view)
    indexes.update(old, new)
    return indexes.changes()


def with_indexes(view: View, changes: Sequence[Change]) -> list[Change]:
    """Return these changes, and the changes that keep the indexes up to date with them."""
    indexes = Indexes(view, changes)
    for change in changes:
        indexes.update(
            _read_lesson(change.path, change.before), _read_lesson(change.path, change.after)
        )
    return [*(c for c in changes if not is_index_change(c)), *indexes.changes()]


def is_index_change(change: Change) -> bool:
    """Return whether the changed file is an index page, both before and after."""
    return all(layout.is_listing(change.path, data) for data in (change.before, change.after))


def with_indexes_undone(
    view: View, original: Sequence[Change], inverse: Sequence[Change]
) -> list[Change]:
    """Return `inverse`, and the changes that undo what `original` did to the indexes.

    `inverse` undoes the rest of `original`. If a page has changed since, the undo is merged into
    it: lines may have moved to a hub later, or in the very write that is undone.
    """
    pages = [change for change in original if is_index_change(change)]
    if pages and all(view.read(page.path) == page.after for page in pages):
        return [*(Change(page.path, page.after, page.before) for page in pages), *inverse]
    written = {change.path: change for change in original if change.after is not None}
    lines_before = _all_lines(page.before for page in pages)
    lines_after = _all_lines(page.after for page in pages)
    surviving = lines_before & lines_after
    merged = []
    for page in pages:
        current = view.read(page.path)
        if current is None and layout.is_hub(page.path):
            continue
        # Lines that are added to both sides of the merge are left as they now are.
        lines = _all_lines([page.before, page.after])
        fixed = [line for line in lines if line in surviving or _is_derived(page, line, written)]
        base = "\n".join([*_lines(page.after), *fixed]).encode()
        wanted = "\n".join([*_lines(page.before), *fixed]).encode()
        merged.append(Change(page.path, current, merge_list(base, wanted, current)))
    return with_indexes(view, [*inverse, *merged])


def _is_derived(page: Change, line: str, written: Mapping[str, Change]) -> bool:
    """Return whether a line can be derived from the lessons, so that a merge must leave it.

    The line of a lesson that was removed cannot: an undo restores its words and its position.
    """
    name = listed_file(line) or ""
    is_hub_heading = layout.is_hub(page.path) and (not line or line.startswith(HUB_HEADING))
    if is_hub_heading or name.startswith(HUB):
        return True
    change = written.get(f"{page.path.rpartition('/')[0]}/{name}")
    if change is None:
        return False
    versions = [_read_lesson(change.path, data) for data in (change.before, change.after)]
    return any(item and is_generated_for(line, item) for item in versions)


def _all_lines(pages: Iterable[bytes | None]) -> set[str]:
    return {line for data in pages for line in _lines(data)}


def _lines(data: bytes | None) -> list[str]:
    return decode(data or b"").text.splitlines()


def _read_lesson(path: str, data: bytes | None) -> Item | None:
    """Parse a file under memory/. Return None if it is not a readable lesson."""
    if data is None or not (path.startswith("memory/") and layout.holds_item(path, data)):
        return None
    try:
        return read_item(path, data)
    except Refusal:
        return None


def _if_listable(item: Item | None) -> Item | None:
    """Return the item if an index should list it, or else None."""
    return item if item and item.enabled and item.path.startswith("memory/") else None


def _folder_and_name(path: str) -> tuple[str, str]:
    """Return the folder whose index lists a lesson, and the lesson's path from there."""
    parts = path.split("/")
    depth = 2 if len(parts) > 2 else 1
    return "/".join(parts[:depth]), "/".join(parts[depth:])


def _topic(item: Item) -> str:
    """Return a lesson's topic, which is its first tag, or "" if it has none."""
    return slug(item.tags[0][:50]) if item.tags else ""


def _date_hubs(item: Item, topic: str = "") -> Iterator[_Hub]:
    """Yield a lesson's hubs for its month, its day and parts of that day, in order of use."""
    day = instant(item.created).date().isoformat() if item.created else ""
    spans = [day[:7], day] if day else ["undated"]
    id_hash = layout.digest(item.id.encode())
    spans += [f"{spans[-1]}-part-{id_hash[:length]}" for length in range(1, 5)]
    for span in spans:
        if topic:
            yield _Hub(f"{HUB}{topic}--{span}.md", f"{topic}, {span}", "more lessons")
        else:
            yield _Hub(f"{HUB}{span}.md", span, "earlier lessons")


def _topic_hubs(item: Item) -> list[_Hub]:
    """Return the hub for a lesson's topic and those it overflows to, or [] with no topic."""
    topic = _topic(item)
    first = _Hub(f"{HUB}{topic}.md", topic, "the lessons on this topic")
    return [first, *_date_hubs(item, topic)] if topic else []


def _is_topic_hub(name: str) -> bool:
    """Return whether a file name is a hub's, and does not start with a year."""
    return name.startswith(HUB) and not name.removeprefix(HUB)[:4].isdigit()


class Indexes:
    """A brain's index pages while they are edited. `pending` are changes not yet in the view."""

    def __init__(self, view: View, pending: Iterable[Change] = ()) -> None:
        self._view = view
        self._pages: dict[str, Page] = {}
        self._lessons: dict[str, Item | None] = {}
        for change in pending:
            if is_index_change(change):
                self._pages[change.path] = Page(change.path, change.before, change.after)
            else:
                self._lessons[change.path] = _read_lesson(change.path, change.after)

    def changes(self) -> list[Change]:
        """Return a change for each page that has been edited."""
        changes = (page.change() for page in self._pages.values())
        return [change for change in changes if change.before != change.after]

    def page(self, folder: str, name: str = layout.LESSON_INDEX) -> Page:
        """Return a page for editing. It is read on first use."""
        path = f"{folder}/{name}"
        if path not in self._pages:
            data = self._view.read(path)
            self._pages[path] = Page(path, data, data)
        return self._pages[path]

    def update(self, old: Item | None, new: Item | None) -> None:
        """Edit the pages for a lesson that goes from `old` to `new`. None means no lesson."""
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

    def _with_free_name(self, folder: str, hub: _Hub) -> _Hub:
        """Return the hub, renamed if someone's lesson has taken its file name."""
        while self.page(folder, hub.name).is_lesson:
            hub = replace(hub, name=f"{hub.name.removesuffix('.md')}--hub.md")
        return hub

    def _is_reachable(self, item: Item) -> bool:
        """Return whether links lead from MEMORY.md to the lesson."""
        folder = _folder_and_name(item.path)[0]
        return any(
            all(self.page(folder, above.name).links_to(hub.name) for above, hub in pairwise(route))
            for route in self._routes_to(item)
        )

    def _routes_to(self, item: Item) -> list[list[_Hub]]:
        """Return the route to each page that should list this lesson and does."""
        folder, name = _folder_and_name(item.path)
        routes = [[_INDEX]]
        for hubs in (_topic_hubs(item), _date_hubs(item)):
            route = [_INDEX]
            for hub in (self._with_free_name(folder, hub) for hub in hubs):
                if not self.page(folder, hub.name):
                    break
                route = [*route, hub]
                routes.append(route)
        return [route for route in routes if self.page(folder, route[-1].name).links_to(name)]

    def _old_hub_routes(self, item: Item) -> list[list[_Hub]]:
        """Return the route to any hub that lists the lesson, whatever its topic is now.

        A line stays behind in its old hub when someone retags the lesson by hand.
        """
        folder, name = _folder_and_name(item.path)
        linked = (target for line in self.page(folder) for target in targets(line))
        routes = []
        for target in dict.fromkeys(linked):
            if target.startswith(HUB):
                page = self.page(folder, target)
                if page.links_to(name) and not page.is_lesson:
                    routes.append([_INDEX, _Hub(target, "", "")])
        return routes

    def _entries(self, item: Item) -> list[tuple[list[_Hub], Page, str]]:
        """Return the route, the page and the line for each place that lists the lesson."""
        folder, name = _folder_and_name(item.path)
        entries = []
        for route in self._routes_to(item) or self._old_hub_routes(item):
            page = self.page(folder, route[-1].name)
            entries += [(route, page, line) for line in page.entries_for(name)]
        return entries

    def _revise(self, old: Item, new: Item) -> None:
        """Reword a lesson's line, and move it if its topic or date has changed."""
        folder, name = _folder_and_name(new.path)
        moves = _topic_hubs(old) != _topic_hubs(new) or old.created != new.created
        if not moves and line_for(old, name) == line_for(new, name):
            return
        listed = bool(self._routes_to(old) or self._old_hub_routes(old))
        for route, page, line in self._entries(old):
            if not is_generated_for(line, old):
                continue
            if moves and len(route) > 1:
                page.remove(line)
                self._remove_empty_hubs(folder, route)
                listed = False
            else:
                page.replace(line, line_for(new, name))
        if not listed:
            self._list(new)
        elif moves:
            self._move_lines_to_hubs(folder)

    def _unlist(self, item: Item) -> None:
        """Remove a lesson's lines, and any hub that this empties."""
        for route, page, line in self._entries(item):
            page.remove(line)
            self._remove_empty_hubs(_folder_and_name(item.path)[0], route)

    def _remove_empty_hubs(self, folder: str, route: Sequence[_Hub]) -> None:
        """Remove the hubs on a route that have nothing left but their heading."""
        for above, hub in reversed(list(pairwise(route))):
            page, parent = self.page(folder, hub.name), self.page(folder, above.name)
            if any(line.strip() and not line.startswith(HUB_HEADING) for line in page):
                return
            page.clear()
            for line in parent.entries_for(hub.name):
                parent.remove(line)

    def _list(self, item: Item) -> None:
        """Add a lesson's line to its topic's hub if that exists, or else to MEMORY.md."""
        folder, name = _folder_and_name(item.path)
        hubs = _topic_hubs(item)
        if hubs and self.page(folder, self._with_free_name(folder, hubs[0]).name):
            self._add_to_hub(item, line_for(item, name), hubs)
        else:
            self.page(folder).append(line_for(item, name))
            self._move_lines_to_hubs(folder)

    def _add_to_hub(self, item: Item, line: str, hubs: Iterable[_Hub]) -> None:
        """Put a line on the first of these hubs that has room."""
        folder, name = _folder_and_name(item.path)
        page = self.page(folder)
        for hub in (self._with_free_name(folder, hub) for hub in hubs):
            if not page.links_to(hub.name):
                page.append(entry(hub.label, hub.name, hub.summary))
            page = self.page(folder, hub.name)
            if not page:
                page.append(HUB_HEADING + hub.label)
                page.append("")
            for earlier in page.entries_for(name):  # Two machines may each have listed it.
                if is_generated_for(earlier, item):
                    page.remove(earlier)
            if len(page) - 2 < HUB_LESSONS:  # The heading and its blank line do not count.
                break
        page.append(line)

    def _move_lines_to_hubs(self, folder: str) -> None:
        """Move lines from MEMORY.md to hubs, until it is as short as it should be."""
        index = self.page(folder)
        names = [listed_file(line) or "" for line in index]
        hub_count = sum(map(_is_topic_hub, names))
        if not hub_count and len(index) < HUB_AT:
            return
        by_topic: dict[str, list[tuple[Item, str]]] = {}
        movable = list(self._movable_lines(folder, zip(names, list(index), strict=True)))
        for item, line in movable:
            by_topic.setdefault(_topic(item), []).append((item, line))
        untagged = by_topic.pop("", [])
        tagged_count = len(movable) - len(untagged)

        for topic in sorted(by_topic, key=lambda topic: -len(by_topic[topic])):
            lines = by_topic[topic]
            first_item, _ = lines[0]
            has_hub = self._with_free_name(folder, _topic_hubs(first_item)[0]).name in names
            is_crowded = tagged_count + hub_count > TAGGED_KEPT
            moves_early = is_crowded and hub_count < _MAX_EARLY_HUBS and len(lines) > 1
            if has_hub or moves_early or len(lines) >= HUB_AT:
                for item, line in by_topic.pop(topic):
                    self._add_to_hub(item, line, _topic_hubs(item))
                    index.remove(line)
                tagged_count -= len(lines)
                if not has_hub:
                    hub_count += 1

        without_hub = [(item, line) for item, line in movable if _topic(item) in by_topic]
        for item, line in (*untagged[:-UNTAGGED_KEPT], *without_hub[:-TAGGED_KEPT]):
            self._add_to_hub(item, line, _date_hubs(item))
            index.remove(line)

    def _movable_lines(
        self, folder: str, lines: Iterable[tuple[str, str]]
    ) -> Iterator[tuple[Item, str]]:
        """Yield each line that byheart wrote and nobody has added to, with its lesson.

        `lines` are pairs of the file that a line lists and the line itself.
        """
        index = self.page(folder)
        for name, line in lines:
            if not name or ".." in name or "\0" in name:
                continue
            path = f"{folder}/{name}"
            if path not in self._lessons:
                try:
                    self._lessons[path] = _read_lesson(path, self._view.read(path))
                except (Refusal, OSError):
                    continue
            item = self._lessons[path]
            if item is None or _folder_and_name(path)[0] != folder:
                continue
            has_one_link = len(set(targets(line))) == 1
            if has_one_link and is_generated_for(line, item) and not index.has_detail_under(line):
                yield item, line
