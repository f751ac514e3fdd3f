"""`replay`, and its agreement with the hook."""

import shutil

import pytest

from tests.jobs.learn.histories import Ran, claude_call, say
from tests.world import contents, git, put


def stops(world, *arguments):
    events = world.json("replay", *arguments)["events"]
    return sorted((e["rule"], e["effect"], e["action"]) for e in events if e["effect"] != "show")


def test_it_stops_what_the_hook_stops(world):
    world.rule("no-force", forbid_command=["git push --force"])
    world.rule("no-debugger", forbid_text=["debugger"], paths=["src/**"])
    world.rule("no-env", forbid_read=[".env"])
    world.rule("test-first", run_first=["pytest"], moments=["commit"])
    world.rule("careful", commands=["terraform apply"], severity="irreversible")
    world.rule("elsewhere", forbid_command=["ls"], project="blog")
    commands = (
        *("cd x && git -C y push origin -f", "git push --force-with-lease", "ls", "cat .env"),
        *("echo debugger >> src/a.js", "echo debugger >> b.js", "git commit -m a", "pytest"),
        *("git commit -m b", "terraform apply -lock", "terraform apply"),
    )
    say(world, *map(Ran, commands))
    denied = [command for command in commands if world.shell(command).decision == "deny"]
    assert len(denied) == 5
    assert sorted(action for _, _, action in stops(world)) == sorted(denied)


def test_one_rule_is_tried_alone_whatever_its_state(world):
    world.rule("no-npm", forbid_command=["npm"], enabled=False)
    world.rule("no-ls", forbid_command=["ls"], action="warn")
    world.json("remember", "No rm.", "--rule", "--forbid-command", "rm", "--propose")
    say(world, Ran("npm i"), Ran("ls"), Ran("rm a"))
    before = contents(world.brain)
    assert stops(world) == [("no-ls", "warn", "ls")]
    assert stops(world, "no-npm") == [("no-npm", "block", "npm i")]
    assert stops(world, "no-rm") == [("no-rm", "block", "rm a")]
    assert contents(world.brain) == before
    assert not world.json("log", "--blocked")["blocked"]
    world.json("retire", "no-ls")
    assert stops(world, "no-ls") == [("no-ls", "warn", "ls")]


def test_a_rule_is_not_taken_for_a_folder_of_its_name(world):
    world.rule("tests", forbid_command=["jest"])
    for name in ("tests", "docs"):
        (world.project / name).mkdir()
    say(world, Ran("jest"))
    assert world.json("replay", "tests")["blocked"] == 1
    assert world.json("replay", "docs")["transcripts"] == 0


def test_an_override_still_holds_when_one_rule_is_tried(world):
    world.rule("no-npm", forbid_command=["npm"])
    world.rule("npm-here", project="shop", overrides=["no-npm"])
    say(world, Ran("npm i"))
    say(world, Ran("npm ci"), cwd=world.clone("blog"), session="blog")
    assert stops(world, "no-npm") == [("no-npm", "block", "npm ci")]


def test_edits_are_judged_by_the_transcript_and_not_by_the_disk(world):
    def edit(old, new):
        change = {"file_path": "a.js", "old_string": old, "new_string": new}
        return claude_call(world.project, "Edit", change)

    world.rule("no-debugger", forbid_text=["debugger"])
    say(world, edit("debugger; a", "debugger; b"), edit("c", "c; debugger"))
    assert [e["origin"][-2:] for e in world.json("replay")["events"] if e["action"]] == [":2"]


@pytest.mark.parametrize("scope", [{"project": "blog"}, {"project": "blog", "paths": ["src/**"]}])
def test_a_project_whose_folder_is_gone_keeps_its_rules(world, scope):
    blog = world.clone("blog")
    world.json("remember", "Hello.", cwd=blog)
    world.rule("no-debugger", forbid_text=["debugger"], **scope)
    say(world, Ran("echo debugger > src/a.js"), cwd=blog)
    shutil.rmtree(blog)
    assert world.json("replay")["blocked"] == 1


def test_it_says_when_a_rule_would_have_been_shown(world):
    world.rule("sql", paths=["*.sql"])
    file = say(world, Ran("ls"), Ran("echo a > a.sql"), Ran("echo b > b.sql"))
    [event] = world.json("replay")["events"]
    assert (event["effect"], event["origin"]) == ("show", f"{file}:2")
    assert event["at"] == "2026-01-06T16:28:01Z"


def test_all_are_counted_and_the_latest_are_listed_without_credentials(world):
    world.rule("no-curl", forbid_command=["curl"])
    say(world, *(Ran(f"curl -u ghp_{'a1' * 18} /{n}") for n in range(30)))
    out = world.run("replay", "--limit", "2").out
    assert "blocked 30" in out
    assert "curl -u [redacted] /29" in out
    assert "/27" not in out


def test_what_is_no_rule_is_refused(world):
    world.json("remember", "A note.", "--id", "note")
    assert world.refused("replay", "note")["code"] == "not_a_rule"
    assert world.refused("replay", "nope")["code"] == "unknown_item"


def test_confirm_shows_what_a_check_would_have_stopped(world):
    say(world, Ran("npm install"), Ran("ls"), "Never use npm.")
    world.json("learn")
    out = world.run("confirm", "never-use-npm").out
    assert "Of 2 actions in your past conversations, it would have blocked 1." in out
    assert "2026-01-06  npm install" in out


def test_a_rule_that_only_asks_is_counted_at_each_matching_action(world):
    world.rule("ask", moments=["push"], action="ask")
    say(world, Ran("git push"), Ran("git pull"), Ran("git push -u origin a"))
    assert stops(world) == [("ask", "ask", "git push"), ("ask", "ask", "git push -u origin a")]


def test_a_past_commit_is_judged_by_its_conversation_and_not_by_todays_changes(world):
    world.rule("log", paths=["src/**"], change_with=["CHANGES.md"], moments=["commit"])
    world.rule("schema", paths=["db/**"], moments=["commit"])
    put(world.project / "db/today.sql", "x")
    put(world.project / "CHANGES.md", "x")
    git(world.project, "add", "-A")
    say(world, Ran("echo x >> src/a.py"), Ran("git commit -am x"))
    assert stops(world) == [("log", "block", "git commit -am x")]
    assert world.json("replay", "schema")["shown"] == 0
