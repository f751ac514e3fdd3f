"""A team's brain reached over HTTP alone, with no replica and no queue, for `byheart.open(url)`."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from byheart.core.caller import Caller
from byheart.core.results import Finding, Hit, ListedRule, Recall, Rules, Why, Written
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
from byheart.model.item import Item
from byheart.model.json_object import Json
from byheart.model.scope import Situation

_SECONDS = 60
_PAUSES = (0.1, 0.5, 2)
_LONGEST_PAUSE = 10


class Remote:
    """A server whose calls are retried when it cannot be reached."""

    def __init__(self, url: str, token: str | None) -> None:
        url = checked_url(url)
        self._server = Server(url, checked_token(token or tokens.for_server(url)), _SECONDS)
        for warning in in_the_clear(url):
            warnings.warn(warning, stacklevel=4)

    def get(self, route: str, **query: object) -> Json:
        """Read with a GET."""
        return _retried(lambda: self._server.get(route, **query))

    def ask(self, route: str, body: Mapping[str, Any]) -> Json:
        """Read with a POST, leaving out the arguments that are empty."""
        given = {name: value for name, value in body.items() if value not in (None, ())}
        return _retried(lambda: self._server.post(route, given))

    def send(self, route: str, body: Mapping[str, Any]) -> Json:
        """Write with a POST. Every try has the same idempotency key, so it applies once."""
        key = os.urandom(16).hex()
        return _retried(lambda: self._server.post(route, body, key))

    def write(
        self, caller: Caller, verb: str, fields: Mapping[str, Any] | None = None, **arguments: Any
    ) -> Written:
        """Screen a write and send it. `arguments` are those of the verb's route."""
        return typed(Written, self.send(verb, write_body(caller, fields, **arguments)))

    def open(self, caller: Caller, id: str, stated: Situation) -> Item:
        """Return one item, by its id or its key."""
        return typed(Item, self.get("open", id=id, **_situation_arguments(caller, stated)))

    def recall(self, caller: Caller, arguments: Json, stated: Situation) -> Recall:
        """Search the team's brain."""
        return typed(
            Recall, self.ask("recall", arguments | _situation_arguments(caller, stated)), hits=Hit
        )

    def rules(
        self,
        caller: Caller,
        stated: Situation,
        *,
        everything: bool,
        path: str | None,
        realm: str | None,
    ) -> Rules:
        """Return the team's rules for a situation, within this machine's budgets."""
        answer = self.get(
            "rules",
            all=everything,
            path=_from_root(caller, path),
            realm=realm,
            global_budget=caller.settings["budget.global"],
            project_budget=caller.settings["budget.project"],
            **_situation_arguments(caller, stated, with_branch=True),
        )
        lists = dict.fromkeys(("rules", "withheld", "elsewhere", "proposed"), ListedRule)
        return typed(Rules, answer, **lists)

    def why(self, caller: Caller, path: str | None, arguments: Json, stated: Situation) -> Why:
        """Have the server judge an action by the team's rules."""
        situation = _situation_arguments(caller, stated, with_branch=True)
        body = arguments | {"path": _from_root(caller, path)} | situation
        return typed(Why, self.ask("why", body), rules=Finding, near_misses=Finding)


def _retried(call: Callable[[], Json]) -> Json:
    """Make a call, and again after each pause while the server cannot be reached."""
    for pause in _PAUSES:
        try:
            return call()
        except Unreachable as failure:
            if failure.wait > _LONGEST_PAUSE:
                raise
            time.sleep(max(pause, failure.wait))
    return call()


def _situation_arguments(caller: Caller, given: Situation, with_branch: bool = False) -> Json:
    """Return the caller's situation as arguments, since the server cannot see its folder."""
    situation = caller.situation(given)
    situation = situation.but(branch=situation.branches() if with_branch else None)
    arguments = {}
    for name, values in situation.names.items():
        first = next(iter(values), None)
        arguments["address" if name == "subtree" else name] = first or None
    return arguments


def _from_root(caller: Caller, path: str | None) -> str | None:
    """Return a path as seen from the project's root, or as given if it is outside it."""
    return path and (address(caller.place, caller.absolute(path)) or path)
