"""A rule in the form that the evaluator runs."""

from __future__ import annotations

from byheart.model.brains import PERSONAL, REPO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from byheart.guard.globs import Glob
    from byheart.guard.shell.cues import Pattern

    Command = tuple[str, Pattern]
    """A command as it was written, and compiled."""


class Rule:
    """Made from a compiled dict, which leaves out whatever has its default here."""

    id: str
    path: str
    version: str
    text: str
    """The first paragraph."""
    lane: str
    brain: str = PERSONAL
    kind: str = "rule"
    title: str | None = None
    project: str | None = None
    realm: str | None = None
    origin: str | None = None
    enabled: bool = True
    blocks: bool = False
    priority: int = 0
    created: float = 0
    changed: float = 0
    conditions: Mapping[str, str] = {}
    overrides: Sequence[str] = ()
    paths: Sequence[Glob] = ()
    except_paths: Sequence[Glob] = ()
    commands: Sequence[Command] = ()
    except_commands: Sequence[Command] = ()
    moments: Sequence[str] = ()
    tools: Sequence[str] = ()
    mentions: Sequence[str] = ()
    quotes: Sequence[str] = ()
    """What its text has in backticks, where it has no check and no trigger but `paths`."""
    checks: Mapping[str, Sequence[Any]] = {}
    action: str = "block"
    severity: str | None = None

    def __init__(self, compiled: dict[str, Any]) -> None:
        self.__dict__ = compiled

    @property
    def ref(self) -> str:
        """Tells it from a rule of the same id in another brain."""
        return f"{self.brain}:{self.id}"

    @property
    def rank(self) -> tuple[bool, int, float, float, str]:
        """Sorts by priority, then newest, with a repository's rules after the owner's."""
        return self.brain == REPO, -self.priority, -self.created, -self.changed, self.id

    def __repr__(self) -> str:
        return f"Rule({self.ref})"
