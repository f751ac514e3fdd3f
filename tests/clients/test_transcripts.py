"""Every format, read through `learn` and `replay`."""

import json
import random
from unittest.mock import Mock

import pytest

from byheart.clients.transcripts import streams, table, typed
from byheart.clients.transcripts.events import Reading
from tests.jobs.learn import histories
from tests.jobs.learn.histories import WRITERS, Ran, claude_row, learnt, lines, say
from tests.world import put

DATES = "From now on, write dates as ISO 8601."
RULE = "Write dates as ISO 8601."
TABS = "Never use tabs."
OURS = "<rules>\n1 of 1 that apply here.\nEverywhere:\n- Always sign commits. [sign]\n</rules>"


@pytest.mark.parametrize("writer", WRITERS)
def test_each_format_gives_what_was_said_and_what_was_run(world, writer):
    file = writer(world.home, world.project, "Add a cart.", Ran("npm install"), DATES, Ran("ls"))
    named = [file] if writer is histories.opencode_export else []
    answer = world.json("learn", *named)
    [proposal] = answer["proposals"]
    assert (proposal["text"], proposal["quote"], proposal["project"]) == (RULE, DATES, "shop")
    assert proposal["origin"].startswith(str(file))
    assert (answer["messages"], sum(answer["skipped"].values())) == (2, 0)

    world.rule("use-pnpm", project="shop", forbid_command=["npm install"])
    replayed = world.json("replay", file)
    assert (replayed["actions"], replayed["blocked"]) == (2, 1)
    assert replayed["events"][0]["at"].startswith("2026-01-06T16:2")


@pytest.mark.parametrize("writer", WRITERS)
def test_delivered_memory_is_not_learnt_again(world, writer):
    summary = f"This session is being continued from a previous conversation.\n{TABS}"
    hooked = f"<hook_context>{OURS.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"
    steps = OURS, hooked, summary, f"<bash-stdout>{TABS}</bash-stdout>", f"{OURS}\n\n{DATES}"
    file = writer(world.home, world.project, *steps)
    assert learnt(world, file) + learnt(world, file) == [RULE]


def test_claude_codes_rows_that_nobody_typed_do_not_count(world):
    def row(content=TABS, **more):
        return claude_row(world.project, "user", content, **more)

    flags = ("isMeta", "isCompactSummary", "isSidechain", "toolUseResult")
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": DATES}
    say(
        world,
        *(row(**{flag: True}) for flag in flags),
        row(promptSource="system"),
        row([{"type": "tool_result", "content": TABS}]),
        claude_row(world.project, "assistant", [{"type": "text", "text": TABS}]),
        {"type": "queue-operation", "content": TABS},
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": TABS}},
        {"type": "attachment", "attachment": queued},
    )
    assert learnt(world) == [RULE]


def test_what_an_agent_tells_a_subagent_does_not_count(world):
    place = world.home, world.project
    histories.codex(*place, TABS, thread_source="subagent")
    histories.opencode(*place, TABS, parent="other")
    histories.specstory(*place, TABS, user="User (sidechain)")
    answer = world.json("learn")
    assert (answer["transcripts"], answer["messages"]) == (3, 0)


def test_instruction_files_and_synthetic_parts_do_not_count(world):
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": TABS}]}
    histories.codex(world.home, world.project, {"type": "response_item", "payload": message}, DATES)
    histories.opencode(world.home, world.project, {"type": "text", "text": TABS, "synthetic": True})
    assert learnt(world) == [RULE]


@pytest.mark.parametrize(
    "pasted",
    [
        f"Look at this.\n```\n{TABS}\n```",
        f"> {TABS}\nIs that right?",
        f"Their readme says:\n\n{TABS}\nAlways sign commits.",
        f"Tidy this up\n\n# Style\n\n- {TABS}",
        f"error: {TABS}",
        f"<pasted_text>\n{TABS}\n</pasted_text>",
    ],
)
def test_pasted_text_does_not_count(world, pasted):
    say(world, f"{DATES}\n\n{pasted}")
    assert learnt(world) == [RULE]


def test_one_conversation_saved_under_two_names_counts_once(world):
    for name in ("first", "second"):
        histories.specstory(world.home, world.project, "Hello there.", DATES, name=name)
    put(world.project / ".specstory/history/notes.md", TABS)
    assert [p["conversations"] for p in world.json("learn")["proposals"]] == [1]


def test_a_history_that_an_agent_shows_is_not_the_owners(world):
    shown = f"_**User**_\n\n{TABS}\n\n# aider chat started at 2026-01-06 16:27:57\n"
    file = histories.specstory(world.home, world.project, "Show me that file.")
    closed, cut_short = f"```md\n{shown}```", "```py\nimport"
    replies = "".join(f"_**Agent**_\n\n{reply}\n\n" for reply in (closed, cut_short))
    put(file, f"{file.read_text()}{replies}_**User**_\n\n{DATES}\n\n_**Agent**_\n```sh\nls\n```\n")
    assert learnt(world, file) == [RULE]


def test_spaces_at_the_ends_of_lines_hide_no_command(world):
    world.rule("no-npm", forbid_command=["npm"])
    file = histories.specstory(world.home, world.project, "Go on.", Ran("npm install"))
    put(file, file.read_text().replace("\n", " \n"))
    assert world.json("replay")["blocked"] == 1


def test_an_aider_history_whose_lines_were_trimmed_is_counted_and_not_guessed_at(world):
    file = histories.aider(world.home, world.project, DATES)
    put(file, file.read_text().replace("  \n", "\n"))
    answer = world.json("learn")
    assert (answer["messages"], answer["skipped"]["unknown"]) == (0, 2)


