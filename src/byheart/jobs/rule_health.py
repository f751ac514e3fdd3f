"""The health of each rule: what it has cost, what it has stopped, and what is amiss."""

from __future__ import annotations

import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.guard.checks import load_check
from byheart.guard.globs import by_written, compile_glob, first_match
from byheart.guard.rule import Rule
from byheart.guard.staleness import stale_checks
from byheart.guard.walking import matching_paths
from byheart.guard.wording import shown_text
from byheart.guard.workspace import Workspace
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
    """Something that is amiss with a rule."""

    code: str
    cause: str
    fix: str


@dataclass(frozen=True, kw_only=True)
class RuleHealth:
    """What one rule has done on this machine, and what is amiss with it."""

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
    """How often rules were shown and broken on one day."""

    date: str
    shown: int
    blocked: int
    asked: int
    warned: int


class _Checkout:
    """The project's files, walked once however many rules ask."""

    def __init__(self, workspace: Workspace, root: str) -> None:
        self.workspace = workspace
        self.root = root
        self._lacked: dict[str, bool] = {}

    @cached_property
    def _names(self) -> list[str]:
        paths = matching_paths(self.workspace, compile_glob("**"), self.root)
        return [
            name
            for path in islice(paths, _MOST_FILES + 1)
            if (name := places.inside(path, self.root))
        ]

    def lacks(self, written: str, globs: Sequence[Glob]) -> bool:
        """Return whether a glob, with these compiled choices, is known to match nothing here."""
        if written not in self._lacked:
            is_quick_to_find = all(glob["start"] for glob in globs)
            if is_quick_to_find and any(matching_paths(self.workspace, globs, self.root)):
                return False
            names = self._names
            self._lacked[written] = len(names) < _MOST_FILES and not first_match(globs, names)
        return self._lacked[written]


def of_rules(caller: Caller, project: str | None = None) -> list[RuleHealth]:
    """Return each rule's health: first those with something amiss, then those that cost most.

    Given a `project`, the rules of other projects are left out.
    """
    caller.personal.settle()
    totals = caller.events.totals()
    repeats_by_ref = repeated(caller)
    here = slug(caller.project or "")
    checkout = _Checkout(caller.workspace(), caller.place.root) if caller.place.root else None
    known_projects = {*caller.project_names(), here}

    def symptoms(rule: Rule) -> Iterator[Symptom]:
        project = rule.conditions.get("project")
        if checkout and project in (None, here):
            yield from _against_files(rule, checkout, project == here or rule.brain == REPO)
        if project and project not in known_projects:
            yield _unknown_project(rule, known_projects)
        if repeats := repeats_by_ref.get(rule.ref):
            yield _repeated(rule, repeats)
        if totals.get(rule.ref, {}).keys().isdisjoint(("shown", *BREACHES)):
            yield _never_shown(rule)

    def health(rule: Rule) -> RuleHealth:
        events = totals.get(rule.ref, {})
        counts = {kind: sum(events.get(kind, {}).values()) for kind in _COUNTED}
        return RuleHealth(
            id=rule.id,
            brain=rule.brain,
            ref=rule.ref,
            text=rule.text,
            lane=rule.lane,
            project=rule.project,
            enabled=rule.enabled,
            characters=counts["shown"] * len(f"- {shown_text(rule)} [{rule.id}]\n"),
            repeated=len(repeats_by_ref.get(rule.ref, ())),
            last_shown=_date(max(events["shown"])) if counts["shown"] else None,
            findings=tuple(symptoms(rule)) if rule.enabled else (),
            **counts,
        )

    def rank(rule: RuleHealth) -> tuple[bool, int, str]:
        is_sound = all(symptom.code == "never_shown" for symptom in rule.findings)
        return is_sound, -rule.characters, rule.ref

    rules = caller.book.rules(caller.place)
    if project:
        rules = [rule for rule in rules if _is_meant_for(rule, slug(project), known_projects)]
    return sorted(map(health, rules), key=rank)


def _is_meant_for(rule: Rule, project: str, known_projects: set[str]) -> bool:
    """Return whether a rule holds in a project, or is scoped to a misspelling of its name."""
    own = rule.conditions.get("project")
    if own is None or own == project:
        return True
    return own not in known_projects and bool(did_you_mean(own, [project]))


def _argument_for(rule: Rule) -> str:
    """Return how a command line names the rule."""
    return shlex.quote(rule.id if rule.brain == PERSONAL else rule.ref)


def _against_files(rule: Rule, checkout: _Checkout, is_its_own: bool) -> Iterator[Symptom]:
    """Yield the rule's stale checks and, if it is this project's own, its dead globs.

    A global rule for `*.py` is not at fault in a project that has no Python.
    """
    fix = f"Correct it with `byheart revise {_argument_for(rule)}`, or retire it."
    for cause in stale_checks(rule, checkout.workspace, checkout.root):
        yield Symptom("stale_check", cause, fix)
    if not is_its_own:
        return
    expected = _expected_paths(rule, checkout)
    for name in rule.action_checks:
        expected += load_check(name).expected_globs(rule.checks[name])
    for written, globs in by_written(expected).items():
        if checkout.lacks(written, globs):
            yield Symptom("dead_path", f"{written} matches nothing in this project.", fix)


def _expected_paths(rule: Rule, checkout: _Checkout) -> list[Glob]:
    """Return those of a rule's `paths` that should each match a file.

    Of several kinds of file, such as `*.test.ts` and `test_*.py`, a project need have only one.
    """
    is_all_dead = all(checkout.lacks(*entry) for entry in by_written(rule.paths).items())
    return [glob for glob in rule.paths if is_all_dead or glob["start"]]


def _unknown_project(rule: Rule, known: set[str]) -> Symptom:
    cause = f"It is scoped to {rule.project}, where byheart has never run."
    fix = f"If the name is wrong: `byheart revise {_argument_for(rule)} --project NAME`."
    close = did_you_mean(rule.conditions["project"], sorted(filter(None, known)))
    return Symptom("unknown_project", cause, close + fix)


def _repeated(rule: Rule, repeats: Sequence[Mapping[str, str]]) -> Symptom:
    times = "once" if len(repeats) == 1 else f"in {len(repeats)} conversations"
    cause = f"You had to say it again {times}, last at {repeats[-1]['origin']}."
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
    """Return the sums, and under `findings` how many rules have each symptom."""
    sums = {name: sum(getattr(rule, name) for rule in rules) for name in (*_COUNTED, "characters")}
    codes: Counter[str] = Counter()
    for rule in rules:
        codes.update({symptom.code for symptom in rule.findings})
    return {"rules": len(rules), **sums, "findings": dict(sorted(codes.items()))}


def by_day(caller: Caller, days: int = 30, ref: str | None = None) -> list[Day]:
    """Return a row for each of the last days in UTC, oldest first, for one rule or for all."""
    totals = caller.events.totals()
    today = int(time.time() // DAY)
    counts = {what: Counter[int]() for what in _COUNTED}
    refs = {ref} if ref else {rule.ref for rule in caller.book.rules(caller.place)}
    for rule_ref in refs:
        for what, counter in counts.items():
            counter.update(totals.get(rule_ref, {}).get(what, {}))
    return [
        Day(_date(day), **{what: counter[day] for what, counter in counts.items()})
        for day in range(today - days + 1, today + 1)
    ]


def _date(day: int) -> str:
    """Return the date of a day that is counted from 1970."""
    return (date(1970, 1, 1) + timedelta(days=day)).isoformat()
