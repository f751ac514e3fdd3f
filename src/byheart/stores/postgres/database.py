"""Connect to PostgreSQL, and open transactions that can see only one tenant's rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from byheart.model.refusal import Failure, Refusal
from byheart.stores.postgres.migrating import migrate, migrations

OURS = "tenant = %(tenant)s"
"""SQL for the rows of the transaction's tenant."""
SEEN = f"{OURS} AND (%(allowed)s::text[] IS NULL OR projects <@ %(allowed)s::text[])"
"""SQL for those of them that are in the projects that the token may see."""

_SECONDS_TO_CONNECT = 5
_ROWS_AT_ONCE = 5000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_PLANNING = {
    # Plans are shared by tenants, and one that suits the largest must not scan it for the rest.
    "enable_seqscan": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
    "lock_timeout": "60s",
    # A server that vanishes must not keep its tenant locked.
    "idle_in_transaction_session_timeout": "5min",
}
# Every setting lasts for one transaction, as a pooler may give the next to another connection.
_BEGIN = (
    "SELECT (SELECT coalesce(max(version), 0) FROM byheart.migrations),"
    " has_schema_privilege(%(role)s::text::name, 'byheart', 'USAGE'),"
    " set_config('role', %(role)s, true), set_config('search_path', 'byheart', true),"
    " set_config('byheart.tenant', %(tenant)s, true),"
    " set_config('byheart.operator', %(operator)s, true), "
    + ", ".join(f"set_config('{name}', '{value}', true)" for name, value in _PLANNING.items())
)


class Rows:
    """One transaction. Queries take their values by name, and are given `tenant` and `allowed`."""

    def __init__(self, connection: psycopg.Connection, tenant: int | None) -> None:
        self.connection = connection
        self.tenant = tenant
        self.allowed: list[str] | None = None
        """The slugs of the projects that may be seen, with '' for global. None is all of them."""

    def run(self, query: str, **values: object) -> psycopg.Cursor:
        """Run a query, and return its cursor."""
        storable = {name: _storable(value) for name, value in values.items()}
        return self.connection.execute(
            query, {"tenant": self.tenant, "allowed": self.allowed, **storable}
        )

    def all(self, query: str, **values: object) -> list[Any]:
        """Run a query, and return all its rows."""
        return self.run(query, **values).fetchall()

    def one(self, query: str, **values: object) -> Any:
        """Run a query, and return its first row or None."""
        return self.run(query, **values).fetchone()

    def column(self, query: str, **values: object) -> list[Any]:
        """Run a query, and return its first column."""
        return [row[0] for row in self.run(query, **values)]

    def insert(self, table: str, rows: Iterable[Mapping[str, object]], conflict: str = "") -> None:
        """Insert rows, all with the same keys. `conflict` is an ON CONFLICT clause."""
        listed = list(rows)
        columns = ", ".join(listed[0]) if listed else ""
        for start in range(0, len(listed), _ROWS_AT_ONCE):
            batch = listed[start : start + _ROWS_AT_ONCE]
            self.run(
                f"INSERT INTO {table} (tenant, {columns}) SELECT %(tenant)s, {columns}"
                f" FROM json_populate_recordset(NULL::{table}, %(rows)s::json) {conflict}",
                rows=_as_json(batch),
            )


