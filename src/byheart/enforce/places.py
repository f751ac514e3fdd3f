"""Turn the phrases that say where a directive holds into `paths` and `except_paths`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from byheart.enforce.candidate import Candidate
from byheart.enforce.directives import Directive
from byheart.enforce.spans import MARK

TESTS = (
    "**/{test,tests,spec,__tests__,e2e}/**",
    *("*.{test,spec}.*", "*_{test,spec}.*", "test_*.py", "conftest.py"),
)
PROSE = ("*.{md,mdx,mdc,rst,txt}",)
SOURCE_CODE = "*.{py,ts,tsx,js,jsx,rb,rs,go,swift,kt,java,scala,php,cs,c,cc,h,cpp,hpp,dart}"
_BEFORE_RUSTS_TESTS = r"(?<!#\[cfg\(test\)\]\s*mod \w+ \{[\s\S]*)"
"""Put after a pattern, it passes over the tests at the end of a Rust file."""
_NOT_SHIPPED = (*TESTS, "**/{scripts,examples,benches}/**")
"""The files that a rule for "production code" leaves out."""
LANGUAGES = {
    "typescript|ts": "*.{ts,tsx,mts,cts}",
    "javascript|js": "*.{js,jsx,mjs,cjs,ts,tsx}",
    "python": "*.py",
    "rust": "*.rs",
    "go|golang": "*.go",
    "ruby": "*.rb",
    "php": "*.php",
    "java": "*.java",
    "kotlin": "*.{kt,kts}",
    "swift": "*.swift",
    "dart": "*.dart",
    r"c\+\+|cpp": "*.{cpp,cc,cxx,h,hpp}",
    "c#": "*.cs",
    "scala": "*.scala",
    "elixir": "*.{ex,exs}",
    "css": "*.{css,scss}",
    "sql": "*.sql",
    "shell|bash": "*.{sh,bash}",
    "markdown": "*.{md,mdx}",
}
"""The glob of each language's files, by a pattern for its names."""
_KINDS_OF_FILE = {
    r"(?:unit |e2e |integration )?(?:tests?|specs?)": TESTS,
    r"docs|documentation|prose": PROSE,
    r"migrations?": ("**/{migrations,migrate}/**", "{migration,migrate}*"),
    r"controllers?": ("**/{controllers,Controllers}/**", "*.controller.*"),
    r"(?:react |ui )?components?": ("**/components/**", "*.{jsx,tsx,vue,svelte}"),
    r"(?:ci |github )?workflows?": (".github/workflows/**",),
    r"proto(?:buf)?s?(?: definitions?)?": ("*.proto",),
    r"views|templates": ("**/{views,templates}/**",),
    **{names: (glob,) for names, glob in LANGUAGES.items()},
}
_WORK = r"(?:work|edit|chang|modify|modifi|touch|writ|updat)(?:e|es|s|ed|ing)?"
_INSIDE = (
    rf"in|into|inside(?: of)?|within|under|for|from|to"
    rf"|(?:when|whenever|while|if|after|before) (?:you |a task |a change )?(?:are |have )?{_WORK}"
    r"(?: (?:in|on|under|with))?|(?:after|for) (?:any |making )?(?:changes?|edits?) (?:to|in|under)"
)
"""Matches what leads to a place: "in", "when you edit", "after changes to"."""
_OUTSIDE = (
    r"(?:anywhere )?outside(?: of)?|(?:except|other than|but)(?: for)?(?: in| inside| under)?"
)
_DETERMINERS = r"(?:(?:the|any|all|our|your|an?|new|anything|files?|code|in|under) )*"
_PATHS = rf"{MARK}(?:(?:,|,? or|,? and) {MARK})*"
_NOUNS = (
    r"(?: (?:source|files?|code|folders?|director(?:y|ies)|packages?|modules?|crates?|scripts?))*"
)
_SHIPPED = (
    r"(?:production|prod|library|lib|application|app|business|non-test|shipped|runtime)"
    r"(?: paths?)?"
)
_PLACE = re.compile(
    rf",? ?\b(?:(?P<outside>{_OUTSIDE})|{_INSIDE}) {_DETERMINERS}"
    rf"(?:(?P<paths>{_PATHS})|(?P<shipped>{_SHIPPED})|(?P<kind>{'|'.join(_KINDS_OF_FILE)})"
    r"|\w+(?: \w+){0,2}(?= \[§))"
    rf"{_NOUNS}(?: \[(?P<named>{_PATHS})\])?(?=$|,| (?:or|and|but|except|outside|in|like)\b| \[)",
    re.IGNORECASE,
)
"""A phrase that names files: "in `src/`", "outside tests", "in production code"."""
_EVERYWHERE = re.compile(
    r",? ?\b(?:(?:anywhere |at all )?(?:in|for|on|from|to|into|across|throughout) "
    r"(?:(?:this|the|our|any|all|your|new|committed|final) )*(?:project|repo|repository|monorepo"
    r"|codebase|code|source(?: code)?|files?|commits?|git|version control|source control)"
    r"(?: (?:that )?you write)?(?=$|,)|anywhere|everywhere|at all(?: times| costs)?|ever|again"
    r"|a second time|any ?more|here|yourself|for the user|for me|left(?: behind)?(?=$| in\b)"
    r"|for any reason|under any circumstances?|in any (?:way|form|case)"
    r"|for (?:everything|anything)|from now on|as part of (?:an?|your) (?:answer|response|task)"
    r"|(?:in|inside) this checkout|(?:during|in|inside) (?:the |an )?agent sessions?"
    r"|(?:in|from|via|through) (?:the )?(?:bash|shell|terminal)(?: tool)?$"
    r"|for (?:all )?(?:logging|debugging|output|debug output|searching|search|formatting|linting"
    r"|commands|(?:package|dependency) management|packages|dependencies|scripts|tooling)$"
    r"|to (?:(?:build and )?run (?:the )?(?:tests|scripts|commands)|install \w+|manage \w+|search)$"
    r"|for (?:every|all) (?:package-related )?commands?(?: in (?:the|this) (?:\w+ )?project)?$"
    r"|for (?:speed|safety|security|consistency|clarity|performance|readability|simplicity"
    r"|better|clearer|faster|cleaner|safer|easier|compatibility)\b[^,]*"
    r"|(?:when|whenever|while) (?:you (?:are )?)?"
    r"(?:stag|committ?|push|work|writ|edit|develop|cod|install|search|mak|add)(?:e|ing)?"
    r"(?: (?:on a branch|(?:new )?code|files|changes|packages|dependencies))?$)\b",
    re.IGNORECASE,
)
"""A phrase that limits nothing: "anywhere in this repo", "for any reason"."""
_ONLY_A_TOPIC = re.compile(
    r"(?i)before (?:you |an? |each |every )?(?:commit|push)\w*"
    r"|on (?:git\w*|issues|pull requests|commits)\b.*|when helping .*"
    r"|while you are on a branch|to (?:keep|avoid|prevent|ensure|save) [^§]*"
)
"""A heading or an opening that says what a ban is about, and does not limit it."""
_AROUND_A_TOPIC = re.compile(
    r"(?i)^writing "
    r"| (?:code )?(?:style|conventions|guidelines|rules|standards|files|code|best practices"
    r"|patterns)$"
)
"""The words of a heading beside its topic, as in "Writing tests" or "Python code style"."""


