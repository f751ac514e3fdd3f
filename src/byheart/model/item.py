"""An item, and the one declaration of its fields.

Flags, tool schemas and the reader all follow from the declarations on `Item`.
"""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any, Literal

from byheart.model import scope
from byheart.model.frontmatter import Value

KINDS = ("note", "rule", "orientation", "report", "lookup", "chunk")
BINDING = ("rule", "orientation")
CATEGORIES = ("decision", "preference", "fact", "procedure", "episode", "goal")
MOMENTS = (
    *("commit", "push", "publish", "deploy", "delete", "install", "credentials"),
    *("configure", "send", "spend", "prod_data", "remember", "finish"),
)
TEXTS = ("files", "commit", "pull_request", "branch", "command", "tool")
TEXT_CHECKS = ("forbid_text", "forbid_pattern", "require", "require_pattern")
"""The checks that judge whichever of the `TEXTS` a rule's `text_of` names."""
MAX_BYTES = 1024 * 1024
MAX_SHOWN = 300
MAX_RULES = 10_000

Group = Literal["about", "scope", "delivery", "trigger", "check", "enforcement"]
Shape = Literal[
    "text", "name", "flag", "integer", "share", "time", "names", "globs", "commands", "literals"
]
_LISTS = ("names", "globs", "commands", "literals")
_PREAMBLE = re.compile(r"\A(?:(?:#{1,6} [^\n]*|<!--(?>.*?-->)[ \t]*)\n+)+", re.DOTALL)
_LIST = re.compile(r" {0,3}(?:[-*+]|\d+[.)]) ")


@dataclass(frozen=True)
class Field:
    """How one field is read, checked and described."""

    name: str
    shape: Shape
    group: Group
    help: str
    choices: tuple[str, ...] = ()
    kinds: tuple[str, ...] = KINDS

    @property
    def is_list(self) -> bool:
        """Whether the field holds several values."""
        return self.shape in _LISTS

    @property
    def flag(self) -> str:
        """Its flag on the command line. That of a list takes one value, so it is singular."""
        flag = "--" + self.name.replace("_", "-")
        if self.name.endswith("branches"):
            return flag.removesuffix("es")
        return flag.removesuffix("s") if self.is_list else flag


def _declare(shape: Shape, group: Group, help: str, default: object = None, **more: object) -> Any:
    """Return a dataclass field of `Item` that carries the arguments of its `Field`."""
    if group not in ("about", "scope"):
        more.setdefault("kinds", BINDING)
    return field(
        default=() if shape in _LISTS else default,
        metadata={"shape": shape, "group": group, "help": help, **more},
    )


