"""The tests that every write must pass. Each yields its problems, so all are listed at once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from byheart.model import frontmatter, layout, likeness, secrets
from byheart.model import item as model
from byheart.model.brains import REPO
from byheart.model.changes import Actor
from byheart.model.item import BINDING, CHECKS, FIELDS, TRIGGERS, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import CONDITIONS, fold, slug
from byheart.model.values import checked_text
from byheart.verbs.example_fixes import fix_for_missed, fix_for_stopped
from byheart.verbs.view import View

if TYPE_CHECKING:
    from byheart.guard.rule import Rule
    from byheart.guard.shell.cues import Table

_LONGEST_REASON = 2000
_SQL = re.compile(
    r"(?:DROP|TRUNCATE|DELETE|ALTER|UPDATE|INSERT|SELECT|GRANT|REVOKE|CREATE)\b(?![-./])"
    r"|(?i:(?:drop|truncate|alter|create) (?:table|database|schema|index|column|view)"
    r"|delete from|insert into)\b"
)
_TOO_LARGE = ("too_large", "The item is over 1 MiB.", "Split it into chunks.")


def problems(view: View, item: Item, actor: Actor) -> list[Refusal]:
    """Return what is wrong with an item as it would stand. Callers apply `secrets_in` too."""
    refusals = list(of_shape(item))
    if item.kind in BINDING:
        refusals += of_rule(view, item)
    if actor.remote or view.is_strict:
        refusals += lacking(item)
    return [*refusals, *of_key(view, item), *of_wording(view, item)]


def of_shape(item: Item) -> Iterator[Refusal]:
    """Yield a problem for each thing that the item's kind needs and lacks, or must not have."""
    if not item.text.strip():
        yield Refusal("missing_text", "The text is empty.", "Say what should be remembered.")
    for name in model.set_fields(item):
        if item.kind not in (kinds := FIELDS[name].kinds):
            yield Refusal(
                "wrong_kind",
                f"`{name}` belongs on a {kinds[0]}, and this is a {item.kind}.",
                f"Make its kind {kinds[0]}, or drop `{name}`.",
            )
    if item.kind in BINDING and len(item.shown) > model.MAX_SHOWN:
        yield Refusal(
            "too_long",
            f"Agents are shown a rule's first paragraph, and this one has {len(item.shown)} "
            f"characters; the limit is {model.MAX_SHOWN}.",
            "Put the instruction first and the detail after a blank line.",
        )
    if item.kind == "lookup" and not item.key:
        yield Refusal("missing_key", "A lookup needs a key.", "Add `key`.")
    if item.kind in ("report", "chunk") and not item.project and item.brain != REPO:
        yield Refusal("missing_project", f"A {item.kind} needs a project.", "Name one.")
    if item.shelf and (item.project or item.brain == REPO):
        message = "A shelf is the owner's own, and belongs to no project."
        yield Refusal("invalid_shelf", message, "Drop the project or the shelf.")


def stored_text(text: str) -> str:
    """Return text as it will read back. Too long a text is refused before anything scans it."""
    if len(text) > model.MAX_BYTES:
        raise Refusal(*_TOO_LARGE)
    return frontmatter.trim(checked_text(text, "The text"))


def of_size(data: bytes) -> Iterator[Refusal]:
    """Yield a problem if a file, or its frontmatter, is too large to be read back."""
    if len(data) > model.MAX_BYTES:
        yield Refusal(*_TOO_LARGE)
    elif len(data) > frontmatter.MAX_BYTES:
        try:
            frontmatter.parse(data.decode("utf-8", "replace"))
        except Refusal as problem:
            yield problem


def of_rule(view: View, item: Item) -> Iterator[Refusal]:
    """Yield the problems of a rule's checks and example, and of the limits on rules and pins."""
    from byheart.guard.compiling import compile_rule

    rule, faults = compile_rule(item, view.shell_table)
    yield from faults
    yield from _of_statements(item)
    if item.action and not (rule.checks or model.asks_at_triggers(item)):
        fix = "Add one, or drop it."
        if item.tools:
            fix = "To stop the tool itself, name it in `forbid_tool` in place of `tools`."
        yield Refusal("no_check", "`action` is set, but there is no check.", fix)
    if not faults:
        yield from of_examples(item, rule, view.shell_table)
    if view.rule_count() >= model.MAX_RULES and not view.read(item.path):
        message = f"The brain already holds {model.MAX_RULES:,} rules, which is the limit."
        yield Refusal("too_many_rules", message, "Retire some first.")
    if item.always and item.enabled:
        total = _pinned_with(item, [pin for pin in view.rules("pinned") if pin.id != item.id])
        if total > view.pinned_characters:
            yield Refusal(
                "pins_full",
                f"With this pin, the pinned rules that apply together would take {total:,} "
                f"characters; the limit is {view.pinned_characters:,}.",
                "Unpin another, or make this one standing or triggered.",
            )


