"""The server's JSON, as the types that a local brain answers with."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from byheart.model.brains import TEAM
from byheart.model.json_object import Json

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")


def typed(cls: type[T], data: Json, **parts: type) -> T:
    """Build a dataclass from JSON, ignoring keys that a later server has added.

    `parts` gives the element type of each field that is a list of dataclasses.
    """
    values = {}
    for field in fields(cls):
        if field.name not in data:
            continue
        value: Any = TEAM if field.name == "brain" else data[field.name]
        if field.name in parts:
            value = [typed(parts[field.name], element) for element in value]
        values[field.name] = _frozen(value)
    return cls(**values)


def _frozen(value: Any) -> Any:
    """Turn lists into tuples, as the result types have them."""
    if isinstance(value, dict):
        return {key: _frozen(part) for key, part in value.items()}
    return tuple(value) if isinstance(value, list) else value
