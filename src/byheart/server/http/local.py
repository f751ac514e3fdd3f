"""The local brain behind the same routes, for trying the server without a database."""

from __future__ import annotations

import hmac
import os
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from byheart import __version__
from byheart.core.access import Grant
from byheart.core.caller import Caller
from byheart.core.hosted import standing_in
from byheart.core.results import Written
from byheart.machine import places, stash
from byheart.machine.disk import NOWHERE
from byheart.model import layout
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.server.http.session import (
    CallerKind,
    Me,
    TokenSession,
    actor_for,
    key_reused,
    unauthorized,
)
from byheart.stores.feed import PAGE_BYTES, FedFile, Feed

if TYPE_CHECKING:
    from byheart.stores.folder import Indexes

_NAME = "local"
_ANSWERS_KEPT = 1000


class _Caller(Caller):
    """It stands in no folder, since the server's own says nothing of the request."""

    here: str | None = None

    def situation(self, given: Situation | None = None) -> Situation:
        return standing_in(self.here, given)


@dataclass(kw_only=True)
class _TokenSession(TokenSession):
    caller: _Caller
    turn: threading.Lock

    def work_in(self, project: str) -> None:
        self.caller.here = project

    def once(self, key: str, request: str, act: Callable[[], Json]) -> tuple[Json, bool]:
        """Only what identifies the write is kept, so that a purge leaves no text here."""
        file = _state(self.caller.settings.brain, "answers")
        with self.turn:
            answers: dict[str, tuple[str, Json]] = stash.load(file) or {}
            if key in answers:
                if answers[key][0] != request:
                    raise key_reused()
                return self._again(answers[key][1]), True
            answer = act()
            kept = {name: answer.get(name) for name in ("kind", "op", "seq", "status", "brain")}
            stash.save(file, dict([*answers.items(), (key, (request, kept))][-_ANSWERS_KEPT:]))
            return answer, False

    def _again(self, kept: Json) -> Json:
        operation = self.caller.personal.operation(kept["op"] or "")
        id, files = (operation.id, operation.files) if operation else ("", ())
        own = [file.path for file in files if file.after and layout.stem(file.path) == id]
        return kept | {"id": id, "path": next(iter(own), "")}

    def changes(self, cursor: str | None, limit: int) -> Feed:
        """A folder keeps no count of its changes, so after any of them the feed starts again."""
        store = self.caller.personal
        store.refresh()
        hashes = store.index.hashes() if store.root.is_dir() else {}
        state = layout.digest(repr((sorted(hashes.items()), store.excluded)).encode())[:16]
        known, _, reached = (cursor or "").partition("-")
        paths = self._shared(sorted(hashes))
        reset = known != state or not (reached.isascii() and reached.isdecimal())
        at, size, files = 0 if reset else int(reached[:12]), 0, list[FedFile]()
        while at < len(paths) and len(files) < limit and size < PAGE_BYTES:
            with suppress(OSError, Refusal):
                if not store.item(paths[at]).shelf:
                    changed = datetime.fromtimestamp(store.file(paths[at]).stat().st_mtime, UTC)
                    files.append(FedFile.of(paths[at], store.read(paths[at]), False, changed))
                    size += len(files[-1].data or "")
            at += 1
        return Feed(reset=reset, files=files, cursor=f"{state}-{at}", more=at < len(paths))

    def _shared(self, paths: list[str]) -> list[str]:
        hidden = tuple(f"{path}/" for path in self.caller.personal.excluded)
        ours = ("rules/", "memory/", "library/", "proposals/")
        shared = (path for path in paths if layout.live_path(path).startswith(ours))
        return [path for path in shared if not f"{path}/".startswith(hidden)]

    def purge(self, ref: str, reason: str) -> Written:
        from byheart.jobs.purge import purge

        done = vars(purge(self.caller, ref, reason, lambda paths: None))
        return Written(**{f.name: done[f.name] for f in fields(Written) if f.name in done})


class LocalBrain:
    def __init__(self, brain: str | None) -> None:
        self._indexes: Indexes = {}
        self._turn = threading.Lock()
        caller = Caller(brain)
        caller.refuse_if("newer_format")
        caller.refuse_if_lost()
        self.path = caller.settings.brain
        self.token = _token(Path(_state(self.path, "token")))

    def close(self) -> None:
        while self._indexes:
            self._indexes.popitem()[1].close()

    def check(self) -> None:
        """A brain that has gone missing is named in every answer."""

    def authenticate(self, secret: str) -> None:
        if not hmac.compare_digest(secret.encode("utf-8", "replace"), self.token.encode()):
            raise unauthorized()

    @contextmanager
    def visit(
        self, secret: str, door: str, verb: str, manner: CallerKind
    ) -> Iterator[TokenSession]:
        self.authenticate(secret)
        caller = _Caller(self.path, NOWHERE, actor_for(manner, "http", _NAME), self._indexes)
        caller.leave_team_out()
        me = Me(
            tenant=_NAME,
            role="admin",
            projects=None,
            token=_NAME,
            name="owner",
            expires=None,
            version=__version__,
        )
        yield _TokenSession(caller=caller, grant=Grant("admin"), me=me, turn=self._turn)


def _state(brain: str, name: str) -> str:
    return places.state("brains", places.key(brain), f"serve.{name}")


def _token(file: Path) -> str:
    """The same from one start to the next, so that whoever was given it can go on."""
    with suppress(OSError):
        if kept := file.read_text().strip():
            return kept
    token = f"byh_0_{secrets.token_hex(4)}_{secrets.token_hex(24)}"
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "w") as opened:
            opened.write(token)
    return token
