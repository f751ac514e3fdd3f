"""What the rest of byheart asks about a line that is worth parsing.

`read_line` and `read_words` give its steps. `matches`, `carries`, `moments` and `branches` say what
one step amounts to.
"""

from __future__ import annotations

import marshal

from byheart.guard.shell.interpreter import read_line, read_words
from byheart.guard.shell.matching import carries, matches
from byheart.guard.shell.step import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.compiled import Pattern, Table

__all__ = ["Step", "branches", "carries", "matches", "moments", "read_line", "read_words"]

_PRODUCTION_NAMES = frozenset({"prod", "production", "prd", "proddb"})


def branches(step: Step) -> list[str]:
    """Return the branches that the step pushes to, or else the one that it runs on, if any."""
    if step.call.is_git_push:
        from byheart.guard.shell.pushes import Push

        return Push(step).branches()
    branch = step.checkouts.branch(step.cwd)
    return [branch] if branch else []


def moments(step: Step, table: Table) -> set[str]:
    """Return the moments that the step amounts to, by its command and by the files it touches."""
    packed = table["moments"].get(step.program)
    candidates: list[tuple[str, Pattern]] = marshal.loads(packed) if packed else []
    names = {moment for moment, pattern in candidates if matches(pattern, step)}
    if "prod_data" in names and not _mentions_production(step):
        names.remove("prod_data")
    if not (step.reads or step.writes):
        return names
    from byheart.guard.path_moments import path_moments

    for path in step.reads:
        names |= path_moments(path, writing=False)
    for write in step.writes:
        names |= path_moments(write.path, writing=True)
    return names


def _mentions_production(step: Step) -> bool:
    """Return whether an argument or a variable of the step or its wrappers names production."""
    wrapper_words = [word for outer in step.outers() for word in outer.argv]
    text = " ".join([*step.argv, *step.assigns.values(), *wrapper_words])
    text = text.lower()
    words = "".join(char if char.isalpha() else " " for char in text).split()
    return not _PRODUCTION_NAMES.isdisjoint(words)
