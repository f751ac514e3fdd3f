"""The instruction files that GitHub Copilot reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients import process
from byheart.clients.copilot import PROGRAMS, folder
from byheart.clients.loaded_files import folders_down, read_text, rule_files, with_imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ

_OWN_PAGE = os.path.join(".github", "copilot-instructions.md")
_CLI_PAGES = (_OWN_PAGE, "AGENTS.md", "CLAUDE.md", "GEMINI.md")
_EVERY_FILE = ("**", "**/*")


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield the pages, and the rule files that apply to every path.

    The CLI reads more of them than VS Code is sure to.
    """
    in_cli = "COPILOT_CLI" in environ
    if in_cli and "--no-custom-instructions" in process.find(PROGRAMS)[1]:
        return
    config_folders = [os.path.join(root, ".github")]
    if in_cli:
        config_folders.append(folder(environ))
        yield read_text(folder(environ), "copilot-instructions.md")
        for base in folders_down(root, cwd):
            for name in _CLI_PAGES:
                yield from with_imports(os.path.join(base, name), cwd)
    else:
        yield read_text(root, _OWN_PAGE)
        yield read_text(root, "AGENTS.md")
    for base in config_folders:
        for fields, text in rule_files(os.path.join(base, "instructions"), ".instructions.md"):
            applies = fields["applyto"] in _EVERY_FILE if "applyto" in fields else in_cli
            if applies and "excludeagent" not in fields:
                yield text
    for fields, text in rule_files(os.path.join(root, ".claude", "rules"), ".md"):
        if "paths" not in fields:
            yield text
