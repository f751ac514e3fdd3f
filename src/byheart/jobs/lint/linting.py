"""Read every file of the brains that byheart writes to, and report what is wrong with it.

Files that people write by hand do not pass through the gate, so its tests are applied here.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.core.write import as_owner, doubts_about, write
from byheart.formats.fingerprint import FINGERPRINT_KEY
from byheart.guard.snapshot import is_hidden
from byheart.jobs.lint.finding import Finding
from byheart.jobs.lint.indexes import check_indexes, unlisted
from byheart.machine import cited_paths
from byheart.model import frontmatter, layout, secrets, sync_copies
from byheart.model.brains import REPO
from byheart.model.changes import ChangeSet
from byheart.model.codec import CONFLICT_MARKERS
from byheart.model.days import day_of
from byheart.model.encoding import decode
from byheart.model.frontmatter import Entry, fold_key
from byheart.model.item import BINDING, FIELDS, Item, conditions
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, fold, slug
from byheart.model.values import clean, likely_field
from byheart.stores.folder_store import FolderStore
from byheart.verbs import gate
from byheart.verbs.checkin import TODAY
from byheart.verbs.lesson_index import Indexes
from byheart.verbs.view import View

if TYPE_CHECKING:
    from byheart.verbs.store import Store

_FIELDS_BY_KEY = {fold_key(name): declared for name, declared in FIELDS.items()}
_KEYS_OF_OTHER_TOOLS = {
    *map(fold_key, ("id", "name", "description", "type", "metadata", "aliases", "cssclasses")),
    *map(fold_key, ("date", "updated", "modified", "position", FINGERPRINT_KEY)),
}
"""What editors, clients and `import` put in frontmatter. It says nothing of a rule's effect."""


@dataclass
class _Contents:
    """The text of each file in a brain, its items, and a finding for each unreadable file."""

    texts: dict[str, str] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)

    @property
    def indexes(self) -> dict[str, str]:
        """The text of each lesson index, by path."""
        texts = self.texts.items()
        return {path: text for path, text in texts if layout.is_listing(path, text.encode())}


def _read(store: Store) -> _Contents:
    store.refresh()
    contents = _Contents()
    hidden = store.excluded
    skipped = dict(store.index.skipped())
    for path in sorted({*store.index.hashes(), *skipped}):
        if is_hidden(path, hidden):
            continue
        try:
            data = store.read(path)
            if layout.holds_item(path, data):
                contents.items.append(store.item(path))
            contents.texts[path] = decode(data or b"").text
        except Refusal as problem:
            cause = skipped.get(path) or problem.message.removeprefix(f"{path}: ")
            contents.unreadable.append(Finding(store.name, path, problem.code, cause, problem.fix))
        except OSError as error:
            cause = skipped.get(path) or f"It cannot be read: {error.strerror}."
            fix = "Make it readable, or `byheart exclude` it."
            contents.unreadable.append(Finding(store.name, path, "unreadable", cause, fix))
    return contents


def lint(caller: Caller) -> list[Finding]:
    """Return the problems in the settings and in each brain, with any credential redacted."""
    caller.refuse_if("newer_format")
    findings = [
        Finding("personal", layout.SETTINGS, code, cause, fix)
        for code, cause, fix in caller.settings.problems
    ]
    if caller.settings.is_lost:
        cause = f"The brain at {caller.settings.brain} is missing."
        findings.append(Finding("personal", ".", "brain_missing", cause, "Put it back."))
    for store in caller.stores:
        contents = _read(store)
        in_brain = [
            *contents.unreadable,
            *_check_duplicates(store.name, contents.items),
            *_check_file_names(store),
            *_check_sync_copies(store.name, contents.texts.keys()),
        ]
        in_brain += check_indexes(store, contents.indexes, contents.items)
        for path, text in contents.texts.items():
            in_brain += _check_text(store, path, text)
        for item in contents.items:
            if item.path.startswith(layout.ITEM_FOLDERS):
                in_brain += _check_item(caller, store, item, contents.texts[item.path])
        findings += sorted(
            dict.fromkeys(in_brain), key=lambda finding: (finding.path, finding.line or 0)
        )
    return [replace(finding, cause=secrets.redact(finding.cause)) for finding in findings]


def _check_file_names(store: object) -> Iterator[Finding]:
    """Yield a finding for each text file in rules/ that is not read because of its name.

    Only a folder on a disk can hold one.
    """
    if not isinstance(store, FolderStore):
        return
    for file in store.root.glob("rules/**/[!.]*"):
        path = file.relative_to(store.root).as_posix()
        is_stray = file.suffix.lower() in ("", ".txt", ".mdc", ".mdx") and os.path.isfile(file)
        if is_stray and "/." not in path and not is_hidden(path, store.excluded):
            cause = "Only Markdown files in rules/ are read, so it has no effect."
            fix = "Give it the ending .md, or `byheart import` it."
            yield Finding(store.name, path, "not_markdown", cause, fix)


