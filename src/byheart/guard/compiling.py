"""From items to the plain data of a snapshot. Slow, and run only for what has changed."""

from __future__ import annotations

import marshal
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from re import _parser  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from byheart.guard import topics
from byheart.guard.globs import compile_glob
from byheart.guard.rule import Rule
from byheart.guard.shell import cues as shell_cues
from byheart.guard.shell.patterns import compile_pattern
from byheart.model import item as model
from byheart.model.item import CHECKS, FIELDS, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import fold

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_MOST_VALUES = 1_000
_MOST_QUOTES = 20
_QUOTE = re.compile(r"`([^`\n]+)`")
_PLACEHOLDER = re.compile(r"\s[<\[{]|\.\.\.|…|\(\)")
_COMMON = topics.stems(topics.COMMON)
_PLAIN = ("id", "path", "version", "brain", "kind", "title", "project", "realm", "origin")
_COMMAND_FIELDS = ("commands", "except_commands", "forbid_command", "run_first")
_NEEDS: dict[str, tuple[tuple[str, ...], str]] = {
    "keep_text": (("paths",), "the files that must keep it"),
    "require": (("commands", "moments", "paths"), "the commands or new files that must carry it"),
    "run_first": (("commands", "moments"), "the commands or moments that must wait for it"),
}


def compile_rule(item: Item, table: Table, changed: float = 0) -> tuple[Rule, list[Refusal]]:
    """The rule, less whatever cannot be compiled, and a problem for each such part."""
    problems = [
        Refusal(
            "incomplete_check",
            f"`{check}` does not say where it applies.",
            f"Add {' or '.join(f'`{field}`' for field in fields)}: {purpose}.",
        )
        for check, (fields, purpose) in _NEEDS.items()
        if getattr(item, check) and not any(getattr(item, field) for field in fields)
    ]

    def compiled(name: str) -> list[Any]:
        done: list[Any] = []
        for value in getattr(item, name):
            if len(done) >= _MOST_VALUES:
                message = f"`{name}` comes to over {_MOST_VALUES:,} values; the rest do not count."
                problems.append(Refusal("invalid_field", message, "Use fewer, wider ones."))
                break
            try:
                done += _compiler(name, table)(value)
            except ValueError as error:
                message = f"`{name}` cannot be {value[:60]!r}: {error}."
                problems.append(Refusal("invalid_field", message, "Write a simpler one."))
            except Refusal as problem:
                problems.append(problem)
        return done

    fields = {
        **{name: getattr(item, name) for name in (*_PLAIN, "moments", "mentions", "severity")},
        **{n: compiled(n) for n in ("paths", "except_paths", "commands", "except_commands")},
        "action": item.action,
        "lane": model.lane(item),
        "blocks": model.blocks(item),
        "priority": model.priority(item),
        "created": model.instant(item.created).timestamp() if item.created else changed,
        "changed": changed,
        "conditions": model.conditions(item),
        "overrides": [fold(name) for name in item.overrides],
        "tools": [fold(name) for name in item.tools],
        "quotes": _quotes(item),
        "checks": {name: compiled(name) for name in CHECKS if getattr(item, name)},
    }
    kept = {k: v for k, v in fields.items() if v and v != getattr(Rule, k, None)}
    # A rule that lost its globs must not come to hold for every file.
    usable = item.enabled and bool(item.shown) and bool(fields["paths"] or not item.paths)
    return Rule({**kept, "text": item.shown} | ({} if usable else {"enabled": False})), problems


def _quotes(item: Item) -> list[str]:
    """The spans in backticks, each up to its first placeholder: `pnpm add <name>` is `pnpm add`."""
    told_when = (item.always, item.commands, item.moments, item.tools, item.mentions)
    if any(told_when) or any(getattr(item, name) for name in CHECKS):
        return []
    spans = (_PLACEHOLDER.split(span)[0].strip("* ") for span in _QUOTE.findall(item.shown))
    named = (span for span in spans if re.search("[A-Za-z]{2}", span))
    return list(dict.fromkeys(named))[:_MOST_QUOTES]


def as_item(rule: Rule) -> Item:
    """As much of the item as the gate needs, without reading its file again."""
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


def _compiler(name: str, table: Table) -> Callable[[str], Sequence[Any]]:
    if name in _COMMAND_FIELDS:
        return lambda value: [(value, compile_pattern(value, table))]
    if FIELDS[name].shape == "globs":
        return lambda value: compile_glob(value, anchored=name == "keep_path")
    if name == "forbid_pattern":
        return lambda value: [(value, _needed_text(value))]
    return lambda value: [value]


