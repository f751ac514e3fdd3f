"""GitHub Copilot: copilot-instructions.md and *.instructions.md."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.formats.format import Format, RuleFiles
from byheart.formats.globs import unbraced
from byheart.formats.header import ALWAYS, PULLED, Activation, Header
from byheart.model.frontmatter import line


def _activation(header: Header, name: str) -> Activation:
    return ALWAYS if name == "copilot-instructions.md" else header.by_file(PULLED)


def _header(globs: Sequence[str]) -> list[str]:
    return [line("applyTo", ",".join(unbraced(globs)))]


FORMAT = Format(
    name="copilot",
    places=(
        r"\.(?:github|copilot)/copilot-instructions\.md",
        r"\.(?:github|copilot)/instructions/.+\.instructions\.md",
    ),
    loose=r".*\.instructions\.md|copilot-instructions\.md",
    keys=("applyto",),
    activation=_activation,
    page=".github/copilot-instructions.md",
    rule_files=RuleFiles(".github/instructions", ".instructions.md", _header),
)
