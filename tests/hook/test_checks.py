"""What each check stops, and what it lets through."""

import time

import pytest

from tests.world import put


def stopped(said):
    return said.decision == "deny"


def test_a_command_is_blocked_every_time_with_the_rule_and_no_way_round(world):
    world.rule("use-pnpm", "Use pnpm here.", project="shop", forbid_command=["npm install"])
    for _ in range(2):
        said = world.shell("cd web && npm i")
        assert stopped(said)
        assert "rule [use-pnpm]: Use pnpm here." in said.reason
        assert "allow" not in said.reason
    assert world.shell("pnpm install && echo 'npm install'; npm install --help").raw == {}
    assert [e["action"] for e in world.json("log", "--blocked")["blocked"]] == [
        "cd web && npm i"
    ] * 2


def test_the_log_of_a_blocked_command_keeps_no_credential(world):
    world.rule("no-curl", forbid_command=["curl"])
    token = "ghp_" + "a1" * 18
    world.shell(f"curl -H 'Authorization: {token}' example.com")
    assert token not in world.json("log", "--blocked")["blocked"][0]["action"]


def test_a_rule_edited_by_hand_binds_on_the_very_next_call(world):
    for tool, other in [("yarn", "pnpm"), ("pnpm", "yarn")] * 2:
        world.rule("one", forbid_command=[tool])
        assert stopped(world.shell(tool))
        assert not stopped(world.shell(other))


def test_a_command_that_moves_into_another_project_is_judged_by_that_ones_rules(world):
    world.clone("blog")
    world.rule("shop", project="shop", forbid_command=["npm install"])
    world.rule("blog", project="blog", forbid_command=["git push"])
    world.rule("web", subtree="web", forbid_command=["yarn"])
    assert not stopped(world.shell("cd ../blog && npm install"))
    assert stopped(world.shell("git -C ../blog push"))
    assert not stopped(world.shell("git push; yarn"))
    assert stopped(world.shell("cd web && yarn"))
    assert stopped(world.shell("cd /tmp && npm install"))


def test_a_rule_reaches_into_the_home_folder_only_by_naming_it(world):
    blog = world.clone("blog")
    world.rule("aws", project="shop", forbid_read=["~/.aws/**"])
    world.rule("lock", project="shop", read_only=["*.lock"])
    world.rule("ssh", forbid_read=["~/.ssh"])
    assert stopped(world.shell("cat ~/.aws/config"))
    assert stopped(world.shell(f"cat {world.home}/.aws/config"))
    assert not stopped(world.shell("cat ~/.aws/config", cwd=blog))
    assert not stopped(world.shell("echo x > ~/a.lock"))
    assert stopped(world.shell("cat .ssh/id_rsa", cwd=world.home))
    (world.home / ".git").mkdir()
    assert stopped(world.shell("cat ~/.aws/config")) and stopped(world.read("../.ssh/id_rsa"))


def test_exceptions_and_paths_narrow_a_command_check(world):
    world.rule("rm", forbid_command=["rm -rf"], except_commands=["rm -rf dist"])
    world.rule("db", forbid_command=["sed", "alembic downgrade"], paths=["db/**"])
    assert not stopped(world.shell("rm -rf ./dist"))
    assert stopped(world.shell("rm -rf dist src"))
    assert stopped(world.shell("sed -i s/a/b/ db/a.sql"))
    assert not stopped(world.shell("sed -i s/a/b/ app.py"))
    assert stopped(world.shell("alembic downgrade base"))


def test_one_line_of_settings_sees_through_a_proxy(world):
    world.rule("no-commits", forbid_command=["git commit"])
    world.json("config", "shell.wrappers", "myproxy")
    assert stopped(world.shell("myproxy git commit -m wip"))
    assert not stopped(world.shell("myproxy git status"))


