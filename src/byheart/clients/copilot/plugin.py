"""byheart as a plugin of Copilot CLI, which keeps track of plugins much as Claude Code does."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.claude_code.plugin import live_folder, with_settings
from byheart.clients.copilot import folder
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.json_document import dig, load
from byheart.clients.installers.plugin import FOLDER, ID, MANIFEST, Installed, Plugin

_HOOKS_FILE = "hooks/copilot.json"


def _find(environ: Environ, project: Path | None) -> Installed | None:
    settings = [Path(folder(environ), "settings.json")]
    own = load(settings[0])
    if dig(own, "enabledPlugins", ID) is None:
        return None
    if project:
        names = ("settings.json", "settings.local.json")
        settings += [project / ".github" / "copilot" / name for name in names]
    live = live_folder(dig(own, "extraKnownMarketplaces", "byheart"))
    copy = Path(folder(environ), "installed-plugins", "byheart", "byheart")
    if not (live or copy.is_dir()):  # The setting outlasts the removal of its marketplace.
        return None
    return with_settings(live or copy, settings)


PLUGIN = Plugin(
    folder=FOLDER,
    hooks_file=_HOOKS_FILE,
    manifests=lambda: {".github/plugin/plugin.json": {**MANIFEST, "hooks": f"./{_HOOKS_FILE}"}},
    find=_find,
    records=lambda environ: [Path(folder(environ), "config.json")],
    install=f"copilot plugin install {ID}",
    # Uninstalling only disables a plugin that is used in place.
    enable=(
        f"Run `copilot plugin enable {ID}`, or `copilot plugin marketplace remove byheart` if you"
        " have uninstalled it."
    ),
    uninstall=f"copilot plugin uninstall {ID}",
)
