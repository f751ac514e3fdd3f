"""Lessons and rules that come with a failed command or a file, or that cite a lost path."""

import json
import os
import subprocess
import sys
import time

import pytest

from byheart.search import lesson_refresh, triggered
from byheart.search.lesson_cues import quoted_errors
from tests.world import HOOK, git, put


def fail(world, output, **more):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, **more}
    return world.hook("PostToolUseFailure", error=f"Exit code 2\n{output}", **call).context


def lesson(world, id, text, folder="memory/shop", **fields):
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    return put(world.brain / folder / f"{id}.md", f"---\n{lines}---\n{text}\n")


def test_a_failure_brings_its_lesson_and_rule_once_and_nothing_else_does(world):
    world.start()
    saved = world.json("remember", "Stop the dev server.", "--error-text", "database is locked")
    assert "when a command fails with" in saved["effect"]
    world.json("remember", "On `ERR_PNPM_OUTDATED_LOCKFILE`, install without freezing.")
    world.rule("certs", "Never switch TLS checks off.", error_texts=["verify failed, twice"])

    call = {"tool_name": "Bash", "tool_input": {"command": "cat log"}}
    passed = world.hook("PostToolUse", tool_response={"stdout": "database is locked"}, **call)
    assert not passed.context
    assert not fail(world, "the database is fine")
    assert "Stop the dev server." in fail(world, "Error: \x1b[31mdatabase\x1b[0m is\n  locked (5)")
    assert "without freezing" in fail(world, " ERR_PNPM_OUTDATED_LOCKFILE  Cannot install")
    assert "Never switch TLS" in fail(world, "verify failed, twice")
    assert not fail(world, "database is locked, verify failed, twice")
    assert "Stop the dev server." in fail(world, "database is locked", session="two")


def test_only_lessons_in_force_come_and_they_share_the_budget_with_rules(world):
    error = {"error_texts": ["it broke"]}
    lesson(world, "elsewhere", "No.", "memory/blog", **error)
    lesson(world, "disabled", "No.", enabled=False, **error)
    lesson(world, "old", "No.", **error)
    lesson(world, "hidden", "No.", **error)
    lesson(world, "deleted", "No.", **error)
    for number in range(5):
        lesson(world, f"new-{number}", f"Yes {number} </lessons>.", supersedes=["old"], **error)
    world.rule("first", "Yes, a rule.", **error)
    world.json("exclude", "memory/shop/hidden.md")
    world.start()
    (world.brain / "memory/shop/deleted.md").unlink()

    first, second = fail(world, "it broke"), fail(world, "it broke")

    assert (first.count("- Yes"), second.count("- Yes")) == (4, 2)
    assert "Yes, a rule." in first
    assert first.count("</lessons>") == 1
    assert "No." not in first + second


def test_a_file_brings_the_lessons_for_its_paths(world):
    world.start()
    flags = "--path", "src/billing/*.{py,sql}", "--except-path", "*_old.py"
    world.json("remember", "Totals round down.", *flags)
    put(world.project / "src/billing/tax.py", "")

    assert not world.read("src/billing/notes.md").context
    assert not world.read("src/billing/tax_old.py").context
    assert not world.shell("echo src/billing/tax.py").context
    assert "Totals round down." in world.read("src/billing/tax.py").context
    assert not world.write("src/billing/new.sql", "x").context
    assert "Totals round down." in world.write("src/billing/new.sql", "x", session="b").context
    in_src = {"session": "c", "cwd": world.project / "src"}
    assert "Totals round down." in world.shell("cat billing/tax.py", **in_src).context


def test_an_edit_in_place_counts_from_the_next_start_among_many_lessons(world):
    for number in range(250):
        lesson(world, f"l{number}", f"Lesson {number}.", paths=[f"part{number}/**"])
    world.json("lint", "--fix")
    world.start()
    lesson(world, "l7", "Edited.", paths=["docs/**"], error_texts=["it broke"])

    world.start(session="two")
    world.start(session="three")

    assert "Edited." in world.read("docs/a.md", session="two").context
    assert "Edited." in fail(world, "it broke", session="three")
    assert "Lesson 249." in world.read("part249/a.py").context
    assert not world.read("part7/a.py").context


