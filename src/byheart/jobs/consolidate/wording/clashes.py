"""The ways in which two claims can be impossible to follow together.

Cosine is no use here: a rule is nearer to its opposite than to most of its paraphrases. Two claims
that each name a case of their own never clash.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from byheart.jobs.consolidate.wording import vocabulary as known
from byheart.jobs.consolidate.wording.claims import Claim, Word
from byheart.jobs.consolidate.wording.vocabulary import term

_OPPOSED = {("never", "do"), ("never", "may"), ("need not", "do")}
_SEQUENCE = {term("before"): 1, term("after"): -1}
_CASES = ("for", "when", "whenever", "if", "while", "where")
_VALUES = ("in", "with", "to", "into", "via", "through", "from", "as", "is", "are", "be", "under")
_PLACES = ("in", "into", "under", "inside", "to", "at", "on")
_DELETE, _USE, _BESIDE = map(term, ("delete", "use", "beside"))
_ORDINARY = re.compile(r"(?:s|ing|ion|ment|ity|ce|care|text|test|case|ly|ed)$")
_UNDONE = re.compile(r"(?:un|non|ir|im|in|dis)(.*(?:ed|ble|al|ive|safe|ent|ant))")


@dataclass(frozen=True)
class Clash:
    cause: str
    strength: float
    """From 0 to 1: how much of the two claims is the same but for the clash."""


def clash_between(
    one: Claim, other: Claim, ones: Sequence[Claim], others: Sequence[Claim]
) -> Clash | None:
    """How two claims clash, if they do. Each comes with all the claims of its text."""
    if _comparable(one, other):
        for test in _TESTS:
            if clash := test(one, other) or test(other, one):
                return None if _says_too(ones, other) or _says_too(others, one) else clash
    return None


def keys_of(claim: Claim) -> frozenset[str]:
    """Its words, with each choice standing for its rivals too. Claims that clash share one."""
    groups = (rivals for word in claim.terms for rivals in known.RIVALS_OF.get(word, ()))
    return claim.terms.difference(known.RIVALS_OF).union(rivals.name for rivals in groups)


def _comparable(one: Claim, other: Claim) -> bool:
    if one.heading - other.heading - other.terms and other.heading - one.heading - one.terms:
        return _overlap(one.terms, other.terms) >= 0.6 and len(one.terms & other.terms) > 1
    return not one.terms.isdisjoint(other.terms) or (
        not one.terms.isdisjoint(known.RIVALS_OF) and not other.terms.isdisjoint(known.RIVALS_OF)
    )


def _says_too(claims: Sequence[Claim], claim: Claim) -> bool:
    """A text that makes both claims itself has only been misread."""
    said = (claim.stance, claim.words, claim.amounts)
    return any((own.stance, own.words, own.amounts) == said for own in claims)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1


def _values(claim: Claim) -> set[float | str]:
    return {amount.value for amount in claim.amounts}


def _negation(no: Claim, yes: Claim) -> Clash | None:
    if (no.stance, yes.stance) not in _OPPOSED or not (shared := no.terms & yes.terms):
        return None
    if _values(no) - _values(yes) and (yes.amounts or not no.describes):
        return None
    if no.describes or yes.describes:
        clashes = _denies(no, yes)
    else:
        clashes = not (yes.is_exclusive and yes.is_conditional) and _forbids(no, yes, shared)
    cause = "one requires what the other makes optional" if no.stance == "need not" else ""
    strength = _overlap(no.terms, yes.terms)
    return Clash(cause or "one says no to what the other says", strength) if clashes else None


def _denies(no: Claim, yes: Claim) -> bool:
    """Of two descriptions. Denying a detail that the other leaves out is no clash."""
    missing, more = no.terms - yes.terms, yes.terms - no.terms
    return not missing or (len(missing) == 1 and not more and len(yes.terms) >= 3)


def _forbids(no: Claim, yes: Claim, shared: frozenset[str]) -> bool:
    if "without" in yes.terms - no.terms or _DELETE in yes.terms - no.terms:
        return False
    missing = [word for word in no.words if word.term not in shared]
    if len(shared) > 1 and all(word.term in known.GENERIC for word in missing):
        missing = []
    if not missing:
        is_direct = yes.verb in no.terms or yes.verb in known.LIGHT or yes.verb == no.verb
        is_means = any(w.term in shared and w.after in ("with", "via") for w in yes.words)
        in_passing = all(w.after for w in yes.words if w.term in shared) and not is_means
        if len(shared) == 1:
            return (is_direct or is_means) and not in_passing and len(yes.terms) <= 4
        acts_alike = is_direct or no.verb in known.LIGHT or _overlap(no.terms, yes.terms) > 0.7
        return acts_alike and len(shared) >= 0.4 * len(yes.terms)
    # The ban is narrower. It is an exception, unless the other allows none.
    if any(word.term in ("without", "unless", "until", *_SEQUENCE) for word in missing):
        return False
    if yes.terms <= shared:
        is_a_case = all(word.after for word in missing)
        if is_a_case:
            return yes.is_universal and len(missing) <= 3
        return len(missing) == 1 and len(shared) >= 2 and missing[0].term == no.verb != _DELETE
    return False


def _rivals(one: Claim, other: Claim) -> Clash | None:
    if not one.stance == other.stance == "do" or _values(one) ^ _values(other) > _values(one):
        return None
    for word in one.words:
        for rivals in known.RIVALS_OF.get(word.term, ()) if word.term not in other.terms else ():
            rival = next((w for w in other.words if w.term in rivals.members - one.terms), None)
            if rival is None or (_names_a_case(word, one) and _names_a_case(rival, other)):
                continue
            own, its = (claim.terms - rivals.members - rivals.purpose for claim in (one, other))
            if rivals.needs_subject or own or its:
                fits = _one_subject(one, other, own, its, rivals.needs_subject)
            else:
                fits = True
            if fits:
                return Clash(f"{word.written} against {rival.written}", _overlap(own, its))
    return None


def _one_subject(
    one: Claim, other: Claim, own: frozenset[str], its: frozenset[str], must_be_named: bool
) -> bool:
    """Whether what is left of one claim says all that is left of the other, and little more."""
    if one.describes or other.describes:
        return own == its
    if must_be_named and not own:
        return False
    extra = [word for word in other.words if word.term in its - own]
    is_exception = any(word.after in (*_CASES, "in", "on") for word in extra)
    return own <= its and len(extra) <= 2 and (not is_exception or one.is_universal)


def _names_a_case(word: Word, claim: Claim) -> bool:
    """As Python does in "use four spaces in Python", where the choice is another word."""
    chooses = claim.amounts or any(w.term in known.RIVALS_OF and not w.after for w in claim.words)
    is_setting = word.after in ("in", "on") and (claim.verb == _USE or bool(chooses))
    return word.after in _CASES or (is_setting and not claim.places and not claim.describes)


def _amounts(one: Claim, other: Claim) -> Clash | None:
    stances = {"do" if c.stance == "may" and c.bound else c.stance for c in (one, other)}
    if len(stances) > 1 or "may" in stances or one.describes or other.describes:
        return None
    mine = [amount for amount in one.amounts if amount.value not in _values(other)]
    theirs = [amount for amount in other.amounts if amount.value not in _values(one)]
    if len(mine) != 1 or len(theirs) != 1 or mine[0].is_label or theirs[0].is_label:
        return None
    if one.verb in known.ADDING and not (one.bound or one.is_exclusive):
        return None
    if len({mine[0].measure, theirs[0].measure} - {""}) > 1:
        return None
    if (one.bound, other.bound) in (("min", "max"), ("max", "min")):
        low, high = (mine, theirs) if one.bound == "min" else (theirs, mine)
        floor, ceiling = low[0].value, high[0].value
        if isinstance(floor, str) or isinstance(ceiling, str) or floor <= ceiling:
            return None
    own, its = (_measured(claim) for claim in (one, other))
    if not _one_subject(one, other, own, its, must_be_named=True):
        return None
    return Clash(f"{mine[0].written} against {theirs[0].written}", _overlap(own, its))


def _measured(claim: Claim) -> frozenset[str]:
    purposes = (rivals.purpose for t in claim.terms for rivals in known.RIVALS_OF.get(t, ()))
    rest = claim.terms - known.MEASURING - _SEQUENCE.keys() - {"below", "abov", "over", "within"}
    return rest.difference(*purposes) or rest


def _order(one: Claim, other: Claim) -> Clash | None:
    if (
        one.stance != other.stance
        or not (first := _in_order(one))
        or not (last := _in_order(other))
    ):
        return None
    shared = one.terms & other.terms
    if _overlap(one.terms - _SEQUENCE.keys(), other.terms - _SEQUENCE.keys()) < 0.6:
        return None
    forward = (first[0] & last[0]) | (first[1] & last[1])
    earlier, later = first[0] & last[1] & shared, first[1] & last[0] & shared
    lead = first[0] & last[0]
    is_mirrored = (first[0] - lead, first[1]) == (last[1], last[0] - lead) and first != last
    if is_mirrored or (earlier and later and len(forward) <= 1):
        return Clash("they give opposite orders", _overlap(one.terms, other.terms))
    return None


def _in_order(claim: Claim) -> tuple[set[str], set[str]] | None:
    """What comes earlier, and what later."""
    said = [word.term for word in claim.words]
    at = next((n for n, each in enumerate(said) if each in _SEQUENCE), None)
    if at is None:
        return None
    left, right = set(said[:at]), set(said[at + 1 :])
    return (left, right) if _SEQUENCE[said[at]] > 0 else (right, left)


def _direction(one: Claim, other: Claim) -> Clash | None:
    """The same words, with two of them in each other's roles."""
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


