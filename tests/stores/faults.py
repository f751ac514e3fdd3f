"""Run a command in a forked process whose disk lets it down."""

import ctypes
import errno
import json
import os
import resource
import signal
import sys
import traceback

_CHANGES = ("os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.truncate")
_CAPABILITIES_V3 = 0x20080522


def forked(world, arguments, prepare):
    """The exit status and the JSON answer, or None if the process was killed."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            prepare()
            ran = world.run("--json", *arguments)
            os.write(writer, json.dumps([ran.code, json.loads(ran.out)]).encode())
        except BaseException:
            os.write(writer, json.dumps([None, traceback.format_exc()]).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        said = pipe.read()
    os.waitpid(child, 0)
    return tuple(json.loads(said)) if said else None


def _at_step(brain, wanted, fault):
    """Call `fault` in place of the nth call that changes the brain, or that flushes a file."""
    steps = 0

    def step():
        nonlocal steps
        steps += 1
        if steps == wanted:
            fault()

    def audit(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = (writes or event in _CHANGES) and str(arguments[0]).startswith(str(brain))
        if changes and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
            step()

    sys.addaudithook(audit)
    os.fsync = lambda descriptor: step()


def killed_at(brain, step):
    return lambda: _at_step(brain, step, lambda: os.kill(os.getpid(), signal.SIGKILL))


def full_at(brain, step, reached):
    """`reached` is a file that shows that the write had so many steps."""

    def fail():
        reached.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: _at_step(brain, step, fail)


def no_file_over(size):
    """The kernel's own refusal, which cuts a write short as a full disk does."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def obey_file_modes():
    """Root ignores modes until it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0
