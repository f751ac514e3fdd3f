"""The start of a context window: a conversation's, a subagent's, or one after compaction."""

from __future__ import annotations

import os

from byheart.clients.events import Answer
from byheart.clients.known import instruction_texts
from byheart.clients.loaded_files import already_loaded
from byheart.decision.opening import header, room_for_rules, rules_block
from byheart.guard.delivery import Opening
from byheart.hook import deadline, lessons
from byheart.hook.history import past_work
from byheart.hook.memory import after_rules
from byheart.hook.notices import notices_at_start
from byheart.hook.syncing import start_sync
from byheart.machine import conversation_upkeep
from byheart.machine.stash import utf8_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.rule import Rule
    from byheart.hook.call import Call
    from byheart.model.scope import Situation


def on_start(call: Call) -> Answer:
    """Give a new, resumed or compacted conversation its rules, context and lessons."""
    is_after_compaction = call.event.source == "compact"
    if not is_after_compaction:
        start_sync(call)
    if call.place.off:
        return Answer()
    call.book.projects.note(call.place)
    notices = []
    if not is_after_compaction:
        conversation_upkeep.prune()
        with call.bookkeeping():
            call.events.compact()
        notices = [] if call.unattended else notices_at_start(call)
        call.notices += notices
    with call.conversation as window:
        if call.event.source != "resume":
            window.empty()
    if call.follows_tree() and not is_after_compaction:
        from byheart.hook.baselines import note_new_turn

        with call.bookkeeping():
            note_new_turn(call)
    if not is_after_compaction and call.memory != "none":
        with deadline.Dispensable(call.notices, "Lessons edited by hand were not read"):
            lessons.refresh(call)
    parts = [_opening_lines(call, notices)]

    def room() -> int:
        return call.event.client.limit - utf8_size("\n".join(parts)) - 1

    parts.append(rules_again(call, room_for_rules(parts[0], call.event.client.limit)))
    if not call.event.client.gives_mcp_instructions:
        from byheart.clients.mcp_instructions import INSTRUCTIONS

        if utf8_size(INSTRUCTIONS) < room():
            parts.append(INSTRUCTIONS)
    with call.bookkeeping():
        card = past_work(call)
        if utf8_size(card) < room():
            parts.append(card)
    parts.append(after_rules(call, room()))
    return Answer(context="\n".join(filter(None, parts)))


def _opening_lines(call: Call, notices: list[str]) -> str:
    """Return the header, with the notices as told to the user or as still to be told."""
    project = call.situation().project
    if call.event.shows_notice == "always":
        return header(call.settings, project, call.memory, notices)
    from byheart.hook.relaying import to_pass_on

    return "\n".join([header(call.settings, project, call.memory), *map(to_pass_on, notices)])


def on_subagent(call: Call) -> Answer:
    """Give a subagent the rules that apply to it."""
    return Answer(context=rules_again(call))


def for_subagent(call: Call, agent_type: str) -> str:
    """Return the rules for a subagent, where the client has no event for its start.

    They do not count as seen, because the parent agent is not shown them.
    """
    situation = call.situation().but(agent=agent_type, agent_class=agent_type)
    text, _ = _rules(call, situation, call.event.client.limit)
    return text


def rules_again(call: Call, room: int | None = None) -> str:
    """Return the pinned and standing rules within `room` bytes, and mark them as seen."""
    text, shown = _rules(call, call.situation(), room or call.event.client.limit)
    with call.conversation as window:
        window.once("opened")
        call.mark_seen(window, shown)
    call.log("shown", (rule.ref for rule in shown))
    return text


def rules_missed(call: Call) -> str:
    """Return the pinned and standing rules if the hook never saw the conversation start."""
    with call.conversation as window:
        first = window.once("opened")
    has_any = first and any(rule.lane != "triggered" for rule in call.book.rules(call.place))
    return rules_again(call, call.event.client.limit // 2) if has_any else ""


def _rules(call: Call, situation: Situation, room: int) -> tuple[str, list[Rule]]:
    """Return the block of rules, and the rules in it. Those in the client's own files stay out."""
    loaded: set[str] = set()
    if not situation.names.get("agent_class"):  # Some subagents are given no instruction files.
        rules = call.book.rules(call.place)
        event = call.event
        texts = instruction_texts(event.client.name, call.place.root, event.cwd, os.environ)
        loaded = already_loaded(rules, texts)
    opening = Opening(call.book, call.place, situation, call.events.use(), loaded)
    return rules_block(opening, room)
