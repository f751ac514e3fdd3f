"""Find shell commands that could loosen a rule without a visible write or a byheart command."""

from __future__ import annotations

import os

from byheart.clients.known import CLIENTS, has_plugin
from byheart.guard.shell.words import Unknown
from byheart.machine import places
from byheart.machine.places import is_within
from byheart.machine.projects import remote_names
from byheart.model.scope import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.guard.effects import Effects, Run
    from byheart.guard.rulebook import Rulebook
    from byheart.guard.shell.step import Step

_READERS = frozenset(
    ": awk basename bat byheart cat cd cmp column comm cut diff dirname du echo eval eza export fd"
    " file find git grep head jq less ls md5sum mkdir more nl popd printf pushd read readlink"
    " realpath rg sed sha256sum shasum sort stat tail test tr tree uniq wc xargs yq".split()
)
_CHANGERS = frozenset("cp install ln mv rm rmdir rsync tee touch trash truncate unlink".split())
"""Programs whose effects the shell reader finds, so long as it knows their arguments."""
_READING_GIT = frozenset(
    "add blame branch cat-file check-ignore commit describe diff fetch grep init log ls-files"
    " ls-remote ls-tree push remote rev-list rev-parse shortlog show status tag".split()
)
_INTERPRETERS = ("python", "node", "bun", "deno", "ruby", "perl", "php")
_LOOSENING_CALLS = (".retire(", ".revise(", ".undo(", "overrides")
_INSTALLERS = ("pip", "pipx", "uv", "poetry", "conda", "brew")
_CLIENT_BY_PROGRAM = {row.uninstaller: row.name for row in CLIENTS.values() if row.uninstaller}
_REMOVING = frozenset({"uninstall", "remove", "rm", "disable"})
_UNSEEN = "could change the rules in a way that cannot be seen beforehand"


def reasons(book: Rulebook, effects: Effects) -> Iterator[str]:
    """Yield why the owner must approve the action's commands, as clauses that follow "it"."""
    line = effects.action.command or ""
    folders = [book.settings.brain, *(p.repo_brain for p in effects.places() if p.trusted)]
    brains = [folder for folder in folders if folder]
    has_blocking_rules = any(
        snapshot.cued_by("mark", ["blocking"])
        for place in effects.places()
        for snapshot in book.snapshots(place)
    )
    for run in effects.runs:
        step = run.step
        arguments = set(step.argv[1:])
        # What a wrapper such as `sudo` or `bash -c` runs is a step of its own.
        is_wrapper = step.inner and step.program != "python"
        if step.program in _CLIENT_BY_PROGRAM and _removes_from_client(step):
            yield "removes byheart"
        elif step.program in (*_INSTALLERS, *_CLIENT_BY_PROGRAM) and "byheart" in arguments:
            if step.program in _INSTALLERS and arguments & _REMOVING:
                yield "removes byheart"
        elif not has_blocking_rules or is_wrapper:
            continue
        elif step.program == "git":
            yield from _git_reasons(book, run)
        elif _could_change_rules(step, line, brains):
            yield _UNSEEN


def _removes_from_client(step: Step) -> bool:
    """Return whether a client's own command removes or disables byheart, or all its plugins."""
    words = set(step.argv[1:])
    if not words & _REMOVING or words & {"--help", "-h"}:
        return False
    if any(word.lower().partition("@")[0] == "byheart" for word in words):
        return True
    names_plugins = words & {"plugin", "plugins", "extension", "extensions"}
    may_mean_ours = words & {"--all", "-a", "features"} or step.dynamic
    client = _CLIENT_BY_PROGRAM[step.program]
    return bool(names_plugins and may_mean_ours) and has_plugin(client, os.environ)


def _could_change_rules(step: Step, line: str, brains: list[str]) -> bool:
    """Return whether a command could change rules in a way that the shell reader cannot follow."""
    mentions_rules = "BYHEART_HOME" in line or any(
        f"{os.path.basename(brain)}/rules" in line for brain in brains
    )
    if step.program in _INTERPRETERS:
        uses_api = "byheart.open(" in line and any(text in line for text in _LOOSENING_CALLS)
        return mentions_rules or uses_api
    if step.program in _CHANGERS or step.call.has("--in-place"):
        runs_among_rules = any(_holds_rules(step.cwd, brain) for brain in brains)
        return bool(step.dynamic) and (mentions_rules or runs_among_rules)
    if step.program in _READERS:
        return False
    paths = _named_paths(step)
    names_rules = any(_holds_rules(path, brain) for path in paths for brain in brains)
    return names_rules or any(is_within(path, places.config()) for path in paths)


def _named_paths(step: Step) -> list[str]:
    """Return every path that a command's operands and flag values could name."""
    words = [*step.call.operands, *step.call.values(*step.call.flags)]
    return [path for word in words for path in step.paths(word)]


def _holds_rules(path: str, brain: str) -> bool:
    """Return whether a path is the brain itself, or is in its `rules` folder."""
    return is_within(path, os.path.join(brain, "rules")) or path == brain


def _git_reasons(book: Rulebook, run: Run) -> Iterator[str]:
    """Yield why a git command needs approval: it changes the brain, or renames a project."""
    step, place = run.step, run.place
    words = [*step.call.command.split(), *step.call.operands]
    if place.root and is_within(place.root, book.settings.brain):
        if words and words[0] not in _READING_GIT:
            yield "could change the brain's rules through git"
    elif place.root and place.project and _renames_project(words, run):
        for snapshot in book.snapshots(place):
            for rule in snapshot.marked("blocking"):
                if rule.conditions.get("project") == slug(place.project):
                    yield f"renames the project that the blocking rule {rule.id} is scoped to"


def _renames_project(words: list[str], run: Run) -> bool:
    """Return whether a git command would give the project another name.

    A project is named after its `origin`, and the rules scoped to the old name would not follow.
    """
    place = run.place
    assert place.root and place.project
    match words:
        case ["remote", "remove" | "rename", "origin", *_]:
            return slug(os.path.basename(place.main or "")) != slug(place.project)
        case ["remote", "set-url" | "add", "origin", url] | ["config", "remote.origin.url", url]:
            if isinstance(url, Unknown) or run.step.call.has("--push", "--add"):
                return False
            names = remote_names(url)
            if place.remote:
                return place.remote not in names
            return names[0].rpartition("/")[2] != place.project.lower()
    return False
