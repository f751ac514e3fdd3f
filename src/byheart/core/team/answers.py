"""The server's JSON, as the types that a local brain answers with."""

from __future__ import annotations

from dataclasses import fields
from typing import Any, TypeVar

from byheart.core.results import Finding, Hit, ListedRule, Recall, Rules, Why
from byheart.model.brains import TEAM
from byheart.model.json_object import Json

T = TypeVar("T")


def typed(cls: type[T], data: Json, **parts: type) -> T:
    """`parts` name the lists that hold other types. What a later server adds is passed over."""
    values = {}
    for name in {field.name for field in fields(cls)} & data.keys():  # type: ignore[arg-type]
        value: Any = TEAM if name == "brain" else data[name]
        values[name] = _frozen([typed(parts[name], v) for v in value] if name in parts else value)
    return cls(**values)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(part) for key, part in value.items()}
    return tuple(value) if isinstance(value, list) else value


def recall(data: Json) -> Recall:
    return typed(Recall, data, hits=Hit)


def rules(data: Json) -> Rules:
    return typed(Rules, data, rules=ListedRule, withheld=ListedRule, elsewhere=ListedRule)


def why(data: Json) -> Why:
    return typed(Why, data, rules=Finding, near_misses=Finding)
