"""Find where a purged item appears in a brain's files, and what they become without it.

Nothing here does I/O. `files` are bytes by path, from a folder or from a commit, and include the
ledger's files.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from byheart.model import frontmatter, layout
from byheart.model.changes import Operation
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.model.secrets import redact_credentials
from byheart.stores import ledger_format
from byheart.stores.purge import tombstones
from byheart.stores.purge.tombstones import PURGED, Tombstone

Files = Mapping[str, bytes]
OldTexts = Callable[[Operation, Collection[str]], Mapping[str, bytes]]
"""Returns those of an operation's texts that are available, by digest."""

_WORD = re.compile(r"[\w-]+")
_LONG_ID = re.compile(r"(?<![\w-])\w+(?:-\w+){3,}")
"""An id of four words or more, which is too long to be an ordinary hyphenated word."""
_POSSIBLE_SECRET = re.compile(
    r"(?<![\w+/-])(?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z]{2})[\w+/-]{8,}", re.ASCII
)
_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]|#\n]+)[^\[\]\n]*\]\]"
    r"|\[(?:[^\[\]\\\n]|\\.)*\]\(<?(?P<target>[^()<>#\n]+)[^()\n]*\)"
)
_REFERENCES = ("supersedes", "contradicts", "overrides")
_PROPOSED_VERBS = ("revise", "retire", "restore", "exclude", "undo", "resolve")
_SHORTEST_QUOTE = 16
_EMPTY_FILE = layout.digest(b"")


def _no_texts(operation: Operation, digests: Collection[str]) -> Files:
    return {}


def is_proposal(path: str) -> bool:
    """Return whether a path is a proposal's, waiting or rejected."""
    return layout.live_path(path).startswith("proposals/")


def _is_note(path: str) -> bool:
    """Return whether a path is a Markdown file other than a lesson index."""
    return path.lower().endswith((".md", ".markdown")) and not layout.is_lesson_index(path)


def _id_of(path: str) -> str:
    return fold(layout.stem(path))


def text_of(data: bytes) -> str:
    """Return a file's text. Bytes that are not text are read as Latin-1, to be searched."""
    try:
        return decode(data).text
    except Refusal:
        return data.decode("latin-1")


def _body(data: bytes) -> str:
    """Return a file's text without its frontmatter."""
    try:
        return frontmatter.parse(text_of(data)).body
    except Refusal:
        return text_of(data)


def _words(text: str) -> str:
    """Return just a text's words, which are the same if it is wrapped or quoted in JSON."""
    return " ".join(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text)))


def _link_target(path: str, link: re.Match[str]) -> str | None:
    """Return the path in the brain that a link in the file at `path` names, or None for a URL."""
    without_title = (link["wiki"] or link["target"]).partition(' "')[0].strip()
    target = unquote(without_title).removesuffix(".md") + ".md"
    if "://" in target:
        return None
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))


