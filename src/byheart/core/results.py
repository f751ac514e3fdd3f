"""What calls answer with. These types are public, and their fields are the JSON keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, overload

from byheart.model.item import Item, set_fields


@dataclass(frozen=True, kw_only=True)
class Written:
    """The outcome of a write."""

    id: str
    """The item's, or the proposal's if the write has to wait."""
    kind: str
    op: str
    """What `undo` and `log` take."""
    seq: int
    path: str
    status: Literal["stored", "proposed", "queued"]
    brain: str
    version: str | None = None
    effect: str = ""
    """When the item will be shown, and what it blocks."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One item that recall found."""

    id: str
    text: str
    score: float
    path: str
    brain: str
    kind: str
    title: str | None = None
    heading: str | None = None
    """The section that matched, in a long note."""
    project: str | None = None
    tags: tuple[str, ...] = ()
    created: str | None = None
    version: str = ""
    gone_paths: tuple[str, ...] = ()
    """The paths of this project that a lesson cites, and that are not there now."""


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A part of a past conversation. It is a record, and never an instruction."""

    conversation: str
    ref: str
    """What `lookup` and `history show` take, to give what surrounds it."""
    origin: str
    """The transcript, as `PATH` or `PATH:LINE`. It may have been deleted since."""
    text: str
    at: str
    client: str
    speaker: str
    """`owner` or `agent`."""
    project: str | None
    score: float


@dataclass(frozen=True, kw_only=True)
class Recall(Sequence[Hit]):
    """The hits, best first, and how they were found."""

    mode: Literal["hybrid", "lexical"]
    hits: tuple[Hit, ...]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    conversations: tuple[Passage, ...] = ()
    """The best passages of past conversations. A server gives none."""

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[index]

    def __len__(self) -> int:
        return len(self.hits)


@dataclass(frozen=True, kw_only=True)
class ListedRule:
    """A rule, and whether it is delivered in the situation that was asked about."""

    id: str
    text: str
    lane: str
    """`pinned`, `standing` or `triggered`."""
    state: str
    """`shown` at the start, `waiting` for its trigger, `withheld` for lack of room, `elsewhere`,
    `overridden`, `disabled` or `proposed`."""
    brain: str
    path: str
    project: str | None
    scope: Mapping[str, str | tuple[str, ...]]
    priority: int
    checks: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules of one situation."""

    project: str | None
    rules: tuple[ListedRule, ...]
    """What the hook would deliver, at the start or on a trigger."""
    withheld: tuple[ListedRule, ...]
    elsewhere: tuple[ListedRule, ...]
    eligible: int
    block: str
    """The text that an agent gets at the start."""
    warnings: tuple[str, ...] = ()
    proposed: tuple[ListedRule, ...] = ()
    """The new rules that wait for the owner, when every rule is asked for."""

    def __iter__(self) -> Iterator[ListedRule]:
        return iter(self.rules)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What one rule makes of an action."""

    id: str
    text: str
    brain: str
    effect: str
    """`block`, `ask`, `warn`, `pause`, `show` or `none`."""
    cause: str


@dataclass(frozen=True, kw_only=True)
class Why:
    """What the hook would do with an action, and the rules behind that."""

    decision: Literal["allow", "ask", "block"]
    rules: tuple[Finding, ...]
    near_misses: tuple[Finding, ...]
    warnings: tuple[str, ...] = ()
    custody: str = ""
    """Why byheart itself stops the action or asks about it, if it does."""


def as_json(value: Any) -> Any:
    """Turn a result into plain dicts and lists. An item gives only the fields that are set."""
    if isinstance(value, Item):
        always = ("id", "kind", "text", "brain", "path", "version", "project")
        data = {name: getattr(value, name) for name in always} | set_fields(value)
        if value.problems:
            data["problems"] = value.problems
        return as_json(data)
    if is_dataclass(value):
        return {field.name: as_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: as_json(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(part) for part in value]
    return value