def of_examples(item: Item, rule: Rule, table: Table) -> Iterator[Refusal]:
    """Yield a problem for each example that the rule should stop and lets by, or the reverse."""
    must_stop = [*filter(None, [item.example]), *item.must_stop]
    if not (must_stop or item.must_allow):
        return
    from byheart.guard.examples import Trial

    trial = Trial(rule, table)
    for example in must_stop:
        if not (outcome := trial.outcome(example)).may_stop:
            message = f"No check of this rule stops its example, {example[:80]!r}"
            fix = fix_for_missed(item, outcome.read_as)
            yield Refusal("example_not_stopped", f"{message}, read as {outcome.read_as}.", fix)
    for example in item.must_allow:
        if (outcome := trial.outcome(example)).always_stops:
            message = f"The rule must allow {example[:80]!r}, and stops it"
            fix = fix_for_stopped(item, outcome.read_as)
            yield Refusal("example_stopped", f"{message}, read as {outcome.read_as}.", fix)


def _of_statements(item: Item) -> Iterator[Refusal]:
    """Yield a problem for each forbidden command that is SQL, which no shell line would run."""
    for command in item.forbid_command:
        if _SQL.match(command):
            pattern = r"(?i)\b" + r"\s+".join(re.findall(r"\w+", command.lower())) + r"\b"
            yield Refusal(
                "not_a_command",
                f"{command[:60]!r} is SQL and not a command, so it would stop nothing.",
                "Judge what is sent to the client: set `commands` to `psql` or whichever you use, "
                f"`text_of` to `command`, and `forbid_pattern` to `{pattern}`.",
            )


class _Pin(NamedTuple):
    conditions: dict[str, str]
    characters: int


def _pinned_with(item: Item, others: list[Item]) -> int:
    """Return the most characters of pinned text that can hold together with this item."""
    own = model.conditions(item)

    def most(pins: list[_Pin], exclusive: list[str]) -> int:
        """Try each value of each condition of which a conversation has only one."""
        if not exclusive:
            return sum(pin.characters for pin in pins)
        name, *rest = exclusive
        totals = []
        for value in {pin.conditions.get(name, "") for pin in pins}:
            if _holds(own, name, value):
                holding = [pin for pin in pins if _holds(pin.conditions, name, value)]
                totals.append(most(holding, rest))
        return max(totals)

    pins = [_Pin(model.conditions(pin), len(pin.shown)) for pin in (item, *others)]
    return most(pins, [condition.name for condition in CONDITIONS if condition.exclusive])


def _holds(conditions: Mapping[str, str], name: str, value: str) -> bool:
    """Return whether a scope allows a conversation to have this value for one condition."""
    wanted = conditions.get(name, "")
    return value.startswith(wanted) if name == "subtree" else wanted in ("", value)


def lacking(item: Item) -> Iterator[Refusal]:
    """Yield what a rule does not say, and must if an agent writes it or the brain is strict."""
    if item.kind not in BINDING or item.never_store:
        return
    timing = ("always", "standing", "paths", "agent", "skill", *TRIGGERS, *CHECKS)
    if not any(getattr(item, name) for name in timing):
        yield Refusal(
            "missing_delivery",
            "The rule does not say when it is shown.",
            "Set `standing` or `always`, or add a trigger such as `paths`, `commands` or "
            "`moments`, or a check such as `forbid_command`.",
        )
    if not item.falsifier:
        yield Refusal(
            "missing_falsifier",
            "The rule has no falsifier.",
            "Add `falsifier`: what would show that it no longer holds.",
        )


def of_key(view: View, item: Item) -> Iterator[Refusal]:
    """Yield a problem if another lookup in the same scope has this key."""
    if not item.key:
        return
    for other in _others(view, item, view.with_key(item.key)):
        if fold(other.key or "") == fold(item.key):
            message = f"The key {item.key!r} is in use by {other.id}."
            yield Refusal("key_in_use", message, f"Revise {other.id}, or choose another key.")


