"""What an import is asked to do, and what it comes to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from byheart.formats.draft import Draft, Skipped
from byheart.model.changes import Change, ChangeSet
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.verbs.lesson_index import with_indexes
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Import:
    """A request to import drafts."""

    name: str
    """The operation's name in the log."""
    drafts: Sequence[Draft]
    project: str | None = None
    """The project that the caller named, or `global`."""
    here: str | None = None
    waiting: Mapping[str, str] | None = None
    """If given, each item becomes a proposal of its own, with these fields."""
    reason: str = ""
    prune: bool = False
    """Whether to retire the rules that their files no longer hold, if the owner added nothing."""

    def __post_init__(self) -> None:
        # A proposal holds its request as JSON.
        drafts = [Draft(**d) if isinstance(d, dict) else d for d in cast(Any, self.drafts)]
        object.__setattr__(self, "drafts", drafts)


@dataclass
class Outcome:
    """What an import does, draft by draft."""

    changes: list[Change] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    revised: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """Items from these files that the files no longer hold."""
    retired: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is left for the owner to decide, a sentence each."""

    def as_change_set(self, view: View, request: Import) -> ChangeSet:
        """Return the changes and their edits to the lesson indexes, or refuse if there are none."""
        if not self.changes:
            raise Refusal(
                "no_change", "All of it is in the brain already.", "There is no more to do."
            )
        return ChangeSet(
            verb="import",
            id=request.name,
            kind="files",
            path=self.changes[0].path.rpartition("/")[0],
            changes=tuple(with_indexes(view, self.changes)),
            reason=request.reason,
        )
