"""`admin`: a server's tenants and tokens. It talks to the database, and needs no server."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from byheart.cli.command import Output, Run, bold, columns, dim, verb
from byheart.cli.serve import database_option, need_extra
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.stores.postgres.database import Database, Rows

_ROLES = ("reader", "proposer", "writer", "admin")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_CHANGES_ACCESS = "changes who can use a team's server"

tenant_option = click.option(
    "--tenant", required=True, metavar="NAME", help="The tenant to act on."
)


@click.group(
    epilog="\b\nExamples:\n  byheart admin tenant add acme\n"
    "  byheart admin token add --tenant acme --role writer --name sam"
)
def admin() -> None:
    """Manage a server's tenants and tokens, and read its access log."""


@admin.group()
def tenant() -> None:
    """Add and list tenants. A tenant is one team's brain."""


@admin.group()
def token() -> None:
    """Manage tokens. Each gives a person or agent access to one tenant."""


def _open_database(url: str | None) -> closing[Database]:
    need_extra()
    from byheart.stores.postgres.database import Database

    if not url:
        fix = "Add --database URL, or set BYHEART_DATABASE_URL."
        raise Refusal("needs_database", "`admin` needs the server's database.", fix)
    return closing(Database(url))


@contextmanager
def _tenant_transaction(url: str | None, name: str) -> Iterator[Rows]:
    with _open_database(url) as database:
        from byheart.stores.postgres import tenants

        with database.transaction(tenants.number_of(database, name)) as rows:
            yield rows


