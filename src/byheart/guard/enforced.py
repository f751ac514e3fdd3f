"""Count the rules that can stop an action in one place, unpacking as few of them as can be.

It goes by the cues that `compiling._enforced` makes.
"""

from __future__ import annotations

from byheart.machine.signals import EVERY_RULE
from byheart.model.scope import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from byheart.guard.rulebook import Rulebook
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation


def count_enforced(
    book: Rulebook, place: Place, situation: Situation, waivers: Collection[str]
) -> tuple[int, int]:
    """Return how many of them are in force here, and how many more would be but for a waiver."""
    snapshots = book.snapshots(place)
    named = [*waivers, *(name for brain in snapshots for name in brain.cues("overrides"))]
    may_be_lifted = {fold(name.rpartition(":")[2]) for name in named}
    projects_here = {"", *situation.keys.get("project", ())}
    holding = waived = 0
    for brain in snapshots:
        for cue, numbers in brain.cues("enforced").items():
            is_narrow, project, id = cue.split("/", 2)
            if is_narrow or id in may_be_lifted:
                rules = [r for r in brain.rules(numbers) if book.holds(r, place, situation)]
                holding += len(rules)
                waived += sum(rule.ref in waivers for rule in rules)
            elif project in projects_here:
                holding += len(numbers)
    return (0, holding) if EVERY_RULE in waivers else (holding - waived, waived)
