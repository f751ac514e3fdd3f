"""Find a setting that switches a client's hooks off, in any of the files that the client reads."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.installers import files
from byheart.clients.installers.installer import Problem, unreadable
from byheart.clients.installers.json_document import dig, load, parse
from byheart.model.refusal import Refusal

ETC = Path("/etc")
"""Where administrators put settings on Linux."""
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["'`]?(\w*)""", re.MULTILINE)
"""A variable in a `.env` file, and the first word of its value."""


@dataclass(frozen=True)
class Switch:
    """One setting that can keep byheart's hooks from running."""

    key: tuple[str, ...]
    is_off: Callable[[object], bool]
    """Whether a value of it does so."""
    files: Sequence[Path]
    """Where it can be set. A later file wins over an earlier one."""
    spares_plugins: bool = False
    """Whether a plugin's hooks run all the same."""

    def is_off_in(self, text: str) -> bool:
        """Return whether the text of a JSON file has a value that switches hooks off."""
        try:
            value = dig(parse(text), *self.key)
        except ValueError:
            return False
        return value is not None and self.is_off(value)

    def problems(self) -> list[Problem]:
        """Return a problem if the value that wins switches hooks off, or cannot be read."""
        for path in reversed(self.files):
            try:
                value = dig(_read(path), *self.key)
            except Refusal as refusal:
                fix = "Repair it: it may switch hooks off."
                return [Problem(refusal.code, refusal.message, fix)]
            if value is None:
                continue
            if not self.is_off(value):
                return []
            cause = f"{path} keeps byheart's hooks from running, with `{'.'.join(self.key)}`."
            return [Problem("hooks_disabled", cause, "Remove that setting, or ask whoever set it.")]
        return []


def is_true(value: object) -> bool:
    """Return whether a setting is the boolean `true`."""
    return value is True


def is_false(value: object) -> bool:
    """Return whether a setting is the boolean `false`."""
    return value is False


def _read(path: Path) -> object:
    """Return the settings in a JSON, TOML or `.env` file, or none if there is no such file."""
    try:
        if not path.is_file():
            return {}
        if path.name == ".env":
            return dict(_ASSIGNMENT.findall(path.read_text("utf-8-sig", errors="replace")))
        return tomllib.loads(files.body(path)) if path.suffix == ".toml" else load(path)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error
