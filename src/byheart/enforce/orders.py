"""Build the check for an order that spells out a flag, a header, a text or a place."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce import places
from byheart.enforce.candidate import Candidate
from byheart.enforce.code_patterns import code_check
from byheart.enforce.directives import Directive
from byheart.enforce.messages import required_trailer
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK, Span

_CONDITION = re.compile(r"(?i)\b(?:if|when|whenever|unless|only|optional\w*|may|can|except)\b.*")
"""A phrase that makes an order hold only sometimes, such as "if it is large"."""
_FIRM = re.compile(
    r"(?i)\b(?:always|must|should|every|all|required|compulsory|mandatory|whenever)\b"
)
"""A word by which an order holds every time."""
_AROUND_FLAGS = frozenset(
    "always must should every all each any required you the a an use add pass include run call "
    "invoke give be is are passed flag flags option argument command commands with to for on in "
    "compulsory mandatory when whenever running using calling invoking make sure please takes "
    "explicit and or here this repo project".split()
)
"""The words that do not narrow an order such as "always pass `-x` to `pytest`"."""
_REASON = re.compile(r",? \b(?:so|which|because|to (?:avoid|prevent|ensure|keep))\b.*")
_ALWAYS_THIS_LINE = re.compile(rf"(?i)(?:you )?(?:must |always )+(?:use|run) {MARK}")
"""An order that spells out a command with its flags: "always run `npm ci --offline`"."""
_ONLY_IN = re.compile(
    rf"(?i)(?:only (?:use|call|import|access|read) (?P<first>{MARK})"
    rf"|(?:use |call |import |access |read )?(?P<second>{MARK})(?: (?:is|are|may|must|should|can))?"
    r"(?: (?:allowed|permitted|(?:be )?\w+ed))? only(?: (?:allowed|permitted|(?:be )?\w+ed))?)"
    r" (?:in|inside|within|from|under) (?P<place>.+)"
)
"""An order such as "only call `x` in `y/`" or "`x` is allowed only in tests"."""
_WRAPPING = re.compile(
    r"(?i)\bprefix (?P<prefixed>.+?) with |\b(?:put|add) .+ (?:in front of|before) (?P<after>.+)"
    r"|\b(?:always|must) (?:be )?run (?P<run>.+?) (?:through|via|with|using) §"
)
"""An order to run one program through another: "prefix nx with `pnpm`"."""
_SUBCOMMANDS = ("run", "exec", "test", "build", "install", "lint", "check", "add", "commit")
"""Words that follow a wrapper, and are no programs."""
_NODE_RUNNERS = ("npx", "npm exec", "pnpm", "pnpm exec", "yarn", "bun", "bunx")
_ALL_FILES = re.compile(
    r"(?i)\b(?:(?:all|every|each|any|new|newly|created|added|you create an?) )+"
    rf"(?P<kind>(?:[^\s,]+ ){{0,2}}?)files?\b(?: (?:in|under) (?P<folder>{MARK})"
    rf"| \[(?:like )?(?P<listed>{MARK}(?:, {MARK})*)\])?"
)
"""The files that an order is for, as in "every new Go file under `cmd/`"."""
_HAS_AT_THE_TOP = re.compile(
    rf"(?i)\b(?:(?:start|begin)s? with|include|contain|have|carry|needs?|requires?|use|add|put)s?"
    rf" (?:the |an? )?(?P<text>{MARK})(?: header| comment| directive| pragma| line)?"
    r"(?:$| (?:at|to|on) the (?:very )?top| (?:in|to) (?:all|every|each|new))"
)
"""The text that files must have, as in "starts with `x`" or "add `x` at the top"."""
_LICENCE_HEADER = re.compile(
    r"(?i)\b(?:licen[sc]e|copyright|spdx)\b.{0,20}\b(?:header|notice|identifier|banner|text|boiler)"
    r"|\bstarts? with (?:this|the|our) licen[sc]e"
)
_HEADER_UNDER_A_LABEL = re.compile(r"(?i)\b(?:licen[sc]e|copyright): [^:]*\bheader\b")
_MESSAGE_TEXT = re.compile(
    r"(?i)\b(?:(?:must|should|always) )(?:end with|include|contain|carry|add) (?:the |an? )?"
    rf"(?:line |trailer |footer )?(?P<text>{MARK})(?: line| trailer| footer)?"
    r"(?: (?:to|in|on) (?:every|all|each) [\w ]+)?$"
)
"""The text that messages must have, as in "must end with the line `x`"."""


def from_order(directive: Directive) -> Iterator[Candidate]:
    """Yield the check that an order calls for, if it has one of the known forms."""
    forms = (_required_flag, _wrapper, _only_in, _file_header, required_trailer, _message_text)
    for build in forms:
        if candidate := build(directive):
            yield candidate
            return


def _required_flag(directive: Directive) -> Candidate | None:
    """Return the check for "always pass `--flag` to `command`", or "always use `command -f`"."""
    words = ", ".join([*directive.limits, directive.words])
    words = _REASON.sub("", re.sub(r"(?i)^to (?:avoid|prevent|keep) [^,§]*, ", "", words))
    spans = directive.spans_in(words)
    if _ALWAYS_THIS_LINE.fullmatch(words) and spans[0].is_command:
        command, *flags = re.split(r" (?=--?[a-zA-Z])", spans[0].text)
        is_plain = " " in command and all(re.fullmatch(r"--[\w-]+", flag) for flag in flags)
        spans = [Span(command), *map(Span, flags)] if is_plain else []
    flags = [span.text for span in spans if span.is_flag]
    commands = [span.as_command() for span in spans if span.could_be_command]
    if not (flags and commands and _FIRM.search(words)):
        return None
    others = [w for w in re.findall(r"[^\W\d]+", words.lower()) if w not in _AROUND_FLAGS]
    candidate = Candidate({"require": flags, "commands": commands})
    return candidate.doubting(cannot_hold(" ".join(others))) if others else candidate


def _wrapper(directive: Directive) -> Candidate | None:
    """Return the check for "prefix nx commands with the package manager, like `pnpm nx build`"."""
    wrapping = _WRAPPING.search(directive.words)
    if not wrapping or directive.limits or _CONDITION.search(directive.words):
        return None
    what = re.sub(r" \[.*", "", wrapping[wrapping.lastgroup or 0])
    names = re.findall(r"[\w-]+", directive.unmasked(what))
    examples = directive.spans_in(f"{directive.words} {directive.later}")
    wrapped: dict[str, list[str]] = {}
    for example in (span.as_command().split() for span in examples if span.is_command):
        program = next((word for word in example[1:3] if word in names), None)
        if program and example[0] not in names and program not in _SUBCOMMANDS:
            wrapper = example[: example.index(program) + 1]
            wrapped.setdefault(program, []).append(" ".join(wrapper))
    if not wrapped:
        return None
    forms = [form for program in wrapped for form in wrapped[program]]
    if "package manager" in directive.words:
        forms += [f"{runner} {program}" for runner in _NODE_RUNNERS for program in wrapped]
    return Candidate({"forbid_command": [*wrapped], "except_commands": [*dict.fromkeys(forms)]})


def _only_in(directive: Directive) -> Candidate | None:
    """Return the check for "use X only in Y", which bans X outside Y."""
    only = _ONLY_IN.fullmatch(directive.words)
    if not only:
        return None
    rest, place = places.take_place(directive, f"outside {only['place']}")
    [span] = directive.spans_in(only["first"] or only["second"])
    return None if rest or span.is_command else code_check(span, directive, place)


def _file_header(directive: Directive) -> Candidate | None:
    """Return the check for "every Go file starts with X", or "new files need a licence header"."""
    words = ", ".join([*directive.limits, directive.words])
    files = _ALL_FILES.search(words)
    if not files:
        return None
    if top := _HAS_AT_THE_TOP.search(words):
        [text] = directive.spans_in(top["text"])
        if text.is_path or not _is_literal(text.text):
            return None
        fields = {"require": [text.text]}
        usual_paths = ["*.rb"] if "frozen_string_literal" in text.text else []
    elif _LICENCE_HEADER.search(words) or _HEADER_UNDER_A_LABEL.search(directive.whole_text):
        word = "SPDX-" if "spdx" in words.lower() else "(?i)copyright|licen[sc]e"
        fields = {"require_pattern": [rf"{word}|\A\s*\Z"]}
        usual_paths = [places.SOURCE_CODE]
    else:
        return None
    paths, unread = places.take_kinds(files["kind"])
    named = directive.spans_in(files["folder"] or files["listed"] or files["kind"])
    paths = [span.as_glob() for span in named] or paths
    paths = paths or places.paths_of_heading(directive) or usual_paths
    if not paths:
        return None
    words = re.sub(r"(?i)\bwhen(?:ever)? you create", "", words)
    limits = [*_CONDITION.findall(words), *re.findall(r"\b(?!source|code)[^\W\d]+", unread)]
    doubts = tuple(cannot_hold(directive.unmasked(limit)) for limit in limits)
    return Candidate({**fields, "paths": paths}, doubts=doubts)


def _message_text(directive: Directive) -> Candidate | None:
    """Return the check for "every commit message must include X"."""
    required = _MESSAGE_TEXT.search(directive.words)
    nouns = {"commit": r"commit", "pull_request": r"(?:pr|pull request) (?:description|bod)"}
    texts = [name for name, noun in nouns.items() if re.search(rf"(?i)\b{noun}", directive.words)]
    if not (required and texts) or directive.limits or _CONDITION.search(directive.words):
        return None
    [text] = directive.spans_in(required["text"])
    if text.is_path or text.is_flag or not _is_literal(text.text):
        return None
    return Candidate({"require": [text.text], "text_of": texts})


def _is_literal(text: str) -> bool:
    """Return whether a text has no placeholder, and no number that may be only an example."""
    return not re.search(r"<[^@>]*>|\{|\[|\.\.\.|…|\d\d|XX", text)
