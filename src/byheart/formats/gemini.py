"""Gemini CLI: GEMINI.md."""

from byheart.formats.format import AT_PATH, Format

FORMAT = Format(
    name="gemini", places=(r"(?:\.gemini/)?GEMINI\.md",), includes=AT_PATH, page="GEMINI.md"
)
