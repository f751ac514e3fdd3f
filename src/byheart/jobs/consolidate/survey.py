"""What the detectors look at: the items in use, read once, whichever store holds them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from byheart.guard.snapshot import is_hidden
from byheart.jobs.consolidate.dismissals import Dismissals
from byheart.model import layout
from byheart.model.brains import REPO, TEAM
from byheart.model.encoding import decode
from byheart.model.item import BINDING, Item, conditions, instant, lapses
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug
from byheart.model.secrets import redact
from byheart.search.words import telling_terms

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats

    Progress = Callable[[int, int], None]

PAIR_BUDGET = 50_000

_FOLDERS = ("rules/", "memory/", "library/")
_LONGEST = 600


class Contents(Protocol):
    def hashes(self) -> Mapping[str, str]: ...

    def embed(self, model: Model, progress: Progress | None, /) -> object: ...

    def vectors(self, model: Model, /) -> tuple[list[str], Floats]: ...


class Source(Protocol):
    """A brain on disk or on a server."""

    @property
    def name(self) -> str: ...

    @property
    def index(self) -> Contents: ...

    @property
    def excluded(self) -> Sequence[str]: ...

    def refresh(self) -> None: ...

    def read(self, path: str, /) -> bytes | None: ...

    def item(self, path: str, /) -> Item: ...


@dataclass(eq=False)
class Subject:
    """An item, or an index page, with what the detectors work out about it."""

    item: Item
    scope: dict[str, str]
    """Its conditions. An item of a repo brain has that project's."""
    name: str
    """What a command calls it: its id, and more where that is not enough."""

    @property
    def project(self) -> str:
        return self.scope.get("project", "")

    @property
    def binds(self) -> bool:
        return self.item.kind in BINDING

    @property
    def ref(self) -> str:
        """Outlasts a revision, and tells one repository's brain from another's."""
        return f"{self.item.brain}:{self.project}:{self.item.id}"

    @cached_property
    def text(self) -> str:
        """The start of its first paragraph. Evidence quotes it, so no credential is left in."""
        return redact(self.item.shown[: 2 * _LONGEST])[:_LONGEST]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(telling_terms(self.text))

    @cached_property
    def created(self) -> float:
        return instant(self.item.created).timestamp() if self.item.created else 0


@dataclass
class Survey:
    subjects: list[Subject]
    """Rules first."""
    pages: list[Subject]
    """Each MEMORY.md, with the whole page as its text."""
    stems: Mapping[str, int]
    """How many files outside the archive have each name."""
    dismissed: Dismissals
    pair_budget: int
    embed: Callable[[], Mapping[tuple[str, str], Floats]] | None
    """Gives a unit vector by brain and path. There is none without the model."""
    unreadable: int
    cut_short: list[str] = field(default_factory=list)
    """The detectors that used up the pair budget."""

    @cached_property
    def statements(self) -> list[Subject]:
        """All but the pieces of documents, which are bound to resemble their neighbours."""
        return [subject for subject in self.subjects if subject.item.kind != "chunk"]

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], list[Subject]]:
        found: dict[tuple[str, str], list[Subject]] = {}
        for subject in self.subjects:
            found.setdefault((subject.item.brain, fold(subject.item.id)), []).append(subject)
        return found

    def named_by(self, source: Subject, refs: Sequence[str]) -> Iterator[Subject]:
        """What an item's references lead to: in its own folder first, then in its own brain."""
        for ref in refs:
            brain, _, rest = fold(ref).removesuffix(".md").rpartition(":")
            inside, _, id = rest.rpartition("/")
            folder = inside or fold(posixpath.dirname(source.item.path))
            every = [
                s for s in self._by_id.get((brain or source.item.brain, id), ()) if s != source
            ]
            beside = [s for s in every if fold(posixpath.dirname(s.item.path)) == folder]
            yield from (beside if inside else beside or every)[:1]


def survey_of(
    sources: Sequence[Source],
    project: str | None,
    dismissed: Dismissals,
    pair_budget: int,
    model: Model | None,
    progress: Progress | None,
) -> Survey:
    items: list[Item] = []
    pages: list[Item] = []
    unreadable, stems = 0, dict[str, int]()
    for source in sources:
        source.refresh()
        hidden = source.excluded
        for path in sorted(source.index.hashes()):
            if not path.startswith("archive/"):
                stem = fold(layout.stem(path))
                stems[stem] = stems.get(stem, 0) + 1
            if not path.startswith(_FOLDERS) or is_hidden(path, hidden) or layout.is_hub(path):
                continue
            try:
                if layout.is_lesson_index(path):
                    text = decode(source.read(path) or b"").text
                    pages.append(Item(id=path, text=text, brain=source.name, path=path))
                else:
                    items.append(source.item(path))
            except (Refusal, OSError):
                unreadable += 1

    def subject(item: Item) -> Subject:
        own = {"project": slug(project)} if project and item.brain == REPO else {}
        clashes = stems.get(fold(item.id), 0) > 1
        name = item.path.rpartition(".")[0] if clashes else item.id
        if clashes or item.brain == TEAM or name.startswith("-"):
            name = f"{item.brain}:{name}"
        return Subject(item, own | conditions(item), name)

    def embed() -> dict[tuple[str, str], Floats]:
        assert model
        found = {}
        for source in sources:
            source.index.embed(model, progress)
            for path, vector in zip(*source.index.vectors(model), strict=True):
                found[source.name, path] = vector
        return found

    now = datetime.now(UTC)
    in_use = (i for i in items if i.enabled and not i.never_store and (lapses(i) or now) >= now)
    return Survey(
        sorted(map(subject, in_use), key=lambda each: not each.binds),
        [subject(page) for page in pages if page.brain != TEAM],
        stems,
        dismissed,
        pair_budget,
        embed if model else None,
        unreadable,
    )
