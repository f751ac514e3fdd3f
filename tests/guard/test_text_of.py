"""Checks on the text of a commit, a pull request, a branch, a command and a tool."""

import pytest

from tests.world import git, put

CONVENTIONAL = r"\A(feat|fix)(\(.+\))?: "


def decisions(world, lines):
    return {line: world.json("why", line)["decision"] for line in lines}


def assert_judged(world, blocked, allowed):
    expected = dict.fromkeys(blocked, "block") | dict.fromkeys(allowed, "allow")
    assert decisions(world, expected) == expected
    assert world.shell(blocked[0]).decision == "deny"


def ways_to_commit(world, message):
    """Return lines that each give a commit this message, of a subject and one more paragraph."""
    subject, body = message.split("\n\n")
    name = f"{len(message)}.txt"
    put(world.project / name, message)
    outside = put(world.home / name, message)
    return [
        f"git commit -m '{message}'",
        f"git commit -am '{subject}' -m '{body}'",
        f"git commit --message='{subject}' --trailer '{body}'",
        f"git commit -m '{subject}' --trailer '{body.replace(': ', '=')}'",
        f"git commit -F - <<'E'\n{message}\nE",
        f"git commit -m \"$(cat <<'E'\n{message}\nE\n)\"",
        f"git commit -F {name}",
        f"git commit --file={outside}",
        f"git commit -F - < {name}",
        f"cat {name} | git commit -F -",
        f"printf '%s\\n' '{message}' | git commit -F-",
        f'git commit -m "$(cat {name})"',
        f'm=$(<{name}); git add -A && git -C . commit -m "$m"',
        f"cat > /tmp/new-message <<'E'\n{message}\nE\ngit commit -F /tmp/new-message",
        f"git commit -F <(echo '{message}')",
        f"git commit --amend -m '{message}'",
        f"jj describe -m '{message}'",
    ]


def test_a_message_is_judged_however_it_is_given(world):
    world.rule("no-ai", text_of=["commit"], forbid_text=["Co-Authored-By"])
    blocked = ways_to_commit(world, "Fix it\n\nCo-Authored-By: A Model")
    blocked += ["git commit --amend --no-edit --trailer Co-Authored-By:x"]
    blocked += ["git merge -m 'Co-Authored-By: x' fix"]
    allowed = ways_to_commit(world, "Fix it\n\nRefs: 12")
    allowed += ["git log --grep Co-Authored-By", "echo Co-Authored-By >> notes.md"]
    assert_judged(world, blocked, allowed)
    assert world.write("notes.md", "Co-Authored-By").decision == ""


@pytest.mark.parametrize("fields", [{"moments": ["commit"]}, {"text_of": ["commit"]}])
def test_require_reads_the_message_and_spares_a_commit_that_writes_none(world, fields):
    world.rule("sign", require=["Signed-off-by"], **fields)
    allowed = ways_to_commit(world, "Fix it\n\nSigned-off-by: Sam")
    allowed += ["git commit --amend --no-edit", "git commit --no-edit", "git commit -sm x"]
    allowed += ["git commit --fixup HEAD", "git commit -C HEAD", "git merge -m x fix"]
    assert_judged(world, ways_to_commit(world, "Fix it\n\nRefs: 12")[:-1], allowed)


def test_a_required_option_is_still_needed_where_there_is_no_new_message(world):
    world.rule("sign", moments=["commit"], require=["--gpg-sign"])
    assert_judged(world, ["git commit --amend --no-edit"], ["git commit -S --amend --no-edit"])


def test_a_message_that_the_line_does_not_show_goes_ahead_and_the_owner_is_told(world):
    world.rule("form", text_of=["commit"], require_pattern=[CONVENTIONAL])
    for line in ('git commit -m "$(suggest)"', "suggest > m && git commit -sF m"):
        said = world.shell(line)
        assert said.decision == "" and "does not show all of the commit message" in said.notice
    assert world.shell('git commit -m "Bump to $(version)"').decision == "deny"
    assert world.shell('git commit -m "fix: bump to $(version)"').notice == ""


