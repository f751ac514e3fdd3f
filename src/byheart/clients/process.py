"""How the client that called the hook was started, which can be seen only on Linux.

Some clients say in no payload that nobody is watching. Their command line shows it.
"""

from __future__ import annotations

import os

_TERMINALS = ("/dev/pts/", "/dev/tty", "/dev/console")


def find(programs: tuple[str, ...]) -> tuple[int, list[str]]:
    """Return the id and the command line of the client's process, or 0 and no words.

    It is the hook's parent, or the parent of the shell between them.
    """
    process = os.getppid()
    try:
        for _ in range(2):
            with open(f"/proc/{process}/cmdline", "rb") as file:
                words = os.fsdecode(file.read()).split("\0")
            program_and_script = [word for word in words if not word.startswith("-")][:2]
            if any(os.path.basename(word) in programs for word in program_and_script):
                return process, words
            with open(f"/proc/{process}/stat", "rb") as file:
                _state, parent, *_rest = file.read().rpartition(b")")[2].split()
            process = int(parent)
    except OSError:
        pass
    return 0, []


def is_headless(programs: tuple[str, ...], server_flags: tuple[str, ...]) -> bool:
    """Return whether the client was given its prompt by `-p`, or runs without a terminal.

    With one of `server_flags` it has no terminal, but serves an editor that someone is watching.
    """
    process, words = find(programs)
    flags = [word.partition("=")[0] for word in words if word.startswith("-")]
    if any(map(_is_prompt_flag, flags)):
        return True
    if not process or any(flag in server_flags for flag in flags):
        return False
    try:
        streams = [os.readlink(f"/proc/{process}/fd/{number}") for number in (0, 1)]
    except OSError:
        return False
    return not all(stream.startswith(_TERMINALS) for stream in streams)


def _is_prompt_flag(flag: str) -> bool:
    """Return whether a flag is `--prompt`, `-p`, or short flags that end in it, such as `-sp`."""
    return flag == "--prompt" or (flag[1:].isalpha() and flag.endswith("p"))
