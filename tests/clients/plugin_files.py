"""The marketplace, the plugin and the Gemini CLI extension, made from what `setup` installs."""

import json
import shutil

from byheart.clients import known, plugins, skills
from byheart.clients.installers.plugin import DESCRIPTION, FOLDER, MARKETPLACE_FILE
from tests.tools import ROOT

FOLDERS = (".claude-plugin", FOLDER, "gemini")
LINKS = {name: f"gemini/{name}" for name in ("gemini-extension.json", "hooks", "skills")}
"""From a git URL, Gemini CLI looks for an extension only at the repository's root."""


def texts():
    """The text of each file, by its path in the repository."""
    entry = {"name": "byheart", "source": f"./{FOLDER}", "description": DESCRIPTION}
    marketplace = {"name": "byheart", "description": DESCRIPTION, "owner": {"name": "byheart"}}
    configs = {MARKETPLACE_FILE: {**marketplace, "plugins": [entry]}}
    found = {}
    for client in known.names_with("plugin"):
        plugin = known.plugin(client)
        own = {**plugin.manifests(), plugin.hooks_file: plugins.hooks_config(client)}
        configs |= {f"{plugin.folder}/{path}": config for path, config in own.items()}
        for path, text in skills.bundled_files().items():
            found[f"{plugin.folder}/skills/{path}"] = text
    return found | {path: json.dumps(config, indent=2) + "\n" for path, config in configs.items()}


def write(root=ROOT):
    for folder in FOLDERS:
        shutil.rmtree(root / folder, ignore_errors=True)
    for path, text in texts().items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    for name, target in LINKS.items():
        (root / name).unlink(missing_ok=True)
        (root / name).symlink_to(target)
