"""Find the paths that a lesson cites and that its project no longer has."""

from __future__ import annotations

import os

from byheart.model.brains import REPO
from byheart.model.scope import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.machine.projects import Place

_MOST_PATHS = 10
_SEARCHED_CHARACTERS = 5000
_GIT_SECONDS = 2
_AROUND_A_PATH = str.maketrans(dict.fromkeys("`\"'“”‘’(),;", " "))
_NEVER_IN_A_PATH = frozenset("*?<>{}$=|\\:~…")
_WORDS_OF_ABSENCE = frozenset(
    "add adds create creates creating deleted generate generated generates moved recreate removed"
    " renamed writes".split()
)
"""A sentence with one of these does not claim that the path it names is there."""


def gone_paths(text: str, brain: str, project: str | None, place: Place) -> list[str]:
    """Return the paths in a lesson's text that are gone from the checkout at `place`.

    Only a lesson of that project, or of its repository, is taken to cite its paths.
    """
    is_of_project = project and place.project and slug(project) == slug(place.project)
    root = place.root
    if not (root and (is_of_project or brain == REPO)):
        return []
    cited = list(dict.fromkeys(_cited_paths(text[:_SEARCHED_CHARACTERS])))[:_MOST_PATHS]
    missing = [path for path in cited if not os.path.lexists(os.path.join(root, path))]
    return [path for path in missing if _belonged_to(root, path)]


def describe(paths: Sequence[str]) -> str:
    """Return the words that follow "It cites", for paths that are gone."""
    return f"{', '.join(paths)}, which {'is' if len(paths) == 1 else 'are'} not there now"


def _cited_paths(text: str) -> Iterator[str]:
    """Yield each word that has the form of a relative path with a folder in it."""
    for sentence in text.replace(". ", "\n").splitlines():
        words = sentence.translate(_AROUND_A_PATH).split()
        if "/" not in sentence or _WORDS_OF_ABSENCE.intersection(map(str.lower, words)):
            continue
        for word in words:
            path = word.rstrip(".!?").removeprefix("./").partition("#")[0]
            path = path.partition(":")[0]  # A line number or a test's name may follow.
            is_relative = not path.startswith(("/", "-")) and ".." not in path
            if "/" in path and is_relative and _NEVER_IN_A_PATH.isdisjoint(path):
                yield path


def _belonged_to(root: str, path: str) -> bool:
    """Return whether a missing path is the project's, unlike `and/or` or a product of its build."""
    from pathlib import Path

    from byheart.machine.git import Git
    from byheart.model.refusal import Failure

    git = Git(Path(root), seconds=_GIT_SECONDS)
    folder, name = os.path.split(os.path.join(root, path))
    try:
        if git.ask("check-ignore", "--", path):
            return False
        if "." in name and os.path.isdir(folder):
            return True
        return bool(git.ask("--literal-pathspecs", "log", "-1", "--format=%h", "--", path))
    except Failure:  # There is no git.
        return False
