"""Find a setting that switches a client's hooks off, in any of the files that the client reads."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.installers.installer import Problem, unreadable
from byheart.clients.installers.json_document import dig, parse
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

    def is_off_in(self, path: Path, text: str | None) -> bool:
        """Return whether a file would switch hooks off with this text. None is no file."""
        own = next((file for file in self.files if _is_same(file, path)), None)
        if text is None or own is None:
            return False
        try:
            value = dig(_parse(own, text), *self.key)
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


@dataclass(frozen=True)
class FileSwitch:
    """A file that holds no settings, and can keep byheart's hooks from running by being there."""

    path: Path
    is_off: Callable[[str], bool]
    """Whether it does so with a text."""
    problem: Problem
    spares_plugins: bool = False

    def is_off_in(self, path: Path, text: str | None) -> bool:
        """Return whether a file would switch hooks off with this text. None is no file."""
        return _is_same(self.path, path) and text is not None and self.is_off(text)

    def problems(self) -> list[Problem]:
        """Return the problem if the file is there, and switches hooks off."""
        try:
            return [self.problem] if self.is_off(_text(self.path)) else []
        except OSError:
            return []


def is_true(value: object) -> bool:
    """Return whether a setting is the boolean `true`."""
    return value is True


def is_false(value: object) -> bool:
    """Return whether a setting is the boolean `false`."""
    return value is False


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _read(path: Path) -> object:
    """Return the settings in a JSON, TOML or `.env` file, or none if there is no such file."""
    try:
        return _parse(path, _text(path)) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def _parse(path: Path, text: str) -> object:
    """Return the settings in a text, in the format that its file's name says."""
    if path.name == ".env":
        return dict(_ASSIGNMENT.findall(text))
    return tomllib.loads(text) if path.suffix == ".toml" else parse(text)
