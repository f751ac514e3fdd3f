"""The instruction files that Claude Code reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.claude_code import config_files, folder
from byheart.clients.loaded_files import folders_down, read_text, rule_files, with_imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ

_PAGE_NAMES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield each CLAUDE.md, or else AGENTS.md, with its imports, and the rules with no `paths`."""
    if environ.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS") or environ.get("CLAUDE_CODE_SIMPLE"):
        return
    if any("claudeMdExcludes" in read_text(file) for file in config_files(environ, root)):
        return
    folders = folders_down(None, cwd)
    possible_pages = [os.path.join(base, name) for base in folders for name in _PAGE_NAMES]
    pages = [page for page in possible_pages if os.path.isfile(page)]
    if not pages:
        pages = [os.path.join(base, "AGENTS.md") for base in folders_down(root, cwd)]
    for page in {*pages, os.path.join(folder(environ), "CLAUDE.md")}:
        # An import from outside the working folder waits for the user's approval.
        yield from with_imports(page, cwd)
    for config_folder in {folder(environ), *(os.path.join(base, ".claude") for base in folders)}:
        for fields, text in rule_files(os.path.join(config_folder, "rules"), ".md"):
            if "paths" not in fields:
                yield text
