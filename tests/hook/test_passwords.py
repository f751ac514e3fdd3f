import json

from tests.jobs.learn.histories import Ran, say
from tests.jobs.sync.machines import holding
from tests.model.password_shapes import SHAPES

PASSWORD = "swordfish"
LINES = [f"git push --force; {shape.format(PASSWORD)}" for shape in SHAPES]


def test_the_hook_keeps_no_password_of_a_blocked_line_or_a_prompt(world):
    world.rule("no-force", forbid_command=["git push --force"])
    assert {world.shell(line).decision for line in LINES} == {"deny"}
    world.prompt(f"From now on, always connect with redis-cli -a {PASSWORD} here.")
    assert len(holding(world.home, "redis-cli -a [redacted]")) == 1
    assert holding(world.home, "sshpass -p [redacted]")
    assert holding(world.home, PASSWORD) == []


def test_replay_shows_no_password(world):
    world.rule("no-force", forbid_command=["git push --force", "mysql", "curl"])
    say(world, *map(Ran, LINES), Ran(f"mysql -p{PASSWORD}"))
    result = world.json("replay", "--limit", "1000")
    assert len(result["events"]) > len(LINES)
    assert PASSWORD not in json.dumps(result)
