"""Cut a message into the sentences that the owner wrote, leaving out what was pasted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, pairwise

_LONG_MESSAGE = 2000
_LONG_PARAGRAPH = 700
_LONGEST_HALF = 150
_MOST_SENTENCES = 40
_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)", re.DOTALL)
_INTRODUCES_PASTE = re.compile(
    r"(?i)(?:\b(?:says?|said|wrote|reads|pasted?|copied|output|error|logs?|trace|response|reply"
    r"|email|article|readme|docs?|file|contents?|text|comments?|review|issue|ticket|message)"
    r"|\b(?:summari[sz]e|translate|proofread|rewrite|review|from|got|get|see|found)\b[^:\n]{0,60})"
    r":[ \t]*\n"
)
_HEADING = re.compile(r"^#{1,6} \S", re.MULTILINE)
_NOT_PROSE = re.compile(
    r"""(?ix) ^(?:\ {4}|\t)(?!\s*[-*]\ )
    | ^\s*(?: [>|$❯⎿⏺●✗✘×{}] | // | /\* | \#{1,6}\ | \+ | \[?\d{2,4}[-:/]\d\d | \d+\s*[|→]
      | \[(?:warn|error|info|debug)
      | (?:\w*(?:error|warning|exception)|warn|hint|fatal)(?::|\ \w*\d)
      | npm\ (?:err|warn) | at\ \S+\ \( | \S+[:(]\d+[:,]\d+ )
    | [{};]\s*$(?<![a-z];)"""
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+(?:\[.\]\s+)?")
_BREAK = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?][\"”)]))(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<!vs\.)(?<! \.)\s+"
    r"|(?<=[a-z]{3}[.!?])(?=I[ '])"
)
_BAN = re.compile(r"(?i)\b(?:never|don['’]?t|do not|stop|avoid) (?:ever )?(?:us|run|call)")
_CHOICE = re.compile(r"(?i)(?:always |just |we |please )?use \S+(?: \S+){0,3}?(?:[.!]+(?: |$)|$)")
_NOT_THE_OTHER = re.compile(r"(?i)(?:not|(?:never|don['’]?t|do not)(?: use| run)?) \S+( \S+)?$")
_POINTS_BACK = re.compile(
    r"(?i)(?:please )?(?:never|always|don['’]?t(?: ever)?|do not|stop)"
    r" do(?:ing)? (?:that|this|it)\b"
)
_FILLER = re.compile(
    r"(?i)^(?:@\S+\s+|(?:no+|nope|yes|yeah|ok(?:ay)?|wait|hey|again|actually|great|good|thanks|ugh"
    r"|well|oh|btw|fyi|note|important|remember|stop)\s*(?:[,:!;]|\s[-–—]|—)+\s*"
    r"|(?:and|but|so|also|please|pls|ok|btw)\b,?\s+|(?:remember|note) that\s+"
    r"|(?:i(?:'ve| have)? (?:already )?told you(?: before| already)?|for the last time)[,:]\s+"
    r"|(?:from now on|going forward|in (?:the )?future),?\s+)+"
)


def sentences(message: str) -> list[str]:
    """Return the sentences that the owner typed in a message, each exactly as written."""
    parts = []
    for line in _without_pasted_text(message).split("\n"):
        if len(line) < _LONG_MESSAGE and not _NOT_PROSE.search(line):
            parts += _in_line(_BULLET.sub("", line).strip())
    whole = (part for part in parts if len(part.split()) > 1 and len(part) < _LONG_PARAGRAPH)
    return list(islice(whole, _MOST_SENTENCES))


def _in_line(line: str) -> list[str]:
    """Split a line into sentences. One that only completes the previous one stays with it."""
    starts = [0]
    for gap in _BREAK.finditer(line):
        before, after = line[starts[-1] : gap.start()], line[gap.end() :]
        completes_previous = (
            (_BAN.search(before) and _CHOICE.match(after))  # "Never use npm. Use pnpm."
            or (_CHOICE.match(_FILLER.sub("", before)) and _NOT_THE_OTHER.match(after))
            or _POINTS_BACK.match(after)  # "You pushed to main. Never do that."
        )
        if not completes_previous or len(before) > _LONGEST_HALF:
            starts.append(gap.end())
    return [line[start:end].strip() for start, end in pairwise([*starts, len(line)])]


def around(parts: Sequence[str], number: int) -> str:
    """Return sentence `number` with context: the whole message if short, or its neighbours."""
    whole = " ".join(parts)
    if len(whole) <= _LONG_PARAGRAPH:
        return whole
    near = " ".join(parts[max(number - 1, 0) : number + 2])
    return near if len(near) <= _LONG_PARAGRAPH else parts[number]


def _without_pasted_text(message: str) -> str:
    """Return the part of a message that was probably typed rather than pasted.

    People type before and after what they paste, and seldom type at length.
    """
    text = _FENCED.sub("\n\n", message).strip()
    if paste := _INTRODUCES_PASTE.search(text):
        follows = message.partition(paste[0])[2].lstrip()
        if not follows.startswith(("```", "~~~", '"""', ">")):  # Else it is clear where it ends.
            return text[: paste.end()]
    if heading := _HEADING.search(text):
        text = text[: heading.start()]
    if len(text) <= _LONG_MESSAGE:
        return text
    paragraphs = text.split("\n\n")
    ends = (paragraphs[0], paragraphs[-1])
    return "\n".join(paragraph for paragraph in ends if len(paragraph) < _LONG_PARAGRAPH)


def as_rule(sentence: str) -> str:
    """Return the sentence as a rule's text: tidied, and without openers such as "No, please"."""
    from byheart.model.item import MAX_SHOWN  # Slow, and the hook cuts sentences at a prompt.

    text = " ".join(sentence.replace("**", "").split())
    text = _FILLER.sub("", text).rstrip(" .!,:;") or text
    first = text.split(" ", 1)[0]
    if first.replace("'", "").rstrip(",").isalpha() and first.islower():
        text = text[0].upper() + text[1:]
    text += "" if text.endswith("?") else "."
    if len(text) <= MAX_SHOWN:
        return text
    cut = max(text.rfind(" ", 0, MAX_SHOWN - 1), MAX_SHOWN // 2)
    return f"{text[:cut]}…\n\n{text}"
