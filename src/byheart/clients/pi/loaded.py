"""The instruction files that Pi reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.loaded_files import folders_down, read_text
from byheart.clients.pi import folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ

_NAMES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield one file, the first of `_NAMES`, from the user's folder and each of the project's."""
    for base in (folder(environ), *folders_down(root, cwd)):
        present = [name for name in _NAMES if os.path.isfile(os.path.join(base, name))]
        if present:
            yield read_text(base, present[0])