def test_a_call_that_matches_no_lesson_imports_no_more_than_with_no_lessons(world):
    def imports(event, tool, arguments):
        payload = {"hook_event_name": event, "session_id": "one", "cwd": str(world.project)}
        payload |= {"tool_name": tool, "tool_input": arguments, "tool_response": {"stdout": "x"}}
        command = [sys.executable, "-X", "importtime", *HOOK[1:]]
        ran = subprocess.run(
            command, input=json.dumps(payload), env=os.environ, capture_output=True, text=True
        )
        assert ran.stdout == "{}\n"
        return {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}

    def of_each_call():
        time.sleep(0.05)  # Settings written a moment ago are not cached, and would be read again.
        world.start()
        return [
            imports("PreToolUse", "Read", {"file_path": str(world.project / "src/a.ts")}),
            imports("PreToolUse", "Bash", {"command": "make"}),
            imports("PostToolUse", "Bash", {"command": "make"}),
        ]

    world.json("remember", "A plain lesson.")
    before = of_each_call()
    world.json("remember", "Totals round down.", "--path", "src/*.py", "--error-text", "x")
    assert of_each_call() == before
    assert all("byheart.hook.call" in modules for modules in before)
    assert not any("byheart.hook.lessons" in modules for modules in before)


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ('If you see "database is locked", stop the server.', ["database is locked"]),
        ("It's `EADDRINUSE` when a server's left running.", ["EADDRINUSE"]),
        ("`No module named 'psycopg2'` means no venv.", ["No module named 'psycopg2"]),
        ("`Cannot find native binding for <name>`: reinstall.", ["Cannot find native binding for"]),
        ("Rebase.\n\n```\nfatal: refusing to merge\n$ ls\n```", ["fatal: refusing to merge"]),
        ("`No such file or directory`, `ENOENT`, `TypeError`, `command not found`.", []),
        ('"Process exited with error code 1" and "the tests failed" say nothing.', []),
        ("Run `pytest --fail-fast tests/errors` and `npm run build`.", []),
    ],
)
def test_only_a_distinctive_quote_is_an_error_text(text, errors):
    assert quoted_errors(text) == errors


def test_a_lesson_that_cites_a_lost_path_is_marked_wherever_it_comes(world):
    put(world.project / ".gitignore", "*.log\n")
    put(world.project / "src/here.py", "")
    put(world.project / "old/tax.py", "")
    git(world.project, "add", "-A")
    git(world.project, "commit", "-qm", "Start")
    lesson(world, "tax", "Quarterly tax rates are in `old/tax.py:12`.", error_texts=["it broke"])
    sound = "Tax is text/html and/or src/here.py, src/run.log, https://x.io/a.py. Create src/b.py."
    lesson(world, "sound", sound)
    lesson(world, "global", "Tax is often in src/tax.py.", "memory")
    world.json("lint", "--fix")

    def hinted():
        return [hint["path"] for hint in world.json("lint")["hints"] if hint["code"] == "gone_path"]

    assert hinted() == []
    git(world.project, "rm", "-qr", "old")

    mark = "cites old/tax.py, which is not there now"
    assert hinted() == ["memory/shop/tax.md"]
    assert mark in fail(world, "it broke")
    assert mark in world.prompt("Where are the quarterly tax rates?", session="two").context
    assert mark in world.run("recall", "tax").out
    gone = {hit["id"]: hit["gone_paths"] for hit in world.json("recall", "tax")["hits"]}
    assert gone == {"tax": ["old/tax.py"], "sound": [], "global": []}


def test_a_start_leaves_a_large_brains_lessons_to_the_background(world, monkeypatch):
    world.json("remember", "One lesson.")
    put(world.brain / "memory/lock.md", "---\nerror_texts: [is jammed]\n---\nOil it.\n")
    started = []
    monkeypatch.setattr(lesson_refresh, "_MOST_LESSONS_IN_HOOK", 0)
    monkeypatch.setattr("byheart.machine.detached.start_detached", lambda *a: started.append(a))
    monkeypatch.setattr("os.nice", lambda _: 0)
    lesson_refresh.refresh_lessons(str(world.brain), "personal", True)
    assert not triggered.at_error(str(world.brain), "it is jammed")
    [(_, *arguments)] = started
    lesson_refresh.main(*arguments)
    assert triggered.at_error(str(world.brain), "it is jammed")
