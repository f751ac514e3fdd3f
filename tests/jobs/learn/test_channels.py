"""Every place in which the owner types is read, and nothing that a hook or an agent wrote."""

import json

import pytest

from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import CommandResult, Reading, UserMessage
from tests.jobs.learn import histories
from tests.jobs.learn.histories import Ran, claude_row, learnt, lines, say
from tests.world import git, put

PNPM = "Never use npm in this repo, always use pnpm."
REFUSED = "The user doesn't want to proceed with this tool use. To proceed, the user said:\n"
QUESTIONS = [{"question": "Which?", "options": [{"label": "Never ask, just go"}, {"label": "B"}]}]


def typed(file, reading=None):
    events = table.transcript(file).format.read(reading or Reading(file, actions=False))
    return [(e.channel.name, e.text) for e in events if isinstance(e, UserMessage)]


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def test_claude_codes_channels(world):
    def user(content, **more):
        return claude_row(world.project, "user", content, **more)

    def result(text, is_error=True, **more):
        return user([{"type": "tool_result", "content": text, "is_error": is_error}], **more)

    attached = {"type": "queued_command", "commandMode": "prompt", "prompt": "reported twice"}
    answers = {"1": "Never ask, just go", "2": "B, my own words"}
    file = say(
        world,
        result(REFUSED + PNPM, toolUseResult="Error"),
        result(REFUSED + "The user wants to clarify these questions."),
        result(REFUSED + "printed by cat", is_error=False),
        result(f"Exit code 1\n{REFUSED}printed by a failure"),
        "<command-name>/fix</command-name>\n<command-args>after a command</command-args>",
        "<command-name>/clear</command-name>\n<command-args></command-args>",
        result("Answered.", False, toolUseResult={"questions": QUESTIONS, "answers": answers}),
        *(queue("enqueue", "taken back"), queue("popAll")),
        *(queue("enqueue", "next turn"), queue("enqueue", "mid-turn")),
        *(queue("dequeue"), "next turn", queue("remove")),
        *(queue("enqueue", "reported twice"), queue("remove")),
        {"type": "attachment", "attachment": attached},
        *(queue("enqueue", "/compact"), queue("remove")),
        *(queue("enqueue", "<task-notification>Never stop.</task-notification>"), queue("remove")),
        "Operation stopped by hook: The lock is held.\n\nFrom now on, always run unlock first.",
        user("Never skip a step.", planContent="A plan."),
        user("Never skip a step.", origin={"kind": "coordinator"}),
    )
    assert typed(file) == [
        ("REFUSAL", PNPM),
        ("ARGUMENTS", "after a command"),
        ("ANSWER", "my own words"),
        ("PROMPT", "next turn"),
        ("QUEUED", "mid-turn"),
        ("QUEUED", "reported twice"),
    ]
    assert learnt(world) == [PNPM]


def test_a_prompt_that_was_still_queued_at_the_last_reading_is_found_with_its_folder(world):
    file = say(world, "Go on.", queue("enqueue", PNPM), cwd=world.clone("blog"))
    assert learnt(world) == []
    put(file, file.read_text() + lines(queue("remove")))
    [proposal] = world.json("learn")["proposals"]
    assert (proposal["text"], proposal["project"]) == (PNPM, "blog")


def test_the_other_clients_channels(world):
    def appended(file, *rows):
        return put(file, file.read_text() + lines(*rows))

    output = json.dumps({"answers": {"q": {"answers": ["B", "user_note: mine"]}}})
    answer = {"type": "function_call_output", "output": output}
    codex = histories.codex(world.home, world.project, {"type": "response_item", "payload": answer})
    assert typed(codex) == [("ANSWER", "mine")]

    response = {"output": json.dumps({"answers": {"0": "B", "1": "mine"}})}
    call = {"name": "ask_user", "args": {"questions": QUESTIONS}}
    call["result"] = [{"functionResponse": {"response": response}}]
    row = {"id": "1", "type": "gemini", "toolCalls": [call]}
    gemini = appended(histories.gemini(world.home, world.project), row, row)
    assert typed(gemini) == [("ANSWER", "mine")]

    error = "The user rejected permission to use this specific tool call"
    asked = {"input": {"questions": QUESTIONS}, "metadata": {"answers": [["B", "mine"]]}}
    parts = [
        {"type": "tool", "state": {"error": f"{error} with the following feedback: not so"}},
        {"type": "tool", "state": {"error": f"{error}."}},
        {"type": "tool", "tool": "question", "state": asked},
    ]
    export = {"info": {"id": "1"}, "messages": [{"info": {"role": "assistant"}, "parts": parts}]}
    opencode = put(world.home / "export.json", json.dumps(export))
    assert typed(opencode) == [("REFUSAL", "not so"), ("ANSWER", "mine")]

    def event(kind, **data):
        return {"type": kind, "data": data}

    refusal = {"message": "The user rejected this tool call. User feedback: not so"}
    copilot = appended(
        histories.copilot(world.home, world.project, "Before you finish:\nNever stop."),
        event("user.message", content="A brief.") | {"agentId": "1"},
        event("user.message", content="A skill's text.", source="skill-pdf"),
        event("hook.end", hookType="agentStop", output={"reason": "Always lint."}),
        event("user.message", content="Always lint."),
        event("tool.execution_complete", error=refusal),
        event("tool.execution_start", toolCallId="q", toolName="ask_user"),
        event(
            "tool.execution_complete", toolCallId="q", result={"content": "User responded: mine"}
        ),
    )
    assert typed(copilot) == [("REFUSAL", "not so"), ("ANSWER", "mine")]


