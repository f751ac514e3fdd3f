"""Follow includes as the clients do, to find each way by which a file is loaded."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from byheart.formats import instructions, table
from byheart.formats.delivery import Delivery
from byheart.formats.draft import Skipped, Source
from byheart.formats.includes import Include, IncludeSyntax
from byheart.jobs.transfer.sources import Root, read_text, real_path
from byheart.model.refusal import Refusal, cause_and_fix

_SECRET_FILE = re.compile(
    r"\.env(\.(?!example|sample)\w+)?|.*\.(pem|key)|\.(npm|net|pypi)rc|\.?credentials(\.json)?"
)
_SECRET_FOLDERS = (".git", ".ssh", ".aws", ".gnupg")


@dataclass(frozen=True)
class Route:
    """One way by which a client comes to load a file."""

    path: Path
    """The file as it is reached, which may be by a link."""
    delivery: Delivery
    syntax: IncludeSyntax | None
    """How that client follows the file's includes."""
    within: Path | None
    """The folder that includes must stay in. None for the owner's own files in the home folder."""
    hops: int = field(default=0, compare=False)
    """How many includes led here."""


class RouteFinder:
    """Finds the routes to the files under one root, reading each file once."""

    def __init__(self, root: Root) -> None:
        self._root = root
        self._text: Callable[[Path], str] = cache(read_text)

    def source(self, path: Path) -> Source:
        """Return a file's text under the name by which a client knows it, or refuse."""
        return Source(self._root.place_of(path), self._text(real_path(path)))

    def start(self, path: Path) -> Route:
        """Return the route of a file that is loaded for its own sake, or refuse."""
        source = self.source(path)
        format = table.format_of(source)
        delivery = instructions.delivery_of(source, format)
        within = self._root.folder if self._root.holds(path) else real_path(path).parent
        return Route(
            path,
            delivery,
            format.includes,
            within=None if delivery.is_global else real_path(within),
        )

    def follow(self, starts: Iterable[Route]) -> tuple[list[Route], list[Skipped]]:
        """Return these routes and all that their includes lead to, and the includes that fail."""
        waiting = deque(dict.fromkeys(starts))
        routes = dict.fromkeys(waiting)
        failures: dict[tuple[Path, str], Skipped] = {}
        followed = set()
        too_deep = {}
        while waiting:
            route = waiting.popleft()
            for include in self._includes(route):
                mention = (real_path(route.path), include.path)
                target = self._target(route, include.path)
                if not (include.is_certain or _could_be_meant(target, include.path)):
                    continue
                try:
                    next_routes = list(self._routes_to(target, route))
                except Refusal as problem:
                    cause = f"`{include.path}` is not followed. {cause_and_fix(problem)}"
                    failures[mention] = Skipped(self._root.origin_of(route.path), cause)
                    if problem.code == "too_deep":
                        too_deep[mention] = real_path(target)
                    continue
                followed.add(mention)
                for next_route in next_routes:
                    if next_route not in routes:
                        routes[next_route] = None
                        waiting.append(next_route)
        reached = {real_path(route.path) for route in routes}
        followed.update(mention for mention, target in too_deep.items() if target in reached)
        return list(routes), [failures[mention] for mention in failures if mention not in followed]

    def _includes(self, route: Route) -> list[Include]:
        source = self.source(route.path)
        if route.hops and not instructions.is_prose(source):
            return []
        return instructions.includes_in(source, route.syntax)

    def _target(self, route: Route, written: str) -> Path:
        """Return the file that an include names."""
        base = route.syntax.base if route.syntax else "file"
        expanded = os.path.expanduser(written)
        if base == "root" and os.path.isfile(self._root.folder / expanded):
            folder = self._root.folder
        elif base == "link" or not route.path.is_symlink():
            folder = route.path.parent
        else:
            folder = real_path(route.path).parent
        if base == "file" and ".." in Path(expanded).parts:
            folder = real_path(folder)
        return Path(os.path.abspath(folder / expanded))

    def _routes_to(self, target: Path, parent: Route) -> Iterator[Route]:
        """Yield the routes by which an included file is loaded, or refuse.

        It holds where the file that includes it does, and wherever its own place or globs say.
        A file that holds everywhere does not widen one that has a scope.
        """
        _refuse_unless_allowed(real_path(target), parent)
        source = self.source(target)
        delivery = parent.delivery
        if instructions.is_prose(source):
            own = self.start(target)
            if own.delivery.paths and not delivery.paths:
                scope = own.delivery
                delivery = replace(delivery, paths=scope.paths, except_paths=scope.except_paths)
            if table.format_by_place(source.path):
                yield replace(own, within=parent.within)
        hops = parent.hops + 1
        yield replace(parent, path=target, delivery=delivery, hops=hops)


def _could_be_meant(target: Path, written: str) -> bool:
    """Return whether a mention such as `@docs/style` is of a path, and not of a package."""
    return os.path.isfile(target) or ("/" in written and os.path.isdir(target.parent))


def _refuse_unless_allowed(real: Path, parent: Route) -> None:
    """Refuse an include that is outside the project, may hold secrets, or is too deep."""
    fix = "Name it to import it."
    if parent.within and not real.is_relative_to(parent.within):
        raise Refusal("outside", "It lies outside the project.", fix)
    parts = real.relative_to(parent.within).parts if parent.within else real.parts
    if _SECRET_FILE.fullmatch(real.name) or any(part in _SECRET_FOLDERS for part in parts):
        raise Refusal("secret", "Such a file may hold secrets.", fix)
    if os.path.isdir(real):
        raise Refusal("folder", "It is a folder.", "Name its files to import them.")
    if parent.syntax and parent.hops >= parent.syntax.max_hops:
        message = f"It is over {parent.syntax.max_hops} imports away, where the client stops too."
        raise Refusal("too_deep", message, fix)
