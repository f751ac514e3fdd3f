"""Before a tool runs, after it, and when the agent is about to end its turn."""

from __future__ import annotations

import os

from byheart.clients.events import Answer
from byheart.guard.action import Action
from byheart.guard.effects import Effects
from byheart.guard.evaluate import judge
from byheart.guard.verdict import Verdict
from byheart.hook import deadline
from byheart.machine import signals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.rule import Rule
    from byheart.hook.call import Call

_OUTCOMES = {"block": "blocked", "ask": "asked", "warn": "warned"}


def _judged(call: Call, action: Action, moment: str | None = None) -> tuple[Effects, Verdict]:
    deadline.set_to(deadline.FOR_JUDGING)
    scene = Effects(call.book, action, call.given(action.skill), call.conversation.deeds)
    scene.moments.update([moment] if moment else [])
    verdict = Verdict()
    try:
        judge(scene, signals.waivers(call.settings.brain), verdict)
    except deadline.Overdue:
        verdict.troubles.append("Checking ran out of time, so some rules were not checked.")
        for place in scene.places():
            place.trusted = False  # Or a slow repo brain would be tried again, and lose the rest.
    deadline.set_to(deadline.FOR_COMPILING)
    call.notices += verdict.troubles
    return scene, verdict


def on_before_tool(call: Call) -> Answer:
    action, client = call.event.action, call.event.client
    if action is None:
        return Answer()
    call.conversation.count_action()
    ours = action.mcp[1] if action.mcp and action.mcp[0] in ("byheart", "") else None
    if ours:
        signals.mark_call(ours, action.arguments, call.unattended)
    if ours or "byheart" in (action.command or ""):
        from byheart.hook.reminder import note_save

        note_save(call, action)
    scene, verdict = _judged(call, action)
    answer = _stopping(call, action, verdict) if verdict.breaches or verdict.waived else Answer()
    named = _may_name_byheart(call, scene)
    if answer.decision != "block" and (named or any(file.how != "read" for file in scene.files)):
        from byheart.hook.custody import guard_byheart

        answer = guard_byheart(call, scene, answer, named)
    if answer.decision != "block" and verdict.pauses:
        answer = _pausing(call, action, verdict.pauses) or answer
    if answer.decision == "block" or (answer.decision == "ask" and not client.can_ask):
        return answer

    _record(call, scene)
    if action.spawns is not None and not client.reports_subagents:
        from byheart.hook.start import for_subagent

        answer.context = for_subagent(call, action.spawns)
    elif client.context_before_tool:
        answer.context = _with_warnings(call, answer.context, _context(call, scene, verdict))
    elif answer.context:
        with call.conversation as window:
            window.pending.append(answer.context)
        answer.context = ""
    return answer


def _may_name_byheart(call: Call, scene: Effects) -> bool:
    """Whether a shell line may concern byheart, its brain, or the remote that names a project."""
    line, brain = scene.action.command, call.settings.brain
    return line is not None and (
        "byheart" in line.lower()
        or "byheart" in scene.words
        or os.path.basename(brain) in line
        or scene.action.cwd.startswith(brain)
        or ("remote" in line and "origin" in line)
    )


def on_after_tool(call: Call) -> Answer:
    if call.event.action is None or call.event.client.context_before_tool:
        return Answer()
    with call.conversation as window:
        pending, window.pending[:] = list(window.pending), []
    context = _context(call, *_judged(call, call.event.action))
    return Answer(context=_with_warnings(call, "\n".join(pending), context))


def _with_warnings(call: Call, warnings: str, context: str) -> str:
    """The context, after as many of the warnings as the client has room for."""
    room, kept = call.event.client.limit - len(context.encode("utf-8", "replace")), []
    for line in warnings.splitlines():
        if (size := len(line.encode("utf-8", "replace")) + 1) <= room:
            kept.append(line)
            room -= size
    return "\n".join(filter(None, [*kept, context]))


