"""When a client loads a file, and what that comes to for a file that it reaches in several ways."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from byheart.formats.draft import PERSONAL
from byheart.model.frontmatter import Value
from byheart.model.scope import GLOBAL


@dataclass(frozen=True, order=True)
class Delivery:
    """When and for whom a file is loaded."""

    pushed: bool = True
    """Whether it is loaded without the model or the user asking for it."""
    paths: tuple[str, ...] = ()
    except_paths: tuple[str, ...] = ()
    is_personal: bool = False
    is_global: bool = False

    @property
    def scope(self) -> dict[str, Value]:
        """The fields that say where the file's items apply."""
        fields: dict[str, Value] = {
            "paths": self.paths,
            "except_paths": self.except_paths,
            "project": GLOBAL if self.is_global else "",
            "tags": (PERSONAL,) if self.is_personal else (),
        }
        return {name: value for name, value in fields.items() if value}

    def covers(self, other: Delivery) -> bool:
        """Return whether this one loads the file wherever the other does."""
        has_its_paths = not self.paths or bool(other.paths and set(other.paths) <= set(self.paths))
        return (
            has_its_paths
            and set(self.except_paths) <= set(other.except_paths)
            and (other.is_personal or not self.is_personal)
            and (self.is_global or not other.is_global)
        )


def combined(deliveries: Iterable[Delivery]) -> list[Delivery]:
    """Return the fewest deliveries that load a file wherever any of these does."""
    distinct = sorted(set(deliveries))
    pushed = [delivery for delivery in distinct if delivery.pushed]
    paths_by_rest: dict[Delivery, list[tuple[str, ...]]] = {}
    for delivery in pushed or distinct:
        paths_by_rest.setdefault(replace(delivery, paths=()), []).append(delivery.paths)
    joined = []
    for rest, path_lists in paths_by_rest.items():
        globs = dict.fromkeys(glob for paths in path_lists for glob in paths)
        joined.append(replace(rest, paths=tuple(globs)) if all(path_lists) else rest)
    kept: list[Delivery] = []
    for delivery in joined:
        if not any(other.covers(delivery) for other in kept):
            kept = [other for other in kept if not delivery.covers(other)] + [delivery]
    return kept
