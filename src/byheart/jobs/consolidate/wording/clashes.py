"""Decide whether two claims cannot both be followed.

Embeddings do not help here: a rule is closer to its opposite than to most of its paraphrases. Two
claims that are each limited to a different case never clash.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from byheart.jobs.consolidate.wording import vocabulary
from byheart.jobs.consolidate.wording.claims import Claim, Word
from byheart.jobs.consolidate.wording.vocabulary import term

_OPPOSED = {("never", "do"), ("never", "may"), ("need not", "do")}
_SEQUENCE = {term("before"): 1, term("after"): -1}
_CASES = ("for", "when", "whenever", "if", "while", "where")
_VALUES = ("in", "with", "to", "into", "via", "through", "from", "as", "is", "are", "be", "under")
_PLACES = ("in", "into", "under", "inside", "to", "at", "on")
_DELETE, _USE, _BESIDE = map(term, ("delete", "use", "beside"))
_ORDINARY = re.compile(r"(?:s|ing|ion|ment|ity|ce|care|text|test|case|ly|ed)$")
_NEGATING_PREFIX = re.compile(r"(?:un|non|ir|im|in|dis)(.*(?:ed|ble|al|ive|safe|ent|ant))")


@dataclass(frozen=True)
class Clash:
    """Why two claims cannot both be followed."""

    cause: str
    strength: float
    """From 0 to 1: how much of the two claims is the same but for the clash."""


def clash_between(
    one: Claim, other: Claim, ones: Sequence[Claim], others: Sequence[Claim]
) -> Clash | None:
    """Return how two claims clash, or None. `ones` and `others` are all their texts' claims."""
    if not _comparable(one, other):
        return None
    for test in _TESTS:
        if clash := test(one, other) or test(other, one):
            is_misread = _contains_claim(ones, other) or _contains_claim(others, one)
            return None if is_misread else clash
    return None


def keys_of(claim: Claim) -> frozenset[str]:
    """Return the words to index a claim under. Claims that clash share at least one.

    A choice such as npm is replaced by the name of its group of rivals.
    """
    groups = (rivals for word in claim.terms for rivals in vocabulary.RIVALS_OF.get(word, ()))
    return claim.terms.difference(vocabulary.RIVALS_OF).union(rivals.name for rivals in groups)


def _comparable(one: Claim, other: Claim) -> bool:
    """Whether two claims have enough in common to be about the same thing."""
    if one.heading - other.heading - other.terms and other.heading - one.heading - one.terms:
        return _overlap(one.terms, other.terms) >= 0.6 and len(one.terms & other.terms) > 1
    return not one.terms.isdisjoint(other.terms) or (
        not one.terms.isdisjoint(vocabulary.RIVALS_OF)
        and not other.terms.isdisjoint(vocabulary.RIVALS_OF)
    )


def _contains_claim(claims: Sequence[Claim], claim: Claim) -> bool:
    """Whether a text makes this claim too. One that seems to make both sides was misparsed."""
    wanted = (claim.stance, claim.words, claim.amounts)
    return any((own.stance, own.words, own.amounts) == wanted for own in claims)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the share of all their terms that both have."""
    return len(one & other) / len(one | other) if one or other else 1


def _values(claim: Claim) -> set[float | str]:
    """Return the values of a claim's amounts."""
    return {amount.value for amount in claim.amounts}


def _negation_clash(negative: Claim, positive: Claim) -> Clash | None:
    """Find a clash like "never squash commits" against "squash commits"."""
    shared = negative.terms & positive.terms
    if (negative.stance, positive.stance) not in _OPPOSED or not shared:
        return None
    bans_another_amount = _values(negative) - _values(positive)
    if bans_another_amount and (positive.amounts or not negative.describes):
        return None
    if _explains_the_ban(negative, positive) or _quote_different_commands(negative, positive):
        return None
    if negative.describes or positive.describes:
        clashes = _denies(negative, positive)
    else:
        is_only_if = positive.is_exclusive and positive.is_conditional
        clashes = not is_only_if and _forbids(negative, positive, shared)
    if not clashes:
        return None
    strength = _overlap(negative.terms, positive.terms)
    if negative.stance == "need not":
        return Clash("one requires what the other makes optional", strength)
    return Clash("one says no to what the other says", strength)


def _explains_the_ban(negative: Claim, positive: Claim) -> bool:
    """Whether the positive claim only remarks on the act that the negative one bans."""
    if not positive.comments or negative.comments or negative.describes:
        return False
    banned_acts = {negative.verb, *(word.term for word in negative.words if not word.after)}
    return positive.verb in banned_acts


