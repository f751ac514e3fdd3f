"""Build the check for a ban that spells out its object: a command, a path, a tool or some code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from byheart.enforce import places, project_commands, verbs
from byheart.enforce.ban import PRONOUN, Ban, banned_spans, take_apart
from byheart.enforce.candidate import Candidate
from byheart.enforce.code_patterns import code_check, import_check, message_check
from byheart.enforce.command_bans import command_check, commands_with_flag, flag_with_command
from byheart.enforce.directives import Directive
from byheart.enforce.messages import texts_named
from byheart.enforce.path_bans import path_checks
from byheart.enforce.spans import MARK, Span

_BY_MEANS_OF = re.compile(
    r"(?:the )?(?:app|server|tests|packages|dependencies|scripts|project|anything) "
    rf"(?:directly )?(?:with|using|via) {MARK}(?:(?:,|,? or) {MARK})*(?: directly)?"
)
"""What follows the verb in "never start the app with `x`"."""
_IN_MESSAGES = re.compile(
    r"(?i) (?:anywhere )?(?:in|to|into|on) (?:an? |the |your |any )?"
    r"(?:(?:git )?commits?(?! (?:history|log))|prs?|pull requests?)"
    r"(?:(?: or | and |/)(?:commits?|prs?|pull requests?))?"
    r"(?: (?:messages?|titles?|descriptions?|bod(?:y|ies)))?(?: (?:or|and) (?:commit|pr) \w+)?$"
)
"""The end of a ban on text "in commit messages" or "in PR titles"."""
_IMPORT_FROM = re.compile(r"(?i)(?:(?:(?:directly|anything|code) )*from |code in )?(?=(?:the )?§)")
"""What stands between "import" and the module in "import directly from `x`"."""
_WORK_BY_A_SCRIPT = re.compile(
    rf"(?!skip|forget|bother|mix)(?:[\w-]+ ){{1,4}}(?:with|via|using|through) (?P<mark>{MARK})"
)
"""A ban on some work by one means, as in "never compile the site with `./build`"."""
_ONE_PURPOSE = re.compile(
    r"\./|(?:npm|pnpm|yarn|bun) run |make |just |(?!git )\w+ (?:clean|publish|deploy)$"
)
_PURPOSE = re.compile(r"(?<=\d) (?:directly )?to (?!§)(?:[\w-]+ ?)+$")
"""The "to build the site" of "never run `x` to build the site"."""
_MARKERS = re.compile(rf"(?:the |any |existing )*{MARK} (?:comment|marker|annotation|tag)s?")
"""What follows the verb in "never remove the `KEEP` comments"."""
_DONE_BY_COMMANDS = verbs.RUN | verbs.INSTALL
_WITHOUT_A_FLAG = re.compile(rf"{MARK} without (?:the )?{MARK}(?: flag| option)?")
"""What follows the verb in "never run `pytest` without `-x`"."""
_WITH_SUBCOMMAND = re.compile(r"[a-z][\w-]*(?: [a-z][\w:-]*)+")
"""A program and its subcommands, such as `acme db reset`."""


def from_named_ban(directive: Directive, root: str | None) -> Iterator[Candidate]:
    """Yield a check for each thing that a ban spells out."""
    if directive.has_unknown_verb and not PRONOUN.fullmatch(directive.words):
        means = _WORK_BY_A_SCRIPT.fullmatch(directive.words)
        if not (means and _have_one_purpose(directive.spans_in(means["mark"]))):
            return
        directive = replace(directive, words=f"run {means['mark']}")
    ban = take_apart(directive, root)
    candidates = [*_of_messages(ban)] or [*_of_imports(ban)] or [*_of_markers(ban)]
    candidates = candidates or [*path_checks(ban)]
    for candidate in candidates or _of_commands_and_code(ban):
        if directive.may_describe:
            candidate = candidate.doubting("The rule may describe, and not forbid.")
        yield candidate


def _of_messages(ban: Ban) -> Iterator[Candidate]:
    """Yield a check for each text that a ban keeps out of commit messages or pull requests."""
    words, count = _IN_MESSAGES.subn("", ban.words)
    words, place = places.take_place(ban.directive, words)
    spans, doubts = banned_spans(ban, words)
    texts = texts_named(ban.directive)
    is_trailer = spans and all(re.match(r"(?i)[\w-]+-by\b", span.text) for span in spans)
    is_code = ban.words.endswith(" commits") and all(re.search(r"\w[.(]", s.text) for s in spans)
    if is_code or not (count or is_trailer) or not ban.verbs & verbs.WRITE_CODE:
        return
    place = place.for_messages()
    for span in spans:
        if candidate := message_check(span, texts or ["commit"]):
            yield place.doubt(candidate).doubting(*doubts)


def _of_imports(ban: Ban) -> Iterator[Candidate]:
    """Yield a check for each module or folder that a ban says not to import from."""
    start = _IMPORT_FROM.match(ban.words)
    is_of_folder = any(span.text.endswith("/") for span in ban.directive.spans_in(ban.words)[:1])
    if ban.verbs != {"import"} or not (start and (start[0] or is_of_folder)):
        return
    words, place = places.take_place(ban.directive, ban.words[start.end() :])
    spans, doubts = banned_spans(ban, words)
    for span in spans:
        yield import_check(span, ban.directive, place).doubting(*doubts)


def _of_markers(ban: Ban) -> Iterator[Candidate]:
    """Yield the check for "never remove `KEEP` comments"."""
    words, place = places.take_place(ban.directive, ban.words)
    if ban.verbs & {"delete", "remove"} and _MARKERS.fullmatch(words):
        [marker] = ban.directive.spans_in(words)
        yield place.limit(Candidate({"keep_text": [marker.text.rstrip(":")], "paths": ["**"]}))


def _of_commands_and_code(ban: Ban) -> Iterator[Candidate]:
    """Yield a check for each command, flag, tool, package or piece of code in a ban."""
    words, place = places.take_place(ban.directive, ban.words)
    if commands := _commands_as_means(ban, words) or flag_with_command(ban, words):
        yield command_check(commands, ban, place)
    elif required := _required_flag(ban, words):
        yield place.doubt(required)
    else:
        spans, doubts = banned_spans(ban, _without_own_purpose(ban, words))
        for span in spans:
            if candidate := _of_span(span, ban, words, place):
                yield candidate.doubting(*doubts)


def _commands_as_means(ban: Ban, words: str) -> list[str]:
    """Return the commands of "never start the app with `x` or `y`", or nothing."""
    # To ask about each use of a command does no harm, whatever the rule says it is used for.
    asks_about_it = ban.directive.action == "ask" and re.fullmatch(rf"[\w ]+ with {MARK}", words)
    is_done_by_it = _BY_MEANS_OF.fullmatch(words) and ban.verbs <= _DONE_BY_COMMANDS
    means = ban.directive.spans_in(words)
    if (asks_about_it or is_done_by_it) and all(span.is_command for span in means):
        return [span.as_command() for span in means]
    return []


def _required_flag(ban: Ban, words: str) -> Candidate | None:
    """Return the check for "never run `command` without `--flag`"."""
    if not _WITHOUT_A_FLAG.fullmatch(words):
        return None
    command, flag = ban.directive.spans_in(words)
    if not (command.could_be_command and flag.is_flag):
        return None
    return Candidate({"require": [flag.text], "commands": [command.as_command()]})


def _of_span(span: Span, ban: Ban, words: str, place: places.Place) -> Candidate | None:
    """Return the check for one banned span, by whether it is a tool, a command or other."""
    if span.is_agent_tool or (re.search(r"\btools?\b", words) and span.text.istitle()):
        return place.doubt(Candidate({"forbid_tool": [span.text]}))
    is_in_brackets = " [§" in words
    if span.is_flag and (is_in_brackets or ban.verbs & {*verbs.RUN, "add", "commit", "push"}):
        commands = commands_with_flag(span)
        return command_check(commands, ban, place) if commands else None
    is_command = _reads_as_command(span, ban, words)
    if is_command and ban.verbs & verbs.RUN:
        scripts = project_commands.commands_for(span.text, ban.root)  # "Never run `build`."
        return command_check(scripts or [span.as_command()], ban, place)
    if _is_package(span, ban, words):
        return place.doubt(Candidate({"forbid_dependency": [span.text]}))
    if ban.verbs & verbs.WRITE_CODE and not is_command:
        return code_check(span, ban.directive, place)
    return None


def _reads_as_command(span: Span, ban: Ban, words: str) -> bool:
    """Return whether a span is a command, by its own shape or by the rest of the rule."""
    if span.is_command:
        return True
    says_run = ban.verbs & {"run", "execute", "launch"} or "command" in words
    has_subcommand = _WITH_SUBCOMMAND.fullmatch(span.text) and not span.is_quotation
    has_arguments_elsewhere = any(
        other.is_command and other.text.startswith(f"{span.text} ") for other in ban.directive.spans
    )
    return span.could_be_command and bool(says_run or has_subcommand or has_arguments_elsewhere)


def _without_own_purpose(ban: Ban, words: str) -> str:
    """Return a ban's words without a "to do X" that is all that the banned thing can do.

    That is so of a project's own script, and of whatever the rule replaces for that very purpose.
    """
    purpose = _PURPOSE.search(words)
    if not purpose:
        return words
    is_script = _have_one_purpose(ban.directive.spans_in(words))
    verb = purpose[0].split("to ", 1)[1].split()[0]
    is_replaced = re.search(rf"{MARK} to {verb}\b", ban.directive.earlier + ban.directive.later)
    return words[: purpose.start()] if is_script or is_replaced else words


def _have_one_purpose(spans: list[Span]) -> bool:
    """Return whether each is one of a project's own scripts, or a command such as `dune clean`."""
    return all(_ONE_PURPOSE.match(span.text) for span in spans)


def _is_package(span: Span, ban: Ban, words: str) -> bool:
    """Return whether a span names a package that the ban says not to install or add."""
    is_name = re.fullmatch(r"(?:@[\w-]+/)?[a-z][\w.-]*", span.text)
    says_package = re.search(r"\b(?:packages?|dependenc\w+|gems?|crates?)\b", words)
    return bool(is_name and ("install" in ban.verbs or ("add" in ban.verbs and says_package)))
