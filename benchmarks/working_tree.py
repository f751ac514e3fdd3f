"""Time the hook's look at what has changed, against `git status` plus `python -I -c pass`.

    python benchmarks/working_tree.py [--files N] [--runs N]

Times are CPU time, git's included, so that a busy machine does not count.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from hook import install

TARGET = 3
RULES = {
    "clean": "forbid_text: [debugger]",
    "built": "read_only: ['dist/**']",
    "log": "paths: ['src/**']\nchange_with: [CHANGES.md]",
}
COMMIT = {"tool_name": "Bash", "tool_input": {"command": "git commit -am x"}}


def cpu_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(python, home, files, runs):
    project = home / "shop"
    for number in range(files):
        file = project / f"src/part{number // 100}/file{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("let a = 1\n" * 40)
    env = {"HOME": str(home), "PATH": os.defpath, "BYHEART_MODEL": "none"}

    def run(*argv, data=b""):
        began = cpu_time()
        done = subprocess.run(argv, input=data, env=env, cwd=project, capture_output=True)
        assert done.returncode == 0, done.stderr
        return cpu_time() - began, done.stdout.decode()

    def hook(event, **more):
        payload = {"hook_event_name": event, "session_id": "bench", "cwd": str(project), **more}
        return run("sh", "-c", line, data=json.dumps(payload).encode())

    def floor():
        return run("git", "status")[0] + run(python, "-I", "-c", "pass")[0]

    time.sleep(1)  # Or git distrusts the newest files' times, and reads those files each time.
    run("git", "init", "-q")
    run("git", "add", "-A")
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start")
    run(python, "-m", "byheart", "setup", "claude-code")
    for id, fields in RULES.items():
        (home / f"byheart/rules/{id}.md").write_text(f"---\n{fields}\n---\nA rule.\n")
    settings = json.loads((home / ".claude/settings.json").read_text())
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    hook("SessionStart", source="startup")
    hook("PreToolUse", tool_name="Bash", tool_input={"command": "python gen.py"})
    for number in range(20):
        text = "debugger\n" if number == 0 else "let a = 2\n"
        (project / f"src/part0/file{number}.js").write_text(text * 40)
    (project / "CHANGES.md").write_text("Changed.\n")
    run("git", "add", "CHANGES.md")

    print(f"{files:,} files, 21 of them changed; the target is {TARGET} times")
    cases = {
        "before a commit": lambda: hook("PreToolUse", **COMMIT),
        "at the finish": lambda: hook("Stop"),
        "at a prompt": lambda: hook("UserPromptSubmit", prompt="Go on."),
    }
    for name, call in cases.items():
        answer = call()[1]
        assert "prompt" in name or "file0.js:1" in answer, answer
        pairs = [(call()[0], floor()) for _ in range(runs)]
        ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
        times = f"{ours * 1000:.0f} ms, {theirs * 1000:.0f} ms"
        print(f"  {name:<16} {ours / theirs:.2f} times  ({times})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        python = install(Path(scratch, "environment"))
        measure(python, Path(scratch, "home").resolve(), options.files, options.runs)


if __name__ == "__main__":
    main()
