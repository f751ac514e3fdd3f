"""`serve` and `admin`, as an operator meets them."""

import json
import re
import signal
import socket
from contextlib import closing
from pathlib import Path

import yaml

import byheart
from byheart.cli.serve import serve
from tests.search.models import FOLDER as MODELS
from tests.server.calls import fed
from tests.server.hosting import Client, Server, cluster, shared

NOTES = {
    "car": "The automobile needs new tyres before winter.",
    "bread": "Sourdough wants a hot oven and steam.",
    "queue": "The job runner retries a failed task three times.",
    "tax": "Invoices are filed with the accountant each quarter.",
}


def test_with_no_database_it_serves_the_local_brain_on_loopback():
    with closing(Server(None)) as server:
        owner, key = server.owner, {"Idempotency-Key": "one"}
        assert server.url.startswith("http://127.0.0.1:")
        assert Client(server.url, "byh_0_guess").get("items").status == 401
        first, again = (owner.rule("Use pnpm.", forbid_command="npm", headers=key) for _ in "12")
        assert (again.ok["op"], again.ok["id"]) == (first.ok["op"], "use-pnpm")
        file = server.home / "byheart/rules/use-pnpm.md"
        assert fed(owner.get("changes").ok) == {"rules/use-pnpm.md": file.read_bytes()}
        file.write_text(file.read_text().replace("Use pnpm.", "Use yarn."))
        assert owner.tool("rules", scope="shop")["rules"][0]["text"] == "Use yarn."
        assert owner.get("access").code == "needs_database"
        server.process.send_signal(signal.SIGINT)
        assert (server.process.wait(), server.log) == (0, "")


def test_the_servers_own_environment_says_nothing_of_its_callers():
    environment = {"BYHEART_PROJECT": "shop", "BYHEART_PROFILE": "work"}
    with closing(Server(None, env=environment)) as server:
        owner = server.owner
        assert owner.rule("Use pnpm.").ok
        assert owner.rule("Sign every commit.", "global", profile="work").ok
        assert owner.get("rules").ok["rules"] == owner.tool("rules")["rules"] == []
        assert len(owner.get("rules", project="shop", profile="work").ok["rules"]) == 2


def test_it_refuses_to_listen_where_it_should_not_or_cannot(world):
    assert world.refused("serve", "--host", "0.0.0.0")["code"] == "needs_database"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert world.refused("serve", "--port", taken.getsockname()[1])["code"] == "port_in_use"


def test_admin_makes_a_tenant_and_a_token_and_ends_it(world, monkeypatch):
    assert world.refused("admin", "tenant", "list")["code"] == "needs_database"
    monkeypatch.setenv("BYHEART_DATABASE_URL", shared().database_url)
    world.json("admin", "tenant", "add", "Acme")
    assert "acme" in world.run("admin", "tenant", "list").out
    add = ("admin", "token", "add", "--tenant", "acme", "--role", "writer")
    for arguments, code in {
        ("admin", "tenant", "add", "acme"): "name_in_use",
        ("admin", "tenant", "add", "a'; --"): "invalid_name",
        ("admin", "token", "list", "--tenant", "acne"): "unknown_tenant",
        ("admin", "token", "revoke", "none", "--tenant", "acme"): "unknown_token",
        (*add, "--expires", "2020-01-01"): "invalid_duration",
        (*add, "--expires", "soon"): "invalid_duration",
        (*add, "--project", "Global"): "invalid_scope",
    }.items():
        assert world.refused(*arguments)["code"] == code

    secret = world.run(*add, "--name", "ci", "--project", "shop", "--expires", "90d").out.strip()
    client = Client(shared().url, secret)
    me = client.get("me").ok
    assert (me["tenant"], me["role"], me["projects"]) == ("acme", "writer", ["shop"])
    listed = world.run("admin", "token", "list", "--tenant", "acme").out
    assert me["expires"] in listed and secret not in listed
    world.json("admin", "token", "revoke", me["token"], "--tenant", "acme")
    assert client.get("me").status == 401
    log = world.json("admin", "log", "--tenant", "acme", "--token", "ci", "--since", "1h")
    assert [each["outcome"] for each in log["accesses"]] == ["unauthorized", "answered"]


def test_a_server_with_its_defaults_ranks_as_a_folder_does_and_limits_each_token(
    world, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(MODELS))
    with closing(Server(cluster().new_database(), "--rate-limit=20", model=True)) as server:
        tenant, crowd = server.tenant(), server.tenant()
        rows = [{"text": f"Car number {n} is a vehicle."} for n in range(60)]
        assert crowd.admin.write("import", items=rows).ok
        assert crowd.admin.post("reindex").ok
        brains = byheart.open(), byheart.open(server.url, token=tenant.admin.token)
        for brain in brains:
            for id, text in NOTES.items():
                brain.remember(text, id=id, created="2026-01-01")
            brain.reindex()
        for query, best in {"my vehicle's wheels": "car", "baking": "bread"}.items():
            local, hosted = (brain.recall(query) for brain in brains)
            assert (hosted.mode, hosted[0].id) == ("hybrid", best)
            assert [hit.id for hit in hosted] == [hit.id for hit in local]

        answers = (tenant.reader.get("me") for _ in range(2000))
        limited = next(answer for answer in answers if answer.status != 200)
        assert limited.status == 429 and 1 <= int(limited.headers["retry-after"]) <= 3
        assert 429 in (tenant.reader.mcp("tools/list", {}).status for _ in range(2000))
        assert tenant.writer.get("me").status == 200 and server.log == ""


def test_the_container_files_name_what_exists():
    """Nothing here builds the image."""
    root = Path(__file__).resolve().parents[3]
    recipe = (root / "Dockerfile").read_text()
    copied = [
        name for line in re.findall(r"(?m)^COPY (\w.*) \S+$", recipe) for name in line.split()
    ]
    let_in = re.findall(r"(?m)^!(.*)", (root / ".dockerignore").read_text())
    assert copied == let_in and all((root / name).exists() for name in copied)
    verb, *arguments = json.loads(re.search(r"(?m)^CMD (.*)", recipe)[1])
    options = serve.make_context(verb, arguments).params
    service = yaml.safe_load((root / "compose.yaml").read_text())["services"]["byheart"]
    assert service["ports"][0].endswith(f":{options['port']}")
    assert f":{options['port']}/health" in recipe
    assert {option.envvar for option in serve.params} & service["environment"].keys()