class Survey:
    """Every note that a brain has or once had. `versions` holds each path's digests."""

    def __init__(self, files: Files, old_texts: OldTexts = _no_texts) -> None:
        self.files = files
        self._old_texts = old_texts
        self.versions: dict[str, set[str]] = defaultdict(set)
        self._last_versions: dict[str, set[str]] = defaultdict(set)
        """The digests that each path had when it was removed. They show where it moved to."""
        self._operations: dict[str, list[Operation]] = defaultdict(list)
        for path, data in files.items():
            if _is_note(path) or layout.holds_item(path, data):
                self.versions[path].add(layout.digest(data))
        for path in filter(ledger_format.is_ledger, files):
            for _, operation in ledger_format.read_lines(files[path]):
                if operation:
                    self._add(operation)

    def _add(self, operation: Operation) -> None:
        for file in operation.files:
            if _is_note(file.path) or file.path in self.versions:
                self._operations[file.path].append(operation)
                self.versions[file.path].update(filter(None, (file.before, file.after)))
                if file.before and not file.after:
                    self._last_versions[file.path].add(file.before)

    def named(self, id: str) -> list[str]:
        """Return every path, present or past, of a note with this id."""
        return [path for path in self.versions if _id_of(path) == fold(id)]

    def texts(self, path: str) -> list[bytes]:
        """Return every version of a file that is available."""
        by_digest = (
            {layout.digest(self.files[path]): self.files[path]} if path in self.files else {}
        )
        for operation in self._operations[path]:
            if missing := self.versions[path] - by_digest.keys():
                by_digest |= self._old_texts(operation, missing)
        return list(by_digest.values())

    def with_moves(self, paths: Iterable[str]) -> set[str]:
        """Return these paths, and all that the same item was moved or renamed from or to."""
        item_paths = set(paths)
        ids = set(map(_id_of, item_paths))
        while True:
            versions: set[str] = set()
            last_versions: set[str] = set()
            for path in item_paths:
                versions |= self.versions[path] - {_EMPTY_FILE}
                if _id_of(path) in ids:
                    last_versions |= self._last_versions[path] - {_EMPTY_FILE}
            related = {
                path
                for path in self.versions
                if self._is_same_item(path, ids, versions, last_versions)
            }
            for path in item_paths:
                related.update(self._changed_along_with(path))
            if related <= item_paths:
                return item_paths
            item_paths |= related

    def _changed_along_with(self, path: str) -> Iterator[str]:
        """Yield the notes with the same id that any operation on this path also touched."""
        for operation in self._operations[path]:
            for file in operation.files:
                if _id_of(file.path) == _id_of(path) and _is_note(file.path):
                    yield file.path

    def _is_same_item(
        self, path: str, ids: set[str], versions: set[str], last_versions: set[str]
    ) -> bool:
        """Return whether an item with these ids and versions moved to or from this path.

        Sharing a version is not enough, since two notes may have begun from one template. One of
        the two files must have been removed while it held that version.
        """
        moved_away = not versions.isdisjoint(self._last_versions.get(path, ()))
        if _id_of(path) in ids:
            return moved_away or not last_versions.isdisjoint(self.versions[path])
        if path in self.files:
            return bool(last_versions) and layout.digest(self.files[path]) in last_versions
        return moved_away


def seed(survey: Survey, paths: Iterable[str], op: str, at: str) -> Tombstone:
    """Return a tombstone that covers just these files, for `trace` to complete."""
    chosen = list(paths)
    versions = (version for path in chosen for version in survey.versions[path])
    return tombstones.new(op, at).widened([*chosen, *map(_id_of, chosen)], versions, ())


def trace(survey: Survey, tombstone: Tombstone, *, spare_files: bool = False) -> Traces:
    """Find the item that a tombstone covers, and the proposals about it.

    An item that merely has the same id is left alone. `spare_files` says that the files were
    purged elsewhere, so any that exists now is a new item.
    """
    files = survey.files

    def is_the_item(path: str) -> bool:
        if tombstone.covers(path) and survey.versions[path] & tombstone.versions:
            return True
        return path in files and tombstone.covers_text(_body(files[path]))

    same_id = [path for path in survey.versions if tombstone.covers(_id_of(path))]
    item_paths = set() if spare_files else survey.with_moves(filter(is_the_item, same_id))
    item_paths.update(path for path in same_id if path not in files)
    texts = [data for path in sorted(item_paths) for data in survey.texts(path)]
    traces = Traces(tombstone, item_paths, texts, files)
    if spare_files:
        return traces
    copies = {
        path for path in survey.versions if is_proposal(path) and traces.is_copy(survey, path)
    }
    all_paths = item_paths | copies
    versions = (version for path in all_paths for version in survey.versions[path])
    return Traces(traces.tombstone.widened((), versions, ()), all_paths, texts, files)


