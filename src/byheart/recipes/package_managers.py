"""The package managers that compete for one project, and what tells them apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from byheart.model.refusal import Refusal


@dataclass(frozen=True)
class PackageManager:
    """One package manager. Those of one language are rivals."""

    language: str
    lockfiles: tuple[str, ...]
    subcommands: tuple[str, ...]
    """Those that change a project's packages. The first installs them."""


MANAGERS = {
    "npm": PackageManager("node", ("package-lock.json",), ("install", "ci", "uninstall", "update")),
    "pnpm": PackageManager("node", ("pnpm-lock.yaml",), ("install", "add", "remove", "update")),
    "yarn": PackageManager("node", ("yarn.lock",), ("install", "add", "remove", "upgrade")),
    "bun": PackageManager(
        "node", ("bun.lock", "bun.lockb"), ("install", "add", "remove", "update")
    ),
    "uv": PackageManager("python", ("uv.lock",), ("sync", "add", "remove", "lock")),
    "poetry": PackageManager("python", ("poetry.lock",), ("install", "add", "remove", "lock")),
    "pdm": PackageManager("python", ("pdm.lock",), ("install", "add", "remove", "lock")),
    "pipenv": PackageManager("python", ("Pipfile.lock",), ("install", "uninstall", "lock")),
    "pip": PackageManager("python", (), ("install", "uninstall")),
}


def rival_commands(chosen: Sequence[str]) -> list[str]:
    """Return the commands with which the rivals of these managers change a project's packages."""
    for name in chosen:
        if name not in MANAGERS:
            message = f"{name[:80]!r} is not a package manager that has a rival known to byheart."
            raise Refusal("invalid_value", message, f"Name one of {', '.join(MANAGERS)}.")
    languages = {MANAGERS[name].language for name in chosen}
    commands = []
    for name, manager in MANAGERS.items():
        if manager.language in languages and name not in chosen:
            commands += [f"{name} {subcommand}" for subcommand in manager.subcommands]
    return commands


def rival_install(chosen: Sequence[str]) -> list[str]:
    """Return one rival's install command, for a rule's examples."""
    return rival_commands(chosen)[:1]