@dataclass
class Place:
    """Where a directive holds, and the limits on it that are no place."""

    paths: list[str] = field(default_factory=list)
    except_paths: list[str] = field(default_factory=list)
    other_limits: list[str] = field(default_factory=list)

    def limit(self, candidate: Candidate) -> Candidate:
        """Return a candidate that holds only here, with a doubt for each limit it cannot hold."""
        fields = {
            "paths": self.paths or candidate.values("paths"),
            "except_paths": [*candidate.values("except_paths"), *self.except_paths],
        }
        if TESTS[0] in self.except_paths and any(".rs" in glob for glob in fields["paths"]):
            patterns = candidate.values("forbid_pattern")
            fields["forbid_pattern"] = [pattern + _BEFORE_RUSTS_TESTS for pattern in patterns]
        return candidate.adding(fields).doubting(*map(cannot_hold, self.other_limits))

    def doubt(self, candidate: Candidate) -> Candidate:
        """Return a candidate that cannot be kept to some files, with a doubt for each limit."""
        limits = [*self.other_limits, *(f"in {glob}" for glob in self.paths[:1])]
        limits += [f"outside {glob}" for glob in self.except_paths[:1]]
        return candidate.doubting(*map(cannot_hold, limits))

    def for_messages(self) -> Place:
        """Return this place without limits such as "when committing", which every message meets."""
        limits = [limit for limit in self.other_limits if not _is_about_messages(limit)]
        return Place(self.paths, self.except_paths, limits)


