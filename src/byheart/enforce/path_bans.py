"""Build the check for a ban on editing, reading, deleting, creating or committing some paths."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce import places, verbs
from byheart.enforce.ban import NEUTRAL_WORDS, Ban, banned_spans
from byheart.enforce.candidate import Candidate
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK

_INTO_PATH = re.compile(
    rf"(?P<what>(?:[\w-]+ ){{0,4}}?)(?:to|into|in|inside|under|within|from) (?=(?:the )?{MARK})"
)


def path_checks(ban: Ban) -> Iterator[Candidate]:
    """Yield the checks for a ban on editing, reading, deleting, creating or committing paths."""
    words = places.without_emphasis(ban.words)
    into = _INTO_PATH.match(words)
    what = into["what"].lower().split() if into else []
    words, place = places.take_place(ban.directive, words[into.end() :] if into else words)
    spans, doubts = banned_spans(ban, words)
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
    listed = re.match(rf": {MARK}(?:[,;] {MARK})*", ban.directive.later)
    if listed and "these" in what:  # "These files in `a/`: `b.go`, `c.go`".
        place.paths, globs = globs, [span.as_glob() for span in ban.directive.spans_in(listed[0])]
    are_folders = all(folder.endswith("/**") for folder in place.paths)
    if place.paths and are_folders and not any("/" in glob for glob in globs):
        globs = [f"{folder}/{glob}" for folder in place.paths for glob in globs]
        place.paths = []
    checks = _checks_on_paths(ban, globs, is_inside=bool(into), what=what)
    if not checks or (into and "keep_path" in checks and what[-1:] != ["files"]):
        return
    # "Never add styles to `a.css`" closes the file, but "never put logic in `app/`" does not.
    is_only_content = ban.verbs == {"add"} and all(glob.endswith("css") for glob in globs)
    is_some_content = any(word not in {*NEUTRAL_WORDS, "code", "changes"} for word in what)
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
    ban: Ban, globs: list[str], is_inside: bool, what: list[str]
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
