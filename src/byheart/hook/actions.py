"""Judge a tool call, record it, and choose what the agent is shown at it.

Most shell lines never come here: whatever this does for a line, `before_tool._is_idle` must cue.
"""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.clients.known import MEMORY_CUE, is_plan_or_memory
from byheart.decision import Decision, decide, judge_working_tree
from byheart.guard.effects import Effects
from byheart.guard.evaluate import judge
from byheart.guard.verdict import Verdict
from byheart.guard.workspace import Activity, DiskWorkspace
from byheart.hook import deadline
from byheart.machine import signals
from byheart.machine.stash import utf8_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.action import Action
    from byheart.guard.rule import Rule
    from byheart.hook.call import Call


def decide_on(call: Call, effects: Effects, verdict: Verdict) -> Answer:
    """Return whether a judged action is blocked, asked about or allowed, and why."""
    action, client = effects.action, call.event.client
    answer = Answer()
    has_findings = verdict.breaches or verdict.waived or verdict.remarks
    if has_findings:
        from byheart.hook import breaches

        answer = call.decided = breaches.answer_breaches(call, action, verdict)
    decision = decide(
        call.book,
        effects,
        verdict,
        can_ask=client.can_ask,
        unattended=call.unattended,
        unread=lambda rules: _take_unread(call, action, rules),
    )
    answer = call.decided = _with_decision(call, answer, decision)
    if has_findings:
        with call.bookkeeping():
            answer = call.decided = breaches.settle(call, verdict, answer)
    return answer


def with_context(call: Call, effects: Effects, verdict: Verdict, answer: Answer) -> Answer:
    """Return the answer to an action that goes ahead, with the rules that it triggers."""
    action, client = effects.action, call.event.client
    if action.spawns is not None and not client.reports_subagents:
        from byheart.hook.start import for_subagent

        answer.context = for_subagent(call, action.spawns)
    elif client.context_before_tool:
        warnings = "\n".join([*_take_pending(call), answer.context]).strip()
        answer.context = _context(call, effects, verdict, warnings)
    elif answer.context:
        with call.conversation as window:
            window.pending.append(answer.context)
        answer.context = ""
    return answer


def late_context(call: Call, action: Action) -> str:
    """Return the warnings and rules of an action that has run, where none could be given before."""
    warnings = "\n".join(_take_pending(call))
    effects, verdict = judge_in_time(call, action)
    return _context(call, effects, verdict, warnings)


def _take_pending(call: Call) -> list[str]:
    """Remove the context that has been waiting for the agent, and return it."""
    if not call.conversation.window.pending:
        return []
    with call.conversation as window:
        pending = window.pending.copy()
        window.pending.clear()
    return pending


def judge_in_time(
    call: Call, action: Action, moment: str = "", words: set[str] | None = None
) -> tuple[Effects, Verdict]:
    """Judge an action under the deadline. What was found before a failure still counts."""

    recorded: list[Activity] | None = None

    def activity() -> list[Activity]:
        """Read the conversation's record, once however many rules look back on it."""
        from byheart.guard.activity import from_rows

        nonlocal recorded
        if recorded is None:
            recorded = from_rows(call.conversation.activity())
        return recorded

    deadline.set_to(deadline.FOR_JUDGING)
    workspace = DiskWorkspace(call.settings.brain, call.book.projects, activity, is_plan_or_memory)
    workspace.conversation = call.conversation
    effects = Effects(call.book, workspace, action, call.given(action.skill), words)
    if moment:
        effects.moments.add(moment)
    verdict = Verdict()
    with deadline.Dispensable(verdict.troubles, "Some rules were not checked") as judging:
        waived = signals.waivers(call.settings.brain)
        judge(call.book, effects, waived, verdict)
        if call.event.kind != "after_tool" and not call.is_probe:
            judge_working_tree(call.book, effects, waived, verdict)
    if judging.failed:
        for place in effects.places():
            place.trusted = False  # Or a slow repo brain would be tried again, and lose the rest.
    deadline.set_to(deadline.FOR_COMPILING)
    call.notices += verdict.troubles
    return effects, verdict


def _with_decision(call: Call, answer: Answer, decision: Decision) -> Answer:
    """Return the answer to the breaches, with the decision and any further reason for it."""
    custody = decision.custody
    if decision.pauses:
        from byheart.guard import wording

        return Answer(decision.outcome, wording.pause(decision.pauses))
    if custody and custody.outcome == "block":
        return Answer(decision.outcome, custody.reason)
    if custody and custody.added_rules and decision.outcome != "block":
        from byheart.machine.new_rules import NewRules
        from byheart.model.layout import stem

        NewRules(call.settings.brain).add(custody.added_rules)
        for file in custody.added_rules:
            call.tell_once(f"The agent is adding the rule {stem(file)}, in {file}.")
    if custody:
        answer.reason = "\n".join(filter(None, [custody.reason, answer.reason]))
    return Answer(decision.outcome, answer.reason, answer.context)


def _take_unread(call: Call, action: Action, rules: Sequence[Rule]) -> list[Rule]:
    from byheart.hook.breaches import take_unread

    return take_unread(call, action, rules)


def record(call: Call, effects: Effects) -> None:
    """Keep what later checks and scopes depend on: skills, edits, reads and awaited commands."""
    if effects.action.skill:
        with call.conversation as window:
            window.skills.add(effects.action.skill)
    commands = call.book.recorded_commands(effects)
    if any(run.files or any(map(run.matches, commands)) for run in effects.runs):
        from byheart.guard.activity import activity_of

        activities = activity_of(effects, commands, call.event.call_id, call.event.expects_result)
    else:
        activities = effects.activity_of_tool()
    call.conversation.record(activity.as_row() for activity in activities)


def _context(call: Call, effects: Effects, verdict: Verdict, warnings: str) -> str:
    """Return what the agent is shown at an action that goes ahead, after any warnings."""
    parts = []
    had_no_start = call.event.agent_id and not call.event.client.context_at_subagent
    if (effects.action.writes or had_no_start) and "opened" not in call.conversation.window.done:
        from byheart.hook.start import rules_missed

        parts.append(rules_missed(call))
    line_and_paths = [effects.action.command or "", *(file.path for file in effects.files)]
    if any(MEMORY_CUE in text for text in line_and_paths):
        from byheart.hook.private_memory import notice

        parts.append(notice(call, effects))
    if call.has_any_due(verdict.fired):
        from byheart.hook.showing import show

        breached = {breach.rule for breach in verdict.breaches}
        others = "\n".join([warnings, *parts, ""])
        taken = min(utf8_size(others), call.event.client.limit * 3 // 4)
        parts.append(show(call, verdict.fired, breached, verdict.distances, effects, taken))
    if call.may_have_lessons(effects.action, effects.files):
        from byheart.hook.lessons import at_files

        with deadline.Dispensable(call.notices, "Lessons were not looked up"):
            parts.append(at_files(call, effects, "\n".join(parts)))
    return _with_warnings(call, warnings, "\n".join(filter(None, parts)))


def _with_warnings(call: Call, warnings: str, context: str) -> str:
    """Return the context, after as many lines of the warnings as the client has room for."""
    room = call.event.client.limit - utf8_size(context)
    kept = []
    for line in warnings.splitlines():
        size = utf8_size(line) + 1
        if size <= room:
            kept.append(line)
            room -= size
        else:
            call.notices.append(f"There was no room to give the agent this warning: {line[:300]}")
    return "\n".join(filter(None, [*kept, context]))
