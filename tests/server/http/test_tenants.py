"""A tenant is a hard boundary."""

import json
from contextlib import closing
from functools import cache

import psycopg
import pytest

from byheart.stores.postgres import tenants
from byheart.stores.postgres.database import Database
from byheart.stores.postgres.index import Index
from tests.server.calls import DOORS, sample_brain
from tests.server.hosting import ONES, Client, cluster, shared, tables

KEY = {"Idempotency-Key": "one"}


def settled(word):
    """A tenant with a row in every table, and a client of it."""
    tenant = sample_brain(word).tenant()
    sample_brain(word).upload(tenant)
    with shared().database.transaction(tenant.number) as rows:
        Index(rows, "team").embed(ONES)
    client = tenant.client("admin", name=word)
    assert client.note(f"See [[note]] for {word}.", id="link").ok
    assert client.get("open", id="note").ok
    return tenant, client


@cache
def victim():
    tenant, client = settled("walnut")
    assert client.write("revise", KEY, id="link", text="Again, [[note]] for walnut.").ok
    return tenant, tenant.rows(without=())


@pytest.mark.parametrize("door", DOORS)
def test_no_door_shows_or_changes_another_tenants_data(tenant, door):
    """First from an empty tenant, naming what the victim has; then from one with the same ids."""
    other, before = victim()
    _, answer, said = sample_brain("walnut").call(tenant.admin, door, KEY)
    assert "walnut" not in said.lower() and not answer.get("items" if "reindex" in door else "")

    twin, client = settled("apple") if door != "POST bundle" else (tenant, tenant.admin)
    if door == "POST bundle":
        sample_brain("apple").upload(twin)
    own = twin.rows()
    code, answer, said = sample_brain("apple").call(client, door, KEY)
    assert "walnut" not in said.lower()
    assert other.rows(without=()) == before

    # The same call does reach the caller's own data, so it would have shown a leak.
    if door == "MCP shelve":
        assert code == "invalid_shelf"
    elif door == "POST reindex":
        assert answer["items"] == len(client.get("items").ok["items"]) - 1
    else:
        assert code is None and ("apple" in said or twin.rows() != own), said


def test_a_query_with_no_tenant_filter_finds_nothing_foreign(tenant):
    other, before = victim()
    assert [name for name, rows in before.items() if not rows] == []
    for table in tables():
        with shared().database.transaction(other.number) as rows:
            assert rows.column(f"SELECT DISTINCT tenant FROM {table}") == [other.number]
        # The pool has one connection, which has just worked for the victim.
        with shared().database.transaction(None) as rows:
            assert rows.all(f"SELECT * FROM {table}") == []
        with shared().database.transaction(tenant.number) as rows:
            assert set(rows.column(f"SELECT tenant FROM {table}")) <= {tenant.number}
            if table != "tenants":
                rows.run(f"DELETE FROM {table}")
    assert other.rows(without=()) == before


def test_a_row_cannot_be_written_into_another_tenant(tenant):
    other, _ = victim()
    refused = pytest.raises(psycopg.errors.InsufficientPrivilege, match="row-level security")
    with refused, shared().database.transaction(tenant.number) as rows:
        rows.run("INSERT INTO projects VALUES (%(other)s, 'x', 'x')", other=other.number)


def test_the_fence_binds_a_database_owner_who_is_no_superuser():
    url = cluster().new_database()
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    cluster().sql(f"CREATE ROLE of_{name} LOGIN; ALTER DATABASE {name} OWNER TO of_{name}")
    cluster().sql("CREATE EXTENSION vector", url=url)
    with closing(Database(cluster().url(name, f"of_{name}"))) as database:
        for number, each in enumerate("ab", 1):
            tenants.add_tenant(database, each)
            with database.transaction(number) as rows:
                tenants.add_token(rows, "admin", each)
                assert rows.column("SELECT name FROM tokens") == [each]


def test_a_token_does_not_work_under_another_tenants_number(tenant):
    other, _ = victim()
    forged = tenant.admin.token.replace(f"byh_{tenant.number}_", f"byh_{other.number}_")
    assert Client(tenant.url, forged).get("items").status == 401


def test_a_verdict_says_nothing_of_the_servers_own_disk(tenant):
    assert tenant.admin.rule("Keep the words.", keep_text="root", paths="**", id="keep").ok
    (shared().home / "there").write_text("root\n")

    def verdict(name):
        file = str(shared().home / name)
        asked = ({"command": f"rm {file}"}, {"path": file, "text": "x"})
        return json.dumps([tenant.reader.post("why", scope="shop", **a).ok for a in asked])

    assert verdict("there").replace("there", "absent") == verdict("absent")
