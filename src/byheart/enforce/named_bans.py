"""Build the check for a ban that spells out its object: a command, a path, a tool or some code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from byheart.enforce import places, project_commands, verbs
from byheart.enforce.candidate import Candidate
from byheart.enforce.code_patterns import code_check, import_check, message_check
from byheart.enforce.directives import Directive
from byheart.enforce.messages import texts_named
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK, Span

_NEUTRAL_WORDS = frozenset(
    "a an the any all or and nor either raw plain bare direct directly manually manual by hand "
    "new old legacy deprecated global built-in builtin native standard generated auto-generated "
    "own our its their these this those existing command commands cli tool tools flag flags option "
    "call calls function functions method methods statement statements macro macros keyword type "
    "types class classes helper helpers hook hooks api apis module modules package packages "
    "library libraries import imports comment comments annotation annotations decorator decorators "
    "attribute attributes directive directives tag tags element elements column field property "
    "file files folder folders directory directories dir contents content anything everything "
    "usage use of word words term terms phrase phrases syntax operator locally leftover stray "
    "prop props variable variables constant facade binary wrapper builtins utility utilities cast "
    "casts assertion assertions block blocks loop loops suppressions pragma crate gem component "
    "selectors subcommand outright lockfile "
    "debug instead pattern script object constructor alone itself argument arguments trailer "
    "trailers line lines footer section sections prefix yourself calling using "
    "adding thing things one-off".split()
)
"""Words beside an object that do not narrow it."""
_EXAMPLES = re.compile(rf",? (?:\[(?:like |including )?|like |including )(?P<marks>{MARK}.*?)\]?$")
_RESTRICTION = re.compile(
    r"(?i)\b(?:when|if|while|unless|except|without|before|after|until|during|in|inside|on|for|from"
    r"|to|that|with|against|unnecessar\w+|excessive\w*|too|many|multiple|unused|full|whole"
    r"|entire)\b.*"
)
_DESCRIPTION = re.compile(
    r"(?i)^(?:the|\w+'s) (?:(?!of |as |into |by )[\w-]+ ){0,2}(?=§)"
    r"|(?<=\d) (?:\w+ )?(?:variant|directive|flag|function|keyword|macro|helper|tool)s?$"
)
"""Words that say what a named thing is, and not which: "the slow `sync()`", "PHP's `mail()`"."""
_AFTERTHOUGHT = re.compile(r", (?:for|in|on|when|if|unless|except|while|during) .*")
_PRONOUN = re.compile(
    r"(?i)(?:(?:any of )?them|it|there|this|these|those|that|(?:the|this|these|those|that) "
    r"(?:files?|folders?|director\w+|commands?|package|module|crate))?"
    r"(?: ?(?:by hand|yourself|\w+ly))*"
)
_INTO_PATH = re.compile(
    rf"(?P<what>(?:[\w-]+ ){{0,4}}?)(?:to|into|in|inside|under|within|from) (?=(?:the )?{MARK})"
)
_BY_MEANS_OF = re.compile(
    r"(?:the )?(?:app|server|tests|packages|dependencies|scripts|project|anything) "
    rf"(?:directly )?(?:with|using|via) {MARK}(?:(?:,|,? or) {MARK})*(?: directly)?"
)
_IN_MESSAGES = re.compile(
    r"(?i) (?:anywhere )?(?:in|to|into|on) (?:an? |the |your |any )?(?:(?:git )?commits?"
    r"(?! (?:history|log))|prs?|pull requests?)(?:(?: or | and |/)(?:commits?|prs?"
    r"|pull requests?))?"
    r"(?: (?:messages?|titles?|descriptions?|bod(?:y|ies)))?(?: (?:or|and) (?:commit|pr) \w+)?$"
)
_IMPORT_FROM = re.compile(r"(?i)(?:(?:(?:directly|anything|code) )*from |code in )?(?=(?:the )?§)")
_WORK_BY_A_SCRIPT = re.compile(
    rf"(?!skip|forget|bother|mix)(?:[\w-]+ ){{1,4}}(?:with|via|using|through) (?P<mark>{MARK})"
)
_PURPOSE = re.compile(r"(?<=\d) (?:directly )?to (?!§)(?:[\w-]+ ?)+$")
_IT_BY_MEANS_OF = re.compile(
    r"(?:it|them|these|one) (?:directly |straight )?(?:with|via|through|using) (?=§)"
)
_MARKERS = re.compile(rf"(?:the |any |existing )*{MARK} (?:comment|marker|annotation|tag)s?")
_DONE_TO_FILES = verbs.EDIT | verbs.READ | verbs.DELETE | verbs.COMMIT
_DONE_BY_COMMANDS = verbs.RUN | verbs.INSTALL
_EVERYDAY_PROGRAMS = frozenset("git gh cd ls bash sh node docker make go cargo echo".split())
_RUNNERS = {
    spelling: runner
    for runner in ("uv run", "poetry run", "pdm run", "pixi run", "hatch run", "bundle exec")
    for spelling in (runner, runner.split()[0])
}
_COMMANDS_OF_FLAG = {
    "--no-verify": ("git commit", "git push"),
    "--no-gpg-sign": ("git commit",),
    "--amend": ("git commit",),
    "--force-with-lease": ("git push",),
    "--hard": ("git reset",),
    "--release": ("cargo build", "cargo run", "cargo test"),
    "--update-snapshots": ("playwright test",),
    "--no-cache": ("docker build", "docker compose build"),
    "--legacy-peer-deps": ("npm install", "npm ci"),
    "--break-system-packages": ("pip install",),
}


@dataclass(frozen=True)
class _Ban:
    """A ban taken apart."""

    directive: Directive
    verbs: frozenset[str]
    """Its verbs. A ban with none, such as "No `x`", has `use`."""
    words: str
    """What follows the verbs."""
    root: str | None
    """The checkout that it is about, if that is known."""


def from_named_ban(directive: Directive, root: str | None) -> Iterator[Candidate]:
    """Yield a check for each thing that a ban spells out."""
    if directive.has_unknown_verb and not _PRONOUN.fullmatch(directive.words):
        means = _WORK_BY_A_SCRIPT.fullmatch(directive.words)
        if not (means and _are_scripts(directive.spans_in(means["mark"]))):
            return
        directive = replace(directive, words=f"run {means['mark']}")
    ban = _take_apart(directive, root)
    candidates = [*_of_messages(ban)] or [*_of_imports(ban)] or [*_of_markers(ban)]
    candidates = candidates or [*_of_paths(ban)]
    for candidate in candidates or _of_commands_and_code(ban):
        if directive.may_describe:
            candidate = candidate.doubting("The rule may describe, and not forbid.")
        yield candidate


def _take_apart(directive: Directive, root: str | None) -> _Ban:
    """Split off the verbs, as in "edit, move or delete", and find what "it" stands for."""
    found_verbs = set()
    words = directive.words
    while word := re.match(r"(?:manually |directly )?([\w-]+)(,? (?:or|and) |, |/| |$)", words):
        verb = verbs.base_form(word[1])
        if not verb:
            break
        found_verbs.add(verb)
        words = words[word.end() :]
        if word[2] == " ":
            break
    if means := _IT_BY_MEANS_OF.match(words):  # "Never make them with `x`" bans `x`.
        return _Ban(directive, frozenset(["use"]), words[means.end() :], root)
    if (found_verbs or words) and _PRONOUN.fullmatch(words):
        words = _antecedent(directive, is_path=bool(found_verbs & _DONE_TO_FILES))
    return _Ban(directive, frozenset(found_verbs or ["use"]), words, root)


def _antecedent(directive: Directive, is_path: bool) -> str:
    """Return the marks of the subject that a pronoun stands for, or of the list that follows."""
    marks = rf"{MARK}(?:(?:(?:,|,? and|,? or|;) |/){MARK})*"
    later = re.sub(r" \((?!§)[^()]*\)", "", directive.later)
    if listed := re.match(rf"(?:: [\w ]+)?: ({marks})(?:$|\.| \()", later):
        return listed[1].replace(";", ",")
    # Each entry of a list may say more: "`a.ts` - made by the bundler; `b/` - vendored".
    entries = re.findall(rf"(?:^[^:;§]*: |; )(?:\w+ \(|)({marks})(?=\)?(?: [—–-] |:))", later)
    if is_path and entries:
        return ", ".join(entries).replace(";", ",")
    lists: list[str] = re.findall(marks, directive.earlier)
    fitting = [each for each in lists if directive.spans_in(each)[0].is_path == is_path]
    if len(fitting) == 1:
        return fitting[0]
    opening = r"(?:^|[.:] )(?:(?:the|all|any|everything|anything|generated|files?|code|in|under) )*"
    subjects = re.findall(rf"(?i){opening}\[?({marks})", directive.earlier)
    return subjects[0] if len(subjects) == 1 else ""


def _objects(ban: _Ban, words: str) -> tuple[list[Span], list[str]]:
    """Return the spans that are banned, and a doubt if other words narrow the ban."""
    directive = ban.directive
    examples = _EXAMPLES.search(words)
    if examples and not re.search(MARK, words[: examples.start()]):
        # "Destructive commands like `x`": whatever the kind is called, `x` is one.
        narrowing = _RESTRICTION.search(words[: examples.start()])
        spans, doubts = _objects(ban, examples["marks"])
        if narrowing and not narrowing[0].startswith("that"):
            doubts.append(cannot_hold(directive.unmasked(narrowing[0])))
        return spans, doubts
    spans, doubts = [], []
    if afterthought := _AFTERTHOUGHT.search(words):
        doubts.append(cannot_hold(directive.unmasked(afterthought[0])))
    for part in re.split(r",? (?:or|and|nor) |, ", words):
        narrowing = _RESTRICTION.search(part)
        head = part[: narrowing.start()] if narrowing else part
        others = re.findall(r"(?<![§\d])[^\W\d][\w'-]*", _DESCRIPTION.sub("", head).lower())
        is_plain = all(word in _NEUTRAL_WORDS or word in ban.verbs for word in others)
        if not re.search(MARK, head):
            continue
        if is_plain:
            spans += directive.spans_in(head)
        elif not spans and len(others) <= 3 and not re.search(r"\b(?:as|into)\b", head):
            spans += directive.spans_in(head)
            doubts.append(cannot_hold(directive.unmasked(part)))
        if narrowing:
            doubts.append(cannot_hold(directive.unmasked(narrowing[0])))
    return spans, doubts


def _of_messages(ban: _Ban) -> Iterator[Candidate]:
    """Yield a check for each text that a ban keeps out of commit messages or pull requests."""
    words, count = _IN_MESSAGES.subn("", ban.words)
    words, place = places.take_place(ban.directive, words)
    spans, doubts = _objects(ban, words)
    texts = texts_named(ban.directive)
    is_trailer = spans and all(re.match(r"(?i)[\w-]+-by\b", span.text) for span in spans)
    if not (count or is_trailer) or not ban.verbs & verbs.WRITE_CODE:
        return
    place.other_limits = [lim for lim in place.other_limits if not places.is_about_messages(lim)]
    for span in spans:
        if candidate := message_check(span, texts or ["commit"]):
            yield place.doubt(candidate).doubting(*doubts)


def _of_imports(ban: _Ban) -> Iterator[Candidate]:
    """Yield a check for each module or folder that a ban says not to import from."""
    start = _IMPORT_FROM.match(ban.words)
    is_of_folder = any(span.text.endswith("/") for span in ban.directive.spans_in(ban.words)[:1])
    if ban.verbs != {"import"} or not (start and (start[0] or is_of_folder)):
        return
    words, place = places.take_place(ban.directive, ban.words[start.end() :])
    spans, doubts = _objects(ban, words)
    for span in spans:
        yield import_check(span, ban.directive, place).doubting(*doubts)


def _of_markers(ban: _Ban) -> Iterator[Candidate]:
    """Yield the check for "never remove `KEEP` comments"."""
    words, place = places.take_place(ban.directive, ban.words)
    if ban.verbs & {"delete", "remove"} and _MARKERS.fullmatch(words):
        [marker] = ban.directive.spans_in(words)
        yield place.limit(Candidate({"keep_text": [marker.text.rstrip(":")], "paths": ["**"]}))


def _of_paths(ban: _Ban) -> Iterator[Candidate]:
    """Yield the checks for a ban on editing, reading, deleting, creating or committing paths."""
    words = places.without_emphasis(ban.words)
    into = _INTO_PATH.match(words)
    what = into["what"].lower().split() if into else []
    words, place = places.take_place(ban.directive, words[into.end() :] if into else words)
    spans, doubts = _objects(ban, words)
    says_folder = re.search(r"\b(?:folder|director)", words)
    edits_a_glob = ban.verbs & verbs.EDIT - {"write"} and any("*" in span.text for span in spans)
    globs = [span.as_glob() for span in spans if span.is_path or says_folder or edits_a_glob]
    if re.search(r"\b(?:folders|directories)\b", words) and len(globs) == 1:
        globs = [f"**/{globs[0]}".replace("**/**/", "**/")]
    if ban.verbs == {"write"} and not into:
        return  # "Never write `a/b`" is about a text.
    if any(re.match(r"/(?:tmp|etc|usr|var|opt|home|dev)\b", span.text) for span in spans):
        return  # A glob runs from the project's root, and these are outside it.
    if not globs or any(span.is_command and not span.is_path for span in spans):
        return
    are_folders = all(folder.endswith("/**") for folder in place.paths)
    if place.paths and are_folders and not any("/" in glob for glob in globs):
        globs = [f"{folder}/{glob}" for folder in place.paths for glob in globs]
        place.paths = []
    checks = _checks_on_paths(ban, globs, is_inside=bool(into), what=what)
    if not checks or (into and "keep_path" in checks and what[-1:] != ["files"]):
        return
    # "Never add styles to `a.css`" closes the file, but "never put logic in `app/`" does not.
    is_only_content = ban.verbs == {"add"} and all(glob.endswith("css") for glob in globs)
    is_some_content = any(word not in {*_NEUTRAL_WORDS, "code", "changes"} for word in what)
    is_some_content &= "generated" not in what
    if is_some_content and not (is_only_content and what[-1] in ("styles", "css")):
        return
    if place.paths:
        doubts.append(cannot_hold(f"in {place.paths[0]}"))
    if re.search(r"\bexisting\b", ban.words) and "read_only" in checks:
        checks = {"add_only": globs}
    candidate = Candidate(checks, doubts=tuple(doubts))
    if "read_only" in checks:  # A generator may still write it, and the commit must pass.
        candidate = candidate.adding({"checked_by": ["hook"]})
    place.paths = []
    yield place.limit(candidate)


def _checks_on_paths(
    ban: _Ban, globs: list[str], is_inside: bool, what: list[str]
) -> dict[str, list[str]]:
    """Return the checks that a ban's verbs call for. `what` is the words before "in PATH"."""
    checks = {}
    adds_to_file = is_inside and ban.verbs & verbs.CREATE and "files" not in what
    if ban.verbs & verbs.EDIT or adds_to_file:
        checks["read_only"] = globs
    elif ban.verbs & verbs.CREATE and "branch" not in ban.directive.whole_text.lower():
        checks["forbid_create"] = globs
    elif ban.verbs & verbs.DELETE:
        checks["keep_path"] = [glob.removesuffix("/**") for glob in globs]
    elif ban.verbs == {"use"} and all(glob.startswith("*.") for glob in globs):
        checks["forbid_create"] = globs
    holds_secret = all(re.search(r"(?i)key|secret|credential|\.pem", glob) for glob in globs)
    if ban.verbs & verbs.READ or (ban.verbs == {"use"} and holds_secret):
        checks["forbid_read"] = globs
    if ban.verbs & verbs.COMMIT and not checks:
        paths = [glob.replace("/**", "/*") for glob in globs]
        paths += [glob.removesuffix("/**") for glob in globs if glob.endswith("/**")]
        checks["forbid_command"] = [
            f"git {verb} {path}" for verb in ("add", "commit") for path in paths
        ]
    return checks


