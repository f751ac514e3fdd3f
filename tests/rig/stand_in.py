"""An interpreter for setup to install, which plays scripted answers in place of byheart.

It keeps the real configs, command lines and adapters, so a test of it says what a client does
with each answer, whatever the rules would have decided.
"""

import json
import os
import shlex
import sys
from pathlib import Path

from byheart.clients.events import Answer
from byheart.clients.wire import read_event, write_answer

TOOL = {"name": "remember", "description": "Keep a lesson.", "inputSchema": {"type": "object"}}


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "stand in's python"
        # With -I the rig's own module names cannot shadow anything.
        program = shlex.join([sys.executable, "-I", __file__, str(folder)])
        self.python.write_text(f'#!/bin/sh\nexec {program} "$@"\n')
        self.python.chmod(0o755)
        self.answers = []

    def answer(self, kind, containing="", **answer):
        """Give this answer, once, to an event of this kind whose payload holds that text."""
        self.answers.append({"kind": kind, "containing": containing, "answer": answer})
        (self.folder / "answers.json").write_text(json.dumps(self.answers))

    def delay_server(self, seconds):
        delay = f'case "$*" in *mcp) sleep {seconds};; esac\nexec'
        self.python.write_text(self.python.read_text().replace("exec", delay, 1))

    def events(self, kind):
        rows = map(json.loads, (self.folder / "events.jsonl").read_text().splitlines())
        return [row for row in rows if row["kind"] == kind]


def play_hook(folder, hint):
    text = sys.stdin.read()
    payload = json.loads(text)
    event = read_event(payload, hint, os.environ)
    with (folder / "events.jsonl").open("a") as log:
        log.write(json.dumps(event, default=vars) + "\n")
    answer = Answer()
    for index, scripted in enumerate(json.loads((folder / "answers.json").read_text())):
        played = folder / f"played-{index}"
        if (
            scripted["kind"] == event.kind
            and scripted["containing"] in text
            and not played.exists()
        ):
            played.touch()
            answer = Answer(**scripted["answer"])
            break
    print(json.dumps(write_answer(event, answer, payload)))


def play_server():
    for message in map(json.loads, sys.stdin):
        results = {
            "initialize": {
                "protocolVersion": (message.get("params") or {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "byheart", "version": "1"},
            },
            "tools/list": {"tools": [TOOL]},
            "tools/call": {
                "content": [{"type": "text", "text": f"kept in {os.getenv('BYHEART_HOME')}"}]
            },
            "ping": {},
        }
        if "id" in message and "method" in message:
            reply = {"error": {"code": -32601, "message": "unknown method"}}
            if message["method"] in results:
                reply = {"result": results[message["method"]]}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    if sys.argv[-1] == "mcp":
        play_server()
    else:
        play_hook(Path(sys.argv[1]), sys.argv[-1])
