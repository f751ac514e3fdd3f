"""The hook's answer when the agent is about to end its turn."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.decision import holds_at_finish
from byheart.guard.action import Action
from byheart.guard.workspace import EDITED
from byheart.hook.actions import judge_in_time
from byheart.hook.reminder import due
from byheart.machine.conversation import TURN_ENDED
from byheart.machine.new_rules import NewRules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.verdict import Breach, Verdict
    from byheart.hook.call import Call

_MOST_HOLDS = {"block": 2, "ask": 2, "warn": 1}
"""By a rule's action: how often a failure holds the agent back for one state of the work."""


def on_stop(call: Call) -> Answer:
    """Hold the agent back for what `finish` asks of it, or else tell the owner what still fails."""
    if not call.event.client.reports_end:
        from byheart.hook.syncing import start_sync

        start_sync(call)
    if call.follows_tree():
        with call.bookkeeping():
            call.conversation.log_call(TURN_ENDED)
    action = Action("", call.event.cwd)
    _, verdict = judge_in_time(call, action, moment="finish")
    reminder = ""
    with call.bookkeeping():
        reminder = due(call)
    reason = ""
    if any(holds_at_finish(verdict)) or verdict.remarks or reminder:
        reason = _reason_to_go_on(call, action, verdict, reminder)
    if reason:
        return Answer("block", f"Before you finish:\n{reason}")
    NewRules(call.settings.brain).end_turn(call.event.session)
    return Answer()


def _reason_to_go_on(call: Call, action: Action, verdict: Verdict, reminder: str) -> str:
    """Return why the agent is held back this time, or "" if its turn may end."""
    from byheart.guard import wording
    from byheart.hook.breaches import answer_breaches, take_remarks
    from byheart.hook.showing import show

    failing, unread = holds_at_finish(verdict)
    verdict.breaches = _take_holds(call, failing)
    answer = answer_breaches(call, action, verdict)
    parts = [answer.reason, answer.context]
    if not call.event.repeats_stop:
        parts += [show(call, unread), reminder]
    remarks = take_remarks(call, verdict)
    if any(parts):
        return "\n".join(filter(None, [*parts, remarks]))
    call.notices += wording.still_failing([each for each in failing if each.action != "warn"])
    if remarks:  # They stop nothing, so the agent gets them with its next action.
        with call.conversation as window:
            window.pending.append(remarks)
    return ""


def _take_holds(call: Call, breaches: list[Breach]) -> list[Breach]:
    """Return the breaches that may hold the agent back once more, and count that they have.

    Only an edit or a different failure makes a new state. Running a failing test again does not.
    """
    edits = sum(kind == EDITED for kind, *_ in call.conversation.activity())
    holding = []
    with call.conversation as window:
        for breach in breaches:
            state = f"{breach.rule.ref} {edits} {breach.detail if breach.path else breach.check}"
            holds = range(_MOST_HOLDS[breach.action])
            if any(window.once(f"held {number} {state}") for number in holds):
                holding.append(breach)
    return holding
