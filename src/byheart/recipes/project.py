"""Find what recipes need to know in a checkout, without running any of its code.

Each function returns the values that it found, or none if it cannot tell.
"""

from __future__ import annotations

import json
import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath

from byheart.machine.files import read_within
from byheart.machine.git import Git, fields
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal
from byheart.recipes.package_managers import MANAGERS

_USUAL_BRANCHES = ("main", "master", "trunk")
_NOT_THE_PROJECTS_OWN = {"node_modules", "vendor", "third_party", ".venv", "venv", "target"}
_SAMPLE_FOLDERS = {"test", "tests", "fixtures", "testdata", "examples", "docs", "doc"}

_NODE_TEST_RUNNERS = ("vitest", "jest", "mocha", "ava")
_TEST_COMMANDS = (
    # A glob from the root, a pattern that the file must match, and the command that this shows.
    ("[Mm]akefile", r"^test\s*:", "make test"),
    ("[Jj]ustfile", r"^test\b.*:", "just test"),
    ("pyproject.toml", "pytest", "pytest"),
    ("requirements*.txt", "pytest", "pytest"),
    ("setup.cfg", "pytest", "pytest"),
    ("tox.ini", "pytest", "pytest"),
    ("pytest.ini", "", "pytest"),
    ("conftest.py", "", "pytest"),
    ("tests/conftest.py", "", "pytest"),
    ("tests/test_*.py", "^def test_", "pytest"),
    ("manage.py", "django", "manage.py test"),
    ("Cargo.toml", "", "cargo test"),
    (".config/nextest.toml", "", "cargo nextest run"),
    ("go.mod", "", "go test"),
    (".rspec", "", "rspec"),
    ("test/test_helper.rb", "rails", "rails test"),
    ("phpunit.xml*", "", "phpunit"),
    ("mix.exs", "", "mix test"),
    ("pom.xml", "", "mvn test"),
    ("pom.xml", "", "mvn verify"),
    ("build.gradle*", "", "gradle test"),
    ("build.gradle*", "", "gradle check"),
    ("*.sln", "", "dotnet test"),
)

_MIGRATION_FOLDER = re.compile(
    r"(?:.*/)?(?:(?:alembic|migrations)/versions|db/migrate|db/migration|[Mm]igrations|drizzle)(?=/)"
)
_NUMBERED_MIGRATION = re.compile(r"/(?:[Vm]?\d|[0-9a-f]{12}_)")

_LOCKFILES = (
    *(name for manager in MANAGERS.values() for name in manager.lockfiles),
    *("Cargo.lock", "go.sum", "Gemfile.lock", "composer.lock"),
)
_GENERATED_HEADER = r"^\W*(@generated|.*generated.*do not (edit|modify)|.*do not edit.*generated)"
_HEADER_LINES = 5
_INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "instructions.md", ".mdc", "rules")

_CHANGELOG = re.compile(r"(?i)(changelog|changes|history|news)(\.(md|rst|txt))?")
_CHANGELOG_FOLDERS = (".changeset", "changelog.d", "newsfragments")
_SOURCE_FOLDERS = ("src", "lib", "app", "cmd", "pkg", "internal")
_WORKSPACE_FOLDERS = ("packages", "crates", "apps")


class Project:
    """A checkout, and the files in it that git does not ignore."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)

    @cached_property
    def files(self) -> list[str]:
        """The paths from the root, less those of other people's code."""
        listing = self.git.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = sorted(set(fields(os.fsencode(listing or ""))))
        return [path for path in paths if _NOT_THE_PROJECTS_OWN.isdisjoint(path.split("/"))]

    def has(self, path: str) -> bool:
        """Return whether this file or folder exists."""
        return (self.root / path).exists()

    def read(self, path: str | Path) -> str:
        """Return a file's text, or "" if it cannot be read."""
        file = self.root / path
        try:
            return decode(read_within(file)).text if file.is_file() else ""
        except (OSError, Refusal):
            return ""

    def package_json(self, *keys: str) -> str:
        """Return the text under these nested keys of `package.json`, or ""."""
        try:
            value = json.loads(self.read("package.json"))
            for key in keys:
                value = value[key]
        except (ValueError, LookupError, TypeError):
            return ""
        return value if isinstance(value, str) else ""


def default_branch(project: Project) -> list[str]:
    """Return the default branch of `origin`, or else the branches that have a usual name."""
    if head := project.git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return [head.removeprefix("origin/")]
    refs = project.git.ask("for-each-ref", "--format=%(refname:short)") or ""
    branches = {ref.removeprefix("origin/") for ref in refs.splitlines()}
    branches.add(project.git.ask("branch", "--show-current") or "")
    return [branch for branch in _USUAL_BRANCHES if branch in branches]


