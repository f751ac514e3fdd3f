"""The instruction files that Cursor reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.loaded_files import read_text, rule_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield AGENTS.md, .cursorrules and the rule files that always apply."""
    yield read_text(root, "AGENTS.md")
    yield read_text(root, ".cursorrules")
    for fields, text in rule_files(os.path.join(root, ".cursor", "rules"), ".mdc"):
        if fields.get("alwaysapply") == "true":
            yield text
