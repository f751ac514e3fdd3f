"""`why`: what the hook would make of an action, and why each near miss did not apply."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from byheart.clients.described_call import before_tool, client_that_has, traits
from byheart.clients.known import CLIENTS
from byheart.clients.mcp_tools import fill_in
from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.core.results import Finding, Why
from byheart.decision import Decision, decide, holds_at_finish, judge_working_tree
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
from byheart.guard.workspace import EDITED, Activity, DiskWorkspace
from byheart.machine.conversation import Conversation
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation

NO_FILES = (
    "A server sees none of the project's files, so it takes each to be new unless it is deleted. "
    "Here `add_only`, `keep_path`, `keep_text` and `keep_pattern` may allow what the hook stops, "
    "and `forbid_create`, `forbid_dependency`, `require` and `require_pattern` may stop what it "
    "allows."
)
_STRONGEST_FIRST = ("block", "ask", "pause", "warn", "show")


@dataclass(frozen=True, kw_only=True)
class Question:
    """The action that `why` is asked about: a command, a path, a tool call or the end of a turn."""

    command: str | None = None
    path: str | None = None
    text: str | None = None
    """What an edit to the path adds."""
    old: str | None = None
    """What that edit replaces."""
    read: bool = False
    """The path is only read."""
    tool: str | None = None
    input: Json | str | None = None
    """The tool's arguments, as an object or as JSON text."""
    finish: bool = False
    client: str | None = None


def why(caller: Caller, question: Question, given: Situation, local: bool = False) -> Why:
    """Judge an action, as in a conversation that has edited a file and run nothing since."""
    refresh_replica(caller, local)
    caller.personal.settle()
    some_file = os.path.join(caller.place.root or caller.cwd, "_")
    edit = Activity(EDITED, some_file, caller.place.root or "")
    return explain(caller, question, given, lambda: [edit])


def explain(
    caller: Caller,
    question: Question,
    given: Situation,
    activity: Callable[[], Sequence[Activity]],
    conversation: Conversation | None = None,
) -> Why:
    """Judge an action as the hook does, in a conversation that has had this activity."""
    action = _action_of(caller, question)
    if action.skill:
        given = given.but(skill=[*given.names.get("skill", ()), action.skill])
    workspace = caller.workspace(activity)
    if isinstance(workspace, DiskWorkspace):
        workspace.conversation = conversation
    effects = Effects(caller.book, workspace, action, given)
    if question.finish:
        effects.moments.add("finish")
    verdict = judge(caller.book, effects, caller.waivers())
    judge_working_tree(caller.book, effects, caller.waivers(), verdict)
    decision = _decide(caller, question, effects, verdict)

    effects.read_line()  # The hook may have had no need to, but near misses do.
    findings = _findings(verdict)
    misses = {
        breach.rule: _finding(breach.rule, "none", "the owner has waived it for now")
        for breach in verdict.waived
    }
    for place in effects.places():
        for rule in caller.book.rules(place):
            is_explained = rule in findings or rule in misses
            if not is_explained and (cause := _near_miss(caller.book, rule, effects)):
                misses[rule] = _finding(rule, "none", cause)

    warnings = [*caller.warnings(), *verdict.troubles, *verdict.remarks]
    if effects.files and not caller.sees_files:
        warnings.append(NO_FILES)
    ranked = sorted(
        findings, key=lambda rule: (_STRONGEST_FIRST.index(findings[rule].effect), rule.rank)
    )
    return Why(
        decision=decision.outcome,
        rules=tuple(findings[rule] for rule in ranked),
        near_misses=tuple(misses[rule] for rule in sorted(misses, key=lambda rule: rule.rank)),
        warnings=tuple(warnings),
        custody=decision.custody.reason if decision.custody else "",
    )


def _decide(caller: Caller, question: Question, effects: Effects, verdict: Verdict) -> Decision:
    """Return the hook's decision, for the question's client or else for one that can ask."""
    if question.finish:
        is_held_back = any(holds_at_finish(verdict))
        return Decision("block" if is_held_back else "allow")
    can_ask = True
    if question.client:
        can_ask = traits(question.client, caller.cwd).can_ask
    return decide(
        caller.book,
        effects,
        verdict,
        can_ask=can_ask,
        unattended=caller.actor.unattended,
        has_custody=caller.sees_files,
    )


def _action_of(caller: Caller, question: Question) -> Action:
    """Return the action that a question describes, or refuse one that describes none or two."""
    _check(question)
    if question.finish:
        return Action("", caller.cwd)
    if question.tool:
        return _tool_call(caller, question.tool, question)
    if not question.path:
        return Action("Bash", caller.cwd, command=question.command)
    file, text = caller.absolute(question.path), question.text
    if question.read:
        return Action("Read", caller.cwd, reads=[file])
    if question.old:
        edit = (question.old, text or "", True)
        return Action("Edit", caller.cwd, writes=[Write(file, edits=[edit])])
    if caller.workspace().exists(file):
        return Action("Edit", caller.cwd, writes=[Write(file, appended=text)])
    return Action("Write", caller.cwd, writes=[Write(file, content=text)])


def _check(question: Question) -> None:
    """Refuse a question that is not about exactly one action, or names an unknown client."""
    subjects = [question.command, question.path, question.tool, question.finish]
    lacks_path = (question.text or question.old or question.read) and not question.path
    lacks_tool = question.input is not None and not question.tool
    if sum(map(bool, subjects)) != 1 or lacks_path or lacks_tool:
        fix = "Give a command, a path with the text that an edit adds, a tool, or `finish`."
        raise Refusal("invalid_action", "It is not clear which action to explain.", fix)
    if question.client and question.client not in CLIENTS:
        fix = f"Name one of {', '.join(sorted(CLIENTS))}."
        raise Refusal("unknown_client", f"There is no client {question.client[:80]!r}.", fix)


def _tool_call(caller: Caller, tool: str, question: Question) -> Action:
    """Return the action of a tool call, read as its client's hook reads it."""
    try:
        arguments = question.input or {}
        if isinstance(arguments, str):
            arguments = json.loads(arguments)
        if not isinstance(arguments, dict):
            raise ValueError("it is not a JSON object")
        event = before_tool(question.client or client_that_has(tool), tool, arguments, caller.cwd)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace(" in the hook's payload", "")
        fix = 'Give the arguments as the client sends them, such as {"file_path": "a.py"}.'
        raise Refusal("invalid_action", f"`input` cannot be read: {cause}.", fix) from None
    assert event.action
    if event.action.mcp:
        fill_in(event.action, caller.settings, caller.place.root)
    return event.action


def _findings(verdict: Verdict) -> dict[Rule, Finding]:
    """Return the strongest effect of each rule that acts."""
    findings: dict[Rule, Finding] = {}
    for breach in [*verdict.having("block"), *verdict.breaches]:
        findings.setdefault(breach.rule, _finding(breach.rule, breach.action, breach.detail))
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
    if rule.branch_scope:
        yield _Limit(f"it holds only {rule.branch_scope}", {"branches": (), "except_branches": ()})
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
