"""Detect two items that disagree: by a `contradicts` field, by their checks or by their wording."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from byheart.formats.markdown.references import only_describes
from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Detection, command
from byheart.jobs.consolidate.inventory import Entry, Inventory
from byheart.jobs.consolidate.pairs import pairs_sharing_words
from byheart.jobs.consolidate.wording.claims import claims_of
from byheart.jobs.consolidate.wording.clashes import clash_between, keys_of
from byheart.model.brains import PERSONAL
from byheart.model.item import priority

_DEMANDS = {"run_first": "forbid_command", "keep_text": "forbid_text"}
"""Each check that demands something, and the check that can forbid the same."""
_READ_BOTH = "read both, and revise one if they do disagree"
_WORDS_APART = 4
_DECLARED_STRENGTH, _CHECKS_STRENGTH = 5, 4


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield each pair of items that disagree where both apply."""
    for one in inventory.entries:
        for other in inventory.referenced_by(one, one.item.contradicts):
            if _both_apply(inventory, one, other):
                yield _detection(
                    one, other, f"{one.name} says that it disputes {other.name}", _DECLARED_STRENGTH
                )
    yield from _by_checks(inventory)
    yield from _by_wording(inventory)


def _both_apply(inventory: Inventory, one: Entry, other: Entry) -> bool:
    """Whether their scopes intersect, and neither overrides the other."""
    return scopes.intersect(one, other) and not any(
        wide in inventory.referenced_by(narrow, narrow.item.overrides)
        and _may_override(narrow, wide)
        for narrow, wide in ((one, other), (other, one))
    )


def _may_override(one: Entry, other: Entry) -> bool:
    """Whether the first is allowed to override the second."""
    return one.binds and other.binds and one.item.brain in (PERSONAL, other.item.brain)


def _by_checks(inventory: Inventory) -> Iterator[Detection]:
    for demand, ban in _DEMANDS.items():
        banning: dict[str, list[Entry]] = {}
        for entry in inventory.entries:
            for value in getattr(entry.item, ban):
                banning.setdefault(value, []).append(entry)
        for one in inventory.entries:
            for value in getattr(one.item, demand):
                for other in banning.get(value, ()):
                    if other is not one and _both_apply(inventory, one, other):
                        cause = f"{one.name} demands `{value}`, which {other.name} forbids"
                        yield _detection(one, other, cause, _CHECKS_STRENGTH)


def _by_wording(inventory: Inventory) -> Iterator[Detection]:
    """Yield the pairs whose words seem to disagree, which is never ground enough to retire one."""
    claims = {
        entry: claims_of(entry.text)
        for entry in inventory.statements
        if entry.item.kind != "report" and not _is_reference_entry(entry)
    }
    all_claims = [(entry, claim) for entry, own in claims.items() for claim in own]
    keyed = [(entry, keys_of(claim)) for entry, claim in all_claims]

    def is_close(shared: int, mine: int, theirs: int) -> bool:
        fewer, more = (mine, theirs) if mine < theirs else (theirs, mine)
        return fewer - shared <= max(2, shared) and (
            more - shared <= _WORDS_APART or 1 < shared == fewer
        )

    for pair in pairs_sharing_words(inventory, "contradiction", keyed, is_close):
        (one, mine), (other, theirs) = (all_claims[at] for at in pair)
        clash = clash_between(mine, theirs, claims[one], claims[other])
        if clash and _both_apply(inventory, one, other):
            cause = f"By their wording, {clash.cause}"
            detection = _detection(one, other, cause, one.binds + other.binds + clash.strength)
            if detection.suggestion.startswith("byheart retire "):
                detection = replace(detection, suggestion=_READ_BOTH)
            yield detection


def _is_reference_entry(entry: Entry) -> bool:
    """Whether an import made this rule of an entry in a list such as one of API methods."""
    _, _, after_heading = entry.text.partition(": ")
    is_imported_rule = entry.binds and entry.item.source == "imported"
    return is_imported_rule and (only_describes(entry.text) or only_describes(after_heading))


def _detection(one: Entry, other: Entry, cause: str, strength: float) -> Detection:
    """Return the detection for a pair that disagrees, with a suggested fix.

    If two rules differ in scope, the narrower should override the wider. Otherwise the older item
    should be retired.
    """
    old, new = sorted((one, other), key=lambda entry: (entry.created, entry.item.path))
    if new.item.id in old.item.contradicts and old.item.id not in new.item.contradicts:
        old, new = new, old
    narrow, wide = sorted((new, old), key=lambda entry: -_narrowness(entry))
    if not _may_override(narrow, wide):
        narrow, wide = wide, narrow
    if _may_override(narrow, wide) and not scopes.same(one, other):
        brain = "" if wide.item.brain == narrow.item.brain else f"{wide.item.brain}:"
        name = brain + wide.item.id
        options = [word for id in (*narrow.item.overrides, name) for word in ("--overrides", id)]
        evidence = f"{cause}. Both hold in some places, and neither overrides the other."
        return Detection((narrow, wide), evidence, command("revise", narrow, *options), strength)
    age = f" {new.name} is the newer." if new.created > old.created > 0 else ""
    return Detection((new, old), f"{cause}.{age}", command("retire", old), strength)


def _narrowness(entry: Entry) -> int:
    return priority(entry.item) + len(entry.scope)
