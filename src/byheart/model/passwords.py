"""Find what may be a password by where it stands: after a name, a flag or a header.

This errs towards finding too much. It is for text that byheart copies, never for refusing a write.
Every search takes time in proportion to the text's length.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.model.secret_shapes import COMMANDS, NAME_PARTS, PHRASES, VALUE

Span = tuple[int, int]

_REST_OF_COMMAND = r"""(?:"[^"\n]*+"|'[^'\n]*+'|\\\n|[^\n;|&])*+"""
_AFTER_NAME_PART = (
    r"""(?P<rest>[\w-]{0,40}+)(?:\\?["']\]?|\*\*|`)?+"""
    r"(?P<separator>[ \t]*+(?::=|=>|[:=](?![=:]))(?:\*\*)?[ \t]*+"
    r"|(?: (?:for|of|on|to)(?: [\w.@-]++){1,3}?)? (?:is|was):? ++"
    r"|(?: ++\\\n)?[ \t]++(?![\s-]))"
)
_NAME_START = re.compile(r"[\w-]*\Z")
_PASSWORD_NAME = r"pass(?:word|wd|phrase|code)|(?<!by)(?<!com)(?:pass|pwd?)(?![a-z])"
_SECRET_NAME = re.compile(
    rf"(?:{_PASSWORD_NAME}|secret|token|credentials?|(?<![a-z])auth"
    r"|(?:api|access|account|secret|private|[a-z][_-])key)(?![a-z])"
)
_NAMES_SOMETHING_ELSE = re.compile(
    r"^-*no-|[_-](?:file|path|dir|url|uri|name|id|count|length|limit|type|stdin|env|header)$"
    r"|(?:with-token|(?:primary|foreign|sort|cache|public)[_-]key)$"
)
_STAND_IN = re.compile(
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+)|\$[({].*|<[\w -]+>?|\{\{.*|%\w+%|\[redacted\].*|[\W_]*"
    r"|(?i:true|false|null|none|undefined|str|string|basic|bearer)|(?:process\.env|os\.environ).*"
)
_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)(?:[-'/._]+(?:[A-Z]?[a-z]+|[A-Z]+))*")
JARGON = re.compile(
    r"(?:(?:base|sha|md|argon|pbkdf|aes|utf|hs|rs|es|ed|oauth|uuidv?)-?\d{1,5}(?:id|url|sum)?"
    r"|\d{1,4}-?(?:bit|byte|digit|char|character)s?)(?:-[a-z]+)*",
    re.IGNORECASE,
)
"""As in "the token is base64-encoded"."""
_SENTENCE_WORD = re.compile(
    r"(?i:an?|the|to|as|at|by|in|into|on|of|for|from|with|without|via|and|or|but|so|if|is|are|was"
    r"|not|no|when|unless|before|after|instead|it|that|this|here|there|again|first|too|always|never"
    r"|use|see|ask|must|should|can|will|does|flags?|options?|arguments?|wrong|right|correct|empty"
    r"|blank|invalid|missing|optional|safe|weak|stored|required|needed|rotated|changed|expired"
    r"|hashed|logged|set|unset|kept|passed|used|directly|explicitly|only|anywhere|every|each)"
)
"""What follows `--password` in a sentence about that flag."""


def possible_passwords(text: str, lowered: str) -> Iterator[Span]:
    """Yield the span of each. `lowered` is the text with its ASCII letters in lower case."""
    for part in NAME_PARTS:
        if part in lowered:
            yield from _after_names(text, lowered, part)
    for cues, pattern in COMMANDS.items():
        for cue in cues:
            if cue in lowered:
                yield from _in_commands(text, lowered, cue, pattern)
    for cues, pattern in PHRASES.items():
        if any(cue in lowered for cue in cues):
            for match in re.finditer(pattern, text):
                yield from _unless_stand_in(text, match.span(match.lastindex or 0))


def _in_commands(text: str, lowered: str, cue: str, pattern: str) -> Iterator[Span]:
    """Yield the secrets in the arguments of each command that starts with `cue`."""
    for command in re.finditer(re.escape(cue) + _REST_OF_COMMAND, lowered):
        offset = command.start()
        for match in re.finditer(pattern, text[offset : command.end()]):
            start, end = match.span(match.lastindex or 0)
            start += offset
            end += offset
            stands_apart = text[start - 1] == " "
            if not (stands_apart and _SENTENCE_WORD.fullmatch(text[start:end].rstrip(".,"))):
                yield from _unless_stand_in(text, (start, end))


def _after_names(text: str, lowered: str, part: str) -> Iterator[Span]:
    """Yield the values that are given to the names of secrets which have `part` in them."""
    value_pattern = re.compile(VALUE)
    read_up_to = 0
    for match in re.finditer(part + _AFTER_NAME_PART, lowered):
        if match.start() < read_up_to:
            continue
        before = _NAME_START.search(text, max(match.start() - 30, 0), match.start())
        written_name = text[before.start() if before else match.start() : match.end("rest")]
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written_name).lower()
        if not _SECRET_NAME.search(name) or _NAMES_SOMETHING_ELSE.search(name):
            continue
        if not (value := value_pattern.match(text, match.end())):
            continue
        if _is_given_as_secret(name, match["separator"], value):
            read_up_to = value.end()
            yield from _unless_stand_in(text, value.span())
        elif len(value[0]) > 100:
            read_up_to = value.end()


def _is_given_as_secret(name: str, separator: str, value: re.Match[str]) -> bool:
    """Return whether what follows a secret's name is its value, and not more of a sentence."""
    is_password = re.search(_PASSWORD_NAME, name) is not None
    is_plain_word = name.isalpha()
    bare = value[0].strip("`").rstrip(".,:!?)")
    if separator == "=":
        return True
    if value[0].startswith(('"', "'", '\\"')):
        return name != "pass" or bool(separator.strip())
    if _SENTENCE_WORD.fullmatch(bare) or JARGON.fullmatch(bare):
        return False
    if name.startswith("-"):
        return True
    if not separator.strip():  # As in "log in with the password hunter2".
        is_verb = name in ("pass", "auth")
        return not is_verb and "://" not in bare and _has_digits_and_letters(bare)
    if _has_digits_and_letters(bare):
        return True
    if separator.strip().endswith(("is", "was")):
        next_character = value.string[value.end() : value.end() + 1]
        ends_clause = bare != value[0] or next_character in ("", "\n", ";")
        ends_clause |= value.string.startswith((" and ", " so ", " for "), value.end())
        return is_password and (ends_clause or not _WORD.fullmatch(bare))
    return is_password or not is_plain_word or (len(bare) >= 16 and bare.isalnum())


def _has_digits_and_letters(value: str) -> bool:
    return len(value) >= 6 and bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _unless_stand_in(text: str, span: Span) -> Iterator[Span]:
    """Yield a value's span less its quotes and punctuation, unless it is a variable or the like."""
    start, end = span
    written = text[start:end]
    if quote := re.match(r"""\\?"|['`]""", written):
        start += quote.end()
        value = written[quote.end() :].removesuffix(quote[0])
    else:
        value = written.rstrip(".,)")
    if not _STAND_IN.fullmatch(value):
        yield start, start + len(value)
