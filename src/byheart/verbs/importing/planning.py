"""Plan an import: decide for each draft whether to add, revise or skip it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, cast

from byheart.formats.draft import PERSONAL, Draft, Skipped
from byheart.formats.fingerprint import FINGERPRINT_KEY, Earlier, History, fingerprint_of
from byheart.formats.reversal import undercuts_checks
from byheart.model import frontmatter, layout, likeness, secrets
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import edit_item, read_item, write_item
from byheart.model.imported import without_aside
from byheart.model.item import BINDING, Item, blocks, checks_in, default
from byheart.model.refusal import Refusal, cause_and_fix, refuse_if_any
from byheart.model.scope import fold
from byheart.verbs import gate
from byheart.verbs.importing.earlier import earlier_imports
from byheart.verbs.importing.items import ItemMaker
from byheart.verbs.importing.request import Import, Outcome
from byheart.verbs.importing.screening import screened
from byheart.verbs.remember import free_id, is_taken
from byheart.verbs.view import View

_FIELDS_THE_SOURCE_OWNS = ("paths", "except_paths", "standing", "title")
_POSITION_STEP = 100
"""The gap between the positions of a file's rules, so that a new one seldom moves the others."""


def import_drafts(view: View, request: Import, actor: Actor, now: datetime) -> ChangeSet:
    """Plan an import."""
    return outcome(view, request, actor, now).as_change_set(view, request)


def outcome(view: View, request: Import, actor: Actor, now: datetime) -> Outcome:
    """Work out what an import would add, revise and skip. Nothing is written."""
    drafts, skipped = screened(view, request)
    planner = _ImportPlanner(view, request, actor, Outcome(skipped=skipped))
    pairs = list(ItemMaker(view, request, actor, now, planner.skip).items_of(drafts))
    history = History(earlier_imports(view, request, pairs), pairs)
    for draft, item in pairs:
        try:
            if draft.record:
                planner.import_record(draft, item)
            else:
                planner.import_part(draft, item, history)
        except Refusal as problem:
            if problem.code in ("missing_falsifier", "missing_delivery"):
                message = f"{draft.origin}: {problem.message} The setting `gate` is strict."
                fix = "Give each rule what it lacks, or run `byheart config gate lenient`."
                raise Refusal(problem.code, message, fix) from None
            planner.skip(draft, problem)
    planner.record_moves()
    for stored in history.gone():
        planner.settle_gone(stored)
    return planner.result


class _ViewWithAddedRules:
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