@pytest.mark.parametrize(
    "check", [{"forbid_text": ["debugger"]}, {"forbid_pattern": [r"\bdebug(ger|ging)\b"]}]
)
@pytest.mark.parametrize("paths", [["src/**"], []])
def test_forbidden_text_is_stopped_however_it_is_written(world, check, paths):
    world.rule("no-debugger", paths=paths, **check)
    put(world.project / "src/a.js", "let a\r\nlet debug\r\n")
    put(world.project / "notes.js", "debugger\n")
    attempts = [
        world.edit("src/a.js", "let a", "debugger"),
        world.edit("src/a.js", "debug\n", "debugger\n"),
        world.write("src/new.js", "debugger"),
        world.shell("echo debugger >> src/a.js"),
        world.shell("cat > src/b.js <<'EOF'\ndebugger\nEOF"),
        world.shell("printf debugger | tee -a src/a.js"),
        world.shell("sed -i 's/debug/debugger/' src/a.js"),
        world.shell("cp notes.js src/"),
    ]
    assert all(map(stopped, attempts))
    assert stopped(world.write("docs/a.md", "debugger")) == (not paths)
    assert not stopped(world.shell("grep debugger src/a.js"))


def test_text_is_followed_through_folders_scratch_files_and_diffs(world):
    world.rule("no-debugger", paths=["src/**"], forbid_text=["debugger"])
    world.rule("licence", paths=["LICENSE"], keep_text=["MIT"])
    world.rule("keep", keep_path=["db/schema.sql"])
    for path, text in {"src/a.js": "a", "lib/b.js": "debugger", "db/schema.sql": "a"}.items():
        put(world.project / path, f"{text}\n")
    put(world.project / "LICENSE", "MIT\n")
    diff = "<<'EOF'\n--- a/src/a.js\n+++ b/src/a.js\n@@ -1 +1 @@\n-a\n+debugger\nEOF"
    for line in (
        "cp -r lib src/",
        "cat lib/b.js >> src/a.js",
        "cat lib/b.js | tee src/b.js",
        "echo debugger > /tmp/new && cp /tmp/new src/b.js",
        "sed s/a/debugger/ src/a.js > new && mv new src/a.js",
        "sed s/MIT/GPL/ LICENSE > new && mv new LICENSE",
        f"git apply {diff}",
        f"patch -p1 {diff}",
        "git apply <<EOF\n--- a/db/schema.sql\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\nEOF",
        "rsync -a --delete src/ db/",
        "gzip db/schema.sql",
    ):
        assert stopped(world.shell(line)), line
    harmless = "cp -r src lib/; cat lib/b.js >> LICENSE; sed s/debugger/b/ lib/b.js > src/b.js"
    assert not stopped(world.shell(f"{harmless}; gzip -k db/schema.sql; git apply --check {diff}"))


def test_old_violations_never_block_an_unrelated_edit_or_a_rename(world):
    world.rule("no-debugger", forbid_text=["debugger"], forbid_pattern=["TODO.*"])
    put(world.project / "a.js", "debugger // TODO one\nlet a\n")
    assert not stopped(world.edit("a.js", "let a", "let b"))
    assert not stopped(world.edit("a.js", "debugger // TODO one", "debugger; // TODO two"))
    assert not stopped(world.write("a.js", "let b\ndebugger // TODO one\n"))
    assert not stopped(world.shell("mv a.js b.js"))
    assert stopped(world.write("a.js", "debugger\ndebugger // TODO one\n"))


def test_text_checks_skip_brains_and_export_blocks(world):
    world.rule("no-debugger", forbid_text=["debugger"])
    block = "<!-- byheart:begin -->\nNo debugger.\n<!-- byheart:end -->\n"
    assert not stopped(world.write("AGENTS.md", block))
    assert stopped(world.write("AGENTS.md", block + "debugger"))
    assert not stopped(world.write(world.brain / "memory/a.md", "The debugger hangs."))


def test_kept_text_may_not_be_removed_while_it_is_there(world):
    world.rule("licence", paths=["src/*.py"], keep_text=["# MIT"])
    put(world.project / "src/a.py", "# MIT\nx = 1\n")
    put(world.project / "src/b.py", "x = 1\n")
    assert stopped(world.edit("src/a.py", "# MIT\n", ""))
    assert stopped(world.write("src/a.py", "x = 2\n"))
    for line in ("sed -i /MIT/d src/a.py", "rm src/a.py", "rm -r src", "echo x > src/a.py"):
        assert stopped(world.shell(line)), line
    assert not stopped(world.edit("src/a.py", "x = 1", "x = 2"))
    assert not stopped(world.write("src/b.py", "x = 2\n"))
    assert not stopped(world.shell("mv src/a.py src/c.py"))


