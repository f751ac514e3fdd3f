"""Gemini CLI: GEMINI.md."""

from byheart.formats.format import Format
from byheart.formats.includes import IncludeSyntax

FORMAT = Format(
    name="gemini",
    places=(r"(?:\.gemini/)?GEMINI\.md",),
    includes=IncludeSyntax(base="link", max_hops=5),
    page="GEMINI.md",
)
