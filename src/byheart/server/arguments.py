"""The arguments of a call from afar, over MCP or HTTP."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from byheart.core.caller import Caller
from byheart.core.hosted import HostedCaller
from byheart.guard.rulebook import stated
from byheart.model.item import FIELDS, Shape
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import CALLER_CONDITIONS, Situation
from byheart.model.values import clean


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
        scope, names = self.take("scope"), {}
        for condition in CALLER_CONDITIONS:
            values = [self.take(spelling) for spelling in condition.spellings]
            names[condition.name] = next(filter(None, values), None)
        names["project"] = scope or names["project"]
        # The environment of a server says nothing of its callers.
        hosted = isinstance(caller, HostedCaller)
        return caller.situation(Situation(**names) if hosted else stated(**names))

    def done(self) -> None:
        if self._left:
            message = f"There is no argument `{next(iter(self._left))[:80]}`."
            raise Refusal("unknown_field", message, "Leave it out.")
