"""The keys that a recipe may leave open, and how a value is chosen for each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.model.refusal import Refusal
from byheart.recipes import package_managers, project

Values = dict[str, list[str]]


@dataclass(frozen=True)
class Key:
    """Something about a project that a recipe needs to know."""

    noun: str
    example: str
    find: Callable[[project.Project], list[str]]
    """Returns the project's values, or none if it cannot tell."""
    anywhere: tuple[str, ...] = ()
    """The values for a rule that holds in every project, if some suit them all."""
    is_path: bool = False
    is_optional: bool = False


@dataclass(frozen=True)
class Derived:
    """A placeholder whose values follow from those of a key."""

    source: str
    derive: Callable[[Sequence[str]], list[str]]


KEYS = {
    "default_branch": Key("default branch", "main", project.default_branch, ("main", "master")),
    "test_command": Key("test command", "'make test'", project.test_commands),
    "package_manager": Key("package manager", "pnpm", project.package_managers_in_use),
    "migrations": Key("migrations folder", "db/migrate", project.migration_folders, is_path=True),
    "generated": Key("generated files", "'src/gen/**'", project.generated_files, is_path=True),
    "generated_code": Key(
        "generated code", "'src/gen/**'", project.generated_code, is_path=True, is_optional=True
    ),
    "changelog": Key("changelog", "CHANGELOG.md", project.changelogs, is_path=True),
    "source": Key("source folder", "src", project.source_folders, is_path=True),
}


def _sample_paths(globs: Sequence[str]) -> list[str]:
    """Return a path that the first plain glob matches, for a rule's examples."""
    plain = [glob for glob in globs if not set(glob) & set("[]{}'")]
    return [glob.replace("**", "*").replace("*", "x").replace("?", "x") for glob in plain[:1]]


DERIVED = {
    "other_managers_commands": Derived("package_manager", package_managers.rival_commands),
    "another_managers_install": Derived("package_manager", package_managers.rival_install),
    "a_generated_file": Derived("generated", _sample_paths),
    "a_source_folder": Derived("source", _sample_paths),
}


def choose_values(
    keys: Sequence[str], root: str | None, given: Mapping[str, Sequence[str]]
) -> Values:
    """Return values for each key: those given, or else those of the checkout at `root`.

    `root` is None for a rule that is to hold in every project. Refuse if a needed value is missing.
    """
    checkout = project.Project(Path(root)) if root else None
    values: Values = {}
    for name in keys:
        key = KEYS[name]
        if name in given:
            values[name] = [_tidy_path(value) if key.is_path else value for value in given[name]]
        elif checkout:
            values[name] = key.find(checkout)
        else:
            values[name] = list(key.anywhere)
        if not (values[name] or key.is_optional):
            message = f"byheart cannot tell this project's {key.noun}."
            if checkout is None:
                message = f"There is no one project to take the {key.noun} from."
            raise Refusal("missing_value", message, f"Give it, as in --set {name}={key.example}.")
    return values


def with_derived(values: Mapping[str, Sequence[str]]) -> Values:
    """Return the values, with those of each placeholder that follows from them."""
    complete = {name: list(chosen) for name, chosen in values.items()}
    for name, derived in DERIVED.items():
        if derived.source in values:
            complete[name] = derived.derive(values[derived.source])
    return complete


def _tidy_path(path: str) -> str:
    return path.removeprefix("./").rstrip("/")
