"""MCP over HTTP. The tests of roles and of tenants also call each of its tools."""

from contextlib import closing

import pytest

from byheart.server.mcp.schemas import definitions
from tests.rig import ClaudeCode, Say
from tests.rig.driver import save
from tests.server.hosting import Server


@pytest.mark.client
def test_a_real_client_reads_and_writes_the_teams_brain(tenant):
    assert tenant.admin.note("Deploys go out when the heron lands.").ok
    with ClaudeCode() as client:
        server = {"type": "http", "url": f"{tenant.url}/mcp?project=shop"}
        server["headers"] = {"Authorization": f"Bearer {tenant.writer.token}"}
        save(client.home / ".claude.json", {"mcpServers": {"byheart": server}})
        client.extra_env |= {"MCP_TIMEOUT": "120000", "MCP_CONNECTION_NONBLOCKING": "false"}
        note = {"text": "Refunds take a week.", "reason": "I was told.", "id": "refunds"}
        turns = [client.mcp("recall", {"query": "deploys"}), client.mcp("remember", note)]
        run = client.run("Begin.", [*turns, Say("Done.")])
    assert run.model_saw("when the heron lands"), run.stdout + run.stderr
    assert tenant.reader.get("open", id="refunds").ok["project"] == "shop"
    logged = tenant.admin.get("access", token="writer").ok["accesses"]
    assert [(each["door"], each["verb"]) for each in logged] == [
        ("mcp", "remember"),
        ("mcp", "recall"),
    ]


def test_it_offers_the_tools_of_the_local_server(tenant):
    tools = tenant.reader.mcp("tools/list", {}).ok["result"]["tools"]
    assert [tool["inputSchema"] for tool in tools] == [d["inputSchema"] for d in definitions()]


def test_an_agent_only_proposes_to_lift_a_block_whatever_its_role(tenant):
    assert tenant.admin.rule("Use pnpm.", id="pnpm", forbid_command="npm").ok
    assert tenant.admin.tool("retire", id="pnpm", reason="In my way.")["status"] == "proposed"
    agent = {"Byheart-Caller": "agent"}
    assert tenant.admin.write("confirm", agent, id="retire-pnpm").code == "needs_owner"
    assert tenant.reader.post("why", command="npm i", scope="shop").ok["decision"] == "block"


def test_a_page_of_another_site_is_refused(tenant):
    def status(origin, **more):
        return tenant.reader.mcp("tools/list", {}, headers={"Origin": origin, **more}).status

    for origin in ("https://other.example", "null", "", "http://127.0.0.1:1"):
        assert status(origin) == 403
    assert status("http://other.example", Host="other.example") == 403  # A name pointed here.
    assert status("http://[", Host="[") in (400, 403)
    assert status(tenant.url) == status("https://team.example", Host="team.example") == 200


def test_the_operator_can_allow_an_origin(world):
    assert world.refused("serve", "--allow-origin", "app.example")["code"] == "invalid_origin"
    with closing(Server(None, "--allow-origin", "https://App.example:443/")) as server:
        for origin, status in {"https://app.example": 200, "http://app.example": 403}.items():
            assert server.owner.mcp("tools/list", {}, headers={"Origin": origin}).status == status
