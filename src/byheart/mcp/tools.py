"""What each MCP tool does with its arguments."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from byheart.core import changing, listing, reading, recalling, waiting
from byheart.core.caller import Caller
from byheart.core.results import as_json
from byheart.guard.rulebook import stated
from byheart.mcp.schemas import TOOLS, Json
from byheart.model.item import FIELDS, Shape
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.model.values import clean, did_you_mean

_FILTERS = ("kind", "category", "tags", "realm", "collection", "since", "until", "include")
_LISTED_APART = 20
MAX_REQUEST = 4 * 1024 * 1024


class Arguments:
    """A call's arguments, taken one at a time. Models send numbers and lists as text too."""

    def __init__(self, given: Json) -> None:
        self._left = {name: value for name, value in given.items() if value is not None}

    def take(self, name: str, shape: Shape = "text", default: Any = None) -> Any:
        value = clean(replace(FIELDS["title"], name=name, shape=shape), self._left.pop(name, None))
        return default if value is None else value

    def text(self, name: str) -> str | None:
        """Text as it was sent, for the gate to judge."""
        is_text = isinstance(self._left.get(name), str)
        text: str | None = self._left.pop(name) if is_text else self.take(name)
        return text

    def need(self, *names: str) -> str:
        if not (values := [value for name in names if (value := self.take(name))]):
            raise Refusal("missing_argument", f"`{names[0]}` is missing.", f"Send `{names[0]}`.")
        return str(values[0])

    def rest(self, *names: str) -> Json:
        """The named arguments that were sent, or all that are left."""
        return {n: self._left.pop(n) for n in (names or list(self._left)) if n in self._left}

    def write(self) -> Json:
        return {
            "reason": self.take("reason", default=""),
            "propose": self.take("propose", "flag", False),
        }

    def situation(self, caller: Caller) -> Situation:
        names = {n: self.take(n) for n in ("profile", "agent_class", "agent", "skill", "instance")}
        project = [self.take("scope"), self.take("project")]
        address = [self.take("address"), self.take("subtree")]
        return caller.situation(
            stated(project=project[0] or project[1], subtree=address[0] or address[1], **names)
        )

    def done(self) -> None:
        if self._left:
            message = f"There is no argument `{next(iter(self._left))}`."
            raise Refusal("unknown_field", message, "Leave it out.")


def _remember(caller: Caller, given: Arguments) -> Any:
    text, id, options = given.text("text") or "", given.take("id"), given.write()
    options |= {"opens": given.take("new_collection_named_by_owner")}
    options |= {"repo": given.take("repo", "flag", False)}
    return changing.remember(caller, text, given.rest(), id=id, **options)


def _shelve(caller: Caller, given: Arguments) -> Any:
    shelf = given.need("shelf")
    return _remember(caller, Arguments(given.rest() | {"shelf": shelf}))


def _revise(caller: Caller, given: Arguments) -> Any:
    id, text, options = given.need("id"), given.text("text"), given.write()
    options |= {"unset": given.take("unset", "names", ()), "version": given.take("version")}
    options |= {"opens": given.take("new_collection_named_by_owner")}
    return changing.revise(caller, id, text, given.rest(), **options)


def _retire(caller: Caller, given: Arguments) -> Any:
    id, options = given.need("id"), given.write()
    given.done()
    return changing.retire(caller, id, **options)


def _undo(caller: Caller, given: Arguments) -> Any:
    op, options = given.take("op"), given.write()
    given.done()
    return changing.undo(caller, op, **options)


def _recall(caller: Caller, given: Arguments) -> Any:
    query, situation = given.need("query"), given.situation(caller)
    options = {
        "limit": given.take("limit", "integer", 10),
        "budget": given.take("budget", "integer"),
        "detail": given.take("detail", default="card"),
        "all_projects": given.take("all_projects", "flag", False),
        "filters": {"tags": given.take("tag"), **given.rest(*_FILTERS)},
    }
    given.done()
    return recalling.recall(caller, query, situation, **options)


def _lookup(caller: Caller, given: Arguments) -> Any:
    key, situation = given.need("key", "id"), given.situation(caller)
    given.done()
    return reading.find(caller, key, situation, by_key=True)[1]


def _rules(caller: Caller, given: Arguments) -> Any:
    situation, path, realm = given.situation(caller), given.take("path"), given.take("realm")
    given.done()
    found = as_json(listing.rules(caller, situation, path=path, realm=realm))
    del found["block"]
    apart = found["elsewhere"][:_LISTED_APART]  # Another project's rules are none of its business.
    return found | {"elsewhere": [{k: rule[k] for k in ("id", "brain", "scope")} for rule in apart]}


def _proposals(caller: Caller, given: Arguments) -> Any:
    given.done()
    return {"proposals": waiting.waiting(caller)}


_HANDLERS: dict[str, Callable[[Caller, Arguments], Any]] = {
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
    if name not in _HANDLERS:
        fix = f"{did_you_mean(name, TOOLS)}The tools are {', '.join(TOOLS)}."
        raise Refusal("unknown_tool", f"There is no tool {name!r}.", fix)
    if len(json.dumps(arguments, ensure_ascii=False).encode("utf-8", "replace")) > MAX_REQUEST:
        raise Refusal("too_large", "The request is over 4 MiB.", "Send less at a time.")
    answer: Json = as_json(_HANDLERS[name](caller, Arguments(arguments)))
    return {"warnings": list(caller.warnings())} | answer