def _check_sync_copies(brain: str, paths: Collection[str]) -> Iterator[Finding]:
    """Yield a finding for each conflicted copy, and a hint for a file that only looks like one."""
    for path in paths:
        if path.startswith("archive/"):
            continue
        original = sync_copies.possible_original(path)
        if sync_copies.is_conflicted_copy(path):
            cause = "It is a sync tool's conflicted copy."
            yield Finding(brain, path, "conflicted_copy", cause, sync_copies.FIX)
        elif original and (original in paths or f"archive/{original}" in paths):
            cause = f"It looks like a sync tool's copy of {original}."
            yield Finding(brain, path, "conflicted_copy", cause, sync_copies.FIX, is_hint=True)


def _check_text(store: Store, path: str, text: str) -> Iterator[Finding]:
    """Yield findings for a credential, conflict markers, or a check-in without a date."""
    if credential := secrets.find_credential(text):
        lines = enumerate(text.split("\n"), 1)
        number = next((n for n, line in lines if secrets.find_credential(line)), None)
        fix = "Revoke it and take it out of the file."
        if layout.holds_item(path, text.encode()):
            fix = f"Revoke it, then run `byheart purge {layout.stem(path)}`."
        elif layout.is_lesson_index(path):
            fix = f"Revoke it, then run `byheart purge {path}`."
        yield Finding(
            store.name, path, "credential", f"It holds what looks like {credential}.", fix, number
        )
    if marker := CONFLICT_MARKERS.search(text):
        cause = "It holds merge conflict markers."
        fix = "Keep one side, and delete the markers."
        yield Finding(
            store.name, path, "conflict", cause, fix, text.count("\n", 0, marker.start()) + 1
        )
    if path == TODAY and text.strip() and not day_of(text):
        cause = "It has no date, so it is not shown to agents."
        fix = "Run `byheart checkin`, or add `date: YYYY-MM-DD` to its frontmatter."
        yield Finding(store.name, path, "undated", cause, fix)


def _check_item(caller: Caller, store: Store, item: Item, text: str) -> Iterator[Finding]:
    """Yield the problems in an item's frontmatter, and those that the gate would refuse."""

    def finding(problem: Refusal, line: int | None = None, is_hint: bool = False) -> Finding:
        fix = problem.fix
        return Finding(store.name, item.path, problem.code, problem.message, fix, line, is_hint)

    document = frontmatter.parse(text)
    if document.damage:
        yield finding(Refusal("damaged_frontmatter", document.damage, "Correct the frontmatter."))
    for entry in document.entries:
        for problem, is_hint in _check_entry(item, entry):
            yield finding(problem, text.count("\n", 0, entry.start) + 1, is_hint)
    if not item.never_store:
        problems = gate.secrets_in(store, {"file": text}, [item.project])
        yield from (finding(problem) for problem in problems if problem.code == "never_store")
    for problem in gate.of_shape(item):
        yield finding(problem, is_hint=problem.code in ("too_long", "missing_project"))
    references = {}
    for name in ("overrides", "supersedes", "contradicts"):
        # A reference may be written as a wikilink, or with its folder.
        references[name] = tuple(layout.stem(f"{id.strip('[]')}.md") for id in getattr(item, name))
    yield from map(finding, gate.of_references(store, item.id, references))
    if item.path.startswith("memory/") and item.enabled:
        yield from _check_cited_paths(caller, store, item)
    if item.kind in BINDING and item.enabled:
        yield from map(finding, gate.of_rule(store, item))
        yield from (finding(doubt, is_hint=True) for doubt in doubts_about(caller, store, item))
        yield from (finding(problem, is_hint=not store.is_strict) for problem in gate.lacking(item))


def _check_cited_paths(caller: Caller, store: Store, item: Item) -> Iterator[Finding]:
    """Yield a hint if a lesson cites paths that the caller's project no longer has."""
    if gone := cited_paths.gone_paths(item.text, store.name, item.project, caller.place):
        cause = f"It cites {cited_paths.describe(gone)}."
        fix = f"Correct it with `byheart revise {item.id}`, or retire it."
        yield Finding(store.name, item.path, "gone_path", cause, fix, is_hint=True)


