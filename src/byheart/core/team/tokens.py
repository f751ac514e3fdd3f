"""The token, in a file of the config folder that only its owner can read."""

from __future__ import annotations

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from byheart.machine import places, stash
from byheart.model.refusal import Refusal

VARIABLE = "BYHEART_TOKEN"
FORMAT = 1


@dataclass(frozen=True)
class Login:
    url: str
    """The token goes nowhere else, whatever the settings come to say."""
    token: str = field(repr=False)
    role: str
    projects: list[str] | None


def _file() -> Path:
    return Path(places.config("team-token"))


def keep(login: Login) -> None:
    _file().parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=_file().parent)  # Made with mode 0600.
    try:
        with open(descriptor, "w") as file:
            json.dump({"format": FORMAT, **asdict(login)}, file)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, _file())
    finally:
        stash.remove(temporary)


def kept(url: str) -> Login | None:
    try:
        saved = json.loads(_file().read_bytes())
        if saved.pop("format") > FORMAT:
            raise Refusal("newer_format", f"A later release wrote {_file()}.", "Upgrade byheart.")
        login = Login(**saved)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return login if login.url == url else None


def for_server(url: str) -> str | None:
    """The environment's token, or else the one that `login` kept for this server."""
    if given := os.environ.get(VARIABLE, "").strip():
        return given
    login = kept(url)
    return login.token if login else None


def forget() -> None:
    _file().unlink(missing_ok=True)
