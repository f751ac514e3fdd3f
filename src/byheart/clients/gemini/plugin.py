"""byheart as an extension of Gemini CLI."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path

from byheart.clients.fields import home
from byheart.clients.gemini import folder, setup
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.json_document import JsonDocument, dig, load
from byheart.clients.installers.plugin import MANIFEST, SERVER, Installed, Plugin


def _records(environ: Environ) -> list[Path]:
    extensions = Path(folder(environ), "extensions")
    return [
        extensions / "extension-enablement.json",
        extensions / "byheart" / ".gemini-extension-install.json",
    ]


def _find(environ: Environ, project: Path | None) -> Installed | None:
    enablement, origin_file = _records(environ)
    root, origin = origin_file.parent, load(origin_file)
    if not root.is_dir():
        return None
    if dig(origin, "type") == "link":
        root = Path(str(dig(origin, "source")))
    overrides = dig(load(enablement), "byheart", "overrides") or ()
    here = os.path.join(project or home(environ), "")
    deciding = [str(rule) for rule in overrides if _covers(str(rule).removeprefix("!"), here)]
    is_disabled = bool(deciding) and deciding[-1].startswith("!")
    return Installed(root, enablement if is_disabled else None)


def _covers(rule: str, here: str) -> bool:
    """Return whether a rule names this folder, or with a final `*` one above it."""
    return here.startswith(rule[:-1]) if rule.endswith("*") else here == rule


def _documents(environ: Environ, python: str) -> list[JsonDocument]:
    """An extension cannot trust its own server, so one in the settings takes its place."""
    return [dataclasses.replace(one, hooks={}) for one in setup.documents(environ, python)]


PLUGIN = Plugin(
    folder="gemini",
    hooks_file="hooks/hooks.json",
    manifests=lambda: {"gemini-extension.json": {**MANIFEST, "mcpServers": {"byheart": SERVER}}},
    find=_find,
    records=_records,
    install="gemini extensions install PATH-OR-URL",
    enable="Run `gemini extensions enable byheart`, with `--scope workspace` for one folder.",
    uninstall="gemini extensions uninstall byheart",
    documents=_documents,
    notes=setup.INSTALLER.notes,
)
