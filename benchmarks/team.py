"""Time the hook on a team's rules, with the server down and hanging, against a local brain.

    python benchmarks/team.py [--rules N] [--runs N]

Three scratch machines hold the same rules: one in its own brain, two in a replica. The replicas are
filled by `byheart login` from a stand-in that serves the change feed, which then stops or goes
silent. The machines take turns, so that load cancels out.
"""

import argparse
import base64
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from hook import CASES, fields, install

_REFRESH_STARTS_UP = 1.5
"""Seconds for a background refresh to load, after which it has failed or sits waiting."""


def rule_files(count):
    for n in range(count):
        lines = "".join(f"{k}: {json.dumps(v)}\n" for k, v in fields(n).items() if v)
        yield f"rules/rule-{n}.md", f"---\n{lines}---\nKeep widget{n} from gadget{n}.\n".encode()


class Feed(BaseHTTPRequestHandler):
    def do_GET(self):
        about = {"purged": False, "at": "2026-01-01T00:00:00Z"}
        files = [
            {"path": path, "data": base64.b64encode(data).decode(), **about}
            for path, data in rule_files(self.server.rules)
        ]
        page = {"reset": True, "files": files, "cursor": "1", "more": False}
        me = {"tenant": "acme", "role": "reader", "projects": None}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(me if self.path == "/v1/me" else page).encode())

    def log_message(self, *_):
        pass


class Machine:
    def __init__(self, python, home):
        self.python, self.home, self.project = python, home, home / "shop"
        (self.project / ".git").mkdir(parents=True)
        self.byheart("setup", "claude-code")
        hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
        self.line = hooks["PreToolUse"][0]["hooks"][0]["command"]

    def run(self, argv, data=b""):
        env = {"HOME": str(self.home), "PATH": os.defpath, "BYHEART_MODEL": "none"}
        began = time.perf_counter()
        done = subprocess.run(argv, input=data, env=env, cwd=self.project, capture_output=True)
        assert done.returncode == 0, done.stderr
        return time.perf_counter() - began, done.stdout

    def byheart(self, *arguments):
        self.run([self.python, "-m", "byheart", *arguments])

    def hook(self, event):
        payload = {"session_id": "bench", "cwd": str(self.project), **event}
        return self.run(["sh", "-c", self.line], json.dumps(payload).encode())

    def join(self, rules):
        """Gives the server, which still listens and no longer answers."""
        server = HTTPServer(("127.0.0.1", 0), Feed)
        server.rules = rules
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever).start()
        try:
            self.byheart("login", f"http://127.0.0.1:{server.server_port}", "--token", "bench")
        finally:
            server.shutdown()
        return server

    def make_refresh_due(self):
        for marker in self.home.rglob("tried"):
            os.utime(marker, (0, 0))


def compare(machines, name, event, runs, expected, starts_refresh=False):
    times = [[] for _ in machines]
    for turn in range(runs):
        for n in ((turn + k) % len(machines) for k in range(len(machines))):
            if starts_refresh:
                machines[n].make_refresh_due()
            seconds, answer = machines[n].hook(event)
            assert expected in answer, answer
            times[n].append(seconds)
            time.sleep(_REFRESH_STARTS_UP * starts_refresh)
    local, down, hanging = map(statistics.median, times)
    print(f"{name:<34} {local * 1000:5.1f} ms  {down / local:6.2f}  {hanging / local:7.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=200)
    parser.add_argument("--runs", type=int, default=150)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        python = install(Path(scratch, "environment"))
        machines = [Machine(python, Path(scratch, name).resolve()) for name in "abc"]
        for path, data in rule_files(options.rules):
            (machines[0].home / "byheart" / path).write_bytes(data)
        machines[1].join(options.rules).server_close()
        with machines[2].join(options.rules):
            measure(machines, options.runs)


def measure(machines, runs):
    def tool(case):
        name, arguments = CASES[case]
        return {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments}

    start = {"hook_event_name": "SessionStart", "source": "startup"}
    for machine in machines:
        for event in [start, *[tool("line parsed, blocked")] * 3]:
            machine.hook(event)
    time.sleep(_REFRESH_STARTS_UP)
    print(f"{'':<34} {'local':>8}  {'down':>6}  {'hanging':>7}")
    compare(machines, "command, no match", tool("command, no match"), runs, b"{")
    compare(machines, "line parsed, blocked", tool("line parsed, blocked"), runs, b"deny")
    few = max(runs // 10, 1)
    compare(
        machines, "blocked, starting a refresh", tool("line parsed, blocked"), few, b"deny", True
    )
    compare(machines, "conversation start, with a refresh", start, few, b"<rules>", True)


if __name__ == "__main__":
    main()
