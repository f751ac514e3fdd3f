"""Compile items into the plain data of a snapshot. It is slow, and runs only for what changed."""

from __future__ import annotations

import marshal
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from byheart.guard import text_sources, topics
from byheart.guard.checks import load_check
from byheart.guard.globs import brace_choices, compile_glob
from byheart.guard.rule import Rule, compile_command
from byheart.guard.shell.cues import telling_words
from byheart.guard.tool_names import normalised
from byheart.model import imported
from byheart.model import item as model
from byheart.model.item import TEXT_CHECKS, TRIGGERS, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import fold

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_MOST_VALUES = 1_000
_MOST_QUOTES = 20
_QUOTE = re.compile(r"`([^`\n]+)`")
_PLACEHOLDER = re.compile(r"\s[<\[{]|\.\.\.|…|\(\)")
_COMMON_STEMS = topics.stems(topics.COMMON)
_RULE_DEFAULTS = dict(vars(Rule))
_COPIED_FIELDS = (
    *("id", "path", "version", "brain", "kind", "title", "project", "realm", "origin"),
    *("moments", "mentions", "severity", "action", "text_of", "checked_by"),
)


def compile_rule(item: Item, table: Table, changed: float = 0) -> tuple[Rule, list[Refusal]]:
    """Return the rule, less whatever cannot be compiled, and a problem for each such part.

    `changed` is when its file was last written.
    """
    checks = model.checks_in(item)
    problems = [*_incomplete_checks(item, checks), *_incomplete_texts(item)]

    def compiled(field: str, compile_value: Callable[[str, Table], Sequence[Any]]) -> list[Any]:
        values: list[Any] = []
        for written in getattr(item, field):
            if len(values) >= _MOST_VALUES:
                message = f"`{field}` comes to over {_MOST_VALUES:,} values; the rest do not count."
                problems.append(Refusal("invalid_field", message, "Use fewer, wider ones."))
                break
            try:
                values += compile_value(written, table)
            except ValueError as error:
                message = f"`{field}` cannot be {written[:60]!r}: {error}."
                problems.append(Refusal("invalid_field", message, "Write a simpler one."))
            except Refusal as problem:
                problems.append(problem)
        return values

    fields = {
        **{name: getattr(item, name) for name in _COPIED_FIELDS},
        "paths": compiled("paths", _as_globs),
        "except_paths": compiled("except_paths", _as_globs),
        "branches": compiled("branches", _as_branches),
        "except_branches": compiled("except_branches", _as_branches),
        "commands": compiled("commands", _as_commands),
        "except_commands": compiled("except_commands", _as_commands),
        "lane": model.lane(item),
        "blocks": model.blocks(item),
        "priority": model.priority(item),
        "created": model.instant(item.created).timestamp() if item.created else changed,
        "changed": changed,
        "conditions": model.conditions(item),
        "overrides": [fold(name) for name in item.overrides],
        "tools": [normalised(fold(name)) for name in item.tools],
        "error_texts": [" ".join(text.split()) for text in item.error_texts if text.strip()],
        "quotes": [] if checks else _quotes(item),
        "checks": {name: compiled(name, load_check(name).compile) for name in checks},
    }
    fields |= _summary_of_checks(Rule(fields))
    working = [name for name in checks if fields["checks"][name] and _can_run(item, name)]
    fields["is_broken"] = bool(checks) and not working
    for name, values in Rule(fields).checks.items():
        for fault in load_check(name).faults(Rule(fields), values):
            problems.append(Refusal("invalid_field", fault, "Correct it, or the rule's `paths`."))
    _watch_carriers_of_text(fields["watches"], item, table)
    stored = {
        name: value for name, value in fields.items() if value and value != _RULE_DEFAULTS.get(name)
    }
    stored["text"] = item.shown
    if imported.is_from_document(item):
        stored["text"] = imported.with_answer(item)
        stored.update(is_imported=True, firmness=imported.firmness(item), position=item.position)
    lost_its_paths = item.paths and not fields["paths"]  # It must not come to hold for every file.
    lost_its_branches = item.branches and not fields["branches"]
    if not (item.enabled and stored["text"]) or lost_its_paths or lost_its_branches:
        stored["enabled"] = False
    return Rule(stored), problems


def _as_globs(written: str, table: Table) -> Sequence[object]:
    return compile_glob(written)


def _as_branches(written: str, table: Table) -> Sequence[object]:
    if re.search(r"[\s~^:\\“”‘’]|^!", written):
        fix = "Give each name or glob as a value of its own, such as `main` or `release/*`."
        raise Refusal("invalid_field", f"No branch can be called {written[:60]!r}.", fix)
    return brace_choices(written.removeprefix("refs/heads/"))