def _needed_text(pattern: str) -> list[str]:
    """Lower-case literals of which any match holds one; an empty one where none is known."""
    try:
        return _needed(_parser.parse(pattern)) if "[:" not in pattern else [""]
    except Exception:  # Syntax that only the `regex` package knows.
        return [""]


def _needed(nodes: Any) -> list[str]:
    options, run = [[""]], ""
    for code, argument in nodes:
        literal = chr(argument) if code.name == "LITERAL" else ""
        if literal == "{":  # It may open one of the `regex` package's own constructs.
            return [""]
        run = run + literal.lower() if literal and literal.isascii() else ""
        options.append([run])
        if code.name == "SUBPATTERN":
            options.append(_needed(argument[-1]))
        elif code.name == "BRANCH":
            options.append([text for branch in argument[1] for text in _needed(branch)])
    return max(options, key=lambda texts: min(map(len, texts)))


def cues(rule: Rule) -> Iterator[tuple[str, str]]:
    """Cheap signs, by sort, of which an action must show one for the rule to matter."""
    if not rule.enabled:
        return
    checks = rule.checks
    yield from (("overrides", name) for name in rule.overrides)
    for _, pattern in (*rule.commands, *checks.get("forbid_command", ())):
        yield from (("program", word) for word in shell_cues.programs(pattern))
    for _, pattern in checks.get("run_first", ()):
        yield from (("program", word) for word in shell_cues.programs(pattern))
    guarded = [
        glob for n in ("keep_path", "read_only", "forbid_read") for glob in checks.get(n, ())
    ]
    for _, _, fragments, _ in (*rule.paths, *guarded):
        yield "path", max(fragments, key=len, default="")
    if not rule.paths:
        yield from (("text", text.lower()) for text in checks.get("forbid_text", ()))
        for _, needed in checks.get("forbid_pattern", ()):
            yield from (("text", text) for text in needed)
    yield from (("mention", mention) for mention in rule.mentions)
    yield from (("quote", max(sorted(topics.names(quote)), key=len)) for quote in rule.quotes)
    yield from (("moment", moment) for moment in rule.moments)
    yield from (("tool", tool) for tool in rule.tools)
    marks = {
        "deletes": checks.keys() & {"keep_path", "keep_text", "read_only"},
        "narrow": rule.conditions.keys() - {"project", "profile"},
        "pinned": rule.lane == "pinned",
        "never_store": "never_store" in checks,
        "run_first": "run_first" in checks,
        "blocking": rule.blocks,
    }
    yield from (("mark", mark) for mark, present in marks.items() if present)
    if rule.lane == "standing":
        yield from (("topic", stem) for stem in topics.stems(rule.text) - _COMMON)
    for written, _ in (*rule.commands, *checks.get("forbid_command", ())):
        yield "topic", "$" + next(iter(topics.words(written)), "")


def assemble(rules: Sequence[Rule]) -> dict[str, Any]:
    """Pack rules so that a call unpacks only those that its cues point to."""
    found: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for number, rule in enumerate(rules):
        for sort, cue in cues(rule):
            found[sort][cue].add(number)
    topic_lines = (f"\n{w} {' '.join(map(str, sorted(n)))}" for w, n in found["topic"].items())
    packed = [marshal.dumps(vars(rule)) for rule in rules]
    return {
        "topics": "".join(topic_lines) + "\n",
        "cues": {
            sort: marshal.dumps({cue: tuple(sorted(numbers)) for cue, numbers in table.items()})
            for sort, table in (found | {"overrides": _acyclic(rules, found["overrides"])}).items()
            if sort != "topic"
        },
        "packed": b"".join(packed),
        "offsets": list(accumulate(map(len, packed), initial=0)),
    }


def _acyclic(rules: Sequence[Rule], overriders: Mapping[str, set[int]]) -> dict[str, set[int]]:
    """Where rules override one another in a ring, the one that ranks highest stands."""
    kept: dict[str, set[int]] = defaultdict(set)
    edges = [(number, name) for name, numbers in overriders.items() for number in numbers]
    for number, name in sorted(edges, key=lambda edge: (rules[edge[0]].rank, edge[1])):
        above, pending = set(), [fold(rules[number].id)]
        while pending:
            above.add(current := pending.pop())
            pending += {fold(rules[n].id) for n in kept.get(current, ())} - above
        if name not in above:
            kept[name].add(number)
    return kept
