"""What a page is given, and the two ways that it can answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.model.refusal import ByheartError
from byheart.model.scope import fold
from byheart.server.ui.access import Site, Visitor

T = TypeVar("T")


def address(path: str, **query: object) -> str:
    """A place among the pages, without the site's prefix. Empty values are left out."""
    given = {name: value for name, value in query.items() if value}
    return quote(path, safe="/:", errors="replace") + (f"?{urlencode(given)}" if given else "")


def ref(brain: str, path: str) -> str:
    """The name that tells one file from every other of the same id."""
    return f"{brain}:{'' if '/' in path else '/'}{path.rpartition('.')[0]}"


@dataclass(frozen=True)
class Sheet(Generic[T]):
    """One page's worth of a long list."""

    rows: Sequence[T]
    number: int
    last: int
    start: int
    total: int


@dataclass(frozen=True, kw_only=True)
class PageRequest:
    site: Site
    visitor: Visitor
    name: str
    """The item, proposal or operation that the address names."""
    query: Mapping[str, str]
    form: Mapping[str, str]

    @property
    def caller(self) -> Caller:
        return self.visitor.caller

    def asked(self, name: str) -> str:
        return self.query.get(name, "").strip()

    def sent(self, name: str) -> str:
        return self.form.get(name, "")

    def writing(self, reason: str) -> dict[str, Any]:
        """What every write takes. `reason` stands in where none was typed."""
        return {
            "reason": self.sent("reason").strip() or reason,
            "propose": bool(self.sent("propose")) or not self.visitor.may_decide,
        }

    def shows(self, ids: Iterable[str]) -> None:
        self.visitor.seen.extend(ids)

    def back(self, otherwise: str) -> str:
        return inside(self.sent("back") or self.asked("back"), otherwise)

    def projects(self) -> list[str]:
        known = self.caller.personal.projects().values() if self.caller.stores else ()
        return sorted({*known, *filter(None, [self.caller.project])}, key=fold)

    @property
    def page_number(self) -> int:
        given = self.asked("page")[:9]
        return max(int(given), 1) if given.isdecimal() else 1

    def sheet(self, rows: Sequence[T], size: int) -> Sheet[T]:
        last = max(-(-len(rows) // size), 1)
        number = min(self.page_number, last)
        start = (number - 1) * size
        return Sheet(rows[start : start + size], number, last, start, len(rows))


def inside(place: str, otherwise: str) -> str:
    """A place that a form named, unless a browser would read it as another site."""
    is_plain = place.isascii() and place.isprintable() and "\\" not in place
    return place if is_plain and place.startswith("/") and place[1:2] != "/" else otherwise


@dataclass(frozen=True)
class Page:
    template: str
    values: Mapping[str, Any] = field(default_factory=dict)
    problem: ByheartError | None = None
    """Shown above the page, which still holds what was typed."""


@dataclass(frozen=True)
class Done:
    """A write went through. The next page says so, and offers to undo it."""

    to: str
    headline: str
    written: Written
