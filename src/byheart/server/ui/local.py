"""The pages for one person, on loopback, behind a token that lasts as long as the process."""

from __future__ import annotations

import os
import secrets
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import uvicorn

from byheart.clients.known import is_unattended
from byheart.core.caller import LocalCaller
from byheart.guard.empty_workspace import STAND_IN_ROOT, EmptyWorkspace
from byheart.guard.workspace import Activity, Workspace
from byheart.machine import places
from byheart.machine.checkouts import recorded_paths
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.model.scope import slug
from byheart.server.ui.access import Local, Site, Visitor, is_same
from byheart.server.ui.app import pages

if TYPE_CHECKING:
    from byheart.stores.folder import Indexes

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_FINISH = 3


class _CallerWithoutFiles(LocalCaller):
    """The owner, asking about a project that has no checkout on this machine."""

    def workspace(self, activity: Callable[[], Sequence[Activity]] = tuple) -> Workspace:
        return EmptyWorkspace(activity)


class LocalPages:
    """The server behind `byheart ui`. It listens once it is made, so its URL works at once."""

    def __init__(self, brain: str | None, port: int) -> None:
        self._brain = brain
        self._cwd = os.getcwd()
        self._indexes: Indexes = {}
        self._token = secrets.token_urlsafe(24)
        self._tickets: dict[str, str] = {}
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        hosts = [f"{name}:{self.port}" for name in (_LOOPBACK, "localhost")]
        if self.port == 80:  # Browsers leave the default port out of `Host`.
            hosts += [_LOOPBACK, "localhost"]
        local = Local(hosts=hosts, redeem=self._redeem, caller_in=self._caller_in)
        # Browsers share cookies between ports, and two brains may be open at once.
        site = Site(admit=self._admit, cookie=f"byheart-{self.port}", local=local)
        config = uvicorn.Config(
            pages(site),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        self.server = uvicorn.Server(config)

    @property
    def address(self) -> str:
        """The URL that signs a browser in."""
        return f"http://{_LOOPBACK}:{self.port}/?token={self._token}"

    def address_for_once(self) -> str:
        """Return a URL that works once, for a command line, which other users can read."""
        ticket = secrets.token_urlsafe(24)
        self._tickets[ticket] = self._token
        return f"http://{_LOOPBACK}:{self.port}/?token={ticket}"

    def serve(self) -> None:
        """Answer requests until the process is interrupted."""
        try:
            self.server.run([self._socket])
        finally:
            for index in self._indexes.values():
                index.close()

    def _redeem(self, ticket: str) -> str:
        return self._tickets.pop(ticket, ticket)

    def _caller(self, cwd: str) -> LocalCaller:
        """Return a caller that acts as the owner, even if an agent started the process."""
        kind = _CallerWithoutFiles if cwd == STAND_IN_ROOT else LocalCaller
        return kind(self._brain, cwd, Actor(unattended=is_unattended()), self._indexes)

    def _caller_in(self, project: str) -> LocalCaller:
        here = self._caller(self._cwd)
        if slug(project) == slug(here.project or ""):
            return here
        for path in recorded_paths(here.settings.brain):
            place = here.book.projects.locate(path)
            if place.root == path and place.project and slug(place.project) == slug(project):
                return self._caller(path)
        return self._caller(STAND_IN_ROOT)

    @contextmanager
    def _admit(self, token: str, verb: str) -> Iterator[Visitor]:
        if not is_same(token, self._token):
            fix = "Open the address that `byheart ui` printed. It is new each time."
            raise Refusal("unauthorized", "This page needs its token.", fix)
        caller = self._caller(self._cwd)
        at_home = places.inside(caller.settings.brain, places.home())
        place = f"~/{at_home}" if at_home else caller.settings.brain
        yield Visitor(caller, place, role="proposer" if caller.actor.unattended else "admin")


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        message = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
        fix = "Give another with --port, or leave it out to take a free one."
        raise Refusal("port_unavailable", message, fix) from None
