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


def _call_file(tool: str, arguments: Mapping[str, object]) -> str:
    # Clients may reorder the arguments or coerce their types, but not change their text.
    texts = sorted((k, v) for k, v in arguments.items() if k in ("id", "text", "op", "reason"))
    return places.state("unattended", places.key(f"{quickjson.dumps(texts)}/{tool}"))


def mark_call(tool: str, arguments: Mapping[str, object], unattended: bool) -> None:
    """Clients tell the hook that a run is headless and do not tell the MCP server."""
    if unattended:
        stash.save(_call_file(tool, arguments), time.time())
    else:
        stash.remove(_call_file(tool, arguments))


def is_marked_unattended(tool: str, arguments: Mapping[str, object]) -> bool:
    return bool(time.time() - (stash.load(_call_file(tool, arguments)) or 0) < _CALL_LIFETIME)


def _of(brain: str, name: str) -> str:
    return places.state("brains", places.key(brain), name)


def tell_user(brain: str, notice: str) -> None:
    """Have the next hook call show this."""
    stash.append(_of(brain, "notices"), f"{' '.join(notice.split())}\n".encode())


def take_notices(brain: str) -> list[str]:
    notices = stash.read_lines(_of(brain, "notices"))
    return notices if notices and stash.remove(_of(brain, "notices")) else []


def waive(brain: str, ref: str, until: float) -> bool:
    stash.save(_of(brain, "waived"), waivers(brain) | {ref: until})
    return until <= time.time() or waivers(brain).get(ref) == until


def waivers(brain: str) -> dict[str, float]:
    """The rules that the owner has let off, and until when."""
    saved = stash.load(_of(brain, "waived")) or {}
    return {ref: until for ref, until in saved.items() if until > time.time()}


def swap_known(root: str, rules: dict[str, str]) -> dict[str, str] | None:
    """Keep the versions of a brain's rules that the user knows of, and give those from before."""
    before: dict[str, str] | None = stash.load(_of(root, "rules"))
    if before != rules:
        stash.save(_of(root, "rules"), rules)
    return before


def acknowledge(root: str, rules: Mapping[str, str], ids: Iterable[str]) -> None:
    """The owner changed these rules in person, so the change needs no announcing."""
    known = stash.load(_of(root, "rules")) or {}
    for name in ids:
        known.pop(name, None)
        if name in rules:
            known[name] = rules[name]
    stash.save(_of(root, "rules"), known)


def is_first(owner: str, subject: str, period: str | None = None) -> bool:
    """True once in a period, which is today unless another is named."""
    period = period or time.strftime("%Y-%m-%d")
    if stash.load(_of(owner, subject)) == period:
        return False
    stash.save(_of(owner, subject), period)
    return True


def note_call(client: str) -> None:
    file = places.state("heard", client)
    try:
        os.utime(file)
    except OSError:
        stash.append(file, b"\n")


def last_call(client: str) -> float | None:
    stamp = stash.stamp(places.state("heard", client))
    return stamp[0] / 1e9 if stamp else None
