"""What follows the rules when a conversation starts: standing context, then the lesson indexes."""

from __future__ import annotations

import os

from byheart.clients import known
from byheart.hook.excerpts import Excerpt, Pages, fitted, named
from byheart.hook.owner_context import context_block
from byheart.machine.stash import utf8_size
from byheart.model import scope
from byheart.model.brains import PERSONAL, REPO, TEAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.hook.call import Call
    from byheart.model.scope import Situation

_INDEX = "MEMORY.md"
_MOST_LINES = 250
_FRONTMATTER_BYTES = 4096
_HOW_TO_OPEN = (
    "Open a lesson or a hub before work that it bears on: call byheart's `lookup` tool with "
    "its folder and file as the key, such as {}NAME.md. `recall` searches them all."
)


def after_rules(call: Call, room: int) -> str:
    """Return the standing context and the lesson indexes, in at most `room` bytes."""
    if call.place.off or call.memory == "none":
        return ""
    personal = Pages(PERSONAL, call.settings.brain, call.settings)
    indexes = list(_indexes(call, personal))
    context = context_block(call, personal, room - utf8_size(named(indexes)) - 1)
    if not indexes:
        return context
    how = _HOW_TO_OPEN.format(indexes[0].key.removesuffix("MEMORY"))
    lessons = fitted("lessons", indexes, [how], room - utf8_size(context) - 1)
    return "\n".join(filter(None, [context, lessons]))


def _indexes(call: Call, personal: Pages) -> Iterator[Excerpt]:
    """Yield the lesson indexes that apply here, from the personal, repo and team brains."""
    situation = call.situation()
    place = call.place
    project = scope.slug(situation.project or scope.GLOBAL)
    wanted = []
    if project != scope.GLOBAL:
        wanted.append((personal, f"memory/{project}", "In this project"))
    if place.repo_brain and place.trusted:
        wanted.append(
            (Pages(REPO, place.repo_brain, call.settings), "memory", "From this repository")
        )
    if call.memory == "all":
        wanted.append((personal, "memory", "Everywhere"))
    if call.book.membership:
        team = Pages(TEAM, call.book.membership.replica, call.settings)
        if project != scope.GLOBAL:
            wanted.append((team, f"memory/{project}", "From the team, in this project"))
        if call.memory == "all":
            wanted.append((team, "memory", "From the team"))
    only_personal = all(brain is personal for brain, _, _ in wanted)
    for brain, folder, heading in wanted:
        lines = _not_loaded(call, brain, folder)
        lines.sort(key=lambda line: "](hub-" not in line)  # Hubs first: each stands for many.
        shown = _applicable_lines(lines[:_MOST_LINES], brain, folder, situation)
        if any(not line.startswith("#") for line in shown):
            where = f"{folder}/" if only_personal else f"{brain.name}:{folder}/"
            unread = len(lines[_MOST_LINES:])
            yield Excerpt(f"{heading} ({where}):", shown, f"{where}MEMORY", unread)


def _not_loaded(call: Call, brain: Pages, folder: str) -> list[str]:
    """Return an index's lines, but for those that the client reads as its adopted memory."""
    event = call.event
    path = f"{folder}/{_INDEX}"
    _, lines = brain.page(path)
    if not (lines and known.has_part(event.client.name, "memory")):
        return lines
    memory = known.memory(event.client.name)
    root = call.place.main if memory.SHARED_BY_WORKTREES else None
    own = memory.current_folder(root or event.cwd, os.environ)
    if not own or os.path.realpath(own) != os.path.realpath(os.path.join(brain.root, folder)):
        return lines
    return memory.unread_lines(lines, brain.text(path))


def _applicable_lines(
    lines: list[str], brain: Pages, folder: str, situation: Situation
) -> list[str]:
    """Return the lines, but for those whose lesson is hidden, gone, out of scope or superseded."""
    kept = []
    superseded = set()
    for line in lines:
        name = _linked_file(line)
        if name:
            path = os.path.normpath(f"{folder}/{name}").replace(os.sep, "/")
            if path.startswith("../") or not brain.shows(path):
                continue
            fields, _ = brain.page(path, _FRONTMATTER_BYTES)
            if not _applies(fields, situation):
                continue
            ids = (id.strip(" []\"'") for id in fields.get("supersedes", "").split(","))
            superseded |= {f"{id}.md" for id in ids}
        kept.append((name, line))
    return [line for name, line in kept if name not in superseded]


def _applies(fields: dict[str, str], situation: Situation) -> bool:
    """Whether a lesson with these fields is enabled and in scope."""
    if fields.get("enabled", "").lower() in ("false", "no", "off", "n", "0"):
        return False
    conditions = {}
    for name in scope.PRIORITIES:
        value = fields.get(name, "").strip("[]")
        if value and name != "paths":
            conditions[name] = scope.key(name, value)
    if conditions.get("project") == scope.GLOBAL:
        del conditions["project"]
    return not situation.unmet(conditions)


def _linked_file(line: str) -> str:
    """Return the Markdown file that a list item starts with a link to, or else ""."""
    item = line.lstrip().lstrip("-*+").lstrip()
    if item.startswith("[["):
        name = item[2:].partition("]]")[0].partition("|")[0].partition("#")[0]
        return "" if "/" in name else f"{name.removesuffix('.md')}.md"
    if not item.startswith("["):
        return ""
    name = item.partition("](")[2].partition(")")[0].strip("<>")
    if not name.endswith(".md") or ":" in name or name.startswith(("/", "~", "../../")):
        return ""
    if "%" in name:
        from urllib.parse import unquote

        return unquote(name)
    return name
