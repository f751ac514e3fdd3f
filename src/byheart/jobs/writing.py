"""Writes as the doors offer them: with advice on the rule that they store.

The advice reads the project's files and the other rules, which the write path does not.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from byheart.core import items
from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.model.item import CHECKS


def remember(
    caller: Caller, text: str, fields: Mapping[str, Any], *, enforce: bool = False, **options: Any
) -> Written:
    """Add an item. With `enforce`, a rule gets its sure check in the same operation."""
    if enforce:
        from byheart.jobs.enforce import writes

        fields = {**fields, **writes.check_for_new_rule(caller, text, fields, options["repo"])}
    return advised(caller, items.remember(caller, text, fields, **options), enforce)


def revise(
    caller: Caller, id: str, text: str | None, fields: Mapping[str, Any], **options: Any
) -> Written:
    """Change an item. An agent's check waits for the owner if it stops what the project runs."""
    may_add_check = any(fields.get(name) for name in (*CHECKS, "action", "check_kind"))
    if caller.actor.agent and may_add_check and not (caller.rehearsing or options["propose"]):
        from byheart.jobs.enforce import writes

        if stopped := writes.stopped_by_new_check(caller, id, fields):
            options["propose"] = f"its check would stop {stopped}"
            written = items.revise(caller, id, text, fields, **options)
            note = f"The check would stop {stopped}. If that is not meant, send a narrower one."
            return replace(written, notes=(note, *written.notes))
    return advised(caller, items.revise(caller, id, text, fields, **options))


def advised(caller: Caller, written: Written, wants_check: bool = False) -> Written:
    """Return the outcome of a write, with notes on the check and the rivals of a stored rule."""
    if written.status != "stored" or written.kind != "rule":
        return written
    from byheart.jobs.consolidate import rivals  # These are slow to import.
    from byheart.jobs.enforce import writes

    rule = writes.rule_written(caller, written)
    if rule is None or rule.retired or not rule.enabled:
        return written
    advice = [*rivals.notes_on(caller, rule), *writes.notes_on(caller, rule, wants_check)]
    # A team's server gives this advice too, but sees neither the project nor the other brains.
    others = [n for n in written.notes if not n.startswith((rivals.NOTE, writes.NOT_ENFORCED))]
    return replace(written, notes=(*advice, *others))
