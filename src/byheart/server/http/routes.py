"""The routes of the HTTP API: one for each operation that declares a `Route`."""

from __future__ import annotations

from dataclasses import dataclass

from byheart.model.json_object import Json
from byheart.server.operations import jobs, reads, tenant, writes
from byheart.server.operations.operation import Operation, Route, declared_in

OPERATIONS = declared_in(writes, reads, jobs, tenant)


@dataclass(frozen=True)
class ApiRoute(Route):
    """A route, with what follows from its operation."""

    operation: Operation

    @property
    def name(self) -> str:
        """The operation's name."""
        return self.operation.name

    @property
    def path(self) -> str:
        """The path that it is served at."""
        return f"/v1/{self.name}"

    @property
    def takes(self) -> dict[str, Json]:
        """The JSON Schema of each argument that is described to HTTP callers."""
        arguments = self.operation.arguments
        return {argument.name: argument.http_schema for argument in arguments if argument.http}

    @property
    def needs(self) -> tuple[str, ...]:
        """The names of the required arguments."""
        return tuple(argument.name for argument in self.operation.arguments if argument.required)


ROUTES = tuple(
    ApiRoute(**vars(operation.route), operation=operation)
    for operation in OPERATIONS
    if operation.route
)
