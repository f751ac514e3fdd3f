"""The settings in force, cached so that the hook never parses TOML."""

from __future__ import annotations

import os

from byheart import __version__
from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONFIG = "config.toml"
BRAIN_SETTINGS = "byheart.toml"


class Settings:
    """The personal brain's place, and every setting by its dotted name."""

    brain: str
    chosen_by: str
    """`argument`, `BYHEART_HOME`, `config.toml` or `default`."""
    values: dict[str, Any]
    origins: dict[str, str]
    problems: list[tuple[str, str, str]]
    """The code, cause and fix of each thing that could not be read."""

    def __init__(self, loaded: dict[str, Any]) -> None:
        self.__dict__ = loaded

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def table(self, name: str) -> dict[str, Any]:
        """The settings under `name.`, by the rest of their names."""
        prefix = f"{name}."
        return {k[len(prefix) :]: v for k, v in self.values.items() if k.startswith(prefix)}

    def memory(self, profile: str | None) -> str:
        """How much a profile is given: `all`, `project` or `none`."""
        return str(self.values.get(f"profiles.{(profile or '').strip().casefold()}.memory", "all"))

    @property
    def is_lost(self) -> bool:
        """Whether the brain is gone from where it was, as opposed to not made yet."""
        known = self.chosen_by == CONFIG or os.path.exists(marker(self.brain))
        return known and not os.path.isdir(self.brain)

    def warnings(self) -> list[str]:
        """What every answer must mention."""
        found = [f"{message} {fix}" for _, message, fix in self.problems]
        if not os.path.isdir(self.brain):
            if self.is_lost:
                found.append(f"The brain at {self.brain} is missing, so its rules do not apply.")
            elif self.chosen_by != "default":
                found.append(f"There is no brain at {self.brain}. The first write makes one.")
        return found + [
            f"The linked brain {name} at {path} is missing."
            for name, path in self.table("links").items()
            if not os.path.isdir(path)
        ]


def marker(brain: str) -> str:
    """A file that exists once this machine has used the brain."""
    return places.state("brains", places.key(brain), "known")


def load(brain: str | None = None) -> Settings:
    chosen_by = "argument" if brain else "BYHEART_HOME"
    given = brain or os.environ.get("BYHEART_HOME")
    given = given and places.absolute(given)
    file = places.cache("settings", places.key(f"{chosen_by} {places.config()} {given}"))
    cached = stash.load(file) or {}
    if cached.get("version") == __version__ and all(
        stash.stamp(path) == stamp for path, stamp in cached["stamps"].items()
    ):
        return Settings(cached)

    from byheart.machine.settings_files import read

    loaded = read(given, chosen_by, cached)
    loaded["version"] = __version__
    if all(map(stash.is_settled, loaded["stamps"].values())):
        stash.save(file, loaded)
    else:  # Kept all the same, as the last good values.
        stash.save(file, loaded | {"version": None})
    return Settings(loaded)
