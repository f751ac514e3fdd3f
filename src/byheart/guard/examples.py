"""Try a rule's checks on the example that they must stop."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from byheart.guard.action import Action, Write
from byheart.guard.compiling import assemble
from byheart.guard.effects import Case, Effects
from byheart.guard.evaluate import breaches
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.snapshot import Snapshot
from byheart.guard.verdict import CannotRun
from byheart.machine.settings import Settings
from byheart.model.scope import Situation

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_NOWHERE = os.path.abspath("/nowhere/project")


def stops(rule: Rule, example: str, table: Table) -> bool:
    """Whether a check fails the example, read as a command, as new text or as a path."""
    checks = rule.checks
    if any(literal not in example for literal in checks.get("keep_text", ())):
        return True
    if rule.paths and not (rule.commands or rule.moments) and "require" in checks:
        return any(literal not in example for literal in checks["require"])
    path = os.path.normpath(os.path.join(_NOWHERE, example.strip().lstrip("/")))
    actions = [
        Action("Bash", _NOWHERE, command=example),
        Action("Write", _NOWHERE, writes=[Write(os.path.join(_NOWHERE, "_"), content=example)]),
        Action("Delete", _NOWHERE, deletes=[path], reads=[path]),
    ]
    settings = Settings({"brain": f"{_NOWHERE}-brain", "values": {}})
    book = Rulebook(settings, {None: Snapshot(assemble([]) | {"table": table})})
    unscoped = Rule(vars(rule) | {"conditions": {}, "paths": (), "enabled": True})
    kept = [glob[3] for name in ("keep_path", "read_only") for glob in checks.get(name, ())]
    for action in actions:
        scene = Effects(book, action, Situation(), lambda: [("edited", path, "")])
        scene.read_line()
        for file in scene.files:
            file.is_new = False
            if file.how == "delete" and any(k.startswith(f"{file.names[0]}/") for k in kept):
                return True
        try:
            if any(breaches(Case(unscoped, scene))):
                return True
        except CannotRun:
            return False
    return False
