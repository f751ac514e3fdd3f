"""The `byheart-enforce` skill, held against the tools that it tells an agent to call."""

import json
import re

import pytest

from byheart.clients.skills import BUNDLED
from byheart.core.caller import LocalCaller
from byheart.model.item import CHECKS, FIELDS, MOMENTS, TEXTS
from byheart.model.refusal import Refusal
from byheart.server.mcp import schemas, tools
from tests.world import put

SKILL = (BUNDLED / "byheart-enforce/SKILL.md").read_text(encoding="utf-8")
QUOTED = set(re.findall(r"`(\w+)[`:]", SKILL))


def call(world, tool, **arguments):
    return tools.call(LocalCaller(cwd=str(world.project)), tool, arguments)


def test_the_skill_teaches_every_check_and_revise_offers_every_field_that_it_sets():
    assert {*CHECKS, *MOMENTS, *TEXTS} - QUOTED == {"never_store", "files"}
    [revise] = [tool for tool in schemas.definitions() if tool["name"] == "revise"]
    not_set_by_revise = {"project", "kind"}
    assert QUOTED & set(FIELDS) - set(revise["inputSchema"]["properties"]) == not_set_by_revise


def test_the_tools_alone_lead_from_an_imported_rule_to_a_block(world):
    put(world.project / "CLAUDE.md", "- Always keep the zone in a timestamp.\n")
    world.json("import")
    [rule] = [rule for rule in call(world, "rules")["rules"] if not rule["checks"]]
    fields = json.loads(re.search(r"```json(.*?)```", SKILL, re.DOTALL)[1])
    assert call(world, "revise", id=rule["id"], reason="Asked.", **fields)["status"] == "stored"
    assert world.write("clock.py", "datetime.utcnow()").decision == "deny"


@pytest.mark.parametrize(
    ("fields", "fix"),
    [
        ({"forbid_text": "WIP", "must_stop": "git commit -m WIP"}, "set `text_of`"),
        ({"moments": "finish", "run_first": "make", "must_stop": "ls"}, "Leave the examples out"),
        ({"forbid_create": "/*/", "must_stop": "mkdir new"}, "Leave the examples out"),
        ({"moments": "push", "run_first": "make", "must_allow": "git push"}, "FIRST && THEN"),
        ({"forbid_command": "pytest", "must_allow": "uv run pytest"}, "`except_commands`"),
        ({"text_of": "commit", "require_pattern": "^fix", "must_stop": "x\n\nfix"}, r"`\A`"),
    ],
)
def test_a_wrong_example_is_refused_with_the_way_to_mend_it(world, fields, fix):
    world.rule("plain", project="shop")
    with pytest.raises(Refusal) as refused:
        call(world, "revise", id="plain", reason="Asked.", **fields)
    assert fix in refused.value.fix
