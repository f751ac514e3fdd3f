"""What the hook and the other doors, in separate processes, leave for one another."""

from __future__ import annotations

import os
import time

from byheart.machine import places, quickjson, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

EVERY_RULE = "*"
_CALL_LIFETIME = 600
_SECONDS_FOR_GIT_HOOKS = 120


def _call_file(tool: str, arguments: Mapping[str, object]) -> str:
    """Return the path of the mark for one MCP call."""
    # Clients may reorder the arguments or coerce their types, but not change their text.
    texts = sorted((k, v) for k, v in arguments.items() if k in ("id", "text", "op", "reason"))
    return places.state("unattended", places.key(f"{quickjson.dumps(texts)}/{tool}"))


def mark_call(tool: str, arguments: Mapping[str, object], unattended: bool) -> None:
    """Record whether an MCP call is made with nobody watching.

    Clients tell the hook that a run is headless, and do not tell the MCP server.
    """
    if unattended:
        stash.save(_call_file(tool, arguments), time.time())
    else:
        stash.remove(_call_file(tool, arguments))


def is_marked_unattended(tool: str, arguments: Mapping[str, object]) -> bool:
    """Whether the hook has lately marked this MCP call as made with nobody watching."""
    marked_at: float = stash.load(_call_file(tool, arguments)) or 0
    return time.time() - marked_at < _CALL_LIFETIME


def stays_headless(session: str, at_start: bool | None) -> bool:
    """Return whether a conversation's latest start was headless. A start gives `at_start`."""
    file = places.state("unattended", places.key(f"conversation {session}"))
    if at_start:
        stash.save(file, True)
    elif at_start is False:
        stash.remove(file)
    return bool(at_start) or os.path.exists(file)


def _state_file(brain: str, name: str) -> str:
    return places.state("brains", places.key(brain), name)


def tell_user(brain: str, notice: str) -> None:
    """Leave a notice for the next hook call to show."""
    stash.append(_state_file(brain, "notices"), f"{' '.join(notice.split())}\n".encode())


def take_notices(brain: str) -> list[str]:
    """Return the notices that `tell_user` left, and delete them so that each is shown once."""
    notices = stash.read_lines(_state_file(brain, "notices"))
    if not (notices and stash.remove(_state_file(brain, "notices"))):
        return []
    stash.remove(_state_file(brain, "relayed"))
    return notices


def has_notices(brain: str) -> bool:
    """Return whether any notice waits to be shown."""
    return bool(stash.size(_state_file(brain, "notices")))


def unrelayed_notices(brain: str) -> list[str]:
    """Return the waiting notices that no agent has been asked to pass on."""
    relayed = set(stash.read_lines(_state_file(brain, "relayed")))
    waiting = dict.fromkeys(stash.read_lines(_state_file(brain, "notices")))
    return [notice for notice in waiting if notice not in relayed]


def mark_relayed(brain: str, notice: str) -> None:
    """Record that an agent has been asked to pass on a waiting notice."""
    stash.append(_state_file(brain, "relayed"), f"{notice}\n".encode())


def waive(brain: str, ref: str, until: float, once: bool = False) -> bool:
    """Suspend a rule until a time or, with `once`, its first use. Return whether that was saved."""
    once_file = _state_file(brain, "waived-once")
    if not stash.save(once_file, stash.load_dict(once_file) | {ref: once}):
        return until <= time.time()
    stash.save(_state_file(brain, "waived"), waivers(brain) | {ref: until})
    return until <= time.time() or waivers(brain).get(ref) == until


def waivers(brain: str) -> dict[str, float]:
    """Return the refs of the rules that the owner has suspended, each with its end time."""
    saved = stash.load_dict(_state_file(brain, "waived"))
    times = {ref: until for ref, until in saved.items() if isinstance(until, int | float)}
    return {ref: until for ref, until in times.items() if until > time.time()}


def use_waivers(brain: str, refs: Iterable[str]) -> bool:
    """End the waivers for one use that cover these rules. Return False if one is gone by now."""
    with stash.Lock(_state_file(brain, "waived.lock"), 1):
        current = waivers(brain)
        needed = {ref if ref in current else EVERY_RULE for ref in refs}
        if not needed.issubset(current):
            return False
        is_once = stash.load_dict(_state_file(brain, "waived-once"))
        for ref in filter(is_once.get, needed):
            waive(brain, ref, 0)
            stash.save(_state_file(brain, "waiver-used"), (sorted(needed), time.time()))
    return True


def just_used_waivers(brain: str) -> list[str]:
    """Return the refs that were waived for an action whose git hooks may still be running."""
    match stash.load(_state_file(brain, "waiver-used")):
        case (list(refs), float(used_at)) if time.time() - used_at < _SECONDS_FOR_GIT_HOOKS:
            return refs
    return []


def swap_known(root: str, rules: dict[str, str]) -> dict[str, str] | None:
    """Save the versions of a brain's rules that the user knows of, and return the earlier ones."""
    before = stash.load(_state_file(root, "rules"))
    if before != rules:
        stash.save(_state_file(root, "rules"), rules)
    return before if isinstance(before, dict) else None


def acknowledge(root: str, rules: Mapping[str, str], ids: Iterable[str]) -> None:
    """Mark these rules' changes as known to the user, so that the hook does not announce them."""
    known = stash.load_dict(_state_file(root, "rules"))
    for name in ids:
        known.pop(name, None)
        if name in rules:
            known[name] = rules[name]
    stash.save(_state_file(root, "rules"), known)


def is_first(owner: str, subject: str, period: str | None = None) -> bool:
    """Return True the first time that a subject comes up in a period, by default today.

    `owner` is the brain, folder or remote that the subject is about.
    """
    period = period or time.strftime("%Y-%m-%d")
    if stash.load(_state_file(owner, subject)) == period:
        return False
    stash.save(_state_file(owner, subject), period)
    return True


def note_call(client: str) -> None:
    """Record that a client has just called the hook."""
    file = places.state("heard", client)
    try:
        os.utime(file)
    except OSError:
        stash.append(file, b"\n")


def last_call(client: str) -> float | None:
    """Return when a client last called the hook, or None if it never has."""
    return stash.modified_at(places.state("heard", client))


def forget_calls(client: str) -> None:
    """Forget a client's calls, and setup's trial of its hook, once byheart is taken out of it."""
    for name in (client, f"{client}.setup"):
        stash.remove(places.state("heard", name))


def was_ever_called() -> bool:
    """Return whether any client has called the hook on this machine, apart from setup's trial."""
    names = stash.names_in(places.state("heard"))
    return any(not name.endswith(".setup") for name in names)


def _blocks_file(brain: str, project: str | None) -> str:
    """Return the file that has a byte for each block in a project, on the day of its last."""
    return _state_file(brain, f"blocks-{places.key(project or '')}")


def count_block(brain: str, project: str | None) -> None:
    """Count one more tool call that the hook has blocked today in a project, or outside any."""
    if not blocks_today(brain, project):
        stash.remove(_blocks_file(brain, project))
    stash.append(_blocks_file(brain, project), b".")


def blocks_today(brain: str, project: str | None) -> int:
    """Return how many tool calls `count_block` has counted since midnight."""
    file = _blocks_file(brain, project)
    last_day = time.localtime(stash.modified_at(file) or 0)[:3]
    return stash.size(file) if last_day == time.localtime()[:3] else 0


def waiting_proposals(brain: str) -> int:
    """Return how many proposals wait for the owner."""
    names = stash.names_in(os.path.join(brain, "proposals"))
    return sum(name.endswith(".md") and not name.startswith(".") for name in names)
