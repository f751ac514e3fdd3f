"""Turn a draft into an item, with its kind and its project."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from byheart.formats.draft import PERSONAL, Draft
from byheart.model.brains import REPO
from byheart.model.changes import Actor
from byheart.model.imported import ASIDE
from byheart.model.item import BINDING, Item, stamp
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.values import checked_text, clean_fields
from byheart.verbs import collections
from byheart.verbs.importing.request import Import
from byheart.verbs.view import View


class ItemMaker:
    """Makes the items of one import."""

    def __init__(
        self,
        view: View,
        request: Import,
        actor: Actor,
        now: datetime,
        report: Callable[[Draft, Refusal], None],
    ) -> None:
        """`report` is told of each draft that is left out, or that loses some of its fields."""
        self._view = view
        self._request = request
        self._actor = actor
        self._now = stamp(now)
        self._report = report
        self._projects: dict[str | None, str | None] = {}

    def items_of(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, Item]]:
        """Yield each draft with the item that it becomes. Invalid drafts are skipped."""
        self._project(self._request.project)  # A wrong project refuses the whole import.
        for draft in drafts:
            try:
                yield draft, self._item(draft)
            except Refusal as problem:
                if problem.code == "missing_scope":
                    raise
                self._report(draft, problem)

    def _item(self, draft: Draft) -> Item:
        """Return the item that a draft becomes, still without an id, or refuse."""
        fields: dict[str, Any] = {"source": "imported", "created": self._now}
        cleaned, problems = clean_fields(draft.fields)
        fields |= cleaned
        text = checked_text(draft.text, "The text")
        if problems and not draft.record:  # As with a glob that leads out of the project.
            unusable = [
                f"{name}: {value}" for name, value in draft.fields.items() if name not in cleaned
            ]
            kept = ("source", "created", "project", "tags")
            fields = {name: value for name, value in fields.items() if name in kept}
            fields |= {"kind": "chunk", "category": "fact"}
            text = "\n".join([f"{text}\n\n{ASIDE}", *unusable])
            self._report(draft, Refusal("", f"{problems[0].message} It goes to the library.", ""))
        kind = fields.setdefault("kind", "lookup" if "key" in fields else "note")
        if kind in BINDING or not draft.record:
            fields.setdefault("origin", checked_text(draft.origin, "The file's name"))
        if kind == "rule":
            fields.setdefault("category", "decision")
        if self._view.name == REPO and (PERSONAL in fields.get("tags", ()) or "shelf" in fields):
            raise Refusal("personal", "It is personal.", "Import it without --repo.")

        request = self._request
        project = fields.get("project") or None
        if not project and "shelf" not in fields:
            project = request.project
        if not project:
            project = None if kind == "note" else request.here
        if kind in BINDING and not project:
            raise Refusal(
                "missing_scope",
                "A rule needs a scope, and this folder is not in a project.",
                "Add --project NAME, or --global if the rules hold everywhere.",
            )
        fields["project"] = self._project(project)
        if kind == "chunk" and not fields["project"]:
            fields |= {"kind": "note", "category": "fact"}
        if self._view.name == REPO:  # All that it holds is the repository's.
            fields |= {"project": None, "kind": "note" if kind == "chunk" else kind}
        if shelf := fields.get("shelf"):
            refuse_if_any(
                [*collections.of_shelf(self._view, shelf, request.here, self._actor, None)]
            )
        return Item(id="", text=text, brain=self._view.name, **fields)

    def _project(self, named: str | None) -> str | None:
        """Return a project as the brain spells it, or refuse if the actor may not write to it."""
        if named not in self._projects:
            here = self._request.here
            if project := collections.project_name(self._view, named, here):
                refuse_if_any(
                    [*collections.of_project(self._view, project, here, self._actor, None)]
                )
            self._projects[named] = project
        return self._projects[named]
