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
_TOKEN = re.compile(r"byh_([0-9]{1,18})_([0-9a-f]{8})_[0-9a-f]{48}")
_TOKEN_COLUMNS = "id, name, role, projects, created, expires, revoked"
_MOST_IDS_LOGGED = 20


@dataclass(frozen=True)
class Token:
    """What is kept of one. The secret is not."""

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
        expired = self.expires is not None and self.expires <= datetime.now(UTC)
        return "revoked" if self.revoked else "expired" if expired else "active"

    def as_json(self) -> dict[str, Any]:
        plain = {k: stamp(v) if isinstance(v, datetime) else v for k, v in vars(self).items()}
        return plain | {"state": self.state}


def add_tenant(database: Database, name: str) -> str:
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
    with database.transaction(None, operator=True) as rows:
        found = rows.all("SELECT name, created, seq FROM tenants ORDER BY name")
    return [{"name": name, "created": stamp(at), "operations": seq} for name, at, seq in found]


def number_of(database: Database, name: str) -> int:
    with database.transaction(None, operator=True) as rows:
        query = "SELECT tenant FROM tenants WHERE name = %(name)s"
        if found := rows.one(query, name=name.strip().lower()):
            return int(found[0])
        close = did_you_mean(name, rows.column("SELECT name FROM tenants LIMIT 5000"))
    fix = f"{close}`byheart admin tenant add NAME` makes one."
    raise Refusal("unknown_tenant", f"There is no tenant {name[:80]!r}.", fix)


def add_token(
    rows: Rows,
    role: str,
    name: str | None = None,
    projects: Sequence[str] = (),
    expires: datetime | None = None,
) -> tuple[str, Token]:
    """The secret, which is never seen again, and its record."""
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
    query = f"SELECT {_TOKEN_COLUMNS} FROM tokens WHERE {OURS} ORDER BY created"
    return [Token(*row) for row in rows.all(query)]


def revoke_token(rows: Rows, id_or_secret: str) -> Token:
    whole = _TOKEN.fullmatch(id_or_secret.strip())
    row = rows.one(
        f"UPDATE tokens SET revoked = coalesce(revoked, now()) WHERE {OURS} AND id = %(id)s"
        f" RETURNING {_TOKEN_COLUMNS}",
        id=whole[2] if whole else id_or_secret.strip(),
    )
    if not row:
        fix = "`byheart admin token list` gives the ids."
        raise Refusal("unknown_token", "This tenant has no such token.", fix)
    return Token(*row)


def claimed_tenant(secret: str) -> int | None:
    """The tenant that a token says it is of, and so the only one in which it is looked up."""
    match = _TOKEN.fullmatch(secret)
    return int(match[1]) if match else None


def token_for(rows: Rows, secret: str) -> tuple[Token, str] | None:
    """The token, whatever its state, and its tenant's name."""
    row = rows.one(
        f"SELECT hash, (SELECT name FROM tenants WHERE {OURS}), {_TOKEN_COLUMNS}"
        f" FROM tokens WHERE {OURS} AND id = %(id)s",
        id=secret.split("_")[2],
    )
    return (
        (Token(*row[2:]), row[1]) if row and hmac.compare_digest(row[0], _hashed(secret)) else None
    )


def _hashed(secret: str) -> str:
    """192 random bits need no salt and no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


def log_access(
    rows: Rows, token: Token, door: str, verb: str, ids: Sequence[str], outcome: str
) -> None:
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
    """Newest first. `token` is an id or a name, and `id` an item's."""
    tests = {
        "n < %(before)s": before,
        "%(token)s IN (token, name)": token,
        "verb = %(verb)s": verb,
        "%(id)s = ANY(ids)": id,
        "at >= %(since)s": since,
    }
    where = " AND ".join([OURS, *(test for test, value in tests.items() if value is not None)])
    names = ("n", "at", "token", "name", "door", "verb", "ids", "outcome")
    found = rows.all(
        f"SELECT {', '.join(names)} FROM accesses WHERE {where} ORDER BY n DESC LIMIT {int(limit)}",
        before=before,
        token=token,
        verb=verb,
        id=id,
        since=since,
    )
    return [dict(zip(names, row, strict=True)) | {"at": stamp(row[1])} for row in found]
