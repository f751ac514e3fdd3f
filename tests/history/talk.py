"""Conversations in Claude Code's format, and looks at what byheart keeps of them."""

import json
from datetime import UTC, datetime, timedelta

from byheart.core.caller import LocalCaller
from byheart.model.changes import Actor
from byheart.server.mcp import tools
from tests.jobs.learn.histories import claude_row, lines
from tests.world import put

DECISION = "We keep the invoices in SQLite, because Redis would lose them at a restart."


class Talk:
    """A transcript that grows. Each row is a second after the last."""

    def __init__(self, world, session="one", cwd=None, minutes_ago=30, branch="main"):
        self.file = put(world.home / f".claude/projects/-shop/{session}.jsonl", "")
        self._session, self._branch = session, branch
        self._cwd = cwd or world.project
        self._time = datetime.now(UTC) - timedelta(minutes=minutes_ago)

    def _row(self, kind, content, **more):
        self._time += timedelta(seconds=1)
        at = self._time.isoformat()
        row = claude_row(self._cwd, kind, content, self._session, at, gitBranch=self._branch)
        with self.file.open("a", encoding="utf-8") as file:
            file.write(lines(row | more))
        return self

    def owner(self, text):
        return self._row("user", text)

    def agent(self, text):
        return self._row("assistant", [{"type": "text", "text": text}])

    def call(self, tool, **arguments):
        self._call = f"call-{self._time.timestamp()}"
        block = {"type": "tool_use", "id": self._call, "name": tool, "input": arguments}
        return self._row("assistant", [block])

    def result(self, output="", status=0):
        text = f"Exit code {status}\n{output}" if status else output
        block = {"type": "tool_result", "tool_use_id": self._call, "content": text}
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self._row("user", [block | {"is_error": bool(status)}], toolUseResult=response)

    def ran(self, command, output="", status=0):
        return self.call("Bash", command=command).result(output, status)

    def wrote(self, path, content="x = 1\n"):
        return self.call("Write", file_path=str(put(self._cwd / path, content)), content=content)


def digests(world):
    return world.home / ".local/share/byheart/history/digests"


def found(world, *arguments, **more):
    hits = world.json("history", "search", *arguments, **more)["hits"]
    return [hit["conversation"] for hit in hits]


def holders(world, text):
    """The files that byheart wrote which hold a text, in any case."""
    folders = (".local/share/byheart", ".local/state", ".cache", ".config", "byheart")
    files = [file for folder in folders for file in (world.home / folder).rglob("*")]
    wanted = text.lower().encode()
    return [file.name for file in files if file.is_file() and wanted in file.read_bytes().lower()]


def mcp(world, tool, **arguments):
    caller = LocalCaller(cwd=str(world.project), actor=Actor("codex", agent=True))
    return json.loads(json.dumps(tools.call(caller, tool, arguments)))
