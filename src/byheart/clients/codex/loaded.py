"""The instruction files that Codex reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.codex import folder
from byheart.clients.loaded_files import folders_down, read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ

_DEFAULT_LIMIT = 32 * 1024


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield the user's AGENTS.md, then as much of the project's as Codex has room for."""
    yield _page(folder(environ))
    pages = "\n".join(filter(None, map(_page, folders_down(root, cwd))))
    yield pages.encode()[: _byte_limit(root, environ)].decode(errors="ignore")


def _page(base: str) -> str:
    return read_text(base, "AGENTS.override.md") or read_text(base, "AGENTS.md")


def _byte_limit(root: str, environ: Environ) -> int:
    """Return `project_doc_max_bytes`. A TOML parser is too slow to import here."""
    limit = _DEFAULT_LIMIT
    for base in (folder(environ), os.path.join(root, ".codex")):
        for line in read_text(base, "config.toml").split("\n"):
            key, _, value = line.partition("#")[0].partition("=")
            digits = value.strip().replace("_", "")
            if key.strip() == "project_doc_max_bytes" and digits.isdecimal():
                limit = int(digits)
    return limit
