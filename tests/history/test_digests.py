"""What a digest keeps, what it never keeps, and how it is brought up to date."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from byheart.core.caller import LocalCaller
from byheart.history import digest
from byheart.jobs.history.adding import add
from byheart.jobs.learn.sources import transcripts
from tests.history.talk import DECISION, Talk, digests, found, holders
from tests.jobs.learn import histories
from tests.jobs.learn.histories import WRITERS, Ran
from tests.world import contents, put

ADD = [sys.executable, "-m", "byheart", "history", "add"]


def entries(world, id="one"):
    shown = world.json("history", "show", id)["entries"]
    return [(entry["kind"], entry["text"], entry["outcome"]) for entry in shown]


def test_a_title_cannot_control_the_terminal(world):
    title = "Fix the \x1b]0;title\x07 \x9b31m \u202ecart"
    Talk(world).owner(title).agent(DECISION)
    world.json("history", "add")
    for options in ([], ["--json"]):
        printed = world.run("history", "list", *options).out
        assert "cart" in printed and printed.replace("\n", "").isprintable()
    assert json.loads(printed)["conversations"][0]["title"] == title


def test_a_digest_reads_the_same_however_an_editor_saved_it(world):
    Talk(world).owner("Rename the café page.").agent(DECISION)
    world.json("history", "add")
    text = digest.path_of("one").read_text("utf-8")
    for encoding in ("utf-8-sig", "cp1252", "utf-16"):
        digest.path_of("one").write_text(text, encoding, newline="\r\n")
        assert entries(world) == [("Owner", "Rename the café page.", ""), ("Agent", DECISION, "")]


def test_it_keeps_words_commands_and_paths_but_no_code_or_output(world):
    talk = Talk(world).owner("Store the invoices.\n2026-01-06 10:00:00 INFO pasted")
    talk.agent(f"{DECISION}\n```python\ncode = 1\n```\n## Owner · 2026-01-06T10:00:00Z")
    talk.wrote("src/db.py", "written = 1").ran("cat > a.py <<'EOF'\nheredoc = 1\nEOF", "printed")
    talk.ran("cd src && pytest", "collected 3\nKeyError: 'total'", 1)
    world.json("history", "add")
    assert entries(world) == [
        ("Owner", "Store the invoices.", ""),
        ("Agent", f"{DECISION}\n## Owner · 2026-01-06T10:00:00Z", ""),
        ("Edited", "src/db.py", ""),
        ("Ran", "cat > a.py <<'EOF'", "exit 0"),
        ("Edited", "a.py", ""),
        ("Ran", "pytest\nKeyError: 'total'", "exit 1"),
    ]
    [listed] = world.json("history", "list")["conversations"]
    assert (listed["project"], listed["branch"], listed["client"]) == (
        "shop",
        "main",
        "claude-code",
    )
    assert (digests(world) / "one.md").stat().st_mode & 0o077 == 0


def test_edits_in_the_shell_count_and_those_that_were_refused_do_not(world):
    talk = Talk(world).owner("Tidy up.").ran("cd src && sed -i s/a/b/ db.py 2>&1 >/tmp/log")
    talk.ran('rm old.py "$UNKNOWN"; cat read.py > "$(mktemp)"; ls > $OUT')
    talk.wrote("locked.py").result("Blocked.", 1)
    talk.call("Bash", command="touch blocked.py")._row(
        "user", [{"type": "tool_result", "tool_use_id": talk._call, "is_error": True}]
    )
    world.json("history", "add")
    assert world.json("resume")["resume"][0]["files"] == ["src/db.py", "old.py"]


def test_the_to_do_lists_of_other_clients_are_kept(world):
    def steps(field):
        return [{field: "Schema", "status": "completed"}, {field: "Port", "status": "in_progress"}]

    place = world.home, world.project
    plan = {"name": "update_plan", "arguments": json.dumps({"plan": steps("step")})}
    planned = {"type": "response_item", "payload": {"type": "function_call"} | plan}
    histories.codex(*place, "Go.", planned)
    call = {"id": "c", "name": "write_todos", "args": {"todos": steps("description")}}
    file = histories.gemini(*place, "Go.")
    put(
        file, file.read_text() + histories.lines({"id": "9", "type": "gemini", "toolCalls": [call]})
    )
    part = {"type": "tool", "tool": "todowrite", "state": {"input": {"todos": steps("content")}}}
    add_opencode_message(histories.opencode(*place, "Go."), "ses", "assistant", part)
    world.json("history", "add")
    for id in ("codex-one", "gemini-one", "ses"):
        assert entries(world, id)[-1] == ("To do", "- [x] Schema\n- [ ] Port", ""), id


def test_copilots_to_dos_follow_its_sql_across_readings_and_touch_no_file(world):
    def ran(id, query, **end):
        call = {"toolCallId": id, "toolName": "sql", "arguments": {"query": query}}
        return histories.lines(
            {"type": "tool.execution_start", "data": call},
            {"type": "tool.execution_complete", "data": {"toolCallId": id, **end}},
        )

    file = histories.copilot(world.home, world.project, "Go.")
    endless = "WITH RECURSIVE todo(n) AS (SELECT 1 UNION SELECT n + 1 FROM todo) SELECT n FROM todo"
    steps = [
        ran("a", "INSERT INTO todos (id, title) VALUES ('s', 'Schema'), ('p', 'Port')"),
        ran("b", "DELETE FROM todos", error={"message": "Denied.", "code": "denied"}),
        ran("c", f"ATTACH '{world.home}/todo.db' AS a; CREATE TABLE a.b (c)"),
        ran("d", f"VACUUM INTO '{world.home}/todo.db'"),
        ran("e", endless),
        histories.lines({"type": "user.message", "data": {"content": "Go on."}}),
    ]
    put(file, file.read_text() + "".join(steps))
    world.json("history", "add")
    put(file, file.read_text() + ran("f", "UPDATE todos SET status = 'done' WHERE id = 's'"))
    world.json("history", "add")
    assert entries(world, "one")[-1] == ("To do", "- [x] Schema\n- [ ] Port", "")
    assert not (world.home / "todo.db").exists()


def add_opencode_message(file, session, role, part):
    with closing(sqlite3.connect(file)) as database, database:
        [id] = database.execute("SELECT count(*) FROM message").fetchone()
        message = [id, session, histories.MILLISECONDS + id, json.dumps({"role": role})]
        database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", message)
        database.execute("INSERT INTO part VALUES (?, ?, ?)", [id, id, json.dumps(part)])


def test_the_background_reads_only_opencodes_changed_sessions_and_add_reads_the_rest(world):
    file = histories.opencode(world.home, world.project, "Long ago.")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("ALTER TABLE session ADD time_updated DEFAULT 0")
        session = [str(world.project), time.time() * 1000]
        database.execute("INSERT INTO session VALUES ('new', ?, NULL, ?)", session)
    caller = LocalCaller(cwd=str(world.project))
    for words in ("First.", "Second."):
        add_opencode_message(file, "new", "user", {"type": "text", "text": words})
        assert add(caller, transcripts(caller), since=time.time() - 600).digests == {"new"}
    assert [text for _, text, _ in entries(world, "new")] == ["First.", "Second."]
    assert add(caller, transcripts(caller)).digests == {"ses"}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_format_is_digested_and_outlives_its_transcript(world, writer):
    file = writer(world.home, world.project, "Add a basket.", Ran("npm install"))
    assert world.json("history", "add", file)["conversations"] == 1
    assert world.json("history", "add", file)["read"] == 0
    file.unlink()
    [hit] = world.json("history", "search", "basket")["hits"]
    assert hit["text"] == "Add a basket." and hit["origin"].startswith(str(file))
    assert found(world, "npm") == [hit["conversation"]]


def test_the_agents_prose_is_kept_from_every_client_but_not_its_thinking(world):
    place = world.home, world.project
    item = {"type": "AgentMessage", "content": [{"type": "Text", "text": "Zebra one."}]}
    reply = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    histories.codex(*place, "Go.", reply)
    gemini = {"id": "9", "type": "gemini", "content": "Zebra two.", "thoughts": ["Musing"]}
    think = "<think><details>Musing</details></think>"
    endings = {
        histories.gemini(*place, "Go."): histories.lines(gemini, gemini),
        histories.specstory(*place, "Go."): f"_**Assistant**_\n\n{think}\n\n---\n\nZebra three.\n",
        histories.aider(*place, "Go."): "> Tokens: 1\nZebra four.\n",
    }
    for file, ending in endings.items():
        put(file, file.read_text() + ending)
    world.json("history", "add")
    hits = world.json("history", "search", "zebra")["hits"]
    assert {hit["client"] for hit in hits} == {"codex", "gemini", "specstory", "aider"}
    assert [hit["text"].count("Zebra") for hit in hits] == [1] * 4
    assert holders(world, "musing") == []


def test_a_growing_transcript_is_read_from_its_last_turn_and_ends_as_if_read_at_once(world):
    talk = Talk(world).owner("First.").agent("Long. " * 5000).call("TaskCreate", subject="Test")
    talk.owner("Second.").call("Bash", command="make")
    world.json("history", "add")
    talk.result("fatal: no rule", 2).call("TaskUpdate", taskId="1", status="completed")
    assert world.json("history", "add")["bytes_read"] < talk.file.stat().st_size / 10
    in_steps = contents(digests(world))
    (digests(world) / "one.md").unlink()
    world.json("history", "add")
    assert contents(digests(world)) == in_steps
    assert entries(world)[-2:] == [
        ("Ran", "make\nfatal: no rule", "exit 2"),
        ("To do", "- [x] Test", ""),
    ]


def test_a_conversation_saved_twice_is_kept_once_and_one_that_only_shares_its_id_is_too(world):
    place = world.home, world.project
    histories.specstory(*place, "Add a cart.", "And a basket.", name="a")
    histories.specstory(*place, "Add a cart.", name="b")
    histories.early_codex(*place, "Paint it green.")
    histories.early_gemini(*place, "Paint it blue.")
    world.json("history", "add")
    assert len(world.json("history", "list")["conversations"]) == 3
    assert [len(found(world, word)) for word in ("basket", "green", "blue")] == [1, 1, 1]


def test_a_transcript_does_not_continue_the_digest_of_a_longer_copy(world):
    talk = Talk(world).owner("First.").owner("Second.")
    world.json("history", "add")
    longer = put(world.home / "copy.jsonl", "\n" * 5 + talk.file.read_text() * 2)
    world.json("history", "add", longer)
    talk.owner("Third.").owner("Fourth.").owner("Fifth.")
    world.json("history", "add")
    texts = [text for _, text, _ in entries(world)]
    assert texts == ["First.", "Second.", "Third.", "Fourth.", "Fifth."]


def test_kills_and_two_runs_at_once_lose_and_double_nothing(world):
    for number in range(40):
        talk = Talk(world, f"talk-{number}")
        for turn in range(20):
            talk.owner(f"Request {turn}.").agent(f"Reply {turn}.")
    for written in (1, 10, 20):
        process = subprocess.Popen(ADD, stdout=subprocess.DEVNULL)
        while process.poll() is None and len(digest.all_ids()) < written:
            time.sleep(0.002)
        process.kill()
        process.wait()
    both = [subprocess.Popen(ADD, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    texts = [text for turn in range(20) for text in (f"Request {turn}.", f"Reply {turn}.")]
    kept = [[entry.text for entry in digest.read_entries(id)] for id in digest.all_ids()]
    assert kept == [texts] * 40


def test_a_never_store_phrase_is_left_out_whether_its_rule_comes_before_or_after(world):
    Talk(world).owner("Bill them.\nThey are Quixotic Zebras.")
    world.json("history", "add")
    assert holders(world, "quixot")
    world.json(
        "remember", "Name no client.", "--rule", "--global", "--never-store", "quixotic zebras"
    )
    Talk(world, "two").owner("Ask Quixotic  Zebras.")
    world.json("history", "add")
    assert holders(world, "quixot") == []
    assert found(world, "bill") == ["one"]


def test_a_purged_item_leaves_the_digests_and_is_not_read_in_again(world):
    text = "The vault opens with the word xylophone."
    Talk(world).owner(f"Remember this.\n{text}")
    world.json("history", "add")
    world.json("purge", world.json("remember", text)["id"], "--yes")
    assert holders(world, "xylophon") == []
    Talk(world, "two").owner(text)
    world.json("history", "add")
    assert holders(world, "xylophon") == []
    assert found(world, "remember") == ["one"]


@pytest.mark.parametrize("which", ["id", "project", "before"])
def test_what_is_forgotten_is_in_no_file_and_is_not_read_in_again(world, which):
    old = Talk(world, "old", minutes_ago=10 * 24 * 60).owner("Buy a xylophone.")
    Talk(world, "new", cwd=world.clone("blog")).owner("Buy a drum.")
    world.json("history", "add")
    yesterday = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86400))
    arguments = {"id": ["old"], "project": ["--project"], "before": ["--before", yesterday]}
    assert world.json("history", "forget", *arguments[which])["forgotten"] == ["old"]
    assert holders(world, "xylophon") == []
    old.owner("And another xylophone.")
    world.json("history", "add")
    assert holders(world, "xylophon") == []
    assert found(world, "buy", "--all-projects") == ["new"]
    assert world.refused("history", "forget")["code"] == "usage"


def test_turning_a_project_off_hides_its_digests_and_stops_new_ones(world):
    Talk(world).owner(DECISION)
    world.json("history", "add")
    world.json("project", "--off")
    Talk(world, "two").owner("More invoices.")
    assert world.json("history", "add")["conversations"] == 0
    assert found(world, "invoices", "--all-projects") == []
    assert world.refused("history", "show", "one")["code"] == "unknown_conversation"
    world.json("project", "shop")
    assert found(world, "invoices") == ["one"]