def _storable(value: Any) -> Any:
    """Replace NULs and lone surrogates, which PostgreSQL's text cannot hold. Bytes are kept."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    return [_storable(part) for part in value] if isinstance(value, list | tuple) else value


def _as_json(rows: list[Mapping[str, object]]) -> str:
    """Return rows as JSON that PostgreSQL accepts, with bytes in its hex form."""

    def dump(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, default=lambda data: f"\\x{data.hex()}")

    text = dump(rows)
    if "\\u0000" not in text:
        return text
    return dump([{name: _storable(value) for name, value in row.items()} for row in rows])


def _is_behind_pooler(connection: psycopg.Connection) -> bool:
    """Return whether a connection goes through a pooler, such as PgBouncer.

    A pooler shows itself by announcing a process id of its own making.
    """
    [(process_id,)] = connection.execute("SELECT pg_backend_pid()")
    return bool(process_id != connection.info.backend_pid)


def _changed_by_restore(cause: str) -> Failure:
    """Return the failure for a database that is no longer as this server set it up."""
    fix = "If it is being restored, try again afterwards. If that lasts, restart this server."
    return Failure("unavailable", f"The database {cause}.", fix)


class Database:
    """A pool of connections. Creating one brings the database's schema up to date."""

    def __init__(self, url: str, connections: int = 1) -> None:
        options: dict[str, Any] = {
            "connect_timeout": _SECONDS_TO_CONNECT,
            "client_encoding": "UTF8",
        }
        try:
            psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.ProgrammingError:  # Its message would quote the password.
            fix = "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
            raise Refusal("invalid_database", "That is not a PostgreSQL URL.", fix) from None
        try:
            with psycopg.connect(url, autocommit=True, **options) as connection:
                # Prepared statements live in one of PostgreSQL's processes, and a pooler moves
                # between those. Ask only here: at a busy pooler, the question waits its turn.
                if _is_behind_pooler(connection):
                    connection.prepare_threshold = options["prepare_threshold"] = None
                if connection.info.parameter_status("server_encoding") != "UTF8":
                    fix = (
                        "Make one with `CREATE DATABASE byheart ENCODING UTF8 TEMPLATE template0`."
                    )
                    raise Refusal("invalid_database", "The database is not in UTF-8.", fix)
                self._role = migrate(connection)
        except psycopg.OperationalError as error:
            message = f"The database cannot be reached: {' '.join(str(error).split())}"
            raise Failure("unavailable", message, "Start it, or correct the URL.") from None
        self._version = len(migrations())
        self._pool = ConnectionPool(
            url,
            kwargs=options,
            min_size=1,
            max_size=connections,
            timeout=_SECONDS_TO_CONNECT,
            # The pool's waits double, so it starts afresh rather than sleep through a restart.
            reconnect_timeout=1,
            reconnect_failed=lambda pool: pool.check(),
            open=True,
        )

    def close(self) -> None:
        """Close every connection."""
        self._pool.close()

    @contextmanager
    def transaction(self, tenant: int | None, *, operator: bool = False) -> Iterator[Rows]:
        """Open a transaction for a tenant, which commits unless an exception ends it.

        An `operator` also sees the list of tenants.
        """
        settings = {
            "role": self._role,
            "tenant": str(tenant or ""),
            "operator": "on" if operator else "",
        }
        try:
            with self._connection(settings) as connection:
                yield Rows(connection, tenant)
        except psycopg.OperationalError as error:
            raise Failure(
                "unavailable",
                "The server's database did not answer.",
                "Try again shortly. A write that has an Idempotency-Key is safe to repeat.",
            ) from error

    @contextmanager
    def _connection(self, settings: Mapping[str, str]) -> Iterator[psycopg.Connection]:
        """Yield a connection with these settings, skipping any that a restart has killed."""
        for attempts_left in reversed(range(self._pool.max_size + 1)):
            with self._pool.connection() as connection:
                try:
                    [(version, has_access, *_)] = connection.execute(_BEGIN, settings)
                except psycopg.OperationalError:
                    if attempts_left and connection.broken:
                        continue
                    raise
                except psycopg.errors.UndefinedTable:
                    raise _changed_by_restore("has lost byheart's tables") from None
                except psycopg.errors.InsufficientPrivilege:
                    raise _changed_by_restore("has lost its privileges") from None
                if not has_access:
                    raise _changed_by_restore("has lost its privileges")
                if version < self._version:
                    raise _changed_by_restore("has the schema of an earlier release")
                if version > self._version:
                    message = "A later release has changed the database's schema."
                    raise Failure("newer_format", message, "Upgrade this server.")
                yield connection
                return

    def check(self) -> None:
        """Raise unless the database answers, with the schema that this release knows."""
        with self.transaction(None):
            pass