def test_a_pull_request_is_its_title_and_then_its_body(world):
    world.rule("form", text_of=["pull_request"], require_pattern=[CONVENTIONAL])
    world.rule("plan", text_of=["pull_request"], forbid_pattern=["(?i)^#+ test plan"])
    put(world.project / "body.md", "Done.\n\n## Test Plan\n")
    blocked = [
        "gh pr create --title 'Add a cart' --body 'fix: no'",
        "gh pr create --fill -t 'Add a cart'",
        "gh pr edit 4 --title 'Add a cart'",
        "gh pr edit 4 --body-file body.md",
        "gh pr new -t 'fix: a' -F - < body.md",
        "glab mr create -t 'fix: a' -d '# Test plan'",
        "gh api repos/acme/shop/pulls -f title=Cart -f head=fix",
    ]
    allowed = ["gh pr create -t 'fix: a' -b Done.", "gh pr edit 4 --body Done.", "gh pr view 4"]
    allowed += ["gh pr create --fill", "gh issue create -t Cart", "gh api repos/acme/shop/pulls"]
    assert_judged(world, blocked, allowed)
    tool = "mcp__github__create_pull_request"
    assert "[form]" in world.tool(tool, {"title": "Add a cart", "body": ""}).reason
    assert "[plan]" in world.tool(tool, {"title": "fix: a", "body": "# Test plan"}).reason
    assert world.tool("mcp__github__update_pull_request", {"body": "Done."}).decision == ""


def test_the_name_of_a_branch_is_judged_when_it_is_made_or_renamed(world):
    world.rule("names", text_of=["branch"], require_pattern=["^(feat|fix)/"])
    making = ("checkout -b", "checkout -B", "switch -c", "branch", "branch -m", "branch -m fix/a")
    making += ("worktree add ../w -b", "checkout --orphan")
    allowed = ["git checkout main", "git branch", "git branch -d wip", "git branch --contains wip"]
    allowed += ["git branch -a", "git checkout -b wip origin/wip", "git branch -u origin/a wip"]
    allowed += [f"git {how} fix/cart" for how in making]
    assert_judged(world, [f"git {how} wip" for how in making], allowed)
    assert world.tool("mcp__github__create_branch", {"branch": "wip"}).decision == "deny"
    git(world.project, "commit", "--allow-empty", "-qm", "Start")
    git(world.project, "branch", "old")
    no_new_branch = ["../old", "--detach ../wip", "../wip old", "-b fix/a ../wip"]
    allowed = [f"git worktree add {arguments}" for arguments in no_new_branch]
    assert_judged(world, ["git worktree add ../wip"], allowed)


def test_a_statement_is_judged_however_it_reaches_the_client(world):
    pattern = r"(?i)\bdrop\s+table\b"
    world.rule("sql", commands=["psql"], text_of=["command"], forbid_pattern=[pattern])
    put(world.project / "drop.sql", "DROP TABLE carts;\n")
    blocked = [
        'psql -c "DROP TABLE carts"',
        "psql shop <<E\ndrop\n  table carts;\nE",
        "psql <<< 'DROP TABLE carts'",
        "echo 'DROP TABLE carts' | sudo -u postgres psql",
        "psql -f drop.sql",
        "psql < drop.sql",
        "cat drop.sql | psql",
    ]
    allowed = ['grep "DROP TABLE" db/', "psql -c 'select * from backdrops'"]
    allowed += ["echo 'DROP TABLE a' > down.sql", "psql -c 'select 1' | grep 'DROP TABLE'"]
    assert_judged(world, blocked, allowed)


def test_the_text_arguments_of_a_tool_are_judged_and_files_are_not(world):
    world.rule("sql", tools=["mcp__db__query"], text_of=["tool"], forbid_pattern=[r"(?i)\bdrop\b"])
    assert world.tool("mcp__db__query", {"batch": [{"sql": "DROP TABLE a"}]}).decision == "deny"
    assert world.tool("mcp__db__query", {"sql": "select 1"}).decision == ""
    assert world.tool("mcp__docs__search", {"query": "drop"}).decision == ""
    assert world.write("a.rs", "drop(lock)").decision == ""


