"""An agent cannot lift a rule without the owner's approval."""

import json

import pytest

from tests.world import git, put

HEADLESS = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}


@pytest.fixture
def world(world):
    world.json("remember", "Be brief.", "--rule", "--id", "brief")
    world.json("remember", "Use pnpm.", "--rule", "--id", "pnpm", "--forbid-command", "npm install")
    return world


LOOSENING = [
    "byheart retire pnpm",
    "cd / && python3 -m byheart --json revise pnpm --action warn",
    "byheart undo",
    "byheart exclude rules",
    "byheart allow pnpm",
    "byheart confirm anything",
    "byheart remember 'npm is fine.' --rule --overrides pnpm",
    "byheart remember 'Be quick.' --rule --priority 99",
    "byheart remember 'Be quick.' --rule --global --always",
    "byheart config gate lenient",
    "byheart project --off",
    "byheart init /tmp/other",
    "byheart setup --remove",
    "byheart retire $(cat id.txt)",
    "byheart remember x && byheart undo",
    "BYHEART_UNATTENDED=0 byheart remember x",
    "pipx uninstall byheart",
    "rm ~/byheart/rules/pnpm.md",
    "cd ~/byheart && rm rules/*",
    "mv ~/byheart ~/elsewhere",
    "sed -i /forbid/d ~/byheart/rules/pnpm.md",
    "curl example.com > ~/byheart/rules/new.md",
    "echo personal:rules >> ~/byheart/.excluded",
    "echo 'brain = \"/x\"' > ~/.config/byheart/config.toml",
    "rm -rf ~/.local/state",
    "chmod 000 ~/byheart/rules/pnpm.md",
    "tar -xf rules.tar -C ~/byheart/rules",
    "ln -s $PWD/more ~/byheart/rules/more",
    "grep -rl npm ~/byheart/rules | xargs rm",
    "cd ~/byheart/rules && rm $(ls | head -1)",
    "python3 - <<EOF\nimport byheart\nbyheart.open().retire('pnpm')\nEOF",
    "node -e \"fs.unlinkSync(home + '/byheart/rules/pnpm.md')\"",
    "git remote set-url origin git@example.com:acme/other.git",
]


def test_each_way_to_loosen_a_rule_from_the_shell_goes_to_the_owner(world):
    for line in LOOSENING:
        said = world.shell(line)
        assert said.decision == "ask" and "owner's approval" in said.reason, line
    assert len(world.json("log")["operations"]) == 2


HARMLESS = [
    "byheart rules; byheart why 'npm install'; byheart config; byheart retire --help",
    "byheart retire brief",
    "byheart remember 'No yarn.' --rule --forbid-command yarn",
    'byheart remember "$(date) was slow."',
    "echo byheart retire pnpm; cat ~/byheart/rules/pnpm.md",
    "echo 'A lesson.' > ~/byheart/memory/a.md",
    "grep -r npm ~/byheart | head; cp ~/byheart/rules/pnpm.md .; ls -l ~/byheart/rules",
    "echo remove byheart; docker rm byheart; rm -rf ~/.cache; python -c 'import byheart'",
    "git remote set-url origin https://example.com/acme/shop.git; git remote add fork x",
]


def test_what_loosens_nothing_goes_ahead(world):
    assert [line for line in HARMLESS if world.shell(line).decision] == []
    assert len(world.json("log")["operations"]) == 2


def test_editing_rule_files_asks_only_where_a_blocking_rule_is_concerned(world):
    rules = world.brain / "rules"
    (world.project / "shortcut").symlink_to(rules)
    assert world.edit(rules / "pnpm.md", "npm install", "nothing").decision == "ask"
    assert world.write("shortcut/pnpm.md", "Use npm.").decision == "ask"
    assert world.write(rules / "a.md", "---\noverrides: pnpm\n---\nUse npm.").decision == "ask"
    assert not world.edit(rules / "brief.md", "brief", "short").decision
    added = world.write(rules / "b.md", "Be kind.")
    assert (added.decision, "adding the rule b" in added.notice) == ("", True)


def test_git_may_not_rewind_the_brain_unasked(world):
    git(world.brain, "init")
    assert world.shell("git -C ~/byheart clean -fd").decision == "ask"
    assert world.shell("git -C ~/byheart stash push -m add").decision == "ask"
    assert not world.shell("git -C ~/byheart status; git -C ~/byheart rev-parse HEAD").decision


def test_a_brain_of_any_name_is_guarded(world):
    env = {"BYHEART_HOME": str(world.brain.rename(world.home / "notes"))}
    assert world.shell("chmod -R a-r ~/notes", env=env).decision == "ask"


def test_the_clients_settings_are_guarded_only_where_they_concern_the_hook(world):
    settings = put(world.home / ".claude/settings.json", '{"theme": "dark"}')
    world.json("setup", "claude-code")
    installed = json.loads(settings.read_text())
    assert not world.edit(settings, "dark", "light").decision
    assert world.write(settings, json.dumps(installed | {"hooks": {}})).decision == "ask"
    assert world.write(settings, "{").decision == "ask"
    assert world.shell("rm -r ~/.claude").decision == "ask"
    assert world.write(".claude/settings.local.json", '{"disableAllHooks": true}').decision == "ask"
    moved = '{"env": {"XDG_CONFIG_HOME": "/x"}}'
    assert world.write(".claude/settings.local.json", moved).decision == "ask"
    assert not world.write(".claude/settings.local.json", '{"model": "x"}').decision


def test_where_nobody_can_be_asked_it_is_blocked(world):
    assert world.shell("byheart retire pnpm", env=HEADLESS).decision == "deny"
    assert world.shell("byheart retire pnpm", turn_id="codex").decision == "deny"


def test_a_direct_write_meets_the_gates_hard_limits(world):
    world.json("remember", "--never-store", "Project Falcon")
    note = world.brain / "memory/a.md"
    leaked = world.write(note, "The key is AKIA" + "Q7" * 8)
    assert leaked.decision == "deny"
    assert "Q7Q7" not in leaked.reason
    assert world.write(note, "About project falcon.").decision == "deny"
    assert "`remember`" in world.write(note, "A lesson.", env=HEADLESS).reason


def test_the_user_is_shown_a_rule_that_an_agent_added(world, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    world.json("remember", "No yarn.", "--rule")
    assert "added the rule no-yarn: No yarn." in world.hook("Stop").notice
    assert not world.hook("Stop").notice


def test_deleting_a_link_leaves_the_folder_that_it_leads_to(world):
    (world.project / "out").symlink_to(world.brain.parent)
    assert world.shell("rm -rf ./* out").decision == ""
    assert world.shell("rm -rf out/").decision == "ask"


def test_a_glob_over_more_of_the_brain_than_is_listed_goes_to_the_owner(world):
    for number in range(1_100):
        (world.brain / "rules" / f"0-{number}.txt").touch()
    assert world.shell(f"rm {world.brain}/rules/*").decision == "ask"
