"""How much each of some rules bears on a text that is being written."""

from __future__ import annotations

from byheart.guard import topics

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.rule import Rule

_MOST_NAMES = 2000


def relevance(rules: Sequence[Rule], written: str) -> dict[Rule, float]:
    """Return a score for each rule, from the words that it shares with the text.

    The fewer of the rules have a word, the more it counts. One that all have counts for nothing.
    """
    wanted = _stems(written) - topics.stems(topics.COMMON)
    scores = dict.fromkeys(rules, 0.0)
    if not wanted:
        return scores
    rules_by_stem: dict[str, list[Rule]] = {}
    for rule in rules:
        for stem in wanted & _stems(rule.text):
            rules_by_stem.setdefault(stem, []).append(rule)
    for _, sharing in sorted(rules_by_stem.items()):  # A fixed order keeps equal sums equal.
        for rule in sharing:
            scores[rule] += 1 / len(sharing) - 1 / len(rules)
    return scores


def _stems(text: str) -> set[str]:
    """Return the stems of a text's words, and of the parts of names such as `retryCount`."""
    stems = topics.stems(text)
    for name in sorted(topics.names(text))[:_MOST_NAMES]:
        stems |= topics.stems(f"{name} {_spaced(name)}")
    return stems


def _spaced(name: str) -> str:
    """Return a name with a space before each capital that follows a small letter."""
    if name[1:].islower():
        return name
    spaced = ""
    for letter in name:
        if letter.isupper() and spaced[-1:].islower():
            spaced += " "
        spaced += letter
    return spaced