def on_stop(call: Call) -> Answer:
    """Hold the agent back at most once for each state of its work."""
    from byheart.hook.reminder import due

    if not call.event.client.reports_end:
        from byheart.hook.syncing import start_sync

        start_sync(call)
    action = Action("", call.event.cwd)
    verdict = _judged(call, action, "finish")[1]
    fired = [rule for rule in verdict.fired if "finish" in rule.moments and not rule.checks]
    unsaved = due(call)
    if call.repeats_stop or not (fired or verdict.breaches or unsaved):
        return Answer()
    from byheart.hook.showing import show

    with call.conversation as window:
        edits = len(call.conversation.deeds())
        verdict.breaches = [
            b for b in verdict.breaches if window.once(f"held {b.rule.ref} {edits}")
        ]
    stopped = _stopping(call, action, verdict)
    reason = "\n".join(filter(None, [stopped.reason, stopped.context, show(call, fired), unsaved]))
    return Answer("block", f"Before you finish:\n{reason}") if reason else Answer()


def _stopping(call: Call, action: Action, verdict: Verdict) -> Answer:
    from byheart.guard import wording
    from byheart.hook.showing import mark_seen

    decision = verdict.decision
    for effect, outcome in _OUTCOMES.items():
        if decision != "block" or effect == "block":
            _log(call, outcome, [breach.rule for breach in verdict.having(effect)], action)
    _log(call, "waived", [breach.rule for breach in verdict.waived], action)
    if verdict.breaches:
        with call.conversation as window:
            mark_seen(call, window, (breach.rule for breach in verdict.breaches))
    reason = wording.reason(verdict.having(decision))
    return Answer(decision, reason, wording.reason(verdict.having("warn")))


def _pausing(call: Call, action: Action, rules: Sequence[Rule]) -> Answer | None:
    from byheart.guard import wording
    from byheart.hook.showing import mark_seen

    with call.conversation as window:
        unread = [rule for rule in rules if window.once(f"paused {rule.ref}")]
        mark_seen(call, window, unread)
    _log(call, "blocked", unread, action)
    return Answer("block", wording.pause(unread)) if unread else None


def _log(call: Call, outcome: str, rules: Sequence[Rule], action: Action) -> None:
    if not rules:
        return
    files = (*(write.path for write in action.writes), *action.deletes, *action.reads)
    summary = action.command or " ".join([action.tool or "finish", *files])
    if action.command and (any(map(str.isdigit, summary)) or any(c in summary for c in "_@=")):
        from byheart.model.secrets import redact  # Slow, and a line this plain holds no secret.

        summary = redact(summary[:2000])
    call.log(outcome, dict.fromkeys(rule.ref for rule in rules), action=summary[:300])


def _record(call: Call, scene: Effects) -> None:
    """Keep what later checks and scopes depend on."""
    if scene.action.skill:
        with call.conversation as window:
            window.skills.add(scene.action.skill)
    awaited = [
        command
        for place in (scene.places() if scene.runs else ())
        for found in call.book.snapshots(place)
        for rule in found.marked("run_first")
        for command in rule.checks["run_first"]
    ]
    if awaited or any(file.how != "read" for file in scene.files):
        from byheart.guard.activity import deeds

        call.conversation.record(deeds(scene, awaited))


def _context(call: Call, scene: Effects, verdict: Verdict) -> str:
    parts = []
    if scene.action.writes and "opened" not in call.conversation.window.done:
        from byheart.hook.start import rules_missed

        parts.append(rules_missed(call))
    if verdict.fired:
        from byheart.hook.showing import show

        breached = {breach.rule for breach in verdict.breaches}
        parts.append(show(call, verdict.fired, breached, verdict.distances))
    if any(
        "memor" in text for text in (scene.action.command or "", *(f.path for f in scene.files))
    ):
        from byheart.hook.private_memory import notice

        parts.append(notice(call, scene))
    fitting = parts if len("\n".join(parts).encode()) <= call.event.client.limit else parts[:1]
    return "\n".join(filter(None, fitting))
