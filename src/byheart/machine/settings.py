"""The settings in force, cached so that the hook never parses TOML."""

from __future__ import annotations

import os

from byheart.machine import places, stash
from byheart.machine.places import CONFIG
from byheart.model import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from byheart.model.refusal import Fault

_CACHE_VERSION = (VERSION, 3)
"""Raise the number to have every machine read its settings afresh."""


class Settings:
    """The personal brain's place, and every setting by its dotted name."""

    brain: str
    chosen_by: str
    """`argument`, `BYHEART_HOME`, `config.toml` or `default`."""
    values: dict[str, Any]
    origins: dict[str, str]
    problems: list[Fault]
    """Each thing that could not be read."""

    def __init__(self, loaded: dict[str, Any]) -> None:
        self.__dict__ = loaded

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def table(self, name: str) -> dict[str, Any]:
        """Return the settings under `name.`, keyed by the rest of their names."""
        prefix = f"{name}."
        return {k[len(prefix) :]: v for k, v in self.values.items() if k.startswith(prefix)}

    def memory(self, profile: str | None) -> str:
        """Return how much memory a profile is given: `all`, `project` or `none`."""
        return str(self.values.get(f"profiles.{(profile or '').strip().casefold()}.memory", "all"))

    @property
    def is_lost(self) -> bool:
        """Whether the brain is gone from where it was, as opposed to not made yet."""
        has_existed = self.chosen_by == CONFIG or os.path.exists(marker(self.brain))
        return has_existed and not os.path.isdir(self.brain)

    @property
    def is_too_new(self) -> bool:
        """Whether the brain has a format that only a later release can read."""
        return any(code == "newer_format" for code, _, _ in self.problems)

    def warnings(self) -> list[str]:
        """Return the faults in the settings and the missing brains, for every answer to mention."""
        warnings = [f"{message} {fix}" for _, message, fix in self.problems]
        if not os.path.isdir(self.brain):
            if self.is_lost:
                warnings.append(f"The brain at {self.brain} is missing, so its rules do not apply.")
            elif self.chosen_by != "default":
                warnings.append(f"There is no brain at {self.brain}. The first write makes one.")
        for name, path in self.table("links").items():
            if not os.path.isdir(path):
                warnings.append(f"The linked brain {name} at {path} is missing.")
        return warnings


def marker(brain: str) -> str:
    """Return the path of a file that exists once this machine has used the brain."""
    return places.state("brains", places.key(brain), "known")


def load(brain: str | None = None) -> Settings:
    """Return the settings for a brain, or for the usual one, from the cache if it is current."""
    chosen_by = "argument" if brain else "BYHEART_HOME"
    chosen = brain or os.environ.get("BYHEART_HOME")
    chosen = chosen and places.absolute(chosen)
    file = places.cache("settings", places.key(f"{chosen_by} {places.config()} {chosen}"))
    cached = stash.load_dict(file)
    is_current = cached.get("version") == _CACHE_VERSION and all(
        stash.stamp(path) == stamp for path, stamp in cached["stamps"].items()
    )
    if is_current:
        return Settings(cached)

    from byheart.machine.privacy import close_earlier_files
    from byheart.machine.settings_files import read

    loaded = read(chosen, chosen_by, cached)
    close_earlier_files(loaded["brain"])  # Every way in passes here after an upgrade.
    loaded["version"] = _CACHE_VERSION
    if all(map(stash.is_settled, loaded["stamps"].values())):
        stash.save(file, loaded)
    else:  # A file is too new to trust its stamp. Keep the values only as the last good ones.
        stash.save(file, loaded | {"version": None})
    return Settings(loaded)
