"""The local brain behind the same routes, for trying the server without a database."""

from __future__ import annotations

import hmac
import os
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from byheart import __version__
from byheart.core.access import Grant
from byheart.core.caller import LocalCaller
from byheart.core.hosted import standing_in
from byheart.core.results import Written
from byheart.jobs.purge import purge
from byheart.machine import places, stash
from byheart.machine.no_disk import NOWHERE
from byheart.machine.stash import make_private_folder
from byheart.model import layout
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.server.http.host import CallerKind, actor_for, key_reused, unauthorized
from byheart.server.operations.session import KeyedAnswer, Me, TokenSession
from byheart.stores.feed import PAGE_BYTES, Feed, FeedEntry
from byheart.verbs.proposals import is_learned

if TYPE_CHECKING:
    from byheart.stores.folder import Indexes

_NAME = "local"
_ANSWERS_KEPT = 1000
_SHARED_FOLDERS = ("rules/", "memory/", "library/", "proposals/")


class _Caller(LocalCaller):
    """A caller who is where the request says, whatever the server's folder and environment."""

    sees_history = False
    here: str | None = None

    def stated(self, **names: str | Sequence[str] | None) -> Situation:
        return Situation(**names)

    def situation(self, given: Situation | None = None) -> Situation:
        return standing_in(self.here, given)


@dataclass(kw_only=True)
class _LocalSession(TokenSession):
    """A session with the local brain."""

    caller: _Caller
    answers_lock: threading.Lock

    def work_in(self, project: str) -> None:
        self.caller.here = project

    def once(self, key: str, digest: str, write: Callable[[], Json]) -> KeyedAnswer:
        """Keep only what identifies each write, so that a purge leaves no text behind here."""
        file = _state_file(self.caller.settings.brain, "answers")
        with self.answers_lock:
            answers: dict[str, tuple[str, Json]] = stash.load(file) or {}
            if key in answers:
                first_digest, summary = answers[key]
                if first_digest != digest:
                    raise key_reused()
                return KeyedAnswer(self._answer_from(summary), is_replay=True)
            answer = write()
            summary = {name: answer.get(name) for name in ("kind", "op", "seq", "status", "brain")}
            answers[key] = (digest, summary)
            stash.save(file, dict(list(answers.items())[-_ANSWERS_KEPT:]))
            return KeyedAnswer(answer, is_replay=False)

    def _answer_from(self, summary: Json) -> Json:
        """Return a write's summary with its item's id and path, which the ledger has."""
        operation = self.caller.personal.operation(summary["op"] or "")
        if not operation:
            return summary | {"id": "", "path": ""}
        written = [file.path for file in operation.files if file.after]
        path = next((path for path in written if layout.stem(path) == operation.id), "")
        return summary | {"id": operation.id, "path": path}

    def changes(self, cursor: str | None, limit: int) -> Feed:
        """Start the feed again after any change, since a folder does not number its changes.

        The cursor is a digest of the whole folder, and how many of its files have been sent.
        """
        store = self.caller.personal
        store.refresh()
        hashes = store.index.hashes() if store.root.is_dir() else {}
        state = layout.digest(repr((sorted(hashes.items()), store.excluded)).encode())[:16]
        cursor_state, _, sent = (cursor or "").partition("-")
        continues = cursor_state == state and sent.isascii() and sent.isdecimal()
        position = int(sent[:12]) if continues else 0

        paths = self._shareable(sorted(hashes))
        files: list[FeedEntry] = []
        size = 0
        while position < len(paths) and len(files) < limit and size < PAGE_BYTES:
            if file := self._fed_file(paths[position]):
                files.append(file)
                size += len(file.data or "")
            position += 1
        more = position < len(paths)
        return Feed(reset=not continues, files=files, cursor=f"{state}-{position}", more=more)

    def _shareable(self, paths: list[str]) -> list[str]:
        """Return the paths that a replica may hold: items and proposals, unless excluded."""
        excluded = tuple(f"{path}/" for path in self.caller.personal.excluded)
        return [
            path
            for path in paths
            if layout.live_path(path).startswith(_SHARED_FOLDERS)
            and not f"{path}/".startswith(excluded)
        ]

    def _fed_file(self, path: str) -> FeedEntry | None:
        """Return a file as the feed carries it, or None if it is private or cannot be read."""
        store = self.caller.personal
        try:
            if store.item(path).shelf or is_learned(path, store.read(path) or b""):
                return None
            changed = datetime.fromtimestamp(store.file(path).stat().st_mtime, UTC)
            return FeedEntry.of(path, store.read(path), False, changed)
        except (OSError, Refusal):
            return None

    def purge(self, ref: str, reason: str) -> Written:
        purged = vars(purge(self.caller, ref, reason, lambda paths: None))
        names = [field.name for field in fields(Written) if field.name in purged]
        return Written(**{name: purged[name] for name in names})


class LocalBrain:
    """The `Host` of a server without a database. It has one token, which is an admin's."""

    def __init__(self, brain: str | None) -> None:
        self._indexes: Indexes = {}
        self._answers_lock = threading.Lock()
        caller = LocalCaller(brain)
        caller.refuse_if("newer_format")
        caller.refuse_if_lost()
        self.path = caller.settings.brain
        self.token = _load_or_make_token(Path(_state_file(self.path, "token")))

    def close(self) -> None:
        while self._indexes:
            _, index = self._indexes.popitem()
            index.close()

    def check(self) -> None:
        """Do nothing: if the brain goes missing, every answer says so."""

    def authenticate(self, secret: str) -> None:
        if not hmac.compare_digest(secret.encode("utf-8", "replace"), self.token.encode()):
            raise unauthorized()

    @contextmanager
    def session(
        self, secret: str, door: str, verb: str, kind: CallerKind
    ) -> Iterator[TokenSession]:
        self.authenticate(secret)
        caller = _Caller(self.path, NOWHERE, actor_for(kind, "http", _NAME), self._indexes)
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
        yield _LocalSession(
            caller=caller, grant=Grant("admin"), me=me, answers_lock=self._answers_lock
        )


def _state_file(brain: str, name: str) -> str:
    return places.state("brains", places.key(brain), f"serve.{name}")


def _load_or_make_token(file: Path) -> str:
    """Return the server's token. It is saved, so that clients keep working after a restart."""
    with suppress(OSError):
        if saved := file.read_text().strip():
            return saved
    token = f"byh_0_{secrets.token_hex(4)}_{secrets.token_hex(24)}"
    with suppress(OSError):
        make_private_folder(file.parent)
        with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "w") as opened:
            opened.write(token)
    return token
