"""Only the owner, from byheart's own pages, can read or change anything."""

import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from byheart.server.ui.app import LOCAL_PAGES, PAGES
from tests.server.ui.client import Client
from tests.server.ui.serving import served
from tests.world import contents, put


def test_the_command_prints_its_address_opens_it_once_and_stops_cleanly(world, monkeypatch):
    world.rule("tabs", "Indent with tabs.")
    opener = put(world.home / "opener", '#!/bin/sh\necho "$1"\n')
    opener.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(opener))
    command = [sys.executable, "-m", "byheart", "ui", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            said = json.loads(b"".join(iter(process.stdout.readline, b"}\n")) + b"}")
            printed, opened = urlsplit(said["url"]), process.stdout.readline().decode().strip()
            assert printed.hostname == "127.0.0.1" and opened != said["url"]
            assert "with tabs" in Client(printed.port).get(f"/rules?{printed.query}").text
            first, second = Client(printed.port), Client(printed.port)
            assert first.get(f"/?{urlsplit(opened).query}").status == 200
            assert first.get("/rules").status == 200
            assert second.get(f"/?{urlsplit(opened).query}").status == 401
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_a_port_in_use_is_refused(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = world.refused("ui", "--no-browser", "--port", taken.getsockname()[1])
    assert error["code"] == "port_unavailable" and "--port" in error["fix"]


def test_an_agent_cannot_start_it_unasked(world):
    world.json("init")
    assert world.shell("byheart ui --no-browser").decision == "ask"


def test_no_page_is_served_without_the_token(world, local):
    world.rule("tabs", "Indent with tabs.")
    stranger = Client(local.port)
    for route in [*PAGES, *LOCAL_PAGES, "GET /nowhere"]:
        method, path = route.split()
        path = path.replace("{name}", "tabs").replace("{name:path}", "tabs")
        seen = stranger.ask(method, f"{path}?token=wr%C3%B6ng")
        assert seen.status == 401 and "byheart ui" in seen.text and "Indent" not in seen.text


def test_another_host_name_is_refused_even_with_the_token(client):
    assert client.get("/rules", Host=f"localhost:{client.port}").status == 200
    assert client.get("/rules", Host=f"rebound.example:{client.port}").status == 403


def test_a_write_needs_our_origin_and_our_form(world, client):
    world.json("remember", "Indent with tabs.", "--id", "tabs")
    page, before = client.get("/items/tabs"), contents(world.brain)
    for changes, headers in [
        ({"csrf": None}, {}),
        ({"csrf": "0" * 32}, {}),
        ({}, {"Origin": "https://elsewhere.example"}),
        ({}, {"Origin": "null"}),
        ({}, {"Origin": f"http://127.0.0.1:{client.port + 1}"}),
        ({}, {"Sec_Fetch_Site": "same-site"}),
    ]:
        assert client.send(page, "/retire", changes, **headers).status == 403
    assert client.get("/retire?ref=tabs").status == 404
    assert contents(world.brain) == before
    ours = {"Origin": f"http://127.0.0.1:{client.port}", "Sec_Fetch_Site": "same-origin"}
    assert "Retired tabs" in client.send(page, "/retire", **ours).text


@pytest.mark.parametrize(
    "back", ["//elsewhere.example", "/\\elsewhere.example", "/\t/x", "http://x"]
)
def test_a_form_cannot_lead_to_another_site(world, client, back):
    world.json("remember", "Indent with tabs.", "--id", "tabs")
    after = client.send(client.get("/items/tabs"), "/retire", {"back": back})
    assert after.path.startswith("/items/")


def test_every_answer_carries_the_policy_and_the_cookie_is_hidden_from_scripts(local):
    visitor = Client(local.port)
    paths = ("/", f"/?{urlsplit(local.address).query}", "/nowhere", "/assets/keys.js", "/assets/..")
    answers = [visitor.get(path) for path in paths]
    assert [seen.status for seen in answers] == [401, 200, 404, 200, 404]
    for seen in answers:
        policy = seen.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    assert {"HttpOnly", "SameSite=strict"} <= set(answers[1].headers["Set-Cookie"].split("; "))
    assert urlsplit(local.address).query not in answers[1].html


def test_an_oversized_or_broken_form_is_refused(client):
    assert client.ask("POST", "/new", Content_Length=str(4 * 1024 * 1024 + 1)).status == 413
    assert client.ask("POST", "/new", "x", Content_Type="multipart/form-data").status == 400


def test_a_notice_that_another_local_server_set_is_dropped(client):
    client.cookies[f"byheart-{client.port}-notice"] = "0.not-ours"
    seen = client.get("/")
    assert seen.status == 200 and not seen.has_form("/undo")


def test_where_nobody_is_watching_an_edit_is_only_proposed(world, monkeypatch):
    world.json("remember", "Indent with tabs.", "--id", "tabs")
    monkeypatch.setenv("BYHEART_UNATTENDED", "1")
    with served() as local:
        client = Client(local.port)
        editor = client.get(f"/edit/tabs?{urlsplit(local.address).query}")
        inbox = client.send(editor, "/edit", {"text": "Indent with spaces."})
    assert "Proposed" in inbox.text and inbox.rows == 1 and not inbox.has_form("/confirm")
    assert world.json("open", "tabs")["text"] == "Indent with tabs."
