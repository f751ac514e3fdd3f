"""`replay` reads each way in which SpecStory renders a tool call, and says what it cannot see."""

import json

import pytest

from tests.jobs.learn import histories
from tests.world import put

PUSH = "cd . && git push --force"
BLOCK = f"```bash\n{PUSH}\n```"


def in_terminal(parameters):
    return (
        '<tool-use data-tool-type="unknown" data-tool-name="run_in_terminal">\n<details>\n'
        "<summary>Tool use: **run_in_terminal**</summary>\n\nParameters:\n\n"
        f"```json\n{json.dumps(parameters, indent=2)}\n```\n</details>\n</tool-use>"
    )


def replay(world, *sections):
    world.rule("no-force", forbid_command=["git push --force"])
    world.rule("no-env", forbid_read=[".env"])
    world.rule("schema", read_only=["schema.sql"])
    file = histories.specstory(world.home, world.project, "Go on.")
    put(file, file.read_text() + "_**Assistant**_\n\n" + "\n\n---\n\n".join(sections) + "\n")
    return world.json("replay")


def test_each_rendering_of_a_call_is_read(world):
    calls = [
        in_terminal({"commandLine": {"original": PUSH.replace("&", "&amp;")}}),
        in_terminal({"commandLine": {"original": "ls", "userEdited": PUSH}}),
        in_terminal({"command": PUSH}),
        f"Tool use: **run_terminal_cmd**\n\n{BLOCK}",
        f"Tool use: **run_in_terminal**\n\n{BLOCK}\n\n```\nrejected\n```",
        BLOCK,
        f"```bash\ncat > a.yml <<E\n---\nE\n{PUSH}\n```",
        "Read file: .env",
        "Tool use: **read_file**\n\nRead file: .env",
        "<details><summary>Edit file: schema.sql</summary>\n\n```diff\n- a\n+ b\n```\n</details>",
    ]
    result = replay(world, *calls)
    assert (result["actions"], result["blocked"]) == (len(calls), len(calls))
    assert (result["complete"], result["warnings"]) == (True, [])


def test_a_command_that_the_agent_only_suggests_is_no_action(world):
    result = replay(world, "```bash\nls\n```", f"You could run:\n\n{BLOCK}")
    assert (result["actions"], result["blocked"]) == (1, 0)


@pytest.mark.parametrize(
    ("sections", "warning"),
    [
        (["I pushed it."], "No tool call could be found in 1 of 1 specstory"),
        (["Tool use: **write**", "See `a.md`.", "```bash\nls\n```"], "1 tool call could not be"),
    ],
)
def test_a_replay_that_saw_little_gives_no_all_clear(world, sections, warning):
    result = replay(world, *sections)
    assert not result["complete"]
    assert warning in " ".join(result["warnings"])
    assert "Nothing would have been different" not in world.run("replay").out


def test_another_clients_calls_do_not_hide_transcripts_that_show_none(world):
    histories.claude_code(world.home, world.project, "Go on.", *[histories.Ran("ls")] * 5)
    result = replay(world, "I pushed it.")
    assert (result["actions"], result["complete"]) == (5, False)
    assert ".specstory" in " ".join(result["warnings"])
