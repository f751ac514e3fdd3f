"""The server as it is really hosted: behind a pooler, with a limited role, for years."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest

from byheart.model.refusal import Failure, Refusal
from byheart.search.recall import Query, search
from byheart.stores.postgres import retention, tenants
from byheart.stores.postgres.database import Database
from byheart.stores.postgres.index import Index
from byheart.stores.postgres.migrating import ROLE
from tests.server.hosting import ONES, Client, Server, cluster, shared
from tests.server.pgbouncer import PgBouncer
from tests.server.postgres import programs

WRITERS = 32
EACH = 3


def managed_database(attributes, may_use_pgvector=True):
    """Make a database as a managed host does, and return its name, which is also its owner's."""
    assert shared().database  # The tenants' role now exists, whichever test runs first.
    url = cluster().new_database()
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    cluster().sql(f"CREATE ROLE {name} LOGIN {attributes}; ALTER DATABASE {name} OWNER TO {name}")
    cluster().sql("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions", url=url)
    if may_use_pgvector:
        cluster().sql(f"GRANT USAGE ON SCHEMA extensions TO {name}", url=url)
    return name


def test_two_servers_behind_pgbouncer_take_32_writers_with_no_error_and_no_lost_write():
    name = managed_database(f"BYPASSRLS IN ROLE {ROLE}")
    with ExitStack() as stack:
        pooler = stack.enter_context(closing(PgBouncer(cluster(), name, name)))
        # Both start at once, and migrate through the pooler.
        options = ("--rate-limit=0", "--retention-days=1")
        servers = [stack.enter_context(closing(Server(pooler.url, *options))) for _ in "ab"]
        urls = [server.url for server in servers]
        teams = [servers[0].tenant(), servers[1].tenant()]

        def write(number):
            written = []
            for step in range(EACH):
                client = Client(urls[step % 2], teams[number % 2].writer.token)
                text = f"Writer {number} step {step}"
                key = {"Idempotency-Key": text}
                written.append(client.note(text, category="fact", headers=key).ok)
                assert client.post("recall", query=text, scope="shop").ok["hits"]
            return written

        with ThreadPoolExecutor(WRITERS) as pool:
            answers = list(pool.map(write, range(WRITERS)))

        for number, tenant in enumerate(teams):
            acknowledged = [answer for written in answers[number::2] for answer in written]
            items = tenant.reader.get("items", limit=1000).ok["items"]
            log = tenant.reader.get("log", limit=1000).ok["operations"]
            assert len(items) == len(log) == WRITERS * EACH // 2
            assert {item["id"] for item in items} == {answer["id"] for answer in acknowledged}
            assert {entry["op"] for entry in log} == {answer["op"] for answer in acknowledged}
        assert [server.log for server in servers] == ["", ""]

        # Whoever gets one of the pooler's connections next inherits nothing.
        left_behind = (
            "SELECT current_user, coalesce(current_setting('byheart.tenant', true), ''),"
            " current_setting('enable_seqscan'), (SELECT count(*) FROM pg_prepared_statements)"
        )
        for _ in range(8):
            assert cluster().sql(left_behind, url=pooler.url) == [(name, "", "on", 0)]


def test_requests_wait_their_turn_at_a_busy_pooler(monkeypatch):
    monkeypatch.setattr("byheart.stores.postgres.database._SECONDS_TO_CONNECT", 2)
    name = managed_database("")
    all_taken = threading.Barrier(5)  # The pooler's four connections, and this thread.
    with (
        closing(PgBouncer(cluster(), name, name)) as pooler,
        closing(Database(pooler.url, connections=5)) as database,
        ThreadPoolExecutor(4) as pool,
    ):

        def hold_a_connection():
            with database.transaction(None):
                all_taken.wait(60)
                time.sleep(2.5)

        for _ in range(4):
            pool.submit(hold_a_connection)
        all_taken.wait(60)
        database.check()


