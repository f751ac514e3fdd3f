"""Compare the CPU time of a cold compile with that of another version of byheart.

    python benchmarks/compile.py OTHER_SRC [--rules N] [--runs N]

OTHER_SRC is the `src` folder of the other version. Each run is one whole hook call with an empty
cache, which must block a force push. The hook's time limits are lifted, so that it compiles all.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hook import SOURCE, fields

from byheart.model.frontmatter import render

SORTS_OF_FIRST_RELEASE = 10
"""The rules must be ones that both versions can compile."""

HOOK = """
import sys
sys.path.insert(0, sys.argv[1])
import byheart.hook.deadline as deadline
deadline.FOR_COMPILING = deadline.FOR_ONE_BRAIN = 600
import byheart.hook
byheart.hook.main([])
"""


def write_rules(folder, count):
    """Write the hook benchmark's mixture of rules, in the form that `remember` gives them."""
    folder.mkdir(parents=True)
    for n in range(count):
        about = {"created": "2026-01-02T03:04:05Z", "falsifier": f"Widget {n} is gone, or safe."}
        values = {name: value for name, value in fields(n, SORTS_OF_FIRST_RELEASE).items() if value}
        text = f"Rule {n}: keep `widget{n}` apart from gadget{n}, as agreed."
        (folder / f"rule-{n}.md").write_text(render(values | about, text))
    (folder / "zz.md").write_text(render({"forbid_command": ["git push --force"]}, "No force."))
    time.sleep(0.1)  # A file that is fresher than this is not cached.


def cold_call(source, home):
    """Return the CPU seconds, user and system, of one hook call with an empty cache."""
    shutil.rmtree(home / ".cache", ignore_errors=True)
    call = {"hook_event_name": "PreToolUse", "session_id": "bench", "cwd": str(home)}
    call |= {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    command = [sys.executable, "-I", "-X", f"pycache_prefix={home}/pyc", "-c", HOOK, source]
    env = {"HOME": str(home), "PATH": os.defpath}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=json.dumps(call), env=env, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    notices = json.loads(done.stdout).get("systemMessage", "").splitlines()
    assert "deny" in done.stdout and all("byheart allow" in line for line in notices), done
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--rules", type=int, default=9990)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    sources = [SOURCE.parent, options.other.resolve()]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        write_rules(home / "byheart/rules", options.rules)
        for source in sources:  # Python's own bytecode is no part of the cost.
            cold_call(source, home)
        pairs = [[cold_call(source, home) for source in sources] for _ in range(options.runs)]
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{options.rules:,} rules: {ours:.2f} s here, {theirs:.2f} s there")
    print(f"{theirs / ours:.1f} times cheaper")


if __name__ == "__main__":
    main()
