"""The table of pages, and the way from a request to one."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from byheart.machine.files import disk_failure
from byheart.model.limits import MAX_REQUEST
from byheart.model.refusal import ByheartError, Failure, Refusal
from byheart.model.values import checked_text
from byheart.server.ui import access, notices
from byheart.server.ui.access import Site
from byheart.server.ui.pages import (
    activity,
    checkin,
    editor,
    inbox,
    item,
    preview,
    rules,
    search,
    tidy,
)
from byheart.server.ui.rendering import Frame, asset_version, render
from byheart.server.ui.request import Done, Page, PageRequest, inside

Handler = Callable[[PageRequest], Page | Done]
Answer = Callable[[Site, Request, Mapping[str, str]], Response]

PAGES: dict[str, Handler] = {
    "GET /": inbox.show,
    "GET /proposals/{name}": editor.of_proposal,
    "POST /proposals/{name}": editor.confirm,
    "POST /confirm": inbox.confirm,
    "POST /reject": inbox.reject,
    "GET /candidates": tidy.show,
    "POST /dismiss": tidy.dismiss,
    "GET /rules": rules.show,
    "GET /preview": preview.show,
    "GET /search": search.show,
    "GET /items/{name:path}": item.show,
    "POST /retire": item.retire,
    "POST /restore": item.restore,
    "GET /edit/{name:path}": editor.of_item,
    "POST /edit/{name:path}": editor.revise,
    "GET /new": editor.of_new,
    "POST /new": editor.remember,
    "GET /log": activity.changes,
    "GET /log/{name}": activity.operation,
    "GET /blocked": activity.blocked,
    "POST /undo": activity.undo,
}
_LOCAL_PAGES: dict[str, Handler] = {"GET /checkin": checkin.show, "POST /checkin": checkin.save}
_ASSETS = {"style.css": "text/css", "keys.js": "text/javascript", "icon.svg": "image/svg+xml"}


def pages(site: Site) -> Starlette:
    """An application to serve, or to mount at the site's prefix."""
    handlers = PAGES | (_LOCAL_PAGES if site.local else {})
    answers: dict[str, Answer] = {route: _visiting(handler) for route, handler in handlers.items()}
    answers["GET /assets/{name}"] = _asset
    if not site.local:
        answers |= {"POST /sign-in": _sign_in, "POST /sign-out": _sign_out}
    answers["GET /{name:path}"] = _visiting(_nowhere)
    routes = [
        Route(route.split()[1], _endpoint(site, answer), methods=[route.split()[0]])
        for route, answer in answers.items()
    ]
    return Starlette(routes=routes)


def _endpoint(site: Site, answer: Answer) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            access.check_request(site, request)
            response = await run_in_threadpool(answer, site, request, await _form(request))
        except ByheartError as error:
            template = "sign_in.html" if error.code == "unauthorized" else "problem.html"
            response = render(Frame(site, request), Page(template, problem=error))
        except Exception:
            logging.getLogger(__name__).exception("byheart has a bug, at %r", request.url.path)
            bug = Failure("bug", "byheart has a bug.", "Report it, with what its process printed.")
            response = render(Frame(site, request), Page("problem.html", problem=bug))
        response.headers.update(access.HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return endpoint


async def _form(request: Request) -> dict[str, str]:
    """Browsers send each line end as CRLF."""
    try:
        async with request.form(max_files=0, max_part_size=MAX_REQUEST) as form:
            return {name: str(value).replace("\r\n", "\n") for name, value in form.items()}
    except (HTTPException, ValueError):
        raise Refusal("usage", "That form cannot be read.", "Send it from the page.") from None


def _visiting(handler: Handler) -> Answer:
    def answer(site: Site, request: Request, form: Mapping[str, str]) -> Response:
        token = access.token_of(site, request)
        name, query = request.path_params.get("name", ""), request.query_params
        packed, drawn = site.read_cookie(request, "notice"), None
        try:
            with site.admit(token, f"{request.method} {Frame(site, request).path}") as visitor:
                visit = PageRequest(site=site, visitor=visitor, name=name, query=query, form=form)
                outcome = _outcome(handler, visit, request, token)
                if isinstance(outcome, Done):
                    response: Response = RedirectResponse(site.prefix + outcome.to, 303)
                    site.set_cookie(request, response, "notice", notices.pack(outcome, token))
                    return response
                frame = Frame(site, request, visit, token, notices.unpack(packed, token))
                response, drawn = render(frame, outcome), outcome.problem
                if drawn:
                    raise drawn  # So that a server rolls back, and logs it as refused.
        except ByheartError as error:
            if error is not drawn:
                raise
        if packed:
            site.set_cookie(request, response, "notice", "")
        if site.local and "token" in query:
            site.set_cookie(request, response, "token", token)
        return response

    return answer


def _outcome(handler: Handler, visit: PageRequest, request: Request, token: str) -> Page | Done:
    try:
        if request.method == "POST":
            access.check_form(visit.visitor, token, visit.sent("csrf"))
        for given in (visit.name, *visit.query.values(), *map(visit.sent, ("id", "ref", "op"))):
            checked_text(given, "The request")
        return handler(visit)
    except ByheartError as error:
        return Page("problem.html", {"back": visit.back("")}, error)
    except OSError as error:
        return Page("problem.html", problem=disk_failure(error, "the brain"))


def _nowhere(visit: PageRequest) -> Page:
    raise Refusal("unknown_page", "There is no such page.", "Choose one from the menu.")


def _sign_in(site: Site, request: Request, form: Mapping[str, str]) -> Response:
    token = form.get("token", "").strip()
    with site.admit(token, "POST /sign-in"):
        response = RedirectResponse(site.prefix + inside(form.get("back", ""), "/"), 303)
    site.set_cookie(request, response, "token", token)
    return response


def _sign_out(site: Site, request: Request, form: Mapping[str, str]) -> Response:
    response = RedirectResponse(f"{site.prefix}/", 303)
    site.set_cookie(request, response, "token", "")
    return response


def _asset(site: Site, request: Request, form: Mapping[str, str]) -> Response:
    name = request.path_params["name"]
    if name not in _ASSETS:
        raise Refusal("unknown_page", "There is no such file.", "Reload the page.")
    is_current = request.query_params.get("v") == asset_version(name)
    headers = {"Cache-Control": "max-age=31536000, immutable" if is_current else "no-cache"}
    data = (files("byheart.server.ui") / "assets" / name).read_bytes()
    return Response(data, headers=headers, media_type=_ASSETS[name])
