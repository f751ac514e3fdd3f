"""Tell an agent, once, that what it saves in its client's own memory stays on this machine."""

from __future__ import annotations

import os

from byheart.clients import known
from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.effects import Effects
    from byheart.hook.call import Call


def notice(call: Call, effects: Effects) -> str:
    """Return the notice if the action is the conversation's first write to a private memory."""
    if "memor" in (effects.action.command or ""):
        effects.read_line()
    for file in effects.files:
        client = known.memory_owner(file.path, os.environ) if file.how == "write" else None
        if client is None or call.place.off or call.memory == "none":
            continue
        brain = os.path.realpath(call.settings.brain)
        if places.is_inside(os.path.realpath(file.path), brain):
            continue
        with call.conversation as window:
            return _wording(call, client) if window.once("private memory") else ""
    return ""


def _wording(call: Call, client: str) -> str:
    text = (
        "That file is in this client's private memory, which no other agent or machine sees. "
        "Lessons belong in the owner's brain: save them with byheart's `remember` tool."
    )
    if known.has_part(client, "memory") and call.place.project:
        text += f" Tell the user that `byheart adopt {client}` moves this memory there for good."
    return text
