"""Tenants in PostgreSQL. A session is one transaction, which includes its access log line."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from byheart import __version__
from byheart.core.access import Grant
from byheart.core.hosted import HostedCaller
from byheart.core.results import Written
from byheart.core.write import as_owner
from byheart.model import layout
from byheart.model.changes import Operation
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Failure, Refusal, refuse_if_any
from byheart.model.scope import slug
from byheart.server.http.embedder import Embedder
from byheart.server.http.host import CallerKind, actor_for, key_reused, unauthorized
from byheart.server.http.trimmer import Trimmer
from byheart.server.operations.session import AccessQuery, KeyedAnswer, Me, TokenSession
from byheart.stores import bundle
from byheart.stores.feed import Feed
from byheart.stores.postgres import feed, moving, purging, tenants
from byheart.stores.postgres.database import OURS, Database, Rows
from byheart.stores.postgres.store import PostgresStore
from byheart.stores.postgres.tenants import Token
from byheart.verbs import gate


@dataclass(kw_only=True)
class _TenantSession(TokenSession):
    """A session with a tenant in the database."""

    caller: HostedCaller

    def work_in(self, project: str) -> None:
        self.caller.here = project

    def once(self, key: str, digest: str, write: Callable[[], Json]) -> KeyedAnswer:
        store = self.caller.store
        store.lock()  # A retry that overtakes the first try waits here, and then finds its answer.
        query = f"SELECT request, answer FROM answers WHERE {OURS} AND key = %(key)s"
        if row := store.rows.one(query, key=key):
            first_digest, first_answer = row
            if first_digest != digest:
                raise key_reused()
            return KeyedAnswer(first_answer, is_replay=True)
        answer = write()
        store.rows.run(
            "INSERT INTO answers VALUES (%(tenant)s, %(key)s, %(request)s, %(answer)s::json)",
            key=key,
            request=digest,
            answer=json.dumps(answer),
        )
        return KeyedAnswer(answer, is_replay=False)

    def changes(self, cursor: str | None, limit: int) -> Feed:
        return feed.changes(self.caller.store, cursor, limit)

    def purge(self, ref: str, reason: str) -> Written:
        caller, store = self.caller, self.caller.store
        as_owner(caller, "purge an item")
        id = layout.id_in(ref)
        with store.writing():
            refuse_if_any(list(gate.of_reason(store, reason, caller.actor, caller.project)))
            purged = purging.purge(store, id, reason, caller.actor, datetime.now(UTC))
        self.ids.clear()
        return Written(
            id=purged.id,
            kind=purged.kind,
            op=purged.op,
            seq=purged.seq,
            path="",
            status="stored",
            brain=store.name,
            effect="Its history is gone too, and members' copies drop it at their next refresh.",
            notes=(
                "The database's backups, its write-ahead log and pages not yet vacuumed may still "
                "hold it. If it was a secret, change the secret.",
            ),
        )

    def accesses(self, query: AccessQuery) -> list[Json]:
        return tenants.accesses(self.caller.store.rows, **vars(query))

    def pack(self) -> bytes:
        return bundle.pack(moving.take_out(self.caller.store))

    def keep_part(self, upload: str, part: int, data: bytes) -> None:
        _check_range("part", part, 0, moving.MOST_PARTS - 1)
        moving.keep_part(self.caller.store.rows, upload, part, data)

    def unpack(self, upload: str, parts: int) -> Json:
        _check_range("parts", parts, 1, moving.MOST_PARTS)
        uploaded = moving.uploaded(self.caller.store.rows, upload, parts)
        operations = moving.bring_in(self.caller.store, uploaded, self.me.name)
        return {"files": len(uploaded.files), "operations": operations}


def _check_range(name: str, number: int, lowest: int, highest: int) -> None:
    if not lowest <= number <= highest:
        fix = f"Send it as a number from {lowest} to {highest}."
        raise Refusal("invalid_query", f"`{name}` is missing or out of range.", fix)


class Tenants:
    """The `Host` of a server with a database."""

    def __init__(self, database: Database, retention_days: int = 0) -> None:
        """`retention_days` is how long log lines and idempotency keys are kept. 0 is for ever."""
        self._database = database
        self._embedder = Embedder(database)
        self._trimmer = Trimmer(database, retention_days) if retention_days else None

    def close(self) -> None:
        self._embedder.stop()
        if self._trimmer:
            self._trimmer.stop()
        self._database.close()

    def check(self) -> None:
        self._database.check()

    def authenticate(self, secret: str) -> None:
        with self._database.transaction(_tenant_number(secret)) as rows:
            token, _ = _token_and_tenant(rows, secret)
            _refuse_unless_active(token)

    @contextmanager
    def session(
        self, secret: str, door: str, verb: str, kind: CallerKind
    ) -> Iterator[TokenSession]:
        number = _tenant_number(secret)
        token = session = None
        try:
            with self._database.transaction(number) as rows:
                token, tenant = _token_and_tenant(rows, secret)
                _refuse_unless_active(token)
                session = _open_session(rows, token, tenant, kind)
                yield session
                applied = session.caller.store.applied
                ids = [*session.ids, *(operation.id for operation in applied)]
                tenants.log_access(rows, token, door, verb, ids, _outcome(applied))
                session.caller.uses.save()
        except ByheartError as error:
            # The session was rolled back, so its access log line needs a transaction of its own.
            if token and error.code != "unavailable":
                with suppress(Failure), self._database.transaction(number) as rows:
                    ids = session.ids if session else []
                    tenants.log_access(rows, token, door, verb, ids, error.code)
            raise
        if session.caller.store.is_locked:
            self._embedder.wake(number)


def _outcome(applied: Sequence[Operation]) -> str:
    """Return the access log's word for a request that succeeded with these writes."""
    if not applied:
        return "answered"
    return "proposed" if applied[-1].verb == "propose" else "stored"


def _tenant_number(secret: str) -> int:
    """Return the number of the tenant that a secret claims to belong to."""
    number = tenants.claimed_tenant(secret)
    if not number:
        raise unauthorized()
    return number


def _token_and_tenant(rows: Rows, secret: str) -> tuple[Token, str]:
    """Return the token that has this secret, and the name of its tenant."""
    token_and_tenant = tenants.token_for(rows, secret)
    if not token_and_tenant:
        raise unauthorized()
    return token_and_tenant


def _refuse_unless_active(token: Token) -> None:
    if token.state != "active":
        raise unauthorized(f"The token {'has been revoked' if token.revoked else 'has expired'}.")


def _open_session(rows: Rows, token: Token, tenant: str, kind: CallerKind) -> _TenantSession:
    projects = None if token.projects is None else {slug(name): name for name in token.projects}
    grant = Grant(token.role, projects)
    store = PostgresStore(rows, grant, projects)
    me = Me(
        tenant=tenant,
        role=token.role,
        projects=token.projects,
        token=token.id,
        name=token.name,
        expires=token.as_json()["expires"],
        version=__version__,
    )
    caller = HostedCaller(store, grant, actor_for(kind, token.name, token.id))
    return _TenantSession(caller=caller, grant=grant, me=me)
