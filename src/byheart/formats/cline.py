"""Cline: .clinerules, as a file or a folder, and .cline/rules."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.formats.format import Format, RuleFiles
from byheart.formats.header import ALWAYS, PULLED, Activation, Header
from byheart.model.frontmatter import line


def _activation(header: Header, name: str) -> Activation:
    return header.by_file(PULLED if header.values.get("paths") == [] else ALWAYS)


def _header(globs: Sequence[str]) -> list[str]:
    return [line("paths", globs)] if globs else []


FORMAT = Format(
    name="cline",
    places=(
        r"\.clinerules",
        r"(?:\.clinerules|\.cline/rules)/(?!workflows/|hooks/|skills/).+\.(?:md|txt)",
    ),
    activation=_activation,
    rule_files=RuleFiles(".clinerules", ".md", _header),
)
