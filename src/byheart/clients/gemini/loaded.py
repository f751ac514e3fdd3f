"""The instruction files that Gemini CLI reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.gemini import folder
from byheart.clients.loaded_files import folders_down, read_text, with_imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield the user's and the project's context files, with their imports."""
    names = _context_file_names(cwd, environ)
    for base in (folder(environ), *folders_down(root, cwd)):
        for name in names:
            yield from with_imports(os.path.join(base, name), root)


def _context_file_names(cwd: str, environ: Environ) -> list[str]:
    """Return GEMINI.md, or the names in `context.fileName` or the older `contextFileName`."""
    names = ["GEMINI.md"]
    for base in (folder(environ), os.path.join(cwd, ".gemini")):
        settings = read_text(base, "settings.json")
        if 'fileName"' in settings or 'FileName"' in settings:
            import re

            setting = re.search(r'"(?:contextF|f)ileName"\s*:\s*(\[[^\]]*\]|"[^"]*")', settings)
            names = re.findall('"([^"]+)"', setting[1]) if setting else []
    return names
