"""After a command has failed: give the agent the rules and lessons that name its error."""

from __future__ import annotations

from byheart.guard.wording import shown_text
from byheart.hook import lessons, showing
from byheart.machine.stash import utf8_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.rule import Rule
    from byheart.hook.call import Call
    from byheart.model.scope import Situation

_SEARCHED_AT_EACH_END = 100_000
"""In characters. The middle of a longer output is passed over."""


def with_context_for_error(call: Call, output: str, context: str) -> str:
    """Return `context`, and after it the rules and lessons that a failure's output brings."""
    if call.place.off or call.memory == "none":
        return context
    output = _as_plain_line(output)
    situation = call.situation()
    budget = lessons.Budget(call, context)
    rules = [
        rule for rule in _unseen_rules(call, output, situation) if budget.take(shown_text(rule))
    ]
    shown = showing.show(call, rules, taken=utf8_size(context) + 1)
    context = "\n".join(filter(None, [context, shown]))
    return "\n".join(filter(None, [context, lessons.at_error(call, output, situation, context)]))


def _unseen_rules(call: Call, output: str, situation: Situation) -> list[Rule]:
    """Return the rules in force with an error text in the output, the highest ranked first."""
    seen = call.conversation.window.seen
    rules = []
    for brain in call.book.snapshots(call.place):
        for rule in brain.rules(brain.cued_within("error", output)):
            _, version_seen = seen.get(rule.ref, (0, ""))
            if version_seen != rule.version and call.book.holds(rule, call.place, situation):
                rules.append(rule)
    return sorted(rules, key=lambda rule: rule.rank)


def _as_plain_line(output: str) -> str:
    """Return output without a terminal's colour codes, and with single spaces between words."""
    if len(output) > 2 * _SEARCHED_AT_EACH_END:
        output = f"{output[:_SEARCHED_AT_EACH_END]}\n{output[-_SEARCHED_AT_EACH_END:]}"
    if "\x1b" in output:
        import re

        output = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", output)
    return " ".join(output.split())
