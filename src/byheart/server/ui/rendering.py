"""Render a `Page` as HTML. Every value is escaped unless this package made it into markup."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import Response

from byheart.model import layout
from byheart.model.item import instant, set_fields
from byheart.model.plurals import count
from byheart.model.refusal import ByheartError, Failure
from byheart.server.ui import advice, charts, diffs, marks, prose
from byheart.server.ui.access import Site, signature
from byheart.server.ui.notices import Notice
from byheart.server.ui.request import Page, PageRequest, link_to, ref
from byheart.verbs.proposals import WAITING

_STATUSES = {
    "unauthorized": 401,
    "forbidden": 403,
    "unknown_page": 404,
    "unknown_item": 404,
    "unknown_proposal": 404,
    "unknown_operation": 404,
    "stale_version": 409,
    "too_large": 413,
    "rate_limited": 429,
    "unavailable": 503,
}
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}
_OLDEST_RELATIVE = 30 * 86_400
"""A time that is more seconds ago than this is shown as a date."""


@dataclass(frozen=True)
class Frame:
    """What every template is given as `frame`: the request, and ways to build links."""

    site: Site
    request: Request
    page_request: PageRequest | None = None
    """None until the visitor has been let in."""
    token: str = ""
    notice: Notice | None = None

    @property
    def path(self) -> str:
        """This page's path, without the site's prefix."""
        return str(self.request.scope["path"]).removeprefix(self.site.prefix) or "/"

    @property
    def csrf(self) -> str:
        """The signature that every form must send back."""
        return signature(self.token, "form")

    @property
    def waiting(self) -> int:
        """How many proposals are waiting."""
        if not self.page_request:
            return 0
        try:
            return len(self.page_request.caller.personal.names_in(WAITING))
        except ByheartError:  # The page says what is wrong.
            return 0

    def url(self, path: str, **query: object) -> str:
        """Return the URL of a page."""
        return self.site.prefix + link_to(path, **query)

    def item_url(self, brain: str, path: str, page: str = "items") -> str:
        """Return the URL of an item's page."""
        return self.url(f"/{page}/{ref(brain, path)}")

    def asset(self, name: str) -> str:
        """Return the URL of a static file, which changes whenever the file does."""
        return self.url(f"/assets/{name}", v=asset_version(name))

    def param(self, name: str) -> str:
        """Return a query parameter as it was sent, or "" if it is missing."""
        return self.request.query_params.get(name, "")

    def here(self, **changed: object) -> str:
        """Return this page with some parameters changed, without the prefix: a form's `back`."""
        query: dict[str, Any] = {**self.request.query_params, "token": None, "at": None, **changed}
        return link_to(self.path, **query)

    def with_query(self, **changed: object) -> str:
        """Return this page's URL with some parameters changed. A list starts from the top."""
        return self.site.prefix + self.here(**{"page": None, **changed})


@cache
def asset_version(name: str) -> str:
    """Return a short digest of a static file."""
    return layout.digest((files("byheart.server.ui") / "assets" / name).read_bytes())[:8]


def ago(at: str) -> str:
    """Return a time as "3 hours ago" if it is recent, and otherwise as a date."""
    try:
        then = instant(at)
    except ValueError:  # It may have been typed by hand.
        return at
    seconds = (datetime.now(UTC) - then).total_seconds()
    is_bare_date = len(at) == len("2026-03-31")
    if is_bare_date or not -60 < seconds < _OLDEST_RELATIVE:
        return f"{then.day} {then:%b %Y}"
    for unit, length in _UNITS.items():
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("byheart.server.ui"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "ago": ago,
        "number": "{:,}".format,
        "counted": count,
        "markdown": prose.markdown,
        "inline": prose.inline,
        "sentence": prose.sentence,
        "advice": lambda text: prose.sentence(advice.reworded(text)),
        "steps": advice.steps,
        "label": advice.label,
        "visible": prose.visible,
        "set_fields": set_fields,
        "diff_rows": diffs.rows,
        "bars": charts.bars,
    }
    environment.globals |= {
        "ref": ref,
        "check_labels": marks.CHECK_LABELS,
        "start_labels": marks.START_LABELS,
    }
    return environment


def render(frame: Frame, page: Page) -> Response:
    """Return a page as a response, with the HTTP status of its problem if it has one."""
    visitor = frame.page_request.visitor if frame.page_request else None
    template = _templates().get_template(page.template)
    html = template.render(frame=frame, visitor=visitor, problem=page.problem, **page.values)
    # A file's name may hold bytes that are not text.
    return Response(html.encode("utf-8", "replace"), _status(page.problem), media_type="text/html")


def _status(problem: ByheartError | None) -> int:
    if problem is None:
        return 200
    return _STATUSES.get(problem.code, 500 if isinstance(problem, Failure) else 400)
