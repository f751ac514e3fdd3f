"""Which project a folder belongs to. Git's files are read directly, since starting git is slow."""

from __future__ import annotations

import os

from byheart.machine import places, stash
from byheart.model.scope import GLOBAL, slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.machine.checkouts import Checkout
    from byheart.machine.settings import Settings
    from byheart.model.refusal import Fault
    from byheart.model.scope import Situation

REGISTER = ".ledger/projects.tsv"
"""Lines of a remote (or nothing) and a project's name (or nothing, for off). The last one wins."""
REPO_BRAIN = ".byheart"

_AZURE_MARKS = ("_git/", "_ssh/")
"""What Azure DevOps puts before a repository's name, where other hosts have its owner."""


class Place:
    """A checkout, or a folder outside any."""

    def __init__(self, root: str | None, main: str | None = None, url: str = "") -> None:
        self.root = root
        self.main = main or root
        """The first checkout, which all its worktrees share."""
        self.remote_names = remote_names(url)
        """The names under which `origin` may have been stored."""
        with_owner = (name for name in self.remote_names if not name.startswith(_AZURE_MARKS))
        self.remote = next(with_owner, self.remote_names[0])
        """`owner/name` of `origin`, however its URL is spelled."""
        self.project: str | None = None
        self.off = False
        """The owner has turned byheart off here."""
        self.rival: str | None = None
        """The name that it would have, if that were not another remote's."""
        self.repo_brain: str | None = None
        self.trusted = False
        """The owner has let the repo brain's rules apply."""


class Projects:
    """The projects that a brain knows, and which of them a folder belongs to."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = os.path.join(settings.brain, REGISTER)
        self._rows, self._damaged = _read_register(self._file)
        self._by_remote = {remote: name for remote, name in self._rows if remote}
        self._folders: dict[str, str] = settings.table("folders")
        self._places: dict[str, Place] = {}

    def names(self) -> dict[str, str]:
        """Return each known project's name, by its slug."""
        return {slug(name): name for _, name in self._rows if name}

    def locate(self, folder: str) -> Place:
        """Return the checkout or named folder that a folder is in."""
        if folder not in self._places:
            parent = os.path.dirname(folder)
            if places.has_git(folder):
                place = self._identify(_checkout(folder))
            elif self._folders and os.path.realpath(folder) in self._folders:
                place = self._identify(Place(folder, os.path.realpath(folder)))
            else:
                place = self.locate(parent) if parent != folder else Place(None)
            self._places[folder] = place
        return self._places[folder]

    def _identify(self, place: Place) -> Place:
        """Fill in a place's project and repo brain, and return the place."""
        assert place.root and place.main
        stored = (remote for remote in place.remote_names if remote in self._by_remote)
        place.remote = next(stored, place.remote)
        owner, _, name = place.remote.rpartition("/")
        name = name or os.path.basename(place.main).removesuffix(".git") or "root"
        taken = place.remote and any(
            remote != place.remote and other and slug(other) == slug(name)
            for remote, other in self._by_remote.items()
        )
        derived = f"{owner or 'project'}-{name}" if taken or slug(name) == GLOBAL else name
        bound = self._by_remote.get(place.remote, self._folders.get(place.main, derived))
        place.project = bound[:128] or None
        place.off = not bound
        if taken and bound == derived:
            place.rival = name
        brain = os.path.join(place.root, REPO_BRAIN)
        is_real_folder = os.path.isdir(brain) and not os.path.islink(brain)
        if is_real_folder and brain != self._settings.brain:
            place.repo_brain = brain
            place.trusted = self._settings.values.get(f"trusted.{place.main}") in place.remote_names
        return place

    def former_names(self, place: Place) -> list[str]:
        """Return the other projects that a checkout has been, oldest first."""
        if not (place.main and place.project):
            return []
        names = self._checkout(place.main).projects or self._likely_former_names(place)
        return [name for name in names if slug(name) != slug(place.project)]

    def _likely_former_names(self, place: Place) -> list[str]:
        """Return what a checkout with no record seems to have been, by its trust or its folder."""
        trusted_remote = self._settings.values.get(f"trusted.{place.main}")
        if trusted_remote and trusted_remote not in place.remote_names:
            return [self._by_remote.get(trusted_remote) or trusted_remote.rpartition("/")[2]]
        name = os.path.basename(place.main or "")
        is_named_by_remote = place.project == place.remote.rpartition("/")[2]
        had_no_remote = ("", name) in self._rows and name not in self._by_remote.values()
        had_other_remote = name in self._by_remote.values() and place.remote not in self._by_remote
        return [name] if is_named_by_remote and (had_no_remote or had_other_remote) else []

    def remember_name(self, place: Place) -> None:
        """Add a checkout's project to those that it has been on this machine."""
        if place.main and place.project:
            self._checkout(place.main).save([*self.former_names(place), place.project])

    def forget_former_names(self, place: Place) -> None:
        """Record that the owner has chosen a checkout's project, whatever it was before."""
        if place.main:
            self._checkout(place.main).save([place.project] if place.project else [])

    def _checkout(self, path: str) -> Checkout:
        from byheart.machine.checkouts import Checkout  # Most hook calls have no use for it.

        return Checkout(self._settings.brain, path)

    def note(self, place: Place) -> None:
        """Record that byheart has run here, which opens the project and claims its name."""
        self.remember_name(place)
        is_new = (place.remote, place.project) not in self._rows
        if place.project and is_new and not self._damaged:  # A lost line may name it otherwise.
            self.bind(place.remote, place.project)

    def bind(self, remote: str, name: str) -> bool:
        """Record that a remote belongs to a project, and return whether that could be written."""
        if not os.path.isdir(os.path.dirname(self._file)):
            return False
        self._rows.append((remote, name))
        if self._damaged:
            return self._rewrite()
        line = f"{remote}\t{name}\n".encode("utf-8", "replace")
        if stash.read(self._file)[-1:] not in (b"", b"\n"):
            line = b"\n" + line
        return bool(stash.append(self._file, line))

    def _rewrite(self) -> bool:
        """Write the register without its damaged lines, and return whether that worked."""
        from pathlib import Path

        from byheart.machine.files import replace_file

        if not os.access(self._file, os.R_OK):
            return False  # Its lines may be sound.
        lines = "".join(f"{remote}\t{name}\n" for remote, name in self._rows)
        replace_file(Path(self._file), lines.encode("utf-8", "replace"))
        self._damaged = ""
        return True

    def faults(self) -> list[Fault]:
        """Return the code, cause and fix of any damage to the register."""
        fix = "A project may have lost its name: run `byheart project NAME` in it."
        return [("register_damaged", self._damaged, fix)] if self._damaged else []


