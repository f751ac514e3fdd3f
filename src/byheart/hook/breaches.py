"""What the hook logs, keeps and says when an action fails a check. Most calls never import it."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.guard import wording
from byheart.machine import signals
from byheart.machine.conversation import asked_at_commit, let_through
from byheart.machine.new_rules import NewRules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.action import Action
    from byheart.guard.rule import Rule
    from byheart.guard.verdict import Verdict
    from byheart.hook.call import Call

_LOGGED_AS = {"block": "blocked", "ask": "asked", "warn": "warned"}
_MOST_REMARKS = 5


def answer_breaches(call: Call, action: Action, verdict: Verdict) -> Answer:
    """Log the breaches, and return the decision with its reason and any warnings."""
    decision = verdict.decision
    with call.bookkeeping():
        for effect, outcome in _LOGGED_AS.items():
            if decision != "block" or effect == "block":
                _log(call, outcome, [breach.rule for breach in verdict.having(effect)], action)
        _log(call, "waived", [breach.rule for breach in verdict.waived], action)
        if verdict.breaches:
            with call.conversation as window:
                call.mark_seen(window, (breach.rule for breach in verdict.breaches))
    reason = wording.reason(verdict.having(decision))
    return Answer(decision, reason, wording.reason(verdict.having("warn")))


def take_unread(call: Call, action: Action, rules: Sequence[Rule]) -> list[Rule]:
    """Return the irreversible rules that have not held an action yet, and note that they have."""
    unread = list(rules)
    with call.bookkeeping(), call.conversation as window:
        unread = [rule for rule in rules if window.once(f"paused {rule.ref}")]
        call.mark_seen(window, unread)
        _log(call, "blocked", unread, action)
    return unread


def take_remarks(call: Call, verdict: Verdict) -> str:
    """Tell the owner the remarks that are new to the conversation, and return them as text."""
    if not verdict.remarks:
        return ""
    with call.conversation as window:
        remarks = [remark for remark in verdict.remarks if window.once(remark)]
    if len(remarks) > _MOST_REMARKS:
        remarks[_MOST_REMARKS:] = [f"There are {len(remarks) - _MOST_REMARKS} more such changes."]
    call.notices += remarks
    return "\n".join(remarks)


def settle(call: Call, verdict: Verdict, answer: Answer) -> Answer:
    """Return the final answer to an action with breaches, and keep what follows from it.

    One that is blocked earns the owner a way to allow it. One that goes ahead uses that up.
    """
    answer.context = "\n".join(filter(None, [answer.context, take_remarks(call, verdict)]))
    if answer.decision == "block":
        if stopping := verdict.having(verdict.decision):
            call.notices.append(wording.how_to_allow(breach.rule for breach in stopping))
        return answer
    refs = {breach.rule.ref for breach in verdict.waived}
    if refs and not signals.use_waivers(call.settings.brain, refs):
        return Answer("block", wording.reason(verdict.waived))  # A parallel call was first.
    for breach in (*verdict.breaches, *verdict.waived):
        may_be_refused = breach.is_in_tree and breach not in verdict.waived
        fact = asked_at_commit if may_be_refused else let_through
        if breach.check in (*breach.rule.content_checks, *breach.rule.path_checks):
            call.conversation.note_fact(fact(breach.rule.ref, breach.path))
    return answer


def _log(call: Call, outcome: str, rules: Sequence[Rule], action: Action) -> None:
    if not rules:
        return
    from byheart.model.secret_shapes import may_hold_secret

    if outcome in ("blocked", "asked"):
        NewRules(call.settings.brain).note_stop(rule.path for rule in rules)
    summary = action.summary()[:10_000] or "finish"  # A huge line must not delay the verdict.
    if may_hold_secret(summary):
        from byheart.model.secrets import redact  # Slow to import.

        summary = redact(summary)
    call.log(outcome, dict.fromkeys(rule.ref for rule in rules), action=summary[:300])
