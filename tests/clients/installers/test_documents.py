"""Setup and removal over generated configs, in every layout that a person might leave."""

import json
import random
import tomllib

import pytest

from byheart.clients.claude_code import setup as claude_code
from byheart.clients.codex import setup as codex
from byheart.clients.cursor import setup as cursor
from byheart.clients.gemini import setup as gemini
from byheart.clients.installers import jsonc
from byheart.clients.opencode import setup as opencode

ENVIRON = {"HOME": "/nowhere"}
THEIRS = {"hooks": [{"type": "command", "command": "lint // not a comment, }"}]}
GAPS = ["", "", " ", "\n", "\n  ", "\n\n\t", ' // say "hi", } \n', "/* a, ]\n*/", "//\n//\n"]


def some(rng, choices):
    keys = rng.sample(list(choices), rng.randint(0, len(choices)))
    return {key: choices[key] for key in keys}


def config(rng):
    entries = [[], [THEIRS], [THEIRS, {"command": "x"}], [{"hooks": []}]]
    events = ["PreToolUse", "BeforeTool", "preToolUse", "Stop", "Other"]
    allowed = rng.choice([[], ["Bash"], ["mcp__byheart"], ["mcp__byheart", "Bash"]])
    choices = {
        "hooks": some(rng, {event: rng.choice(entries) for event in events}),
        "permissions": some(rng, {"allow": allowed, "deny": []}),
        "mcpServers": some(rng, {"other": {"command": "x"}}),
        "mcp": some(rng, {"other": {"enabled": False}}),
        "version": 1,
        'na"me\\': ["é\u2028", -1.5e30, None],
    }
    return some(rng, choices)


def written(rng, value):
    def gap():
        return rng.choice(GAPS)

    if isinstance(value, dict):
        parts = [f"{json.dumps(k)}{gap()}:{gap()}{written(rng, v)}" for k, v in value.items()]
    elif isinstance(value, list):
        parts = [written(rng, item) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    inside = ",".join(gap() + part + gap() for part in parts)
    return opener + inside + (rng.choice(["", ","]) if parts else "") + gap() + closer


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    return whole[: len(part)] == part if isinstance(part, list) else whole == part


@pytest.mark.parametrize(
    ("module", "index"),
    [(claude_code, 0), (claude_code, 1), (gemini, 0), (cursor, 0), (opencode, 1)],
)
def test_json_comes_back_byte_for_byte(module, index):
    old, new = (module.INSTALLER.documents(ENVIRON, python)[index] for python in ("/old", "/new"))
    for seed in range(60):
        rng = random.Random(seed)
        value = config(rng)
        text = rng.choice(GAPS) + written(rng, value) + rng.choice(GAPS)
        strict = seed % 4 == 0
        if strict:
            text = json.dumps(value, indent=rng.choice([None, 2, 4, "\t"]))
        text = text.replace("\n", rng.choice(["\n", "\r\n"]))
        memo = {}

        installed = new.install(old.install(text, memo), memo)

        assert contains(json.loads(installed) if strict else jsonc.parse(installed).value, value)
        assert new.contents(installed) == new.contents(new.install("", {}))
        assert "\r\n" not in text or "\n" not in installed.replace("\r\n", "")
        assert new.install(installed, memo) == installed
        assert new.remove(installed, json.loads(json.dumps(memo))) == text


def test_removing_any_member_leaves_the_others():
    for seed in range(300):
        rng = random.Random(seed)
        value = {"first": 1, **config(rng)}
        text = written(rng, value)
        key = rng.choice(list(value))
        del value[key]
        assert jsonc.parse(jsonc.remove(text, (key,))).value == value


def test_toml_comes_back_byte_for_byte():
    tops = [
        "",
        "# mine\n",
        "#:schema x\n",
        "mcp_optional_startup_grace_ms = 15000\n",
        'model = "x"  # why\n\n\n',
        "mcp_servers = {}\n",
        'mcp_servers = { a = { command = "x" } }\n',
        'mcp_servers.a.command = "x"\n',
    ]
    tables = ["[features]\nx=1\n", "\n[[list]]\n", "[z]\ntext = '''\n[y]\n'''\n", "# end\n", "\n"]
    servers = ["[mcp_servers]\n", '[mcp_servers.b]\ncommand = "b"\n', "[mcp_servers.c.env]\n"]
    old, new = (codex.INSTALLER.documents(ENVIRON, python)[1] for python in ("/old", "/Sam O'Neil"))
    for seed in range(120):
        rng = random.Random(seed)
        top = rng.choice(tops)
        choices = tables if "mcp_servers" in top else tables + servers
        text = top + "".join(rng.sample(choices, rng.randint(0, 4)))
        text = rng.choice([text, text.rstrip("\n")]).replace("\n", rng.choice(["\n", "\r\n"]))
        memo = {}

        installed = new.install(old.install(text, memo), memo)

        assert contains(tomllib.loads(installed), tomllib.loads(text))
        assert tomllib.loads(installed)["mcp_servers"]["byheart"]["command"] == "/Sam O'Neil"
        assert new.install(installed, memo) == installed
        assert new.remove(installed, memo) == text
