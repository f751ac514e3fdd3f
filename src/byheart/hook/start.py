"""The start of a context window: a conversation's, a subagent's, or one after compaction."""

from __future__ import annotations

import os

from byheart.clients.events import Answer
from byheart.clients.known import instruction_texts
from byheart.clients.loaded_files import already_loaded
from byheart.guard import wording
from byheart.guard.delivery import Opening
from byheart.guard.wording import escape
from byheart.hook.memory import after_rules
from byheart.hook.notices import news
from byheart.hook.showing import mark_seen
from byheart.hook.syncing import start_sync
from byheart.machine import conversation, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.rule import Rule
    from byheart.hook.call import Call
    from byheart.model.scope import Situation

_ROOM_FOR_WHAT_IS_LEFT_OUT = 400
_NAMED_WHEN_LEFT_OUT = 4


def on_start(call: Call) -> Answer:
    if call.event.source != "compact":
        start_sync(call)
    if call.place.off:
        return Answer()
    call.book.projects.note(call.place)
    told = []
    if call.event.source != "compact":
        conversation.prune()
        told = [] if call.unattended else news(call)
        call.notices += told
    with call.conversation as window:
        if call.event.source != "resume":
            window.empty()
    parts = [_header(call, told)]

    def room() -> int:
        return call.event.client.limit - len("\n".join(parts).encode("utf-8", "replace")) - 1

    parts.append(rules_again(call, room() - _ROOM_FOR_WHAT_IS_LEFT_OUT))
    parts.append(after_rules(call, room()))
    return Answer(context="\n".join(filter(None, parts)))


def on_subagent(call: Call) -> Answer:
    return Answer(context=rules_again(call))


def for_subagent(call: Call, agent_type: str) -> str:
    """For a client that has no event for it. Nothing counts as seen, as the parent sees none."""
    situation = call.situation().but(agent=agent_type, agent_class=agent_type)
    return _rules(call, situation, call.event.client.limit)[0]


def rules_again(call: Call, room: int | None = None) -> str:
    text, shown, loaded = _rules(call, call.situation(), room or call.event.client.limit)
    with call.conversation as window:
        window.once("opened")
        mark_seen(call, window, [*shown, *loaded])
    call.log("shown", (rule.ref for rule in shown))
    return text


def rules_missed(call: Call) -> str:
    """The pinned and standing rules, for a conversation whose start the hook never saw."""
    with call.conversation as window:
        first = window.once("opened")
    has_any = first and any(rule.lane != "triggered" for rule in call.book.rules(call.place))
    return rules_again(call, call.event.client.limit // 2) if has_any else ""


def _rules(call: Call, situation: Situation, room: int) -> tuple[str, list[Rule], list[Rule]]:
    """The block, the rules in it, and those that the client has from its own files."""
    loaded: set[str] = set()
    if not situation.names.get("agent_class"):  # Some subagents are given no instruction files.
        rules, event = call.book.rules(call.place), call.event
        texts = instruction_texts(event.client.name, call.place.root, event.cwd, os.environ)
        loaded = already_loaded(rules, texts)
    opening = Opening(call.book, call.place, situation, call.events.use(), loaded)
    eligible = len(opening.eligible)
    text, shown = wording.fitted(opening.shown, eligible, room - _ROOM_FOR_WHAT_IS_LEFT_OUT)
    if left := [rule.id for rule in opening.shown if rule not in shown]:
        named = escape(", ".join(id[:40] for id in left[:_NAMED_WHEN_LEFT_OUT]))
        text += f"\n{len(left)} more did not fit ({named}). Call byheart's `rules` tool for them."
    return text, shown, [rule for rule in opening.eligible if rule.ref in loaded]


def _header(call: Call, told: list[str]) -> str:
    if project := call.situation().project:
        lines = [
            f"This project is {escape(project)}. When you remember a rule with byheart, send "
            f'scope "{escape(project)}", or "global" if it holds in every project.'
        ]
    else:
        lines = [
            'This folder is in no project. A rule remembered with byheart takes scope "global".'
        ]
    if call.memory != "none" and (pages := _filled_pages(call.settings.brain)):
        lines.append(f"Before you start, read about the owner with `lookup`: {', '.join(pages)}.")
    lines += [f"The user has been told: {escape(notice)[:400]}" for notice in told]
    lines += [escape(warning)[:400] for warning in call.settings.warnings()[:3]]
    return "\n".join(lines)


def _filled_pages(brain: str) -> list[str]:
    """The starter pages of a vault that hold more than their heading and their question."""
    folder = os.path.join(brain, "01_BASE")
    names = sorted(os.listdir(folder))[:10] if os.path.isdir(folder) else []
    return [
        escape(f"01_BASE/{name[:-3]}")
        for name in names
        if name.endswith(".md")
        and any(not line.startswith(("#", "<!--")) for line in stash.read_lines(f"{folder}/{name}"))
    ]
