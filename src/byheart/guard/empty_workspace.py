"""The workspace of an action whose files are on no disk."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from byheart.guard.action import FileAccess
from byheart.guard.texts import apply_write
from byheart.guard.workspace import Activity, Workspace
from byheart.machine.no_disk import NOWHERE, NoDisk
from byheart.machine.projects import Place

STAND_IN_ROOT = os.path.join(NOWHERE, "project")
"""The folder in which an action is set when its files are on no disk."""


class EmptyWorkspace(NoDisk, Workspace):
    """No files and no checkouts: for a server, whose own disk is none of its callers' business."""

    def __init__(self, activity: Callable[[], Sequence[Activity]] = tuple) -> None:
        self._activity = activity

    def place(self, path: str) -> Place:
        return Place(None)

    def read_text(self, path: str, root: str) -> str | None:
        return None

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        return apply_write(file.write, "")

    def is_new(self, file: FileAccess) -> bool:
        return file.how != "delete"  # Whoever deletes a file takes it to be there.

    def is_committed(self, file: FileAccess) -> bool:
        return not self.is_new(file)

    def activity(self) -> Sequence[Activity]:
        return self._activity()
