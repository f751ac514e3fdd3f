"""Turn a piece of code or a word that a rule bans into a regular expression that finds it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce import places
from byheart.enforce.candidate import Candidate
from byheart.enforce.directives import Directive
from byheart.enforce.spans import Span

NOT_IN_A_COMMENT = r"^(?!\s*(?:#\s|//|/?\*)).*"
"""Put before a pattern, it passes over the lines that are comments."""

_NOT_PROSE = {"except_paths": places.PROSE}
_LIBRARIES = frozenset(
    "axios lodash underscore moment jquery enzyme requests httpx urllib unittest pandas pickle "
    "argparse anyhow chrono".split()
)
_FUNCTIONS = frozenset(
    "fetch eval exec alert confirm sleep dd dump die printf sprintf strcpy strncpy strcat strncat "
    "gets scanf atoi malloc calloc realloc alloca memcpy getattr hasattr setattr println".split()
)
_IMPORT = (
    r"""(?:\b(?:import|from|require|use|using|include)\b[ (<]*|^\s*(?:\w+ )?(?="))["']?"""
    r"(?:[\w-]+\.\w+/[\w.-]+/)?"  # Go names a package by its address.
)
"""Matches what comes before a package's name in an import, in most languages."""
_CALL = re.compile(r"(?P<name>new \w+|[\w$.:>!?-]*[\w!?])\((?:\.\.\.|…)?\);?")
"""A call with its arguments left out: `fetch()`, `new Date(...)`."""
_GENERIC_TYPE = re.compile(
    r"(?P<name>[\w.]+[\[<])(?:[A-Z]|\.\.\.|…|str|int|string)(?:, ?\w+)?[\]>]"
)
"""A type whose parameter stands for any: `Optional[T]`, `Array<string>`."""
_TAG = re.compile(r"(?P<name><[A-Za-z][\w.-]*) ?/?>")
_WILDCARD = re.compile(r"(\.\.\.|…|(?<=[\w.-])\*$|(?<=[_-])\*|\s+)")
"""The parts of some code that are not matched as written: `...`, `*` and spaces."""
_ANY_NAME = re.compile(r"(?<![\w.\\/-])(?:[fF]oo|[bB]ar|[bB]az|Thing|X|Y)(?![\w/-])")
"""A name in an example that stands for any other."""
_ONE_CASE = re.compile(
    r"""\(.*["'].*\)|.{45}|\w!?[(\[](?:[a-z]|value|condition|expr|data|obj|item|arr)[,)\]]"""
    r"|\b(?:func|fn|arr|obj)[.(]"
)
"""Code with made-up values or names in it, which shows a form that no literal can find."""
_SOURCE_FILE = re.compile(
    r"[\w.-]+(?:/[\w.-]+)+\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|cs|php)"
)
_ABOUT_NAMES = re.compile(
    r"(?i)\bnam(?:es?|ing)\b|(?:camel|pascal|snake|kebab|lower|upper|title)[_ -]?case\b"
    r"|\bprefix|\bsuffix|\babbreviat"
)
_ABOUT_WORDS = re.compile(r"(?i)\b(?:words?|terms?|phrases?|terminology|vocabulary|say|spell\w*)\b")
_NOT_ABOUT_FILES = re.compile(
    r"(?i)\bcommits:|\b(?:commit messages?|branch names?|in (?:replies|chat)|PR \w+|PRs)\b"
)
_QUOTED_CODE = re.compile(r"[_(.]\w|\(\)|^use (?:client|server|strict)$")
"""What shows that a quotation is code, as in "os.path" or "use client"."""
_MEMBER_OR_PACKAGE = re.compile(r"\.\w+|[a-z]+(?:\.(?:com|org|io))?(?:/[\w-]+)+")
"""Code that has the shape of a path: `.only`, `io/ioutil`."""
_PLAIN_WORD = re.compile(r"\.?[A-Za-z][a-z]*|[A-Z]{1,4}|'[a-z]+'")
_HAS_PLACEHOLDER = re.compile(r"\b[a-c] (?:as|from)\b|\{\} \w|^@(?:mention|name)")
"""Code with a stand-in for any name: `a as b`, `@mention`."""


def code_check(span: Span, directive: Directive, place: places.Place) -> Candidate | None:
    """Return the check that stops a write from adding a span, or None if it is no text to ban."""
    if span.is_quotation and not _QUOTED_CODE.search(span.text):
        return _word_check(span, directive, place)
    if not _is_text_to_ban(span, place):
        return None
    others = [other for other in directive.spans_around if other != span]
    is_word = _PLAIN_WORD.fullmatch(span.text)
    word_pattern = _pattern_of_word(span.text, directive) if is_word else None
    pattern = _sparing(others, span, word_pattern or _pattern(span.text))
    is_comment = span.text.startswith(("#", "//", "/*", "@"))
    candidate = Candidate(
        {"forbid_pattern": [pattern if is_comment else NOT_IN_A_COMMENT + pattern]}
    )
    if re.search(pattern, span.text):
        candidate = candidate.adding({"must_stop": [span.text]})
    paths = place.paths or places.paths_of_heading(directive)
    candidate = place.limit(candidate.adding({"paths": paths} if paths else _NOT_PROSE))
    # The file that holds the replacement is where the banned code is still needed.
    homes = [other.as_glob() for other in others if _SOURCE_FILE.fullmatch(other.text)]
    if homes := [home for home in homes if home not in paths]:
        candidate = candidate.adding({"except_paths": [*candidate.values("except_paths"), *homes]})
    if is_word and not word_pattern:
        candidate = candidate.doubting(f"`{span.text}` is a word that other code may well use.")
    return candidate.doubting(*_doubts(span, pattern, directive, others))


def _is_text_to_ban(span: Span, place: places.Place) -> bool:
    """Return whether a span is text to look for in files, and not a file or mere punctuation."""
    is_file = span.is_path and not _MEMBER_OR_PACKAGE.fullmatch(span.text)
    is_in_one_file = len(place.paths) == 1 and "*" not in place.paths[0]  # As in `.gitignore`.
    if is_file and not is_in_one_file:
        return False
    return len(re.findall(r"[^\W_]", span.text)) >= 2


def _sparing(others: list[Span], span: Span, pattern: str) -> str:
    """Return a span's pattern, narrowed to pass over the longer forms that the rule also names."""
    if span.text.endswith("()") and any(re.search(pattern, other.text) for other in others):
        pattern += r"\)"  # "`now(UTC)`, not `now()`" is about the call with no arguments.
    if any(other.text.startswith(f"{span.text}/") for other in others):
        pattern += "(?!/)"  # "`kit/button`, not `kit`" is about the package itself.
    return pattern


def _doubts(span: Span, pattern: str, directive: Directive, others: list[Span]) -> Iterator[str]:
    """Yield each reason why a span's pattern may not find what the rule means to ban."""
    if directive.is_contrast and _ABOUT_NAMES.search(directive.whole_text):
        yield f"`{span.text}` may be only an example of a bad name."
    has_wildcard = re.search(r"\.\.\.|…|\\w", span.text + pattern)
    is_elaborate = len(span.text.split()) > 4 and not has_wildcard
    may_be_an_example = directive.is_contrast or "like §" in directive.words
    is_prose = re.match(r"(?://|#) [A-Z][a-z]", span.text)  # A comment such as `// Set it up`.
    if is_elaborate or is_prose or (may_be_an_example and _ONE_CASE.search(span.text)):
        yield f"`{span.text}` may be only an example."
    if _HAS_PLACEHOLDER.search(span.text):
        yield f"`{span.text}` may stand for many things."
    is_a_variable = span.text.isupper() and "environment var" in directive.whole_text
    if is_a_variable or _NOT_ABOUT_FILES.search(directive.whole_text):
        yield "The rule may not be about what is written to files."
    for other in others:
        if re.search(pattern, other.text):
            yield f"It would also stop `{other.text}`."


def import_check(span: Span, directive: Directive, place: places.Place) -> Candidate:
    """Return the check that stops a write from importing a package, or anything in a folder."""
    is_folder = span.text.endswith(("/", "*")) and not re.match(r"@\w", span.text)
    name = re.sub(r"^(?:\./|src/|@/|~/)", "", span.text).rstrip("/*")
    escaped = re.escape(name).replace("/", "[/.]").replace(r"\-", "-")
    others = directive.spans_around
    # "Import from `lib/button`, never from `lib`" bans the package itself, and not its parts.
    is_only_the_top = any(other.text.startswith(f"{span.text}/") for other in others)
    start = r"(?:[\w@~./:-]*[/.:])?" if is_folder else ""
    end = r"""["']""" if is_only_the_top else r"(?![\w-])"
    candidate = Candidate({"forbid_pattern": [f"{NOT_IN_A_COMMENT}{_IMPORT}{start}{escaped}{end}"]})
    paths = place.paths or places.paths_of_heading(directive)
    candidate = place.limit(candidate.adding({"paths": paths} if paths else _NOT_PROSE))
    if is_folder and not (paths or place.except_paths):
        return candidate.doubting("The rule does not say which files may import it.")
    return candidate


def message_check(span: Span, texts: list[str]) -> Candidate | None:
    """Return the check that keeps a span out of messages, or None if it is only a placeholder."""
    if span.is_flag or span.is_command or re.search(r"NNN|XXX|<\w+>|^@\w+$", span.text):
        return None
    text = re.sub(r"(?i)(?<=^signed-off-by):.*", "", span.text)  # Whoever it names.
    return Candidate({"text_of": texts, "forbid_pattern": [f"(?i){_pattern(text)}"]})


def _pattern_of_word(word: str, directive: Directive) -> str | None:
    """Return the pattern for a plain word that is known to be a library or a function, or None."""
    words = directive.words.lower()
    if word in _LIBRARIES or re.search(r"^import\b|\b(?:library|package|module|crate)\b", words):
        return rf"{_IMPORT}{word}(?![\w-])"
    says_use = "use" in f"{words} {directive.earlier.lower()}".split()
    if word[0].isupper() and len(word) > 2 and says_use:
        return rf"""(?<![\w."'-]){word}(?=[.(\[<\]>,;)]| [=|]|$)"""  # A class, and no prose.
    if word.islower() and re.search(r"\d classes$", words):
        return rf"\b{word} (?:\w+ )?class\b"
    if word in _FUNCTIONS or re.search(r"^call\b|\b(?:function|method|calls)\b", words):
        return _pattern(f"{word}()")
    return None


def _word_check(span: Span, directive: Directive, place: places.Place) -> Candidate | None:
    """Return the check on a word in quotation marks, if the rule is about which words to use."""
    if not _ABOUT_WORDS.search(directive.whole_text) or "comments" in directive.words:
        return None
    if len(span.text.split()) > 3:
        return None  # So much is something said to the user, and no term.
    pattern = "(?i)" + _bounded(re.escape(span.text).replace("\\ ", " "), span.text)
    candidate = place.limit(Candidate({"forbid_pattern": [pattern], "paths": places.PROSE}))
    if _NOT_ABOUT_FILES.search(directive.whole_text):
        return candidate.doubting("The rule may not be about what is written to files.")
    return candidate


def _pattern(code: str) -> str:
    """Return a regular expression for some code, in which `()` and `...` stand for anything."""
    if call := _CALL.fullmatch(code):
        name = call["name"]
        if name.startswith("new "):
            return rf"\b{name}\("
        start = r"\b" if name[0].isalnum() else ""
        if name.isalpha() and name.islower():
            # A plain `fetch()` is the function, and `client.fetch()` is something else.
            start = r"(?<![\w.>:$])"
        return rf"{start}{re.escape(name)}\("
    if generic := _GENERIC_TYPE.fullmatch(code):
        return r"\b" + re.escape(generic["name"])
    if tag := _TAG.fullmatch(code):
        return re.escape(tag["name"]) + r"(?![\w.-])"
    code = re.sub(r"(?<=.{12})(?:\.\.\.|…)[)}\];]*$", "", code).rstrip()  # The rest may span lines.
    # `#[allow()]` and `sleep(seconds:)` stand for any such attribute or call.
    code = re.sub(r"(?<=\()\)\]$|(?<=:)\)$", "", code)
    parts = []
    for part in filter(None, _WILDCARD.split(code)):
        if part.isspace():
            parts.append(r"\s*" if not code.replace(" ", "").isalnum() else r"\s+")
        elif part == "*" and " " not in code:
            parts.append(r"[\w-]+")
        else:
            literal = _ANY_NAME.sub(r"\\w+", re.escape(part)) if " " in code else re.escape(part)
            parts.append(".*" if part in ("...", "…") else literal)
    return _bounded("".join(parts).replace(r"\-", "-"), code)


def _bounded(pattern: str, text: str) -> str:
    """Return a pattern that does not match in the middle of a longer name."""
    start = r"\b" if re.match(r"\w", text) else ""
    end = r"\b" if text[-1].isalnum() else ""
    if re.fullmatch(r"[a-z]+:", text):  # A prefix such as `dark:`, and not a key.
        end = r"(?=\S)"
    return start + pattern + end
