"""What the tools make of their arguments, without the cost of a server process."""

import pytest

from byheart.core.caller import LocalCaller
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.server.mcp import schemas, tools
from tests.world import contents, put

RULE = {"kind": "rule", "scope": "shop", "falsifier": "We change our minds."}


def call(tool, **arguments):
    if schemas.TOOLS[tool].writes:
        arguments.setdefault("reason", "The owner said so.")
    actor = Actor("mcp:test", "one", agent=True, remote=True)
    return tools.call(LocalCaller(actor=actor), tool, arguments)


def refusal(world, tool, **arguments):
    before = contents(world.brain)
    with pytest.raises(Refusal) as raised:
        call(tool, **arguments)
    assert contents(world.brain) == before
    return raised.value


def test_check_kinds_become_checks_that_block(world):
    for path in ("src/a.py", "src/deep/a.py", "a.py", "lib/a.py"):
        put(world.project / path, "KEEP")
    absolute = str(world.project / "a.py")
    cases = [
        ("path_exists", "a.py", None, "rm a.py", "rm lib/a.py"),
        ("path_exists", absolute, None, "rm a.py", "rm lib/a.py"),
        ("contains", "a.py", "KEEP", "echo x > a.py", "echo x > lib/a.py"),
        ("absent", "src", "BAD", "echo BAD >> src/a.py", "echo BAD >> src/deep/a.py"),
        ("absent", absolute, "BAD", "echo BAD >> a.py", "echo BAD >> lib/a.py"),
        ("absent_all", ".", "BAD", "echo BAD >> a.py", "echo BAD >> src/a.py"),
        ("forbidden", None, "BAD", "echo BAD >> lib/a.py", "echo fine >> lib/a.py"),
        ("requires", "src/", "SPDX", "echo x > src/new.py", "echo SPDX > src/new.py"),
    ]
    for kind, path, literal, stopped, let_through in cases:
        check = {"check_kind": kind, "check_path": path, "check_literal": literal}
        written = call("remember", text="A rule.", **RULE, **check)
        assert "check_" not in (world.brain / written["path"]).read_text()
        decisions = [world.json("why", line)["decision"] for line in (stopped, let_through)]
        assert decisions == ["block", "allow"], check
        world.json("undo", written["op"])


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"check_kind": "absent", "check_literal": "x"}, "needs a path"),
        ({"check_kind": "forbidden", "check_path": "a", "check_literal": "x"}, "holds anywhere"),
        ({"check_kind": "path_exists", "check_path": "a", "check_literal": "x"}, "no literals"),
        ({"check_kind": "forbidden", "check_literals": []}, "no text"),
        ({"check_kind": "forbidden", "check_literal": "x", "check_literals": ["y"]}, "Both"),
        ({"check_kind": "absent", "check_path": "src/*.py", "check_literal": "x"}, "is a glob"),
        ({"check_kind": "matches", "check_literal": "x"}, "cannot be 'matches'"),
        ({"targets": [{"kind": "path", "value": "src/**"}]}, "is a glob"),
        ({"targets": [{"kind": "table", "value": "orders"}]}, "is not a valid target"),
        ({"targets": [{"kind": "project", "value": "blog"}]}, "two scopes"),
    ],
)
def test_a_faulty_spelling_is_refused_along_with_the_gates_problems(world, check, cause):
    error = refusal(world, "remember", text="A rule.", id="No", standing=True, **RULE, **check)
    assert cause in error.problems[0].message
    assert [problem.code for problem in error.problems[1:]] == ["invalid_id"]


def test_targets_become_triggers_and_scope(world):
    pairs = {
        "path": "a.py",
        "dir": "src/",
        "command": "make",
        "host": "db.example",
        "project": "shop",
    }
    targets = [{"kind": kind, "value": value} for kind, value in pairs.items()]
    id = call("remember", text="Mind.", kind="rule", falsifier="Never.", targets=targets)["id"]
    item = call("lookup", key=id)
    assert (item["paths"], item["commands"]) == (["/a.py", "src/**"], ["make"])
    assert (item["mentions"], item["project"]) == (["db.example"], "shop")


def test_whatever_would_lift_a_blocking_rule_waits_for_the_owner(world):
    made = call("remember", text="Use pnpm.", id="pnpm", forbid_command=["npm"], **RULE)
    free = call("remember", text="Be brief.", standing=True, **RULE)
    assert made["status"] == free["status"] == "stored"
    rule = RULE | {"standing": True}
    attempts = [
        ("revise", {"id": "pnpm", "enabled": False}),
        ("revise", {"id": "pnpm", "action": "warn"}),
        ("revise", {"id": "pnpm", "kind": "note"}),
        ("revise", {"id": "pnpm", "unset": ["forbid_command"], "standing": True}),
        ("revise", {"id": free["id"], "overrides": ["PNPM"]}),
        ("retire", {"id": "pnpm"}),
        ("undo", {"op": made["op"]}),
        ("remember", {"text": "Use npm.", "overrides": "personal:pnpm", **rule}),
        ("remember", {"text": "Use yarn.", "priority": 99, **rule}),
        ("remember", {"text": "Be kind.", "always": True, **rule, "scope": "global"}),
    ]
    for tool, arguments in attempts:
        written = call(tool, **arguments)
        assert written["status"] == "proposed", arguments
        assert world.json("why", "npm i")["decision"] == "block"
        waiting = written["id"] if tool == "retire" else None
        if waiting:
            retirement = waiting
    assert call("revise", id=free["id"], text="Be very brief.")["status"] == "stored"
    world.json("confirm", retirement)
    assert world.json("why", "npm i")["decision"] == "allow"


def test_a_key_fetches_only_what_holds_here(world):
    world.json("remember", "8080", "--key", "port", "--id", "port", "--project", "blog")
    assert "it has one in blog" in refusal(world, "lookup", key="port").message
    assert call("lookup", key="port", scope="blog")["text"] == "8080"


def test_rules_keeps_other_projects_text_out(world):
    world.rule("own", "Ours.", project="shop")
    world.rule("other", "Theirs.", project="blog")
    answer = call("rules")
    assert [rule["id"] for rule in answer["rules"]] == ["own"] and "Theirs" not in str(answer)


def test_a_rule_for_the_repo_brain_needs_no_other_scope(world):
    rule = {"kind": "rule", "standing": True, "falsifier": "Never."}
    assert call("remember", text="Squash.", repo=True, **rule)["brain"] == "repo"


def test_a_request_may_not_pass_four_mebibytes(world):
    size = 4 * 2**20 - len('{"key": ""}')
    assert refusal(world, "lookup", key="x" * size).code == "unknown_item"
    assert refusal(world, "lookup", key="x" * (size + 1)).code == "too_large"


def test_an_argument_of_any_type_is_taken_or_refused(world):
    call("remember", text="One.", id="one")
    sound = {"text": "Two.", "id": "one", "query": "one", "key": "one", "shelf": "home"}
    for definition in schemas.definitions():
        tool, schema = definition["name"], definition["inputSchema"]
        required = schema.get("required", ())
        for name in (*schema["properties"], "unheard_of"):
            for value in ({"a": 1}, [[1], None], 1.5):
                arguments = {key: sound[key] for key in required if key in sound}
                if tool == "remember":
                    arguments["id"] = "one"  # In use, so that nothing is stored.
                try:
                    call(tool, **arguments | {name: value})
                except Refusal as error:
                    assert error.fix
                else:
                    assert value == 1.5 and name != "unheard_of", (tool, name, value)
