"""Just past each stated limit, a process with little memory and time gives a clear answer."""

import json
import resource
import subprocess
import sys

import pytest

from tests.world import put

MIB = 2**20


def caps():
    resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))


def command(*arguments):
    return [sys.executable, "-I", "-m", "byheart", *map(str, arguments)]


def capped(*arguments, data=b"", code=0):
    done = subprocess.run(command(*arguments), input=data, capture_output=True, preexec_fn=caps)
    assert (done.returncode, done.stderr) == (code, b"")
    return json.loads(done.stdout)


def shell_event(world, line):
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(world.project)}
    return json.dumps(event | {"tool_name": "Bash", "tool_input": {"command": line}}).encode()


def test_an_item_over_one_mebibyte_is_refused(world):
    error = capped("--json", "remember", "-", data=b"word " * (MIB // 5 + 1), code=2)["error"]
    assert error["code"] == "too_large" and "1 MiB" in error["message"]


@pytest.mark.parametrize(
    ("frontmatter", "cause"),
    [
        ("other: " + "x" * (64 * 1024 - len("other: ")), "64 KiB"),
        ("other: " + "[" * 17 + "]" * 17, "16 deep"),
        ("other: " + "[" * 30_000 + "]" * 30_000, "16 deep"),
    ],
    ids=["long", "deep", "very deep"],
)
def test_frontmatter_past_its_limits_is_named_and_other_rules_still_bind(world, frontmatter, cause):
    world.rule("sound", forbid_command=["npm install"])
    put(world.brain / "rules/heavy.md", f"---\n{frontmatter}\n---\nA rule.\n")
    answer = capped("--json", "why", "npm i")
    assert answer["decision"] == "block"
    assert [warning for warning in answer["warnings"] if "heavy" in warning and cause in warning]


def test_a_large_file_in_a_vault_is_skipped_and_named(world):
    put(world.home / "vault/small.md", "A note.")
    put(world.home / "vault/large.md", b"x" * (MIB + 1))
    with (world.home / "vault/huge.md").open("wb") as file:
        file.truncate(2000 * MIB)
    linked = capped("--json", "link", world.home / "vault")
    assert linked["items"] == 1
    skipped = {entry["path"] for entry in linked["skipped"] if "1 MiB" in entry["cause"]}
    assert skipped == {"large.md", "huge.md"}


def test_a_hook_payload_over_16_mebibytes_only_warns(world):
    world.rule("sound", forbid_command=["npm install"])
    event = shell_event(world, "npm i")
    assert "deny" in str(capped("hook", data=event.ljust(16 * MIB)))
    answer = capped("hook", data=event.ljust(16 * MIB + 1))
    assert "16 MiB" in answer["systemMessage"] and "deny" not in str(answer)


def test_an_mcp_request_over_four_mebibytes_is_refused(world):
    pipe = subprocess.PIPE
    with subprocess.Popen(command("mcp"), stdin=pipe, stdout=pipe, preexec_fn=caps) as server:

        def send(method, **more):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **more}).encode())
            server.stdin.write(b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline()) if "id" in more else None

        client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send("initialize", id=1, params={"protocolVersion": "2025-06-18", **client})
        send("notifications/initialized")
        call = {"name": "remember", "arguments": {"text": "x" * 4 * MIB, "reason": "Test."}}
        assert "4 MiB" in str(send("tools/call", id=2, params=call))
        assert send("tools/list", id=3)["result"]["tools"]


def test_a_rule_past_ten_thousand_is_refused_and_one_added_by_hand_is_named(world):
    world.json("init")
    for number in range(10_000):
        (world.brain / f"rules/r{number}.md").write_text(f"Rule {number}.")
    error = capped("--json", "remember", "One more.", "--rule", code=2)["error"]
    assert "10,000" in error["message"]
    put(world.brain / "rules/z.md", "One more.")
    assert "10,000" in str(capped("--json", "why", "ls")["warnings"])
