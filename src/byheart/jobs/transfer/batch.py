"""Read the files to import, and the files that they include."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from byheart.formats import instructions, skill, table
from byheart.formats.delivery import combined
from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.jobs.transfer.discovery import files_under, instruction_files
from byheart.jobs.transfer.routes import Route, RouteFinder
from byheart.jobs.transfer.sources import Root, real_path
from byheart.model.refusal import Refusal, about


@dataclass
class ImportBatch:
    """The files that one import read, their drafts, and what was left out."""

    files: list[str] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, name: str, reading: Reading) -> None:
        """Add what was read from one file."""
        if name not in self.files:
            self.files.append(name)
        self.drafts += reading.drafts
        self.skipped += reading.skipped


def gather(paths: Sequence[Path], root: Root, batch: ImportBatch) -> None:
    """Add these files and folders to a batch, or with none given, the project's instruction files.

    A named file that cannot be read is refused. One that was only found is skipped.
    """
    finder = RouteFinder(root)
    starts = []
    for path in _files_to_read(paths, root, batch):
        name = root.origin_of(path)
        try:
            if reading := table.read_whole(Source(name, finder.source(path).text)):
                batch.add(name, reading)
            else:
                starts.append(finder.start(path))
        except Refusal as problem:
            if path in paths:
                raise about(name, problem) from None
            batch.skipped.append(Skipped(name, problem.message))

    # A file gets the same scope whichever of the files that load it were named.
    in_project: dict[Path, list[Route]] = {}
    if paths and root.is_checkout and any(root.holds(start.path) for start in starts):
        in_project = _by_file(_routes_in_project(finder, root))
    starts = [route for start in starts for route in _as_clients_load(start, in_project, root)]
    routes, not_followed = finder.follow(starts)
    batch.skipped += not_followed
    for file, own_routes in _by_file(routes).items():
        batch.add(*_read_file(own_routes + in_project.get(file, []), finder, root))


def is_wanted(path: str) -> bool:
    """Return whether a file in a named folder, or in a pack, is one to import."""
    is_byheart_rule = re.fullmatch(
        r"(?:\.byheart/)?rules/(?!readme\.md).+\.md", path, re.IGNORECASE
    )
    return bool(
        is_byheart_rule or table.format_by_place_or_name(path) or skill.claims(Source(path, ""))
    )


def _importable_files(folder: Path, root: Root) -> list[Path]:
    """Return the files to import from a folder. Refuse a folder that has none."""
    paths = [
        path
        for path in files_under(folder)
        if is_wanted(root.place_of(path)) or is_wanted(path.relative_to(folder).as_posix())
    ]
    if not paths:
        raise Refusal(
            "nothing_to_import",
            f"{folder} holds no instruction files.",
            "Name the files, or search a folder of notes in place with `byheart link`.",
        )
    return paths


def _files_to_read(paths: Sequence[Path], root: Root, batch: ImportBatch) -> list[Path]:
    """Return the named files, and those found in the named folders or else in the project.

    A checkout may come from anyone, so a link that was only found may not lead out of it.
    """
    files = [path for path in paths if not os.path.isdir(path)]
    found = {path: _importable_files(path, root) for path in paths if os.path.isdir(path)}
    if not paths:
        found[root.folder] = instruction_files(root.folder)
    for folder, found_paths in found.items():
        for path in found_paths:
            if Root(folder).holds(path) or (root.is_checkout and root.holds(path)):
                files.append(path)
            else:
                cause = "It is a link that leads outside the project. Name it to import it."
                batch.skipped.append(Skipped(root.origin_of(path), cause))
    return list(dict.fromkeys(files))


def _routes_in_project(finder: RouteFinder, root: Root) -> list[Route]:
    """Return every route by which a client loads a file of the project."""
    starts = []
    for path in filter(root.holds, instruction_files(root.folder)):
        with suppress(Refusal):  # It is reported when it is imported.
            starts.append(finder.start(path))
    routes, _ = finder.follow(starts)
    return routes


def _as_clients_load(start: Route, in_project: dict[Path, list[Route]], root: Root) -> list[Route]:
    """Return the routes to start from for a named file.

    One with no scope of its own, such as docs/style.md, takes that of the files that include it.
    """
    if start.delivery.paths or table.format_by_place(root.place_of(start.path)):
        return [start]
    routes = in_project.get(real_path(start.path), [])
    return [route for route in routes if route.delivery.pushed] or [start]


def _by_file(routes: Iterable[Route]) -> dict[Path, list[Route]]:
    """Group routes by the real file that they lead to."""
    groups: dict[Path, list[Route]] = {}
    for route in routes:
        groups.setdefault(real_path(route.path), []).append(route)
    return groups


def _read_file(routes: Sequence[Route], finder: RouteFinder, root: Root) -> tuple[str, Reading]:
    """Return the name and the drafts of one file, in the scopes of all the routes to it."""

    def preference(route: Route) -> tuple[bool, bool, int, Path]:
        is_clients_own = table.format_by_place(root.place_of(route.path)) is not None
        is_link = real_path(route.path) != route.path
        return not is_clients_own, is_link, len(route.path.parts), route.path

    path = min(routes, key=preference).path
    known_as = finder.source(path)
    format = table.format_of(known_as)
    source = Source(root.origin_of(path), known_as.text)
    is_only_included = all(route.hops for route in routes)
    deliveries = combined(route.delivery for route in routes)
    if is_only_included and not instructions.is_prose(source):
        readings = [instructions.read_as_code(source, delivery) for delivery in deliveries]
    else:
        readings = [instructions.read(source, format, delivery) for delivery in deliveries]
    drafts = tuple(draft for reading in readings for draft in reading.drafts)
    return source.path, Reading(drafts, readings[0].skipped)
