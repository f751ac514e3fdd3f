"""The hook's answers before a tool runs, after it, and when the agent is about to end its turn."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.clients.known import is_plan_or_memory
from byheart.decision import Decision, decide, read_before_finishing
from byheart.guard.action import Action
from byheart.guard.effects import Effects
from byheart.guard.evaluate import judge
from byheart.guard.verdict import Verdict
from byheart.guard.workspace import EDITED, RAN, Activity, DiskWorkspace
from byheart.hook import deadline
from byheart.machine import signals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.rule import Rule
    from byheart.hook.call import Call

_LOGGED_AS = {"block": "blocked", "ask": "asked", "warn": "warned"}


def on_before_tool(call: Call) -> Answer:
    """Stop the action or ask about it, or else record it and add the rules that it triggers."""
    action, client = call.event.action, call.event.client
    if action is None:
        return Answer()
    with call.bookkeeping():
        call.conversation.count_action()
        _note_use_of_byheart(call, action)

    effects, verdict = _judge(call, action)
    answer = Answer()
    if verdict.breaches or verdict.waived:
        answer = call.decided = _answer_breaches(call, action, verdict)
    decision = decide(
        call.book,
        effects,
        verdict,
        can_ask=client.can_ask,
        unattended=call.unattended,
        unread=lambda rules: _take_unread(call, action, rules),
    )
    answer = call.decided = _with_decision(call, answer, decision)
    if answer.decision == "block":
        return answer

    with call.bookkeeping():
        _record(call, effects)
    if action.spawns is not None and not client.reports_subagents:
        from byheart.hook.start import for_subagent

        answer.context = for_subagent(call, action.spawns)
    elif client.context_before_tool:
        answer.context = _with_warnings(call, answer.context, _context(call, effects, verdict))
    elif answer.context:
        with call.conversation as window:
            window.pending.append(answer.context)
        answer.context = ""
    return answer


def late_context(call: Call, action: Action) -> str:
    """Return the warnings and rules of an action that has run, where none could be given before."""
    with call.conversation as window:
        warnings = "\n".join(window.pending)
        window.pending.clear()
    effects, verdict = _judge(call, action)
    return _with_warnings(call, warnings, _context(call, effects, verdict))


def on_stop(call: Call) -> Answer:
    """Hold the agent back for what `finish` asks of it, at most once for each state of its work."""
    from byheart.hook.reminder import due

    if not call.event.client.reports_end:
        from byheart.hook.syncing import start_sync

        start_sync(call)
    action = Action("", call.event.cwd)
    _, verdict = _judge(call, action, moment="finish")
    fired = read_before_finishing(verdict)
    reminder = ""
    with call.bookkeeping():
        reminder = due(call)
    if call.repeats_stop or not (fired or verdict.breaches or reminder):
        return Answer()
    from byheart.hook.showing import show

    with call.conversation as window:
        state = sum(kind in (EDITED, RAN) for kind, *_ in call.conversation.activity())
        verdict.breaches = [
            breach for breach in verdict.breaches if window.once(f"held {breach.rule.ref} {state}")
        ]
    answer = call.decided = _answer_breaches(call, action, verdict)
    reason = "\n".join(filter(None, [answer.reason, answer.context, show(call, fired), reminder]))
    return Answer("block", f"Before you finish:\n{reason}") if reason else Answer()


def _judge(call: Call, action: Action, moment: str | None = None) -> tuple[Effects, Verdict]:
    """Judge an action under the deadline. What was found before a failure still counts."""

    def activity() -> list[Activity]:
        from byheart.guard.activity import from_rows

        return from_rows(call.conversation.activity())

    deadline.set_to(deadline.FOR_JUDGING)
    workspace = DiskWorkspace(call.settings.brain, call.book.projects, activity, is_plan_or_memory)
    effects = Effects(call.book.table, workspace, action, call.given(action.skill))
    if moment:
        effects.moments.add(moment)
    verdict = Verdict()
    with deadline.Dispensable(verdict.troubles, "Some rules were not checked") as judging:
        judge(call.book, effects, signals.waivers(call.settings.brain), verdict)
    if judging.failed:
        for place in effects.places():
            place.trusted = False  # Or a slow repo brain would be tried again, and lose the rest.
    deadline.set_to(deadline.FOR_COMPILING)
    call.notices += verdict.troubles
    return effects, verdict


def _note_use_of_byheart(call: Call, action: Action) -> None:
    """Tell our MCP server whether anyone is watching its call, and the reminder of any save."""
    server, tool = action.mcp or ("", "")
    calls_our_server = bool(tool) and server in ("byheart", "")
    if calls_our_server:
        signals.mark_call(tool, action.arguments, call.unattended)
    if calls_our_server or "byheart" in (action.command or ""):
        from byheart.hook.reminder import note_save

        note_save(call, action)


def _with_decision(call: Call, answer: Answer, decision: Decision) -> Answer:
    """Return the answer to the breaches, with the decision and any further reason for it."""
    custody = decision.custody
    if decision.pauses:
        from byheart.guard import wording

        return Answer(decision.outcome, wording.pause(decision.pauses))
    if custody and custody.outcome == "block":
        return Answer(decision.outcome, custody.reason)
    if custody:
        call.notices += custody.notices
        answer.reason = "\n".join(filter(None, [custody.reason, answer.reason]))
    return Answer(decision.outcome, answer.reason, answer.context)


def _answer_breaches(call: Call, action: Action, verdict: Verdict) -> Answer:
    """Log the breaches, and return the decision with its reason and any warnings."""
    from byheart.guard import wording
    from byheart.hook.showing import mark_seen

    decision = verdict.decision
    with call.bookkeeping():
        for effect, outcome in _LOGGED_AS.items():
            if decision != "block" or effect == "block":
                _log(call, outcome, [breach.rule for breach in verdict.having(effect)], action)
        _log(call, "waived", [breach.rule for breach in verdict.waived], action)
        if verdict.breaches:
            with call.conversation as window:
                mark_seen(call, window, (breach.rule for breach in verdict.breaches))
    reason = wording.reason(verdict.having(decision))
    return Answer(decision, reason, wording.reason(verdict.having("warn")))


def _take_unread(call: Call, action: Action, rules: Sequence[Rule]) -> list[Rule]:
    """Return the irreversible rules that have not held an action yet, and note that they have."""
    from byheart.hook.showing import mark_seen

    unread = list(rules)
    with call.bookkeeping(), call.conversation as window:
        unread = [rule for rule in rules if window.once(f"paused {rule.ref}")]
        mark_seen(call, window, unread)
        _log(call, "blocked", unread, action)
    return unread


def _log(call: Call, outcome: str, rules: Sequence[Rule], action: Action) -> None:
    if not rules:
        return
    from byheart.model.secret_shapes import may_hold_secret

    summary = action.summary()[:10_000] or "finish"  # A huge line must not delay the verdict.
    if may_hold_secret(summary):
        from byheart.model.secrets import redact  # Slow to import.

        summary = redact(summary)
    call.log(outcome, dict.fromkeys(rule.ref for rule in rules), action=summary[:300])


def _record(call: Call, effects: Effects) -> None:
    """Keep what later checks and scopes depend on: skills, edits, reads and awaited commands."""
    if effects.action.skill:
        with call.conversation as window:
            window.skills.add(effects.action.skill)
    commands = call.book.recorded_commands(effects)
    if commands or effects.files:
        from byheart.guard.activity import activity_of

        activities = activity_of(effects, commands, call.event.call_id, call.event.expects_result)
        call.conversation.record(activity.as_row() for activity in activities)


def _context(call: Call, effects: Effects, verdict: Verdict) -> str:
    """Return what the agent is shown at an action that goes ahead."""
    parts = []
    if effects.action.writes and "opened" not in call.conversation.window.done:
        from byheart.hook.start import rules_missed

        parts.append(rules_missed(call))
    if verdict.fired:
        from byheart.hook.showing import show

        breached = {breach.rule for breach in verdict.breaches}
        parts.append(show(call, verdict.fired, breached, verdict.distances))
    line_and_paths = [effects.action.command or "", *(file.path for file in effects.files)]
    if any("memor" in text for text in line_and_paths):
        from byheart.hook.private_memory import notice

        parts.append(notice(call, effects))
    if len("\n".join(parts).encode()) > call.event.client.limit:
        parts = parts[:1]
    return "\n".join(filter(None, parts))


def _with_warnings(call: Call, warnings: str, context: str) -> str:
    """Return the context, after as many lines of the warnings as the client has room for."""
    room = call.event.client.limit - len(context.encode("utf-8", "replace"))
    kept = []
    for line in warnings.splitlines():
        size = len(line.encode("utf-8", "replace")) + 1
        if size <= room:
            kept.append(line)
            room -= size
        else:
            call.notices.append(f"There was no room to give the agent this warning: {line[:300]}")
    return "\n".join(filter(None, [*kept, context]))