class _ImportPlanner:
    """Plans one import a draft at a time, and collects the changes in `result`."""

    def __init__(self, view: View, request: Import, actor: Actor, result: Outcome) -> None:
        self._added_rules = _ViewWithAddedRules(view)
        self._view = cast(View, self._added_rules)
        self._request = request
        self._actor = actor
        self._fingerprints_by_id: dict[str, str] = {}
        self._keys: set[tuple[str, str | None]] = set()
        self._rules_by_likeness: dict[int, list[Item]] = {}
        self._last_positions: dict[str, int] = {}
        self._moves: list[tuple[Earlier, int]] = []
        self.result = result

    def skip(self, draft: Draft, problem: Refusal) -> None:
        """Record that a draft was not imported, and why."""
        cause = secrets.redact(cause_and_fix(problem).strip())
        self.result.skipped.append(Skipped(draft.origin, cause, draft.line or None))

    def import_part(self, draft: Draft, item: Item, history: History) -> None:
        """Add, revise or skip a part of a document. Earlier imports are matched by their words."""
        if history.has(draft, item):
            self.result.unchanged += 1
            if item.kind in BINDING and (stored := history.stored_as(draft, item)):
                position = self._next_position(draft, stored.item.position, history)
                if position != stored.item.position:
                    self._moves.append((stored, position))
        elif (earlier := history.reworded(item)) and self._request.waiting is None:
            if item.kind in BINDING:
                position = self._next_position(draft, earlier.item.position, history)
                item = replace(item, position=position)
            self._revise(earlier, draft, item)
        else:
            if item.kind in BINDING:
                item = replace(item, position=self._next_position(draft, 0, history))
            if earlier:
                item = replace(item, supersedes=(earlier.item.id,))
            else:
                self._refuse_repeat(item)
            self._add(draft, replace(item, id=self._new_id(draft, item)))
            history.add(draft, item)

    def _new_id(self, draft: Draft, item: Item) -> str:
        """Return an id that is not in use: the draft's own, or else one made from its words."""
        if draft.id and layout.is_valid_id(draft.id):
            wanted = draft.id
        else:
            wanted = layout.id_from(draft.id or item.title or item.shown)
        return free_id(self._view, wanted[:56], self._fingerprints_by_id)

    def _next_position(self, draft: Draft, stored: int, history: History) -> int:
        """Return the position of a file's next rule: the `stored` one, if that keeps the order."""
        last = self._last_positions.get(draft.origin, 0)
        step = 1 if history.knows_file(draft.origin) else _POSITION_STEP
        self._last_positions[draft.origin] = stored if stored > last else last + step
        return self._last_positions[draft.origin]

    def record_moves(self) -> None:
        """Plan the new positions of unchanged rules. Lacking one is not, alone, reason to write."""
        any_moved = any(stored.item.position for stored, _ in self._moves)
        if self._request.waiting is not None or not (any_moved or self.result.changes):
            return
        for stored, position in self._moves:
            after = edit_item(stored.data, {"position": position}, None)
            self.result.changes.append(Change(stored.item.path, stored.data, after))

    def settle_gone(self, stored: Earlier) -> None:
        """Keep an item that its file no longer holds, or retire it if the request says to prune."""
        item = stored.item
        archived = f"archive/{item.path}"
        is_as_imported = stored.fingerprint and not (stored.is_edited or item.always)
        may_prune = self._request.prune and item.kind in BINDING and is_as_imported
        if checks_in(item) or blocks(item):
            self.result.notes.append(
                f"{item.origin} no longer says {item.id}, which is still enforced. "
                f"`byheart retire {item.id}` ends that."
            )
        elif may_prune and self._view.read(archived) is None:
            self.result.changes.append(Change(archived, None, stored.data))
            self.result.changes.append(Change(item.path, stored.data, None))
            self.result.retired.append(item.id)
            return
        self.result.gone.append(item.id)

    def import_record(self, draft: Draft, item: Item) -> None:
        """Add, revise or skip a row of data. Earlier imports are matched by id."""
        fingerprint = fingerprint_of(draft, item)
        if draft.id:
            ids = [_as_id(draft.id)]
        else:
            name = layout.id_from(item.title or item.key or item.shown)
            ids = [name, f"{name}-{fingerprint[4:14]}"]
        for id in ids:
            used_by_this_import = id in self._fingerprints_by_id
            if not used_by_this_import and not is_taken(self._view, id):
                self._add(draft, replace(item, id=id))
                return
            earlier = self._stored_item(id)
            is_repeated_row = self._fingerprints_by_id.get(id) == fingerprint
            if is_repeated_row or (earlier and _is_unchanged(earlier, item, fingerprint)):
                self._fingerprints_by_id[id] = fingerprint  # So that a later row cannot revise it.
                self.result.unchanged += 1
                return
            may_revise = draft.id and not used_by_this_import
            home = layout.home(replace(item, id=id), draft.collection)
            if may_revise and earlier and earlier.fingerprint and earlier.item.path == home:
                self._revise(earlier, draft, item)
                return
        raise Refusal("id_in_use", f"The id {ids[0]} is in use.", "Give this line another.")

    def _stored_item(self, id: str) -> Earlier | None:
        """Return the first readable item with this id, or None."""
        for path in self._view.find(id):
            for earlier in Earlier.read(path, self._view.read(path) or b"", self._view.name):
                return earlier
        return None

    def _refuse_repeat(self, item: Item) -> None:
        """Refuse a rule that repeats another.

        Between rules from one file only identical text counts, so that no sentence is dropped.
        """
        if item.kind not in BINDING:
            return
        text = without_aside(item.text)
        stored = (self._view.item(path) for path in self._view.alike(text))
        added = (
            other for key in likeness.probes(text) for other in self._rules_by_likeness.get(key, ())
        )
        for other in (*stored, *added):
            other_text = without_aside(other.text)
            if other.kind not in BINDING or (other.origin == item.origin and other_text != text):
                continue
            if _reaches_further(item, other):
                continue
            if gate.is_repeat(replace(item, text=text), replace(other, text=other_text)):
                raise Refusal("near_duplicate", f"{other.id} already says this.", "")

    def _check(self, item: Item, data: bytes) -> None:
        """Refuse an item that fails the gate, or whose key this import has already used."""
        problems = [*gate.of_size(data), *gate.of_shape(item), *gate.of_key(self._view, item)]
        if item.kind in BINDING:
            problems += gate.of_rule(self._view, item)
            is_strict = self._actor.remote or self._view.is_strict
            if is_strict and self._request.waiting is None:
                problems += gate.lacking(item)
        if item.key and (fold(item.key), item.project) in self._keys:
            problems.append(Refusal("key_in_use", f"The key {item.key!r} is given twice.", ""))
        refuse_if_any(problems)

    def _add(self, draft: Draft, item: Item) -> None:
        """Plan a new file for the item, or for a proposal of it."""
        fingerprint = fingerprint_of(draft, item)
        waiting = self._request.waiting
        item = replace(item, path=layout.home(item, draft.collection))
        extra = {**draft.extra, FINGERPRINT_KEY: fingerprint, **(waiting or {})}
        if draft.record and item.origin and item.kind not in BINDING:
            extra.setdefault("position", draft.line)  # Recall reads an item with its neighbours.
        if item.position:
            extra["position"] = item.position
        data = write_item(item, extra, with_kind=waiting is not None)
        self._check(item, data)
        if waiting is not None:
            item = replace(item, path=f"proposals/{item.id}.md")
        self._fingerprints_by_id[item.id] = fingerprint
        if item.key:
            self._keys.add((fold(item.key), item.project))
        if item.kind in BINDING:
            self._added_rules.added.append(item)
            for key in likeness.keys(without_aside(item.text)):
                self._rules_by_likeness.setdefault(key, []).append(item)
        self.result.changes.append(Change(item.path, None, data))
        self.result.items.append(item)

    def _revise(self, earlier: Earlier, draft: Draft, item: Item) -> None:
        """Change what the source has changed, and keep what the owner has added."""
        old = earlier.item
        fingerprint = fingerprint_of(draft, item)
        text_changed = not earlier.has_text_of(fingerprint)
        if text_changed and earlier.is_edited and old.text != item.text:
            message = f"It has changed both here and in the brain, as {old.id}."
            raise Refusal("edited_meanwhile", message, f"Revise {old.id} yourself.")
        if text_changed and not draft.record and undercuts_checks(old, item.shown):
            raise Refusal(
                "check_in_doubt",
                f'It now says "{item.shown}", which may go against the check of {old.id}. '
                "That rule is left as it was.",
                f"To drop the check, run `byheart retire {old.id}` and import again. To keep it, "
                f"give the new text to `byheart revise {old.id}`.",
            )
        edits: dict[str, frontmatter.Value | None] = {FINGERPRINT_KEY: fingerprint}
        if item.position:
            edits |= {"position": item.position, "origin": item.origin}
        if not earlier.has_fields_of(fingerprint):
            names: Collection[str] = _FIELDS_THE_SOURCE_OWNS
            if draft.record:
                names = {*draft.fields, *names}
            elif checks_in(old):  # Other paths could leave files unchecked.
                names = ()
                if (item.paths, item.except_paths) != (old.paths, old.except_paths):
                    self.result.notes.append(
                        f"{old.id} has a check, so it keeps its paths, though {draft.origin} gives "
                        f"others. `byheart revise {old.id} --path GLOB` changes them."
                    )
            for name in names:
                value = getattr(item, name)
                if value != getattr(old, name):
                    edits[name] = None if value == default(name) else value
            edits |= draft.extra
        after = edit_item(earlier.data, edits, item.text if text_changed else None)
        new = read_item(old.path, after, old.brain)
        self._check(new, after)
        self._fingerprints_by_id[new.id] = fingerprint
        self.result.changes.append(Change(old.path, earlier.data, after))
        self.result.items.append(new)
        self.result.revised.append(new.id)


def _is_unchanged(earlier: Earlier, item: Item, fingerprint: str) -> bool:
    """Return whether a stored item already matches a row: by fingerprint, or else by text."""
    if earlier.fingerprint:
        return earlier.fingerprint == fingerprint
    return earlier.item.text == item.text


def _reaches_further(rule: Item, other: Item) -> bool:
    """Return whether a rule holds for files, or for people, that the other leaves out."""
    only_other_is_personal = PERSONAL in other.tags and PERSONAL not in rule.tags
    return only_other_is_personal or not set(other.except_paths) <= set(rule.except_paths)


def _as_id(source_id: str) -> str:
    """Return a row's own id if it is valid here, or else the nearest valid id."""
    if layout.is_valid_id(source_id):
        return source_id
    words = "".join(c if c.isalnum() else " " for c in source_id.lower()).split()
    hyphenated = "-".join(words)
    if layout.is_valid_id(hyphenated):
        return hyphenated
    return f"{layout.id_from(source_id)}-{layout.digest(source_id.encode())[:8]}"