def _as_commands(written: str, table: Table) -> Sequence[object]:
    return [compile_command(written, table)]


def _can_run(item: Item, name: str) -> bool:
    """Return whether a check knows where it applies, and this machine can run it."""
    return _has_what_it_needs(item, name) and not load_check(name).why_off()


def _has_what_it_needs(item: Item, name: str) -> bool:
    needs = load_check(name).NEEDS
    return not needs or any(getattr(item, field) for field in needs)


def _incomplete_checks(item: Item, names: Sequence[str]) -> Iterator[Refusal]:
    """Yield a problem for each check whose rule has none of the fields that it needs."""
    for name in names:
        check = load_check(name)
        if not _has_what_it_needs(item, name):
            fields = " or ".join(f"`{field}`" for field in check.NEEDS)
            message = f"`{name}` does not say where it applies."
            yield Refusal("incomplete_check", message, f"Add {fields}: {check.NEEDS_FOR}.")


def _incomplete_texts(item: Item) -> Iterator[Refusal]:
    """Yield a problem for each thing that the rule's `text_of` needs and lacks."""
    if item.text_of and not any(getattr(item, name) for name in TEXT_CHECKS):
        fix = f"Add one of {', '.join(f'`{name}`' for name in TEXT_CHECKS)}, or drop `text_of`."
        yield Refusal("incomplete_check", "`text_of` is set, but no check reads text.", fix)
    if "command" in item.text_of and not (item.commands or item.moments):
        message = "`text_of: command` does not say which commands."
        yield Refusal("incomplete_check", message, "Add `commands`, such as `psql`.")
    if "tool" in item.text_of and not item.tools:
        message = "`text_of: tool` does not say which tools."
        yield Refusal("incomplete_check", message, "Add `tools`, such as `WebFetch`.")


def _watch_carriers_of_text(watches: dict[str, Any], item: Item, table: Table) -> None:
    """Add the commands and tools that carry the texts which are their own triggers."""
    for source in item.text_of:
        if source in text_sources.COMMANDS:
            commands = [compile_command(each, table) for each in text_sources.COMMANDS[source]]
            watches["commands"] = [*watches.get("commands", ()), *commands]
            watches["tools"] = [*watches.get("tools", ()), *text_sources.TOOLS[source]]


def _summary_of_checks(rule: Rule) -> dict[str, Any]:
    """Return the fields of a rule from which the hook learns of its checks without loading them."""
    watches: dict[str, Any] = {}
    costs: dict[str, tuple[bool, bool]] = {}
    content_checks: list[str] = []
    path_checks: list[str] = []
    is_for_hook = rule.checked_by != ("check",)
    for name, values in rule.checks.items():
        check = load_check(name)
        watched = check.watches(rule, values)
        if is_for_hook and watched.get("contents"):
            content_checks.append(name)
        elif is_for_hook and watched.get("changed_paths") and check.ON_COMMITS:
            path_checks.append(name)
        for key, value in watched.items():
            if isinstance(value, Sequence):
                watches[key] = [*watches.get(key, ()), *value]
            elif value:
                watches[key] = True
        if check.ON_ACTIONS:
            costs[name] = (check.SLOW, watched.get("contents", False))
    return {
        "watches": watches,
        "action_checks": sorted(costs, key=lambda name: costs[name]),
        "content_checks": content_checks,
        "path_checks": path_checks,
        "is_slow": any(is_slow for is_slow, _ in costs.values()),
    }


def _quotes(item: Item) -> list[str]:
    """Return the spans in backticks, unless the rule has a trigger or a pin that shows it.

    Each ends at its first placeholder: `pnpm add <name>` gives `pnpm add`.
    """
    if item.always or any(getattr(item, name) for name in TRIGGERS):
        return []
    spans = (_PLACEHOLDER.split(span)[0].strip("* ") for span in _QUOTE.findall(item.shown))
    with_letters = (span for span in spans if re.search("[A-Za-z]{2}", span))
    return list(dict.fromkeys(with_letters))[:_MOST_QUOTES]


def as_item(rule: Rule) -> Item:
    """Return as much of a rule's item as the gate needs, without reading its file again."""
    scope: dict[str, Any] = {**rule.conditions, "project": rule.project}
    return Item(
        id=rule.id,
        text=rule.text,
        brain=rule.brain,
        path=rule.path,
        kind=rule.kind,
        priority=rule.priority,
        never_store=tuple(rule.checks.get("never_store", ())),
        **scope,
    )


