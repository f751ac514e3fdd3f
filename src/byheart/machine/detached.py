"""Starting a process that nothing waits for. Run as a module, this is that process."""

from __future__ import annotations

import os
import sys

_MOST_DESCRIPTORS = 1024


def start_detached(module: str, *arguments: str) -> None:
    """Call `main(*arguments)` of a module in a new process. Raises OSError if none can start.

    The process has no terminal and none of our pipes, so it cannot prompt or delay a client.
    """
    command = [sys.executable, "-I", "-m", __name__, module, *arguments]
    try:
        # Importing `subprocess` would cost more than the rest of a hook call.
        streams = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in range(3)]
        os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True)
    except (AttributeError, NotImplementedError):  # Windows, or a Python built without `setsid`.
        import subprocess

        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )


def lower_priority() -> None:
    """Let other processes, such as the agent's own action, go ahead of this one."""
    if hasattr(os, "nice"):
        os.nice(10)


def _run(module: str, *arguments: str) -> None:
    """Let go of the parent's pipes and working folder, then call the module's `main`."""
    os.closerange(3, _MOST_DESCRIPTORS)  # A client waits for every pipe that it gave the hook.
    os.chdir(os.path.expanduser("~"))
    from importlib import import_module

    import_module(module).main(*arguments)


if __name__ == "__main__":
    _run(*sys.argv[1:])
