"""What each MCP tool does with its arguments."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from byheart.core import items, proposals, read, recall, rules
from byheart.core.caller import Caller
from byheart.core.hosted import HostedCaller
from byheart.core.results import as_json
from byheart.model.json_object import Json
from byheart.model.limits import MAX_REQUEST
from byheart.model.refusal import Refusal
from byheart.model.values import did_you_mean
from byheart.server.arguments import Arguments
from byheart.server.mcp.schemas import TOOLS

_FILTERS = ("kind", "category", "tags", "realm", "collection", "since", "until", "include")
_LISTED_APART = 20


def _write(caller: Caller, given: Arguments) -> Json:
    """On a server every write is the team's already."""
    team = given.take("team", "flag")
    if team is False and isinstance(caller, HostedCaller):
        message = "This server keeps the team's brain, and no personal one."
        raise Refusal("conflicting_scope", message, "Use `byheart mcp` on your own machine.")
    return given.write() | {"team": None if isinstance(caller, HostedCaller) else team}


def _apply_local(caller: Caller, given: Arguments) -> None:
    if given.take("local", "flag", False):
        caller.leave_team_out()


def _remember(caller: Caller, given: Arguments) -> Any:
    text, id, options = given.text("text") or "", given.take("id"), _write(caller, given)
    options |= {"opens": given.take("new_collection_named_by_owner")}
    options |= {"repo": given.take("repo", "flag", False)}
    return items.remember(caller, text, given.rest(), id=id, **options)


def _shelve(caller: Caller, given: Arguments) -> Any:
    shelf = given.need("shelf")
    return _remember(caller, Arguments(given.rest() | {"shelf": shelf}))


def _revise(caller: Caller, given: Arguments) -> Any:
    id, text, options = given.need("id"), given.text("text"), _write(caller, given)
    options |= {"unset": given.take("unset", "names", ()), "version": given.take("version")}
    options |= {"opens": given.take("new_collection_named_by_owner")}
    return items.revise(caller, id, text, given.rest(), **options)


def _retire(caller: Caller, given: Arguments) -> Any:
    id, options = given.need("id"), _write(caller, given)
    given.done()
    return items.retire(caller, id, **options)


def _undo(caller: Caller, given: Arguments) -> Any:
    op, options = given.take("op"), _write(caller, given)
    given.done()
    return items.undo(caller, op, **options)


def _recall(caller: Caller, given: Arguments) -> Any:
    _apply_local(caller, given)
    query, situation = given.need("query"), given.situation(caller)
    options = {
        "limit": given.take("limit", "integer", 10),
        "budget": given.take("budget", "integer"),
        "detail": given.take("detail", default="card"),
        "all_projects": given.take("all_projects", "flag", False),
        "filters": {"tags": given.take("tag"), **given.rest(*_FILTERS)},
    }
    given.done()
    return recall.recall(caller, query, situation, **options)


def _lookup(caller: Caller, given: Arguments) -> Any:
    _apply_local(caller, given)
    key, situation = given.need("key", "id"), given.situation(caller)
    given.done()
    return read.find(caller, key, situation, by_key=True)[1]


def _rules(caller: Caller, given: Arguments) -> Any:
    _apply_local(caller, given)
    situation, path, realm = given.situation(caller), given.take("path"), given.take("realm")
    given.done()
    found = as_json(rules.rules(caller, situation, path=path, realm=realm))
    del found["block"]
    apart = found["elsewhere"][:_LISTED_APART]  # Another project's rules are none of its business.
    return found | {"elsewhere": [{k: rule[k] for k in ("id", "brain", "scope")} for rule in apart]}


def _proposals(caller: Caller, given: Arguments) -> Any:
    given.done()
    return {"proposals": proposals.waiting(caller)}


HANDLERS: dict[str, Callable[[Caller, Arguments], Any]] = {
    "remember": _remember,
    "recall": _recall,
    "lookup": _lookup,
    "rules": _rules,
    "revise": _revise,
    "retire": _retire,
    "shelve": _shelve,
    "undo": _undo,
    "proposals": _proposals,
}


def call(caller: Caller, name: str, arguments: Json) -> Json:
    if name not in HANDLERS:
        fix = f"{did_you_mean(name, TOOLS)}The tools are {', '.join(TOOLS)}."
        raise Refusal("unknown_tool", f"There is no tool {name!r}.", fix)
    if len(json.dumps(arguments, ensure_ascii=False).encode("utf-8", "replace")) > MAX_REQUEST:
        raise Refusal("too_large", "The request is over 4 MiB.", "Send less at a time.")
    answer: Json = as_json(HANDLERS[name](caller, Arguments(arguments)))
    return {"warnings": list(caller.warnings())} | answer
