"""Tenants, their tokens, and the log of what each token did."""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from byheart.model.item import stamp
from byheart.model.refusal import Refusal
from byheart.model.values import did_you_mean
from byheart.stores.postgres.database import OURS, Database, Rows

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_TOKEN = re.compile(r"byh_(?P<tenant>[0-9]{1,18})_(?P<id>[0-9a-f]{8})_[0-9a-f]{48}")
_TOKEN_COLUMNS = "id, name, role, projects, created, expires, revoked"
_MOST_IDS_LOGGED = 20


@dataclass(frozen=True)
class Token:
    """The stored record of a token, which does not include its secret."""

    id: str
    name: str
    role: str
    projects: list[str] | None
    """None is every project."""
    created: datetime
    expires: datetime | None
    revoked: datetime | None

    @property
    def state(self) -> str:
        """One of "revoked", "expired" and "active"."""
        if self.revoked:
            return "revoked"
        if self.expires is not None and self.expires <= datetime.now(UTC):
            return "expired"
        return "active"

    def as_json(self) -> dict[str, Any]:
        """Return the fields and the state, with times as text."""
        fields = {
            name: stamp(value) if isinstance(value, datetime) else value
            for name, value in vars(self).items()
        }
        return fields | {"state": self.state}


def add_tenant(database: Database, name: str) -> str:
    """Create a tenant, and return its name as stored."""
    name = name.strip().lower()
    if not _NAME.fullmatch(name):
        message = f"{name[:80]!r} cannot be a tenant's name."
        raise Refusal("invalid_name", message, "Use up to 64 of a-z, 0-9, `.`, `_` and `-`.")
    with database.transaction(None, operator=True) as rows:
        added = "INSERT INTO tenants (name) VALUES (%(name)s) ON CONFLICT DO NOTHING"
        if not rows.run(added, name=name).rowcount:
            raise Refusal("name_in_use", f"There is already a tenant {name}.", "Choose another.")
    return name


def list_tenants(database: Database) -> list[dict[str, Any]]:
    """Return each tenant's name, creation time and number of operations."""
    with database.transaction(None, operator=True) as rows:
        tenants = rows.all("SELECT name, created, seq FROM tenants ORDER BY name")
    return [{"name": name, "created": stamp(at), "operations": seq} for name, at, seq in tenants]


def number_of(database: Database, name: str) -> int:
    """Return the number by which a tenant's rows are marked. Refuse an unknown name."""
    with database.transaction(None, operator=True) as rows:
        query = "SELECT tenant FROM tenants WHERE name = %(name)s"
        if row := rows.one(query, name=name.strip().lower()):
            return int(row[0])
        suggestion = did_you_mean(name, rows.column("SELECT name FROM tenants LIMIT 5000"))
    fix = f"{suggestion}`byheart admin tenant add NAME` makes one."
    raise Refusal("unknown_tenant", f"There is no tenant {name[:80]!r}.", fix)


def add_token(
    rows: Rows,
    role: str,
    name: str | None = None,
    projects: Sequence[str] = (),
    expires: datetime | None = None,
) -> tuple[str, Token]:
    """Create a token. Return its secret, which cannot be shown again, and its record."""
    id = secrets.token_hex(4)
    secret = f"byh_{rows.tenant}_{id}_{secrets.token_hex(24)}"
    row = rows.one(
        "INSERT INTO tokens (tenant, id, hash, name, role, projects, expires) VALUES"
        " (%(tenant)s, %(id)s, %(hash)s, %(name)s, %(role)s, %(projects)s, %(expires)s)"
        f" RETURNING {_TOKEN_COLUMNS}",
        id=id,
        hash=_hashed(secret),
        name=name or f"{role}-{id}",
        role=role,
        projects=list(projects) or None,
        expires=expires,
    )
    return secret, Token(*row)


def list_tokens(rows: Rows) -> list[Token]:
    """Return the tenant's tokens, oldest first."""
    query = f"SELECT {_TOKEN_COLUMNS} FROM tokens WHERE {OURS} ORDER BY created"
    return [Token(*row) for row in rows.all(query)]


def revoke_token(rows: Rows, id_or_secret: str) -> Token:
    """Revoke a token, and return its record."""
    secret = _TOKEN.fullmatch(id_or_secret.strip())
    row = rows.one(
        f"UPDATE tokens SET revoked = coalesce(revoked, now()) WHERE {OURS} AND id = %(id)s"
        f" RETURNING {_TOKEN_COLUMNS}",
        id=secret["id"] if secret else id_or_secret.strip(),
    )
    if not row:
        fix = "`byheart admin token list` gives the ids."
        raise Refusal("unknown_token", "This tenant has no such token.", fix)
    return Token(*row)


def claimed_tenant(secret: str) -> int | None:
    """Return the tenant number in a secret, or None if it is malformed. Nothing is verified."""
    match = _TOKEN.fullmatch(secret)
    return int(match["tenant"]) if match else None


def token_for(rows: Rows, secret: str) -> tuple[Token, str] | None:
    """Return the token with this secret, whatever its state, and its tenant's name; or None."""
    row = rows.one(
        f"SELECT hash, (SELECT name FROM tenants WHERE {OURS}), {_TOKEN_COLUMNS}"
        f" FROM tokens WHERE {OURS} AND id = %(id)s",
        id=secret.split("_")[2],
    )
    if not row:
        return None
    stored_hash, tenant_name, *token_fields = row
    if not hmac.compare_digest(stored_hash, _hashed(secret)):
        return None
    return Token(*token_fields), tenant_name


def _hashed(secret: str) -> str:
    """Return a secret's SHA-256. Its 192 random bits need no salt and no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


def log_access(
    rows: Rows, token: Token, door: str, verb: str, ids: Sequence[str], outcome: str
) -> None:
    """Record one request in the tenant's access log."""
    rows.run(
        "INSERT INTO accesses (tenant, token, name, door, verb, ids, outcome) VALUES"
        " (%(tenant)s, %(token)s, %(name)s, %(door)s, %(verb)s, %(ids)s, %(outcome)s)",
        token=token.id,
        name=token.name,
        door=door,
        verb=verb[:100],
        ids=list(dict.fromkeys(ids))[:_MOST_IDS_LOGGED],
        outcome=outcome,
    )


def accesses(
    rows: Rows,
    limit: int,
    *,
    before: int | None = None,
    token: str | None = None,
    verb: str | None = None,
    id: str | None = None,
    since: datetime | None = None,
) -> list[dict[str, Any]]:
    """Return entries of the access log, newest first.

    `token` is a token's id or name, and `id` is an item's.
    """
    filters = {
        "n < %(before)s": before,
        "%(token)s IN (token, name)": token,
        "verb = %(verb)s": verb,
        "%(id)s = ANY(ids)": id,
        "at >= %(since)s": since,
    }
    where = " AND ".join([OURS, *(sql for sql, value in filters.items() if value is not None)])
    names = ("n", "at", "token", "name", "door", "verb", "ids", "outcome")
    logged = rows.all(
        f"SELECT {', '.join(names)} FROM accesses WHERE {where} ORDER BY n DESC LIMIT {int(limit)}",
        before=before,
        token=token,
        verb=verb,
        id=id,
        since=since,
    )
    entries = [dict(zip(names, row, strict=True)) for row in logged]
    return [entry | {"at": stamp(entry["at"])} for entry in entries]