def _denies(negative: Claim, positive: Claim) -> bool:
    """Whether one description denies the other, and not just a detail that the other omits."""
    missing, more = negative.terms - positive.terms, positive.terms - negative.terms
    return not missing or (len(missing) == 1 and not more and len(positive.terms) >= 3)


def _forbids(negative: Claim, positive: Claim, shared: frozenset[str]) -> bool:
    """Whether the negative instruction bans what the positive one asks for."""
    if "without" in positive.terms - negative.terms or _DELETE in positive.terms - negative.terms:
        return False
    missing = [word for word in negative.words if word.term not in shared]
    if len(shared) > 1 and all(word.term in vocabulary.GENERIC for word in missing):
        missing = []
    if not missing:
        is_direct = (
            positive.verb in negative.terms
            or positive.verb in vocabulary.LIGHT
            or positive.verb == negative.verb
        )
        is_means = any(w.term in shared and w.after in ("with", "via") for w in positive.words)
        in_passing = all(w.after for w in positive.words if w.term in shared) and not is_means
        if len(shared) == 1:
            return (is_direct or is_means) and not in_passing and len(positive.terms) <= 4
        acts_alike = (
            is_direct
            or negative.verb in vocabulary.LIGHT
            or _overlap(negative.terms, positive.terms) > 0.7
        )
        return acts_alike and len(shared) >= 0.4 * len(positive.terms)
    # The ban is narrower. It is an exception, unless the other allows none.
    if any(word.term in ("without", "unless", "until", *_SEQUENCE) for word in missing):
        return False
    if positive.terms <= shared:
        is_a_case = all(word.after for word in missing)
        if is_a_case:
            return positive.is_universal and len(missing) <= 3
        return (
            len(missing) == 1 and len(shared) >= 2 and missing[0].term == negative.verb != _DELETE
        )
    return False


def _quote_different_commands(negative: Claim, positive: Claim) -> bool:
    """Whether the two quote commands that start alike and then differ, as `make a` and `make b`."""
    banned = [word.term for word in negative.words if word.is_quoted]
    asked = [word.term for word in positive.words if word.is_quoted]
    return len(banned) > 1 and banned[0] in asked and not set(banned) <= set(asked)


def _choice_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash between known rivals, like "use npm" against "use pnpm"."""
    if not one.stance == other.stance == "do":
        return None
    mine, theirs = _values(one), _values(other)
    if theirs and mine.isdisjoint(theirs):  # The other is about an amount of its own.
        return None
    for word in one.words:
        if word.term in other.terms:
            continue
        for rivals in vocabulary.RIVALS_OF.get(word.term, ()):
            if clash := _rival_clash(word, rivals, one, other):
                return clash
    return None


def _rival_clash(word: Word, rivals: vocabulary.Rivals, one: Claim, other: Claim) -> Clash | None:
    """Return a clash if the other claim picks one of the word's rivals for the same subject."""
    unchosen = rivals.members - one.terms
    rival = next((w for w in other.words if w.term in unchosen), None)
    if rival is None or (_names_a_case(word, one) and _names_a_case(rival, other)):
        return None
    subject = one.terms - rivals.members - rivals.purpose
    other_subject = other.terms - rivals.members - rivals.purpose
    subject_matters = rivals.needs_subject or subject or other_subject
    if subject_matters and not _same_subject(
        one, other, subject, other_subject, rivals.needs_subject
    ):
        return None
    return Clash(f"{word.written} against {rival.written}", _overlap(subject, other_subject))


def _same_subject(
    one: Claim,
    other: Claim,
    terms_of_one: frozenset[str],
    terms_of_other: frozenset[str],
    must_be_named: bool,
) -> bool:
    """Whether the other claim's remaining terms include all of this one's, and little more."""
    if one.describes or other.describes:
        return terms_of_one == terms_of_other
    if must_be_named and not terms_of_one:
        return False
    extra = [word for word in other.words if word.term in terms_of_other - terms_of_one]
    is_exception = any(word.after in (*_CASES, "in", "on") for word in extra)
    return (
        terms_of_one <= terms_of_other
        and len(extra) <= 2
        and (not is_exception or one.is_universal)
    )


def _names_a_case(word: Word, claim: Claim) -> bool:
    """Whether the word limits the claim to a case, like Python in "use four spaces in Python"."""
    chooses = claim.amounts or any(
        w.term in vocabulary.RIVALS_OF and not w.after for w in claim.words
    )
    is_setting = word.after in ("in", "on") and (claim.verb == _USE or bool(chooses))
    return word.after in _CASES or (is_setting and not claim.places and not claim.describes)