def _cues(rule: Rule) -> dict[str, list[str]]:
    """Return a rule's cues by sort: cheap signs, of which an action must show one to concern it."""
    watches = rule.watches
    commands = [*rule.named_commands, *watches.get("recorded_commands", ())]
    return {
        "overrides": [*rule.overrides],
        "word": [word for command in commands for word in telling_words(command["pattern"])],
        "path": [max(glob["fragments"], key=len, default="") for glob in rule.named_globs],
        "text": [] if rule.paths else [*watches.get("texts", ())],
        "mention": [*rule.mentions],
        "error": [*rule.error_texts],
        "quote": [max(sorted(topics.names(quote)), key=len) for quote in rule.quotes],
        "moment": [*rule.moments, *watches.get("moments", ())],
        "tool": [*rule.tools, *watches.get("tools", ())],
        "mark": _marks(rule),
        "enforced": _enforced(rule),
        "topic": _topics(rule),
    }


def _marks(rule: Rule) -> list[str]:
    """Return the names under which `Snapshot.marked` finds a rule."""
    marks = {
        "deletes": rule.watches.get("deletes") or rule.watches.get("moves"),
        "reads": rule.watches.get("read_paths"),
        "changes": rule.watches.get("changes"),
        "changes_outside": rule.watches.get("changes_outside"),
        "records": rule.watches.get("recorded_commands"),
        "comes_with_scope": rule.comes_with_scope,
        "judges_tree": rule.content_checks or rule.path_checks,
        "follows_tree": rule.content_checks or rule.path_checks or rule.watches.get("working_tree"),
        "pinned": rule.lane == "pinned",
        "blocking": rule.blocks,
    }
    enforced_elsewhere = [name for name in rule.checks if name not in rule.action_checks]
    return [mark for mark, applies in marks.items() if applies] + enforced_elsewhere


def _enforced(rule: Rule) -> list[str]:
    """Return `NARROW/PROJECT/ID` if the hook can stop an action with a rule, and else nothing.

    NARROW is empty unless its scope is more than a project, and PROJECT is empty for a global rule.
    """
    if not rule.blocks or "hook" not in rule.checked_by or rule.is_broken:
        return []
    is_narrow = rule.conditions.keys() - {"project"} or rule.branch_scope
    return [f"{'narrow' if is_narrow else ''}/{rule.conditions.get('project', '')}/{fold(rule.id)}"]


def _topics(rule: Rule) -> list[str]:
    """Return the stems of a standing rule's words, and `$PROGRAM` for each command it names."""
    stems = list(topics.stems(rule.text) - _COMMON_STEMS) if rule.lane == "standing" else []
    for command in rule.named_commands:
        stems.append("$" + next(iter(topics.words(command["written"])), ""))
    return stems


def assemble(rules: Sequence[Rule]) -> dict[str, Any]:
    """Pack rules into a snapshot's data, so that a call unpacks only those that it has cues for."""
    numbers_by_cue: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for number, rule in enumerate(rules):
        if rule.enabled:
            for sort, cues in _cues(rule).items():
                for cue in cues:
                    numbers_by_cue[sort][cue].add(number)
    numbers_by_cue["overrides"] = _without_rings(rules, numbers_by_cue["overrides"])
    # Topics are many, so they are kept as one text that is searched and never unpacked.
    topic_lines = [
        f"\n{stem} {' '.join(map(str, sorted(numbers)))}"
        for stem, numbers in numbers_by_cue.pop("topic", {}).items()
    ]
    packed = [marshal.dumps(vars(rule)) for rule in rules]
    return {
        "topics": "".join(topic_lines) + "\n",
        "cues": {
            sort: marshal.dumps({cue: tuple(sorted(numbers)) for cue, numbers in table.items()})
            for sort, table in numbers_by_cue.items()
        },
        "packed": b"".join(packed),
        "offsets": list(accumulate(map(len, packed), initial=0)),
    }


def _without_rings(
    rules: Sequence[Rule], overriders: Mapping[str, set[int]]
) -> dict[str, set[int]]:
    """Return the numbers of the rules that override each id, less any that would close a ring.

    Where rules override one another in a ring, the one that ranks highest stands.
    """
    kept: dict[str, set[int]] = defaultdict(set)
    claims = [
        (rules[number].rank, overridden, number)
        for overridden, numbers in overriders.items()
        for number in numbers
    ]
    for _, overridden, number in sorted(claims):
        above: set[str] = set()
        pending = [fold(rules[number].id)]
        while pending:
            current = pending.pop()
            above.add(current)
            pending += {fold(rules[n].id) for n in kept.get(current, ())} - above
        if overridden not in above:
            kept[overridden].add(number)
    return kept