def _read_register(file: str) -> tuple[list[tuple[str, str]], str]:
    """Return the register's remotes with their projects, and a sentence on any damage."""
    data = stash.read(file)
    if not data and os.path.lexists(file) and stash.size(file):
        return [], f"{file} cannot be read."
    lines = stash.utf8_text(data).split("\n")
    rows = []
    damaged = []
    for number, line in enumerate(lines, 1):
        remote, tab, name = line.removesuffix("\r").partition("\t")
        is_text = tab and (remote + name).isprintable() and "\ufffd" not in line
        # With no line end it may have been cut short, unless it has the name that was expected.
        is_whole = number < len(lines) or name == remote.rpartition("/")[2]
        if not line.strip():
            continue
        if is_text and is_whole:
            rows.append((remote, name))
        else:
            damaged.append(number)
    return rows, stash.skipped_lines(file, damaged) if damaged else ""


def git_folders(root: str) -> tuple[str, str]:
    """Return the git folder of the checkout at `root`, and the one that its worktrees share."""
    own = os.path.join(root, ".git")
    if pointer := stash.read_lines(own):  # A worktree or a submodule has a file here.
        own = os.path.join(root, pointer[0].removeprefix("gitdir:").strip())
        if common := stash.read_lines(os.path.join(own, "commondir")):
            return own, os.path.normpath(os.path.join(own, common[0].strip()))
    return own, own


def _checkout(root: str) -> Place:
    """Return the place of the checkout at `root`."""
    own, shared = git_folders(root)
    main = root
    if shared != own:
        main = os.path.dirname(shared) if os.path.basename(shared).startswith(".") else shared
    return Place(root, os.path.realpath(main), _origin(os.path.join(shared, "config")))


def _origin(config: str) -> str:
    """Return the URL of the remote `origin` in a git config file, or else ""."""
    in_origin = False
    for line in map(str.strip, stash.read_lines(config)):
        if line.startswith("["):
            in_origin = line.lower().replace(" ", "").startswith('[remote"origin"]')
        elif in_origin and line.partition("=")[0].strip().lower() == "url":
            return line.partition("=")[2].strip().strip('"')
    return ""


def remote_names(url: str) -> list[str]:
    """Return the `owner/name` that a remote's URL ends in, and then any other that it has.

    Only Azure DevOps has others: its https address ends in `_git/name`, and its ssh address in
    `project/name`. The first release stored whichever it saw.
    """
    url = url.lower().replace("\\", "/").rstrip("/")
    host = ""
    if "://" in url:  # The host goes, and with it any credential.
        host, _, url = url.partition("://")[2].partition("/")
    path = url.rpartition(":")[2].removesuffix(".git")
    parts = [part for part in path.split("/") if part.strip(".")]
    ending = "/".join(parts[-2:])
    if ending.startswith(_AZURE_MARKS):
        *above, _, name = parts
        if host.endswith("dev.azure.com"):
            above = above[1:]  # The organization.
        # The address leaves out a project that has the repository's name.
        project = name if above in ([], ["defaultcollection"]) else above[-1]
        return [ending, f"{project}/{name}", f"_git/{name}"]
    if len(parts) == 4 and parts[0] == "v3":  # By its shape, as the host may be an ssh alias.
        return [ending, f"_git/{parts[-1]}"]
    return [ending]


def address(place: Place, path: str) -> str | None:
    """Return a path relative to the project's root, or None if it lies outside."""
    return places.inside(path, place.root) if place.root else None


def situation_at(stated: Situation, place: Place, path: str) -> Situation:
    """Return the caller's situation at one folder or file, which supplies what was not stated."""
    where = address(place, path)
    return stated.but(
        project=stated.project or place.project,
        subtree=stated.names.get("subtree") or where,
        instance=[*stated.names.get("instance", ()), where or ""],
    )
