"""Which project a folder belongs to. Git's files are read directly, since starting git is slow."""

from __future__ import annotations

import os

from byheart.machine import places, stash
from byheart.model.scope import GLOBAL, slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.machine.settings import Settings

REGISTER = ".ledger/projects.tsv"
"""Lines of a remote (or nothing) and a project's name (or nothing, for off). The last one wins."""
REPO_BRAIN = ".byheart"


class Place:
    """A checkout, or a folder outside any."""

    def __init__(self, root: str | None, main: str | None = None, remote: str = "") -> None:
        self.root = root
        self.main = main or root
        """The first checkout, which all its worktrees share."""
        self.remote = remote
        """`owner/name` of `origin`, however its URL is spelled."""
        self.project: str | None = None
        self.off = False
        self.rival: str | None = None
        """The name that it would have, if that were not another remote's."""
        self.repo_brain: str | None = None
        self.trusted = False


class Projects:
    """The projects that a brain knows, and the way from a folder to one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = os.path.join(settings.brain, REGISTER)
        self._rows = [line.partition("\t")[::2] for line in stash.read_lines(self._file)]
        self._by_remote = {remote: name for remote, name in self._rows if remote}
        self._folders: dict[str, str] = settings.table("folders")
        self._places: dict[str, Place] = {}

    def names(self) -> dict[str, str]:
        """Each open project's name, by its slug."""
        return {slug(name): name for _, name in self._rows if name}

    def locate(self, folder: str) -> Place:
        if folder not in self._places:
            git, parent = os.path.join(folder, ".git"), os.path.dirname(folder)
            if os.path.exists(git):
                place = self._named(_checkout(folder, git))
            elif self._folders and os.path.realpath(folder) in self._folders:
                place = self._named(Place(folder, os.path.realpath(folder)))
            else:
                place = self.locate(parent) if parent != folder else Place(None)
            self._places[folder] = place
        return self._places[folder]

    def _named(self, place: Place) -> Place:
        assert place.root and place.main
        owner, _, name = place.remote.rpartition("/")
        name = name or os.path.basename(place.main).removesuffix(".git") or "root"
        taken = place.remote and any(
            remote != place.remote and other and slug(other) == slug(name)
            for remote, other in self._by_remote.items()
        )
        derived = f"{owner or 'project'}-{name}" if taken or slug(name) == GLOBAL else name
        bound = self._by_remote.get(place.remote, self._folders.get(place.main, derived))
        place.project, place.off = bound[:128] or None, not bound
        if taken and bound == derived:
            place.rival = name
        brain = os.path.join(place.root, REPO_BRAIN)
        if os.path.isdir(brain) and not os.path.islink(brain) and brain != self._settings.brain:
            place.repo_brain = brain
            place.trusted = self._settings.values.get(f"trusted.{place.main}") == place.remote
        return place

    def former_name(self, place: Place) -> str | None:
        """The project that a checkout may have been until its new remote renamed it."""
        name = os.path.basename(place.main or "")
        renamed = place.project == place.remote.rpartition("/")[2] != name.lower()
        unclaimed = ("", name) in self._rows and name not in self._by_remote.values()
        return name if renamed and unclaimed else None

    def note(self, place: Place) -> None:
        """Record that byheart has run here, which opens the project and claims its name."""
        if place.project and (place.remote, place.project) not in self._rows:
            self.bind(place.remote, place.project)

    def bind(self, remote: str, name: str) -> bool:
        if not os.path.isdir(os.path.dirname(self._file)):
            return False
        self._rows.append((remote, name))
        return bool(stash.append(self._file, f"{remote}\t{name}\n".encode("utf-8", "replace")))


def _checkout(root: str, git: str) -> Place:
    main = root
    if pointer := stash.read_lines(git):  # A worktree or a submodule has a file here.
        git = os.path.join(root, pointer[0].removeprefix("gitdir:").strip())
        if common := stash.read_lines(os.path.join(git, "commondir")):
            git = os.path.normpath(os.path.join(git, common[0].strip()))
            main = os.path.dirname(git) if os.path.basename(git).startswith(".") else git
    return Place(root, os.path.realpath(main), _origin(os.path.join(git, "config")))


def _origin(config: str) -> str:
    in_origin = False
    for line in map(str.strip, stash.read_lines(config)):
        if line.startswith("["):
            in_origin = line.lower().replace(" ", "").startswith('[remote"origin"]')
        elif in_origin and line.partition("=")[0].strip().lower() == "url":
            url = line.partition("=")[2].strip().strip('"').replace("\\", "/").rstrip("/")
            if "://" in url:  # The host goes, and with it any credential.
                url = url.partition("://")[2].partition("/")[2]
            parts = url.rpartition(":")[2].removesuffix(".git").split("/")
            return "/".join([part for part in parts if part.strip(".")][-2:]).lower()
    return ""


def address(place: Place, path: str) -> str | None:
    """Where a path lies inside the project."""
    return places.inside(path, place.root) if place.root else None
