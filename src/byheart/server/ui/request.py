"""What a page's function is given, and the two ways in which it can answer."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.model.refusal import ByheartError, Refusal
from byheart.model.scope import fold
from byheart.server.ui.access import Site, Visitor

T = TypeVar("T")

_WAITS_FOR_ADMIN = "Your role cannot make this change, so it waits for an admin to confirm it."


def link_to(path: str, **query: object) -> str:
    """Return the URL of a page, without the site's prefix. Empty values are left out."""
    url = quote(path, safe="/:", errors="replace")
    parameters = {name: value for name, value in query.items() if value}
    return f"{url}?{urlencode(parameters)}" if parameters else url


def ref(brain: str, path: str) -> str:
    """Return the reference that names one file, even where several items share an id."""
    without_suffix = path.rpartition(".")[0]
    if "/" not in path:  # Without a slash it would be read as an id.
        return f"{brain}:/{without_suffix}"
    return f"{brain}:{without_suffix}"


def safe_redirect(target: str, default: str) -> str:
    """Return `target` if it is a path on this site, and otherwise `default`."""
    is_plain = target.isascii() and target.isprintable() and "\\" not in target
    is_path = target.startswith("/") and not target.startswith("//")
    return target if is_plain and is_path else default


@dataclass(frozen=True)
class Paged(Generic[T]):
    """The part of a long list that fits on one page."""

    rows: Sequence[T]
    number: int
    """This page's number, from 1."""
    last: int
    """The last page's number."""
    start: int
    """How many rows come before these."""
    total: int


@dataclass(frozen=True, kw_only=True)
class PageRequest:
    """A request for a page, from someone who has been let in."""

    site: Site
    visitor: Visitor
    name: str
    """The item, proposal or operation that the URL names."""
    query: Mapping[str, str]
    form: Mapping[str, str]

    @property
    def caller(self) -> Caller:
        """The visitor's view of the brains."""
        return self.visitor.caller

    def param(self, name: str) -> str:
        """Return a query parameter, trimmed, or "" if it is missing."""
        return self.query.get(name, "").strip()

    def posted(self, name: str) -> str:
        """Return a field of the posted form, or "" if it is missing."""
        return self.form.get(name, "")

    def reason(self, default: str) -> str:
        """Return the reason that was typed for a write, or `default` if there is none."""
        return self.posted("reason").strip() or default

    @property
    def proposes(self) -> bool:
        """Whether a write is to be a proposal, by the visitor's choice or by their role."""
        return bool(self.posted("propose")) or not self.visitor.may_decide

    def write(self, verb: Callable[..., Written]) -> Written:
        """Call a write with `propose`. What is beyond the token's role becomes a proposal."""
        try:
            return verb(propose=self.proposes)
        except Refusal as refusal:
            if refusal.code != "forbidden" or self.proposes:
                raise
        # It has no `op` to offer, since withdrawing the proposal is beyond the role too.
        return replace(verb(propose=True), op="", effect=_WAITS_FOR_ADMIN)

    def log_shown(self, ids: Iterable[str]) -> None:
        """Note for a server's access log that the page shows these items."""
        self.visitor.seen.extend(ids)

    def back(self, default: str) -> str:
        """Return the page to go back to afterwards."""
        return safe_redirect(self.posted("back") or self.param("back"), default)

    def projects(self) -> list[str]:
        """Return the names of the brain's projects and of the caller's own, sorted."""
        names = set(self.caller.personal.projects().values()) if self.caller.stores else set()
        if self.caller.project:
            names.add(self.caller.project)
        return sorted(names, key=fold)

    def paginate(self, rows: Sequence[T], size: int) -> Paged[T]:
        """Return the rows of the page that `?page=` asks for, or of the nearest that exists."""
        digits = self.param("page")[:9]
        wanted = int(digits) if digits.isdecimal() else 1
        last = max(math.ceil(len(rows) / size), 1)
        number = min(max(wanted, 1), last)
        start = (number - 1) * size
        return Paged(rows[start : start + size], number, last, start, len(rows))


@dataclass(frozen=True)
class Page:
    """A template to render, with its values."""

    template: str
    values: Mapping[str, Any] = field(default_factory=dict)
    problem: ByheartError | None = None
    """Shown above the page, which still holds what was typed."""


@dataclass(frozen=True)
class Redirect:
    """Where to go after a write. That page says what was written, and offers to undo it."""

    to: str
    headline: str
    """`{}` in it stands for the item's id."""
    written: Written
    detail: str = ""
    """Said before the write's own effect and notes."""
    other_ops: Sequence[str] = ()
    """Earlier operations of the same act, which Undo takes back with it."""
    is_undo: bool = False
    """Whether taking it back is to redo something."""
