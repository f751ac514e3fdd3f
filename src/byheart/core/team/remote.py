"""A team's brain reached over HTTP alone, with no replica and no queue, for `byheart.open(url)`."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.team import tokens
from byheart.core.team.answers import typed
from byheart.core.team.connection import (
    Server,
    Unreachable,
    checked_token,
    checked_url,
    in_the_clear,
)
from byheart.core.team.screening import write_body
from byheart.machine.projects import address
from byheart.model.json_object import Json
from byheart.model.scope import Situation

_SECONDS = 60
_PAUSES = (0.1, 0.5, 2)
_LONGEST_PAUSE = 10


class Remote:
    """A call that gets no verdict is made again, a write under the same idempotency key."""

    def __init__(self, url: str, token: str | None) -> None:
        url = checked_url(url)
        self._server = Server(url, checked_token(token or tokens.for_server(url)), _SECONDS)
        for warning in in_the_clear(url):
            warnings.warn(warning, stacklevel=4)

    def get(self, route: str, **query: object) -> Json:
        return _retried(lambda: self._server.get(route, **query))

    def ask(self, route: str, body: Mapping[str, Any]) -> Json:
        given = {name: value for name, value in body.items() if value not in (None, ())}
        return _retried(lambda: self._server.post(route, given))

    def send(self, route: str, body: Mapping[str, Any]) -> Json:
        key = os.urandom(16).hex()
        return _retried(lambda: self._server.post(route, body, key))

    def write(
        self, caller: Caller, verb: str, fields: Mapping[str, Any] | None = None, **named: Any
    ) -> Written:
        return typed(Written, self.send(verb, write_body(caller, fields, **named)))


def _retried(call: Callable[[], Json]) -> Json:
    for pause in _PAUSES:
        try:
            return call()
        except Unreachable as failure:
            if failure.wait > _LONGEST_PAUSE:
                raise
            time.sleep(max(pause, failure.wait))
    return call()


def where(caller: Caller, given: Situation) -> Json:
    """The caller's situation, which the server cannot work out from a folder that it has not."""
    situation = caller.situation(given)
    names = {name: next(iter(values), None) for name, values in situation.names.items()}
    return {"address" if name == "subtree" else name: v or None for name, v in names.items()}


def from_root(caller: Caller, path: str | None) -> str | None:
    return path and (address(caller.place, caller.absolute(path)) or path)
