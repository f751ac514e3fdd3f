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
    names = context_file_names([folder(environ), os.path.join(cwd, ".gemini")], ["GEMINI.md"])
    for base in (folder(environ), *folders_down(root, cwd)):
        for name in names:
            yield from with_imports(os.path.join(base, name), root)


def context_file_names(config_folders: list[str], usual: list[str]) -> list[str]:
    """Return the usual names, or those in `context.fileName` or the older `contextFileName`."""
    names = usual
    for base in config_folders:
        settings = read_text(base, "settings.json")
        if 'fileName"' in settings or 'FileName"' in settings:
            import re

            setting = re.search(r'"(?:contextF|f)ileName"\s*:\s*(\[[^\]]*\]|"[^"]*")', settings)
            names = re.findall('"([^"]+)"', setting[1]) if setting else []
    return names
