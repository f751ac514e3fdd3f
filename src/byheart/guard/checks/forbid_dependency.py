"""`forbid_dependency`: stop adding these packages, by an install command or in a manifest."""

from __future__ import annotations

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.scratch import is_scratch
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import File, Run
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "adding the package {}"
NEEDS = ()
ON_COMMITS = True
SLOW = True
SPARES_EXISTING_FILES = True


def compile(written: str, table: Table) -> list[str]:
    """Keep the name as it is written, since each registry compares names in its own way."""
    if (
        any(sign in written[1:] for sign in "@<>=!^[ ")
        or written.count(":") > 1
        or "://" in written
    ):
        raise ValueError("give a package's name alone, with no version or address")
    return [written]


def watches(rule: Rule, names: Sequence[str]) -> Watches:
    """Watch installs, and writes to the manifests."""
    from byheart.guard.dependencies.ecosystems import ecosystems

    endings = [ending for ecosystem in ecosystems() for ending in ecosystem.manifests]
    globs = [glob for ending in endings for glob in compile_glob(f"**/{ending}")]
    return {"moments": ["install"], "changed_paths": globs, "contents": True}


def breaches(case: Case, names: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each command and each manifest that adds one of the packages."""
    installs = [run for run in case.runs() if _is_covered_install(case, run)]
    manifests = [file for file in case.files("write") if _is_judged_manifest(case, file)]
    if not (installs or manifests):
        return
    from byheart.guard.dependencies.additions import added_by_run, added_by_write

    for run in installs:
        if packages := added_by_run(run, case.workspace, names):
            yield Breach(case.rule, "forbid_dependency", f"it installs {_listed(packages)}")
    for file in manifests:
        if packages := added_by_write(file, case.workspace, names):
            detail = f"it adds {_listed(packages)} to {file.name}"
            yield Breach(case.rule, "forbid_dependency", detail, file.name)


def describe(names: Sequence[str], table: Table) -> list[str]:
    """Name the packages, or say that it is any."""
    return ["adding any package" if "*" in names else STOPS.format(_listed(names))]


def near_miss(case: Case, names: Sequence[str]) -> str | None:
    """Say that an install was judged and adds nothing that is forbidden."""
    if any("install" in run.moments() for run in case.runs()):
        return "it installs no new package that its forbid_dependency names"
    return None


def _is_covered_install(case: Case, run: Run) -> bool:
    """Return whether a command installs something by name, in a folder of the rule's `paths`."""
    call = run.step.call
    if not (call.operands or call.has("--editable")) or "install" not in run.moments():
        return False
    from byheart.guard.dependencies.installs import read_install

    install = read_install(run.step)
    if install is None:
        return False
    manifests = (case.effects.file(path, "write", run.step) for path in install.manifests)
    has_globs = case.rule.paths or case.rule.except_paths
    return not has_globs or any(map(case.covers, manifests))


def _is_judged_manifest(case: Case, file: File) -> bool:
    """Return whether a written file may be a manifest of the project, and is not merely moved."""
    if not first_match(case.rule.watches["changed_paths"], file.names):
        return False
    deleted = {other.path for other in case.files("delete") if other.place.root == file.place.root}
    is_moved = file.write is not None and file.write.source in deleted
    is_renamed = is_moved and not case.workspace.lexists(file.path)
    return not (is_renamed or is_scratch(case.effects, file))


def _listed(packages: Sequence[str]) -> str:
    return ", ".join(f"`{package}`" for package in packages)