def _amount_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash like "wrap at 80 columns" against "wrap at 100 columns"."""
    stances = {"do" if c.stance == "may" and c.bound else c.stance for c in (one, other)}
    if len(stances) > 1 or "may" in stances or one.describes or other.describes:
        return None
    mine = [amount for amount in one.amounts if amount.value not in _values(other)]
    theirs = [amount for amount in other.amounts if amount.value not in _values(one)]
    if len(mine) != 1 or len(theirs) != 1 or mine[0].is_label or theirs[0].is_label:
        return None
    if one.verb in vocabulary.ADDING and not (one.bound or one.is_exclusive):
        return None
    if len({mine[0].measure, theirs[0].measure} - {""}) > 1:
        return None
    if (one.bound, other.bound) in (("min", "max"), ("max", "min")):
        low, high = (mine, theirs) if one.bound == "min" else (theirs, mine)
        floor, ceiling = low[0].value, high[0].value
        if isinstance(floor, str) or isinstance(ceiling, str) or floor <= ceiling:
            return None
    terms_of_one, terms_of_other = (_measured(claim) for claim in (one, other))
    if not _same_subject(one, other, terms_of_one, terms_of_other, must_be_named=True):
        return None
    return Clash(
        f"{mine[0].written} against {theirs[0].written}", _overlap(terms_of_one, terms_of_other)
    )


def _measured(claim: Claim) -> frozenset[str]:
    """Return the terms that say what a claim's amount measures."""
    purposes = (rivals.purpose for t in claim.terms for rivals in vocabulary.RIVALS_OF.get(t, ()))
    rest = (
        claim.terms - vocabulary.MEASURING - _SEQUENCE.keys() - {"below", "abov", "over", "within"}
    )
    return rest.difference(*purposes) or rest


def _order_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash like "lint before testing" against "lint after testing"."""
    if one.stance != other.stance or not (first := _in_order(one)):
        return None
    if not (last := _in_order(other)):
        return None
    shared = one.terms & other.terms
    if _overlap(one.terms - _SEQUENCE.keys(), other.terms - _SEQUENCE.keys()) < 0.6:
        return None
    one_earlier, one_later = first
    other_earlier, other_later = last
    both_earlier = one_earlier & other_earlier
    unmoved = both_earlier | (one_later & other_later)
    moved_later = one_earlier & other_later & shared
    moved_earlier = one_later & other_earlier & shared
    is_mirrored = (
        one_earlier - both_earlier == other_later
        and one_later == other_earlier - both_earlier
        and first != last
    )
    if is_mirrored or (moved_later and moved_earlier and len(unmoved) <= 1):
        return Clash("they give opposite orders", _overlap(one.terms, other.terms))
    return None


def _in_order(claim: Claim) -> tuple[set[str], set[str]] | None:
    """Return the earlier terms and the later terms, or None if the claim gives no order."""
    terms = [word.term for word in claim.words]
    at = next((n for n, word_term in enumerate(terms) if word_term in _SEQUENCE), None)
    if at is None:
        return None
    left, right = set(terms[:at]), set(terms[at + 1 :])
    return (left, right) if _SEQUENCE[terms[at]] > 0 else (right, left)


def _direction_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash where two words swap roles, as when A calls B in one and B calls A."""
    if not one.stance == other.stance == "do" or one.terms != other.terms or one.describes:
        return None
    if one.roles and one.roles[::-1] == other.roles != one.roles:
        return Clash("they run in opposite directions", 0.8)
    if len(one.words) != len(other.words) or not one.terms.isdisjoint(_SEQUENCE):
        return None
    pairs = list(zip(one.words, other.words, strict=True))
    moved = [(a, b) for a, b in pairs if a.term != b.term]
    if len(moved) in (2, 4) and all(a.after == b.after for a, b in pairs):
        (first, _), (last, _) = moved[0], moved[-1]
        if first.after != last.after:
            return Clash(f"{first.written} and {last.written} change places", 0.8)
    return None


