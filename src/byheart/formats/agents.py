"""AGENTS.md, which Codex and most other clients read."""

from byheart.formats.format import Format
from byheart.formats.includes import IncludeSyntax

FORMAT = Format(
    name="agents",
    places=(r"(?:\.codex/|\.agents/)?AGENTS(?:\.override)?\.md",),
    includes=IncludeSyntax(),
    page="AGENTS.md",
)
