"""A JavaScript file that calls the hook, for a client that takes no command hooks."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.installers.installer import Contents, Hook, Memo

COMMAND = re.compile(r"^const COMMAND = (\[.*\]);", re.MULTILINE)
_HEADING = "// Written by `byheart setup`"


@dataclass(frozen=True)
class PluginFile:
    """The file is wholly byheart's, so it is written and deleted whole."""

    path: Path
    source: Path
    """The script, with an empty `COMMAND`."""
    argv: Sequence[str]
    """The command that runs the hook."""

    def contents(self, text: str) -> Contents:
        """Return the script as one hook, under the key `plugin`."""
        match = COMMAND.search(text) if text.startswith(_HEADING) else None
        argv = [str(word) for word in json.loads(match[1])] if match else []
        if not argv:
            return Contents()
        return Contents({"plugin": Hook(text.splitlines(), argv, argv[0])})

    def install(self, text: str, memo: Memo) -> str:
        """Return the script, or raise ValueError if someone else's file has its name."""
        if text and not text.startswith(_HEADING):
            raise ValueError("it is not the plugin that byheart wrote")
        line = f"const COMMAND = {json.dumps(self.argv)};"
        return COMMAND.sub(lambda _: line, self.source.read_text("utf-8"))

    def remove(self, text: str, memo: Memo) -> str:
        """Return nothing for byheart's script, and anyone else's file as it is."""
        return "" if text.startswith(_HEADING) else text
