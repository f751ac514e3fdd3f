"""One argument of an operation: how it is read, and how it is described to callers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from byheart.model.item import Field, Shape
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.values import clean

_JSON_TYPES = {"flag": "boolean", "integer": "integer", "share": "number"}


@dataclass(frozen=True)
class Argument:
    """One argument of an operation.

    `http` and `mcp` say only where it is described. Both doors accept every argument.
    """

    name: str
    help: str = ""
    """What the OpenAPI document says of it."""
    shape: Shape = "text"
    default: Any = None
    required: bool = False
    """A call without it is refused: here if it has no default, and otherwise by the operation."""
    aliases: tuple[str, ...] = ()
    """Other names that are accepted for it, and never described."""
    choices: tuple[str, ...] = ()
    reading: Literal["clean", "verbatim", "raw", "skip"] = "clean"
    """How its value reaches the operation.

    - clean: converted to its shape. Models send numbers, flags and lists as text too.
    - verbatim: the same, except that text keeps its spaces.
    - raw: as it was sent, for the operation to check.
    - skip: not by name. It stays among an item's fields, or the HTTP door takes it first.
    """
    schema: Json | None = None
    """Its JSON Schema, where no shape describes it."""
    http: bool = True
    """Whether the OpenAPI document lists it."""
    mcp: bool = False
    """Whether the MCP tool lists it. A required argument is always listed."""
    mcp_optional: bool = False
    """Whether the MCP tool can do without an argument that is otherwise required."""
    mcp_help: str = ""
    """What the MCP tool says of it. Most say nothing, as every conversation pays for the words."""
    mcp_shape: Shape | None = None
    """The shape that the MCP tool asks for, if that is a simpler one."""
    mcp_lists_choices: bool = True
    """Whether the MCP tool lists its choices, which it need not if another tool does."""

    def take_from(self, sent: Json) -> Any:
        """Remove this argument from `sent`, and return its value or its default."""
        values = [self._read(name, sent.pop(name, None)) for name in (self.name, *self.aliases)]
        value = next((value for value in values if value is not None), self.default)
        if value is None and self.required:
            raise Refusal("missing_argument", f"`{self.name}` is missing.", f"Send `{self.name}`.")
        return value

    def _read(self, name: str, value: object) -> object:
        if self.reading == "raw" or (self.reading == "verbatim" and isinstance(value, str)):
            return value
        return clean(Field(name, self.shape, "about", self.help), value)

    @property
    def http_schema(self) -> Json:
        """Its JSON Schema in the OpenAPI document."""
        return self._schema(self.shape, self.help, self.choices)

    @property
    def mcp_schema(self) -> Json:
        """Its JSON Schema in the MCP tool."""
        choices = self.choices if self.mcp_lists_choices else ()
        return self._schema(self.mcp_shape or self.shape, self.mcp_help, choices)

    def _schema(self, shape: Shape, description: str, choices: tuple[str, ...]) -> Json:
        schema: Json = dict(self.schema or {"type": _JSON_TYPES.get(shape, "string")})
        if choices:
            schema["enum"] = list(choices)
        if Field(self.name, shape, "about", description).is_list:
            schema = {"type": "array", "items": schema}
        if description:
            schema["description"] = description
        return schema
