"""Show triggered rules: each once, even to parallel calls, and by turns when there are many."""

from __future__ import annotations

import os
import time

from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping

    from byheart.guard.effects import Effects
    from byheart.guard.rule import Rule
    from byheart.hook.call import Call


def show(
    call: Call,
    fired: Collection[Rule],
    except_for: Collection[Rule] = (),
    distances: Mapping[Rule, int] | None = None,
    effects: Effects | None = None,
    taken: int = 0,
) -> str:
    """Return the block of those fired rules that are due, which then count as seen.

    `effects` are those of the action that fired them, if one did. `taken` is how many bytes of the
    client's room are needed for something else.
    """
    if not fired or call.memory == "none":
        return ""
    rules = [rule for rule in fired if rule not in except_for]
    if not call.has_any_due(rules):
        return ""  # The usual case, which takes no lock and writes nothing.
    from byheart.guard import delivery, wording

    now = call.conversation.actions
    gap = call.settings["budget.repeat_after"]
    turns_file = places.state("brains", places.key(call.settings.brain), "turns")
    with call.conversation as window:
        due = [rule for rule in rules if rule.is_due(window.seen, now, gap)]
        if not due:
            return ""
        turns = stash.load(turns_file) or {}
        written = delivery.written_text(effects) if effects else ""
        chosen = delivery.in_turn(
            due, window.seen, call.settings, turns, distances, written, _client_has(call)
        )
        text, chosen = wording.fitted(chosen, len(fired), call.event.client.limit - taken)
        if len(chosen) < len(due):
            stash.save(turns_file, turns | {rule.ref: time.time() for rule in chosen})
        call.mark_seen(window, chosen)
    call.log("shown", (rule.ref for rule in chosen))
    return text


def _client_has(call: Call) -> Callable[[Rule], bool]:
    """Return a test of whether a rule's instruction file is there, and is one the client loads."""

    def has(rule: Rule) -> bool:
        origin = rule.origin or ""
        is_own = any(f"/{name}" in f"/{origin}" for name in call.event.client.loads_at_files)
        return is_own and os.path.isfile(os.path.join(call.place.root or "", origin))

    return has
