"""Commands that could lift a rule with no write that the line shows, and no byheart verb."""

from __future__ import annotations

import os

from byheart.clients.known import CLIENTS
from byheart.guard.shell.step import Unknown
from byheart.hook.custody import within
from byheart.machine import places
from byheart.model.scope import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.guard.effects import Effects, Run
    from byheart.guard.shell.step import Step
    from byheart.hook.call import Call

_READERS = frozenset(
    ": awk basename bat byheart cat cd cmp column comm cut diff dirname du echo eval eza export fd"
    " file find git grep head jq less ls md5sum mkdir more nl popd printf pushd read readlink"
    " realpath rg sed sha256sum shasum sort stat tail test tr tree uniq wc xargs yq".split()
)
_CHANGERS = frozenset("cp install ln mv rm rmdir rsync tee touch trash truncate unlink".split())
"""Those whose effects the shell reader finds, so long as it knows their arguments."""
_READING_GIT = frozenset(
    "add blame branch cat-file check-ignore commit describe diff fetch grep init log ls-files"
    " ls-remote ls-tree push remote rev-list rev-parse shortlog show status tag".split()
)
_INTERPRETERS = ("python", "node", "bun", "deno", "ruby", "perl", "php")
_LOOSENING_CALLS = (".retire(", ".revise(", ".undo(", "overrides")
_INSTALLERS = (
    *("pip", "pipx", "uv", "poetry", "conda", "brew"),
    *(client.uninstaller for client in CLIENTS.values() if client.uninstaller),
)
_UNSEEN = "could change the rules in a way that cannot be seen beforehand"


def reasons(call: Call, scene: Effects) -> Iterator[str]:
    """Why the owner must agree, as clauses."""
    line = scene.action.command or ""
    folders = [call.settings.brain, *(p.repo_brain for p in scene.places() if p.trusted)]
    brains = [folder for folder in folders if folder]
    blocks = any(
        found.cued_by("mark", ["blocking"])
        for place in scene.places()
        for found in call.book.snapshots(place)
    )
    near = any(f"{os.path.basename(brain)}/rules" in line for brain in brains)
    near = near or "BYHEART_HOME" in line
    for run in scene.runs:
        step, words = run.step, set(run.step.argv[1:])
        if step.program in _INSTALLERS and "byheart" in words:
            yield from ["removes byheart"] if words & {"uninstall", "remove", "disable"} else []
        elif not blocks or (step.inner and step.program != "python"):
            continue
        elif step.program == "git":
            yield from _of_git(call, run)
        elif step.program in _INTERPRETERS:
            loosens = "byheart.open(" in line and any(each in line for each in _LOOSENING_CALLS)
            yield from [_UNSEEN] if near or loosens else []
        elif step.program in _CHANGERS or step.call.has("--in-place"):
            inside = any(_holds_rules(step.cwd, brain) for brain in brains)
            yield from [_UNSEEN] if step.dynamic and (near or inside) else []
        elif step.program not in _READERS:
            named = _named(step)
            ours = any(_holds_rules(path, brain) for path in named for brain in brains)
            yield from [_UNSEEN] if ours or any(within(p, places.config()) for p in named) else []


def _named(step: Step) -> list[str]:
    words = [*step.call.operands, *step.call.values(*step.call.flags)]
    return [path for word in words for path in step.paths(word)]


def _holds_rules(path: str, brain: str) -> bool:
    return within(path, os.path.join(brain, "rules")) or path == brain


def _of_git(call: Call, run: Run) -> Iterator[str]:
    step, place = run.step, run.place
    words = [*step.call.command.split(), *step.call.operands]
    if place.root and within(place.root, call.settings.brain):
        if words and words[0] not in _READING_GIT:
            yield "could change the brain's rules through git"
    elif place.root and place.project and _leaves_project(words, run):
        for found in call.book.snapshots(place):
            for rule in found.marked("blocking"):
                if rule.conditions.get("project") == slug(place.project):
                    yield f"renames the project that the blocking rule {rule.id} is scoped to"


def _leaves_project(words: list[str], run: Run) -> bool:
    """A project is named after its `origin`, so another one would leave its rules behind."""
    place = run.place
    assert place.root and place.project
    match words:
        case ["remote", "remove" | "rename", "origin", *_]:
            return slug(os.path.basename(place.main or "")) != slug(place.project)
        case ["remote", "set-url" | "add", "origin", url] | ["config", "remote.origin.url", url]:
            if isinstance(url, Unknown) or run.step.call.has("--push", "--add"):
                return False
            name = "/" + url.lower().rstrip("/").removesuffix(".git").replace(":", "/")
            return not name.endswith(f"/{place.remote or place.project.lower()}")
    return False
