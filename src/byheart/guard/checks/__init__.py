"""The checks. Each is one module here, named after its field of `Item`.

`Check` lists what such a module holds. A module is imported on the hook's path when its rule may
be broken, so it imports anything slow inside the function that needs it.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from types import ModuleType
    from typing import Any

    from byheart.guard.case import Case
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.verdict import Breach
    from byheart.guard.workspace import Workspace

    Values = Sequence[Any]
    """All that a check's `compile` returned for the values of one rule."""


class Check:
    """The members of a check's module.

    The first seven are required. The rest are grouped by who asks, and a module defines one only
    where the default here is wrong for it: as a constant, or as a function without `self`.
    """

    STOPS: str
    """What `remember` says that it stops, with `{}` for the values: `writing to {}`."""
    NEEDS: tuple[str, ...]
    """The fields of which the rule must have one, if any."""
    ON_COMMITS: bool
    """Whether `byheart check` runs it."""
    SLOW: bool
    """Whether it can run out of time. It is then judged last, and may raise `CannotRun`."""

    compile: Callable[[str, Table], Values]
    """Turn one written value into a list of plain data. Raise ValueError if it is unusable."""
    watches: Callable[[Rule, Values], Watches]
    """Return the signs of an action that could break it. The hook skips any other action."""
    breaches: Callable[[Case, Values], Iterable[Breach]]
    """Yield a breach for each part of the action that fails it."""

    def __init__(self, module: ModuleType) -> None:
        self.__dict__ = vars(module)

    # Compiling a rule.

    NEEDS_FOR = "where it applies"
    """What the fields in `NEEDS` say, for the message that asks for one."""
    ON_ACTIONS = True
    """False for a check that the gate enforces. `Snapshot.marked(name)` then finds its rules."""

    def faults(self, rule: Rule, values: Values) -> Iterable[str]:
        """Yield a sentence for each value that the rest of the rule makes useless."""
        return ()

    # What `remember`, `doctor` and `why` tell the user.

    def describe(self, written: Sequence[str], table: Table) -> list[str]:
        """Return the phrases that follow "Blocks" in `remember`'s answer, from `STOPS`."""
        return [self.STOPS.format(", ".join(f"`{value}`" for value in written))]

    def why_off(self) -> str | None:
        """Return why it cannot run on this machine, as a clause about its rule, or None."""
        return None

    def near_miss(self, case: Case, values: Values) -> str | None:
        """Return why an action that came close did not break it, for `why`."""
        return None

    # Trying a rule on its `example`.

    def stops_example(self, rule: Rule, values: Values, example: str) -> bool:
        """Return whether it stops an example that no made-up command or write can stand for."""
        return False

    def example_file(self, values: Values) -> str:
        """Return what a file must hold for an example that changes it to break the check."""
        return ""

    # Trying a rule on the project, before `enforce` offers it.

    ONLY_DELAYS = False
    """Whether it only puts a command off, so that the project may well prescribe that command."""
    PROTECTS_FILES = False
    """Whether its values are globs of files that the project should have today."""

    # `byheart check`, and `rules --health`.

    SPARES_EXISTING_FILES = False
    """Whether `byheart check` allows a file that is merely there, or is added with the rule."""

    def judges_commits(self, rule: Rule) -> bool:
        """Return whether `byheart check` runs it, where that depends on the rest of the rule."""
        return self.ON_COMMITS

    def stale(self, rule: Rule, values: Values, workspace: Workspace, root: str) -> Iterable[str]:
        """Yield a sentence for each thing that it protects and the project no longer has."""
        return ()

    def expected_globs(self, values: Values) -> Sequence[Glob]:
        """Return the globs that rule health reports if they match nothing in the project."""
        return ()


_loaded: dict[str, Check] = {}


def load_check(name: str) -> Check:
    """Return the check that a field of `Item` names, importing its module."""
    if name not in _loaded:
        _loaded[name] = Check(__import__(f"{__name__}.{name}", fromlist=["breaches"]))
    return _loaded[name]


def find_breaches(case: Case) -> Iterator[Breach]:
    """Yield what each of a rule's checks finds. Raises `CannotRun` if one cannot tell."""
    for name in case.rule.action_checks:
        if values := case.rule.checks[name]:
            yield from load_check(name).breaches(case, values)
