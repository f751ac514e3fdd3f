"""byheart as a plugin of Claude Code."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from byheart.clients.claude_code import folder
from byheart.clients.claude_code.switches import project_files
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.json_document import JsonDocument, dig, load
from byheart.clients.installers.plugin import FOLDER, ID, MANIFEST, SERVER, Installed, Plugin
from byheart.clients.tools import PLUGIN_SERVER


def _manifests() -> dict[str, object]:
    # Copilot reads this server too, and without `cwd` would start it in the plugin's folder.
    server = {**SERVER, "cwd": "."}
    return {
        ".claude-plugin/plugin.json": {**MANIFEST, "author": {"name": "byheart"}},
        ".mcp.json": {"mcpServers": {"byheart": server}},
    }


def _records(environ: Environ) -> list[Path]:
    names = ("installed_plugins.json", "known_marketplaces.json")
    return [Path(folder(environ), "plugins", name) for name in names]


def _find(environ: Environ, project: Path | None) -> Installed | None:
    installs, marketplaces = map(load, _records(environ))
    settings = [Path(folder(environ), "settings.json"), *project_files(project)]
    for install in dig(installs, "plugins", ID) or ():
        if dig(install, "projectPath") in (None, str(project)):
            live = live_folder(dig(marketplaces, "byheart"))
            return with_settings(live or Path(str(dig(install, "installPath"))), settings)
    return None


def live_folder(marketplace: object) -> Path | None:
    """Return the plugin's folder in a marketplace on this machine, where it is used in place."""
    if dig(marketplace, "source", "source") != "directory":
        return None
    return Path(str(dig(marketplace, "source", "path")), FOLDER)


def with_settings(root: Path, settings: Sequence[Path]) -> Installed:
    """Return the plugin as these files' `enabledPlugins` leave it. A later file wins."""
    for path in reversed(settings):
        enabled = dig(load(path), "enabledPlugins", ID)
        if enabled is not None:
            return Installed(root, None if enabled else path)
    return Installed(root, disabled_by=settings[0])


def _documents(environ: Environ, python: str) -> list[JsonDocument]:
    allowed = f"mcp__{PLUGIN_SERVER}"
    path = Path(folder(environ), "settings.json")
    return [JsonDocument(path, listed={("permissions", "allow"): allowed})]


PLUGIN = Plugin(
    folder=FOLDER,
    hooks_file="hooks/hooks.json",
    manifests=_manifests,
    find=_find,
    records=_records,
    install=f"claude plugin install {ID}",
    enable=f"Run `claude plugin enable {ID}`.",
    uninstall=f"claude plugin uninstall {ID}",
    documents=_documents,
    notes=(
        f"Claude Code may call the plugin's tools without asking each time (`mcp__{PLUGIN_SERVER}`"
        " in `permissions.allow`). A change that loosens a rule still needs your agreement.",
    ),
    matchers=lambda matcher: matcher.replace("__byheart__", f"__(byheart|{PLUGIN_SERVER})__"),
)
