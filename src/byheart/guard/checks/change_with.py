"""`change_with`: stop a commit or a finish that changes `paths` and nothing in these globs."""

from __future__ import annotations

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "a change to those files that comes with none to {}"
NEEDS = ("paths",)
NEEDS_FOR = "the files that must not change alone"
ON_COMMITS = True
SLOW = False
ONLY_DELAYS = True

_MOMENTS = ("commit", "finish")


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob."""
    return compile_glob(written)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch the rule's moments, and have the working tree followed for the finish."""
    return {"moments": _moments(rule), "working_tree": "finish" in _moments(rule)}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each set of changes that touches `paths` and none of the globs."""
    effects, workspace = case.effects, case.workspace
    if workspace.checked_together:  # `check` asks about each file of a range in turn.
        own = [file.path for file in effects.files]
        yield from _judge(case, globs, own, workspace.checked_together)
    if "finish" in effects.moments and "finish" in _moments(case.rule):
        for own, every in workspace.changed_in_conversation(effects.place.root):
            yield from _judge(case, globs, own, every)
    if effects.runs and "commit" in _moments(case.rule):
        from byheart.guard.working_tree.commits import changed_by, commits_of

        for commit in commits_of(effects):
            if commit in case.runs():
                paths = changed_by(effects, commit)
                yield from _judge(case, globs, paths, paths)


def stops_example(rule: Rule, globs: Sequence[Glob], example: str) -> bool:
    """Read the example as the path of the only file that changes."""
    is_spared = first_match([*globs, *rule.except_paths], [example])
    return bool(first_match(rule.paths, [example])) and not is_spared


def _moments(rule: Rule) -> list[str]:
    """Return when the rule is checked: at whichever of the two moments it names, or at both."""
    return [moment for moment in _MOMENTS if moment in rule.moments] or list(_MOMENTS)


def _judge(
    case: Case, globs: Sequence[Glob], own: Collection[str], every: Collection[str]
) -> Iterator[Breach]:
    """Yield a breach if one of the `own` files is covered, and none of `every` is in the globs."""
    alone = next((file for file in map(case.effects.file, own) if case.covers(file)), None)
    if alone and not any(first_match(globs, case.effects.file(path).names) for path in every):
        wanted = " or ".join(dict.fromkeys(f"`{glob['written']}`" for glob in globs))
        detail = f"{alone.name} changes, and nothing in {wanted} changes with it"
        yield Breach(case.rule, "change_with", detail, alone.name)
