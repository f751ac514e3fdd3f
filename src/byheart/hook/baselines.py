"""Take note of how a conversation finds a checkout, so that its own changes can be told apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from byheart.guard.working_tree.checkout import Checkout
from byheart.guard.working_tree.history import History
from byheart.machine import stash
from byheart.machine.conversation import TURN_ENDED
from byheart.machine.places import has_git
from byheart.model.refusal import Failure

if TYPE_CHECKING:
    from byheart.hook.call import Call


def take_baseline(call: Call, root: str) -> None:
    """Record a checkout that the conversation has not been in before."""
    try:
        History(call.conversation).baseline(Checkout(root))
    except Failure:  # Not tried at each call: the next commit or finish does, and says why not.
        stash.save(call.conversation.baseline_file(root), None)


def note_new_turn(call: Call) -> None:
    """Record what others have changed in the conversation's checkouts while it was idle."""
    call.conversation.log_call(TURN_ENDED)
    history = History(call.conversation)
    visited = call.conversation.checkouts()
    if call.place.root and call.place.root not in visited and has_git(call.place.root):
        take_baseline(call, call.place.root)
    for root in visited:
        try:
            history.note_outside_edits(Checkout(root))
        except Failure:
            continue