def test_a_rule_about_a_message_is_shown_at_a_commit(world):
    world.rule("form", "Word it so.", text_of=["commit"], require_pattern=[CONVENTIONAL])
    assert "Word it so." not in world.shell("git merge fix").context
    assert "Word it so." in world.shell("git commit -m 'fix: a'").context


def test_an_accent_is_found_whichever_way_it_is_composed(world):
    world.rule("word", text_of=["files", "commit"], forbid_text=["caf\u00e9"])
    assert world.write("a.md", "cafe\u0301").decision == "deny"
    assert world.shell("git commit -m cafe\u0301").decision == "deny"


@pytest.mark.parametrize(
    ("flags", "missing"),
    [
        ("--text-of commit --forbid-command npm", "no check reads text"),
        ("--text-of command --forbid-text a", "which commands"),
        ("--text-of tool --forbid-text a", "which tools"),
    ],
)
def test_a_text_that_nothing_would_judge_is_refused(world, flags, missing):
    assert missing in world.refused("remember", "A rule.", "--rule", *flags.split())["message"]


def commit(world, message):
    git(world.project, "commit", "--allow-empty", "-qm", message)
    return git(world.project, "rev-parse", "HEAD").strip()


def test_check_judges_the_messages_of_a_range(world):
    world.rule("form", text_of=["commit"], require_pattern=[CONVENTIONAL])
    world.rule("no-ai", text_of=["commit"], forbid_text=["Co-Authored-By"])
    base = commit(world, "Start")
    plain = commit(world, "Add Sam's $(cart)")
    commit(world, "fixup! fix: the cart")
    credited = commit(world, "fix: the cart\n\nCo-Authored-By: A Model")

    findings = world.json("check", f"{base}..HEAD", code=1)["findings"]

    assert {(f["id"], f["commit"]) for f in findings} == {("form", plain), ("no-ai", credited)}
    assert f"commit message: error [form] A rule. (in {plain[:7]}" in world.run("check", plain).out
    assert "::error title=" in world.run("check", plain, "--format", "github").out
    assert world.json("check", "HEAD~1")["findings"] == []


def test_check_judges_the_message_that_is_being_written(world):
    world.rule("form", text_of=["commit"], require_pattern=[CONVENTIONAL], forbid_text=["WIP"])
    scissors = "# ------------------------ >8 ------------------------"
    good = put(world.home / "good", f"# WIP\nfix: the cart\n{scissors}\n+WIP\n")
    assert world.json("check", "--message", good)["findings"] == []
    bad = put(world.home / "bad", "The cart\n")
    assert len(world.json("check", "--message", bad, code=1)["findings"]) == 1
    assert world.refused("check", "--message", "gone")["code"] == "unreadable"


@pytest.mark.parametrize(("who", "decision", "code"), [("hook", "deny", 0), ("check", "", 1)])
def test_checked_by_leaves_a_rule_to_the_hook_or_to_check(world, who, decision, code):
    put(world.project / "gen/a.py", "old\n")
    git(world.project, "add", ".")
    commit(world, "Start")
    world.rule("generated", read_only=["gen/**"], checked_by=[who])
    assert world.write("gen/a.py", "new\n").decision == decision
    put(world.project / "gen/a.py", "new\n")
    git(world.project, "add", ".")
    assert world.run("check").code == code


def test_a_statement_is_judged_on_its_way_to_a_client_in_a_container(world):
    world.rule("drop", commands=["psql"], text_of=["command"], forbid_text=["DROP TABLE"])
    blocked = [
        'docker compose exec -T db psql -U app -c "DROP TABLE carts"',
        "echo 'DROP TABLE carts' | docker exec -i db psql",
        """ssh db "psql -c 'DROP TABLE carts'" """,
        "kubectl exec db -- psql -c 'DROP TABLE carts'",
    ]
    allowed = ["docker exec db psql -c 'select 1'", "docker exec psql grep 'DROP TABLE' log"]
    assert_judged(world, blocked, allowed)
    assert world.shell(blocked[0]).decision == "deny"
