"""Tenants on PostgreSQL. A visit is one transaction, which holds its line of the access log."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from byheart import __version__
from byheart.core.access import Grant
from byheart.core.hosted import HostedCaller
from byheart.core.results import Written
from byheart.core.write import as_owner
from byheart.machine.disk import Unseen
from byheart.model import layout
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Failure, refuse_if_any
from byheart.model.scope import slug
from byheart.server.http.embedder import Embedder
from byheart.server.http.session import (
    CallerKind,
    Me,
    TokenSession,
    actor_for,
    key_reused,
    unauthorized,
)
from byheart.stores.feed import Feed
from byheart.stores.postgres import feed, purging, tenants
from byheart.stores.postgres.database import OURS, Database, Rows
from byheart.stores.postgres.store import PostgresStore
from byheart.stores.postgres.tenants import Token
from byheart.verbs import gate


@dataclass(kw_only=True)
class _TokenSession(TokenSession):
    caller: HostedCaller

    def work_in(self, project: str) -> None:
        self.caller.here = project

    def once(self, key: str, request: str, act: Callable[[], Json]) -> tuple[Json, bool]:
        store = self.tenant()
        store.lock()  # A retry that overtakes the first try waits here, and then finds its answer.
        query = f"SELECT request, answer FROM answers WHERE {OURS} AND key = %(key)s"
        if known := store.rows.one(query, key=key):
            if known[0] != request:
                raise key_reused()
            return known[1], True
        answer = act()
        store.rows.run(
            "INSERT INTO answers VALUES (%(tenant)s, %(key)s, %(request)s, %(answer)s::json)",
            key=key,
            request=request,
            answer=json.dumps(answer),
        )
        return answer, False

    def changes(self, cursor: str | None, limit: int) -> Feed:
        return feed.changes(self.tenant(), cursor, limit)

    def purge(self, ref: str, reason: str) -> Written:
        caller, store = self.caller, self.tenant()
        as_owner(caller, "purge an item")
        id = layout.id_in(ref)
        with store.writing():
            refuse_if_any(list(gate.of_reason(store, reason, caller.actor, caller.project)))
            done = purging.purge(store, id, reason, caller.actor, datetime.now(UTC))
        self.ids.clear()
        return Written(
            id=done.id,
            kind=done.kind,
            op=done.op,
            seq=done.seq,
            path="",
            status="stored",
            brain=store.name,
            effect="Its history is gone too, and replicas drop it when they next refresh.",
            notes=(
                "The database's backups, its write-ahead log and pages not yet vacuumed may still "
                "hold it. If it was a secret, change the secret.",
            ),
        )

    def tenant(self) -> PostgresStore:
        return self.caller.store


class Tenants:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._embedder = Embedder(database)

    def close(self) -> None:
        self._embedder.stop()
        self._database.close()

    def check(self) -> None:
        self._database.check()

    def authenticate(self, secret: str) -> None:
        with self._database.transaction(_claimed(secret)) as rows:
            _refuse_unless_active(_known(rows, secret)[0])

    @contextmanager
    def visit(
        self, secret: str, door: str, verb: str, manner: CallerKind
    ) -> Iterator[TokenSession]:
        number, token, visit = _claimed(secret), None, None
        try:
            with self._database.transaction(number) as rows, Unseen():
                token, tenant = _known(rows, secret)
                _refuse_unless_active(token)
                visit = _visit(rows, token, tenant, manner)
                yield visit
                applied = visit.tenant().applied
                outcome = "proposed" if applied and applied[-1].verb == "propose" else "stored"
                ids = [*visit.ids, *(operation.id for operation in applied)]
                tenants.log_access(rows, token, door, verb, ids, outcome if applied else "answered")
                visit.caller.uses.save()
        except ByheartError as error:
            if token and error.code != "unavailable":
                with suppress(Failure), self._database.transaction(number) as rows:
                    ids = visit.ids if visit else []
                    tenants.log_access(rows, token, door, verb, ids, error.code)
            raise
        if visit.tenant().is_locked:
            self._embedder.wake(number)


def _claimed(secret: str) -> int:
    if not (number := tenants.claimed_tenant(secret)):
        raise unauthorized()
    return number


def _known(rows: Rows, secret: str) -> tuple[Token, str]:
    if not (found := tenants.token_for(rows, secret)):
        raise unauthorized()
    return found


def _refuse_unless_active(token: Token) -> None:
    if token.state != "active":
        raise unauthorized(f"The token {'has been revoked' if token.revoked else 'has expired'}.")


def _visit(rows: Rows, token: Token, tenant: str, manner: CallerKind) -> _TokenSession:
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
    caller = HostedCaller(store, grant, actor_for(manner, token.name, token.id))
    return _TokenSession(caller=caller, grant=grant, me=me)
