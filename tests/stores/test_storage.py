"""Who can read what byheart stores, huge files, and a folder that another tool syncs."""

import json
import os
import shutil
import tracemalloc

import pytest

from byheart.core.caller import LocalCaller
from byheart.jobs.transfer.team_bundle import shareable
from byheart.machine import places
from byheart.machine.events import EventLog
from byheart.model.sync_copies import is_conflicted_copy, possible_original
from tests.world import git, put


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def private_paths(world):
    tops = [world.home / ".cache/byheart", world.home / ".local/state/byheart"]
    tops += [folder for folder in world.brain.iterdir() if folder.is_dir()]
    return [path for top in tops for path in (top, *top.rglob("*"))]


def open_to_others(paths):
    return [path for path in paths if path.stat().st_mode & 0o077]


def test_what_is_one_persons_is_closed_to_others_also_after_an_upgrade(usual_umask, world):
    world.json("shelve", "Rye needs a longer proof.", "--shelf=baking")
    world.json("remember", "Use pnpm.", "--rule", "--forbid-command=npm", "--id=pnpm")
    world.json("remember", "Deploy on Tuesdays.", "--rule", "--repo", "--id=deploys")
    world.json("revise", "pnpm", "Use pnpm, always.")
    (world.brain / ".git").mkdir(0o700)
    world.start()
    assert open_to_others([world.brain, *private_paths(world)]) == []
    shared = [world.project / ".byheart/rules", world.project / ".byheart/rules/deploys.md"]
    assert open_to_others(shared) == shared

    shutil.rmtree(places.cache("settings"))
    for path in private_paths(world):
        path.chmod(0o755 if path.is_dir() else 0o644)
    assert world.shell("npm i").decision == "deny"
    assert open_to_others(private_paths(world)) == []
    assert open_to_others(shared) == shared


def test_the_history_that_sync_keeps_is_closed_in_an_open_folder(usual_umask, world):
    world.json("shelve", "Rye needs a longer proof.", "--shelf=baking")
    world.brain.chmod(0o755)
    git(world.home, "init", "-q", "--bare", "remote.git")
    world.json("sync", world.home / "remote.git")
    assert open_to_others([world.brain / ".git"]) == []


def test_no_command_reads_a_huge_file(world):
    world.json("remember", "Use pnpm.", "--rule")
    rows = put(world.home / "rows.jsonl", "")
    paths = ("memory/shop/huge.md", "rules/vast.md", "01_BASE/me.md")
    for file in (rows, *(put(world.brain / path, "Some text.") for path in paths)):
        os.truncate(file, 2**29)
    notes = put(world.project / "AGENTS.md", "- Never commit to main.\n")
    tracemalloc.start()
    try:
        assert "too_large" in world.run("--json", "lint").out
        for command in (["open", "huge"], ["retire", "huge"], ["purge", "huge"]):
            assert world.json(*command, code=2)["error"]["code"] == "too_large"
        assert "256 MiB" in world.run("--json", "import", rows).out
        world.json("import", notes)
        world.json("remember", "Refunds take five days.")
        assert "01_BASE/me" in world.start().context
        assert world.json("why", f"rm {world.brain}/rules/vast.md")["decision"] == "allow"
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**28


def test_machines_that_share_a_folder_undo_only_their_own_writes(world, monkeypatch):
    def use_machine(name):
        monkeypatch.setenv("XDG_DATA_HOME", str(world.home / name))

    use_machine("laptop")
    world.json("remember", "Deploys go out on Tuesdays.", "--id=deploys")
    (world.brain / ".ledger/local/machine").unlink()  # As the first release left it.
    world.json("remember", "Refunds take five days.", "--id=refunds")
    use_machine("desk")
    world.json("remember", "The logo is teal.", "--id=logo")
    use_machine("laptop")
    assert [world.json("undo")["id"] for _ in range(2)] == ["refunds", "deploys"]
    use_machine("desk")
    assert world.json("undo")["id"] == "logo"


def test_a_sync_tools_copy_of_a_retired_rule_is_named_and_does_not_block(world):
    world.rule("pnpm", forbid_command=["npm"])
    world.json("retire", "pnpm")
    copies = ["pnpm (desk's conflicted copy 2026-01-02)", "pnpm 2", "pnpm-DESKTOP-4F7"]
    for name in copies:
        world.rule(name, forbid_command=["npm"])
    assert "does not apply" in world.start().notice
    assert world.shell("npm i").decision == ""
    assert world.run("--json", "lint").out.count('"conflicted_copy"') == len(copies)
    assert world.json("export", "--format=agents", "--personal")["rules"] == []
    assert "forbid_command" not in world.run("export", "--format=jsonl").out
    bundle, left_behind = shareable(LocalCaller())
    assert left_behind.keys() == {f"rules/{name}.md" for name in copies}
    assert bundle.files.keys() == {"archive/rules/pnpm.md"}


def test_check_passes_over_a_sync_tools_copy_as_the_hook_does(world):
    brain = world.project / ".byheart"
    world.rule("todo (conflicted copy)", folder=brain, forbid_text=["TODO"])
    git(world.project, "add", ".")
    git(world.project, "commit", "-qm", "Add a rule")
    put(world.project / "app.py", "# TODO")
    git(world.project, "add", ".")
    answer = world.run("--json", "check").out
    assert json.loads(answer)["findings"] == [] and "sync tool's copy" in answer


def test_a_conflicted_copy_of_a_lesson_is_not_listed_or_found(world):
    world.json("remember", "Deploys go out on Tuesdays.", "--id=deploys")
    put(world.brain / "memory/shop/deploys (conflicted copy).md", "Deploys go out on Fridays.")
    world.run("lint", "--fix")
    context = world.start().context
    assert "Tuesdays" in context and "Fridays" not in context
    assert [hit["id"] for hit in world.json("recall", "deploys Fridays")["hits"]] == ["deploys"]
    assert "Fridays" in world.json("open", "deploys (conflicted copy)")["text"]


def test_conflicted_copies_are_known_by_name():
    for name in ("a.sync-conflict-20260102-101500-ABC", "a[Conflict]", "a (Case Conflict 1)"):
        assert is_conflicted_copy(f"rules/{name}.md")
    for name in ("merge-conflict-2", "git (resolve a conflict first)"):
        assert not is_conflicted_copy(f"rules/{name}.md")
        assert possible_original(f"rules/{name}.md") is None


def test_the_event_log_is_compacted_by_hooks_alone(world):
    world.rule("pnpm", forbid_command=["npm"])
    log = world.home / places.state("brains", places.key(str(world.brain)), "events.jsonl")
    line = json.dumps({"at": 1, "what": "opened", "refs": ["personal:old"]}) + "\n"
    for lines, call_hook in ((6_000, world.start), (24_000, lambda: world.shell("npm i"))):
        put(log, line * lines)
        call_hook()
        assert not log.exists() or log.stat().st_size < 1000
    assert EventLog(str(world.brain)).use()["personal:old"] == 30_000


def test_a_never_store_rule_without_an_id_is_imported_once(world):
    rule = {"kind": "rule", "text": "Keep a client's name out.", "project": "global"}
    rows = [rule | {"never_store": [name]} for name in ("Blue Heron", "Red Kite", "Blue Heron")]
    file = put(world.home / "rules.jsonl", "\n".join(map(json.dumps, rows)))
    for _ in range(2):
        world.run("import", file)
        assert len(list(world.brain.glob("rules/*.md"))) == 2
    assert world.refused("remember", "It is for Red Kite.")["code"] == "never_store"