def test_a_kept_path_may_not_go_alone_or_with_its_folder(world):
    world.rule("keep", keep_path=["db/schema.sql", "LICENSE", "assets"])
    for path in ("db/schema.sql", "LICENSE", "vendor/LICENSE", "assets/a.png"):
        put(world.project / path, "x")
    for line in ("rm LICENSE", "git mv db/schema.sql x", "rm -rf db", "rm db/*", "rm -r assets"):
        assert stopped(world.shell(line)), line
    assert not stopped(world.shell("rm vendor/LICENSE; echo x >> LICENSE; cp LICENSE x"))


def test_a_check_whose_premise_is_gone_blocks_nothing_and_is_reported(world):
    world.rule("keep", keep_path=["LICENSE"], project="shop")
    world.rule("header", paths=["*.py"], keep_text=["# MIT"], project="shop")
    assert not stopped(world.shell("rm -f LICENSE"))
    problems = world.json("doctor", code=1)["problems"]
    assert [problem["code"] for problem in problems] == ["stale_check"] * 2


def test_read_only_holds_from_any_working_folder_and_through_links(world):
    world.rule("schema", read_only=["db/schema.sql"])
    put(world.project / "db/schema.sql", "a")
    (world.project / "link.sql").symlink_to("db/schema.sql")
    deep = world.project / "web/ui"
    deep.mkdir(parents=True)
    assert stopped(world.shell("sed -i s/a/b/ ../../db/schema.sql", cwd=deep))
    assert not stopped(world.shell("sed -i s/a/b/ db/schema.sql", cwd=deep))
    assert stopped(world.write("link.sql", "b"))
    assert stopped(world.shell("pg_dump > db/schema.sql"))
    assert stopped(world.shell("rm -r db"))
    assert not stopped(world.shell("cat db/schema.sql; rm link.sql"))


def test_forbidden_reads_are_stopped_by_tool_and_by_shell(world):
    world.rule("env", forbid_read=[".env*", "~/.ssh"], except_paths=[".env.example"])
    put(world.project / "web/.env", "A=1")
    assert stopped(world.read("web/.env"))
    assert stopped(world.read(world.home / ".ssh/id_rsa"))
    for line in ("cat web/.env", "cd web; source .env", "wc < web/.env", "cat ~/.ssh/id_rsa"):
        assert stopped(world.shell(line)), line
    assert not stopped(world.read(".env.example"))
    assert not stopped(world.shell("echo .env >> .gitignore; git commit -m 'ignore .env'"))


def test_checks_never_read_outside_the_project(world):
    world.rule("keep", paths=["*.txt"], keep_text=["secret"])
    (world.project / "a.txt").symlink_to(put(world.home / "outside.txt", "secret"))
    assert not stopped(world.write("a.txt", "nothing"))


def test_required_literals_in_commands_and_in_new_files(world):
    world.rule("staged", commands=["git restore"], require=["--staged"])
    world.rule("header", paths=["src/*.py"], require=["# MIT"])
    put(world.project / "src/old.py", "x = 1\n")
    assert stopped(world.shell("git restore a.py  # --staged"))
    assert not stopped(world.shell("git restore -S a.py"))
    assert stopped(world.write("src/new.py", "x = 1\n"))
    assert not stopped(world.write("src/new.py", "# MIT\n"))
    assert not stopped(world.shell("echo '# MIT' > src/new.py; echo x >> src/new.py"))
    assert not stopped(world.write("src/old.py", "x = 2\n"))


