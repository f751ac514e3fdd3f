"""Suggest how to merge items that say the same thing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from byheart.jobs.consolidate.candidate import Detection, chain_commands, command
from byheart.jobs.consolidate.inventory import Entry, Inventory
from byheart.jobs.consolidate.pairs import Keys
from byheart.jobs.consolidate.scopes import covers
from byheart.jobs.consolidate.wording.vocabulary import IDLE
from byheart.model.brains import PERSONAL, REPO
from byheart.model.item import CHECKS, TRIGGERS
from byheart.model.scope import fold
from byheart.search.words import telling_terms

_NUMBER = re.compile(r"\d+")


def suggest_merge(
    inventory: Inventory, entries: Sequence[Entry], evidence: str, strength: float
) -> Iterator[Detection]:
    """Yield a suggestion to keep the most useful entry, widen its scope and retire the rest.

    Yield nothing if the entries are meant to differ, or if no single one can replace the others.
    Rules that share only their wording, and no check or trigger, are left to the owner to compare.
    """
    if any(_meant_to_differ(inventory, one, other) for one, other in permutations(entries, 2)):
        return

    def keep_priority(entry: Entry) -> tuple[bool, bool, int, int, float, str]:
        item = entry.item
        covered = sum(covers(entry, other) for other in entries)
        field_count = len(_active_fields(entry))
        return item.brain != PERSONAL, entry.binds, covered, field_count, entry.created, item.path

    kept, *rest = sorted(entries, key=keep_priority, reverse=True)
    steps = [command("retire", entry) for entry in rest]
    if not all(covers(kept, entry) for entry in rest):
        is_shared = kept.item.brain == REPO or any(s.item.brain != kept.item.brain for s in rest)
        if is_shared or not (wider := list(_widening_flags(kept, rest))):
            return  # The team needs its copy, and the owner theirs for other projects.
        steps.append(command("revise", kept, *wider))
    for entry in rest:
        lost = sorted({name for name, _ in _active_fields(entry) - _active_fields(kept)})
        if entry.terms - kept.terms - IDLE or entry.item.text != entry.item.shown:
            lost.append("details")
        if lost:
            evidence += f" First carry over the {' and '.join(lost)} of {entry.name}."
    suggestion = chain_commands(steps)
    if any(
        entry.binds and _active_fields(entry).isdisjoint(_active_fields(kept)) for entry in rest
    ):
        suggestion = f"read them, and if they say the same, keep only {kept.name}"
    yield Detection((kept, *rest), evidence, suggestion, strength)


def _meant_to_differ(inventory: Inventory, one: Entry, other: Entry) -> bool:
    """Whether both are wanted: on different shelves, one overriding the other, or both keyed."""
    mine, theirs = one.item, other.item
    if mine.shelf != theirs.shelf or other in inventory.referenced_by(one, mine.overrides):
        return True
    return bool(mine.key and theirs.key)  # Callers fetch each by its own key, or its own scope.


def terms_without_heading(one: Entry, other: Entry) -> tuple[Keys, Keys]:
    """Return the terms of each, leaving out a heading that both have or that an import added."""
    labels = (match.end() for match in re.finditer(": ", one.text))
    common = max((end for end in labels if other.text.startswith(one.text[:end])), default=0)

    def own(entry: Entry) -> Keys:
        first = entry.text.find(": ") + 1 if entry.item.source == "imported" else 0
        start = max(common, first)
        return frozenset(telling_terms(entry.text[start:])) if start else entry.terms

    return own(one), own(other)


def differ_in_numbers(one: str, other: str) -> bool:
    """Whether each text has a number that the other lacks, like "ticket 12" and "ticket 13"."""
    mine, theirs = (set(_NUMBER.findall(text)) for text in (one, other))
    return bool(mine - theirs and theirs - mine)


def _active_fields(entry: Entry) -> set[tuple[str, str]]:
    """Return `(field, value)` for each check and trigger, and for `always` and `key` if set."""
    item = entry.item
    pairs = {(name, value) for name in (*CHECKS, *TRIGGERS) for value in getattr(item, name)}
    return pairs | {(name, "") for name in ("always", "key") if getattr(item, name)}


def _widening_flags(kept: Entry, rest: Sequence[Entry]) -> Iterator[str]:
    """Yield the `revise` flags that make `kept` apply wherever the others do."""
    for condition, value in kept.scope.items():
        if any(other.scope.get(condition) != value for other in rest):
            yield from ["--global"] if condition == "project" else ["--unset", condition]
    exceptions = kept.item.except_paths
    if exceptions and any(other.item.except_paths != exceptions for other in rest):
        yield from ("--unset", "except_paths")
    globs = dict.fromkeys(glob for entry in (kept, *rest) for glob in entry.item.paths)
    if kept.item.paths and not all(other.item.paths for other in rest):
        yield from ("--unset", "paths")
    elif kept.item.paths and len(globs) > len(kept.item.paths):
        yield from (word for glob in globs for word in ("--path", glob))


def shared_fields(one: Entry, other: Entry) -> list[str]:
    """Return a phrase for each tag, trigger and check that both entries have."""
    tags = {fold(tag) for tag in one.item.tags} & {fold(tag) for tag in other.item.tags}
    shared = {
        f"{name} `{value}`" for name, value in _active_fields(one) & _active_fields(other) if value
    }
    return sorted({f"the tag {tag}" for tag in tags} | shared)
