"""Where the last conversation in a project stopped, checked against git as it is now."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from byheart.core import history
from byheart.core.caller import Caller
from byheart.guard.wording import escape
from byheart.history import endings
from byheart.history.card import dirty_files
from byheart.history.index import opened_index
from byheart.machine.disk import Disk
from byheart.model.json_object import Json

if TYPE_CHECKING:
    from byheart.history.endings import Ending

_MOST_COMMITS = 10


def resume(caller: Caller) -> Json:
    """Return where the last conversation stopped, or each of several that went on at once."""
    latest = []
    if history.is_available(caller) and not caller.place.off:
        with opened_index() as index:
            index.refresh()
            history.remark_on_damage(caller, index)
        latest = endings.concurrent(endings.latest(history.here(caller)))
    notes = [history.LABEL] if latest else ["No conversation of this project is kept."]
    if len(latest) > 1:
        notes.append("These were going on at once. Ask the owner which one to take up.")
    return {"resume": [_checked(caller, ending) for ending in latest], "notes": notes}


def _checked(caller: Caller, ending: Ending) -> Json:
    """Return an ending, escaped, with what git says has happened since."""
    root = ending["checkout"]
    dirty: set[str] = set()
    if os.path.isdir(root):
        dirty = dirty_files(root)
    else:  # A worktree has been removed.
        root = caller.place.root or caller.cwd
    branch_state = _branch_state(root, ending["branch"])
    tip = f"refs/heads/{ending['branch']}" if branch_state == "open" else "HEAD"
    commits = Disk().ask_git(
        root, "log", f"--since={ending['at']}", f"-{_MOST_COMMITS}", "--format=%h %s", tip, "--"
    )
    return {
        "conversation": ending["conversation"],
        "client": ending["client"],
        "at": ending["at"],
        "checkout": ending["checkout"],
        "branch": escape(ending["branch"]),
        "branch_state": branch_state,
        "request": escape(ending["request"]),
        "reply": escape(ending["reply"]),
        "todos": [escape(todo) for todo in ending["todos"]],
        "files": [escape(file) for file in ending["files"]],
        "dirty": [escape(file) for file in ending["files"] if file in dirty],
        "failing_command": escape(ending["failing_command"]),
        "commits_since": [escape(line) for line in (commits or "").splitlines()],
    }


def _branch_state(root: str, branch: str) -> str:
    """Return `current`, `open`, `merged` into the current one, `gone`, or `unknown`."""
    disk = Disk()
    if branch in ("", "HEAD") or disk.git_files(root) is None:
        return "unknown"
    if branch == disk.branch(root):
        return "current"
    ref = f"refs/heads/{branch}"
    if disk.ask_git(root, "show-ref", "--verify", ref) is None:
        return "gone"
    is_merged = disk.ask_git(root, "merge-base", "--is-ancestor", ref, "HEAD") is not None
    return "merged" if is_merged else "open"
