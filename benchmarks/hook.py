"""Time the installed hook as a whole process, interleaved with `python -I -c pass`.

    python benchmarks/hook.py [--runs N]

It installs this checkout's package into an empty environment, as a user's would be, runs
`byheart setup` in a scratch home, and times the very command line that setup wrote. Then it
times `byheart status --line`, interleaved with the cheapest of those calls.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src/byheart"
COMMANDS = ("git push --force", "npm install", "git reset --hard", "terraform apply", "rm -rf")
CASES = {
    "command, no match": ("Bash", {"command": "git status --short && ls -la src"}),
    "read, no match": ("Read", {"file_path": "src/app.py"}),
    "edit, no match": ("Edit", {"file_path": "src/app.py", "old_string": "1", "new_string": "2"}),
    "line parsed, allowed": ("Bash", {"command": 'cd src && echo "npm install" | wc -l'}),
    "line parsed, blocked": ("Bash", {"command": "cd src && git -C .. push origin -f"}),
    "code parsed, blocked": (
        "Edit",
        {"file_path": "src/app.py", "old_string": "1", "new_string": "eval(y)"},
    ),
    "after a command": ("Bash", {"command": "git status --short && ls -la src"}),
}
RESPONSE = {"stdout": " M src/app.py\n" * 50, "stderr": "", "interrupted": False}
LAUNCHER = "import sys\nfrom byheart.__main__ import main\nsys.exit(main())\n"
"""The `byheart` command, as pip writes it."""
PEAK = """
import os, subprocess, sys
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
print(os.wait4(process.pid, 0)[2].ru_maxrss)
"""


def fields(n, sort_count=None):
    """A mixture of every trigger and check, or of the first few sorts, a third of them global."""
    sorts = [
        {},
        {"forbid_command": list(COMMANDS) if n < 100 else [f"tool{n} destroy"]},
        {"paths": [f"pkg{n}/**/*.py"]},
        {"forbid_text": [f"legacy_call_{n}("]},
        {"forbid_pattern": [rf"\bOLD_{n}_\w+"], "paths": ["*.py"] if n < 100 else []},
        {"commands": [f"make target{n}"]},
        {"moments": [("deploy", "publish", "commit")[n % 3]]},
        {"mentions": [f"host{n}.example.com"]},
        {"read_only": [f"generated{n}/**"]},
        {"forbid_read": [f"secret{n}.pem"]},
        {"pass_first": [f"make test{n}"], "moments": ["push"]},
        {"read_first": [f"docs/area{n}.md"], "paths": [f"area{n}/**"]},
        {"forbid_code": ["eval($$$)" if n < 20 else f"legacy_{n}($$$)"]},
        {"forbid_dependency": [f"package-{n}"]},
        {"forbid_create": [f"report{n}/**"]},
        {"add_only": [f"migrations{n}/**"]},
        {"write_within": ["."]},
        {"keep_pattern": ["def test_"], "paths": [f"tests{n}/**"]},
    ][:sort_count]
    return sorts[n % len(sorts)] | ({"project": ("shop", "blog")[n % 2]} if n % 3 else {})


def install(folder):
    """The package alone is copied in; its dependencies are borrowed from this environment."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    shutil.copytree(SOURCE, packages / "byheart")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = str(folder / "bin/python")
    (folder / "bin/byheart").write_text(f"#!{python}\n{LAUNCHER}")
    (folder / "bin/byheart").chmod(0o755)
    subprocess.run([python, "-I", "-m", "compileall", "-q", packages / "byheart"], check=True)
    return python


def measure(python, home, rules, runs):
    project = home / "shop"
    (project / ".git").mkdir(parents=True)
    (project / "src").mkdir()
    (project / "src/app.py").write_text("x = 1\n" + "print(x)\n" * 499)
    env = {"HOME": str(home), "PATH": os.defpath, "BYHEART_MODEL": "none"}

    def run(argv, data=b""):
        began = time.perf_counter()
        done = subprocess.run(argv, input=data, env=env, cwd=project, capture_output=True)
        assert done.returncode == 0, done.stderr
        return time.perf_counter() - began, done.stdout

    run([python, "-m", "byheart", "setup", "claude-code"])
    for n in range(rules):
        lines = "".join(f"{k}: {json.dumps(v)}\n" for k, v in fields(n).items() if v)
        text = f"---\n{lines}---\nRule {n}: keep `widget{n}` apart from gadget{n}, as agreed.\n"
        (home / f"byheart/rules/rule-{n}.md").write_text(text)
    settings = json.loads((home / ".claude/settings.json").read_text())
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    hook = ["sh", "-c", line]
    event = {"session_id": "bench", "cwd": str(project)}
    time.sleep(0.1)
    start = json.dumps(event | {"hook_event_name": "SessionStart", "source": "startup"}).encode()
    print(f"{rules:,} rules; the first call compiles them in {run(hook, start)[0]:.1f} s")

    for name, (tool, arguments) in CASES.items():
        call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
        if name.startswith("after"):
            call |= {"hook_event_name": "PostToolUse", "tool_response": RESPONSE}
        data = json.dumps(event | call | {"tool_use_id": "toolu_1"}).encode()
        answer = [run(hook, data)[1] for _ in range(5)][-1]
        assert (b"deny" in answer) if "blocked" in name else json.loads(answer) == {}, answer
        pairs = [(run(hook, data)[0], run([python, "-I", "-c", "pass"])[0]) for _ in range(runs)]
        ours, python_alone = (statistics.median(times) for times in zip(*pairs, strict=True))
        peak = int(run([python, "-I", "-S", "-c", PEAK, *hook], data)[1])
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(
            f"  {name:<22} {ours / python_alone:.2f} times  "
            f"({ours * 1000:.1f} ms, {python_alone * 1000:.1f} ms)  {megabytes:.0f} MB"
        )

    status = ["sh", "-c", f"{Path(python).with_name('byheart')} status --line"]
    shown = json.dumps(event | {"workspace": {"current_dir": str(project)}}).encode()
    tool, arguments = CASES["command, no match"]
    call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
    data = json.dumps(event | call).encode()
    answer = run(status, shown)[1]
    assert b"rules enforced" in answer and b"blocked" in answer, answer
    pairs = [(run(status, shown)[0], run(hook, data)[0]) for _ in range(runs)]
    ours, hook_call = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(
        f"  {'status --line':<22} {ours / hook_call:.2f} times a command that matches nothing  "
        f"({ours * 1000:.1f} ms, {hook_call * 1000:.1f} ms)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        python = install(Path(scratch, "environment"))
        for rules in (200, 2000):
            measure(python, Path(scratch, f"home-{rules}").resolve(), rules, runs)


if __name__ == "__main__":
    main()
