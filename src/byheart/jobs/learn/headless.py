"""Put one question to an agent client, with its tools and hooks off, in an empty folder."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from byheart.clients import known
from byheart.model.refusal import Failure, Refusal
from byheart.model.secrets import redact

SECONDS = 180.0
_LONGEST_ANSWER = 4 * 1024 * 1024
_MOST_LISTS_TRIED = 20


def program(client: str) -> str:
    """Return the full path of a client's program. Refuses one that is missing or cannot judge."""
    judges = known.names_with("judge")
    if client not in judges:
        raise Refusal("unknown_client", f"{client} cannot judge.", f"Name {', '.join(judges)}.")
    name = known.adapter(client).PROGRAMS[0]
    path = shutil.which(name)
    if not path:
        raise Refusal("no_client", f"`{name}` is not on the PATH.", "Install it, or name another.")
    return os.path.abspath(path)


def ask(client: str, question: str) -> str:
    """Return a client's answer to a question. Raises Failure if it gives none."""
    executable = program(client)
    with (
        tempfile.TemporaryDirectory(prefix="byheart-judge-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(question.encode())
        stdin.seek(0)
        try:
            launch = known.judge(client).launch(executable, Path(folder))
            process = subprocess.Popen(
                [executable, *launch.arguments],
                cwd=folder,
                env={**os.environ, **launch.variables, "PWD": folder, "BYHEART_UNATTENDED": "1"},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise _failure(client, f"could not be started ({error})") from error
        try:
            trouble = _wait(process, stdout, stderr)
        finally:
            _kill(process)
        if trouble:
            raise _failure(client, trouble)
        if process.returncode:
            output = _read_output(stderr).strip() or _read_output(stdout).strip()
            last_line = output.rpartition("\n")[2]
            raise _failure(client, f"failed ({redact(last_line)[:200] or process.returncode})")
        return _read_output(stdout)


def as_data(value: object) -> str:
    """Return a value as JSON for a question, with nothing in it that a client would expand.

    `@`, `$` and `<` are escaped: clients read `@name` as a file to attach and `$name` as a skill.
    """
    text = json.dumps(value, indent=0, ensure_ascii=False).encode("utf-8", "replace").decode()
    return re.sub("[@$<]", lambda sign: f"\\u{ord(sign[0]):04x}", text)


def list_in(answer: str, key: str) -> list[object] | None:
    """Return the last JSON list that an answer has under this key, or None if it has none."""
    starts = list(re.finditer(rf'"{key}"\s*:\s*(?=\[)', answer))
    for start in starts[::-1][:_MOST_LISTS_TRIED]:
        try:
            return list(json.JSONDecoder().raw_decode(answer, start.end())[0])
        except (ValueError, RecursionError):
            continue
    return None


def _wait(process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> str | None:
    """Wait for the process to end. Return None if it does, or else what went wrong."""
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
            return None
        if any(os.fstat(file.fileno()).st_size > _LONGEST_ANSWER for file in outputs):
            return "kept writing without end"
    return f"gave no answer in {SECONDS:g} seconds"


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill the process and all that it started: a client's program is often only a launcher."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


def _read_output(file: IO[bytes]) -> str:
    """Return the end of what the process wrote to a file."""
    file.seek(max(os.fstat(file.fileno()).st_size - _LONGEST_ANSWER, 0))
    return file.read().decode("utf-8", "replace")


def _failure(client: str, what: str) -> Failure:
    name = known.adapter(client).PROGRAMS[0]
    fix = f"Check that `{name}` is signed in and up to date, and run this again."
    return Failure("judge_failed", f"{client} {what}.", fix)
