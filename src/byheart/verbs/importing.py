"""Bring in many drafts as one operation. One that cannot come in is named, and stops no other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, cast

from byheart.formats.draft import PERSONAL, Draft, Skipped
from byheart.formats.fingerprint import IMPRINT, Earlier, History, imprint
from byheart.formats.markdown.pieces import ASIDE
from byheart.model import frontmatter, layout, likeness, secrets
from byheart.model.brains import REPO
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import edit_item, read_item, write_item
from byheart.model.item import BINDING, Item, default, stamp
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.scope import GLOBAL, fold, slug
from byheart.model.values import checked_text, clean_fields
from byheart.verbs import collections, gate
from byheart.verbs.lesson_index import with_indexes
from byheart.verbs.remember import free_id, is_taken, sealed
from byheart.verbs.view import View

_THE_SOURCES_TO_SAY = ("paths", "except_paths", "standing", "title")


@dataclass(frozen=True, kw_only=True)
class Import:
    name: str
    """What the operation is known by."""
    drafts: Sequence[Draft]
    project: str | None = None
    """The project that the caller named, or `global`."""
    here: str | None = None
    waiting: Mapping[str, str] | None = None
    """If given, each item becomes a proposal of its own, with these fields."""
    reason: str = ""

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

    def as_change_set(self, view: View, request: Import) -> ChangeSet:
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


def import_drafts(view: View, request: Import, actor: Actor, now: datetime) -> ChangeSet:
    return outcome(view, request, actor, now).as_change_set(view, request)


def outcome(view: View, request: Import, actor: Actor, now: datetime) -> Outcome:
    drafts, skipped = screened(view, request)
    batch = _Batch(view, request, actor, now, Outcome(skipped=skipped))
    pairs = list(batch.items_of(drafts))
    history = History(_earlier(view, request, pairs), pairs)
    for draft, item in pairs:
        try:
            if draft.record:
                batch.take_record(draft, item)
            else:
                batch.take_part(draft, item, history)
        except Refusal as problem:
            if problem.code in ("missing_falsifier", "missing_delivery"):
                message = f"{draft.origin}: {problem.message} The gate is strict."
                fix = "Give each rule what it lacks, or run `byheart config gate lenient`."
                raise Refusal(problem.code, message, fix) from None
            batch.skip(draft, problem)
    batch.result.gone = history.gone()
    return batch.result


def screened(view: View, request: Import) -> tuple[list[Draft], list[Skipped]]:
    """The drafts without anything that must never be stored, not even in a proposal."""
    kept, skipped = [], []
    for draft in request.drafts:
        problems: list[Refusal] = []
        if "never_store" in draft.fields:
            fields = dict(draft.fields)
            sealed(fields, problems)
            draft = replace(draft, fields=fields)
        if not draft.record and (sort := secrets.find_credential(draft.text)):
            draft = replace(draft, text=secrets.redact(draft.text))
            cause = f"What looks like {sort} is replaced by [redacted]."
            skipped.append(Skipped(draft.origin, cause, draft.line or None))
        values = (*draft.fields.items(), *draft.extra.items())
        others = [f"{name}: {value}" for name, value in values if name != "never_store"]
        given = {"item": [draft.text, draft.id, draft.origin, *others]}
        projects = (str(draft.fields.get("project", "")), request.project, request.here)
        if problems := problems or [*gate.secrets_in(view, given, projects)]:
            skipped.append(Skipped(draft.origin, problems[0].message, draft.line or None))
        else:
            kept.append(draft)
    return kept, skipped


def _earlier(view: View, request: Import, pairs: Sequence[tuple[Draft, Item]]) -> Iterator[Earlier]:
    """What was imported before, wherever its owner may have moved it since. Rows go by their id."""
    folders = set()
    for project, collection in {(i.project, d.collection) for d, i in pairs if not d.record}:
        inner = slug(project) if project and view.name != REPO else None
        folders |= {"rules", f"library/{inner or GLOBAL}", f"memory/{inner}" if inner else "memory"}
        folders |= {f"library/{slug(collection)}"} if collection else set()
    folders |= {"proposals"} if request.waiting is not None else set()
    for folder in sorted(folders):
        for path in (*view.names_in(folder), *view.names_in(f"archive/{folder}")):
            if b"imported" in (data := view.read(path) or b""):
                yield from Earlier.read(path, data, view.name)


class _Growing:
    """A view that counts the rules of this import towards the brain's limits."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.added: list[Item] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)

    def rule_count(self) -> int:
        return self._view.rule_count() + len(self.added)

    def rules(self, mark: Literal["pinned", "blocking"]) -> Sequence[Item]:
        return [*self._view.rules(mark), *(rule for rule in self.added if rule.always)]


