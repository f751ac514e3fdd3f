"""Find the changes that an agent may not make without the owner's approval."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from byheart.guard.snapshot import is_hidden
from byheart.model import layout
from byheart.model.changes import Change
from byheart.model.codec import read_item
from byheart.model.item import Item, blocks, priority
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug


def needs_owner(
    changes: Sequence[Change], brain: str, blocking: Sequence[Item], mendable: Collection[str] = ()
) -> list[str]:
    """Return the reasons why the owner must approve these changes, or an empty list.

    Each reason is a clause, such as "removes the blocking rule X". `blocking` holds the rules
    that block actions now, and `mendable` the paths of those that are still the agent's own.
    """
    blocking = [rule for rule in blocking if rule.brain != brain or rule.path not in mendable]
    reasons: list[str] = []
    for change in changes:
        if change.path == layout.EXCLUDED:
            reasons += _reasons_for_exclusions(change, blocking)
        elif change.path.startswith("rules/"):
            old = _read_rule(change.path, change.before)
            new = _read_rule(change.path, change.after)
            in_force = any(rule.brain == brain and rule.path == change.path for rule in blocking)
            if in_force or (old and blocks(old) and change.path not in mendable):
                action = "removes" if change.after is None else "changes"
                reasons.append(f"{action} the blocking rule {layout.stem(change.path)}")
            elif new and new.enabled:
                replaced = old if old and old.enabled else None
                reasons += _reasons_for_rule(replaced, new, brain, blocking)
    return list(dict.fromkeys(reasons))


def _read_rule(path: str, data: bytes | None) -> Item | None:
    """Parse a rule's file. Return None if it is missing or unreadable."""
    try:
        return None if data is None else read_item(path, data)
    except Refusal:
        return None


def _reasons_for_exclusions(change: Change, blocking: Sequence[Item]) -> Iterator[str]:
    """Yield a reason for each blocking rule that the new list of exclusions hides."""
    entries = (change.after or b"").decode("utf-8", "replace").splitlines()
    for rule in blocking:
        if is_hidden(f"{rule.brain}:{rule.path}", entries):
            yield f"hides the blocking rule {rule.id}"


def _reasons_for_rule(
    old: Item | None, new: Item, brain: str, blocking: Sequence[Item]
) -> Iterator[str]:
    """Yield a reason if the rule is pinned everywhere, or displaces a blocking rule."""
    if new.always and not new.project and brain != "repo":
        yield f"pins {new.id} to every conversation, in every project"
    replaced_ids = {fold(name).rpartition(":")[2] for name in (*new.overrides, *new.supersedes)}
    sets_priority = new.priority is not None and (old is None or old.priority != new.priority)
    for rule in blocking:
        scopes_overlap = not (rule.project and new.project) or slug(rule.project) == slug(
            new.project
        )
        if fold(rule.id) in replaced_ids:
            yield f"replaces the blocking rule {rule.id}"
        elif sets_priority and scopes_overlap and priority(new) > priority(rule):
            yield f"outranks the blocking rule {rule.id}"