def test_a_managed_hosts_role_can_back_up_and_restore(tmp_path):
    name = managed_database(f"BYPASSRLS IN ROLE {ROLE}")
    url, file = cluster().url(name, name), tmp_path / "backup"

    def restore(*options):
        command = [programs() / "pg_restore", "--clean", "--single-transaction", *options]
        subprocess.run([*command, "--dbname", url, file], check=True)

    with closing(Database(url)) as database:
        tenants.add_tenant(database, "acme")
        dump = [programs() / "pg_dump", "--format=custom", "--schema=byheart", "--file", file]
        subprocess.run([*dump, url], check=True)
        tenants.add_tenant(database, "lost")
        restore()
        database.check()
        assert cluster().sql("SELECT name FROM byheart.tenants", url=url) == [("acme",)]

        restore("--no-privileges")
        with pytest.raises(Failure, match="lost its privileges") as failed:
            database.check()
        assert failed.value.code == "unavailable"
        Database(url).close()  # As a restart does.
        database.check()

        cluster().sql("DELETE FROM byheart.migrations WHERE version > 1", url=url)
        with pytest.raises(Failure, match="an earlier release"):
            database.check()


def test_a_direct_connection_keeps_its_prepared_statements(tenant):
    with shared().database.transaction(tenant.number) as rows:
        counts = [rows.one("SELECT count(*) FROM pg_prepared_statements")[0] for _ in range(10)]
    assert counts[-1] > 0


@pytest.mark.parametrize("attributes", ["", f"BYPASSRLS CREATEROLE IN ROLE {ROLE}"])
def test_pgvector_may_be_in_a_schema_that_the_owner_only_uses(attributes):
    name = managed_database(attributes)
    with closing(Server(cluster().url(name, name))) as server:
        tenant, other = server.tenant(), server.tenant()
        assert tenant.admin.note("Deploys are weekly.", id="weekly").ok
        assert tenant.reader.post("recall", query="deploys", scope="shop").ok["hits"]
        with server.database.transaction(tenant.number) as rows:
            index = Index(rows, "team")
            assert len(search([index], Query("unrelated", 10, None), ONES, {}).matches) == 1
            assert index.vectors(ONES)[1].tolist() == [[0.5] * 4]
        with server.database.transaction(other.number) as rows:
            assert rows.all("SELECT path FROM files") == []
        assert server.log == ""


@pytest.mark.parametrize(("attributes", "may_use_pgvector"), [("", False), ("BYPASSRLS", True)])
def test_a_role_that_lacks_a_privilege_is_given_the_grant_that_works(attributes, may_use_pgvector):
    name = managed_database(attributes, may_use_pgvector)
    url = cluster().url(name, f"{name}-app")  # A name that SQL must quote.
    cluster().sql(f'ALTER ROLE {name} RENAME TO "{name}-app"')
    with pytest.raises(Refusal) as refused:
        Database(url)
    cluster().sql(refused.value.fix.split("`")[1], url=cluster().url(name))
    with closing(Database(url)) as database:
        database.check()


def test_retention_deletes_old_log_lines_and_keys_and_nothing_else():
    url = cluster().new_database()

    def write(tenant, key):
        return tenant.admin.note(f"The {key} one.", id=key, headers={"Idempotency-Key": key})

    def age(days):
        for table in ("accesses", "answers"):
            cluster().sql(f"UPDATE byheart.{table} SET at = at - interval '{days} days'", url=url)

    def counts():
        query = "SELECT (SELECT count(*) FROM byheart.accesses), count(*) FROM byheart.answers"
        return cluster().sql(query, url=url)[0]

    with closing(Server(url)) as server:
        first, second = server.tenant(), server.tenant()
        assert write(first, "secret").ok and first.admin.write("purge", id="secret").ok
        assert write(first, "old").ok and write(second, "old").ok
        age(2)
        assert write(first, "recent").ok
        age(29)
        assert counts() == (5, 4)
        with closing(Server(url, env={"BYHEART_RETENTION_DAYS": "30"})) as trimming:
            deadline = time.monotonic() + 60
            while counts() != (1, 2):
                assert trimming.url and time.monotonic() < deadline, trimming.log
                time.sleep(0.05)
        for key in ("recent", "secret"):
            assert write(first, key).headers["idempotent-replay"] == "true"
        assert {item["id"] for item in first.reader.get("items").ok["items"]} == {"old", "recent"}

        many = (
            "INSERT INTO byheart.accesses (tenant, token, name, door, verb, ids, outcome)"
            " SELECT 1, '', '', '', '', '{}', '' FROM generate_series(1, 12000)"
        )
        cluster().sql(many, url=url)
        age(31)
        retention.delete_older_than(server.database, 30)
        assert counts() == (0, 1)