class _Batch:
    def __init__(
        self, view: View, request: Import, actor: Actor, now: datetime, result: Outcome
    ) -> None:
        self._rules = _Growing(view)
        self._view = cast(View, self._rules)
        self._request, self._actor, self._now = request, actor, stamp(now)
        self._projects: dict[str | None, str | None] = {}
        self._ids: dict[str, str] = {}
        """The imprint of each item that this import has given an id, by that id."""
        self._keys: set[tuple[str, str | None]] = set()
        self._alike: dict[int, list[Item]] = {}
        self.result = result

    def skip(self, draft: Draft, problem: Refusal) -> None:
        cause = secrets.redact(f"{problem.message} {problem.fix}".strip())
        self.result.skipped.append(Skipped(draft.origin, cause, draft.line or None))

    def items_of(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, Item]]:
        self._project(self._request.project)  # A wrong one is no fault of any single draft.
        for draft in drafts:
            try:
                yield draft, self._item(draft)
            except Refusal as problem:
                if problem.code == "missing_scope":
                    raise
                self.skip(draft, problem)

    def _item(self, draft: Draft) -> Item:
        fields: dict[str, Any] = {"source": "imported", "created": self._now}
        cleaned, problems = clean_fields(draft.fields)
        fields |= cleaned
        text = checked_text(draft.text, "The text")
        if problems and not draft.record:  # As with a glob that leads out of the project.
            unusable = [f"{n}: {v}" for n, v in draft.fields.items() if n not in cleaned]
            fields = {
                n: v for n, v in fields.items() if n in ("source", "created", "project", "tags")
            }
            fields |= {"kind": "chunk", "category": "fact"}
            text = "\n".join([f"{text}\n\n{ASIDE}", *unusable])
            self.skip(draft, Refusal("", f"{problems[0].message} It goes to the library.", ""))
        kind = fields.setdefault("kind", "lookup" if "key" in fields else "note")
        if kind in BINDING or not draft.record:
            fields.setdefault("origin", checked_text(draft.origin, "The file's name"))
        if kind == "rule":
            fields.setdefault("category", "decision")
        if self._view.name == REPO and (PERSONAL in fields.get("tags", ()) or "shelf" in fields):
            raise Refusal("personal", "It is personal.", "Import it without --repo.")

        request = self._request
        named = fields.get("project") or (None if "shelf" in fields else request.project)
        named = named or (None if kind == "note" else request.here)
        if kind in BINDING and not named:
            raise Refusal(
                "missing_scope",
                "A rule needs a scope, and this folder is not in a project.",
                "Add --project NAME, or --global if the rules hold everywhere.",
            )
        fields["project"] = self._project(named)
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
        if named not in self._projects:
            here = self._request.here
            if project := collections.project_name(self._view, named, here):
                refuse_if_any(
                    [*collections.of_project(self._view, project, here, self._actor, None)]
                )
            self._projects[named] = project
        return self._projects[named]

    def take_part(self, draft: Draft, item: Item, history: History) -> None:
        """A part of a document, known by its words."""
        if history.has(draft, item):
            self.result.unchanged += 1
        elif (earlier := history.reworded(item)) and self._request.waiting is None:
            self._revise(earlier, draft, item)
        else:
            if earlier:
                item = replace(item, supersedes=(earlier.item.id,))
            else:
                self._refuse_repeat(item)
            wanted = draft.id if draft.id and layout.is_valid_id(draft.id) else None
            wanted = wanted or layout.id_from(draft.id or item.title or item.shown)
            self._add(draft, replace(item, id=free_id(self._view, wanted[:56], self._ids)))
            history.add(draft, item)

    def take_record(self, draft: Draft, item: Item) -> None:
        """A row of data, known by its id."""
        mark = imprint(draft, item)
        if draft.id:
            ids = [_as_id(draft.id)]
        else:
            ids = [
                name := layout.id_from(item.title or item.key or item.shown),
                f"{name}-{mark[4:14]}",
            ]
        for id in ids:
            if id not in self._ids and not is_taken(self._view, id):
                return self._add(draft, replace(item, id=id))
            found = (
                Earlier.read(p, self._view.read(p) or b"", self._view.name)
                for p in self._view.find(id)
            )
            earlier = next((each for some in found for each in some), None)
            own = earlier and earlier.imprint and draft.id and id not in self._ids
            same = earlier and not own and earlier.item.text == item.text and not earlier.imprint
            if same or mark in (self._ids.get(id), earlier and earlier.imprint):
                self._ids[id] = mark  # So that a later line with this id cannot revise it.
                self.result.unchanged += 1
                return None
            home = layout.home(replace(item, id=id), draft.collection)
            if earlier and own and earlier.item.path == home:
                return self._revise(earlier, draft, item)
        raise Refusal("id_in_use", f"The id {ids[0]} is in use.", "Give this line another.")

    def _refuse_repeat(self, item: Item) -> None:
        """Within one file only the very same words count, so that no sentence is dropped."""
        if item.kind not in BINDING:
            return
        text = _without_aside(item.text)
        stored = (self._view.item(path) for path in self._view.alike(text))
        added = (other for key in likeness.probes(text) for other in self._alike.get(key, ()))
        for other in (*stored, *added):
            said = _without_aside(other.text)
            alike = gate.is_repeat(replace(item, text=text), replace(other, text=said))
            if alike and other.kind in BINDING and (other.origin != item.origin or said == text):
                raise Refusal("near_duplicate", f"{other.id} already says this.", "")

    def _check(self, item: Item, data: bytes) -> None:
        binds = item.kind in BINDING
        problems = [*gate.of_size(data), *gate.of_shape(item), *gate.of_key(self._view, item)]
        problems += gate.of_rule(self._view, item) if binds else ()
        if binds and self._request.waiting is None and (self._actor.remote or self._view.is_strict):
            problems += gate.lacking(item)
        if item.key and (fold(item.key), item.project) in self._keys:
            problems.append(Refusal("key_in_use", f"The key {item.key!r} is given twice.", ""))
        refuse_if_any(problems)

    def _add(self, draft: Draft, item: Item) -> None:
        mark, waiting = imprint(draft, item), self._request.waiting
        item = replace(item, path=layout.home(item, draft.collection))
        extra = {**draft.extra, IMPRINT: mark, **(waiting or {})}
        if draft.record and item.origin and item.kind not in BINDING:
            extra.setdefault("position", draft.line)  # Recall reads an item with its neighbours.
        data = write_item(item, extra, with_kind=waiting is not None)
        self._check(item, data)
        if waiting is not None:
            item = replace(item, path=f"proposals/{item.id}.md")
        self._ids[item.id] = mark
        if item.key:
            self._keys.add((fold(item.key), item.project))
        if item.kind in BINDING:
            self._rules.added.append(item)
            for key in likeness.keys(_without_aside(item.text)):
                self._alike.setdefault(key, []).append(item)
        self.result.changes.append(Change(item.path, None, data))
        self.result.items.append(item)

    def _revise(self, earlier: Earlier, draft: Draft, item: Item) -> None:
        """Change what the source has changed, and keep what the owner has added."""
        old, mark = earlier.item, imprint(draft, item)
        rewords = not earlier.has_text_of(mark)
        if rewords and earlier.is_edited:
            message = f"It has changed both here and in the brain, as {old.id}."
            raise Refusal("edited_meanwhile", message, f"Revise {old.id} yourself.")
        edits: dict[str, frontmatter.Value | None] = {IMPRINT: mark}
        if not earlier.has_fields_of(mark):
            names = {*draft.fields, *_THE_SOURCES_TO_SAY} if draft.record else _THE_SOURCES_TO_SAY
            values = {n: getattr(item, n) for n in names if getattr(item, n) != getattr(old, n)}
            edits |= {n: None if v == default(n) else v for n, v in values.items()}
            edits |= draft.extra
        after = edit_item(earlier.data, edits, item.text if rewords else None)
        new = read_item(old.path, after, old.brain)
        self._check(new, after)
        self._ids[new.id] = mark
        self.result.changes.append(Change(old.path, earlier.data, after))
        self.result.items.append(new)
        self.result.revised.append(new.id)


def _without_aside(text: str) -> str:
    return text.partition(f"\n\n{ASIDE}")[0]


def _as_id(given: str) -> str:
    """The id itself, or the nearest that can be a file's name."""
    plain = "-".join("".join(c if c.isalnum() else " " for c in given.lower()).split())
    fits = (name for name in (given, plain) if layout.is_valid_id(name))
    return next(fits, None) or f"{layout.id_from(given)}-{layout.digest(given.encode())[:8]}"
