"""The table of pages, and the application that routes requests to them."""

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
    retiring,
    rules,
    search,
    suggestions,
    tidy,
)
from byheart.server.ui.rendering import Frame, asset_version, render
from byheart.server.ui.request import Page, PageRequest, Redirect, safe_redirect

Handler = Callable[[PageRequest], Page | Redirect]
Answer = Callable[[Site, Request, Mapping[str, str]], Response]

PAGES: dict[str, Handler] = {
    "GET /": inbox.show,
    "GET /proposals/{name}": editor.show_proposal,
    "POST /proposals/{name}": editor.confirm,
    "POST /confirm": inbox.confirm,
    "POST /reject": inbox.reject,
    "GET /candidates": tidy.show,
    "POST /dismiss": tidy.dismiss,
    "GET /rules": rules.show,
    "POST /rules": rules.act_on_ticked,
    "GET /preview": preview.show,
    "GET /search": search.show,
    "GET /items/{name:path}": item.show,
    "POST /retire": retiring.retire,
    "POST /restore": item.restore,
    "GET /edit/{name:path}": editor.show_item,
    "POST /edit/{name:path}": editor.revise,
    "GET /new": editor.show_new,
    "POST /new": editor.remember,
    "POST /suggested-check": editor.suggested_check,
    "GET /log": activity.changes,
    "GET /log/{name}": activity.operation,
    "GET /blocked": activity.blocked,
    "POST /undo": activity.undo,
}
LOCAL_PAGES: dict[str, Handler] = {
    "GET /checkin": checkin.show,
    "POST /checkin": checkin.save,
    "GET /suggestions": suggestions.show,
    "POST /suggestions": suggestions.enforce,
}
"""The pages that need this machine's own files, which a server lacks."""
_ASSETS = {"style.css": "text/css", "keys.js": "text/javascript", "icon.svg": "image/svg+xml"}


def pages(site: Site) -> Starlette:
    """Return the application, to be served or mounted at the site's prefix."""
    handlers = PAGES | (LOCAL_PAGES if site.local else {})
    answers: dict[str, Answer] = {
        route: _with_visitor(handler) for route, handler in handlers.items()
    }
    answers["GET /assets/{name}"] = _asset
    if not site.local:
        answers |= {"POST /sign-in": _sign_in, "POST /sign-out": _sign_out}
    answers["GET /{name:path}"] = _with_visitor(_not_found)
    routes = []
    for route, answer in answers.items():
        method, path = route.split()
        routes.append(Route(path, _endpoint(site, answer), methods=[method]))
    return Starlette(routes=routes)


def _endpoint(site: Site, answer: Answer) -> Callable[[Request], Awaitable[Response]]:
    """Wrap an answer in the checks, error pages and headers that every request gets."""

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
    """Return the posted form, with LF for the CRLF that browsers end lines with."""
    try:
        async with request.form(max_files=0, max_part_size=MAX_REQUEST) as form:
            return {name: str(value).replace("\r\n", "\n") for name, value in form.items()}
    except (HTTPException, ValueError):
        raise Refusal("usage", "That form cannot be read.", "Send it from the page.") from None


def _with_visitor(handler: Handler) -> Answer:
    """Return an answer that lets the visitor in, runs a page, and renders or redirects."""

    def answer(site: Site, request: Request, form: Mapping[str, str]) -> Response:
        token = access.token_of(site, request)
        packed_notice = site.read_cookie(request, "notice")
        problem_on_page = None
        try:
            with site.admit(token, f"{request.method} {Frame(site, request).path}") as visitor:
                page_request = PageRequest(
                    site=site,
                    visitor=visitor,
                    name=request.path_params.get("name", ""),
                    query=request.query_params,
                    form=form,
                )
                outcome = _run(handler, page_request, request.method, token)
                if isinstance(outcome, Redirect):
                    response: Response = RedirectResponse(site.prefix + outcome.to, 303)
                    site.set_cookie(request, response, "notice", notices.pack(outcome, token))
                    return response
                notice = notices.unpack(packed_notice, token)
                response = render(Frame(site, request, page_request, token, notice), outcome)
                problem_on_page = outcome.problem
                if problem_on_page:
                    raise problem_on_page  # So that a server rolls back, and logs it as refused.
        except ByheartError as error:
            if error is not problem_on_page:
                raise
        if packed_notice:
            site.set_cookie(request, response, "notice", "")
        if site.local and "token" in request.query_params:
            site.set_cookie(request, response, "token", token)
        return response

    return answer


def _run(handler: Handler, page_request: PageRequest, method: str, token: str) -> Page | Redirect:
    """Check the request and call the page's function. An error becomes a page that explains it."""
    try:
        if method == "POST":
            access.check_form(page_request.visitor, token, page_request.posted("csrf"))
        posted_names = [page_request.posted(field) for field in ("id", "ref", "op")]
        for text in (page_request.name, *page_request.query.values(), *posted_names):
            checked_text(text, "The request")
        return handler(page_request)
    except ByheartError as error:
        return Page("problem.html", {"back": page_request.back("")}, error)
    except OSError as error:
        return Page("problem.html", problem=disk_failure(error, "the brain"))


def _not_found(page_request: PageRequest) -> Page:
    raise Refusal("unknown_page", "There is no such page.", "Choose one from the menu.")


def _sign_in(site: Site, request: Request, form: Mapping[str, str]) -> Response:
    token = form.get("token", "").strip()
    with site.admit(token, "POST /sign-in"):
        response = RedirectResponse(site.prefix + safe_redirect(form.get("back", ""), "/"), 303)
    site.set_cookie(request, response, "token", token)
    return response


def _sign_out(site: Site, request: Request, form: Mapping[str, str]) -> Response:
    response = RedirectResponse(f"{site.prefix}/", 303)
    site.set_cookie(request, response, "token", "")
    return response


def _asset(site: Site, request: Request, form: Mapping[str, str]) -> Response:
    """Serve a static file. Browsers may keep it for good if the URL has its current version."""
    name = request.path_params["name"]
    if name not in _ASSETS:
        raise Refusal("unknown_page", "There is no such file.", "Reload the page.")
    is_current = request.query_params.get("v") == asset_version(name)
    headers = {"Cache-Control": "max-age=31536000, immutable" if is_current else "no-cache"}
    data = (files("byheart.server.ui") / "assets" / name).read_bytes()
    return Response(data, headers=headers, media_type=_ASSETS[name])