class Traces:
    """Recognises one purged item, by its `paths` and `texts`, and removes it from other files.

    `is_id(word)` tells whether a word is the item's id, and no other note's.
    """

    def __init__(
        self, tombstone: Tombstone, paths: set[str], texts: Collection[bytes], files: Files
    ) -> None:
        self.paths = paths
        self._files = files
        bodies = set(filter(None, map(_body, texts)))
        self.tombstone = tombstone.widened([*paths, *map(_id_of, paths)], (), bodies)
        self._ids = set(map(_id_of, paths))
        self._quotes = {words for body in bodies if len(words := _words(body)) >= _SHORTEST_QUOTE}
        self._secrets = _secrets(map(text_of, texts))
        visible_notes = (path for path in files if _is_note(path) and "/." not in f"/{path}")
        other_ids = {_id_of(path) for path in visible_notes if path not in paths}
        self.is_id: Callable[[str], bool] = cache(
            lambda word: fold(word) not in other_ids and self.tombstone.covers(word)
        )

    @property
    def phrases(self) -> set[str]:
        """The item's texts, and what looks like its secret."""
        return self._quotes | self._secrets

    def quotes(self, text: str) -> bool:
        """Return whether a text repeats the item's text, or what looks like its secret."""
        lowered = text.lower()
        if any(secret in lowered for secret in self._secrets):
            return True
        if not self._quotes:
            return False
        words = _words(text)
        return any(quote in words for quote in self._quotes)

    def mentions(self, text: str) -> bool:
        """Return whether a text quotes the item or names its id."""
        words = {*_WORD.findall(text), text.rpartition(":")[2]}
        return self.quotes(text) or any(map(self.is_id, words))

    def is_version(self, data: bytes) -> bool:
        """Return whether a file, wherever it is, has the text of one of the item's versions."""
        body = _body(data)
        return bool(self.paths and body.strip()) and self.tombstone.covers_text(body)

    def at_paths(self, paths: set[str]) -> Traces:
        """Return the traces of the same item in another folder, where it has these paths."""
        elsewhere = copy(self)
        elsewhere.paths = paths
        elsewhere.is_id = lambda word: False
        elsewhere._files = {}
        return elsewhere

    def is_copy(self, survey: Survey, path: str) -> bool:
        """Return whether a proposal, waiting or decided, is about the item or holds its text."""
        texts = list(map(text_of, survey.texts(path)))
        for text in texts:
            subject = re.search(r"(?m)^---\n[A-Z][a-z]+ (\S+?)(?:\.$|: )", text)
            targets = re.findall(r'(?m)^ *"(?:path|to)": (".*"),?$', text)
            if self.quotes(text) or (subject and self.is_id(subject[1])):
                return True
            if any(json.dumps(own, ensure_ascii=False) in targets for own in self.paths):
                return True
        if texts:
            return False
        # None of its texts is available, but a proposal is named after its verb and item.
        names = (layout.id_from(f"{verb} {id}") for verb in _PROPOSED_VERBS for id in self._ids)
        return any(re.fullmatch(rf"{name}(-\w+)?", _id_of(path)) for name in names)

    def cleaned(self, path: str, data: bytes) -> bytes | None:
        """Return a file, or an old version of one, without the item. None if it is the item."""
        if path in self.paths:
            return None
        if ledger_format.is_ledger(path):
            return b"".join(self._ledger_lines(data))
        try:
            saved = decode(data)
            raw = self._cleaned_text(path, saved.raw)
        except Refusal:
            return data
        return data if raw == saved.raw else saved.encode(raw)

    def _cleaned_text(self, path: str, raw: str) -> str:
        lines = raw.splitlines(keepends=True)
        if path == layout.EXCLUDED:
            # Each line is `brain:path`.
            kept = (line for line in lines if line.strip().partition(":")[2] not in self.paths)
            return "".join(kept)
        if path == layout.DISMISSED:
            return "".join(line for line in lines if not self.mentions(line))
        if layout.is_lesson_index(path):
            return "".join(self._page_lines(path, lines))
        return self._unlinked(path, self._without_references(raw)) if _is_note(path) else raw

    def _page_lines(self, path: str, lines: Iterable[str]) -> Iterator[str]:
        """Yield a lesson index's lines, without the item's line and any indented under it."""
        dropped_indent = None
        for line in lines:
            indent = len(line) - len(line.lstrip())
            if dropped_indent is not None and line.strip() and indent > dropped_indent:
                continue  # Detail under the item's line.
            if line.strip() and self.tombstone.covers_text(line):
                continue
            if links := list(_LINK.finditer(line)):
                is_about_item = all(self._links_to_item(path, link) for link in links)
            else:
                is_about_item = self.quotes(line)
            if is_about_item:
                dropped_indent = indent
            else:
                dropped_indent = None
                yield self._unquoted(path, self._unlinked(path, line))

    def _unquoted(self, path: str, line: str) -> str:
        """Return another lesson's line of an index, without the item's words that were typed in.

        A line stays as it is if its own lesson has those words too, in its name or its text.
        """
        if not self.quotes(line):
            return line
        targets = [_link_target(path, link) or "" for link in _LINK.finditer(line)]
        lessons = [text_of(self._files.get(target, b"")) for target in targets]
        if any(map(self.quotes, [*targets, *lessons])):
            return line
        words = _words(line)
        if not any(quote in words for quote in self._quotes):  # It has only the secret.
            secrets = "|".join(map(re.escape, self._secrets))
            return re.sub(secrets, PURGED, line, flags=re.IGNORECASE)
        links = [link[0] for link in _LINK.finditer(line) if not self.quotes(link[0])]
        line_end = line[len(line.rstrip("\r\n")) :]
        return f"- {' '.join(links)}{line_end}" if links else ""

    def _links_to_item(self, path: str, link: re.Match[str]) -> bool:
        """Return whether a link in the file at `path` points to the item."""
        target = _link_target(path, link)
        return target is not None and (target in self.paths or self.is_id(layout.stem(target)))

    def _unlinked(self, path: str, raw: str) -> str:
        """Return the text with the word "purged" for each link to the item, and for a long id."""
        raw = _LINK.sub(lambda link: PURGED if self._links_to_item(path, link) else link[0], raw)
        return _LONG_ID.sub(lambda id: PURGED if self.is_id(id[0]) else id[0], raw)

    def _without_references(self, raw: str) -> str:
        """Return a note without the item in `supersedes`, `contradicts` and `overrides`."""
        document = frontmatter.parse(raw)
        changes: dict[str, list[str] | None] = {}
        for entry in document.entries:
            if frontmatter.fold_key(entry.key) in _REFERENCES:
                listed = entry.value if isinstance(entry.value, list) else [entry.value]
                ids = [id for value in listed for id in frontmatter.split_commas(str(value))]
                kept = [id for id in ids if not self.is_id(re.split("[:/]", id.strip("[]"))[-1])]
                if kept != ids:
                    changes[entry.key] = kept or None
        newline = "\r\n" if "\r\n" in raw else "\n"
        return frontmatter.edit(document, changes, None, newline) if changes else raw

    def _ledger_lines(self, data: bytes) -> Iterator[bytes]:
        """Yield a ledger file's lines without the item. A damaged line that mentions it goes."""
        for raw, operation in ledger_format.read_lines(data):
            if operation:
                kept = self.operation(operation)
                yield raw if kept == operation else ledger_format.encode(kept)
            elif not self.mentions(text_of(raw)):
                yield raw

    def operation(self, operation: Operation) -> Operation:
        """Return an operation without the item. It keeps who acted and when."""
        other_files = tuple(file for file in operation.files if file.path not in self.paths)
        touches_item = len(other_files) < len(operation.files)
        if self.is_id(operation.id) or (touches_item and fold(operation.id) in self._ids):
            return replace(operation, id=PURGED, reason="", files=())
        if touches_item or self.mentions(operation.reason):
            return replace(operation, files=other_files, reason="")
        return operation


def _secrets(texts: Iterable[str]) -> set[str]:
    """Return the credentials in the texts, or if there are none, each word that could be one."""
    recognised: set[str] = set()
    possible: set[str] = set()
    for text in texts:
        without_hashes_and_paths = re.sub(r'(?m)^ *"?(?:version|op|path|to)"?: .*', "", text)
        possible.update(_POSSIBLE_SECRET.findall(without_hashes_and_paths))
        if (redacted := redact_credentials(text)) != text:
            recognised.update(
                word for word in re.findall(r"[\w+/-]{8,}", text) if word not in redacted
            )
    return {word.lower() for word in recognised or possible}


def erased(files: Files, traces: Traces) -> dict[str, bytes | None]:
    """Return the new bytes of each file that holds a trace, or None for one to delete."""
    cleaned = {path: traces.cleaned(path, data) for path, data in files.items()}
    return {path: data for path, data in cleaned.items() if data != files[path]}
