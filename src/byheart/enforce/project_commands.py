"""Find the command behind a word such as "lint", in a project's instructions and scripts."""

from __future__ import annotations

import re
from pathlib import Path

from byheart.recipes import project

JOBS = {
    r"lint(?:ers?|ing|s)?": ("lint",),
    r"type[ -]?check(?:er|ing|s)?": ("typecheck", "type-check", "check-types", "check:types"),
    r"format(?:ters?|ting)?": ("format", "fmt"),
    r"build|compiles?": ("build",),
    r"(?:unit )?tests?(?: suite)?": ("test",),
    r"dev": ("dev",),
}
"""How a sentence names each job, and the names that a script for it may have."""

_INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".github/copilot-instructions.md")
_RUNNERS = (
    r"(?:(?:npm|pnpm|yarn|bun|pixi|composer)(?: run)?|make|just|task|cargo|go|dotnet|mix|flutter"
    r"|swift|gradle|mvn|\./gradlew|\./mvnw|(?:uv run )?poe)"
)
_LINTERS = r"(?:golangci-lint run|cargo clippy|(?:uv run )?ruff check)"
_TEST_PROGRAMS = r"(?:(?:uv|poetry) run |bundle exec )?(?:pytest|rspec)"


def commands_for(job: str, root: str | None) -> list[str]:
    """Return the project's commands for a job that a sentence names, the likeliest first."""
    names = next((n for words, n in JOBS.items() if re.fullmatch(words, job, re.IGNORECASE)), ())
    return list(_commands(names, root)) if root and names else []


def _commands(names: tuple[str, ...], root: str) -> tuple[str, ...]:
    checkout = project.Project(Path(root))
    command = rf"{_RUNNERS} (?:{'|'.join(names)})"
    if "test" in names:
        command += f"|{_TEST_PROGRAMS}"
    if "lint" in names:
        command += f"|{_LINTERS}"
    instructions = "\n".join(map(checkout.read, _INSTRUCTION_FILES))
    found = re.findall(rf"(?m)(?:`|^)({command})(?=`|$| +#| --)", instructions)
    if "test" in names:
        return tuple(dict.fromkeys(found + project.test_commands(checkout)))
    manager = project.node_package_manager(checkout)
    found += [f"{manager} run {name}" for name in names if checkout.package_json("scripts", name)]
    makefile = checkout.read("Makefile")
    found += [f"make {name}" for name in names if re.search(rf"(?m)^{name}\s*:", makefile)]
    return tuple(dict.fromkeys(found))
