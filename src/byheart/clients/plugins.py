"""byheart as a client's plugin: the hooks that it should have, and how an installed one stands."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from byheart.clients import known
from byheart.clients.installers import commands, files
from byheart.clients.installers.installer import Contents, Environ, Problem, unreadable
from byheart.clients.installers.json_document import JsonDocument, entry_of, event_of, our_hooks
from byheart.clients.installers.plugin import Installed


def hooks_config(client: str) -> dict[str, Any]:
    """Return the plugin's hooks file: setup's hooks, each with a line that runs from PATH."""
    document = _setups_hooks(client)
    config = json.loads(document.install("", {}))
    for route, _ in list(our_hooks(config)):
        _, event, index = entry_of(route)
        entry = config["hooks"][event][index]
        if "matcher" in entry:
            entry["matcher"] = known.plugin(client).matchers(entry["matcher"])
        for handler in entry.get("hooks", [entry]):
            for key in handler.keys() & {"command", "bash", "powershell"}:
                handler[key] = commands.plugin_line(client, event_of(route), shell=key)
    return {key: value for key, value in config.items() if key in ("version", "hooks")}


def _setups_hooks(client: str) -> JsonDocument:
    documents = known.setup(client).INSTALLER.documents({"HOME": "/"}, "python")
    return next(one for one in documents if isinstance(one, JsonDocument) and one.hooks)


def find(client: str, environ: Environ, folders: Sequence[str] = ()) -> Installed | None:
    """Return the plugin that a client has, for a conversation that starts in any of `folders`.

    It counts as disabled if it is so in one of them. Refuses a record that cannot be parsed.
    """
    if not known.has_part(client, "plugin"):
        return None
    projects: Sequence[Path | None] = [Path(folder) for folder in folders]
    try:
        found = [known.plugin(client).find(environ, project) for project in projects or [None]]
    except ValueError as error:
        raise unreadable(Path(known.adapter(client).folder(environ)), error) from error
    present = [installed for installed in found if installed]
    return max(present, key=lambda installed: bool(installed.disabled_by), default=None)


def contents(client: str, installed: Installed) -> Contents:
    """Return the hooks that an installed plugin has, under the keys that setup's have."""
    path = installed.root / known.plugin(client).hooks_file
    try:
        return _setups_hooks(client).contents(files.body(path))
    except ValueError as error:
        raise unreadable(path, error) from error


def faults(client: str, environ: Environ, installed: Installed) -> Iterator[Problem]:
    """Yield why the plugin cannot do what setup's hooks would."""
    plugin, title = known.plugin(client), known.title(client)
    if installed.disabled_by:
        cause = f"{installed.disabled_by} keeps byheart's plugin switched off in {title}."
        yield Problem("plugin_disabled", cause, plugin.enable)
        return
    if not shutil.which("byheart", path=environ.get("PATH", "")):
        cause = f"The plugin in {title} runs `byheart`, which is not on PATH."
        yield Problem("program_missing", cause, commands.HOW_TO_INSTALL)
    present = contents(client, installed).hooks
    if missing := [key for key in _setups_hooks(client).hooks if key not in present]:
        which = f" for {', '.join(missing)}" if present else ""
        cause = f"The plugin in {installed.root} has no hook{which}."
        fix = f"Update its source, then run `{plugin.uninstall}` and `{plugin.install}`."
        yield Problem("plugin_outdated", cause, fix)


def problems(client: str, environ: Environ, installed: Installed) -> list[Problem]:
    """Return all that keeps an installed plugin from working."""
    found = list(faults(client, environ, installed))
    if not installed.disabled_by:
        found += known.plugin(client).obstacles(environ, installed)
    return found
