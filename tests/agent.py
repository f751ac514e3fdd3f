"""A scripted agent whose calls go to the hook in this process, so that hundreds are quick."""

import json
import subprocess
from itertools import count
from unittest import mock

from byheart.hook import _reply
from tests.world import HookAnswer, put


class Agent:
    """One conversation in Claude Code. A call that the hook stops is not carried out."""

    def __init__(self, project, session="one"):
        self.project = project
        self.session = session
        self.stops = []
        """Each call that was denied, asked about or held back, with the hook's reason."""
        self._call_numbers = count()
        self._send("SessionStart", source="startup")
        self._send("UserPromptSubmit", prompt="Go on.")

    def shell(self, command, status=0, writes=None):
        """Report a line as having run. `writes` are the files that it would have left."""

        def pretend():
            for path, text in (writes or {}).items():
                put(self.project / path, text)
            return status

        self.tool("Bash", {"command": command}, pretend)

    def run(self, command):
        """Really run a line, which must succeed."""

        def really_run():
            ran = subprocess.run(["bash", "-c", command], cwd=self.project, capture_output=True)
            assert ran.returncode == 0, ran

        self.tool("Bash", {"command": command}, really_run)

    def read(self, path):
        self.tool("Read", {"file_path": str(self.project / path)})

    def write(self, path, text):
        file = self.project / path
        self.tool("Write", {"file_path": str(file), "content": text}, lambda: _save(file, text))

    def edit(self, path, old, new):
        file = self.project / path
        assert old in file.read_text(), f"{path} lacks {old!r}"
        arguments = {"file_path": str(file), "old_string": old, "new_string": new}
        self.tool("Edit", arguments, lambda: _save(file, file.read_text().replace(old, new, 1)))

    def tool(self, name, arguments, carry_out=lambda: None):
        """Make a call. `carry_out` does its work, and may return an exit status."""
        call_id = f"call-{next(self._call_numbers)}"
        call = {"tool_name": name, "tool_input": arguments, "tool_use_id": call_id}
        subject = arguments.get("command") or arguments.get("file_path") or name
        if self.is_stopped(subject, self._send("PreToolUse", **call)):
            return
        if status := carry_out():
            self._send("PostToolUseFailure", error=f"Exit code {status}\n", **call)
        else:
            self._send("PostToolUse", tool_response={"stdout": "", "stderr": ""}, **call)

    def finish(self):
        """End the turn, and start the next."""
        self.is_stopped("finish", self._send("Stop"))
        self._send("UserPromptSubmit", prompt="Go on.")

    def is_stopped(self, subject, said):
        if said.decision:
            self.stops.append((subject, said.reason))
        return bool(said.decision)

    def _send(self, event, **more):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.project)}
        with mock.patch("byheart.hook.deadline.set_to"):  # Its alarm is for a process of its own.
            said = HookAnswer(_reply(json.dumps(payload | more).encode(), "claude-code"))
        assert "could not check this" not in said.notice, said.notice
        return said


def _save(file, text):
    """Write a file and return nothing, since `Agent.tool` takes a result for an exit status."""
    put(file, text)
