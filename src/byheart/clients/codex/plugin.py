"""byheart as a plugin of Codex."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.codex import app_server, folder, setup, toml_document
from byheart.clients.installers.installer import Environ, Problem
from byheart.clients.installers.json_document import dig, load
from byheart.clients.installers.plugin import FOLDER, ID, MANIFEST, SERVER, Installed, Plugin

_HOOKS_FILE = "hooks/codex.json"


def _manifests() -> dict[str, object]:
    server = {**SERVER, **setup.SERVER_DEFAULTS, "env_vars": list(setup.INHERITED)}
    manifest = {**MANIFEST, "hooks": f"./{_HOOKS_FILE}", "mcpServers": {"byheart": server}}
    return {".codex-plugin/plugin.json": manifest}


def _find(environ: Environ, project: Path | None) -> Installed | None:
    own = Path(folder(environ), "config.toml")
    versions = list(own.parent.glob("plugins/cache/byheart/byheart/*/"))
    if not versions or dig(toml_document.read(own), "plugins", ID) is None:
        return None
    root = max(versions, key=lambda version: version.stat().st_mtime)
    paths = [project / ".codex" / "config.toml", own] if project else [own]
    for key in (("plugins", ID, "enabled"), ("features", "plugins")):
        values = ((path, dig(toml_document.read(path), *key)) for path in paths)
        path, value = next((pair for pair in values if pair[1] is not None), (own, True))
        if value is False:
            return Installed(root, disabled_by=path)
    return Installed(root)


def _obstacles(environ: Environ, installed: Installed) -> list[Problem]:
    path = Path(folder(environ), "config.toml")
    config, hooks = toml_document.read(path), load(installed.root / _HOOKS_FILE)
    skipped = setup.skipped_hooks(hooks, f"{ID}:{_HOOKS_FILE}", config)
    return [*skipped, *setup.short_wait(path, config)]


def _ask_codex(environ: Environ, cwd: str) -> list[Problem]:
    """Return a problem if a file of the plugin has changed since the user trusted its hooks.

    Codex keeps a hash of all those files, and does not document how it is made.
    """
    hooks = app_server.listed_hooks(environ, cwd)
    states = {dig(hook, "trustStatus") for hook in hooks if dig(hook, "pluginId") == ID}
    if states.isdisjoint({"modified", "untrusted"}):
        return []
    cause = "Codex skips byheart's hooks: the plugin's files changed after you trusted them."
    return [Problem("trust_outdated", cause, setup.HOW_TO_TRUST)]


PLUGIN = Plugin(
    folder=FOLDER,
    hooks_file=_HOOKS_FILE,
    manifests=_manifests,
    find=_find,
    records=lambda environ: (),
    install=f"codex plugin add {ID}",
    enable="Set it to true there.",
    uninstall=f"codex plugin remove {ID}",
    documents=lambda environ, python: [setup.config_document(environ, python)],
    notes=setup.SERVER_NOTES,
    obstacles=_obstacles,
    ask_client=_ask_codex,
)
