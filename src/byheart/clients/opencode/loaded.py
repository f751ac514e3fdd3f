"""The instruction files that OpenCode reads when a conversation starts."""

from __future__ import annotations

from byheart.clients.fields import home
from byheart.clients.loaded_files import folders_down, read_text
from byheart.clients.opencode import VARIANT, Variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ


def instruction_texts(root: str, cwd: str, environ: Environ) -> list[str]:
    """Return the text of each instruction file."""
    return pages(VARIANT, root, cwd, environ)


def pages(variant: Variant, root: str, cwd: str, environ: Environ) -> list[str]:
    """Return the user's and the project's AGENTS.md, or CLAUDE.md where there is none."""
    folders = folders_down(root, cwd)
    user_page = read_text(variant.folder(environ), "AGENTS.md")
    project_pages = [read_text(base, "AGENTS.md") for base in folders]
    if not any(name.startswith(f"{variant.name.upper()}_DISABLE_CLAUDE_CODE") for name in environ):
        user_page = user_page or read_text(home(environ), ".claude", "CLAUDE.md")
        if not any(project_pages):
            project_pages = [read_text(base, "CLAUDE.md") for base in folders]
    return [user_page, *project_pages]
