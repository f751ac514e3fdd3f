"""Build the check for a ban on editing, reading, deleting, creating or committing some paths."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce import places, verbs
from byheart.enforce.ban import NEUTRAL_WORDS, Ban, banned_spans
from byheart.enforce.candidate import Candidate
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK, Span

_INTO_PATH = re.compile(
    rf"(?P<what>(?:[\w-]+ ){{0,4}}?)(?:to|into|in|inside|under|within|from) (?=(?:the )?{MARK})"
)
"""The "new files in" of "never put new files in `x/`"."""
_OUTSIDE_THE_PROJECT = re.compile(r"/(?:tmp|etc|usr|var|opt|home|dev)\b")
"""Paths that no glob can name, since a glob runs from the project's root."""


def path_checks(ban: Ban) -> Iterator[Candidate]:
    """Yield the checks for a ban on editing, reading, deleting, creating or committing paths."""
    words = places.without_emphasis(ban.words)
    into = _INTO_PATH.match(words)
    what = into["what"].lower().split() if into else []
    words, place = places.take_place(ban.directive, words[into.end() :] if into else words)
    spans, doubts = banned_spans(ban, words)
    globs = _globs(ban, spans, words)
    is_about_a_text = ban.verbs == {"write"} and not into  # As in "never write `a/b`".
    if not globs or is_about_a_text:
        return
    listed = re.match(rf": {MARK}(?:[,;] {MARK})*", ban.directive.later)
    if listed and "these" in what:  # "These files in `a/`: `b.go`, `c.go`".
        place.paths, globs = globs, [span.as_glob() for span in ban.directive.spans_in(listed[0])]
    are_folders = all(folder.endswith("/**") for folder in place.paths)
    if place.paths and are_folders and not any("/" in glob for glob in globs):
        globs = [f"{folder}/{glob}" for folder in place.paths for glob in globs]
        place.paths = []
    checks = _checks_on_paths(ban, globs, is_inside=bool(into), what=what)
    removes_content = into and "keep_path" in checks and what[-1:] != ["files"]
    if not checks or removes_content or _bans_only_some_content(ban, globs, what):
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


def _globs(ban: Ban, spans: list[Span], words: str) -> list[str]:
    """Return the globs of the banned spans, or nothing if they are not paths in the project."""
    if any(_OUTSIDE_THE_PROJECT.match(span.text) for span in spans):
        return []
    if any(span.is_command and not span.is_path for span in spans):
        return []
    says_folder = re.search(r"\b(?:folder|director)", words)
    edits_a_glob = ban.verbs & (verbs.EDIT - {"write"}) and any("*" in span.text for span in spans)
    globs = [span.as_glob() for span in spans if span.is_path or says_folder or edits_a_glob]
    if re.search(r"\b(?:folders|directories)\b", words) and len(globs) == 1:
        return [f"**/{globs[0]}".replace("**/**/", "**/")]
    return globs


def _bans_only_some_content(ban: Ban, globs: list[str], what: list[str]) -> bool:
    """Return whether a ban leaves its paths open to other content than `what` it names.

    "Never put logic in `app/`" does, but "never add styles to `a.css`" closes the file.
    """
    if "generated" in what or all(word in {*NEUTRAL_WORDS, "code", "changes"} for word in what):
        return False
    adds_to_stylesheets = ban.verbs == {"add"} and all(glob.endswith("css") for glob in globs)
    return not (adds_to_stylesheets and what[-1] in ("styles", "css"))


def _checks_on_paths(
    ban: Ban, globs: list[str], is_inside: bool, what: list[str]
) -> dict[str, list[str]]:
    """Return the checks that a ban's verbs call for. `what` is the words before "in PATH"."""
    checks = {}
    adds_to_file = is_inside and ban.verbs & verbs.CREATE and "files" not in what
    creates_files = ban.verbs & verbs.CREATE and "branch" not in ban.directive.whole_text.lower()
    uses_a_kind_of_file = ban.verbs == {"use"} and all(glob.startswith("*.") for glob in globs)
    if ban.verbs & verbs.EDIT or adds_to_file:
        checks["read_only"] = globs
    elif creates_files or uses_a_kind_of_file:
        checks["forbid_create"] = globs
    if ban.verbs & verbs.DELETE and "read_only" not in checks:
        checks["keep_path"] = [glob.removesuffix("/**") for glob in globs]
    holds_secret = all(re.search(r"(?i)key|secret|credential|\.pem", glob) for glob in globs)
    if ban.verbs & verbs.READ or (ban.verbs == {"use"} and holds_secret):
        checks["forbid_read"] = globs
    if ban.verbs & verbs.COMMIT:
        paths = [glob.replace("/**", "/*") for glob in globs]
        paths += [glob.removesuffix("/**") for glob in globs if glob.endswith("/**")]
        checks["forbid_command"] = [
            f"git {verb} {path}" for verb in ("add", "commit") for path in paths
        ]
    return checks
