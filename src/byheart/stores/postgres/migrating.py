"""Bring a database up to this release's schema, however many servers start at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files

from psycopg import Connection, errors, sql

from byheart.model.refusal import Refusal

ROLE = "byheart_tenant"
"""Does the tenants' work where the URL's own role could bypass row-level security."""

_LOCK = int.from_bytes(b"byheart", "big")
_OLDEST_PGVECTOR = (0, 7)


def migrations() -> list[str]:
    """Return the SQL scripts in order. The schema's version is how many have been run."""
    scripts = (files(__package__) / "migrations").iterdir()
    return [script.read_text("utf-8") for script in sorted(scripts, key=lambda entry: entry.name)]


def migrate(connection: Connection) -> str:
    """Migrate the schema, and return the role for tenants' transactions."""
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        fix = "Connect as its owner, once a superuser has run `CREATE EXTENSION vector` in it."
        with _refusing_if_denied(fix):
            schema = _ensure_pgvector(connection)
            connection.execute("SELECT set_config('search_path', %s, true)", [f"byheart, {schema}"])
            changed = _run_scripts(connection)
            return _tenant_role(connection, changed)


@contextmanager
def _refusing_if_denied(fix: str) -> Iterator[None]:
    """Turn PostgreSQL's "permission denied" into a refusal with this fix."""
    try:
        yield
    except errors.InsufficientPrivilege as error:
        message = f"The database cannot be set up: {error.diag.message_primary}."
        raise Refusal("database_privileges", message, fix) from None


def _ensure_pgvector(connection: Connection) -> str:
    """Install the pgvector extension if need be, and return the schema that it is in."""
    installed = (
        "SELECT extnamespace::regnamespace::text, extversion,"
        " has_schema_privilege(extnamespace, 'USAGE') FROM pg_extension WHERE extname = 'vector'"
    )
    extension = connection.execute(installed).fetchone()
    if not extension:
        available = "SELECT FROM pg_available_extensions WHERE name = 'vector'"
        if connection.execute(available).rowcount:
            connection.execute("CREATE EXTENSION vector")
            extension = connection.execute(installed).fetchone()
    if not extension or tuple(map(int, extension[1].split(".")[:2])) < _OLDEST_PGVECTOR:
        message = "This PostgreSQL does not have pgvector 0.7 or later."
        raise Refusal("no_pgvector", message, "Install pgvector on the database's machine.")
    schema, _, may_use = extension
    if not may_use:
        message = f"pgvector is in the schema {schema}, which this role may not use."
        [(role,)] = connection.execute("SELECT quote_ident(current_user)")
        fix = f"Have its owner run `GRANT USAGE ON SCHEMA {schema} TO {role}`."
        raise Refusal("database_privileges", message, fix)
    return str(schema)


def _run_scripts(connection: Connection) -> bool:
    """Run the migrations that this database lacks, and return whether there were any."""
    if connection.execute("SELECT WHERE to_regclass('byheart.migrations') IS NULL").rowcount:
        connection.execute(
            "CREATE SCHEMA IF NOT EXISTS byheart;"
            "CREATE TABLE byheart.migrations (version integer PRIMARY KEY, at timestamptz NOT NULL)"
        )
    [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM migrations")
    scripts = migrations()
    if version > len(scripts):
        message = f"The database has schema version {version}; this reads {len(scripts)}."
        raise Refusal("newer_format", message, "Upgrade byheart.")
    for number, script in enumerate(scripts[version:], version + 1):
        connection.execute(script)
        connection.execute("INSERT INTO migrations VALUES (%s, now())", [number])
    return bool(version < len(scripts))


def _tenant_role(connection: Connection, schema_changed: bool) -> str:
    """Return a role that row-level security applies to, creating one if this one bypasses it."""

    def bypasses(role: str) -> bool | None:
        """Return whether a role bypasses row-level security, or None if it does not exist."""
        query = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = %s"
        row = connection.execute(query, [role]).fetchone()
        return bool(row[0]) if row else None

    current_role = str(connection.execute("SELECT current_user").fetchall()[0][0])
    if not bypasses(current_role):
        return current_role
    grant = f"GRANT {ROLE} TO {sql.Identifier(current_role).as_string(connection)}"
    if bypasses(ROLE) is None:
        create = f"CREATE ROLE {ROLE} NOLOGIN"
        with (
            _refusing_if_denied(f"Have an administrator run `{create}; {grant}`."),
            # Roles belong to the cluster, so a server on another database may get there first.
            suppress(errors.DuplicateObject, errors.UniqueViolation),
            connection.transaction(),
        ):
            connection.execute(create)
    if bypasses(ROLE):
        message = f"The role {ROLE} can bypass row-level security, which keeps tenants apart."
        fix = f"Run `ALTER ROLE {ROLE} NOSUPERUSER NOBYPASSRLS`."
        raise Refusal("database_privileges", message, fix)
    privileges = "SELECT pg_has_role(%s, 'SET'), has_table_privilege(%s, 'byheart.files', 'DELETE')"
    if connection.info.server_version < 160_000:
        privileges = privileges.replace("SET", "MEMBER")
    may_become, may_work = connection.execute(privileges, [ROLE, ROLE]).fetchall()[0]
    if not may_become:
        with _refusing_if_denied(f"Have an administrator run `{grant}`."):
            connection.execute(grant)
    if schema_changed or not may_work:
        connection.execute(
            f"GRANT USAGE ON SCHEMA byheart TO {ROLE};"
            f"GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA byheart TO {ROLE};"
            f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA byheart TO {ROLE};"
            f"REVOKE INSERT, UPDATE, DELETE ON byheart.migrations FROM {ROLE}"
        )
    return ROLE
