"""The declaration of an operation, and one call of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

from byheart.core.caller import Caller
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.server.operations.argument import Argument
from byheart.server.operations.session import TokenSession

Method = Literal["GET", "POST", "PUT"]
Role = Literal["reader", "proposer", "writer", "admin"]


@dataclass(frozen=True)
class Route:
    """How an operation is offered over HTTP, at `/v1/NAME`."""

    method: Method
    role: Role
    """The lowest role that may call it. `core.access` decides what that role may then change."""
    summary: str
    answer: Any
    """What it answers with: a type, a dict of keys and their types, or a tuple of those, merged."""


@dataclass(frozen=True)
class Call:
    """One call of an operation. `call["name"]` is the value of a declared argument."""

    caller: Caller
    values: Json
    fields: Json
    """Whatever else was sent, for an operation that takes an item's fields."""
    _session: TokenSession | None

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def session(self) -> TokenSession:
        """The token's session. An MCP tool has none, so only a route may ask for it."""
        assert self._session is not None
        return self._session


@dataclass(frozen=True)
class Operation:
    """Something that a remote caller can ask for, as an HTTP route, an MCP tool, or both."""

    name: str
    function: Callable[[Call], Any]
    arguments: Sequence[Argument]
    route: Route | None
    tool: str | None
    """Its description as an MCP tool."""
    writes: bool
    """Whether it changes the brain. If so, its route takes an idempotency key."""
    takes_fields: bool
    """Whether what is not declared goes to it as an item's fields, in place of being refused."""

    def run(self, caller: Caller, sent: Json, session: TokenSession | None = None) -> Any:
        """Read the arguments that were sent, carry the operation out, and return its result."""
        unread = {name: value for name, value in sent.items() if value is not None}
        values = {
            argument.name: argument.take_from(unread)
            for argument in self.arguments
            if argument.reading != "skip"
        }
        if unread and not self.takes_fields:
            message = f"There is no argument `{next(iter(unread))[:80]}`."
            raise Refusal("unknown_field", message, "Leave it out.")
        return self.function(Call(caller, values, unread, session))


def operation(
    name: str,
    *arguments: Argument,
    route: Route | None = None,
    tool: str | None = None,
    writes: bool = False,
    takes_fields: bool = False,
) -> Callable[[Callable[[Call], Any]], Operation]:
    """Declare the decorated function as an `Operation`."""
    return lambda function: Operation(name, function, arguments, route, tool, writes, takes_fields)


def declared_in(*modules: ModuleType) -> list[Operation]:
    """Return the operations of these modules, in the order in which they are written."""
    members = [member for module in modules for member in vars(module).values()]
    return [member for member in members if isinstance(member, Operation)]
