"""Detect two items with the same scope that share words, tags, triggers or checks."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Detection
from byheart.jobs.consolidate.inventory import Entry, Inventory
from byheart.jobs.consolidate.merging import (
    differ_in_numbers,
    shared_fields,
    suggest_merge,
    terms_without_heading,
)
from byheart.jobs.consolidate.pairs import Keys, overlap, pairs_sharing_words
from byheart.jobs.consolidate.wording.vocabulary import IDLE
from byheart.model.item import CHECKS
from byheart.model.scope import fold
from byheart.search.words import telling_terms

_LEAST_SHARE = 0.55
_LEAST_SHARE_WITH_FIELDS = 0.3
_WORDS_NAMED = 6


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield each pair with the same scope and either the same check or mostly the same words."""

    def is_close(shared: int, mine: int, theirs: int) -> bool:
        return shared >= _LEAST_SHARE_WITH_FIELDS * (mine + theirs - shared)

    keyed = [(entry, entry.terms | _tags(entry)) for entry in inventory.statements]
    keyed += [(entry, frozenset([c])) for entry in inventory.statements for c in _checks(entry)]
    for pair in pairs_sharing_words(inventory, "shared_context", keyed, is_close):
        one, other = (keyed[at][0] for at in pair)
        if not scopes.same(one, other):
            continue
        mine, theirs = (words - IDLE for words in terms_without_heading(one, other))
        share, shared = overlap(mine, theirs), mine & theirs
        same_check = not _checks(one).isdisjoint(_checks(other))
        in_common = shared_fields(one, other)
        least_share = _LEAST_SHARE_WITH_FIELDS if in_common else _LEAST_SHARE
        by_words = share >= least_share and (len(shared) > 1 or mine == theirs)
        if same_check or (by_words and not differ_in_numbers(one.text, other.text)):
            if by_words:
                in_common.append(f"{share:.0%} of their words ({_as_written(one, shared)})")
            evidence = f"They hold in one scope, and share {' and '.join(in_common)}."
            yield from suggest_merge(inventory, (one, other), evidence, share + same_check)


def _tags(entry: Entry) -> Keys:
    return frozenset(f"#{fold(tag)}" for tag in entry.item.tags[:1])


def _checks(entry: Entry) -> Keys:
    named = CHECKS if entry.binds else ()
    return frozenset(f"{name} {value}" for name in named for value in getattr(entry.item, name))


def _as_written(entry: Entry, terms: Keys) -> str:
    """Return the first few of these terms as the entry's text spells them."""
    words = (word.strip(".,:;!?()`*\"'").lower() for word in entry.text.split())
    matching = dict.fromkeys(word[:30] for word in words if terms.intersection(telling_terms(word)))
    return ", ".join(list(matching)[:_WORDS_NAMED])
