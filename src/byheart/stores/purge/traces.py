"""Where a purged item shows in a brain's files, and what they are without it. No I/O.

`files` are bytes by path, from a folder or from a commit, with the ledger's among them.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from byheart.model import frontmatter, layout
from byheart.model.changes import Operation
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.model.secrets import redact
from byheart.stores import ledger
from byheart.stores.purge import tombstones
from byheart.stores.purge.tombstones import PURGED, Tombstone

Files = Mapping[str, bytes]
OldTexts = Callable[[Operation, Collection[str]], Mapping[str, bytes]]
"""Gives those of an operation's texts, by digest, that are at hand."""

_WORD = re.compile(r"[\w-]+")
_LONG_ID = re.compile(r"(?<![\w-])\w+(?:-\w+){3,}")
"""Too long to be someone's ordinary word."""
_CODE = re.compile(r"(?<![\w+/-])(?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z]{2})[\w+/-]{8,}", re.ASCII)
_LINK = re.compile(
    r"\[\[([^\[\]|#\n]+)[^\[\]\n]*\]\]|\[(?:[^\[\]\\\n]|\\.)*\]\(<?([^()<>#\n]+)[^()\n]*\)"
)
_REFERENCES = ("supersedes", "contradicts", "overrides")
_PROPOSED_VERBS = ("revise", "retire", "restore", "exclude", "undo", "resolve")
_SHORTEST_QUOTE = 16
_EMPTY = layout.digest(b"")


def _no_texts(operation: Operation, digests: Collection[str]) -> Files:
    return {}


def is_proposal(path: str) -> bool:
    return layout.live_path(path).startswith("proposals/")


def _is_note(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown")) and not layout.is_lesson_index(path)


def _name(path: str) -> str:
    return fold(layout.stem(path))


def text_of(data: bytes) -> str:
    try:
        return decode(data).text
    except Refusal:
        return data.decode("latin-1")


def _body(data: bytes) -> str:
    try:
        return frontmatter.parse(text_of(data)).body
    except Refusal:
        return text_of(data)


def _words(text: str) -> str:
    """The same whether the text stands as it is, wrapped, or quoted in JSON."""
    return " ".join(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text)))


class Survey:
    """Every note that a brain has or once had."""

    def __init__(self, files: Files, old_texts: OldTexts = _no_texts) -> None:
        self.files = files
        self._old_texts = old_texts
        self.versions: dict[str, set[str]] = defaultdict(set)
        self.last: dict[str, set[str]] = defaultdict(set)
        """What a file held as it went away, which tells where it was moved to."""
        self._operations: dict[str, list[Operation]] = defaultdict(list)
        for path, data in files.items():
            if _is_note(path) or layout.holds_item(path, data):
                self.versions[path].add(layout.digest(data))
        for path in filter(ledger.is_ledger, files):
            for _, operation in ledger.read_lines(files[path]):
                if operation:
                    self._add(operation)

    def _add(self, operation: Operation) -> None:
        for file in operation.files:
            if _is_note(file.path) or file.path in self.versions:
                self._operations[file.path].append(operation)
                self.versions[file.path].update(filter(None, (file.before, file.after)))
                if file.before and not file.after:
                    self.last[file.path].add(file.before)

    def named(self, id: str) -> list[str]:
        return [path for path in self.versions if _name(path) == fold(id)]

    def texts(self, path: str) -> list[bytes]:
        found = {layout.digest(self.files[path]): self.files[path]} if path in self.files else {}
        for operation in self._operations[path]:
            if missing := self.versions[path] - found.keys():
                found |= self._old_texts(operation, missing)
        return list(found.values())

    def with_moves(self, paths: Iterable[str]) -> set[str]:
        """These, and the places that the same item was moved or renamed from and to."""
        family = set(paths)
        names = set(map(_name, family))
        while True:
            had = {version for path in family for version in self.versions[path]} - {_EMPTY}
            left = {v for p in family if _name(p) in names for v in self.last[p]} - {_EMPTY}
            more = {path for path in self.versions if self._is_linked(path, names, had, left)}
            for path in family:
                touched = (f.path for op in self._operations[path] for f in op.files)
                more.update(p for p in touched if _name(p) == _name(path) and _is_note(p))
            if more <= family:
                return family
            family |= more

    def _is_linked(self, path: str, names: set[str], had: set[str], left: set[str]) -> bool:
        """Under another name a shared version is not enough: it may be a template's."""
        if _name(path) in names:
            return bool(self.versions[path] & left or self.last.get(path, set()) & had)
        if path in self.files:
            return bool(left) and layout.digest(self.files[path]) in left
        return not had.isdisjoint(self.last.get(path, ()))


def seed(survey: Survey, paths: Iterable[str], op: str, at: str) -> Tombstone:
    """A tombstone for these files, for `trace` to complete."""
    chosen = list(paths)
    versions = (version for path in chosen for version in survey.versions[path])
    return tombstones.new(op, at).widened([*chosen, *map(_name, chosen)], versions, ())


def trace(survey: Survey, tombstone: Tombstone, *, spare_files: bool = False) -> Traces:
    """Find what a tombstone is about. An item that merely has the same id is left alone.

    With `spare_files` the files have been seen to elsewhere, so whatever stands now is new.
    """
    files = survey.files
    covered = [path for path in survey.versions if tombstone.covers(_name(path))]
    family = survey.with_moves(
        path
        for path in ([] if spare_files else covered)
        if (tombstone.covers(path) and survey.versions[path] & tombstone.versions)
        or (path in files and tombstone.covers_text(_body(files[path])))
    )
    family.update(path for path in covered if path not in files)
    texts = [data for path in sorted(family) for data in survey.texts(path)]
    found = Traces(tombstone, family, texts, files)
    if spare_files:
        return found
    copies = {path for path in survey.versions if is_proposal(path) and found.is_copy(survey, path)}
    versions = (version for path in family | copies for version in survey.versions[path])
    return Traces(found.tombstone.widened((), versions, ()), family | copies, texts, files)


