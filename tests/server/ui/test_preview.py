"""Preview says what the real hook does, for each client, and says what it cannot see."""

import json
import re
import shutil
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from byheart.clients import dialect, known
from byheart.clients.wire import read_event
from tests import warm
from tests.hook.payloads import before_tool
from tests.server.hosting import shared
from tests.server.ui.browser import press, sign_in
from tests.world import HOOK, put

CHECKS = {
    "licence": ("Keep the licence.", {"keep_path": ["LICENSE"]}),
    "deploy": ("Ask before deploying.", {"forbid_command": ["make deploy"], "action": "ask"}),
    "lock": ("Leave the lock file alone.", {"read_only": ["all.lock"]}),
}
COMMAND = "rm LICENSE"
OUTCOMES = {"Blocked": "deny", "Asks you first": "ask", "Goes ahead": ""}


def texts_in(value):
    if isinstance(value, dict):
        return [text for part in value.values() for text in texts_in(part)]
    return [value] if isinstance(value, str) else []


def hook(client, payload):
    """Every string in the real hook's answer to one of this client's payloads."""
    assert read_event(payload, client, {}).client.name == client
    done = warm.run([*HOOK, client], json.dumps(payload))
    return texts_in(json.loads(done.stdout.splitlines()[-1]))


def hook_at_start(client, folder):
    kinds = getattr(known.adapter(client), "KINDS", dialect.KINDS)
    event = next(name for name in reversed(kinds) if kinds[name] == "start")
    payload = before_tool(client, str(folder), "", {}) | {"hook_event_name": event}
    return next(text for text in hook(client, payload) if "<rules>" in text)


def calls(client, folder, arguments):
    """Yield a payload for each of the client's tools that can be read with these arguments."""
    for tool in known.adapter(client).TOOLS:
        payload = before_tool(client, str(folder), tool, arguments)
        with suppress(ValueError):
            yield read_event(payload, client, {}).action, payload


def running(client, folder, command):
    found = calls(client, folder, {"command": command})
    return next(payload for action, payload in found if action.command == command)


def writing(client, folder, name):
    file = str(folder / name)
    patch = f"*** Begin Patch\n*** Add File: {file}\n+a\n*** End Patch"
    arguments = {"file_path": file, "path": file, "content": "a", "command": patch}
    return next(payload for action, payload in calls(client, folder, arguments) if action.writes)


def hook_decides(client, payload):
    """The hook's decision, and the ids of the rules that it gives as the reason."""
    said = hook(client, payload)
    assert not any("could not check" in text or "No command or file" in text for text in said)
    decision = next((decision for decision in ("deny", "ask") if decision in said), "")
    return decision, set(re.findall(r"rule \[([^\]]+)\]", "".join(said)))


def page_decides(verdict):
    heading = verdict.locator("h2 b").inner_text()
    stopping = verdict.locator(".meta:has(.red, .amber) > code").all_inner_texts()
    return OUTCOMES[heading.partition(",")[0]], set(stopping)


def compare(tab, address, client, project, folder, commands):
    """Hold the page equal to the hook, and return its opening text and its decisions."""
    decisions = []
    for command in commands:
        query = {"client": client, "project": project, "command": command, "path": "all.lock"}
        tab.goto(f"{address}?{urlencode(query)}")
        if not decisions:
            opening = tab.locator(".block").inner_text()
            lines = hook_at_start(client, folder).splitlines()
            lines = [line for line in lines if not line.startswith("The user has been told")]
            assert "\n".join(lines).startswith(opening), client
        on_command, on_path = map(page_decides, tab.locator(".verdict").all())
        assert on_command == hook_decides(client, running(client, folder, command))
        decisions.append(on_command[0])
    assert (
        on_path == hook_decides(client, writing(client, folder, "all.lock")) == ("deny", {"lock"})
    )
    return opening, decisions


@pytest.fixture
def blog(world):
    """Another project than the one in which the pages were started."""
    folder = world.clone("blog", "git@example.com:acme/blog.git")
    put(folder / "LICENSE", "MIT")
    return folder


