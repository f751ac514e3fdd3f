"""Read the files to import, and those that they pull in."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from byheart.formats import instructions, jsonl, skill, table
from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.jobs.transfer.finding import files_under, instruction_files
from byheart.machine import places
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

MAX_BYTES = 4 * 1024 * 1024
"""Of an instruction file. Files of one item a line have no limit."""
MAX_HOPS = 5

_SECRET_FILE = re.compile(r"\.env(\.(?!example|sample)\w+)?|.*\.(pem|key)|\.(npm|net|pypi)rc")


@dataclass
class ImportBatch:
    """Everything that was read."""

    files: list[str] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, name: str, reading: Reading) -> None:
        self.files.append(name)
        self.drafts += reading.drafts
        self.skipped += reading.skipped


def gather(given: Sequence[Path], root: Path) -> ImportBatch:
    """Read these files and folders, or with none given, the project's instruction files.

    A named file that cannot be read is refused. One that was only found is skipped.
    """
    haul = ImportBatch()
    found = [] if given else _trusted(instruction_files(root), root, root, haul)
    for folder in filter(os.path.isdir, given):
        found += _trusted(_in_folder(folder, root), folder, root, haul)
    named = [path for path in given if not os.path.isdir(path)]
    starts = {
        os.path.realpath(path): path for path in sorted(found + named, key=os.path.islink)[::-1]
    }
    seen = set(starts)
    for path in dict.fromkeys(p for p in named + found if starts[os.path.realpath(p)] == p):
        try:
            reading = table.read(source := _load(path, root))
        except Refusal as problem:
            name = _name(path, root)
            if path in named:
                raise Refusal(problem.code, f"{name}: {problem.message}", problem.fix) from None
            haul.skipped.append(Skipped(name, problem.message))
            continue
        haul.add(source.path, reading)
        within = root if path.is_relative_to(root) else path.parent
        _Includes(root, within.resolve(), seen, haul).follow(path, reading, 1)
    return haul


def is_wanted(path: str) -> bool:
    """Whether a file of a named folder, or of a pack, is one to import."""
    ours = re.fullmatch(r"(?:\.byheart/)?rules/(?!readme\.md).+\.md", path, re.IGNORECASE)
    return bool(ours or table.format_by_place_or_name(path) or skill.claims(Source(path, "")))


def _in_folder(folder: Path, root: Path) -> list[Path]:
    found = [
        path
        for path in files_under(folder)
        if is_wanted(_name(path, root)) or is_wanted(path.relative_to(folder).as_posix())
    ]
    if not found:
        raise Refusal(
            "nothing_to_import",
            f"{folder} holds no instruction files.",
            "Name the files, or search a folder of notes where it lies with `byheart link`.",
        )
    return found


def _trusted(found: list[Path], within: Path, root: Path, haul: ImportBatch) -> list[Path]:
    """A checkout may come from anyone, so its links do not get to choose what is read."""
    inside = {p: Path(os.path.realpath(p)).is_relative_to(within.resolve()) for p in found}
    cause = "It is a link that leads outside the project. Name it to import it."
    haul.skipped += [Skipped(_name(path, root), cause) for path in found if not inside[path]]
    return [path for path in found if inside[path]]


def _name(path: Path, root: Path) -> str:
    """The same name from any working folder and any clone, and for a link as for its target."""
    real = places.inside(os.path.realpath(path), os.path.realpath(root))
    spelled = places.inside(str(path), str(root))
    at_home = places.inside(str(path), places.home())
    if at_home and at_home.startswith(".") and spelled in (None, at_home):
        return f"~/{at_home}"
    if real and (not spelled or table.format_by_place(real)):
        return real
    return spelled or (f"~/{at_home}" if at_home else path.as_posix())


def _load(path: Path, root: Path) -> Source:
    name = _name(path, root)
    if not os.path.isfile(path):
        raise Refusal("no_such_file", "There is no such file.", "Check its path.")
    try:
        if path.stat().st_size > MAX_BYTES and not jsonl.claims(Source(name, "")):
            raise Refusal("too_large", "It is over 4 MiB.", "Split it up.")
        return Source(name, text_of(path.read_bytes()))
    except OSError as error:
        raise Refusal("unreadable", f"{error.strerror}.", "Make it readable.") from None


def text_of(data: bytes) -> str:
    """One line that is cut short, or pasted in another encoding, does not garble the others."""
    saved = decode(data)
    if saved.codec.startswith("utf"):
        return saved.text
    return "\n".join(decode(line).text for line in data.splitlines())


@dataclass
class _Includes:
    root: Path
    within: Path
    seen: set[str]
    haul: ImportBatch

    def follow(self, path: Path, reading: Reading, hop: int) -> None:
        for spelled in reading.includes:
            target = self._target(path, spelled)
            real = os.path.realpath(target)
            if real in self.seen or not (
                os.path.isfile(real) or instructions.names_a_file(spelled)
            ):
                continue
            try:
                self._check(Path(real), hop)
                source = _load(target, self.root)
                inner = instructions.read(source, table.PLAIN, reading)
            except Refusal as problem:
                cause = f"`{spelled}` is not followed. {problem.message}"
                self.haul.skipped.append(Skipped(_name(path, self.root), cause))
                continue
            self.seen.add(real)
            self.haul.add(source.path, inner)
            self.follow(target, inner, hop + 1)

    def _target(self, path: Path, spelled: str) -> Path:
        """Beside the file, or else from the root, as Kiro has it."""
        beside, rooted = (
            Path(os.path.abspath(os.path.join(base, os.path.expanduser(spelled))))
            for base in (path.parent, self.within)
        )
        return rooted if not os.path.exists(beside) and os.path.isfile(rooted) else beside

    def _check(self, real: Path, hop: int) -> None:
        if not real.is_relative_to(self.within):
            raise Refusal("outside", "It lies outside the project.", "Import it by name.")
        if ".git" in real.relative_to(self.within).parts or _SECRET_FILE.fullmatch(real.name):
            raise Refusal("secret", "Such a file may hold secrets.", "Import it by name.")
        if hop > MAX_HOPS:
            raise Refusal("too_deep", f"It is over {MAX_HOPS} imports away.", "Import it by name.")
