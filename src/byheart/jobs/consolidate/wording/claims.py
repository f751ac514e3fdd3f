"""Parse a text into claims: the separate things that it says to do, or not to do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from byheart.jobs.consolidate.wording import vocabulary
from byheart.jobs.consolidate.wording.vocabulary import term

Stance = Literal["do", "never", "may", "need not"]

_LONGEST = 600
_MOST_CLAIMS = 12
_PHRASES = [
    (re.compile(rf"\b(?:{p})(?=s?\b)", re.I), word) for p, word in vocabulary.PHRASES.items()
]
_ANY_PHRASE = re.compile(rf"\b(?:{'|'.join(vocabulary.PHRASES)})")
_CONTRACTION = re.compile(r"\b(?:can(?:not|'t)|won't|dont)\b|n't\b", re.I)
_ASIDE = re.compile(r" \([^()]*\)|\]\([^()]*\)|\*\*|'s\b")
_GO = re.compile(r"(?<=\w )Go\b|^Go(?=:)")
_HEADING = re.compile(r"([^:.`]{2,80}): +(?=\S)")
_CONDEMNING_HEADING = re.compile(
    r"(?:^|> )(?:common )?(?:violations?|mistakes|red flags|anti-?patterns?)\W*$", re.I
)
_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?;](?:\s+|$)|\s[—–-]\s|\n\s*[-*] |[。！]")
_REASON = re.compile(r",? (?:because|since|so that|to (?:avoid|prevent|ensure))\b.*|, so .*", re.I)
_LEADING_CONDITION = re.compile(
    r"((?:when|whenever|if|before|after|in|for|on|during) [^,]+), (.+)", re.I
)
_CLAUSE_BREAK = re.compile(
    r",? but |(?:,|,? and) +(?=(?:not|never|no|do not|avoid|always|use)\b)", flags=re.I
)
_REWRITES = [
    (re.compile(pattern, re.I), wording)
    for pattern, wording in {
        r"\b(prefer|favou?r|choose) (.+?) (?:over|to) ": r"\1 \2, not ",
        r"^replace (.+?) with (.+)": r"use \2, not \1",
        r"\b(?:keep|stay|leave)s? (.*?) ?out of ": r"never \1 in ",
        r"\bcheck (.+) in(?:to)? (?:git|the repo\w*)": r"commit \1",
        r"\b(?:violates|(?:counts as|constitutes|=) (?:an? )?violation)\b.*": "is a violation",
        r"^(?:violations include|it is a (?:violation|mistake) to) (.+)": r"\1 is a violation",
        r"^it is (?:wrong|bad|harmful|dangerous|risky) to (.+)": r"\1 is a violation",
        r"\bis an? (?:anti-pattern|red flag|(?:\w+ )?violation)\b.*": "is a violation",
        r"^turn (.+) off\b": r"disable \1",
        r"^add (.+) to `?\.gitignore`?": r"never commit \1",
        r"(?: first)?,? (?:and )?then ": " before ",
    }.items()
]
_WORD = re.compile(r"`[^`]+`|\d+(?:\.\d+)*(?=[a-z%]{0,3}\b)|%|[.@/]?\w+(?:[./:]\w+)*(?:/|\+\+|#)?")
_EITHER = re.compile(r"((?:(?:`[^`]+`|[\w./-]+), ){0,5}(?:`[^`]+`|[\w./-]+)),? n?or (`[^`]+`|\S+)")
_NAME = re.compile(r"`.*|.*[./_].*|[A-Z].*|.+[A-Z].*")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_DESCRIBES = re.compile(r"\b(?:is|are)\b.*\b\w{2,}ing\b|^there (?:is|are)\b", re.I)
_ABOUT_AN_ACT = re.compile(r"\s*\w*[aeiouy]\w*ing\b(?<!thing)(?<!during)", re.I)
_BOUNDS = {"max": "max", "maximum": "max", "limit": "max", "under": "max", "below": "max"} | {
    "min": "min",
    "minimum": "min",
    "above": "min",
    "over": "min",
}


@dataclass(frozen=True)
class Word:
    """A meaningful word of a claim: its normal form, its spelling and its role."""

    term: str
    written: str
    after: str
    """The preposition, condition or `is` that governs it, if any."""
    is_name: bool
    is_quoted: bool = False


@dataclass(frozen=True)
class Amount:
    """A number in a claim, converted to the base unit of its measure if it has one."""

    written: str
    value: float | str
    measure: str
    is_label: bool
    """Whether the number only identifies something, as in "job 12"."""


@dataclass(frozen=True)
class Claim:
    """One thing that a text says to do or not to do, in a form that can be compared."""

    stance: Stance
    words: tuple[Word, ...]
    terms: frozenset[str]
    verb: str
    """The word that opens it, even if that says little."""
    amounts: tuple[Amount, ...] = ()
    bound: str = ""
    """Whether its amount is a `min` or a `max`. Empty if neither."""
    heading: frozenset[str] = frozenset()
    is_universal: bool = False
    """It allows no exception, as with "always" or "every"."""
    is_exclusive: bool = False
    """It has the word "only"."""
    is_conditional: bool = False
    describes: bool = False
    """It tells of something going on, and gives no instruction."""
    comments: bool = False
    """It remarks on an act without approving of it, as in "mocking the database hides bugs"."""
    places: bool = False
    """It says where something is kept."""
    roles: tuple[frozenset[str], str, frozenset[str]] | None = None
    """Who does what to whom, as in "services call repositories"."""


def claims_of(text: str) -> tuple[Claim, ...]:
    """Return the claims in the start of a text, each with the terms of any heading."""
    text = _normalize(text[:_LONGEST])
    heading: frozenset[str] = frozenset()
    refusing = False
    while match := _HEADING.match(text):
        label = _parse_clause(match[1])
        heading |= label.terms
        is_bare_ban = label.stance == "never" and not label.terms
        refusing = is_bare_ban or bool(_CONDEMNING_HEADING.search(match[1]))
        text = text[match.end() :]
    claims = [
        replace(claim, heading=heading)
        for sentence in _SENTENCE.split(f"never {text}" if refusing else text)
        for claim in _in_sentence(sentence.strip())
        if claim.terms or claim.amounts
    ]
    return tuple(claims[:_MOST_CLAIMS])


def _normalize(text: str) -> str:
    """Expand contractions, drop asides, and replace known phrases with single words."""
    text = _ASIDE.sub("", _CONTRACTION.sub(" not", text.replace("’", "'")))
    text = _GO.sub("golang", text)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", re.sub(r"[ \t]+", " ", text))
    if _ANY_PHRASE.search(text.lower()):
        for phrase, word in _PHRASES:
            text = phrase.sub(word, text)
    return text.strip()


def _in_sentence(sentence: str) -> Iterator[Claim]:
    """Yield the claims of one sentence, leaving out any reason that it gives."""
    sentence, condition = _REASON.sub("", sentence), ""
    if leading := _LEADING_CONDITION.fullmatch(sentence):
        condition, sentence = f" {leading[1].lower()}", leading[2]
    for pattern, wording in _REWRITES:
        sentence = pattern.sub(wording, sentence)
    clauses = [clause for clause in _CLAUSE_BREAK.split(sentence) if clause.strip()]
    claims = [_parse_clause(clause + condition) for clause in clauses]
    for position, (clause, claim) in enumerate(zip(clauses, claims, strict=True)):
        if position and re.match(r"not |never (?:with|in|on|from|to) ", clause, re.I):
            claim = _complete_contrast(claim, claims[0])
        elif len(claims) == 2 and clauses[1].lower().startswith("not "):
            claim = _add_words(claim, [word for word in claims[1].words[1:] if word.after])
        yield from _expand_without(claim)
        yield from _expand_either_or(clause, claim)


def _expand_either_or(clause: str, claim: Claim) -> Iterator[Claim]:
    """Yield a claim for each choice in a ban such as "never use npm or yarn"."""
    if claim.stance != "never" or claim.describes or not (either := _EITHER.search(clause)):
        return
    choices = [_parse_clause(choice).terms for choice in (*either[1].split(", "), either[2])]
    if not all(choices):
        return
    for choice in choices:
        kept = claim.terms.difference(*choices) | choice
        words = tuple(word for word in claim.words if word.term in kept)
        verb = claim.verb if claim.verb in kept | vocabulary.LIGHT else min(choice)
        yield replace(claim, words=words, terms=kept, verb=verb)


def _complete_contrast(claim: Claim, first: Claim) -> Claim:
    """Return a "not ..." clause with the words that it takes from the first clause.

    In "store times in UTC, not local time", the second half borrows from the first.
    """
    if first.stance == "never":
        return replace(claim, stance="do")
    rivals = {
        m for t in claim.terms for group in vocabulary.RIVALS_OF.get(t, ()) for m in group.members
    }
    if rivals & first.terms:
        return _add_words(claim, [word for word in first.words if word.term not in rivals])
    return _add_words(claim, [word for word in first.words if word.after in ("for", "when", "if")])


def _add_words(claim: Claim, words: list[Word]) -> Claim:
    more = [word for word in words if word.term not in claim.terms]
    return replace(claim, words=(*claim.words, *more), terms=claim.terms | {w.term for w in more})


def _expand_without(claim: Claim) -> Iterator[Claim]:
    """Yield the claim, and for "merge without review" also a claim against the review."""
    if claim.stance in ("do", "may") and "without" in claim.terms:
        yield claim
        words = tuple(word for word in claim.words if word.term != "without")
        stance: Stance = "never" if claim.stance == "do" else "need not"
        yield replace(claim, stance=stance, words=words, terms=claim.terms - {"without"})
    else:
        yield claim


def _parse_clause(clause: str) -> Claim:
    """Parse one clause into a claim."""
    written = _WORD.findall(clause)
    lowered = [word.strip("`").lower() for word in written]
    present = set(lowered)
    words: list[Word] = []
    amounts: list[Amount] = []
    verb = ""
    after = ""
    refuses = False
    skip = False  # Whether this word is the unit of the number before it.
    for position, word in enumerate(lowered):
        is_quoted = written[position].startswith("`")
        if skip:
            skip = False
        elif _NUMBER.fullmatch(word) or word in vocabulary.NUMBERS:
            amounts.append(amount := _parse_amount(lowered, position))
            skip = amount.measure != ""
        elif word in ("file", "files") and not words and not present.isdisjoint(_BOUNDS):
            words.append(Word("file", word, after, False))  # Here it is the thing measured.
        elif not is_quoted and (word in vocabulary.FILLER or word in ("optional", "except")):
            if word == "except" and words and "never" not in present and "not" not in present:
                break
            if (
                word in vocabulary.PREPOSITIONS
                or word in vocabulary.CONDITIONS
                or word in vocabulary.LINKS
            ):
                after = word
        elif not is_quoted and _is_refusal(lowered, position, verb, after):
            refuses = not refuses
        else:
            parts = _WORD.findall(word) if is_quoted else [word]
            verb = verb or term(word)
            is_name = bool(_NAME.fullmatch(written[position] if position else word)) or is_quoted
            for part in parts:
                if is_quoted or term(part) not in vocabulary.LIGHT:
                    words.append(Word(term(part), part, after, is_name, is_quoted))
    negated = bool(present & vocabulary.NEGATIONS)
    stance: Stance = "never" if negated != refuses else "do"
    if "optional" in present:
        stance = "do" if negated else "need not"
    elif stance == "do" and present & vocabulary.PERMITTING:
        stance = "may"
    return Claim(
        stance=stance,
        words=tuple(words),
        terms=frozenset(word.term for word in words),
        verb=verb,
        amounts=tuple(amounts),
        bound=next((_BOUNDS[word] for word in lowered if word in _BOUNDS), ""),
        is_universal=bool(present & vocabulary.UNIVERSAL) or (negated and refuses),
        is_exclusive="only" in present,
        is_conditional=bool(present & vocabulary.CONDITIONS),
        describes=bool(_DESCRIBES.search(clause)),
        comments=bool(_ABOUT_AN_ACT.match(clause)) and present.isdisjoint(vocabulary.APPROVING),
        places=any(term(word) in vocabulary.PLACING for word in lowered),
        roles=_roles(lowered),
    )


def _is_refusal(words: list[str], position: int, verb: str, after: str) -> bool:
    """Whether this word negates its clause, as in "avoid mocks" or "mocks are banned"."""
    word = words[position]
    if not verb and term(word) in vocabulary.REFUSING:
        return True
    if word in vocabulary.CONDEMNING:
        is_last = position == len(words) - 1
        return is_last and after in vocabulary.LINKS and vocabulary.CONDITIONS.isdisjoint(words)
    is_predicate = word in vocabulary.REFUSED and after in vocabulary.LINKS
    return is_predicate and not words[position - 1].endswith("ing")


def _roles(words: list[str]) -> tuple[frozenset[str], str, frozenset[str]] | None:
    """Return the subject, verb and object, if the verb is one whose direction matters."""
    terms = [term(word) for word in words if word not in vocabulary.FILLER]
    for position in range(1, len(terms) - 1):
        if terms[position] in vocabulary.DIRECTED:
            return frozenset(terms[:position]), terms[position], frozenset(terms[position + 1 :])
    return None


def _parse_amount(words: list[str], position: int) -> Amount:
    """Parse the number at this position, with the unit that follows it."""
    word, before = words[position], words[position - 1] if position else ""
    following = words[position + 1] if position + 1 < len(words) else ""
    measure, size = vocabulary.UNITS.get(term(following), ("", 1))
    value: float | str = word
    if word in vocabulary.NUMBERS:
        value = vocabulary.NUMBERS[word] * size
    elif word.isdigit() or (measure and word.count(".") == 1):
        value = float(word) * size
    follows_a_noun = not (
        before in vocabulary.FILLER
        or before in _BOUNDS
        or term(before) in vocabulary.LIGHT
        or term(before) in vocabulary.VERSIONED
    )
    counts = following.endswith("s") and following not in vocabulary.FILLER and position != 1
    is_label = follows_a_noun and not (measure or counts or word in vocabulary.NUMBERS)
    return Amount(f"{word} {following}" if measure else word, value, measure, is_label)