def _of_commands_and_code(ban: _Ban) -> Iterator[Candidate]:
    """Yield a check for each command, flag, tool, package or piece of code in a ban."""
    directive = ban.directive
    words, place = places.take_place(directive, ban.words)
    if _BY_MEANS_OF.fullmatch(words):
        means = directive.spans_in(words)
        if ban.verbs <= _DONE_BY_COMMANDS and all(span.is_command for span in means):
            yield _limited_command([span.as_command() for span in means], ban, place)
            return
    if flagged := _flag_with_command(ban, words):
        yield _limited_command(flagged, ban, place)
        return
    if re.fullmatch(rf"{MARK} without (?:the )?{MARK}(?: flag| option)?", words):
        command, flag = directive.spans_in(words)
        if command.could_be_command and flag.is_flag:
            fields = {"require": [flag.text], "commands": [command.as_command()]}
            yield place.doubt(Candidate(fields))
            return
    spans, doubts = _objects(ban, _without_own_purpose(ban, words))
    is_run = bool(ban.verbs & verbs.RUN)
    says_run = bool(ban.verbs & {"run", "execute", "launch"}) or "command" in words
    is_in_brackets = " [§" in words
    for span in spans:
        has_subcommand = re.fullmatch(r"[a-z][\w-]*(?: [a-z][\w:-]*)+", span.text)
        reads_as_command = says_run or (has_subcommand and not span.is_quotation)
        is_command = span.is_command or (span.could_be_command and reads_as_command)
        candidate: Candidate | None = None
        if span.is_agent_tool or (re.search(r"\btools?\b", words) and span.text.istitle()):
            candidate = place.doubt(Candidate({"forbid_tool": [span.text]}))
        elif span.is_flag and (is_in_brackets or ban.verbs & {*verbs.RUN, "add", "commit", "push"}):
            commands = _commands_with_flag(span)
            candidate = _limited_command(commands, ban, place) if commands else None
        elif is_command and is_run:
            scripts = project_commands.commands_for(span.text, ban.root)  # "Never run `build`."
            candidate = _limited_command(scripts or [span.as_command()], ban, place)
        elif _is_package(span, ban, words):
            candidate = place.doubt(Candidate({"forbid_dependency": [span.text]}))
        elif ban.verbs & verbs.WRITE_CODE and not is_command:
            candidate = code_check(span, directive, place)
        if candidate:
            yield candidate.doubting(*doubts)