def package_managers_in_use(project: Project) -> list[str]:
    """Return the package manager of each language that has just one at the project's root."""
    by_language: dict[str, list[str]] = {}
    for name, manager in MANAGERS.items():
        if any(map(project.has, manager.lockfiles)):
            by_language.setdefault(manager.language, []).append(name)
    declared = project.package_json("packageManager").partition("@")[0]
    if declared in MANAGERS:
        by_language["node"] = [declared]
    return [names[0] for names in by_language.values() if len(names) == 1]


def node_package_manager(project: Project) -> str:
    """Return the package manager that runs the scripts of `package.json`: npm, if none shows."""
    in_use = package_managers_in_use(project)
    return next((name for name in in_use if MANAGERS[name].language == "node"), "npm")


def test_commands(project: Project) -> list[str]:
    """Return each command that runs the project's tests."""
    commands = _node_test_commands(project)
    for glob, pattern, command in _TEST_COMMANDS:
        texts = map(project.read, project.root.glob(glob))
        if any(re.search(pattern, text, re.MULTILINE) for text in texts):
            commands.append(command)
    return list(dict.fromkeys(commands))


def _node_test_commands(project: Project) -> list[str]:
    """Return the command for the `test` script, and the test runner if the script is only that."""
    script = project.package_json("scripts", "test").strip()
    if not script or "no test specified" in script:
        return []
    manager = node_package_manager(project)
    commands = ["bun run test" if manager == "bun" else f"{manager} test"]
    runner = script.split()[0]
    if runner in _NODE_TEST_RUNNERS and "&&" not in script:
        commands.append(runner)
    elif script in ("bun test", "node --test"):
        commands.append(script)
    return commands


def migration_folders(project: Project) -> list[str]:
    """Return the folders that have a usual name for migrations, and hold a numbered one."""
    folders = []
    for path in project.files:
        folder = _MIGRATION_FOLDER.match(path)
        is_sample = not _SAMPLE_FOLDERS.isdisjoint(path.split("/"))
        if folder and not is_sample and _NUMBERED_MIGRATION.match(path, folder.end()):
            folders.append(folder[0])
    return list(dict.fromkeys(folders))


def generated_files(project: Project) -> list[str]:
    """Return globs for the lockfiles and the generated code."""
    file_names = {PurePosixPath(path).name for path in project.files}
    return [*(name for name in _LOCKFILES if name in file_names), *generated_code(project)]


def generated_code(project: Project) -> list[str]:
    """Return globs for what `.gitattributes` or a header calls generated, less the lockfiles."""
    globs = []
    for line in project.read(".gitattributes").splitlines():
        if marked := re.match(r"/?([^#\s]\S*)\s(.*\s)?linguist-generated(=true)?(\s|$)", line):
            globs.append(marked[1])
    globs += _as_globs(_files_with_header(project), project.files)
    return [glob for glob in dict.fromkeys(globs) if PurePosixPath(glob).name not in _LOCKFILES]


def _files_with_header(project: Project) -> set[str]:
    """Return the files whose first lines say that they are generated."""
    matches = project.git.ask("grep", "--untracked", "-IiznE", _GENERATED_HEADER) or ""
    paths = set()
    for path, line_number in re.findall(r"^(.*?)\0(\d+)\0", matches, re.MULTILINE):
        # An instruction file speaks of generated files, and is none.
        if int(line_number) <= _HEADER_LINES and not path.endswith(_INSTRUCTION_FILES):
            paths.add(path)
    return paths.intersection(project.files)


def _as_globs(paths: set[str], all_files: list[str]) -> list[str]:
    """Return the paths, with one glob for each folder that holds several of them and no other."""
    other_files = (PurePosixPath(path) for path in all_files if path not in paths)
    mixed_folders = {PurePosixPath(), *(folder for file in other_files for folder in file.parents)}
    by_glob: dict[str, list[str]] = {}
    for path in sorted(paths):
        folders = [folder for folder in PurePosixPath(path).parents if folder not in mixed_folders]
        by_glob.setdefault(f"{folders[-1]}/**" if folders else path, []).append(path)
    return [glob if len(files) > 1 else files[0] for glob, files in by_glob.items()]


def changelogs(project: Project) -> list[str]:
    """Return the changelog at the project's root, and any folder of changelog entries."""
    folders = [f"{folder}/**" for folder in _CHANGELOG_FOLDERS if project.has(folder)]
    return [*filter(_CHANGELOG.fullmatch, project.files), *folders]


def source_folders(project: Project) -> list[str]:
    """Return the folders that have a usual name for source, and Python packages at the root."""
    folders = []
    for path in project.files:
        top, *below = path.split("/")
        is_python_package = below == ["__init__.py"] and top not in _SAMPLE_FOLDERS
        if is_python_package or (below and top in _SOURCE_FOLDERS):
            folders.append(top)
        elif top in _WORKSPACE_FOLDERS and below[1:2] == ["src"]:
            folders.append(f"{top}/*/src")
    return list(dict.fromkeys(folders))
