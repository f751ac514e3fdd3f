"""Read the files to import, and the files that they include."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from byheart.formats import instructions, jsonl, skill, table
from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.jobs.transfer.discovery import files_under, instruction_files
from byheart.machine import places
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

MAX_BYTES = 4 * 1024 * 1024
"""The largest instruction file that is read. Files of one item a line have no limit."""
MAX_HOPS = 5
"""The longest chain of includes that is followed."""

_SECRET_FILE = re.compile(r"\.env(\.(?!example|sample)\w+)?|.*\.(pem|key)|\.(npm|net|pypi)rc")


@dataclass
class ImportBatch:
    """The files that one import read, their drafts, and what was left out."""

    files: list[str] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, name: str, reading: Reading) -> None:
        """Add what was read from one file."""
        self.files.append(name)
        self.drafts += reading.drafts
        self.skipped += reading.skipped


def gather(paths: Sequence[Path], root: Path) -> ImportBatch:
    """Read these files and folders, or with none given, the project's instruction files.

    A named file that cannot be read is refused. One that was only found is skipped.
    """
    batch = ImportBatch()
    discovered = [] if paths else _without_outside_links(instruction_files(root), root, root, batch)
    for folder in filter(os.path.isdir, paths):
        discovered += _without_outside_links(_importable_files(folder, root), folder, root, batch)
    named = [path for path in paths if not os.path.isdir(path)]
    # Each real file is read once, and under its own name rather than a link's.
    by_real_path: dict[str, Path] = {}
    for path in sorted(discovered + named, key=os.path.islink):
        by_real_path.setdefault(os.path.realpath(path), path)
    seen = set(by_real_path)
    for path in dict.fromkeys(named + discovered):
        if by_real_path[os.path.realpath(path)] != path:
            continue
        try:
            source = _load(path, root)
            reading = table.read(source)
        except Refusal as problem:
            name = _origin_name(path, root)
            if path in named:
                raise Refusal(problem.code, f"{name}: {problem.message}", problem.fix) from None
            batch.skipped.append(Skipped(name, problem.message))
            continue
        batch.add(source.path, reading)
        within = root if path.is_relative_to(root) else path.parent
        _IncludeReader(root, within.resolve(), seen, batch).follow(path, reading, 1)
    return batch


def is_wanted(path: str) -> bool:
    """Return whether a file in a named folder, or in a pack, is one to import."""
    is_byheart_rule = re.fullmatch(
        r"(?:\.byheart/)?rules/(?!readme\.md).+\.md", path, re.IGNORECASE
    )
    return bool(
        is_byheart_rule or table.format_by_place_or_name(path) or skill.claims(Source(path, ""))
    )


def _importable_files(folder: Path, root: Path) -> list[Path]:
    """Return the files to import from a folder. Refuse a folder that has none."""
    paths = [
        path
        for path in files_under(folder)
        if is_wanted(_origin_name(path, root)) or is_wanted(path.relative_to(folder).as_posix())
    ]
    if not paths:
        raise Refusal(
            "nothing_to_import",
            f"{folder} holds no instruction files.",
            "Name the files, or search a folder of notes where it lies with `byheart link`.",
        )
    return paths


def _without_outside_links(
    paths: list[Path], within: Path, root: Path, batch: ImportBatch
) -> list[Path]:
    """Return the paths that really lie inside `within`, and record the others as skipped.

    A checkout may come from anyone, so its links must not choose what is read.
    """
    inside = {path: Path(os.path.realpath(path)).is_relative_to(within.resolve()) for path in paths}
    cause = "It is a link that leads outside the project. Name it to import it."
    batch.skipped += [
        Skipped(_origin_name(path, root), cause) for path in paths if not inside[path]
    ]
    return [path for path in paths if inside[path]]


def _origin_name(path: Path, root: Path) -> str:
    """Return the name under which a file is recorded as the origin of its items.

    It is the same from any working folder and any clone, and for a link as for its target.
    """
    real = places.inside(os.path.realpath(path), os.path.realpath(root))
    written = places.inside(str(path), str(root))
    at_home = places.inside(str(path), places.home())
    if at_home and at_home.startswith(".") and written in (None, at_home):
        return f"~/{at_home}"
    if real and (not written or table.format_by_place(real)):
        return real
    if written:
        return written
    return f"~/{at_home}" if at_home else path.as_posix()


def _load(path: Path, root: Path) -> Source:
    """Read a file's text. Refuse one that is missing, too large or unreadable."""
    name = _origin_name(path, root)
    if not os.path.isfile(path):
        raise Refusal("no_such_file", "There is no such file.", "Check its path.")
    try:
        if path.stat().st_size > MAX_BYTES and not jsonl.claims(Source(name, "")):
            raise Refusal("too_large", "It is over 4 MiB.", "Split it up.")
        return Source(name, text_of(path.read_bytes()))
    except OSError as error:
        raise Refusal("unreadable", f"{error.strerror}.", "Make it readable.") from None


def text_of(data: bytes) -> str:
    """Decode a file. One that is not Unicode is decoded line by line.

    That way a line that was cut short, or pasted in another encoding, does not garble the others.
    """
    saved = decode(data)
    if saved.codec.startswith("utf"):
        return saved.text
    return "\n".join(decode(line).text for line in data.splitlines())


@dataclass
class _IncludeReader:
    """Adds included files to a batch, if they lie `within` a folder and are not `seen` yet."""

    root: Path
    within: Path
    seen: set[str]
    batch: ImportBatch

    def follow(self, path: Path, reading: Reading, hop: int) -> None:
        """Read each file that the one at `path` includes, and those that they include."""
        for written in reading.includes:
            target = self._target(path, written)
            real = os.path.realpath(target)
            is_include = os.path.isfile(real) or instructions.names_a_file(written)
            if real in self.seen or not is_include:
                continue
            try:
                self._check(Path(real), hop)
                source = _load(target, self.root)
                included = instructions.read(source, table.PLAIN, reading)
            except Refusal as problem:
                cause = f"`{written}` is not followed. {problem.message}"
                self.batch.skipped.append(Skipped(_origin_name(path, self.root), cause))
                continue
            self.seen.add(real)
            self.batch.add(source.path, included)
            self.follow(target, included, hop + 1)

    def _target(self, path: Path, written: str) -> Path:
        """Return the file that an include names: beside `path`, or from the root as in Kiro."""
        beside, rooted = (
            Path(os.path.abspath(os.path.join(base, os.path.expanduser(written))))
            for base in (path.parent, self.within)
        )
        return rooted if not os.path.exists(beside) and os.path.isfile(rooted) else beside

    def _check(self, real: Path, hop: int) -> None:
        """Refuse an include that is outside the project, may hold secrets or is too deep."""
        if not real.is_relative_to(self.within):
            raise Refusal("outside", "It lies outside the project.", "Import it by name.")
        if ".git" in real.relative_to(self.within).parts or _SECRET_FILE.fullmatch(real.name):
            raise Refusal("secret", "Such a file may hold secrets.", "Import it by name.")
        if hop > MAX_HOPS:
            raise Refusal("too_deep", f"It is over {MAX_HOPS} imports away.", "Import it by name.")