def _names(one: Claim, other: Claim) -> Clash | None:
    """The same sentence but for the name that it gives as the answer."""
    if not one.stance == other.stance == "do" or _values(one) != _values(other) or one.describes:
        return None
    shared = one.terms & other.terms
    mine, theirs = ([w for w in claim.words if w.term not in shared] for claim in (one, other))
    if not (shared and 0 < len(mine) <= 2 and 0 < len(theirs) <= 2):
        return None
    slots = {word.after for word in (*mine, *theirs)}
    if len(slots) > 1 or _names_a_case(mine[0], one) or one.verb != other.verb:
        return None
    if one.is_exclusive and slots <= {*_VALUES, "on"}:
        return Clash(f"only {mine[0].written}, against {theirs[0].written}", 0.5)
    groups = [{g for w in side for g in known.RIVALS_OF.get(w.term, ())} for side in (mine, theirs)]
    if not all(word.is_name for word in (*mine, *theirs)) or all(groups):
        return None
    is_for = one.verb == _USE and any(word.after in ("for", "as", "to") for word in one.words)
    if slots <= set(_VALUES) or (slots == {""} and (is_for or one.verb in known.NAMING)):
        return Clash(f"{mine[0].written} against {theirs[0].written}", 0.4)
    return None


def _means(one: Claim, other: Claim) -> Clash | None:
    """One purpose and two tools, neither of which need be known."""
    mine, theirs = _tool(one), _tool(other)
    if not (mine and theirs and mine.term != theirs.term) or _values(one) != _values(other):
        return None
    purpose = one.terms - {mine.term}
    are_known = mine.term in known.RIVALS_OF and theirs.term in known.RIVALS_OF
    if are_known or not purpose or purpose != other.terms - {theirs.term}:
        return None
    return Clash(f"{mine.written} against {theirs.written}", 0.4)


