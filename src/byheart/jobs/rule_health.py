"""Whether each rule earns its room: what it has cost, what it has stopped, and what is amiss."""

from __future__ import annotations

import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.guard.checks.paths import matching
from byheart.guard.globs import compile_glob, first_match
from byheart.guard.rule import Rule
from byheart.guard.staleness import stale_checks
from byheart.guard.wording import shown_text
from byheart.jobs.learn.repeats import repeated
from byheart.machine import places
from byheart.machine.events import BREACHES, DAY
from byheart.model.brains import PERSONAL, REPO
from byheart.model.scope import slug
from byheart.model.values import did_you_mean

if TYPE_CHECKING:
    from byheart.guard.globs import Glob

_COUNTED = ("shown", "blocked", "asked", "warned")
_MOST_FILES = 15_000
"""In a larger project the walk stops early, so a glob that it never met may yet match."""


@dataclass(frozen=True)
class Symptom:
    code: str
    cause: str
    fix: str


@dataclass(frozen=True, kw_only=True)
class RuleHealth:
    id: str
    brain: str
    ref: str
    text: str
    lane: str
    project: str | None
    enabled: bool
    shown: int
    characters: int
    """The context spent on showing it, at its present length."""
    blocked: int
    asked: int
    warned: int
    repeated: int
    """In how many conversations the owner said it again, as of the last `learn`."""
    last_shown: str | None
    findings: tuple[Symptom, ...]


@dataclass(frozen=True)
class Day:
    date: str
    shown: int
    blocked: int
    asked: int
    warned: int


class _Checkout:
    """The project's files, walked once however many rules ask."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._lacked: dict[str, bool] = {}

    @cached_property
    def _names(self) -> list[str]:
        found = matching(compile_glob("**"), self.root)
        return [name for path in found if (name := places.inside(path, self.root))]

    def lacks(self, written: str, globs: Sequence[Glob]) -> bool:
        if written not in self._lacked:
            if all(start for _, _, _, start in globs) and any(matching(globs, self.root)):
                return False
            names = self._names
            self._lacked[written] = len(names) < _MOST_FILES and not first_match(globs, names)
        return self._lacked[written]


def of_rules(caller: Caller) -> list[RuleHealth]:
    """Every rule: first those with something amiss, then those that cost most."""
    caller.personal.settle()
    totals, repeats, here = caller.events.totals(), repeated(caller), slug(caller.project or "")
    checkout = _Checkout(caller.place.root) if caller.place.root else None
    known = {*caller.book.projects.names(), here}

    def health(rule: Rule) -> RuleHealth:
        happened, again = totals.get(rule.ref, {}), repeats.get(rule.ref, [])
        counts = {what: sum(happened.get(what, {}).values()) for what in _COUNTED}
        project = rule.conditions.get("project")
        found: list[Symptom] = []
        if rule.enabled:
            if checkout and project in (None, here):
                found += _against_files(rule, checkout, project == here or rule.brain == REPO)
            if project and project not in known:
                found.append(_unknown_project(rule, known))
            if again:
                found.append(_repeated(rule, again))
            if not any(what in happened for what in ("shown", *BREACHES)):
                found.append(_never_shown(rule))
        return RuleHealth(
            id=rule.id,
            brain=rule.brain,
            ref=rule.ref,
            text=rule.text,
            lane=rule.lane,
            project=rule.project,
            enabled=rule.enabled,
            characters=counts["shown"] * len(f"- {shown_text(rule)} [{rule.id}]\n"),
            repeated=len(again),
            last_shown=_date(max(happened["shown"])) if counts["shown"] else None,
            findings=tuple(found),
            **counts,
        )

    def rank(rule: RuleHealth) -> tuple[bool, int, str]:
        return all(s.code == "never_shown" for s in rule.findings), -rule.characters, rule.ref

    return sorted(map(health, caller.book.rules(caller.place)), key=rank)


def _named(rule: Rule) -> str:
    return shlex.quote(rule.id if rule.brain == PERSONAL else rule.ref)


def _against_files(rule: Rule, checkout: _Checkout, is_its_own: bool) -> Iterator[Symptom]:
    """A global rule for `*.py` is not at fault in a project that has no Python."""
    fix = f"Correct it with `byheart revise {_named(rule)}`, or retire it."
    for cause in stale_checks(rule, checkout.root):
        yield Symptom("stale_check", cause, fix)
    named = (*rule.paths, *rule.checks.get("read_only", ())) if is_its_own else ()
    for written, globs in groupby(named, key=lambda glob: glob[0]):
        if checkout.lacks(written, list(globs)):
            yield Symptom("dead_path", f"{written} matches nothing in this project.", fix)


def _unknown_project(rule: Rule, known: set[str]) -> Symptom:
    cause = f"It is scoped to {rule.project}, where byheart has never run."
    fix = f"If the name is wrong: `byheart revise {_named(rule)} --project NAME`."
    close = did_you_mean(rule.conditions["project"], sorted(filter(None, known)))
    return Symptom("unknown_project", cause, close + fix)


def _repeated(rule: Rule, again: Sequence[Mapping[str, str]]) -> Symptom:
    times = "once" if len(again) == 1 else f"in {len(again)} conversations"
    cause = f"You had to say it again {times}, last at {again[-1]['origin']}."
    if rule.checks:
        return Symptom("repeated", cause, "See with `byheart why` whether its check misses a case.")
    fix = "Give it a check" if rule.lane == "pinned" else "Give it a check or a trigger, or pin it"
    return Symptom("repeated", cause, f"{fix}: `byheart revise --help`.")


def _never_shown(rule: Rule) -> Symptom:
    fix = "`byheart rules` says whether it is withheld. A trigger or --always gets it shown."
    if rule.lane == "triggered":
        fix = "`byheart why` tries its trigger or its check on a command or a path."
    return Symptom("never_shown", "No agent on this machine has been shown it.", fix)


def summary(rules: Sequence[RuleHealth]) -> dict[str, Any]:
    """The sums, and under `findings` how many rules have each symptom."""
    sums = {name: sum(getattr(rule, name) for rule in rules) for name in (*_COUNTED, "characters")}
    codes = Counter(code for rule in rules for code in {s.code for s in rule.findings})
    return {"rules": len(rules), **sums, "findings": dict(sorted(codes.items()))}


def by_day(caller: Caller, days: int = 30, ref: str | None = None) -> list[Day]:
    """A row for each of the last days in UTC, oldest first: of one rule, or of all there are."""
    totals, today = caller.events.totals(), int(time.time() // DAY)
    counts = {what: Counter[int]() for what in _COUNTED}
    for each in [ref] if ref else {rule.ref for rule in caller.book.rules(caller.place)}:
        for what, counter in counts.items():
            counter.update(totals.get(each, {}).get(what, {}))
    return [
        Day(_date(day), **{what: counter[day] for what, counter in counts.items()})
        for day in range(today - days + 1, today + 1)
    ]


def _date(day: int) -> str:
    return (date(1970, 1, 1) + timedelta(days=day)).isoformat()