def _check_entry(item: Item, entry: Entry) -> Iterator[tuple[Refusal, bool]]:
    """Yield each problem with one field, and whether it is only a hint.

    Other tools use keys such as `source` in their own way, so a bad value in a field that only
    describes an item is a hint.
    """
    declared = _FIELDS_BY_KEY.get(fold_key(entry.key))
    binds = item.kind in BINDING
    if declared is None:
        if likely := likely_field(entry.key):
            message = f"`{entry.key}` is not a field."
            yield Refusal("unknown_field", message, f"Did you mean `{likely}`?"), not binds
        elif binds and fold_key(entry.key) not in _KEYS_OF_OTHER_TOOLS:
            message = f"`{entry.key}` is not a field that this byheart knows, so it is ignored."
            yield Refusal("unknown_field", message, "Upgrade byheart if it is a newer one."), True
        return
    try:
        value = clean(declared, entry.value)
    except Refusal as problem:
        yield problem, declared.group == "about" and declared.name not in ("kind", "enabled")
        return
    if value is None and declared.group == "check":
        fix = "Give it a value, in quotes if it starts with #."
        yield Refusal("empty_value", f"`{entry.key}` is empty.", fix), False
    elif value is not None and (clash := _folder_mismatch(item, declared.name, str(value))):
        yield clash, declared.name == "category"


def _folder_mismatch(item: Item, name: str, value: str) -> Refusal | None:
    """Return the problem if a field's value contradicts the folder that its item is in."""
    folders = item.path.split("/")[:-1]
    home = layout.home(replace(item, project=None) if item.brain == REPO else item)
    move = f"Move it to {home}, or drop `{name}`."
    if name == "kind" and value != item.kind:
        if value in BINDING:
            message = f"It says `kind: {value}`, but only a file in rules/ is a rule."
            return Refusal("wrong_folder", message, "Move it to rules/, or drop `kind`.")
        message = f"It says `kind: {value}`, but every file in rules/ is a rule."
        return Refusal("wrong_folder", message, "Move it out of rules/, or drop `kind`.")
    if folders[0] != "memory":
        return None
    folder_project = folders[1] if len(folders) > 1 else GLOBAL
    if name == "project" and item.brain != REPO and slug(value) != slug(folder_project):
        where = f"the project {folders[1]}" if folders[1:] else "lessons that hold everywhere"
        return Refusal(
            "wrong_folder", f"Its project is {value}, but its folder is for {where}.", move
        )
    if name == "kind" and home.partition("/")[0] == "library" and value != "note":
        return Refusal("wrong_folder", f"It is a {value}, and memory/ is for lessons.", move)
    if name == "category" and value in ("fact", "episode"):
        return Refusal(
            "wrong_folder", f"Its category is {value}, and memory/ is for lessons.", move
        )
    return None


def _check_duplicates(brain: str, items: list[Item]) -> Iterator[Finding]:
    """Yield a finding for each item with another's id, or another's key in the same scope."""
    by_id: dict[str, list[str]] = {}
    by_key: dict[object, list[str]] = {}
    for item in items:
        by_id.setdefault(fold(item.id), []).append(item.path)
        if item.key and not item.retired:
            scope = (fold(item.key), *conditions(item).items(), *sorted(item.paths))
            by_key.setdefault(scope, []).append(item.path)
    for code, noun, groups, fix in (
        ("id_clash", "id", by_id.values(), "Rename one of the files."),
        ("key_in_use", "key", by_key.values(), "Give one of them another key."),
    ):
        for first, *others in groups:
            for path in others:
                yield Finding(brain, path, code, f"{first} has the same {noun}.", fix)


@dataclass(frozen=True)
class _ListLessons:
    """A request to add these lessons to their indexes."""

    paths: list[str]
    reason: str = "They were in no index."


def _plan_listing(view: View, request: _ListLessons, *_: object) -> ChangeSet:
    indexes = Indexes(view)
    for path in request.paths:
        indexes.update(None, view.item(path))
    changes = tuple(indexes.changes())
    return ChangeSet(verb="lint", id="indexes", kind="files", path="memory", changes=changes)


def list_unlisted(caller: Caller) -> list[dict[str, Any]]:
    """Add each unlisted lesson to an index, in one operation for each brain, and return those."""
    as_owner(caller, "rewrite the lesson indexes")
    operations = []
    for store in caller.stores:
        contents = _read(store)
        pages = contents.indexes
        paths = [
            path
            for path in unlisted(store, pages, contents.items)
            if path not in pages and not secrets.find_credential(contents.texts[path])
        ]
        if paths:
            written = write(caller, _ListLessons(paths), store, planner=_plan_listing)
            operations.append({"brain": store.name, "op": written.op, "paths": paths})
    return operations
