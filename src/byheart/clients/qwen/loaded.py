"""The instruction files that Qwen Code reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.gemini.loaded import context_file_names
from byheart.clients.loaded_files import folders_down, rule_files, with_imports
from byheart.clients.qwen import folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield each QWEN.md and AGENTS.md with its imports, and the rules with no `paths`."""
    own = folder(environ)
    names = context_file_names([own, os.path.join(cwd, ".qwen")], ["QWEN.md", "AGENTS.md"])
    for base in (own, *folders_down(root, cwd)):
        for name in names:
            yield from with_imports(os.path.join(base, name), root)
    yield from with_imports(os.path.join(root, ".qwen", "QWEN.local.md"), root)
    # From a subfolder it is in doubt which folder's rules it takes.
    for base in [own, os.path.join(root, ".qwen")] if cwd == root else [own]:
        for fields, text in rule_files(os.path.join(base, "rules"), ".md"):
            if "paths" not in fields:
                yield text