def test_copilots_commands_have_their_status_and_only_their_own_output(world):
    file = histories.copilot(world.home, world.project, Ran("make"))
    content = "no rule\n<shellId: 1 completed with exit code 3>\n\nGuidance from hooks."
    data = {"toolCallId": "c0", "shellExecution": {"exitCode": 3}, "result": {"content": content}}
    put(file, file.read_text() + lines({"type": "tool.execution_complete", "data": data}))
    events = table.transcript(file).format.read(Reading(file))
    [ended] = [event for event in events if isinstance(event, CommandResult)]
    assert (ended.call_id, ended.result.status, ended.result.output) == ("c0", 3, "no rule")


@pytest.mark.parametrize("is_polled", [True, False])
def test_copilots_background_command_gets_its_status_when_it_ends(world, is_polled):
    def ended(id, content):
        data = {"toolCallId": id, "result": {"content": content}}
        return {"type": "tool.execution_complete", "data": data}

    notice = {"type": "shell_completed", "shellId": "1", "exitCode": 2}
    ending = [{"type": "system.notification", "data": {"kind": notice}}]
    if is_polled:
        ending = [
            {"type": "tool.execution_start", "data": {"toolCallId": "p", "toolName": "read_bash"}},
            ended("p", "\n<shellId: 1 completed with exit code 2>"),
        ]
    file = histories.copilot(world.home, world.project, Ran("make"))
    started = ended("c0", "<command started in background with shellId: 1>")
    put(file, file.read_text() + lines(started, *ending))
    events = table.transcript(file).format.read(Reading(file))
    results = [(e.call_id, e.result.outcome) for e in events if isinstance(e, CommandResult)]
    assert results == [("c0", "running"), ("c0", "failed")]


def test_what_is_not_sure_is_left_to_the_shortlist_and_learn_says_so(world):
    doubtful = [
        "Never do that again.",
        "From now on, always run it first.",
        "Never use this library.",
        "If the basket is empty, always return 404.",
        "We can always split the table later.",
        "so we don't use the cache on retries then",
        "Severity: high\nNever share the pool between workers.",
        "smaller commits would help me",
    ]
    say(world, *doubtful)
    report = world.run("learn").out
    assert report.startswith("Shortlisted 8 messages of yours.")
    assert "Nothing is sure enough" in report
    assert learnt(world, "--all") == []
    assert len(world.json("learn", "--shortlist")["shortlist"]) == len(doubtful)
    clear = ["Always use pnpm because it is faster.", "Always make sure that tests pass."]
    say(world, *clear, session="two")
    assert sorted(learnt(world)) == sorted(clear)


@pytest.mark.parametrize("name", ["shop-fix-42", "hotfix"])
def test_a_worktree_that_has_gone_does_not_become_a_project(world, name):
    git(world.project, "commit", "--allow-empty", "-qm", "Start")
    git(world.project, "worktree", "add", "-q", f"../{name}")
    say(world, "From now on, never use default exports.", cwd=world.home / name)
    git(world.project, "worktree", "remove", f"../{name}")
    assert "which is gone. Where should it hold?" in world.run("learn", "--dry-run").out
    [proposal] = world.json("learn")["proposals"]
    assert (proposal["project"], proposal["gone_folder"]) == ("shop", str(world.home / name))
    world.json("confirm", proposal["id"], "--global")
    assert "default exports" in world.run("rules", cwd=world.clone("blog")).out
