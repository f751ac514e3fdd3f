"""Small transcripts in each client's format. A step is the owner's message, or a `Ran`."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass

from tests.world import put

AT = "2026-01-06T16:28:01Z"
MILLISECONDS = 1_767_716_881_000


@dataclass(frozen=True)
class Ran:
    command: str


def lines(*rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def claude_row(cwd, kind, content, session="one", at=AT, **more):
    about = {"parentUuid": None, "sessionId": session, "cwd": str(cwd), "timestamp": at}
    return {"type": kind, **about, "message": {"role": kind, "content": content}, **more}


def claude_call(cwd, tool, arguments, **more):
    call = {"type": "tool_use", "name": tool, "input": arguments}
    return claude_row(cwd, "assistant", [call], **more)


def claude_code(home, cwd, *steps, session="one", at=AT):
    """A step may also be a row."""

    def row(step):
        if isinstance(step, Ran):
            return claude_call(cwd, "Bash", {"command": step.command}, session=session, at=at)
        return claude_row(cwd, "user", step, session, at) if isinstance(step, str) else step

    return put(home / f".claude/projects/-shop/{session}.jsonl", lines(*map(row, steps)))


def codex(home, cwd, *steps, **about):
    def row(step):
        if isinstance(step, dict):
            return step
        if isinstance(step, Ran):
            item = {"type": "CommandExecution", "command": ["bash", "-lc", step.command]}
        else:
            item = {"type": "UserMessage", "content": [{"type": "text", "text": step}]}
        payload = {"type": "item_completed", "item": item}
        return {"timestamp": AT, "type": "event_msg", "payload": payload}

    about |= {"id": "codex-one", "cwd": str(cwd), "history_mode": "paginated"}
    rows = {"type": "session_meta", "payload": about}, *map(row, steps)
    return put(home / ".codex/sessions/2026/01/06/rollout-one.jsonl", lines(*rows))


def early_codex(home, cwd, *steps):
    def row(step):
        if isinstance(step, str):
            return {"type": "event_msg", "payload": {"type": "user_message", "message": step}}
        arguments = json.dumps({"command": ["bash", "-lc", step.command]})
        call = {"type": "function_call", "name": "shell", "arguments": arguments}
        return {"timestamp": AT, "type": "response_item", "payload": call}

    rows = {"type": "session_meta", "payload": {"id": "early", "cwd": str(cwd)}}, *map(row, steps)
    return put(home / ".codex/sessions/2025/06/01/rollout-early.jsonl", lines(*rows))


def _gemini(home, cwd, steps):
    put(home / ".gemini/tmp/shop/.project_root", str(cwd))
    for number, step in enumerate(steps):
        row = {"id": str(number), "timestamp": AT}
        if isinstance(step, Ran):
            call = {"id": f"c{number}", "name": "run_shell_command", "args": vars(step)}
            yield row | {"type": "gemini", "toolCalls": [call]}
        else:
            yield row | {"type": "user", "content": [{"text": step}]}


def gemini(home, cwd, *steps):
    rows = {"sessionId": "gemini-one", "projectHash": "0"}, *_gemini(home, cwd, steps)
    return put(home / ".gemini/tmp/shop/chats/session-one.jsonl", lines(*rows))


def early_gemini(home, cwd, *steps):
    document = {"sessionId": "early", "projectHash": "0", "messages": [*_gemini(home, cwd, steps)]}
    return put(home / ".gemini/tmp/shop/chats/session-early.json", json.dumps(document, indent=2))


def _opencode(step):
    if isinstance(step, Ran):
        return "assistant", {"type": "tool", "tool": "bash", "state": {"input": vars(step)}}
    return "user", {"type": "text", "text": step} if isinstance(step, str) else step


def opencode(home, cwd, *steps, parent=None, name="opencode"):
    file = put(home / f".local/share/{name}/{name}.db", "")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE session (id, directory, parent_id)")
        database.execute("CREATE TABLE message (id, session_id, time_created, data)")
        database.execute("CREATE TABLE part (id, message_id, data)")
        database.execute("INSERT INTO session VALUES ('ses', ?, ?)", [str(cwd), parent])
        for n, (role, part) in enumerate(map(_opencode, steps)):
            message = [n, MILLISECONDS + n, json.dumps({"role": role})]
            database.execute("INSERT INTO message VALUES (?, 'ses', ?, ?)", message)
            database.execute("INSERT INTO part VALUES (?, ?, ?)", [n, n, json.dumps(part)])
    return file


def kilo(home, cwd, *steps):
    file = opencode(home, cwd, *steps, name="kilo")
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE kilo_board (id)")
    return file


def qwen_row(cwd, kind, *parts, **more):
    about = {"uuid": "u", "parentUuid": None, "sessionId": "one", "timestamp": AT, "cwd": str(cwd)}
    role = "model" if kind == "assistant" else "user"
    return {**about, "type": kind, "message": {"role": role, "parts": parts}, **more}


def qwen(home, cwd, *steps):
    def row(number, step):
        if isinstance(step, dict):
            return step
        if isinstance(step, str):
            return qwen_row(cwd, "user", {"text": step})
        call = {"id": f"c{number}", "name": "run_shell_command", "args": vars(step)}
        return qwen_row(cwd, "assistant", {"functionCall": call})

    rows = (row(number, step) for number, step in enumerate(steps))
    return put(home / ".qwen/projects/-shop/chats/one.jsonl", lines(*rows))


def opencode_export(home, cwd, *steps):
    messages = [
        {"info": {"role": role, "time": {"created": MILLISECONDS}}, "parts": [part]}
        for role, part in map(_opencode, steps)
    ]
    document = {"info": {"id": "export", "directory": str(cwd)}, "messages": messages}
    return put(home / "export.json", json.dumps(document, indent=2))


def specstory(home, cwd, *steps, name="talk", user="User (2026-01-06 16:28:01Z)"):
    def turn(step):
        if isinstance(step, str):
            return f"_**{user}**_\n\n{step}\n\n---\n\n"
        return (
            '_**Agent (model (fast))**_\n\n<tool-use data-tool-type="shell" data-tool-name="Bash">'
            f"<details>\n\n```bash\n{step.command}\n```\n</details></tool-use>\n\n---\n\n"
        )

    head = "<!-- Generated by SpecStory, Markdown v2.1.0 -->\n\n# 2026-01-06 16:27:57Z\n\n"
    return put(cwd / f".specstory/history/{name}.md", head + "".join(map(turn, steps)))


def aider(home, cwd, *steps):
    def turn(step):
        if isinstance(step, Ran):
            return f"> Running {step.command}  \n\n"
        typed = "".join(f"#### {line}  \n" for line in step.split("\n"))
        return f"{typed}\n#### Never mind the model's own headings, always\n\n"

    head = "\n# aider chat started at 2026-01-06 16:27:57\n\n> Always add files to the chat.  \n\n"
    return put(cwd / ".aider.chat.history.md", head + "".join(map(turn, steps)))


def copilot(home, cwd, *steps):
    def row(number, step):
        if isinstance(step, str):
            return {"type": "user.message", "timestamp": AT, "data": {"content": step}}
        call = {"toolCallId": f"c{number}", "toolName": "bash", "arguments": vars(step)}
        return {"type": "tool.execution_start", "timestamp": AT, "data": call}

    start = {"type": "session.start", "data": {"sessionId": "one", "context": {"cwd": str(cwd)}}}
    rows = (row(number, step) for number, step in enumerate(steps))
    return put(home / ".copilot/session-state/one/events.jsonl", lines(start, *rows))


WRITERS = (
    *(claude_code, codex, early_codex, gemini, early_gemini),
    *(opencode, opencode_export, specstory, aider, copilot, qwen, kilo),
)


def say(world, *steps, cwd=None, **more):
    return claude_code(world.home, cwd or world.project, *steps, **more)


def learnt(world, *arguments):
    return [entry["text"] for entry in world.json("learn", *arguments)["proposals"]]
