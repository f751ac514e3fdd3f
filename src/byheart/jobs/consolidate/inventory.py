"""The detectors' input: every item in use, read once from any kind of store."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from byheart.guard.snapshot import is_hidden
from byheart.jobs.consolidate.dismissals import Dismissals
from byheart.model import layout
from byheart.model.brains import REPO, TEAM
from byheart.model.encoding import decode
from byheart.model.item import BINDING, Item, conditions, instant, lapses
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, fold, slug
from byheart.model.secrets import redact
from byheart.search.words import telling_terms

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats
    from byheart.verbs.store import ReadableBrain

    Progress = Callable[[int, int], None]

PAIR_BUDGET = 50_000

_MOST_CHARACTERS = 600


@dataclass(eq=False)
class Entry:
    """An item, or an index page, with what the detectors work out about it."""

    item: Item
    scope: dict[str, str]
    """Its conditions. An item of a repo brain has that project's."""
    name: str
    """How to name it in a command: its id, with its brain or path where the id is ambiguous."""

    @property
    def project(self) -> str:
        """The project that it is scoped to, or "" if it is global."""
        return self.scope.get("project", "")

    @property
    def binds(self) -> bool:
        """Whether it is of a kind that agents must obey, such as a rule."""
        return self.item.kind in BINDING

    @property
    def ref(self) -> str:
        """A key that survives revisions, and differs between two repositories' brains."""
        return f"{self.item.brain}:{self.project}:{self.item.id}"

    @cached_property
    def text(self) -> str:
        """The start of its first paragraph, with credentials removed since evidence quotes it."""
        return redact(self.item.shown[: 2 * _MOST_CHARACTERS])[:_MOST_CHARACTERS]

    @cached_property
    def terms(self) -> frozenset[str]:
        """The search terms of `text`."""
        return frozenset(telling_terms(self.text))

    @cached_property
    def created(self) -> float:
        """When it was created, as a Unix time, or 0 if that is unknown."""
        return instant(self.item.created).timestamp() if self.item.created else 0


@dataclass
class Inventory:
    """The items and index pages to examine, and the limits of one run."""

    entries: list[Entry]
    """Rules first."""
    pages: list[Entry]
    """Each MEMORY.md, with the whole page as its text."""
    stems: Mapping[str, int]
    """How many files outside the archive have each name."""
    dismissed: Dismissals
    pair_budget: int
    embed: Callable[[], Mapping[tuple[str, str], Floats]] | None
    """Returns each item's unit vector by brain and path. None if there is no embedding model."""
    unreadable: int
    over_budget: list[str] = field(default_factory=list)
    """The detectors that used up the pair budget."""

    @cached_property
    def statements(self) -> list[Entry]:
        """The entries other than chunks, which naturally resemble the rest of their document."""
        return [entry for entry in self.entries if entry.item.kind != "chunk"]

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], list[Entry]]:
        by_id: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries:
            by_id.setdefault((entry.item.brain, fold(entry.item.id)), []).append(entry)
        return by_id

    def narrowed_to(self, project: str) -> Inventory:
        """Return the inventory without the items and pages of other projects."""
        wanted = ("", GLOBAL, slug(project))
        entries = [entry for entry in self.entries if entry.project in wanted]
        pages = [page for page in self.pages if _project_of_page(page) in wanted]
        return replace(self, entries=entries, pages=pages, over_budget=[])

    def referenced_by(self, source: Entry, refs: Sequence[str]) -> Iterator[Entry]:
        """Yield the entry that each of an item's references names, preferring its own folder."""
        for ref in refs:
            brain, _, rest = fold(ref).removesuffix(".md").rpartition(":")
            named_folder, _, id = rest.rpartition("/")
            folder = named_folder or fold(posixpath.dirname(source.item.path))
            matches = [
                s for s in self._by_id.get((brain or source.item.brain, id), ()) if s != source
            ]
            in_folder = [s for s in matches if fold(posixpath.dirname(s.item.path)) == folder]
            if named_folder or in_folder:
                matches = in_folder
            yield from matches[:1]


def _project_of_page(page: Entry) -> str:
    """Return the project in whose folder a MEMORY.md lies, or "" if it is in none."""
    folders = page.item.path.split("/")[1:-1]
    return page.project or (slug(folders[0]) if folders else "")


def build_inventory(
    sources: Sequence[ReadableBrain],
    project: str | None,
    dismissed: Dismissals,
    pair_budget: int,
    model: Model | None,
    progress: Progress | None,
) -> Inventory:
    """Read the items and lesson indexes of these brains, leaving out what is not in use."""
    items: list[Item] = []
    pages: list[Item] = []
    stems: dict[str, int] = {}
    unreadable = 0
    for source in sources:
        source.refresh()
        hidden = source.excluded
        for path in sorted(source.index.hashes()):
            if not path.startswith("archive/"):
                stem = fold(layout.stem(path))
                stems[stem] = stems.get(stem, 0) + 1
            if (
                not path.startswith(layout.ITEM_FOLDERS)
                or is_hidden(path, hidden)
                or layout.is_hub(path)
            ):
                continue
            try:
                if layout.is_lesson_index(path):
                    text = decode(source.read(path) or b"").text
                    pages.append(Item(id=path, text=text, brain=source.name, path=path))
                else:
                    items.append(source.item(path))
            except (Refusal, OSError):
                unreadable += 1

    def entry_for(item: Item) -> Entry:
        implied_scope = {"project": slug(project)} if project and item.brain == REPO else {}
        is_ambiguous = stems.get(fold(item.id), 0) > 1
        name = item.path.rpartition(".")[0] if is_ambiguous else item.id
        if is_ambiguous or item.brain == TEAM or name.startswith("-"):
            name = f"{item.brain}:{name}"
        return Entry(item, implied_scope | conditions(item), name)

    def embed() -> dict[tuple[str, str], Floats]:
        assert model
        vectors = {}
        for source in sources:
            source.index.embed(model, progress)
            for path, vector in zip(*source.index.vectors(model), strict=True):
                vectors[source.name, path] = vector
        return vectors

    now = datetime.now(UTC)
    in_use = (i for i in items if i.enabled and not i.never_store and (lapses(i) or now) >= now)
    return Inventory(
        sorted(map(entry_for, in_use), key=lambda entry: not entry.binds),
        [entry_for(page) for page in pages if page.brain != TEAM],
        stems,
        dismissed,
        pair_budget,
        embed if model else None,
        unreadable,
    )
