"""Run byheart as a process without paying for Python's start and the imports each time.

One interpreter imports byheart, and then forks for each command. The fork is a process of its own,
with the command's environment, folder and streams, and it remembers nothing of earlier commands.
It cannot show what a command imports: a test of that uses `subprocess`, or is marked `cold`.
"""

import atexit
import gc
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module

PYTHON = [sys.executable, "-I", "-c"]
BYHEART = [*PYTHON, "from byheart.__main__ import main; main()"]

is_on = True
"""False in a test that is marked `cold`, and under `--cold`."""

_LOCALE = {"LANG": "C.UTF-8"}
_READ_AT_START = ("LANG", "LC_", "TZ")
_PRELOADED = ("hook", "cli", "clients", "decision", "guard", "machine", "jobs.doctor")
_SECONDS = 120
_in_use = threading.Lock()


def run(command, input="", env=None, cwd=None):
    """Run `PYTHON` with its code and arguments, as `subprocess.run` would, and capture its text."""
    assert command[: len(PYTHON)] == PYTHON
    env = dict(os.environ if env is None else env)
    locale = {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}
    # Commands that a test runs side by side must not take turns, so only one of them is forked.
    if is_on and locale == _LOCALE and _in_use.acquire(blocking=False):
        try:
            return _run_forked(command, input, env, cwd or os.getcwd())
        finally:
            _in_use.release()
    options = {"capture_output": True, "encoding": "utf-8", "timeout": _SECONDS}
    return subprocess.run(command, input=input, env=env, cwd=cwd, **options)


def _run_forked(command, input, env, cwd):
    code, *arguments = map(str, command[len(PYTHON) :])
    request = {"code": code, "arguments": arguments, "env": env, "cwd": str(cwd)}
    channel = _channel(os.getpid())
    # A pipe, so that a process which keeps it open delays the test as it would delay a client.
    read_end, write_end = os.pipe()
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as stdin,
        tempfile.TemporaryFile("w+", encoding="utf-8") as stderr,
        open(read_end, encoding="utf-8") as stdout,
    ):
        stdin.write(input)
        stdin.seek(0)
        socket.send_fds(channel, [b"."], [stdin.fileno(), write_end, stderr.fileno()])
        os.close(write_end)
        channel.sendall(json.dumps(request).encode() + b"\n")
        printed = stdout.read()
        status = int(_read_line(channel))
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, printed, stderr.read())


def _read_line(channel):
    with channel.makefile("rb") as lines:
        return lines.readline()


@cache
def _channel(process_id):
    """Start an interpreter for this process alone, and return the socket that leads to it."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-I", __file__]
        interpreter = subprocess.Popen(command, stdin=theirs, env=_LOCALE, cwd="/")
    atexit.register(interpreter.wait)
    atexit.register(ours.shutdown, socket.SHUT_RDWR)
    return ours


def _preload():
    for name in _PRELOADED:
        package = import_module(f"byheart.{name}")
        for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"byheart.{name}."):
            import_module(module.name)
    import_module("byheart.guard.shell.table").load_table({})
    tempfile.tempdir = None  # Each command has its own TMPDIR.
    gc.freeze()  # Or a collection in the fork would copy every page.


def _serve():
    """Fork for each request. Return only in a fork, with the request and its three streams."""
    with socket.socket(fileno=os.dup(0)) as channel:
        while streams := socket.recv_fds(channel, 1, 3)[1]:
            request = json.loads(_read_line(channel))
            fork = os.fork()
            if not fork:
                return request, streams
            for stream in streams:
                os.close(stream)
            channel.sendall(b"%d\n" % _wait_for(fork))
    sys.exit()


def _wait_for(fork):
    """Return its exit status. It is killed if it takes too long."""
    signal.signal(signal.SIGALRM, lambda *_: os.kill(fork, signal.SIGKILL))
    signal.alarm(_SECONDS)
    _, status = os.waitpid(fork, 0)
    signal.alarm(0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(status)


def _become_command(request, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv = ["-c", *request["arguments"]]
    exec(request["code"], {"__name__": "__main__"})


if __name__ == "__main__":
    _preload()
    _become_command(*_serve())