def _is_about_messages(limit: str) -> bool:
    """Return whether a limit only says that a commit or a pull request is being written."""
    return bool(re.search(r"(?i)\b(?:commit\w*|prs?|pull requests?)(?: \w+)?$", limit))


def cannot_hold(words: str) -> str:
    """Return the doubt about words of a rule that its check takes no account of."""
    return f'The check takes no account of "{words.strip(" ,")}".'


def take_place(directive: Directive, words: str) -> tuple[str, Place]:
    """Return some of a directive's words without those on where it holds, and that place."""
    place = Place()
    for limit in directive.limits:
        if directive.is_ban and _ONLY_A_TOPIC.fullmatch(limit):
            continue
        if rest := _take_phrases(directive, limit, place):
            place.other_limits.append(directive.unmasked(rest))
    return _take_phrases(directive, words, place), place


def _take_phrases(directive: Directive, words: str, place: Place) -> str:
    """Add to `place` what the words say of it, and return the rest of them."""

    def take(phrase: re.Match[str]) -> str:
        spans = directive.spans_in(phrase["paths"] or phrase["named"] or "")
        if not all(span.is_path for span in spans):
            return phrase[0]
        globs = [span.as_glob() for span in spans] or _globs_of_kind(phrase["kind"] or "")
        if not globs and phrase["outside"]:
            return phrase[0]
        if not globs:
            place.except_paths += _NOT_SHIPPED
        elif phrase["outside"]:
            place.except_paths += globs
        else:
            place.paths += globs
        return ""

    return without_emphasis(_PLACE.sub(take, without_emphasis(words)))


def without_emphasis(words: str) -> str:
    """Return the words without those that limit nothing, such as "anywhere in this project"."""
    return _EVERYWHERE.sub("", words).strip(" ,")


def take_kinds(words: str) -> tuple[list[str], str]:
    """Return the globs of each language or kind of file that some words name, and the rest."""
    globs: list[str] = []
    for names, own in _KINDS_OF_FILE.items():
        words, count = re.subn(rf"(?i)(?<![\w-])(?:{names})(?![\w-])", "", words)
        globs += own if count else ()
    return globs, words


def languages_named(words: str) -> list[str]:
    """Return the glob of each language that some words name. "go" is also a verb, and "Go" not."""
    words = re.sub(r"\bgo\b", "", words)
    named = (names for names in LANGUAGES if re.search(rf"(?i)\b(?:{names})(?!\w)", words))
    return [LANGUAGES[names] for names in named]


def _globs_of_kind(kind: str) -> list[str]:
    for names, globs in _KINDS_OF_FILE.items():
        if re.fullmatch(names, kind, re.IGNORECASE):
            return list(globs)
    return []


def paths_of_heading(directive: Directive) -> list[str]:
    """Return the globs of the tests, language or folder that the nearest such heading names."""
    for heading in reversed(directive.headings):
        topic = _AROUND_A_TOPIC.sub("", heading)
        if topic.lower() == "coverage":
            return []  # It stands under "Testing", and is about the code that is tested.
        spans = directive.spans_in(topic)
        is_only_a_span = re.fullmatch(rf"(?:\w+ \[)?{MARK}\]?", topic)
        if is_only_a_span and spans[0].is_path and spans[0].as_glob().endswith("*"):
            return [spans[0].as_glob()]
        topic = re.sub(r"(?i)^testing$|.* in tests\b.*|.*\btest files$", "tests", topic)
        if globs := _globs_of_kind(topic):
            is_loose_topic = re.fullmatch(r"(?i)doc\w+|components?|workflows?", topic)
            return [] if is_loose_topic else globs
    return []
