"""A change from git, as the action that would have made it.

The evaluator looks at the disk to follow links and to see what exists. The working tree says
nothing about a commit, so these actions are set in a folder that cannot exist.
"""

from __future__ import annotations

import os
import unicodedata
from dataclasses import dataclass

from byheart.guard.action import Action, Write
from byheart.guard.effects import Effects
from byheart.guard.rulebook import Rulebook
from byheart.guard.snapshot import Snapshot
from byheart.jobs.check.repository import Change, Entry, Repository
from byheart.machine import places
from byheart.machine.projects import REPO_BRAIN, Place, Projects
from byheart.machine.settings import Settings
from byheart.model.brains import TEAM
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation

_NOWHERE = os.path.abspath(os.path.join(os.devnull, "project"))
_LARGEST = 16 * 1024 * 1024
_SAMPLE = 8192


@dataclass(frozen=True)
class Texts:
    """A file before and after a change. None where there is no file, or it is not text."""

    before: str | None = None
    after: str | None = None


class Unreadable(Exception):
    """A text file that the checks cannot be run on."""


class _OneProject(Projects):
    """Has every path in the one repository, those of its submodules too."""

    def __init__(self, project: str | None) -> None:
        self._place = Place(_NOWHERE)
        self._place.project = project
        self._place.repo_brain = os.path.join(_NOWHERE, REPO_BRAIN)
        self._place.trusted = True

    def locate(self, folder: str) -> Place:
        return self._place


def rulebook(
    settings: Settings, place: Place, personal: Snapshot, team: Snapshot, repo: Snapshot
) -> Rulebook:
    """The rules, as they hold in the stand-in for the repository at `place`."""
    # Text checks skip the personal brain, which may be kept in this very repository.
    inside = places.inside(os.path.realpath(settings.brain), place.root or _NOWHERE)
    if inside is not None:
        settings = Settings(vars(settings) | {"brain": _located(inside)})
    book = Rulebook(
        settings, {None: personal, TEAM: team, os.path.join(_NOWHERE, REPO_BRAIN): repo}
    )
    book.projects = _OneProject(place.project)
    return book


def scene_of(book: Rulebook, change: Change, texts: Texts, given: Situation) -> Effects:
    """A rename is a move that adds no text, and then whatever edit came with it."""
    old = change.before and _located(change.before.path)
    new = change.after and _located(change.after.path)
    writes = [Write(new, content=texts.after)] if new else []
    if old and new and old != new:
        writes.append(Write(new, source=old))
    deletes = [old] if old and old != new else []
    scene = Effects(book, Action("", _NOWHERE, writes=writes, deletes=deletes), given)
    for file in scene.files:
        file.texts = (texts.before or "", texts.after or "" if file.write else "")
        file.is_new = change.before is None
    return scene


def texts_of(repository: Repository, change: Change) -> Texts:
    return Texts(_text(repository, change.before), _text(repository, change.after))


def _text(repository: Repository, entry: Entry | None) -> str | None:
    if entry is None or not entry.is_file:
        return None
    try:
        data = repository.read(entry, _LARGEST + 1)
        if len(data) > _LARGEST:
            decode(data[:_SAMPLE])
            raise Unreadable("it is over 16 MiB")
        saved = decode(data)
    except Refusal:
        return None
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if "\n" not in saved.raw:
        return saved.text
    # A stray carriage return starts no line, so that lines are numbered as git numbers them.
    return unicodedata.normalize("NFC", saved.raw.replace("\r\n", "\n"))


def _located(path: str) -> str:
    return os.path.join(_NOWHERE, *filter(None, path.split("/")))
