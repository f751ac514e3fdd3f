"""A repository's own rules: inert until trusted, and never above the owner's."""

import shutil

import pytest

from tests.world import contents, git, put

PNPM = "Use pnpm here, not npm."
HEADING = "From this repository"


@pytest.fixture
def theirs(world):
    """The repo brain of the world's project, as a teammate left it."""
    world.rule("pnpm", PNPM, folder=world.project / ".byheart", forbid_command=["npm install"])
    return world.project / ".byheart"


@pytest.fixture
def trusted(world, theirs):
    world.json("init")
    world.json("trust")
    return theirs


def test_a_fresh_clone_does_nothing_before_trust_and_binds_after_it(world):
    world.json("remember", PNPM, "--rule", "--repo", "--forbid-command", "npm install")
    world.json("remember", "Write British English.", "--rule", "--repo", "--always")
    world.json("remember", "The zeppelin fixture needs a warm cache.", "--repo")
    assert world.shell("npm i").decision == "deny"
    git(world.project, "add", ".")
    git(world.project, "commit", "-qm", "Add rules")
    assert ".ledger" not in git(world.project, "ls-files")
    clone = world.home / "a clone"
    git(world.home, "clone", "-q", world.project, clone)
    git(clone, "remote", "set-url", "origin", "git@example.com:acme/shop.git")

    first = world.start(cwd=clone, session="a")
    assert "byheart trust" in first.notice and "British" not in first.context
    assert "byheart trust" in world.start(cwd=clone, session="b").notice
    assert world.shell("npm i", cwd=clone, session="b").raw == {}
    assert world.prompt("Why does the zeppelin fixture need a cache?", cwd=clone).context == ""
    assert world.json("rules", cwd=clone)["rules"] == []
    assert world.json("recall", "zeppelin", cwd=clone)["hits"] == []
    assert world.refused("remember", "More.", "--repo", cwd=clone)["code"] == "untrusted"

    shown = world.run("trust", cwd=clone).out
    assert PNPM in shown and "npm install" in shown and "British" in shown
    blocked = world.shell("npm i", cwd=clone)
    assert blocked.decision == "deny" and "this repository's rule" in blocked.reason
    opening = world.start(cwd=clone, session="c")
    assert "British" in opening.context.partition(HEADING)[2] and not opening.notice
    assert world.json("recall", "zeppelin", cwd=clone)["hits"][0]["brain"] == "repo"
    assert git(clone, "status", "--porcelain") == ""

    world.json("trust", "--remove", cwd=clone)
    assert world.shell("npm i", cwd=clone).decision == ""


def test_it_binds_in_its_own_repository_alone(world, trusted):
    other = world.clone("blog")
    assert world.shell("npm i", cwd=other).decision == ""
    assert world.shell("cd ../blog && npm i").decision == ""
    assert world.shell("cd ../shop && npm i", cwd=other).decision == "deny"


def test_paths_are_from_the_root_when_the_working_folder_has_moved(world, trusted):
    world.rule("schema", folder=trusted, read_only=["db/schema.sql"])
    put(world.project / "db/schema.sql", "a")
    inside = put(world.project / "web/ui/db/schema.sql", "a").parent.parent
    assert world.shell("sed -i s/a/b/ ../../db/schema.sql", cwd=inside).decision == "deny"
    assert world.shell("sed -i s/a/b/ db/schema.sql", cwd=inside).decision == ""


def test_trust_covers_worktrees_and_not_another_remote_at_the_same_path(world, trusted):
    git(world.project, "add", ".")
    git(world.project, "commit", "-qm", "Add rules")
    git(world.project, "worktree", "add", "-q", world.home / "second")
    assert world.shell("npm i", cwd=world.home / "second").decision == "deny"
    git(world.project, "remote", "set-url", "origin", "git@example.com:stranger/shop.git")
    assert world.shell("npm i").decision == ""


def test_an_agent_cannot_trust_or_untrust_or_lift_on_its_own(world, theirs):
    assert world.shell("byheart trust --yes").decision == "ask"
    world.json("trust")
    for command in ("byheart trust --remove", "rm -r .byheart", "byheart retire pnpm"):
        assert world.shell(command).decision == "ask", command
    assert world.write(".byheart/rules/pnpm.md", "Anything goes.").decision == "ask"


def test_later_changes_are_announced_once(world, trusted):
    assert world.start().notice == ""
    world.rule("added", folder=trusted)
    world.rule("pnpm", "Reworded.", folder=trusted)
    assert "have changed: added, pnpm" in world.start(session="two").notice
    assert world.start(session="three").notice == ""


def test_the_removal_of_the_whole_folder_is_announced(world, trusted):
    shutil.rmtree(trusted)
    assert "pnpm" in world.start().notice


def test_top_priorities_and_pins_take_no_room_from_personal_rules(world, trusted):
    own = [f"own-{number}" for number in range(10)]
    for id in own:
        world.rule(id, f"The owner's {id}. " + "ö" * 250)
    world.rule("own-pin", "ö" * 1200, always=True)
    before = world.start().context
    for number in range(12):
        world.rule(f"pin-{number}", "界" * 990, folder=trusted, always=True, priority=999_999)
        world.rule(f"top-{number}", "界" * 290, folder=trusted, priority=999_999)
    after = world.start(session="two").context
    for id in (*own, "own-pin"):
        assert f"[{id}]" in before and f"[{id}]" in after.partition(HEADING)[0]
    assert len(after.encode()) <= 10_000
    world.json("remember", "Answer briefly.", "--rule", "--global", "--always")


