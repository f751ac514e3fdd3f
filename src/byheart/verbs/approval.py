"""The changes that an agent may not make without the owner's say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from byheart.guard.snapshot import is_hidden
from byheart.model import layout
from byheart.model.changes import Change
from byheart.model.codec import read_item
from byheart.model.item import Item, blocks, priority
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug


def needs_owner(changes: Sequence[Change], brain: str, blocking: Sequence[Item]) -> list[str]:
    """Why the owner must agree, as clauses. `blocking` are the rules that block now."""
    reasons: list[str] = []
    for change in changes:
        if change.path == layout.EXCLUDED:
            reasons += _hidden(change, blocking)
        elif change.path.startswith("rules/"):
            old, new = (_read(change.path, data) for data in (change.before, change.after))
            in_force = any((r.brain, r.path) == (brain, change.path) for r in blocking)
            if in_force or (old and blocks(old)):
                act = "removes" if change.after is None else "changes"
                reasons.append(f"{act} the blocking rule {layout.stem(change.path)}")
            elif new and new.enabled:
                reasons += _claims(old if old and old.enabled else None, new, brain, blocking)
    return list(dict.fromkeys(reasons))


def _read(path: str, data: bytes | None) -> Item | None:
    try:
        return None if data is None else read_item(path, data)
    except Refusal:
        return None


def _hidden(change: Change, blocking: Sequence[Item]) -> Iterator[str]:
    entries = (change.after or b"").decode("utf-8", "replace").splitlines()
    for rule in blocking:
        if is_hidden(f"{rule.brain}:{rule.path}", entries):
            yield f"hides the blocking rule {rule.id}"


def _claims(old: Item | None, new: Item, brain: str, blocking: Sequence[Item]) -> Iterator[str]:
    if new.always and not new.project and brain != "repo":
        yield f"pins {new.id} to every conversation, in every project"
    named = {fold(name).rpartition(":")[2] for name in (*new.overrides, *new.supersedes)}
    raised = new.priority is not None and (old is None or old.priority != new.priority)
    for rule in blocking:
        meet = not (rule.project and new.project) or slug(rule.project) == slug(new.project)
        if fold(rule.id) in named:
            yield f"replaces the blocking rule {rule.id}"
        elif raised and meet and priority(new) > priority(rule):
            yield f"outranks the blocking rule {rule.id}"
