"""Keep an agent from loosening its rules without the owner's approval.

This is the cheap first look, which every edit pays for. `custody_files` and `custody_commands` are
imported only for an action that may concern byheart.
"""

from __future__ import annotations

import os

from byheart.clients.known import CLIENTS
from byheart.machine import places
from byheart.machine.places import is_within
from byheart.machine.projects import REPO_BRAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from byheart.guard.effects import Effects, File
    from byheart.guard.rulebook import Rulebook

_CONFIG_ENDINGS = (".json", ".jsonc", ".toml", ".env", "byheart.js")
_PLUGIN_FOLDERS = ("plugins", "installed-plugins", "extensions")
"""Where clients keep their copies of plugins, in their config folders."""
_IN_CLONE = ("plugin", "gemini", ".claude-plugin")
_MOST_REASONS = 3


class Custody:
    """What custody makes of an action."""

    def __init__(self, outcome: Literal["allow", "ask", "block"], reason: str = "") -> None:
        self.outcome = outcome
        self.reason = reason
        self.added_rules: list[str] = []
        """The files of the rules that an action which goes ahead writes anew."""


def examine(
    book: Rulebook, effects: Effects, may_name_byheart: bool, can_ask: bool, unattended: bool
) -> Custody:
    """Return whether an action touches byheart's own rules or settings, and what follows.

    `may_name_byheart` says that its shell line may mention them.
    """
    reasons: list[str] = []
    allowed = Custody("allow")
    if may_name_byheart:
        from byheart.decision import custody_commands

        effects.read_line()
        reasons += custody_commands.reasons(book, effects)
    own = [book.settings.brain, places.cache(), *places.machine_folders()]
    files = [file for file in effects.files if file.how != "read" and _could_be_ours(file, own)]
    runs = [run for run in effects.runs if run.step.program == "byheart"]
    if files or runs:
        from byheart.decision import custody_files

        if refusal := custody_files.refusal(book, effects, files, unattended):
            return Custody("block", refusal)
        reasons = custody_files.reasons(book, effects, files, runs) or reasons
        if effects.left_names_out and any(is_within(f.path, book.settings.brain) for f in files):
            reasons = reasons or ["changes more of the brain's files than can be checked"]
        allowed.added_rules += custody_files.added_rules(book, files)
    if not reasons:
        return allowed
    because = " and ".join(list(dict.fromkeys(reasons))[:_MOST_REASONS])
    message = f"This needs the owner's approval, because it {because}."
    if unattended or not can_ask:
        advice = "Tell the user what you wanted to change."
        return Custody("block", f"Blocked by byheart. {message} {advice}")
    return Custody("ask", f"byheart: {message}")


def _could_be_ours(file: File, own: list[str]) -> bool:
    """Return whether changing or deleting this file could affect byheart."""
    path = file.path
    if file.how == "delete" and _is_unrelated_link(file, own):
        return False
    if REPO_BRAIN in path.split(os.sep) or is_within(path, *own):
        return True
    if _could_be_plugin(file):
        return True
    if file.how == "delete" and os.path.isdir(path):
        holds_own_folder = any(is_within(folder, path) for folder in own)
        return holds_own_folder or _could_be_among_config(path)
    return could_be_client_config(path)


def _could_be_plugin(file: File) -> bool:
    """Return whether a file may be part of the plugin, or a deleted folder may hold that."""
    path, folders = file.path, file.path.split(os.sep)
    is_among_plugins = any(name in folders for name in _PLUGIN_FOLDERS)
    if is_among_plugins and (f"{os.sep}." in path or is_within(path, *_moved_homes())):
        return True
    # From a clone of byheart's repository, a client may use the plugin in place.
    clones = [os.sep.join(folders[:i]) for i, name in enumerate(folders) if name in _IN_CLONE]
    if file.how == "delete":
        in_use = os.environ.get("CLAUDE_PLUGIN_ROOT")
        if in_use and is_within(in_use, path):
            return True
        clones.append(path)
    return any(os.path.isdir(os.path.join(clone, ".claude-plugin")) for clone in clones)


def _is_unrelated_link(file: File, own: list[str]) -> bool:
    """Return whether a deleted file is a link that nothing of ours is reached by, or kept as."""
    path, step = file.path, file.step
    if step is None or not os.path.islink(path):
        return False
    followed = [word for word in step.call.operands if word.endswith(("/", "/."))]
    if path in step.paths(*followed):  # `rm -r link/` empties the folder that it leads to.
        return False
    may_be_clients = f"{os.sep}." in path or _names_xdg_folder(path)
    leads_to_ours = any(places.is_inside(folder, path) for folder in own + _moved_homes())
    is_among_ours = is_within(os.path.dirname(path), *own, *_moved_homes())
    return not (may_be_clients or leads_to_ours or is_among_ours)


def could_be_client_config(path: str) -> bool:
    """Return whether a file may be one of a client's config files, without importing any client."""
    return path.endswith(_CONFIG_ENDINGS) and _could_be_among_config(path)


def _could_be_among_config(path: str) -> bool:
    """Return whether a path may be a client's config folder, or inside one."""
    is_hidden = f"{os.sep}." in path
    return is_hidden or _names_xdg_folder(path) or any(is_within(path, h) for h in _moved_homes())


def _names_xdg_folder(path: str) -> bool:
    """Return whether a path has the name of a client's folder that need not be a hidden one."""
    return any(client.xdg_folder and client.xdg_folder in path for client in CLIENTS.values())


def _moved_homes() -> list[str]:
    """Return the clients' config folders that an environment variable has moved."""
    variables = [client.home_variable for client in CLIENTS.values() if client.home_variable]
    return [os.environ[variable] for variable in variables if os.environ.get(variable)]