@dataclass(frozen=True, kw_only=True)
class Item:
    """One Markdown file of a brain."""

    id: str
    text: str
    """The whole text. Agents are shown its first paragraph."""
    brain: str = "personal"
    path: str = ""
    """Relative to the brain, with `/` between folders."""
    version: str = ""
    """Changes whenever the file does."""
    problems: tuple[str, ...] = ()
    """What could not be read as its author meant it."""
    position: int = 0
    """Orders it among the rules imported from one file. 0 if that is not known."""

    kind: str = _declare("name", "about", "What the item is.", "note", choices=KINDS)
    title: str | None = _declare("text", "about", "A short name for it.")
    key: str | None = _declare("name", "about", "What fetches a lookup.", kinds=("lookup",))
    category: str | None = _declare("name", "about", "Its sort.", choices=CATEGORIES)
    tags: tuple[str, ...] = _declare("names", "about", "A tag. The first is its topic.")
    realm: str | None = _declare("name", "about", "A label to filter by. It is no scope.")
    shelf: str | None = _declare("name", "about", "The shelf it is kept on.", kinds=("note",))
    source: str | None = _declare(
        "name", "about", "How it came here.", choices=("manual", "learned", "imported")
    )
    confidence: float | None = _declare("share", "about", "How sure it is, from 0 to 1.")
    enabled: bool = _declare("flag", "about", "Whether it is in use.", True)
    created: str | None = _declare("time", "about", "When it was made.")
    expires: str | None = _declare("time", "about", "When a report lapses.", kinds=("report",))
    origin: str | None = _declare("text", "about", "The file, URL or conversation it came from.")
    supersedes: tuple[str, ...] = _declare("names", "about", "The id of an item it replaces.")
    contradicts: tuple[str, ...] = _declare("names", "about", "The id of an item it disputes.")

    project: str | None = _declare("name", "scope", "The project it holds in.")
    profile: str | None = _declare("name", "scope", "Only in this working mode.")
    subtree: str | None = _declare("name", "scope", "Only at and under this address or folder.")
    agent_class: str | None = _declare("name", "scope", "Only for agents of this type.")
    agent: str | None = _declare("name", "scope", "Only for this named agent.")
    skill: str | None = _declare("name", "scope", "Only while this skill is in use.")
    paths: tuple[str, ...] = _declare("globs", "scope", "Only for files that match this glob.")
    except_paths: tuple[str, ...] = _declare("globs", "scope", "Not for files that match this.")
    branches: tuple[str, ...] = _declare(
        "names", "scope", "Only on, or pushing to, a branch that matches this glob.", kinds=BINDING
    )
    except_branches: tuple[str, ...] = _declare(
        "names", "scope", "Not on, or pushing to, a branch that matches this.", kinds=BINDING
    )
    instance: str | None = _declare("name", "scope", "Only for this artifact or running agent.")

    always: bool = _declare("flag", "delivery", "Pin it to every conversation.", False)
    standing: bool = _declare("flag", "delivery", "Show it at the start, room allowing.", False)
    priority: int | None = _declare("integer", "delivery", "Its rank, in place of its scope's.")
    overrides: tuple[str, ...] = _declare(
        "names", "delivery", "A rule it replaces where both hold."
    )

    commands: tuple[str, ...] = _declare("commands", "trigger", "Show it when this command runs.")
    moments: tuple[str, ...] = _declare(
        "names", "trigger", "Show it at this moment.", choices=MOMENTS
    )
    tools: tuple[str, ...] = _declare("names", "trigger", "Show it when this tool is called.")
    mentions: tuple[str, ...] = _declare("commands", "trigger", "Show it when an action says this.")
    error_texts: tuple[str, ...] = _declare(
        "literals", "trigger", "Show it when a command fails with this.", kinds=("note", *BINDING)
    )

    forbid_command: tuple[str, ...] = _declare("commands", "check", "Stop this command.")
    forbid_text: tuple[str, ...] = _declare("literals", "check", "Stop a write that adds this.")
    forbid_pattern: tuple[str, ...] = _declare(
        "literals", "check", "Stop a write that adds a match of this regex."
    )
    forbid_code: tuple[str, ...] = _declare(
        "literals", "check", "Stop a write that adds a match of this ast-grep pattern or rule."
    )
    forbid_dependency: tuple[str, ...] = _declare(
        "names", "check", "Stop adding this package. * is any."
    )
    keep_text: tuple[str, ...] = _declare("literals", "check", "Stop removing this from its paths.")
    keep_pattern: tuple[str, ...] = _declare(
        "literals", "check", "Stop removing a match of this regex from its paths."
    )
    keep_path: tuple[str, ...] = _declare("globs", "check", "Stop deleting or moving this path.")
    read_only: tuple[str, ...] = _declare("globs", "check", "Stop any write to this glob.")
    add_only: tuple[str, ...] = _declare("globs", "check", "Stop changing committed files here.")
    forbid_create: tuple[str, ...] = _declare("globs", "check", "Stop a new file in this glob.")
    write_within: tuple[str, ...] = _declare(
        "globs", "check", "Stop a write outside this glob. The project is '.'."
    )
    forbid_read: tuple[str, ...] = _declare("globs", "check", "Stop reading this glob.")
    forbid_tool: tuple[str, ...] = _declare("names", "check", "Stop this tool, by name or glob.")
    require: tuple[str, ...] = _declare(
        "literals", "check", "Stop its commands, or new files in its paths, that lack this."
    )
    require_pattern: tuple[str, ...] = _declare(
        "literals",
        "check",
        "Stop its text, or new files in its paths, with no match of this.",
    )
    run_first: tuple[str, ...] = _declare(
        "commands", "check", "Stop its moments and commands until this has run since the last edit."
    )
    pass_first: tuple[str, ...] = _declare(
        "commands", "check", "Stop its moments and commands until this has passed since an edit."
    )
    read_first: tuple[str, ...] = _declare(
        "globs", "check", "Stop its moments, commands and writes until this file has been read."
    )
    change_with: tuple[str, ...] = _declare(
        "globs", "check", "Stop a commit or finish that changes its paths and nothing in this glob."
    )
    never_store: tuple[str, ...] = _declare(
        "literals", "check", "Keep this phrase out of the brain."
    )

    except_commands: tuple[str, ...] = _declare("commands", "enforcement", "Exempt this command.")
    text_of: tuple[str, ...] = _declare(
        "names", "enforcement", "What its checks on text look at.", choices=TEXTS
    )
    checked_by: tuple[str, ...] = _declare(
        "names", "enforcement", "Who runs its checks, if not both.", choices=("hook", "check")
    )
    action: str | None = _declare(
        "name", "enforcement", "What a failed check does.", choices=("block", "ask", "warn")
    )
    severity: str | None = _declare(
        "name",
        "enforcement",
        "What a breach costs.",
        choices=("irreversible", "costly", "house_style"),
    )
    example: str | None = _declare("text", "enforcement", "A command or text the check must stop.")
    must_stop: tuple[str, ...] = _declare(
        "literals", "enforcement", "A command line or text that it must stop."
    )
    must_allow: tuple[str, ...] = _declare(
        "literals", "enforcement", "A command line or text that it must let by."
    )
    falsifier: str | None = _declare("text", "about", "What would show that it no longer holds.")

    @property
    def shown(self) -> str:
        """The first paragraph that is more than a heading, with a short list that it leads into."""
        if "\n" not in self.text:
            return self.text.strip()
        first, *rest = re.split(r"\n[ \t]*\n", _PREAMBLE.sub("", self.text), maxsplit=2)
        if rest and first.rstrip().endswith(":") and _LIST.match(rest[0]):
            whole = f"{first.strip()}\n{rest[0].rstrip()}"
            if len(whole) <= MAX_SHOWN:
                return whole
        return first.strip()

    @property
    def retired(self) -> bool:
        """Whether it is in the archive."""
        return self.path.startswith("archive/")

    def __repr__(self) -> str:
        return f"Item(id={self.id!r}, kind={self.kind!r}, text={self.shown[:60]!r})"


