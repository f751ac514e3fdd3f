"""The instruction files that GitHub Copilot reads when a conversation starts."""

from __future__ import annotations

from byheart.clients.loaded_files import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ


def instruction_texts(root: str, cwd: str, environ: Environ) -> list[str]:
    """Return the repository's copilot-instructions.md and AGENTS.md."""
    return [read_text(root, ".github", "copilot-instructions.md"), read_text(root, "AGENTS.md")]