def test_a_commit_waits_until_the_tests_have_run_since_the_last_edit(world):
    world.rule("test-first", moments=["commit"], run_first=["pytest"])

    def waits(line="git commit -m x", **more):
        return stopped(world.shell(line, **more))

    assert not waits()
    world.write("a.py", "x")
    assert waits()
    assert not waits(session="another")
    assert waits("echo pytest; git commit -m x; pytest")
    assert waits()
    world.shell("uv run pytest -q | tee test.log")
    assert not waits()
    world.shell("sed -i s/x/y/ a.py")
    assert waits()
    assert not waits("python -m pytest && git commit -m x")
    assert not waits()
    assert waits("echo x >> a.py && git commit -am x")


def test_only_edits_in_its_paths_make_a_rule_wait(world):
    world.rule("test-first", commands=["git push"], run_first=["pytest"], paths=["*.py"])
    world.write("README.md", "x")
    assert not stopped(world.shell("git push"))
    world.write("a.py", "x")
    assert stopped(world.shell("git push"))


def test_untested_edits_hold_the_agent_back_twice_at_the_finish(world):
    world.rule("test-first", "Test before you finish.", moments=["finish"], run_first=["pytest"])
    assert world.hook("Stop").raw == {}
    world.write("a.py", "x")
    assert "Test before you finish." in world.hook("Stop").reason
    assert "Test before you finish." in world.hook("Stop", stop_hook_active=True).reason
    ended = world.hook("Stop", stop_hook_active=True)
    assert not ended.decision and "test-first still broken" in ended.notice
    world.write("a.py", "y")
    assert world.hook("Stop", stop_hook_active=True).decision == "block"
    world.shell("pytest")
    assert world.hook("Stop").raw == {}


def test_ask_puts_it_to_the_user_and_warn_only_shows_and_logs(world):
    world.rule("asks", forbid_command=["git rebase"], action="ask")
    world.rule("warns", "Prefer rg.", forbid_command=["grep"], action="warn")
    world.rule("blocks", forbid_command=["yarn"])
    assert world.shell("git rebase main").decision == "ask"
    assert stopped(world.shell("git rebase main", turn_id="codex-cannot-ask"))
    assert stopped(world.shell("git rebase main && yarn"))
    warned = world.shell("grep a b")
    assert (warned.decision, "Prefer rg." in warned.context) == ("", True)
    assert world.json("log", "--blocked")["blocked"][0]["outcome"] == "warned"


def test_an_irreversible_rule_with_no_check_holds_the_first_act_once(world):
    world.rule("prod", "Check the plan.", commands=["terraform apply"], severity="irreversible")
    world.rule("data", paths=["data/**"], severity="irreversible")
    assert "Check the plan." in world.shell("terraform apply").reason
    assert world.shell("terraform apply").raw == {}
    assert not stopped(world.read("data/a.csv"))
    assert stopped(world.write("data/a.csv", ""))
    assert not stopped(world.write("data/a.csv", ""))


def test_an_override_lifts_a_check_only_for_its_own_files(world):
    world.rule("no-print", forbid_text=["print("], forbid_command=["yarn"])
    world.rule("scripts", paths=["scripts/**"], overrides=["no-print"])
    assert not stopped(world.write("scripts/a.py", "print(1)"))
    assert stopped(world.write("a.py", "print(1)"))
    assert stopped(world.shell("yarn"))


def test_allow_lets_one_rule_off_until_it_expires_and_is_logged(world):
    world.rule("yarn", forbid_command=["yarn"])
    world.rule("bun", forbid_command=["bun"])
    world.json("allow", "yarn")
    assert not stopped(world.shell("yarn"))
    assert stopped(world.shell("bun"))
    assert world.json("log")["operations"][0]["verb"] == "allow"
    world.json("allow", "yarn", "--for", "0.2s")
    time.sleep(0.3)
    assert stopped(world.shell("yarn"))
    assert world.refused("allow", "--all", "--for", "2w")["code"] == "invalid_duration"
    world.json("allow", "--all", "--for", "2 hours")
    assert not stopped(world.shell("yarn; bun"))


def test_an_excluded_rule_binds_nothing(world):
    world.rule("team/yarn", forbid_command=["yarn"])
    assert stopped(world.shell("yarn"))
    world.json("exclude", "rules/team")
    assert not stopped(world.shell("yarn"))
