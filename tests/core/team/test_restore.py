"""After the server's database is restored from a backup, a replica follows it."""

import subprocess
from contextlib import closing

import pytest

from tests.server.calls import fed
from tests.server.hosting import Server, cluster
from tests.server.postgres import programs


@pytest.fixture(scope="module")
def server():
    with closing(Server(cluster().new_database(), "--rate-limit=0")) as started:
        yield started
        assert started.log == ""


@pytest.fixture
def tenant(server):
    return server.tenant()


@pytest.fixture
def back_up(server, tmp_path):
    """Dumps the database, and returns a function that restores it under the running server."""
    file, url = tmp_path / "backup", server.database_url

    def restore():
        options = ["--clean", "--single-transaction", "--dbname", url]
        subprocess.run([programs() / "pg_restore", *options, file], check=True)

    def dump():
        subprocess.run([programs() / "pg_dump", "--format=custom", "--file", file, url], check=True)
        return restore

    return dump


def forbid(tenant, command):
    assert tenant.admin.rule(f"No {command}.", id=f"no-{command}", forbid_command=command).ok


@pytest.mark.parametrize("since", [[], ["cargo"], ["cargo", "docker"]], ids=len)
def test_a_replica_reloads_however_far_the_restored_server_has_got(
    world, team, tenant, back_up, since
):
    def blocked():
        commands = ("apt", "bun", "cargo", "docker")
        return [name for name in commands if world.json("why", name)["decision"] == "block"]

    forbid(tenant, "apt")
    restore = back_up()
    forbid(tenant, "bun")
    assert blocked() == ["apt", "bun"]
    restore()
    for command in since:
        forbid(tenant, command)
    assert blocked() == ["apt", *since]


def test_only_a_cursor_from_the_lost_history_starts_again(tenant, back_up):
    def page(cursor, limit=50):
        return tenant.reader.get("changes", cursor=cursor, limit=limit).ok

    forbid(tenant, "apt")
    before_the_backup = page("")["cursor"]
    restore = back_up()
    forbid(tenant, "bun")
    forbid(tenant, "npm")
    half_way = page(before_the_backup, limit=1)["cursor"]
    restore()
    forbid(tenant, "cargo")
    forbid(tenant, "docker")
    resumed = page(before_the_backup)
    assert not resumed["reset"]
    assert fed(resumed).keys() == {"rules/no-cargo.md", "rules/no-docker.md"}
    of_the_first_release = f"{'0' * 16}-1"
    for cursor in (half_way, of_the_first_release):
        assert page(cursor)["reset"] and fed(page(cursor)) == tenant.files()


def test_queued_writes_land_once_or_are_kept_and_undo_passes_over_what_was_lost(
    world, team, back_up
):
    world.json("remember", "Apples.", "--team")
    restore = back_up()
    world.json("remember", "Pears.", "--team")
    team.relay.lose_answers()
    assert world.json("remember", "Plums.", "--team")["status"] == "queued"
    team.relay.down()
    assert world.json("revise", "pears", "Ripe pears.", "--team")["status"] == "queued"
    restore()
    team.relay.up()

    [refused] = world.json("proposals")["proposals"]
    assert "Ripe pears." in refused["text"] and refused["problem"]
    assert team.log() == [("remember", "apples"), ("remember", "plums")]
    assert world.json("undo")["id"] == "plums"
    assert world.refused("undo")["code"] == "unknown_operation"
    assert world.json("undo")["id"] == "apples"