def _tool(claim: Claim) -> Word | None:
    """The X of "use X for Y" or "do Y with X", if it could be a name."""
    if claim.stance != "do" or claim.describes:
        return None
    has_purpose = claim.verb == _USE and any(w.after in ("for", "to") for w in claim.words)
    found = [w for w in claim.words if w.after in (("",) if has_purpose else ("with", "via"))]
    if len(found) == 1 and (found[0].is_name or not _ORDINARY.search(found[0].written)):
        return found[0]
    return None


def _prefixed(one: Claim, other: Claim) -> Clash | None:
    """The same but for a prefix, as in "signed" and "unsigned"."""
    if one.stance != other.stance or _values(one) != _values(other):
        return None
    for word in one.words:
        if word.term not in other.terms and (undone := _UNDONE.fullmatch(word.written)):
            plain = term(undone[1])
            rest = one.terms - {word.term}
            is_what_is_said = word.after in known.LINKS or word is one.words[-1]
            if rest and is_what_is_said and plain not in rest and rest | {plain} <= other.terms:
                return Clash(f"one says {word.written}, and the other the opposite", 0.6)
    return None


def _places(one: Claim, other: Claim) -> Clash | None:
    if not (one.stance == other.stance == "do" and one.places and other.places) or one.describes:
        return None
    (what, where), (thing, place) = _placed(one), _placed(other)
    if what and what == thing and where and place and not (where <= place or place <= where):
        return Clash("they keep one thing in two places", 0.5)
    return None


def _placed(claim: Claim) -> tuple[set[str], set[str]]:
    """What is kept, and where."""
    what: set[str] = set()
    where: set[str] = set()
    for word in claim.words:
        is_place = word.after in _PLACES or word.term == _BESIDE or (where and not word.after)
        (where if is_place else what).add(word.term)
    return what, where - {term("directory")} - known.STAGES


def _removal(one: Claim, other: Claim) -> Clash | None:
    if not (one.stance == other.stance == "do" and one.verb == _DELETE):
        return None
    kept = {word.term for word in other.words if word.after != "for"}
    if other.verb in known.LIGHT and kept and one.terms - {_DELETE} in (kept, other.terms):
        return Clash("one removes what the other keeps", 0.8)
    return None


_TESTS: tuple[Callable[[Claim, Claim], Clash | None], ...] = (
    _negation,
    _rivals,
    _amounts,
    _order,
    _direction,
    _names,
    _means,
    _prefixed,
    _places,
    _removal,
)
