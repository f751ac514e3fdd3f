"""Detect untagged lessons on one topic, which could move to a hub and take one index line."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Detection, chain_commands, command
from byheart.jobs.consolidate.inventory import Entry, Inventory
from byheart.jobs.consolidate.wording.vocabulary import IDLE
from byheart.search.words import telling_terms
from byheart.verbs.lesson_index import HUB_AT

_HUBS_A_FOLDER = 5
_MOST_COMMANDS = 40


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield, for each folder, the largest groups of untagged lessons that share a word."""
    folders: dict[tuple[str, str], list[Entry]] = {}
    for entry in inventory.entries:
        item = entry.item
        if item.path.startswith("memory/") and not item.tags:
            folders.setdefault((item.brain, posixpath.dirname(item.path)), []).append(entry)
    for (_, folder), lessons in folders.items():
        if len(lessons) < HUB_AT:
            continue
        for _ in range(_HUBS_A_FOLDER):
            if not (commonest := _commonest_word(lessons)):
                break
            word, group = commonest
            lessons = [lesson for lesson in lessons if lesson not in group]
            if sum(not inventory.dismissed.has("hub", [s.ref]) for s in group) >= HUB_AT:
                evidence = (
                    f'{len(group):,} lessons in {folder}/ mention "{word}" and have no topic. '
                    "With that tag they move to a hub, which costs the index one line."
                )
                if len(group) > _MOST_COMMANDS:
                    evidence += f" The command tags the first {_MOST_COMMANDS}."
                steps = (command("revise", s, "--tag", word) for s in list(group)[:_MOST_COMMANDS])
                yield Detection(tuple(group), evidence, chain_commands(steps), len(group))


def _commonest_word(lessons: list[Entry]) -> tuple[str, dict[Entry, None]] | None:
    """Return the word that most lessons share, in its usual spelling, and those lessons."""
    counts = Counter(root for lesson in lessons for root in sorted(lesson.terms))
    for root, count in counts.most_common():
        if count < HUB_AT:
            break
        if len(root) > 1 and root.isalpha() and root not in IDLE:
            group = dict.fromkeys(lesson for lesson in lessons if root in lesson.terms)
            text = " ".join(lesson.text for lesson in list(group)[:HUB_AT]).lower()
            spelt = Counter(w for w in re.findall(r"\w+", text) if telling_terms(w) == [root])
            return (spelt.most_common(1)[0][0] if spelt else root), group
    return None