def _name_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash like "deploy to Frankfurt" against "deploy to Dublin": only a name differs."""
    are_instructions = one.stance == other.stance == "do" and not one.describes
    if not are_instructions or one.verb != other.verb or _values(one) != _values(other):
        return None
    shared = one.terms & other.terms
    mine = [word for word in one.words if word.term not in shared]
    theirs = [word for word in other.words if word.term not in shared]
    if not (shared and 0 < len(mine) <= 2 and 0 < len(theirs) <= 2):
        return None
    differing = [*mine, *theirs]
    preposition = mine[0].after
    if any(word.after != preposition for word in differing) or _names_a_case(mine[0], one):
        return None
    if one.is_exclusive and preposition in (*_VALUES, "on"):
        return Clash(f"only {mine[0].written}, against {theirs[0].written}", 0.5)
    if not all(word.is_name for word in differing):
        return None
    if _has_known_rivals(mine) and _has_known_rivals(theirs):  # `_choice_clash` judges those.
        return None
    has_purpose = one.verb == _USE and any(word.after in ("for", "as", "to") for word in one.words)
    is_chosen_object = not preposition and (has_purpose or one.verb in vocabulary.NAMING)
    if preposition in _VALUES or is_chosen_object:
        return Clash(f"{mine[0].written} against {theirs[0].written}", 0.4)
    return None


def _has_known_rivals(words: Sequence[Word]) -> bool:
    return any(vocabulary.RIVALS_OF.get(word.term) for word in words)


def _tool_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash where two tools, which need not be known rivals, serve one purpose."""
    mine, theirs = _tool(one), _tool(other)
    if not (mine and theirs and mine.term != theirs.term) or _values(one) != _values(other):
        return None
    purpose = one.terms - {mine.term}
    are_known = mine.term in vocabulary.RIVALS_OF and theirs.term in vocabulary.RIVALS_OF
    if are_known or not purpose or purpose != other.terms - {theirs.term}:
        return None
    return Clash(f"{mine.written} against {theirs.written}", 0.4)


def _tool(claim: Claim) -> Word | None:
    """Return the X of "use X for Y" or "do Y with X", if it could be a tool's name."""
    if claim.stance != "do" or claim.describes:
        return None
    has_purpose = claim.verb == _USE and any(w.after in ("for", "to") for w in claim.words)
    tools = [w for w in claim.words if w.after in (("",) if has_purpose else ("with", "via"))]
    if len(tools) == 1 and (tools[0].is_name or not _ORDINARY.search(tools[0].written)):
        return tools[0]
    return None


def _prefix_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash made by a negating prefix, like "signed" against "unsigned"."""
    if one.stance != other.stance or _values(one) != _values(other):
        return None
    for word in one.words:
        if word.term not in other.terms and (prefixed := _NEGATING_PREFIX.fullmatch(word.written)):
            plain = term(prefixed[1])
            rest = one.terms - {word.term}
            is_what_is_said = word.after in vocabulary.LINKS or word is one.words[-1]
            if rest and is_what_is_said and plain not in rest and rest | {plain} <= other.terms:
                return Clash(f"one says {word.written}, and the other the opposite", 0.6)
    return None


def _place_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash where two claims keep the same thing in different places."""
    if not (one.stance == other.stance == "do" and one.places and other.places) or one.describes:
        return None
    thing, place = _thing_and_place(one)
    other_thing, other_place = _thing_and_place(other)
    # An empty place is a subset of any other, so both must name one.
    places_differ = not (place <= other_place or other_place <= place)
    if thing and thing == other_thing and places_differ:
        return Clash("they keep one thing in two places", 0.5)
    return None


def _thing_and_place(claim: Claim) -> tuple[set[str], set[str]]:
    """Return the terms for what is kept, and those for where."""
    what: set[str] = set()
    where: set[str] = set()
    for word in claim.words:
        is_place = word.after in _PLACES or word.term == _BESIDE or (where and not word.after)
        if is_place:
            where.add(word.term)
        else:
            what.add(word.term)
    return what, where - {term("directory")} - vocabulary.STAGES


def _removal_clash(one: Claim, other: Claim) -> Clash | None:
    """Find a clash where one claim deletes what the other keeps."""
    if not (one.stance == other.stance == "do" and one.verb == _DELETE):
        return None
    kept = {word.term for word in other.words if word.after != "for"}
    if other.verb in vocabulary.LIGHT and kept and one.terms - {_DELETE} in (kept, other.terms):
        return Clash("one removes what the other keeps", 0.8)
    return None


_TESTS: tuple[Callable[[Claim, Claim], Clash | None], ...] = (
    _negation_clash,
    _choice_clash,
    _amount_clash,
    _order_clash,
    _direction_clash,
    _name_clash,
    _tool_clash,
    _prefix_clash,
    _place_clash,
    _removal_clash,
)
