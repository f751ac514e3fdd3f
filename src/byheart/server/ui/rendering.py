"""From a `Page` to HTML. Every value is escaped unless this package made it into markup."""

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
from byheart.server.ui import charts, diffs, prose
from byheart.server.ui.access import Site, signature
from byheart.server.ui.notices import Notice
from byheart.server.ui.request import Page, PageRequest, address, ref
from byheart.verbs.proposals import WAITING

_STATUSES = {"unauthorized": 401, "forbidden": 403, "stale_version": 409, "too_large": 413}
_STATUSES |= {"rate_limited": 429, "unavailable": 503}
_MISSING = ("unknown_page", "unknown_item", "unknown_proposal", "unknown_operation")
_SPANS = ((86_400, "day"), (3600, "hour"), (60, "minute"))
_TOLD_BY_DATE = 30 * 86_400


@dataclass(frozen=True)
class Frame:
    """What surrounds every page. It has no `visit` until someone is let in."""

    site: Site
    request: Request
    visit: PageRequest | None = None
    token: str = ""
    notice: Notice | None = None

    @property
    def path(self) -> str:
        return str(self.request.scope["path"]).removeprefix(self.site.prefix) or "/"

    @property
    def csrf(self) -> str:
        return signature(self.token, "form")

    @property
    def waiting(self) -> int:
        try:
            return len(self.visit.caller.personal.names_in(WAITING)) if self.visit else 0
        except ByheartError:  # The page says what is wrong.
            return 0

    def url(self, path: str, **query: object) -> str:
        return self.site.prefix + address(path, **query)

    def item_url(self, brain: str, path: str, page: str = "items") -> str:
        return self.url(f"/{page}/{ref(brain, path)}")

    def asset(self, name: str) -> str:
        return self.url(f"/assets/{name}", v=asset_version(name))

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def here(self, **changed: object) -> str:
        """This page with some of its query changed, as a form's `back`."""
        query: dict[str, Any] = {**self.request.query_params, "token": None, "at": None, **changed}
        return address(self.path, **query)

    def varied(self, **changed: object) -> str:
        """A link to this page under other filters, from its first sheet."""
        return self.site.prefix + self.here(**{"page": None, **changed})


@cache
def asset_version(name: str) -> str:
    return layout.digest((files("byheart.server.ui") / "assets" / name).read_bytes())[:8]


def ago(at: str) -> str:
    try:
        then = instant(at)
    except ValueError:  # It may have been typed by hand.
        return at
    seconds = (datetime.now(UTC) - then).total_seconds()
    if not -60 < seconds < _TOLD_BY_DATE or len(at) == len("2026-03-31"):
        return f"{then.day} {then:%b %Y}"
    spans = (f"{count(int(seconds // s), unit)} ago" for s, unit in _SPANS if seconds >= s)
    return next(spans, "just now")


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
        "visible": prose.visible,
        "set_fields": set_fields,
        "diff_rows": diffs.rows,
        "bars": charts.bars,
    }
    environment.globals["ref"] = ref
    return environment


def render(frame: Frame, page: Page) -> Response:
    visit, problem = frame.visit, page.problem
    html = (
        _templates()
        .get_template(page.template)
        .render(frame=frame, visitor=visit and visit.visitor, problem=problem, **page.values)
    )
    # A file's name may hold bytes that are not text.
    return Response(html.encode("utf-8", "replace"), _status(problem), media_type="text/html")


def _status(problem: ByheartError | None) -> int:
    if problem is None:
        return 200
    otherwise = 500 if isinstance(problem, Failure) else 400
    return 404 if problem.code in _MISSING else _STATUSES.get(problem.code, otherwise)