FIELDS = {f.name: Field(f.name, **f.metadata) for f in dataclasses.fields(Item) if f.metadata}
CHECKS = tuple(name for name, f in FIELDS.items() if f.group == "check")
TRIGGERS = tuple(name for name, f in FIELDS.items() if f.group == "trigger")
_checks_of = attrgetter(*CHECKS)
_triggers_of = attrgetter(*TRIGGERS, "paths")
_DEFAULTS = {f.name: f.default for f in dataclasses.fields(Item) if f.metadata}


def set_fields(item: Item) -> dict[str, Value]:
    """Return the fields that differ from their defaults, in the order of their declaration."""
    values = {name: getattr(item, name) for name in _DEFAULTS}
    return {name: value for name, value in values.items() if value != _DEFAULTS[name]}


def default(name: str) -> object:
    """Return the value that a field has when it is not given."""
    return _DEFAULTS[name]


def checks_in(item: Item) -> list[str]:
    """Return the names of the checks that an item has."""
    return [name for name in CHECKS if getattr(item, name)]


def conditions(item: Item) -> dict[str, str]:
    """Return an item's scope as `Situation.unmet` takes it, without its globs."""
    names = [name for name in scope.PRIORITIES if getattr(item, name) and name != "paths"]
    return {name: scope.key(name, getattr(item, name)) for name in names}


def same_scope(one: Item, other: Item) -> bool:
    """Whether two items have the same conditions, the same `paths` and the same branches."""
    lists = ("paths", "branches", "except_branches")
    same_lists = all(set(getattr(one, name)) == set(getattr(other, name)) for name in lists)
    return same_lists and conditions(one) == conditions(other)


def priority(item: Item) -> int:
    """Return an item's own priority, or else that of its narrowest scope condition."""
    if item.priority is not None:
        return item.priority
    return max((rank for name, rank in scope.PRIORITIES.items() if getattr(item, name)), default=0)


def lane(item: Item) -> str:
    """Return how a rule is delivered: `pinned`, `standing` or `triggered`."""
    if item.always:
        return "pinned"
    triggered = any(_checks_of(item)) or any(_triggers_of(item)) or item.agent or item.skill
    return "triggered" if triggered and not item.standing else "standing"


def blocks(item: Item) -> bool:
    """Whether the item is an enabled rule that can stop an action or a write."""
    if not (item.enabled and item.path.startswith("rules/")) or item.action == "warn":
        return False
    pauses = item.severity == "irreversible" and lane(item) == "triggered"
    return pauses or any(_checks_of(item)) or asks_at_triggers(item)


def asks_at_triggers(item: Item) -> bool:
    """Whether a rule has no check, and puts each action that triggers it to the owner."""
    if item.action != "ask" or any(_checks_of(item)):
        return False
    is_only_at_finish = item.moments == ("finish",) and not (item.commands or item.tools)
    return any(_triggers_of(item)) and not is_only_at_finish


def instant(time: str) -> datetime:
    """Parse a stored time. One with no zone is in UTC."""
    moment = datetime.fromisoformat(time)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def lapses(item: Item) -> datetime | None:
    """Return when a report expires, or None. A bare date lasts to the end of that day."""
    if not item.expires:
        return None
    is_bare_date = len(item.expires) == len("YYYY-MM-DD")
    rest_of_day = timedelta(days=1, seconds=-1) if is_bare_date else timedelta()
    return instant(item.expires) + rest_of_day


def stamp(moment: datetime, precision: str = "seconds") -> str:
    """Return a time as byheart stores it: ISO 8601 in UTC, to "seconds" or "microseconds"."""
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")
