"""Weigh a sentence by its message, by where it was typed, and by whether it makes sense alone."""

from __future__ import annotations

import re

from byheart.clients.transcripts.events import Channel, UserMessage

_CORRECTING_CHANNELS = (Channel.REFUSAL, Channel.QUEUED, Channel.ARGUMENTS)
"""People use these to correct an agent, more often than they use a prompt."""
_FOR_A_CORRECTION = 1.0
_LONG_MESSAGE = 300
_FOR_A_LONG_MESSAGE = -2.0
_LIST_ITEM = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s", re.MULTILINE)
_FOR_A_LIST = -2.0
_REVIEW = re.compile(
    r"(?im)^\W*(?:severity|nit|suggestion|(?:critical|major|minor|high|medium|low)(?: severity)?"
    r"|p[0-3])\W*(?:[:\]]|$)|^\W*consider \w+ing\b|\breview(?:er)? (?:comments?|findings?)\b"
)
_FOR_A_REVIEW = -3.0

_MARKS_OF_SENTENCES = {
    r"(?i)^from now on\b": 1.0,  # It says outright that it is meant to last.
    r"(?i)\b(?:can|could) always\b": -3.0,  # An option.
    r":$": -3.0,  # It only introduces something.
    r"(?i)^so,? .*\b(?:then|right)\W*$": -3.0,  # A question without its mark.
    r"(?i)^(?:if|when) (?:the|an?) (?:\w+ ){1,3}(?:is|are|has)\b.*\b(?:return|show|throw)": -3.0,
    r"\b[a-z]+[A-Z]\w+|\w\(\)": -0.5,  # A name in the code at hand.
}

_PRONOUN = re.compile(
    r"(?i)\b(?:it|them|they)\b(?!(?:'s| is) (?:\w+ ){1,2}(?:to|that)\b)"
    r"|(?<!sure )(?<!check )(?<!verify )(?<!assume )(?<!remember )(?<!so )"
    r"\b(?:that|this|these|those)\b"
    r"(?! (?:whole |entire )?(?:project|repo|repository|codebase|machine|team)\b)"
)
_WORDS_THAT_NAME_NOTHING = frozenset(
    """again always anything avoid be by can do doing don't ever for from going have i in like make
    me must need never no not now of on only please remember should stop sure to try want we with
    you""".split()
)
_WORDS_BEFORE_A_PRONOUN = 2
"""A verb and a noun, which the pronoun can then stand for."""


def weight_of_message(message: UserMessage) -> float:
    """Return what to add to the score of each of a message's sentences."""
    weight = _FOR_A_CORRECTION if message.channel in _CORRECTING_CHANNELS else 0
    if len(message.text) > _LONG_MESSAGE:
        weight += _FOR_A_LONG_MESSAGE
    if len(_LIST_ITEM.findall(message.text)) > 1:
        weight += _FOR_A_LIST
    if _REVIEW.search(message.text):
        weight += _FOR_A_REVIEW
    return weight


def weight_of_marks(sentence: str) -> float:
    """Return what to add to a sentence's score for signs that it will, or will not, last."""
    return sum(weight for mark, weight in _MARKS_OF_SENTENCES.items() if re.search(mark, sentence))


def stands_alone(text: str) -> bool:
    """Return whether a text could be a rule as it is: no question, and no "it" that points away."""
    if text.endswith("?"):
        return False
    pronoun = _PRONOUN.search(text)
    if not pronoun:
        return True
    before = re.findall(r"[\w']+", text[: pronoun.start()].lower().replace("’", "'"))
    naming = [word for word in before if word not in _WORDS_THAT_NAME_NOTHING]
    return len(naming) >= _WORDS_BEFORE_A_PRONOUN
