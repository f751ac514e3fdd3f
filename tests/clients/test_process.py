"""Whether a client is known to be unattended from how it was started."""

import os
import subprocess
import sys

import pytest

from tests.clients.test_wire import recorded
from tests.world import put

PAYLOADS = {"gemini": "gemini/BeforeAgent", "copilot": "copilot/sessionStart"}


def is_headless(folder, program, flags, stdin, stdout, client=""):
    """Read a payload in the child of a script that has the client's name."""
    payload = recorded(PAYLOADS[client or program])
    hook = (
        "import sys; from byheart.clients.wire import read_event; "
        f"sys.exit(10 + read_event({payload!r}, '', {{}}).headless)"
    )
    start = f"import subprocess, sys; sys.exit(subprocess.call([sys.executable, '-c', {hook!r}]))"
    script = put(folder / program, start)
    keyboard, terminal = os.openpty()
    streams = {"terminal": terminal, "pipe": subprocess.PIPE}
    try:
        command = [sys.executable, script, *flags]
        done = subprocess.run(command, stdin=streams[stdin], stdout=streams[stdout])
    finally:
        os.close(keyboard)
        os.close(terminal)
    return {10: False, 11: True}[done.returncode]


@pytest.mark.parametrize("program", PAYLOADS)
@pytest.mark.parametrize(
    ("flags", "stdin", "stdout", "expected"),
    [
        ([], "terminal", "terminal", False),
        (["-i", "Explain -p"], "terminal", "terminal", False),
        (["-p", "Go."], "terminal", "terminal", True),
        (["-sp", "Go."], "terminal", "terminal", True),
        (["--prompt=Go."], "terminal", "terminal", True),
        ([], "pipe", "terminal", True),
        ([], "terminal", "pipe", True),
        (["--acp"], "pipe", "pipe", False),
    ],
)
def test_a_prompt_flag_or_a_pipe_means_that_nobody_watches(
    tmp_path, program, flags, stdin, stdout, expected
):
    assert is_headless(tmp_path, program, flags, stdin, stdout) == expected


def test_another_programs_flags_say_nothing(tmp_path):
    assert not is_headless(tmp_path, "editor", ["-p"], "pipe", "pipe", client="copilot")