class Traces:
    def __init__(
        self, tombstone: Tombstone, paths: set[str], texts: Collection[bytes], files: Files
    ) -> None:
        self.paths = paths
        bodies = set(filter(None, map(_body, texts)))
        self.tombstone = tombstone.widened([*paths, *map(_name, paths)], (), bodies)
        self._names = set(map(_name, paths))
        self._quotes = {words for body in bodies if len(words := _words(body)) >= _SHORTEST_QUOTE}
        self._secrets = _secrets(map(text_of, texts))
        others = {_name(p) for p in files if _is_note(p) and p not in paths and "/." not in f"/{p}"}
        self.is_id: Callable[[str], bool] = cache(
            lambda word: fold(word) not in others and self.tombstone.covers(word)
        )

    def quotes(self, text: str) -> bool:
        """Whether a text repeats the item's own, or what looks like its secret."""
        if any(map(text.lower().__contains__, self._secrets)):
            return True
        return bool(self._quotes) and any(map(_words(text).__contains__, self._quotes))

    def mentions(self, text: str) -> bool:
        words = {*_WORD.findall(text), text.rpartition(":")[2]}
        return self.quotes(text) or any(map(self.is_id, words))

    def is_copy(self, survey: Survey, path: str) -> bool:
        """Whether a proposal, waiting or long decided, is about the item or holds its text."""
        texts = list(map(text_of, survey.texts(path)))
        for text in texts:
            subject = re.search(r"(?m)^---\n[A-Z][a-z]+ (\S+?)(?:\.$|: )", text)
            targets = re.findall(r'(?m)^ *"(?:path|to)": (".*"),?$', text)
            if self.quotes(text) or (subject and self.is_id(subject[1])):
                return True
            if any(json.dumps(own, ensure_ascii=False) in targets for own in self.paths):
                return True
        made = (layout.id_from(f"{verb} {id}") for verb in _PROPOSED_VERBS for id in self._names)
        return not texts and any(re.fullmatch(rf"{id}(-\w+)?", _name(path)) for id in made)

    def cleaned(self, path: str, data: bytes) -> bytes | None:
        """A file, or an old version of one, without the item. None if it is the item."""
        if path in self.paths:
            return None
        if ledger.is_ledger(path):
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
            return "".join(x for x in lines if x.strip().partition(":")[2] not in self.paths)
        if path == layout.DISMISSED:
            return "".join(line for line in lines if not self.mentions(line))
        if layout.is_lesson_index(path):
            return "".join(self._page_lines(path, lines))
        return self._unlinked(path, self._without_references(raw)) if _is_note(path) else raw

    def _page_lines(self, path: str, lines: Iterable[str]) -> Iterator[str]:
        dropped_at = None
        for line in lines:
            indent = len(line) - len(line.lstrip())
            if dropped_at is not None and line.strip() and indent > dropped_at:
                continue  # Detail under the item's line.
            links = [self._leads_here(path, link) for link in _LINK.finditer(line)]
            if all(links) and (links or self.quotes(line)):
                dropped_at = indent
            else:
                dropped_at = None
                yield self._unlinked(path, line)

    def _leads_here(self, path: str, link: re.Match[str]) -> bool:
        target = (
            unquote((link[1] or link[2]).partition(' "')[0].strip()).removesuffix(".md") + ".md"
        )
        if "://" in target:
            return False
        whole = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return whole in self.paths or self.is_id(layout.stem(target))

    def _unlinked(self, path: str, raw: str) -> str:
        raw = _LINK.sub(lambda link: PURGED if self._leads_here(path, link) else link[0], raw)
        return _LONG_ID.sub(lambda id: PURGED if self.is_id(id[0]) else id[0], raw)

    def _without_references(self, raw: str) -> str:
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
        for raw, operation in ledger.read_lines(data):
            if operation:
                kept = self.operation(operation)
                yield raw if kept == operation else ledger.encode(kept)
            elif not self.mentions(text_of(raw)):
                yield raw

    def operation(self, operation: Operation) -> Operation:
        """A line of the ledger keeps who and when, and loses what."""
        files = tuple(file for file in operation.files if file.path not in self.paths)
        touches = len(files) < len(operation.files)
        if self.is_id(operation.id) or (touches and fold(operation.id) in self._names):
            return replace(operation, id=PURGED, reason="", files=())
        is_telling = touches or self.mentions(operation.reason)
        return replace(operation, files=files, reason="" if is_telling else operation.reason)


def _secrets(texts: Iterable[str]) -> set[str]:
    """The credentials, or where none is recognised, every word that could be one."""
    sure: set[str] = set()
    possible: set[str] = set()
    for text in texts:
        possible.update(_CODE.findall(re.sub(r'(?m)^ *"?(?:version|op|path|to)"?: .*', "", text)))
        if (hidden := redact(text)) != text:
            sure.update(word for word in re.findall(r"[\w+/-]{8,}", text) if word not in hidden)
    return {word.lower() for word in sure or possible}


def erased(files: Files, traces: Traces) -> dict[str, bytes | None]:
    """What each file that holds a trace becomes."""
    cleaned = {path: traces.cleaned(path, data) for path, data in files.items()}
    return {path: data for path, data in cleaned.items() if data != files[path]}
