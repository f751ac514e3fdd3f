"""The reminder before the agent stops, through the real hook."""

import pytest

from tests.jobs.learn.histories import learnt, say

TOLD = "Fix the cart. From now on, write dates as ISO 8601."


def test_the_agent_is_reminded_once(world):
    world.prompt(TOLD)
    held = world.hook("Stop")
    assert held.decision == "block"
    assert "write dates as ISO 8601" in held.reason
    assert "cart" not in held.reason
    assert not world.hook("Stop").decision
    world.prompt(TOLD)
    assert not world.hook("Stop").decision
    say(world, held.reason, f"Stop hook feedback:\n{held.reason}")
    assert learnt(world) == []


def test_a_turn_that_a_hook_has_prolonged_is_not_held_again(world):
    world.prompt(TOLD)
    assert not world.hook("Stop", stop_hook_active=True).decision


@pytest.mark.parametrize(
    "call",
    [
        ("mcp__byheart__remember", {"text": "Write dates as ISO 8601."}),
        ("Bash", {"command": "byheart remember 'Write dates as ISO 8601.' --rule"}),
    ],
)
def test_there_is_no_reminder_once_something_was_remembered(world, call):
    world.prompt(TOLD)
    world.tool(*call)
    assert not world.hook("Stop").decision


def test_there_is_none_for_a_task_a_paste_or_what_a_rule_says_already(world):
    world.rule("sign", "Sign commits.")
    world.prompt(
        "The sidebar should always be visible. It never loads. Try again.\n"
        "From now on, always sign commits.\n```\nFrom now on, never use tabs.\n```"
    )
    assert not world.hook("Stop").decision


def test_there_is_none_when_nobody_is_watching_or_it_is_off(world):
    world.prompt(TOLD, env={"CI": "1"})
    assert not world.hook("Stop", env={"CI": "1"}).decision
    world.json("config", "reminder", "off")
    world.prompt(TOLD)
    assert not world.hook("Stop").decision
