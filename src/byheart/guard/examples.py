"""Try a rule's checks on the example that they must stop."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from byheart.guard.action import Action, FileAccess, Write
from byheart.guard.checks import find_breaches, load_check
from byheart.guard.compiling import assemble
from byheart.guard.effects import Effects
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.snapshot import Snapshot
from byheart.guard.verdict import CannotRun
from byheart.guard.workspace import EDITED, STAND_IN_ROOT, Activity, EmptyWorkspace
from byheart.machine import places
from byheart.machine.settings import Settings
from byheart.model.scope import Situation

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table


class _ExampleWorkspace(EmptyWorkspace):
    """An empty workspace in which one file has just been edited, and all files are old or new."""

    def __init__(self, edited: str, files_are_new: bool) -> None:
        super().__init__(lambda: [Activity(EDITED, edited, "")])
        self._files_are_new = files_are_new

    def is_new(self, file: FileAccess) -> bool:
        return self._files_are_new

    def home(self) -> str:
        return places.home()  # An example may spell `~` in full.


def stops(rule: Rule, example: str, table: Table) -> bool:
    """Return whether a check stops the example, read as a command, new text, a path or a tool."""
    for name in rule.action_checks:
        if load_check(name).stops_example(rule, rule.checks[name], example):
            return True
    root = STAND_IN_ROOT
    path = os.path.normpath(os.path.join(root, example.strip().lstrip("/")))
    actions = [
        Action("Bash", root, command=example),
        Action("Write", root, writes=[Write(os.path.join(root, "_"), content=example)]),
        Action("Delete", root, deletes=[path], reads=[path]),
        Action("Write", root, writes=[Write(path, content="")]),
        Action(example.strip(), root),
    ]
    settings = Settings({"brain": f"{root}-brain", "values": {}})
    book = Rulebook(settings, {None: Snapshot(assemble([]) | {"table": table})})
    unscoped = rule.but(conditions={}, paths=(), branches=(), except_branches=(), enabled=True)
    for files_are_new in (False, True):
        for action in actions:
            effects = Effects(table, _ExampleWorkspace(path, files_are_new), action, Situation())
            effects.read_line()
            try:
                if _deletes_watched_folder(rule, effects) or any(
                    find_breaches(book.case(unscoped, effects))
                ):
                    return True
            except CannotRun:
                return False
    return False


def _deletes_watched_folder(rule: Rule, effects: Effects) -> bool:
    """Return whether a folder above a protected path is deleted. There is no disk to look in it."""
    if not rule.watches.get("deletes"):
        return False
    folders = tuple(f"{file.name}/" for file in effects.files if file.how == "delete")
    return any(glob["start"].startswith(folders) for glob in rule.watches.get("changed_paths", ()))
