"""What must never be stored: credentials, and phrases that the owner has named."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator

from byheart.model.passwords import JARGON, Span, possible_passwords
from byheart.model.scope import fold
from byheart.model.secret_shapes import TOKENS, may_hold_secret

_ASSIGNED_CUES = ("passw", "passphrase", "secret", "token", "key", "bearer ")
_URL_PASSWORD = re.compile(r"://([^\s:/@]{0,100}):([^\s/@]{3,200})@")
_ASSIGNED = re.compile(
    r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)"
    r"""["']?(?:\s?[:=]\s?| is )["'`]?([^\s"'`,;]{8,200})|bearer ([\w.~+/=-]{20,})"""
)
_PLACEHOLDER = re.compile(
    r"[$<{%*\[(]|\.\.\.|xxx|abc123|your|example|changeme|redacted|^(?:pass(?:word)?|secret|pwd)$",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Z0-9]+(?:_[A-Z0-9]+)+|[a-z]+(?:[-./_][A-Za-z]+\d{0,3})+|[~./].*|.*://.*")
_PHRASE_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_\u3040-\u9fff\uac00-\ud7af]+")


def _lowered(text: str) -> str:
    """Return a text with its ASCII letters in lower case. Unlike `lower`, it keeps the length."""
    return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def _credentials(text: str, lowered: str) -> Iterator[tuple[str, Span]]:
    """Yield each credential in a text as its sort, such as "an API key", and its span."""
    for sort, (cues, pattern) in TOKENS.items():
        if any(cue in lowered for cue in cues):
            if sort == "a private key":  # The key itself follows its header.
                pattern += r"(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\Z)"
            for match in re.finditer(pattern, text):
                yield sort, match.span()
    for match in _URL_PASSWORD.finditer(text):
        if match[2] != match[1] and not _PLACEHOLDER.search(match[2]):
            yield "a password in a URL", match.span(2)
    if not any(cue in lowered for cue in _ASSIGNED_CUES):
        return
    for match in _ASSIGNED.finditer(lowered):
        group = match.lastindex or 1
        value = text[match.start(group) : match.end(group)].rstrip(".")
        has_digits_and_letters = re.search(r"\d", value) and re.search(r"[A-Za-z]{2}", value)
        harmless = _PLACEHOLDER.search(value) or _NAME.fullmatch(value) or JARGON.fullmatch(value)
        if has_digits_and_letters and not harmless:
            yield "a password or token", match.span(group)


def find_credential(text: str) -> str | None:
    """Return the sort of the first credential in a text, such as "an API key", or None."""
    return next((sort for sort, _ in _credentials(text, _lowered(text))), None)


def redact(text: str) -> str:
    """Return a text with `[redacted]` in place of each credential and each possible password.

    This is for text that byheart copies on its own, where a lost word costs less than a leak.
    """
    if not may_hold_secret(text):
        return text
    lowered = _lowered(text)
    certain = (span for _, span in _credentials(text, lowered))
    return _without(text, [*certain, *possible_passwords(text, lowered)])


def redact_credentials(text: str) -> str:
    """Return a text with `[redacted]` in place of only what `find_credential` finds."""
    while spans := [span for _, span in _credentials(text, _lowered(text))]:
        text = _without(text, spans)
    return text


def _without(text: str, spans: Iterable[Span]) -> str:
    """Return a text with `[redacted]` in place of each span. Those that overlap count as one."""
    parts = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            parts += [text[position:start], "[redacted]"]
        position = max(position, end)
    return "".join([*parts, text[position:]])


def seal(phrase: str) -> str | None:
    """Return a salted hash that recognises a phrase without revealing it, or None if wordless."""
    words = _PHRASE_WORD.findall(fold(phrase))
    salt = os.urandom(8).hex()
    return f"sha256:{len(words)}:{salt}:{_hash(salt, words)}" if words else None


def is_sealed(value: str) -> bool:
    """Whether a value is a hash that `seal` made."""
    return bool(re.fullmatch(r"sha256:\d{1,4}:[0-9a-f]{16}:[0-9a-f]{64}", value))


def is_seal_of(phrase: str, sealed: str) -> bool:
    """Whether `seal` made this hash of exactly this phrase."""
    if not is_sealed(sealed):
        return False
    _, _, salt, wanted = sealed.split(":")
    return _hash(salt, _PHRASE_WORD.findall(fold(phrase))) == wanted


def holds_phrase(text: str, sealed: str) -> bool:
    """Whether the text has the phrase's words in a row, whatever their case and punctuation."""
    if not is_sealed(sealed):  # Someone typed the phrase itself into the rule.
        return fold(sealed) in fold(text)
    _, size, salt, wanted = sealed.split(":")
    words = _PHRASE_WORD.findall(fold(text))
    runs = (words[i : i + int(size)] for i in range(len(words) - int(size) + 1))
    return any(_hash(salt, run) == wanted for run in runs)


def _hash(salt: str, words: list[str]) -> str:
    return hashlib.sha256(f"{salt}{' '.join(words)}".encode()).hexdigest()
