"""The real server process, driven by the official client."""

import json
import os
import sys

import anyio
from jsonschema import Draft202012Validator
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.world import contents, put

HEAVY = ("onnxruntime", "tokenizers", "numpy")


def converse(world, conversation, **variables):
    """Run `conversation(session, hello)`. The server's log lists each module as it is imported."""
    server = StdioServerParameters(
        command=sys.executable,
        args=["-I", "-X", "importtime", "-m", "byheart", "mcp"],
        env=dict(os.environ) | variables,
        cwd=world.project,
    )

    async def run():
        with anyio.fail_after(120), (world.home / "server.log").open("w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                await conversation(session, await session.initialize())

    anyio.run(run)


async def call(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    answer = json.loads(result.content[0].text)
    assert result.is_error == ("error" in answer)
    return answer


def test_a_client_can_list_write_in_parallel_and_read(world):
    async def conversation(session, hello):
        assert "`recall`" in hello.instructions and "`remember`" in hello.instructions
        imported = (world.home / "server.log").read_text()
        assert "byheart.server.mcp.server" in imported and not any(
            name in imported for name in HEAVY
        )

        tools = (await session.list_tools()).tools
        listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
        assert len(json.dumps(listed, separators=(",", ":"))) < 10_000
        reads = {tool.name: tool.annotations.read_only_hint for tool in tools}
        assert reads == dict.fromkeys(("recall", "lookup", "rules", "proposals"), True) | (
            dict.fromkeys(("remember", "revise", "retire", "shelve", "undo"), False)
        )
        for tool in tools:
            Draft202012Validator.check_schema(tool.input_schema)

        made = []

        async def remember(number):
            made.append(await call(session, "remember", text=f"Shard {number}.", reason="Seen."))

        async with anyio.create_task_group() as group:
            for number in range(25):
                group.start_soon(remember, number)
        assert sorted(written["seq"] for written in made) == list(range(1, 26))
        assert len((await call(session, "recall", query="shard", limit="30"))["hits"]) == 25

        for sent, tags in {'["db", "ops"]': ["db", "ops"], "db": ["db"]}.items():
            written = await call(
                session, "remember", text=f"Has {sent}.", tags=sent, reason="Seen."
            )
            assert (await call(session, "lookup", key=written["id"]))["tags"] == tags

        put(world.brain / "memory/japanese.md", "本番環境では毎週火曜日に配備します。")
        for word in ("配備", "火曜日"):
            assert (await call(session, "recall", query=word))["hits"][0]["id"] == "japanese"

        before = contents(world.brain)
        error = (await call(session, "remember", text="Squash.", kind="rule"))["error"]
        assert {problem["code"] for problem in error["problems"]} == {
            *("missing_scope", "missing_delivery", "missing_falsifier")
        }
        assert '"shop"' in error["fix"] and contents(world.brain) == before
        assert (await call(session, "undo", reason="Wrong."))["id"] == written["id"]

    converse(world, conversation)


def test_an_unattended_server_only_proposes(world):
    world.json("remember", "Kept.", "--id", "kept")
    before = contents(world.brain)

    async def conversation(session, hello):
        for tool, arguments in {
            "remember": {"text": "New."},
            "revise": {"id": "kept", "text": "Changed."},
            "retire": {"id": "kept"},
            "shelve": {"text": "Mine.", "shelf": "home", "new_collection_named_by_owner": "home"},
            "undo": {"op": world.json("log")["operations"][-1]["op"]},
        }.items():
            assert (await call(session, tool, reason="Seen.", **arguments))["status"] == "proposed"
        assert len((await call(session, "proposals"))["proposals"]) == 5

    converse(world, conversation, CI="true")
    assert contents(world.brain, without=(".ledger", "proposals")) == before
