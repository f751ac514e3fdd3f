"""What an agent is told when a conversation starts, for the hook and for the Preview page."""

from __future__ import annotations

import os

from byheart.guard import wording
from byheart.guard.wording import escape
from byheart.machine import stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.delivery import Opening
    from byheart.guard.rule import Rule
    from byheart.machine.settings import Settings

_ROOM_FOR_WHAT_IS_LEFT_OUT = 400
_NAMED_WHEN_LEFT_OUT = 4
_MOST_PAGES = 10
_LARGEST_EMPTY_PAGE = 64 * 1024


def header(
    settings: Settings, project: str | None, memory: str, notices: Sequence[str] = ()
) -> str:
    """Return the opening lines: the project, pages to read, and what the user has been told.

    `memory` is how much the agent's profile is given: `all`, `project` or `none`.
    """
    if project:
        lines = [
            f"This project is {escape(project)}. When you remember a rule with byheart, send "
            f'scope "{escape(project)}", or "global" if it holds in every project.'
        ]
    else:
        lines = [
            'This folder is in no project. A rule remembered with byheart takes scope "global".'
        ]
    if memory != "none" and (pages := _filled_pages(settings.brain)):
        lines.append(f"Before you start, read about the owner with `lookup`: {', '.join(pages)}.")
    lines += [f"The user has been told: {escape(notice)[:400]}" for notice in notices]
    lines += [escape(warning)[:400] for warning in settings.warnings()[:3]]
    return "\n".join(lines)


def room_for_rules(opening_lines: str, limit: int) -> int:
    """Return the bytes that rules may take after the opening lines, of a client's `limit`."""
    return limit - stash.utf8_size(opening_lines) - 1 - _ROOM_FOR_WHAT_IS_LEFT_OUT


def rules_block(opening: Opening, room: int) -> tuple[str, list[Rule]]:
    """Return the block of rules within `room` bytes, and the rules in it."""
    eligible = len(opening.eligible)
    text, shown = wording.fitted(opening.shown, eligible, room - _ROOM_FOR_WHAT_IS_LEFT_OUT)
    if left_out := [rule.id for rule in opening.shown if rule not in shown]:
        named = escape(", ".join(id[:40] for id in left_out[:_NAMED_WHEN_LEFT_OUT]))
        text += (
            f"\n{len(left_out)} more did not fit ({named}). Call byheart's `rules` tool for them."
        )
    return text, shown


def _filled_pages(brain: str) -> list[str]:
    """Return a vault's starter pages that hold more than their heading and their question."""
    folder = os.path.join(brain, "01_BASE")
    names = sorted(stash.names_in(folder))[:_MOST_PAGES]
    pages = []
    for name in names:
        if name.endswith(".md") and _is_filled(os.path.join(folder, name)):
            pages.append(escape(f"01_BASE/{name.removesuffix('.md')}"))
    return pages


def _is_filled(page: str) -> bool:
    if not os.path.isfile(page):
        return False
    if stash.size(page) > _LARGEST_EMPTY_PAGE:
        return True
    return any(not line.startswith(("#", "<!--")) for line in stash.read_lines(page))
