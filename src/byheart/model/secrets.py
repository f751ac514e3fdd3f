"""What must never be stored: credentials, and phrases that the owner has named."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator

from byheart.model.scope import fold

_TOKENS = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY",
    "an AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "a Slack token": r"\bxox[abeprs]-[\w-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "a Stripe key": r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "an API key": r"\bsk-(?:ant-|proj-|(?=[\w-]{0,80}[A-Za-z0-9]{20}))[\w-]{20,}",
    "a registry token": r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,})",
    "a byheart token": r"\bbyh_\d+_[0-9a-f]{8}_[0-9a-f]{48}",
    "a SendGrid key": r"\bSG\.[\w-]{20,}\.[\w-]{20,}",
    "a signed token": r"(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
}
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _TOKENS.values()))
_URL_PASSWORD = re.compile(r"://([^\s:/@]{0,100}):([^\s/@]{3,200})@")
_ASSIGNED = re.compile(
    r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)"
    r"""["']?(?:\s?[:=]\s?| is )["'`]?([^\s"'`,;]{8,200})|bearer ([\w.~+/=-]{20,})""",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"[$<{%*\[(]|\.\.\.|xxx|abc123|your|example|changeme|redacted|^(?:pass(?:word)?|secret|pwd)$",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Z0-9]+(?:_[A-Z0-9]+)+|[a-z]+(?:[-./_][A-Za-z]+\d{0,3})+|[~./].*|.*://.*")
_JARGON = re.compile(
    r"(?:(?:base|sha|md|argon|pbkdf|aes|utf|hs|rs|es|ed|oauth|uuidv?)-?\d{1,5}(?:id|url|sum)?"
    r"|\d{1,4}-?(?:bit|byte|digit|char|character)s?)(?:-[a-z]+)*",
    re.IGNORECASE,
)
"""As in "the token is base64-encoded"."""
_PHRASE_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_\u3040-\u9fff\uac00-\ud7af]+")


def _credentials(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each credential in a text as its sort, such as "an API key", and its span."""
    for match in _TOKEN.finditer(text):
        yield list(_TOKENS)[(match.lastindex or 1) - 1], match.span()
    for match in _URL_PASSWORD.finditer(text):
        if match[2] != match[1] and not _PLACEHOLDER.search(match[2]):
            yield "a password in a URL", match.span(2)
    for match in _ASSIGNED.finditer(text):
        group = match.lastindex or 1
        value = match[group].rstrip(".")
        has_digits_and_letters = re.search(r"\d", value) and re.search(r"[A-Za-z]{2}", value)
        harmless = _PLACEHOLDER.search(value) or _NAME.fullmatch(value) or _JARGON.fullmatch(value)
        if has_digits_and_letters and not harmless:
            yield "a password or token", match.span(group)


def find_credential(text: str) -> str | None:
    """Return the sort of the first credential in a text, such as "an API key", or None."""
    return next((sort for sort, _ in _credentials(text)), None)


def redact(text: str) -> str:
    """Return a text with `[redacted]` in place of each credential."""
    while credential := next(_credentials(text), None):
        sort, (start, end) = credential
        rest = "" if sort == "a private key" else text[end:]  # Only a key's header is matched.
        text = f"{text[:start]}[redacted]{rest}"
    return text


def seal(phrase: str) -> str | None:
    """Return a salted hash that recognises a phrase without revealing it, or None if wordless."""
    words = _PHRASE_WORD.findall(fold(phrase))
    salt = os.urandom(8).hex()
    return f"sha256:{len(words)}:{salt}:{_hash(salt, words)}" if words else None


def is_sealed(value: str) -> bool:
    """Whether a value is a hash that `seal` made."""
    return bool(re.fullmatch(r"sha256:\d{1,4}:[0-9a-f]{16}:[0-9a-f]{64}", value))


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