def _parse_time(option: str, text: str, ahead: bool) -> datetime:
    """Parse a date, or a duration such as `2d`: from now if `ahead`, and otherwise ago."""
    from byheart.model.item import instant

    try:
        if match := re.fullmatch(r"(\d{1,6}) ?([smhd])", text.strip().lower()):
            seconds = int(match[1]) * _SECONDS[match[2]]
            return datetime.now(UTC) + timedelta(seconds=seconds if ahead else -seconds)
        return instant(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        fix = "Write it as 90d, 12h or 2027-03-31."
        raise Refusal("invalid_duration", f"{option} cannot be {text[:40]!r}.", fix) from None


@verb("admin tenant add acme", name="add", asks=_CHANGES_ACCESS)
@click.argument("name")
@database_option
def add_tenant(run: Run, name: str, database: str | None) -> Output:
    """Make a tenant, with an empty brain."""
    with _open_database(database) as opened:
        from byheart.stores.postgres import tenants

        name = tenants.add_tenant(opened, name)
    hint = dim(f"Next: byheart admin token add --tenant {name} --role admin")
    return Output({"tenant": name}, lambda _: [f"Added the tenant {bold(name)}.", hint])


@verb("admin tenant list", name="list")
@database_option
def list_tenants(run: Run, database: str | None) -> Output:
    """List the tenants."""
    with _open_database(database) as opened:
        from byheart.stores.postgres import tenants

        summaries = tenants.list_tenants(opened)
    rows = [
        (bold(t["name"]), count(t["operations"], "operation"), dim(t["created"])) for t in summaries
    ]
    return Output(
        {"tenants": summaries}, lambda _: columns(rows) if rows else ["There are none yet."]
    )


@verb(
    "admin token add --tenant acme --role admin --name sam",
    "admin token add --tenant acme --role proposer --name ci --project shop --expires 90d",
    name="add",
    asks=_CHANGES_ACCESS,
)
@tenant_option
@click.option("--role", required=True, type=click.Choice(_ROLES, case_sensitive=False))
@click.option("--name", help="Who holds it, as the log will say.")
@click.option("--project", "projects", multiple=True, metavar="NAME", help="Limit it to these.")
@click.option("--expires", metavar="WHEN", help="A date, or a time from now such as 90d.")
@database_option
def add_token(
    run: Run,
    tenant: str,
    role: str,
    name: str | None,
    projects: tuple[str, ...],
    expires: str | None,
    database: str | None,
) -> Output:
    """Make a token. It is shown this once, and only its hash is kept.

    A reader reads. A proposer's writes wait as proposals. A writer changes the items of projects.
    Only an admin changes what is global.
    """
    from dataclasses import replace

    from byheart.model.item import FIELDS
    from byheart.model.scope import GLOBAL, slug
    from byheart.model.values import clean

    names = [str(clean(FIELDS["project"], project) or GLOBAL) for project in projects]
    if GLOBAL in map(slug, names):
        fix = "Name a project. Every token reads what is global."
        raise Refusal("invalid_scope", "A token cannot be limited to `global`.", fix)
    name = str(clean(replace(FIELDS["project"], name="name"), name) or "")
    until = None if expires is None else _parse_time("--expires", expires, ahead=True)
    if until and until <= datetime.now(UTC):
        raise Refusal("invalid_duration", "That token would have expired.", "Give a later time.")
    with _tenant_transaction(database, tenant) as rows:
        from byheart.stores.postgres import tenants

        secret, new_token = tenants.add_token(rows, role, name, names, until)

    def lines(data: Json) -> Iterator[str]:
        yield secret
        about = f"{data['name']}, {role} of {tenant}, id {new_token.id}. It is not shown again."
        click.echo(dim(about), err=True)

    return Output({"token": secret, "tenant": tenant.strip().lower(), **new_token.as_json()}, lines)


@verb("admin token list --tenant acme", name="list")
@tenant_option
@database_option
def list_tokens(run: Run, tenant: str, database: str | None) -> Output:
    """List a tenant's tokens, without their secrets."""
    with _tenant_transaction(database, tenant) as rows:
        from byheart.stores.postgres import tenants

        return Output({"tokens": [t.as_json() for t in tenants.list_tokens(rows)]}, _token_lines)


def _token_lines(data: Json) -> Iterator[str]:
    rows = []
    for entry in data["tokens"]:
        projects = ", ".join(entry["projects"] or ["all projects"])
        will_expire = entry["state"] == "active" and entry["expires"]
        state = f"until {entry['expires']}" if will_expire else entry["state"]
        rows.append((bold(entry["id"]), entry["name"], entry["role"], projects, dim(state)))
    yield from (columns(rows) if rows else ["There are none yet."])


@verb("admin token revoke 3f9c01ab --tenant acme", name="revoke", asks=_CHANGES_ACCESS)
@click.argument("id")
@tenant_option
@database_option
def revoke_token(run: Run, id: str, tenant: str, database: str | None) -> Output:
    """Revoke a token at once, on every server. ID is its id, or the token itself."""
    with _tenant_transaction(database, tenant) as rows:
        from byheart.stores.postgres import tenants

        revoked = tenants.revoke_token(rows, id)
    return Output(revoked.as_json(), lambda data: [f"Revoked {bold(data['id'])}, {data['name']}."])


@verb("admin log --tenant acme --token sam --since 2d", name="log")
@tenant_option
@click.option("--token", metavar="ID|NAME", help="Only this token's.")
@click.option("--verb", "of_verb", metavar="VERB", help="Only this route's or tool's.")
@click.option("--id", help="Only those that concerned this item.")
@click.option("--since", metavar="WHEN", help="A date, or a time ago such as 2d.")
@click.option("--limit", "-n", default=50, type=click.IntRange(1, 10**6), help="How many.")
@database_option
def access_log(
    run: Run,
    tenant: str,
    token: str | None,
    of_verb: str | None,
    id: str | None,
    since: str | None,
    limit: int,
    database: str | None,
) -> Output:
    """Show who read and wrote what, newest first."""
    start = None if since is None else _parse_time("--since", since, ahead=False)
    with _tenant_transaction(database, tenant) as rows:
        from byheart.stores.postgres import tenants

        accesses = tenants.accesses(rows, limit, token=token, verb=of_verb, id=id, since=start)
    return Output({"accesses": accesses}, _access_lines)


def _access_lines(data: Json) -> Iterator[str]:
    rows = [
        (dim(a["at"]), a["name"], a["door"], bold(a["verb"]), a["outcome"], dim(" ".join(a["ids"])))
        for a in data["accesses"]
    ]
    yield from columns(rows) if rows else ["Nothing has been logged."]


tenant.add_command(add_tenant)
tenant.add_command(list_tenants)
token.add_command(add_token)
token.add_command(list_tokens)
token.add_command(revoke_token)
admin.add_command(access_log)
