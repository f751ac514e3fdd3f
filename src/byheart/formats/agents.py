"""AGENTS.md, which Codex and most other clients read."""

from byheart.formats.format import AT_PATH, Format

FORMAT = Format(
    name="agents",
    places=(r"(?:\.codex/|\.agents/)?AGENTS(?:\.override)?\.md",),
    includes=AT_PATH,
    page="AGENTS.md",
)
