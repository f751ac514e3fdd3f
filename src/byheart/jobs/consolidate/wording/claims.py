"""A text as the separate things that it says to do, or not to do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from byheart.jobs.consolidate.wording import vocabulary as known
from byheart.jobs.consolidate.wording.vocabulary import term

Stance = Literal["do", "never", "may", "need not"]

_LONGEST = 600
_MOST_CLAIMS = 12
_PHRASES = [(re.compile(rf"\b(?:{p})(?=s?\b)", re.I), word) for p, word in known.PHRASES.items()]
_ANY_PHRASE = re.compile(rf"\b(?:{'|'.join(known.PHRASES)})")
_CONTRACTION = re.compile(r"\b(?:can(?:not|'t)|won't|dont)\b|n't\b", re.I)
_ASIDE = re.compile(r" \([^()]*\)|\]\([^()]*\)|\*\*|'s\b")
_GO = re.compile(r"(?<=\w )Go\b|^Go(?=:)")
_HEADING = re.compile(r"([^:.`]{2,80}): +(?=\S)")
_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?;](?:\s+|$)|\s[—–-]\s|\n\s*[-*] |[。！]")
_REASON = re.compile(r",? (?:because|since|so that|to (?:avoid|prevent|ensure))\b.*|, so .*", re.I)
_FRONTED = re.compile(r"((?:when|whenever|if|before|after|in|for|on|during) [^,]+), (.+)", re.I)
_TURN = re.compile(
    r",? but |(?:,|,? and) +(?=(?:not|never|no|do not|avoid|always|use)\b)", flags=re.I
)
_REWRITES = [
    (re.compile(pattern, re.I), wording)
    for pattern, wording in {
        r"\b(prefer|favou?r|choose) (.+?) (?:over|to) ": r"\1 \2, not ",
        r"^replace (.+?) with (.+)": r"use \2, not \1",
        r"\b(?:keep|stay|leave)s? (.*?) ?out of ": r"never \1 in ",
        r"\bcheck (.+) in(?:to)? (?:git|the repo\w*)": r"commit \1",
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
_BOUNDS = {"max": "max", "maximum": "max", "limit": "max", "under": "max", "below": "max"} | {
    "min": "min",
    "minimum": "min",
    "above": "min",
    "over": "min",
}


@dataclass(frozen=True)
class Word:
    term: str
    written: str
    after: str
    """The preposition, condition or `is` that governs it, if any."""
    is_name: bool


@dataclass(frozen=True)
class Amount:
    written: str
    value: float | str
    measure: str
    is_label: bool
    """As in "job 12", where another number names another thing."""


@dataclass(frozen=True)
class Claim:
    stance: Stance
    words: tuple[Word, ...]
    terms: frozenset[str]
    verb: str
    """The word that opens it, even if that says little."""
    amounts: tuple[Amount, ...] = ()
    bound: str = ""
    heading: frozenset[str] = frozenset()
    is_universal: bool = False
    is_exclusive: bool = False
    is_conditional: bool = False
    describes: bool = False
    """It tells of something going on, and gives no instruction."""
    places: bool = False
    """It says where something is kept."""
    roles: tuple[frozenset[str], str, frozenset[str]] | None = None
    """Who does what to whom, as in "services call repositories"."""


def claims_of(text: str) -> tuple[Claim, ...]:
    text = _plain(text[:_LONGEST])
    heading: frozenset[str] = frozenset()
    refusing = False
    while found := _HEADING.match(text):
        label = _claim(found[1])
        heading, refusing = heading | label.terms, label.stance == "never" and not label.terms
        text = text[found.end() :]
    claims = [
        replace(claim, heading=heading)
        for sentence in _SENTENCE.split(f"never {text}" if refusing else text)
        for claim in _in_sentence(sentence.strip())
        if claim.terms or claim.amounts
    ]
    return tuple(claims[:_MOST_CLAIMS])


def _plain(text: str) -> str:
    text = _ASIDE.sub("", _CONTRACTION.sub(" not", text.replace("’", "'")))
    text = _GO.sub("golang", text)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", re.sub(r"[ \t]+", " ", text))
    if _ANY_PHRASE.search(text.lower()):
        for phrase, word in _PHRASES:
            text = phrase.sub(word, text)
    return text.strip()


def _in_sentence(sentence: str) -> Iterator[Claim]:
    sentence, setting = _REASON.sub("", sentence), ""
    if fronted := _FRONTED.fullmatch(sentence):
        setting, sentence = f" {fronted[1].lower()}", fronted[2]
    for pattern, wording in _REWRITES:
        sentence = pattern.sub(wording, sentence)
    clauses = [clause for clause in _TURN.split(sentence) if clause.strip()]
    claims = [_claim(clause + setting) for clause in clauses]
    for at, (clause, claim) in enumerate(zip(clauses, claims, strict=True)):
        if at and re.match(r"not |never (?:with|in|on|from|to) ", clause, re.I):
            claim = _contrasted(claim, claims[0])
        elif len(claims) == 2 and clauses[1].lower().startswith("not "):
            claim = _with(claim, [word for word in claims[1].words[1:] if word.after])
        yield from _unfolded(claim)
        yield from _each_ruled_out(clause, claim)


def _each_ruled_out(clause: str, claim: Claim) -> Iterator[Claim]:
    """To ban npm or yarn is to ban each."""
    if claim.stance != "never" or claim.describes or not (either := _EITHER.search(clause)):
        return
    choices = [_claim(choice).terms for choice in (*either[1].split(", "), either[2])]
    for choice in choices if all(choices) else ():
        kept = claim.terms.difference(*choices) | choice
        words = tuple(word for word in claim.words if word.term in kept)
        verb = claim.verb if claim.verb in kept | known.LIGHT else min(choice)
        yield replace(claim, words=words, terms=kept, verb=verb)


def _contrasted(claim: Claim, first: Claim) -> Claim:
    """In "store times in UTC, not local time", the second half borrows from the first."""
    if first.stance == "never":
        return replace(claim, stance="do")
    rivals = {m for t in claim.terms for group in known.RIVALS_OF.get(t, ()) for m in group.members}
    if rivals & first.terms:
        return _with(claim, [word for word in first.words if word.term not in rivals])
    return _with(claim, [word for word in first.words if word.after in ("for", "when", "if")])


def _with(claim: Claim, words: list[Word]) -> Claim:
    more = [word for word in words if word.term not in claim.terms]
    return replace(claim, words=(*claim.words, *more), terms=claim.terms | {w.term for w in more})


def _unfolded(claim: Claim) -> Iterator[Claim]:
    """To merge without review is also to leave the review out."""
    if claim.stance in ("do", "may") and "without" in claim.terms:
        yield claim
        words = tuple(word for word in claim.words if word.term != "without")
        stance: Stance = "never" if claim.stance == "do" else "need not"
        yield replace(claim, stance=stance, words=words, terms=claim.terms - {"without"})
    else:
        yield claim


def _claim(clause: str) -> Claim:
    written = _WORD.findall(clause)
    lowered = [word.strip("`").lower() for word in written]
    said = set(lowered)
    words: list[Word] = []
    amounts: list[Amount] = []
    verb, after, refuses, skip = "", "", False, False
    for at, word in enumerate(lowered):
        is_quoted = written[at].startswith("`")
        if skip:
            skip = False
        elif _NUMBER.fullmatch(word) or word in known.NUMBERS:
            amounts.append(amount := _amount(lowered, at))
            skip = amount.measure != ""
        elif word in ("file", "files") and not words and not said.isdisjoint(_BOUNDS):
            words.append(Word("file", word, after, False))  # Here it is the thing measured.
        elif not is_quoted and (word in known.FILLER or word in ("optional", "except")):
            if word == "except" and words and "never" not in said and "not" not in said:
                break
            if word in known.PREPOSITIONS or word in known.CONDITIONS or word in known.LINKS:
                after = word
        elif not is_quoted and (
            (not verb and term(word) in known.REFUSING)
            or (
                word in known.REFUSED
                and after in known.LINKS
                and not lowered[at - 1].endswith("ing")
            )
        ):
            refuses = not refuses
        else:
            parts = _WORD.findall(word) if is_quoted else [word]
            verb = verb or term(word)
            is_name = bool(_NAME.fullmatch(written[at] if at else word)) or is_quoted
            for part in parts:
                if is_quoted or term(part) not in known.LIGHT:
                    words.append(Word(term(part), part, after, is_name))
    negated = bool(said & known.NEGATIONS)
    stance: Stance = "never" if negated != refuses else "do"
    if "optional" in said:
        stance = "do" if negated else "need not"
    elif stance == "do" and said & known.PERMITTING:
        stance = "may"
    return Claim(
        stance=stance,
        words=tuple(words),
        terms=frozenset(word.term for word in words),
        verb=verb,
        amounts=tuple(amounts),
        bound=next((_BOUNDS[word] for word in lowered if word in _BOUNDS), ""),
        is_universal=bool(said & known.UNIVERSAL) or (negated and refuses),
        is_exclusive="only" in said,
        is_conditional=bool(said & known.CONDITIONS),
        describes=bool(_DESCRIBES.search(clause)),
        places=any(term(word) in known.PLACING for word in lowered),
        roles=_roles(lowered),
    )


def _roles(words: list[str]) -> tuple[frozenset[str], str, frozenset[str]] | None:
    said = [term(word) for word in words if word not in known.FILLER]
    for at in range(1, len(said) - 1):
        if said[at] in known.DIRECTED:
            return frozenset(said[:at]), said[at], frozenset(said[at + 1 :])
    return None


def _amount(words: list[str], at: int) -> Amount:
    word, before = words[at], words[at - 1] if at else ""
    following = words[at + 1] if at + 1 < len(words) else ""
    measure, size = known.UNITS.get(term(following), ("", 1))
    value: float | str = word
    if word in known.NUMBERS:
        value = known.NUMBERS[word] * size
    elif word.isdigit() or (measure and word.count(".") == 1):
        value = float(word) * size
    follows_a_noun = not (
        before in known.FILLER
        or before in _BOUNDS
        or term(before) in known.LIGHT
        or term(before) in known.VERSIONED
    )
    counts = following.endswith("s") and following not in known.FILLER and at != 1
    is_label = follows_a_noun and not (measure or counts or word in known.NUMBERS)
    return Amount(f"{word} {following}" if measure else word, value, measure, is_label)