def _without_own_purpose(ban: _Ban, words: str) -> str:
    """Return a ban's words without a "to do X" that is all that the banned thing can do.

    That is so of a project's own script, and of whatever the rule replaces for that very purpose.
    """
    purpose = _PURPOSE.search(words)
    if not purpose:
        return words
    is_script = _are_scripts(ban.directive.spans_in(words))
    verb = purpose[0].split("to ", 1)[1].split()[0]
    is_replaced = re.search(rf"{MARK} to {verb}\b", ban.directive.earlier + ban.directive.later)
    return words[: purpose.start()] if is_script or is_replaced else words


def _are_scripts(spans: list[Span]) -> bool:
    """Return whether each is one of a project's own scripts, which has a single purpose."""
    return all(re.match(r"\./|(?:npm|pnpm|yarn|bun) run |make |just ", s.text) for s in spans)


def _is_package(span: Span, ban: _Ban, words: str) -> bool:
    is_name = re.fullmatch(r"(?:@[\w-]+/)?[a-z][\w.-]*", span.text)
    says_package = re.search(r"\b(?:packages?|dependenc\w+|gems?|crates?)\b", words)
    return bool(is_name and ("install" in ban.verbs or ("add" in ban.verbs and says_package)))


def _flag_with_command(ban: _Ban, words: str) -> list[str]:
    """Return the command of "`--flag` with `command`", in either order, or nothing."""
    pair = (
        rf"(?:the (?:[\w-]+ )?)?{MARK}(?: flag| option| argument)? "
        rf"(?:with|on|to|for|when running) (?:the )?{MARK}(?: \w+)?"
    )
    spans = ban.directive.spans_in(words) if re.fullmatch(rf"(?:pass )?{pair}", words) else []
    flags = [span.text for span in spans if span.is_flag]
    commands = [span.as_command() for span in spans if span.could_be_command]
    return [f"{command} {flag}" for command in commands for flag in flags]