def test_another_project_is_previewed_as_each_clients_hook_has_it(world, blog, tab):
    put(blog / "CLAUDE.md", "- Always write short posts.\n")
    put(blog / "GEMINI.md", "- Always credit the photographer.\n")
    world.json("import", cwd=blog)
    world.json("remember", "No make.", "--rule", "--repo", "--forbid-command", "make all", cwd=blog)
    world.json("remember", "The shop's alone.", "--rule", "--repo")
    for id, (text, fields) in CHECKS.items():
        world.rule(id, text, project="blog", **fields)

    commands = (COMMAND, "make deploy", "make all")
    seen = {name: compare(tab, "/preview", name, "blog", blog, commands) for name in known.CLIENTS}
    assert seen["claude-code"][1] == ["deny", "ask", "deny"]
    assert seen["codex"][1] == ["deny", "deny", "deny"]
    for client, left_out, given in [
        ("claude-code", "posts", "credit"),
        ("gemini", "credit", "posts"),
    ]:
        opening = seen[client][0]
        assert given in opening and left_out not in opening and "No make." in opening
        assert "shop's alone" not in opening
    expect(tab.locator("[data-unseen]")).to_have_count(0)

    tab.get_by_label("Client").select_option("codex")
    tab.get_by_label("Command").fill("make deploy")
    press(tab, "Enter")
    expect(tab.locator(".verdict").first).to_contain_text("cannot ask, so the hook blocks it")


def test_a_server_previews_what_each_clients_hook_does_for_a_member(world, blog, tab):
    tenant = shared().tenant()
    assert tenant.writer.rule("Write short posts.", "blog").ok
    for id, (text, fields) in CHECKS.items():
        assert tenant.writer.rule(text, "blog", id=id, standing=None, **fields).ok
    world.json("login", tenant.url, "--token", tenant.reader.token)
    sign_in(tab, tenant, tenant.reader)
    for name in known.CLIENTS:
        commands = (COMMAND, "ls")
        opening, decisions = compare(tab, f"{tenant.url}/ui/preview", name, "blog", blog, commands)
        assert "short posts" in opening and decisions == ["deny", ""]
    expect(tab.locator("[data-unseen]")).to_contain_text("A server cannot see")
    expect(tab.locator(".verdict").first).to_contain_text("as far as this page can see")


def test_it_says_when_a_projects_files_or_own_rules_are_left_out(world, blog, tab):
    world.json("remember", "Keep the licence.", "--rule", "--keep-path", "LICENSE", cwd=blog)
    world.rule("theirs", folder=blog / ".byheart")
    address = f"/preview?project=blog&command={COMMAND}"
    tab.goto(address)
    expect(tab.locator("main")).to_contain_text("do nothing until you trust them")

    shutil.rmtree(blog)
    tab.goto(address)
    expect(tab.locator(".verdict h2")).to_contain_text("Blocked")
    expect(tab.locator("[data-unseen]")).to_contain_text("No checkout of blog is known")
    tab.goto("/preview?project=blog&command=byheart retire keep-the-licence")
    expect(tab.locator(".verdict h2")).to_contain_text("Asks you first")


def test_it_fits_the_rules_into_the_clients_room_as_the_hook_does(world, client):
    for number in range(12):
        world.rule(f"pin-{number}", f"Rule {number}. " + "Mind this. " * 85, always=True)
    opening = " ".join(world.start().context.split())
    assert "more did not fit" in opening and opening in client.get("/preview").text


def test_near_misses_and_wrong_names_are_explained(world, client):
    world.rule("pnpm", "Use pnpm.", project="shop", forbid_command=["npm install"])
    assert "Blocked Running" in client.get("/preview?command=cd+web+%26%26+npm+i").text
    outside = client.get("/preview?project=&command=npm+i").text
    assert "Goes ahead" in outside and "holds only for project shop" in outside
    assert "Did you mean shop?" in client.get("/preview?project=shopp").text
    assert "There is no client" in client.get("/preview?client=ed&command=ls").text
