"""`byheart.open(url)`."""

import subprocess
import sys
from dataclasses import replace
from datetime import date

import pytest

import byheart
from tests.world import put


def story(brain, world):
    """The same calls, on any brain."""
    rule = {"kind": "rule", "forbid_command": "npm install", "created": date(2026, 1, 2)}
    written = [
        brain.remember("Use pnpm.", **rule),
        brain.remember(
            "No prints.",
            kind="rule",
            paths=f"{world.project}/src/**",
            forbid_text="print(",
            created="2026-01-01",
        ),
        brain.remember("Deploys are on Tuesdays.", tags="ops", created="2026-01-03"),
        brain.revise("deploys-are-on-tuesdays", "Deploys are on Fridays.", unset="tags"),
        brain.retire("use-pnpm"),
        brain.undo(),
    ]
    with pytest.raises(byheart.Refusal) as raised:
        brain.remember("Use pnpm.", id="Not An Id", **rule)
    imported = brain.import_files(put(world.project / "AGENTS.md", "- Always sign commits.\n"))
    return [
        *((w.id, w.kind, w.path, w.status, w.version, w.effect, len(w.notes)) for w in written),
        [problem.code for problem in raised.value.problems],
        (imported.status, imported.files, [item.text for item in imported.items]),
        replace(brain.get("use-pnpm"), brain=""),
        [
            replace(hit, brain="", score=0)
            for hit in brain.recall("fridays", since=date(2026, 1, 1))
        ],
        [replace(rule, brain="") for rule in brain.rules(path="src/a.py")],
        [replace(found, brain="") for found in brain.why("cd web && npm i").rules],
        brain.why(path="src/a.py", text="print(1)").decision,
        brain.why("npm i", project="blog").decision,
    ]


def test_a_url_gives_the_same_answers_as_a_folder(world, tenant):
    with byheart.open(tenant.url, token=tenant.admin.token) as hosted:
        answers = story(hosted, world)
        assert hosted.get("use-pnpm").brain == "team" and not world.brain.exists()
    with byheart.open() as folder:
        assert answers == story(folder, world)


def test_a_lost_answer_is_asked_for_again_and_the_write_lands_once(world, team):
    team.relay.seen.clear()
    team.relay.after = lambda _: len(team.relay.seen) > 1
    with byheart.open(team.url) as brain:  # With the login's token.
        assert brain.remember("A chunk may repeat.", kind="chunk").status == "stored"
    assert len(team.relay.seen) == 2 and len(team.log()) == 1


def test_errors_are_the_public_ones(world, tenant, relay, monkeypatch):
    monkeypatch.setattr("byheart.core.team.remote._PAUSES", ())
    with pytest.raises(byheart.Refusal, match="needs a token"):
        byheart.open(relay.url)
    brain = byheart.open(relay.url, token=tenant.reader.token)
    with pytest.raises(byheart.Refusal) as raised:
        brain.remember("Hello.")
    assert raised.value.code == "forbidden"
    relay.down()
    with pytest.raises(byheart.Failure, match="cannot be reached"):
        brain.recall("hello")


def test_it_needs_none_of_the_servers_packages(world, tenant, monkeypatch):
    monkeypatch.setenv("BYHEART_TOKEN", tenant.writer.token)
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['fastapi', 'uvicorn', 'psycopg']))\n"
        "import byheart; print(byheart.open(sys.argv[1]).remember('Apples.').status)"
    )
    assert subprocess.check_output([sys.executable, "-I", "-c", script, tenant.url]) == b"stored\n"
