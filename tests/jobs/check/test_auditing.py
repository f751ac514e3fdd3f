"""Whose rules apply, what fails the run, and rules that are not doing their job."""

import pytest

BAD = {"app.py": "print(1)\n"}


def problems(answer):
    return [(problem["code"], problem["path"]) for problem in answer["problems"]]


@pytest.mark.parametrize(
    ("action", "level", "code"),
    [("block", "error", 1), ("ask", "error", 1), ("warn", "warning", 0)],
)
def test_only_a_rule_that_warns_lets_the_run_pass(fresh, action, level, code):
    fresh.rule("no-print", "Log, do not print.", forbid_text=["print("], action=action)
    fresh.stage(BAD)
    (finding,) = fresh.check(code=code)["findings"]
    assert finding["level"] == level
    assert finding["message"] == "Log, do not print. (it adds `print(` to app.py.)"


def test_personal_rules_apply_unless_left_out(repo):
    repo.world.rule("here", forbid_text=["eval("], project="shop")
    repo.world.rule("elsewhere", forbid_text=["eval("], project="blog")
    repo.rule("rival", overrides=["here", "personal:here"], priority=99)
    repo.commit()
    repo.stage({"app.py": "eval(x)\nprint(1)\n"})
    findings = repo.check(code=1)["findings"]
    assert [(f["brain"], f["id"]) for f in findings] == [("personal", "here"), ("repo", "no-print")]
    assert repo.found("--repo-only") == [("no-print", "app.py", 2)]


def test_switching_a_project_off_leaves_the_repositorys_rules(repo):
    repo.world.json("remember", "No ones.", "--rule", "--global", "--forbid-text", "1")
    repo.world.json("project", "--off")
    repo.stage(BAD)
    assert repo.found() == [("no-print", "app.py", 1)]


def test_the_owner_can_let_a_rule_off(repo):
    repo.world.json("init")
    repo.world.json("trust")
    repo.world.json("allow", "no-print")
    repo.stage(BAD)
    assert [finding["level"] for finding in repo.check(code=0)["findings"]] == ["warning"]
    assert repo.found("--repo-only")


def test_a_broken_rule_is_reported_and_the_others_still_bind(repo):
    repo.rule("typo", forbid_txet=["x"])
    repo.rule("pattern", forbid_pattern=["("])
    repo.put({".byheart/rules/binary.md": b"\0\1\0\0", ".byheart/rules/.draft.md": b"\0\1\0\0"})
    (repo.root / ".byheart/rules/link.md").symlink_to("no-print.md")
    repo.commit()
    broken = [
        ("broken_rule", f".byheart/rules/{id}.md") for id in "binary link pattern typo".split()
    ]
    for arguments in (["HEAD"], ["--all"], []):
        assert sorted(problems(repo.check(*arguments, code=0))) == broken
        repo.check(*arguments, "--strict", code=1)
    repo.stage(BAD)
    assert repo.found() == [("no-print", "app.py", 1)]
    assert "Did you mean `forbid_text`?" in repo.world.run("check").out


def test_strict_passes_the_change_that_mends_a_rule(repo):
    repo.rule("typo", forbid_txet=["x"])
    repo.commit()
    repo.rule("typo", forbid_text=["x"])
    repo.commit()
    assert repo.passes("HEAD", "--strict")


def test_a_stale_check_is_reported_and_stops_nothing(repo):
    repo.rule("keep", keep_path=["LICENSE"])
    repo.rule("guard", keep_text=["auth()"], paths=["app.py"])
    repo.world.rule("anywhere", keep_path=["NOTICE"])
    repo.commit()
    stale = [("stale_check", f".byheart/rules/{id}.md") for id in ("guard", "keep")]
    assert problems(repo.check(code=0)) == stale
    repo.commit({"LICENSE": "MIT", "app.py": "auth()"})
    repo.git("rm", "-q", "LICENSE")
    assert problems(repo.check(code=1)) == []


def test_a_runaway_pattern_is_given_up_and_costs_no_other_check(repo):
    repo.rule("runaway", forbid_pattern=["(a|aa)+$"], read_only=["00.txt", "z.py"])
    repo.commit()
    repo.stage({f"{n:02}.txt": "a" * 60 + "!" for n in range(30)} | {"z.py": "print(1)"})
    answer = repo.check(code=1)
    assert [(finding["id"], finding["path"]) for finding in answer["findings"]] == [
        ("runaway", "00.txt"),
        ("runaway", "z.py"),
        ("no-print", "z.py"),
    ]
    assert {code for code, _ in problems(answer)} == {"cannot_run"}
    assert "or any later file" in answer["problems"][-1]["message"]