def test_a_document_whose_keys_were_sorted_reads_the_same(world):
    file = histories.early_gemini(world.home, world.project, DATES)
    put(file, json.dumps(json.loads(file.read_text()), sort_keys=True))
    assert learnt(world, file) == [RULE]


def test_a_space_that_does_not_break_is_a_space(world):
    say(world, TABS.replace(" ", "\N{NO-BREAK SPACE}"))
    assert learnt(world) == [TABS]


def test_tags_that_never_close_do_not_each_cost_a_search(monkeypatch):
    closing = Mock(wraps=typed._CLOSING)
    monkeypatch.setattr(typed, "_CLOSING", closing)
    assert typed.typed_words("<abc>x\n" * 1000 + f"<old>{TABS}</old>").endswith("<abc>x")
    assert len(closing.mock_calls) == 2


@pytest.mark.parametrize(
    "writer", [w for w in WRITERS if w not in (histories.opencode, histories.kilo)]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(world, writer, encoding):
    file = writer(world.home, world.project, "Never write café as cafe.")
    put(file, file.read_text().replace("\n", "\r\n").encode(encoding))
    assert learnt(world, file, "--dry-run") == ["Never write café as cafe."]


def test_lines_that_cannot_be_read_are_counted(world, monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_RECORD", 1000)
    file = say(world, {"type": "unheard-of"}, claude_row("", "user", 7), "x" * 2000, DATES)
    put(file, b'{"type": "us\n\xff\xfe\n[]\n' + file.read_bytes() + b'{"type": "user", "mess')
    skipped = {"torn": 3, "huge": 1, "unknown": 3}
    assert world.json("replay")["skipped"] == skipped
    assert learnt(world) == [RULE]
    assert world.json("learn")["skipped"] == skipped
    assert "Skipped 7 lines: 3 torn" in world.run("learn").out


def test_a_damaged_database_is_named_and_the_rest_is_read(world):
    file = histories.opencode(world.home, world.project, TABS)
    put(file, file.read_bytes()[:150])
    say(world, DATES)
    answer = world.json("learn")
    assert [p["text"] for p in answer["proposals"]] == [RULE]
    assert f"{file} was skipped" in answer["warnings"][0]


def test_a_file_that_is_no_transcript_is_refused(world):
    assert world.refused("learn", put(world.home / "a.md", TABS))["code"] == "unknown_format"
    assert world.refused("replay", "gone.jsonl")["code"] == "no_such_file"


def test_only_new_lines_are_read(world, monkeypatch):
    file, read, decoded = say(world, "Add a cart.", DATES), [], streams.decoded
    assert learnt(world) == [RULE]
    monkeypatch.setattr(streams, "decoded", lambda r, line: read.append(line) or decoded(r, line))
    with file.open("a") as out:
        out.write(lines(claude_row(world.project, "user", TABS)))
    [proposal] = world.json("learn")["proposals"]
    assert (proposal["text"], proposal["origin"], len(read)) == (TABS, f"{file}:3", 1)


def test_a_line_that_was_half_written_is_read_once_it_is_whole(world):
    file = say(world, "Add a cart.", DATES)
    whole = file.read_bytes()
    put(file, whole[:-30])
    assert learnt(world) == []
    put(file, whole)
    answer = world.json("learn")
    assert (len(answer["proposals"]), answer["skipped"]["torn"]) == (1, 0)


def test_a_rewritten_file_is_read_afresh(world):
    say(world, DATES)
    assert learnt(world, "--dry-run") == [RULE]
    say(world, TABS, "And something more, so that the file has grown.")
    assert learnt(world, "--dry-run") == [TABS]


@pytest.mark.parametrize("writer", WRITERS)
def test_no_damage_crashes_a_reader(world, writer):
    file = writer(world.home, world.project, DATES, Ran("npm install"), TABS, Ran("ls"))
    whole, format, chance = file.read_bytes(), table.transcript(file).format, random.Random(8)
    scraps = b'null 7 [] {} "" [[7]] {"a":7} 1e999 "\\ud800" "\\u0000" true \xff \0 \n'.split(b" ")
    events = 0
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            start = data.find(b': "', chance.randrange(len(data))) + 2
            end = data.find(b'"', start + 1) + 1
            if start < 2 or chance.random() < 0.3:
                start = chance.randrange(len(data))
                end = start + chance.randrange(30)
            data[start:end] = chance.choice(scraps)
        put(file, bytes(data))
        try:
            events += len(list(format.read(Reading(file))))
        except OSError:
            assert writer in (histories.opencode, histories.kilo)
    assert events > 20 or writer in (histories.opencode, histories.kilo)


@pytest.mark.parametrize("odd", ["\0", "\ud800", "/", "", "x" * 5000, "../..", "C:\\a", "\x1b[2J"])
def test_odd_text_in_any_field_stops_neither_verb(world, odd):
    world.rule("no-rm", forbid_command=["rm"], read_only=["*.lock"], forbid_text=["debugger"])
    rows = (
        claude_row(odd, "user", f"Never use tabs {odd[:9]} here.", session=odd, at=odd),
        histories.claude_call(odd, "Write", {"file_path": odd, "content": "debugger"}),
        histories.claude_call(odd, "Bash", {"command": f"rm {odd} > {odd}"}),
    )
    text = lines(*rows).replace("\ud800", "\\ud800")
    file = put(world.home / "odd.jsonl", text + lines(claude_row(world.project, "user", DATES)))
    assert RULE in learnt(world, file)
    ran = world.run("replay", file)
    assert (ran.code, "\x1b" in ran.out) == (0, False), ran
