"""`why`: what the hook would make of an action, and why each near miss did not apply."""

from __future__ import annotations

import os
from collections.abc import Iterator

from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.core.results import Finding, Why
from byheart.guard import globs
from byheart.guard.action import Action, Write
from byheart.guard.effects import Case, Effects
from byheart.guard.evaluate import breaches, judge, trigger
from byheart.guard.rule import Rule
from byheart.guard.shell import cues
from byheart.guard.staleness import stale_checks
from byheart.guard.verdict import CannotRun
from byheart.machine import disk
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation

_NO_FILES = "A server sees none of the project's files, so it takes each of them to be new."


def action_of(
    caller: Caller,
    command: str | None,
    path: str | None,
    text: str | None,
    old: str | None,
    read: bool,
) -> Action:
    if bool(command) == bool(path) or (command and (text or old or read)):
        fix = "Give a command, or a path with the text that an edit adds."
        raise Refusal("invalid_action", "It is not clear which action to explain.", fix)
    if not path:
        return Action("Bash", caller.cwd, command=command)
    file = caller.absolute(path)
    if read:
        return Action("Read", caller.cwd, reads=[file])
    if not disk.exists(file) and not old:
        return Action("Write", caller.cwd, writes=[Write(file, content=text)])
    write = Write(file, edits=[(old, text or "", True)]) if old else Write(file, appended=text)
    return Action("Edit", caller.cwd, writes=[write])


def why(caller: Caller, action: Action, given: Situation, local: bool = False) -> Why:
    """Judged as in a conversation that has edited a file and run nothing since."""
    refresh_replica(caller, local)
    root = caller.place.root or caller.cwd
    edited = [("edited", os.path.join(root, "_"), caller.place.root or "")]
    caller.personal.settle()
    scene = Effects(caller.book, action, given, lambda: edited)
    scene.read_line()
    verdict = judge(scene, caller.waivers())
    found: dict[Rule, Finding] = {}
    for breach in verdict.breaches:
        found.setdefault(breach.rule, _finding(breach.rule, breach.rule.action, breach.detail))
    for rule in verdict.pauses:
        found.setdefault(rule, _finding(rule, "pause", "it is irreversible, so it is read first"))
    for rule, cause in verdict.fired.items():
        found.setdefault(rule, _finding(rule, "show", cause))
    misses = {
        b.rule: _finding(b.rule, "none", "the owner let it off for now") for b in verdict.waived
    }
    for place in scene.places():
        for rule in caller.book.rules(place):
            if rule not in {*found, *misses} and (miss := next(_near_miss(rule, scene), None)):
                misses[rule] = _finding(rule, "none", miss)
    order = ("block", "ask", "pause", "warn", "show")
    ranked = sorted(found, key=lambda rule: (order.index(found[rule].effect), rule.rank))
    return Why(
        decision="block" if verdict.pauses else verdict.decision,
        rules=tuple(found[rule] for rule in ranked),
        near_misses=tuple(misses[rule] for rule in sorted(misses, key=lambda rule: rule.rank)),
        warnings=(
            *caller.warnings(),
            *verdict.troubles,
            *([_NO_FILES] if scene.files and not caller.sees_files else []),
        ),
    )


def _finding(rule: Rule, effect: str, cause: str) -> Finding:
    return Finding(id=rule.id, text=rule.text, brain=rule.brain, effect=effect, cause=cause)


def _would_act(rule: Rule, scene: Effects, **changed: object) -> bool:
    case = Case(Rule({**vars(rule), **changed}), scene)
    try:
        return any(breaches(case)) or trigger(case) is not None
    except CannotRun:
        return False


def _near_miss(rule: Rule, scene: Effects) -> Iterator[str]:
    """Lift the rule's limits one at a time, and name the first whose lifting makes it act."""
    names = scene.files[0].names if scene.files else []
    situation = (
        scene.runs[-1] if scene.runs else scene.files[0] if scene.files else scene
    ).situation
    unmet = situation.unmet(rule.conditions)
    overrider = scene.book.overrider(rule, scene.place, situation, names)
    lifted: dict[str, object] = {}
    limits: list[tuple[object, dict[str, object], str]] = [
        (not rule.enabled, {"enabled": True}, "it is disabled"),
        (unmet, {"conditions": {}}, f"it holds only for {unmet} {_wanted(rule, unmet)}"),
        (overrider, {"id": ""}, f"{overrider and overrider.id} overrides it here"),
        (rule.except_commands, {"except_commands": ()}, "the command is in its except_commands"),
        (rule.except_paths, {"except_paths": ()}, "the file is in its except_paths"),
        (rule.paths and rule.checks, {"paths": ()}, "the file is outside its paths"),
    ]
    for present, change, cause in limits:
        lifted |= change if present else {}
        if present and _would_act(rule, scene, **lifted):
            yield cause
    if not rule.enabled or unmet:
        return
    if scene.place.off:
        yield "byheart is off in this project"
    guarded = rule.checks.get("keep_path", ())
    if scene.place.root and any(globs.first_match(guarded, file.names) for file in scene.files):
        yield from (f"it is stale. {cause}" for cause in stale_checks(rule, scene.place.root))
    for written, pattern in (*rule.checks.get("forbid_command", ()), *rule.commands):
        if scene.words.intersection(cues.programs(pattern)):
            yield f"the line does not run `{written}`"
    if any(file.write for file in scene.files) and not rule.paths:
        for name in {"forbid_text", "forbid_pattern"}.intersection(rule.checks):
            yield f"the edit adds nothing that its {name} names"
    if names and rule.paths and not rule.checks and not globs.first_match(rule.paths, names):
        yield "the file is outside its paths"


def _wanted(rule: Rule, condition: str | None) -> str:
    return rule.conditions.get(condition or "", "").rstrip("/")