def _commands_with_flag(flag: Span) -> list[str]:
    """Return a lone flag with the commands that it belongs to, if those are known."""
    commands = _COMMANDS_OF_FLAG.get(flag.text, ())
    return [f"{command} {flag.text}" for command in commands]


def _limited_command(commands: list[str], ban: _Ban, place: places.Place) -> Candidate:
    """Return the check that forbids commands, and exempts the form that the rule prescribes."""
    directive = ban.directive
    others = directive.spans_in(f"{directive.earlier} {directive.later}")
    prescribed = [span.as_command() for span in others if span.could_be_command]
    # "`uv run pytest`, not `pytest`", or "never `pytest` alone, always `pytest -x`".
    longer_forms = [
        other
        for other in prescribed
        for command in commands
        if other != command and f" {command} " in f" {other} "
    ]
    is_bare_form = directive.is_contrast or re.search(r"\b(?:bare|plain|directly|alone)", ban.words)
    exempt = [
        _up_to(form, commands)
        for form in longer_forms
        if is_bare_form or _is_wrapped(form, commands)
    ]
    # "Go through `uv`, never plain `python`".
    runners = [_RUNNERS[other] for other in prescribed if other in _RUNNERS]
    exempt += [f"{runner} {name}" for runner in runners for name in commands if name[:3] != "pip"]
    # "`./bin/tool`, never the system's `tool`".
    programs = (other.partition(" ")[0] for other in prescribed)
    exempt += [path for path in programs if "/" in path and path.rpartition("/")[2] in commands]
    candidate = Candidate({"forbid_command": commands}).adding({"except_commands": exempt})
    for command in commands:
        if command in _EVERYDAY_PROGRAMS and not exempt:
            candidate = candidate.doubting(f"It would stop every use of `{command}`.")
        if re.search(r"\b(?:some|my|your|foo)[-_]\w*$", command):
            candidate = candidate.doubting(f"`{command}` may be only an example.")
        if re.search(r"&&|;|\$\(|[<>]", command):
            candidate = candidate.doubting(f"`{command}` is more than one plain command.")
    if any(map(_is_cut_short, directive.spans_in(ban.words))):
        candidate = candidate.doubting("The rule names a narrower command than the check does.")
    return place.doubt(candidate)


def _is_cut_short(span: Span) -> bool:
    """Return whether much of a command is lost at its first placeholder. A last one is no loss."""
    rest = span.text[len(span.as_command()) :]
    return len(rest) > 8 and not re.fullmatch(r" <[\w-]+>", rest)


def _is_wrapped(form: str, commands: list[str]) -> bool:
    return not any(form.startswith(command) for command in commands)


def _up_to(form: str, commands: list[str]) -> str:
    """Return a wrapped command without its arguments: `uv run pytest` for `uv run pytest -x`."""
    for command in commands:
        wrapper, found, _ = f"{form} ".partition(f" {command} ")
        if found:
            return f"{wrapper} {command}"
    return form
