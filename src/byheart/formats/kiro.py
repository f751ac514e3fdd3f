"""Kiro: .kiro/steering."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.formats.format import Format, RuleFiles
from byheart.formats.header import ALWAYS, PULLED, Activation, Header
from byheart.formats.includes import IncludeSyntax
from byheart.model.frontmatter import line


def _activation(header: Header, name: str) -> Activation:
    match header.word("inclusion"):
        case "always":
            return ALWAYS
        case "filematch":
            return header.by_file(PULLED)
        case "":
            return header.by_file(ALWAYS)
    return PULLED


def _header(globs: Sequence[str]) -> list[str]:
    if not globs:
        return ["inclusion: always"]
    patterns = globs if len(globs) > 1 else globs[0]
    return ["inclusion: fileMatch", line("fileMatchPattern", patterns)]


FORMAT = Format(
    name="kiro",
    places=(r"\.kiro/steering/.+\.md",),
    keys=("inclusion",),
    activation=_activation,
    includes=IncludeSyntax(r"#\[\[file:([^\]\n]+)\]\]", base="root"),
    rule_files=RuleFiles(".kiro/steering", ".md", _header),
)
