"""Opening a database: new, old, newer, or not fit."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from byheart.model.refusal import Failure, Refusal
from byheart.search.recall import Query, search
from byheart.stores.postgres import database, index, migrating, moving, tenants
from byheart.stores.postgres.database import Database
from tests.server import dumps
from tests.server.hosting import ONES, Client, Server, cluster, shared


def release(monkeypatch, *more):
    """As a later release, with these migrations added."""
    scripts = [*migrating.migrations(), *more]
    for module in (migrating, database):
        monkeypatch.setattr(module, "migrations", lambda: scripts)
    return len(scripts)


def versions(url):
    return [n for (n,) in cluster().sql("SELECT version FROM byheart.migrations", url=url)]


def test_servers_that_start_at_once_run_each_migration_once(monkeypatch):
    url = cluster().new_database()
    count = release(monkeypatch, "SELECT pg_sleep(0.2); CREATE TABLE later (n int)")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: Database(url).close(), range(6)))
    assert versions(url) == list(range(1, count + 1))


def test_a_newer_schema_is_refused_and_a_failed_migration_changes_nothing(monkeypatch):
    url = cluster().new_database()
    with closing(Database(url)) as running:
        before = versions(url)
        with monkeypatch.context() as patch, pytest.raises(Exception, match="division by zero"):
            release(patch, "CREATE TABLE later (n int)", "SELECT 1 / 0")
            Database(url)
        assert versions(url) == before
        running.check()
        with monkeypatch.context() as patch:
            release(patch, "CREATE TABLE later (n int)")
            Database(url).close()
        with pytest.raises(Failure, match="later release"), running.transaction(1):
            pass
    with pytest.raises(Refusal, match="Upgrade byheart"):
        Database(url)


def test_a_database_that_is_emptied_for_a_restore_is_unavailable():
    url = cluster().new_database()
    with closing(Database(url)) as running:
        cluster().sql("DROP SCHEMA byheart CASCADE", url=url)
        with pytest.raises(Failure, match="being restored"):
            running.check()


def test_a_database_that_is_not_fit_is_named_without_its_password(world):
    cluster().sql("CREATE DATABASE ascii ENCODING SQL_ASCII TEMPLATE template0")
    cluster().sql("CREATE ROLE guest LOGIN")
    for url, code in {
        "mysql://sam:hunter2@db": "invalid_database",
        f"postgresql://sam:hunter2@/none?host={world.home}": "unavailable",
        cluster().url("ascii"): "invalid_database",
        cluster().url(user="guest"): "database_privileges",
    }.items():
        ran = world.run("--json", "admin", "tenant", "list", "--database", url)
        assert ran.code and f'"{code}"' in ran.out and "hunter2" not in ran.out + ran.err


def test_each_schema_has_a_dump():
    wanted = {f"schema-{n + 1}.sql" for n in range(len(migrating.migrations()))}
    assert {file.name for file in dumps.FOLDER.iterdir()} == wanted


@pytest.mark.parametrize("file", sorted(dumps.FOLDER.glob("*.sql")), ids=lambda file: file.stem)
def test_a_restored_dump_opens_whole(file):
    url = cluster().new_database()
    cluster().sql(file.read_text(encoding="utf-8"), url=url)
    stored = "SELECT path, data FROM byheart.files WHERE data IS NOT NULL"
    files = dict(cluster().sql(stored, url=url))
    with closing(Server(url)) as server:
        admin = Client(server.url, dumps.TOKEN)
        with server.database.transaction(1) as rows:
            assert moving.all_files(rows) == files
            assert len(tenants.list_tokens(rows)) == 4 and len(tenants.accesses(rows, 99)) == 10
        assert len(admin.get("items").ok["items"]) == 7
        assert [each["id"] for each in admin.get("proposals").ok["proposals"]] == ["idea"]
        assert admin.post("why", command="npm i", scope="shop").ok["decision"] == "block"
        for _ in "once as it was indexed", "and once as after an upgrade":
            hits = admin.post("recall", query="deploy", scope="shop").ok["hits"]
            assert [hit["text"] for hit in hits] == ["Deploys need a apple."]
            cluster().sql("UPDATE byheart.tenants SET index_version = -1", url=url)
            cluster().sql("DELETE FROM byheart.postings", url=url)
        for entry in admin.get("log").ok["operations"]:
            assert admin.write("undo", op=entry["op"]).ok
        assert admin.get("items").ok["items"] == []
        assert server.tenant().reader.get("items").ok["items"] == [] and server.log == ""


def test_recall_does_not_wait_out_a_long_reindex(tenant, monkeypatch):
    monkeypatch.setattr(index, "_LOCK_WAIT_SECONDS", 0)
    assert tenant.admin.note("Deploys are weekly.", id="weekly").ok
    with (
        closing(Database(shared().database_url, 2)) as pool,
        pool.transaction(tenant.number) as slow,
        pool.transaction(tenant.number) as rows,
    ):
        index.Index(slow, "team").hold_vectors()
        found = search([index.Index(rows, "team")], Query("deploys", 10, None), ONES, {})
    assert len(found.matches) == 1 and "1 item is not embedded yet" in found.notice
