"""Claude Code: CLAUDE.md and .claude/rules."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.formats.format import Format, RuleFiles
from byheart.formats.header import ALWAYS, Activation, Header
from byheart.formats.includes import IncludeSyntax
from byheart.model.frontmatter import line


def _activation(header: Header, name: str) -> Activation:
    if name in ("claude.md", "claude.local.md") or not header.globs:
        return ALWAYS
    if "paths" not in header.values:
        return header.by_file(ALWAYS)
    return Activation(pushed=True, globs=tuple(map(_anchored, header.globs)))


def _anchored(glob: str) -> str:
    """Tie a bare name to the root folder: for this client alone, `*.md` matches only there."""
    if "/" in glob or glob.startswith(("**", "!")):
        return glob
    return f"/{glob}"


def _header(globs: Sequence[str]) -> list[str]:
    return [line("paths", globs)]


FORMAT = Format(
    name="claude",
    places=(r"(?:\.claude/)?CLAUDE(?:\.local)?\.md", r"\.claude/rules/.+\.md"),
    activation=_activation,
    includes=IncludeSyntax(),
    page="CLAUDE.md",
    rule_files=RuleFiles(".claude/rules", ".md", _header),
)
