"""The token, in a file of the config folder that only its owner can read."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from byheart.machine import places
from byheart.machine.files import replace_private_file
from byheart.model.refusal import Refusal

VARIABLE = "BYHEART_TOKEN"
FORMAT = 1


@dataclass(frozen=True)
class Login:
    """A token, with what the server said of it."""

    url: str
    """The token goes nowhere else, whatever the settings come to say."""
    token: str = field(repr=False)
    role: str
    projects: list[str] | None


def _file() -> Path:
    return Path(places.config("team-token"))


def keep(login: Login) -> None:
    """Save the login."""
    if _file().is_symlink():  # Its target may be shared, and would outlive a logout.
        forget()
    replace_private_file(_file(), json.dumps({"format": FORMAT, **asdict(login)}).encode())


def kept(url: str) -> Login | None:
    """Return the saved login if it is for this server, or None."""
    try:
        saved = json.loads(_file().read_bytes())
        if saved.pop("format") > FORMAT:
            raise Refusal("newer_format", f"A later release wrote {_file()}.", "Upgrade byheart.")
        login = Login(**saved)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return login if login.url == url else None


def for_server(url: str) -> str | None:
    """Return the environment's token, or else the one that `login` kept for this server."""
    if given := os.environ.get(VARIABLE, "").strip():
        return given
    login = kept(url)
    return login.token if login else None


def forget() -> None:
    """Delete the saved login."""
    _file().unlink(missing_ok=True)