def of_wording(view: View, item: Item) -> Iterator[Refusal]:
    """Yield a problem if another item in the same scope already says this."""
    if item.kind in ("lookup", "chunk") or item.never_store:
        return
    named = (*item.overrides, *item.supersedes, *item.contradicts)
    acknowledged = {fold(name).removeprefix(f"{view.name}:") for name in named}
    for other in _others(view, item, view.alike(item.text)):
        if fold(other.id) not in acknowledged and is_repeat(item, other):
            yield Refusal(
                "near_duplicate",
                f"{other.id} already says this.",
                f"Revise {other.id}, or name it in `supersedes`, `overrides` or `contradicts`.",
            )
            return


def is_repeat(item: Item, other: Item) -> bool:
    """Return whether two items in the same scope and shelf say nearly the same."""
    comparable = other.kind not in ("lookup", "chunk") and not other.never_store
    same_place = model.same_scope(item, other) and item.shelf == other.shelf
    return comparable and same_place and likeness.is_near_duplicate(item.text, other.text)


def _others(view: View, item: Item, paths: Iterable[str]) -> Iterator[Item]:
    """Yield the items at these paths that are in use and in the item's scope, less itself."""
    for path in paths:
        if fold(layout.stem(path)) != fold(item.id) and view.read(path) is not None:
            other = view.item(path)
            if not other.retired and model.same_scope(item, other):
                yield other


def of_references(view: View, id: str, fields: Mapping[str, object]) -> Iterator[Refusal]:
    """Yield a problem for each id that names no fitting item. Other brains' ids are trusted."""
    for name in ("overrides", "supersedes", "contradicts"):
        targets = fields.get(name)
        if not isinstance(targets, tuple):
            continue
        for target in targets:
            other = fold(target).removeprefix(f"{view.name}:")
            if ":" in other:
                continue
            paths = [layout.live_path(path) for path in view.find(other)]
            if other == fold(id):
                yield Refusal("invalid_field", f"`{name}` names {id} itself.", "Name another item.")
            elif not paths:
                message = f"`{name}` names {target!r}, and there is no such item."
                fix = "Give the id of an existing item, as `brain:id` if it is in another brain."
                yield Refusal("unknown_item", message, fix)
            elif name == "overrides" and not any(path.startswith("rules/") for path in paths):
                message = f"`overrides` names {target}, which is not a rule."
                yield Refusal("invalid_field", message, "Name it in `supersedes`.")


def of_reason(
    view: View, reason: str, actor: Actor, project: str | None, is_optional: bool = False
) -> Iterator[Refusal]:
    """Yield the problems of the reason that is given for a write."""
    if actor.remote and not (is_optional or reason.strip()):
        yield Refusal("missing_reason", "A write needs a reason.", "Add `reason`, for the log.")
    if len(checked_text(reason, "The reason")) > _LONGEST_REASON:
        yield Refusal("too_long", "The reason is over 2,000 characters.", "Say it in a sentence.")
    yield from secrets_in(view, {"reason": reason}, [project])


def secrets_in(
    view: View, values: Mapping[str, object], projects: Iterable[str | None] = ()
) -> Iterator[Refusal]:
    """Yield a problem for each value, named by its field, that holds a secret or banned phrase."""
    slugs = {slug(project) for project in projects if project}
    rules = [r for r in view.never_store_rules() if not r.project or slug(r.project) in slugs]
    for name, value in values.items():
        parts = value if isinstance(value, list | tuple) else [value]
        text = "\n".join(str(part) for part in parts if part)
        if sort := secrets.find_credential(text):
            yield Refusal(
                "credential",
                f"The {name} holds what looks like {sort}.",
                "Leave the secret out and say where it is kept.",
            )
        if name == "never_store":  # A rule may name the phrase that another keeps out.
            continue
        for rule in rules:
            if any(secrets.holds_phrase(text, phrase) for phrase in rule.never_store):
                yield Refusal(
                    "never_store",
                    f"The {name} holds a phrase that the rule {rule.id} keeps out of the brain.",
                    "Leave the phrase out.",
                )


def with_secrets_first(secret: Iterable[Refusal], others: Iterable[Refusal]) -> list[Refusal]:
    """Return both lists as one. The other problems may quote a secret, so they are redacted."""
    return [*secret, *(Refusal(p.code, secrets.redact(p.message), p.fix) for p in others)]