def test_triggered_rules_take_no_room_from_personal_ones(world, trusted):
    for number in range(4):
        world.rule(f"own-{number}", moments=["commit"])
    for number in range(8):
        world.rule(f"top-{number}", folder=trusted, moments=["commit"], priority=999_999)
    context = world.shell("git commit").context
    assert all(f"[own-{number}]" in context for number in range(4))


def test_long_warnings_take_no_room_from_a_personal_rule(world, trusted):
    world.rule("own", moments=["commit"])
    for number in range(4):
        warning = {"forbid_command": ["git commit"], "action": "warn"}
        world.rule(f"warn-{number}", "界" * 1900, folder=trusted, **warning)
    context = world.shell("git commit").context
    assert "[own]" in context and len(context.encode()) <= 10_000


def test_an_override_or_the_same_id_lifts_no_personal_rule(world, trusted):
    world.rule("no-force", "Never force a push.", forbid_command=["git push --force"])
    world.rule("tabs", "Indent with tabs.")
    names = ["no-force", "personal:no-force", "tabs", "personal:tabs", "personal:rules/tabs"]
    world.rule("rival", folder=trusted, overrides=names, supersedes=names, priority=999_999)
    world.rule("no-force", folder=trusted, enabled=False)
    world.rule("lenient", folder=trusted, forbid_command=["git push"], action="warn")
    blocked = world.shell("git push -f")
    assert blocked.decision == "deny" and "Never force a push." in blocked.reason
    assert "Indent with tabs." in world.start().context
    assert "tabs" in [hit["id"] for hit in world.json("recall", "indent with tabs")["hits"]]


def test_the_owner_can_override_a_repositorys_rule(world, trusted):
    world.rule("npm-is-fine", overrides=["repo:pnpm"])
    assert world.shell("npm i").decision == ""


@pytest.mark.parametrize("action", ["block", "ask"])
def test_a_runaway_pattern_disables_no_personal_rule(world, trusted, action):
    world.rule("own", "No eval.", forbid_text=["eval("], action=action)
    world.rule("runaway", folder=trusted, forbid_pattern=["(a|aa)+$"], priority=999_999)
    said = world.write("a.py", "eval(x)\n" + "a" * 60 + "!")
    assert said.decision == {"block": "deny", "ask": "ask"}[action] and "No eval." in said.reason


def test_a_pattern_that_is_huge_once_compiled_disables_no_personal_rule(world, trusted):
    world.rule("own", "Indent with tabs.")
    world.rule("huge", folder=trusted, forbid_pattern=["((a{100}){100}){100}"])
    said = world.start()
    assert "Indent with tabs." in said.context and "huge.md" in said.notice


def test_rules_that_take_too_long_to_compile_disable_no_personal_rule(world, trusted):
    world.rule("own", "No eval.", forbid_text=["eval("], action="ask")
    world.rule("tabs", "Indent with tabs.")
    globs = [f"{number}/{{1..250}}/*.x" for number in range(1500)]
    for number in range(3):
        world.rule(f"slow-{number}", folder=trusted, read_only=globs)
    said = world.write("a.py", "eval(x)")
    assert said.decision == "ask" and "Indent with tabs." in said.context
    assert ".byheart" in said.notice


def test_it_holds_no_settings(world, trusted):
    world.rule("own", "Indent with tabs.")
    world.rule("secret", forbid_read=[".env"])
    put(world.project / ".env", "")
    put(trusted / "byheart.toml", '[budget]\nglobal = 0\nproject = 0\n[shell]\nno_files = ["cat"]')
    put(trusted / ".excluded", "personal:rules\n")
    assert "Indent with tabs." in world.start().context
    assert world.shell("cat .env").decision == "deny"


def test_a_newer_format_stops_its_own_rules_alone(world, trusted):
    world.rule("own", forbid_command=["yarn"])
    put(trusted / "byheart.toml", "format = 99")
    said = world.shell("npm i")
    assert said.decision == "" and "Upgrade byheart" in said.notice
    assert world.shell("yarn").decision == "deny"


def test_its_symlinks_are_not_followed(world, trusted):
    outside = world.home / "private"
    world.rule("diary", "The zeppelin is a secret.", folder=outside, always=True)
    (trusted / "rules/file.md").symlink_to(outside / "rules/diary.md")
    (trusted / "rules/folder").symlink_to(outside / "rules")
    (trusted / "memory").symlink_to(outside / "rules")
    before = contents(outside)
    assert "zeppelin" not in world.start().context
    assert "zeppelin" not in world.prompt("Is the zeppelin a secret?").context
    assert "zeppelin" not in world.run("trust").out
    assert world.json("recall", "zeppelin")["hits"] == []
    assert world.refused("remember", "A lesson.", "--repo")["code"] == "outside_brain"
    assert contents(outside) == before


def test_a_symlink_in_place_of_its_settings_is_not_followed(world, trusted):
    (trusted / "byheart.toml").symlink_to(put(world.home / "other.toml", 'format = "zeppelin"'))
    said = world.shell("npm i")
    assert said.decision == "deny" and "zeppelin" not in said.notice
    assert "zeppelin" not in world.run("trust").err


def test_a_symlink_in_place_of_the_folder_is_no_brain(world):
    world.rule("pnpm", folder=world.home / "elsewhere", forbid_command=["npm install"])
    (world.project / ".byheart").symlink_to(world.home / "elsewhere")
    assert world.refused("trust")["code"] == "no_repo_brain"
    assert world.refused("remember", "A lesson.", "--repo")["code"] == "outside_brain"
