"""Kilo, a fork of OpenCode that runs the same plugin."""

from __future__ import annotations

from byheart.clients import opencode
from byheart.clients.events import Event, Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ
    from byheart.model.json_object import Json

TITLE = "Kilo"
PROGRAMS = ("kilo", "kilocode")
TRAITS = Traits("kilo", context_before_tool=False, reports_end=False)
VARIANT = opencode.Variant(TRAITS, background_tool="background_process")
KINDS = opencode.KINDS
TOOLS = VARIANT.tools

write = opencode.write


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    return VARIANT.read(payload)


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return VARIANT.folder(environ)


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    return [VARIANT.plugin(environ)]
