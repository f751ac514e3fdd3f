"""Keep an agent from lifting the rules that bind it, without the owner's say.

This is the cheap first look, which every edit pays for. `lifting` does the rest.
"""

from __future__ import annotations

import os

from byheart.clients.events import Answer
from byheart.clients.known import CLIENTS
from byheart.machine import places
from byheart.machine.projects import REPO_BRAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.effects import Effects, File
    from byheart.hook.call import Call

_CONFIG_ENDINGS = (".json", ".jsonc", ".toml", "byheart.js")


def guard_byheart(call: Call, scene: Effects, answer: Answer, named: bool) -> Answer:
    """The answer, made stricter if the action touches byheart's own rules or settings.

    `named` says that its shell line may speak of them.
    """
    reasons: list[str] = []
    if named:
        from byheart.hook import custody_commands

        scene.read_line()
        reasons += custody_commands.reasons(call, scene)
    own = own_folders(call)
    files = [file for file in scene.files if file.how != "read" and _could_be_ours(file, own)]
    runs = [run for run in scene.runs if run.step.program == "byheart"]
    if files or runs:
        from byheart.hook import custody_files

        if refusal := custody_files.refusal(call, files):
            return Answer("block", refusal)
        reasons = custody_files.reasons(call, files, runs) or reasons
    if not reasons:
        return answer
    said = f"This needs the owner's say, because it {' and '.join([*dict.fromkeys(reasons)][:3])}."
    if call.unattended or not call.event.client.can_ask:
        return Answer(
            "block", f"Blocked by byheart. {said} Tell the user what you wanted to change."
        )
    return Answer(
        "ask", "\n".join(filter(None, [f"byheart: {said}", answer.reason])), answer.context
    )


def own_folders(call: Call) -> list[str]:
    """The personal brain, the cache, and then this machine's settings, state and program."""
    package = os.path.dirname(os.path.dirname(__file__))
    installed = [package] if "site-packages" in package else []  # A checkout is there to be edited.
    return [call.settings.brain, places.cache(), places.config(), places.state(), *installed]


def within(path: str, folder: str) -> bool:
    real = places.inside(os.path.realpath(path), os.path.realpath(folder))
    return real is not None or places.inside(path, folder) is not None


def _could_be_ours(file: File, own: list[str]) -> bool:
    path = file.path
    if REPO_BRAIN in path.split(os.sep) or any(within(path, folder) for folder in own):
        return True
    if file.how == "delete" and os.path.isdir(path):
        holds_one = any(within(folder, path) for folder in own)
        return holds_one or os.path.basename(path).startswith(".") or _names_xdg_folder(path)
    return could_be_client_config(path)


def could_be_client_config(path: str) -> bool:
    """Return whether a file may be one of a client's config files, without importing any client."""
    if not path.endswith(_CONFIG_ENDINGS):
        return False
    is_hidden = f"{os.sep}." in path
    return is_hidden or _names_xdg_folder(path) or any(within(path, h) for h in _moved_homes())


def _names_xdg_folder(path: str) -> bool:
    """Return whether a path has the name of a client's folder that need not be a hidden one."""
    return any(client.xdg_folder and client.xdg_folder in path for client in CLIENTS.values())


def _moved_homes() -> list[str]:
    """Return the clients' config folders that an environment variable has moved."""
    variables = [client.home_variable for client in CLIENTS.values() if client.home_variable]
    return [os.environ[variable] for variable in variables if os.environ.get(variable)]
