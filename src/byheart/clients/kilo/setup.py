"""Setup for Kilo: OpenCode's plugin and config, in Kilo's folder."""

from __future__ import annotations

import contextlib
from pathlib import Path

from byheart.clients.installers.installer import Environ
from byheart.clients.installers.json_document import dig, load
from byheart.clients.installers.jsonc import Route
from byheart.clients.kilo import TITLE, VARIANT, folder
from byheart.clients.opencode.setup import installer

_CONFIG_NAMES = ("config.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc")
_STARTED_MARK = ".bash-permission-migrated"
_SHELL_PERMISSION = ("permission", "bash")


def _defaults(environ: Environ) -> dict[Route, object]:
    """Return the settings to add where the user has none.

    If Kilo finds any setting at its first start, it takes the user for one of an older release
    and allows every shell command. An empty `permission.bash` keeps byheart's from causing that.
    """
    configs = []
    for name in _CONFIG_NAMES:
        with contextlib.suppress(ValueError):  # Kilo then leaves the permissions alone too.
            configs.append(load(Path(folder(environ), name)))
    has_settings = any(isinstance(one, dict) and one.keys() - {"$schema"} for one in configs)
    is_new = not (has_settings or Path(folder(environ), _STARTED_MARK).exists())
    was_added = any(dig(config, *_SHELL_PERMISSION) == {} for config in configs)
    defaults: dict[Route, object] = {("$schema",): "https://app.kilo.ai/config.json"}
    if is_new or was_added:
        defaults[_SHELL_PERMISSION] = {}
    return defaults


INSTALLER = installer(VARIANT, TITLE, _defaults)
