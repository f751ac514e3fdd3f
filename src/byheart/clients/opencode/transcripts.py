"""OpenCode's transcripts: its SQLite database, and what `opencode export` prints."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from byheart.clients import tools
from byheart.clients.fields import items, nested, text
from byheart.clients.opencode import VARIANT, Variant
from byheart.clients.transcripts import streams
from byheart.clients.transcripts.events import (
    Channel,
    CommandResult,
    Event,
    Format,
    Layout,
    Mark,
    Position,
    Reading,
    ToolCall,
    UserMessage,
    agent_message,
    epoch_seconds,
    user_message,
)
from byheart.clients.transcripts.typed import own_answers
from byheart.guard.result import REFUSED, Result
from byheart.model.json_object import Json

_EXPORT = re.compile(rb'\A[^{]{0,200}\{\s*"info"\s*:\s*\{')
_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
_MESSAGES = """
    SELECT rowid, id, time_created, CASE WHEN json_valid(data) THEN json_extract(data, '$.role') END
    FROM message WHERE session_id = ? ORDER BY time_created, id
"""
_PARTS = f"""
    SELECT CASE WHEN length(data) < {streams.LONGEST_RECORD} THEN data END
    FROM part WHERE message_id = ? ORDER BY id
"""


def _message(
    variant: Variant,
    reading: Reading,
    position: Position,
    role: object,
    parts: Iterator[Json],
    by_owner: bool,
) -> Iterator[Event]:
    """Yield the events in one message's parts, or raise ValueError for an unknown role."""
    if role not in ("user", "assistant"):
        raise ValueError(role)
    if role == "user" and by_owner:
        typed = (p for p in parts if p.get("type") == "text" and not p.get("synthetic"))
        yield from user_message(
            position, _unquoted("\n\n".join(text(part, "text") for part in typed))
        )
    elif role == "assistant":
        for part in parts:
            if part.get("type") == "tool":
                yield from _typed_at_call(position, part)
            if not reading.actions:
                continue
            if part.get("type") == "text" and reading.prose and by_owner:
                yield from agent_message(position, text(part, "text"))
            elif part.get("type") == "tool":
                tool, arguments = text(part, "tool"), nested(part, "state").get("input")
                mcp = tools.split_mcp(tool, "", "_") if tool.startswith("byheart_") else None
                action = variant.action(tool, arguments, position.cwd, mcp)
                call_id = text(part, "callID")
                yield ToolCall(position, action, call_id)
                if action.command:
                    result = variant.result(tool, nested(part, "state"))
                    yield CommandResult(position, call_id, result)
                elif reading.prose and nested(part, "state").get("status") == "error":
                    yield CommandResult(position, call_id, Result(REFUSED))


def _typed_at_call(position: Position, part: Json) -> Iterator[UserMessage]:
    """Yield what the owner typed to refuse a tool call, or to answer the agent's questions."""
    state = nested(part, "state")
    error = text(state, "error").removeprefix("Error: ")
    if error.startswith(_REFUSAL):
        yield from user_message(position, error.removeprefix(_REFUSAL), Channel.REFUSAL)
    elif part.get("tool") == "question":
        questions = items(nested(state, "input"), dict, "questions")
        for choices in items(nested(state, "metadata"), list, "answers"):
            for answer in own_answers(questions, choices):
                yield from user_message(position, answer, Channel.ANSWER)


def _unquoted(message: str) -> str:
    """Return a message without the quotes that `opencode run` puts around one with spaces."""
    quoted = re.fullmatch(r'"((?:[^"\\]++|\\.)*+)"\s*', message, re.DOTALL)
    return quoted[1].replace('\\"', '"') if quoted else message


def _read_database(variant: Variant, reading: Reading) -> Iterator[Event]:
    try:
        with closing(sqlite3.connect(f"{reading.path.as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            query = "SELECT id, directory, parent_id FROM session"
            if reading.changed_since:
                query += f" WHERE time_updated >= {int(reading.changed_since * 1000)}"
            sessions = database.execute(query).fetchall()
            for session, cwd, parent in sessions:
                for number, message, at, role in database.execute(_MESSAGES, [session]):
                    position = Position(
                        str(session), str(cwd or ""), epoch_seconds(at), (number, 0)
                    )
                    parts = _parts(reading, database, message)
                    try:
                        yield from _message(variant, reading, position, role, parts, not parent)
                    except ValueError:
                        reading.skipped["unknown"] += 1
    except sqlite3.Error as error:
        raise OSError(f"it is not a sound database ({error})") from error


def _parts(reading: Reading, database: sqlite3.Connection, message: str) -> Iterator[Json]:
    """Yield a message's parts from the database, counting those that cannot be read."""
    for (data,) in database.execute(_PARTS, [message]):
        if data is None:
            reading.skipped["huge"] += 1
        elif (part := streams.decoded(reading, data)) is not None:
            yield part


def _read_export(reading: Reading) -> Iterator[Event]:
    fields, members = streams.document(reading)

    def understand(mark: Mark, message: Json) -> Iterator[Event]:
        session, about = nested(fields, "info"), nested(message, "info")
        at = epoch_seconds(nested(about, "time").get("created"))
        position = Position(text(session, "id"), text(session, "directory"), at, mark)
        parts: Iterator[Json] = iter(items(message, dict, "parts"))
        by_owner = not session.get("parentID")
        return _message(VARIANT, reading, position, about.get("role"), parts, by_owner)

    return streams.events(reading, members, understand)


def database_format(variant: Variant, table: bytes = b"") -> Format:
    """Return the format of a variant's database, which any `table` of its own gives away."""
    return Format(
        variant.name,
        Layout.DOCUMENT,
        recognises=lambda head: head.startswith(b"SQLite format 3\0") and table in head,
        read=lambda reading: _read_database(variant, reading),
        find=lambda environ, _: Path(variant.data_folder(environ)).glob(f"{variant.name}*.db"),
    )


FORMATS = (
    database_format(VARIANT),
    Format(
        "opencode-export",
        Layout.DOCUMENT,
        recognises=lambda head: bool(_EXPORT.search(head)),
        read=_read_export,
        find=lambda environ, project: iter(()),
    ),
)
