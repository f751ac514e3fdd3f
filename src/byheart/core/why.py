"""`why`: what the hook would make of an action, and why each near miss did not apply."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.core.results import Finding, Why
from byheart.guard.action import Action, Write
from byheart.guard.case import Case
from byheart.guard.checks import find_breaches, load_check
from byheart.guard.effects import Effects
from byheart.guard.evaluate import judge
from byheart.guard.globs import first_match
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.shell.cues import programs
from byheart.guard.verdict import PAUSE_CAUSE, CannotRun, Verdict
from byheart.guard.workspace import EDITED, Activity
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation

_NO_FILES = "A server sees none of the project's files, so it takes each of them to be new."
_STRONGEST_FIRST = ("block", "ask", "pause", "warn", "show")


def action_of(
    caller: Caller,
    command: str | None,
    path: str | None,
    text: str | None,
    old: str | None,
    read: bool,
) -> Action:
    """Return the action that `why`'s arguments describe: a command, or a read or edit of a path."""
    describes_a_file = text or old or read
    if bool(command) == bool(path) or (command and describes_a_file):
        fix = "Give a command, or a path with the text that an edit adds."
        raise Refusal("invalid_action", "It is not clear which action to explain.", fix)
    if not path:
        return Action("Bash", caller.cwd, command=command)
    file = caller.absolute(path)
    if read:
        return Action("Read", caller.cwd, reads=[file])
    if old:
        return Action("Edit", caller.cwd, writes=[Write(file, edits=[(old, text or "", True)])])
    if caller.workspace().exists(file):
        return Action("Edit", caller.cwd, writes=[Write(file, appended=text)])
    return Action("Write", caller.cwd, writes=[Write(file, content=text)])


def why(caller: Caller, action: Action, given: Situation, local: bool = False) -> Why:
    """Judge an action, as in a conversation that has edited a file and run nothing since."""
    refresh_replica(caller, local)
    caller.personal.settle()
    some_file = os.path.join(caller.place.root or caller.cwd, "_")
    workspace = caller.workspace(lambda: [Activity(EDITED, some_file, caller.place.root or "")])
    effects = Effects(caller.book.table, workspace, action, given)
    effects.read_line()
    verdict = judge(caller.book, effects, caller.waivers())

    findings = _findings(verdict)
    misses = {
        breach.rule: _finding(breach.rule, "none", "the owner let it off for now")
        for breach in verdict.waived
    }
    for place in effects.places():
        for rule in caller.book.rules(place):
            is_explained = rule in findings or rule in misses
            if not is_explained and (cause := _near_miss(caller.book, rule, effects)):
                misses[rule] = _finding(rule, "none", cause)

    warnings = [*caller.warnings(), *verdict.troubles]
    if effects.files and not caller.sees_files:
        warnings.append(_NO_FILES)
    ranked = sorted(
        findings, key=lambda rule: (_STRONGEST_FIRST.index(findings[rule].effect), rule.rank)
    )
    return Why(
        decision="block" if verdict.pauses else verdict.decision,
        rules=tuple(findings[rule] for rule in ranked),
        near_misses=tuple(misses[rule] for rule in sorted(misses, key=lambda rule: rule.rank)),
        warnings=tuple(warnings),
    )


def _findings(verdict: Verdict) -> dict[Rule, Finding]:
    """Return the strongest effect of each rule that acts."""
    findings: dict[Rule, Finding] = {}
    for breach in verdict.breaches:
        findings.setdefault(breach.rule, _finding(breach.rule, breach.rule.action, breach.detail))
    for rule in verdict.pauses:
        findings.setdefault(rule, _finding(rule, "pause", PAUSE_CAUSE))
    for rule, cause in verdict.fired.items():
        findings.setdefault(rule, _finding(rule, "show", cause))
    return findings


def _finding(rule: Rule, effect: str, cause: str) -> Finding:
    return Finding(id=rule.id, text=rule.text, brain=rule.brain, effect=effect, cause=cause)


@dataclass(frozen=True)
class _Limit:
    """Something in a rule that may keep it from acting."""

    cause: str
    lifting: Mapping[str, object]
    """The changes to the rule that remove it."""


def _near_miss(book: Rulebook, rule: Rule, effects: Effects) -> str | None:
    """Return why a rule that came close did not act, or None if it did not come close."""
    names = effects.files[0].names if effects.files else []
    situation = _situation_of(effects)

    # Lift its limits one after another, and name the one whose lifting makes it act.
    lifted = rule
    for limit in _limits(book, rule, effects, situation, names):
        lifted = lifted.but(**limit.lifting)
        if _acts(book.case(lifted, effects)):
            return limit.cause

    if not rule.enabled or situation.unmet(rule.conditions):
        return None
    if effects.place.off:
        return "byheart is off in this project"
    for command in rule.named_commands:
        if effects.words.intersection(programs(command["pattern"])):
            return f"the line does not run `{command['written']}`"
    for name in rule.action_checks:
        if cause := load_check(name).near_miss(book.case(rule, effects), rule.checks[name]):
            return cause
    if names and rule.paths and not rule.checks and not first_match(rule.paths, names):
        return "the file is outside its paths"
    return None


def _situation_of(effects: Effects) -> Situation:
    """Return the situation of the line's last command, or else of the action's first file."""
    if effects.runs:
        return effects.runs[-1].situation
    return effects.files[0].situation if effects.files else effects.situation


def _limits(
    book: Rulebook, rule: Rule, effects: Effects, situation: Situation, names: list[str]
) -> Iterator[_Limit]:
    if not rule.enabled:
        yield _Limit("it is disabled", {"enabled": True})
    if unmet := situation.unmet(rule.conditions):
        wanted = rule.conditions[unmet].rstrip("/")
        yield _Limit(f"it holds only for {unmet} {wanted}", {"conditions": {}})
    if overrider := book.overrider(rule, effects.place, situation, names):
        yield _Limit(f"{overrider.id} overrides it here", {"id": ""})
    if rule.except_commands:
        yield _Limit("the command is in its except_commands", {"except_commands": ()})
    if rule.except_paths:
        yield _Limit("the file is in its except_paths", {"except_paths": ()})
    if rule.paths and rule.checks:
        yield _Limit("the file is outside its paths", {"paths": ()})


def _acts(case: Case) -> bool:
    try:
        return any(find_breaches(case)) or case.trigger() is not None
    except CannotRun:
        return False
