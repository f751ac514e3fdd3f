import json
from datetime import UTC, datetime

from byheart.core.caller import LocalCaller
from byheart.jobs import rule_health
from tests.world import put


def health(world, **more):
    return {rule["id"]: rule for rule in world.json("rules", "--health", **more)["rules"]}


def symptoms(world, **more):
    return {
        id: [found["code"] for found in rule["findings"] if found["code"] != "never_shown"]
        for id, rule in health(world, **more).items()
    }


def transcript(world, name, *entries):
    about = {"sessionId": name, "cwd": str(world.project), "timestamp": "2026-03-01T10:00:00Z"}
    lines = (
        {"type": role, "uuid": f"{name}{n}", "message": {"role": role, "content": content}} | about
        for n, (role, content) in enumerate(entries)
    )
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    put(world.home / f".claude/projects/shop/{name}.jsonl", text)


def test_what_the_hook_shows_and_stops_is_counted(world):
    world.rule("brief", "Be brief.")
    world.rule("pnpm", "Use pnpm.", forbid_command=["npm install"])
    world.rule("curl", "Avoid curl.", forbid_command=["curl"], action="warn")
    world.rule("idle", "Mind the helm.", commands=["helm"])
    world.rule("off", "Switched off.", enabled=False)
    delivered = world.start().context
    world.start(session="two")
    world.shell("npm install")
    world.shell("curl localhost")

    rules, today = health(world), datetime.now(UTC).date().isoformat()
    line = next(line for line in delivered.splitlines(keepends=True) if "Be brief." in line)
    assert (rules["brief"]["shown"], rules["brief"]["characters"]) == (2, 2 * len(line))
    assert rules["brief"]["last_shown"] == today
    assert (rules["pnpm"]["blocked"], rules["curl"]["warned"]) == (1, 1)
    assert [id for id, rule in rules.items() if rule["findings"]] == ["idle"]

    summed = world.json("status")["health"]
    assert (summed["blocked"], summed["findings"]) == (1, {"never_shown": 1})
    assert "1 never shown" in world.run("status").out
    assert "1 blocked, 0 asked, 1 warned" in world.run("rules", "--health").out
    week = rule_health.by_day(LocalCaller(), 7)
    assert ([day.blocked for day in week], week[-1].date) == ([0] * 6 + [1], today)
    assert rule_health.by_day(LocalCaller(), 1, "personal:brief")[0].shown == 2


def test_what_no_longer_fits_the_project_is_named(world):
    put(world.project / "src/app.py", "print()")
    put(world.project / "node_modules/left/pad.js", "")
    world.rule("live", project="shop", paths=["src/**", "*.{py,pyi}", "*.test.ts"])
    world.rule("vendored", project="shop", read_only=["node_modules/left/*.js"])
    world.rule("moved", project="shop", paths=["src/**", "lib/**"])
    world.rule("anywhere", paths=["*.rs"])
    world.rule("stale", project="shop", keep_text=["LICENSE"], paths=["src/app.py"])
    world.rule("typo", project="shopp")
    assert symptoms(world) == {
        **{id: [] for id in ("live", "vendored", "anywhere")},
        "moved": ["dead_path"],
        "stale": ["stale_check"],
        "typo": ["unknown_project"],
    }
    out = world.run("rules", "--health").out
    assert "lib/** matches nothing" in out
    assert "Did you mean shop?" in out


def test_another_projects_rules_are_not_held_to_this_ones_files(world):
    world.json(
        "remember", "Keep it.", "--rule", "--id", "own", "--keep-path", "a", "--path", "b/**"
    )
    assert symptoms(world) == {"own": ["stale_check", "dead_path"]}
    assert symptoms(world, cwd=world.clone("blog")) == {"own": []}


def test_a_correction_repeated_in_spite_of_its_rule_is_named(world):
    world.rule("dates", "Always write dates as ISO 8601.", created="2026-01-01")
    transcript(world, "one", ("user", "I told you, always write dates as ISO 8601."))
    world.json("learn")
    assert health(world)["dates"]["repeated"] == 1
    assert "You had to say it again once" in world.run("rules", "--health").out


def test_confirming_a_check_shows_what_it_would_have_stopped(world):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "npm install"}}
    transcript(world, "one", ("user", "Set it up."), ("assistant", [call]))
    for id, text in (("a", "Use pnpm."), ("b", "Leave the lockfile alone.")):
        world.json("remember", text, "--rule", "--id", id, "--propose")
    assert "replay" not in world.json("confirm", "a")
    assert world.json("confirm", "b", "--forbid-command", "npm install")["replay"]["blocked"] == 1


def test_health_cannot_be_narrowed_and_needs_no_rules(world):
    assert world.refused("rules", "--health", "--path", "a.py")["code"] == "usage"
    assert world.run("rules", "--health").out == "There are no rules yet.\n"
