"""Setup: put byheart into a client, prove that it runs, say what is wrong, take it out."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from byheart.clients import known
from byheart.clients.installers import commands, files, receipt
from byheart.clients.installers.files import BOM, Change
from byheart.clients.installers.installer import (
    Contents,
    Document,
    Environ,
    Installer,
    Memo,
    Problem,
    unreadable,
)
from byheart.model.refusal import Failure, Refusal

__all__ = [
    "NAMES",
    "Change",
    "Plan",
    "Problem",
    "Report",
    "apply",
    "found",
    "inspect",
    "plan",
    "prove",
    "snippet",
]

NAMES = tuple(sorted(known.CLIENTS))


@dataclass(frozen=True)
class Plan:
    client: str
    title: str
    changes: tuple[Change, ...]
    """To the client's config. Empty when it is as it should be."""
    notes: tuple[str, ...]
    """What the user should know once the changes are made."""
    receipt: Change
    emptied: tuple[Path, ...] = ()
    """Folders that setup made, to delete if nothing is left in them."""

    @property
    def diff(self) -> str:
        return "".join(change.diff for change in self.changes)


@dataclass(frozen=True)
class Report:
    client: str
    title: str
    installed: bool
    problems: tuple[Problem, ...]
    newest_transcript: float | None
    """Seconds since the epoch."""


def _installer(name: str) -> Installer:
    if name not in NAMES:
        raise Refusal(
            "unknown_client",
            f"byheart has no setup for a client named {name!r}.",
            f"Name one of {', '.join(NAMES)}; for any other, use `byheart setup --snippet`.",
        )
    return known.setup(name).INSTALLER


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise unreadable(path, error) from error


def found(environ: Environ) -> list[str]:
    """Return the names of the clients that have a config folder, or a program on PATH."""
    return [name for name in NAMES if _is_on_machine(name, environ)]


def _is_on_machine(name: str, environ: Environ) -> bool:
    folders = [_config_folder(name, environ), *_installer(name).other_folders(environ)]
    if any(map(os.path.isdir, folders)):
        return True
    path = environ.get("PATH", "")
    return any(shutil.which(program, path=path) for program in known.adapter(name).PROGRAMS)


def _config_folder(name: str, environ: Environ) -> Path:
    return Path(known.adapter(name).folder(environ))


def plan(name: str, environ: Environ, python: str, remove: bool = False) -> Plan:
    """Work out the changes, writing nothing. Refuses a config that cannot be parsed."""
    client = _installer(name)
    receipt_path = _config_folder(name, environ) / receipt.NAME
    receipt_text = files.read(receipt_path)
    kept = receipt.Receipt.parse(receipt_text)
    changes = []
    for document in client.documents(environ, python):
        key = document.path.name
        before = files.read(document.path)
        after = _edited(document, before or "", kept.memos.setdefault(key, {}), remove)
        if after == (before or ""):
            continue
        if before is None:
            kept.files = sorted({*kept.files, key})
            made = {str(folder) for folder in document.path.parents if not folder.exists()}
            kept.folders = sorted({*kept.folders, *made}, reverse=True)
        gone = not after and (key in kept.files or document.path.stem == "byheart")
        changes.append(Change(document.path, before, None if gone else after))
    if remove:
        notes = tuple(client.removal_notes) if changes else ()
        discarded = Change(receipt_path, receipt_text, None)
        emptied = tuple(map(Path, kept.folders))
        return Plan(name, known.title(name), tuple(changes), notes, discarded, emptied)
    written = Change(receipt_path, receipt_text, kept.render())
    return Plan(
        name, known.title(name), tuple(changes), tuple(client.notes) if changes else (), written
    )


def _edited(document: Document, text: str, memo: Memo, remove: bool) -> str:
    mark = BOM if text.startswith(BOM) else ""
    with _reading(document.path):
        edited = (document.remove if remove else document.install)(text.removeprefix(mark), memo)
        # Never write what cannot be read back.
        document.contents(edited)
    return mark + edited


def apply(plan: Plan) -> None:
    """Make every change or none, each by an atomic replacement of the file behind any link."""
    files.carry_out([c for c in (plan.receipt, *plan.changes) if c.before != c.after])
    for folder in plan.emptied:
        with contextlib.suppress(OSError):
            folder.rmdir()


def _contents(document: Document) -> Contents:
    with _reading(document.path):
        return document.contents(files.body(document.path))


def prove(name: str, environ: Environ, cwd: str, command: str = "true") -> dict[str, Any]:
    """Run the hook as the config has it, as if the agent were about to run `command`.

    Returns the answer in the client's own JSON. The command itself is not run.
    """
    client = _installer(name)
    tables = (_contents(document).hooks for document in client.documents(environ, ""))
    hook = next(
        (hooks[client.before_tool] for hooks in tables if client.before_tool in hooks), None
    )
    fix = f"Run `byheart setup {name}` from a working install of byheart."
    if hook is None:
        raise Failure(
            "hook_missing", f"{known.title(name)} has no byheart hook for tool calls.", fix
        )

    def attempt(argv: list[str]) -> tuple[object, str]:
        try:
            done = subprocess.run(
                argv,
                input=json.dumps(client.probe(os.fspath(cwd), command)).encode(),
                cwd=cwd,
                env=environ,
                capture_output=True,
                timeout=commands.TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return None, str(error)
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        with contextlib.suppress(ValueError):
            if done.returncode == 0:
                return json.loads(done.stdout), complaint
        return None, complaint

    answer, complaint = attempt(list(hook.argv))
    if isinstance(answer, dict) and commands.WARNING not in answer.values():
        return answer
    # The installed line hides the cause from the client, so ask again without that.
    complaint = complaint or attempt([w.replace(commands.SILENCE, "") for w in hook.argv])[1]
    cause = complaint.rstrip(".") or "it gave no answer"
    raise Failure("hook_failed", f"The hook in {known.title(name)} did not run: {cause}.", fix)


def inspect(name: str, environ: Environ, python: str) -> Report:
    """Whether byheart is in this client, and what would keep it from working. Runs nothing."""
    client = _installer(name)
    newest = _newest_transcript(client, environ)
    installed = False
    problems: list[Problem] = []
    try:
        present = [(doc, _contents(doc)) for doc in client.documents(environ, python)]
        installed = any(contents.hooks or contents.server for _, contents in present)
        if installed:
            for document, contents in present:
                with _reading(document.path):
                    problems += _shortfalls(document, contents, f"Run `byheart setup {name}`.")
            with _reading(_config_folder(name, environ)):
                problems += client.obstacles(environ)
    except Refusal as refusal:
        problems.append(Problem(refusal.code, refusal.message, refusal.fix))
    return Report(name, known.title(name), installed, tuple(problems), newest)


def _shortfalls(document: Document, present: Contents, fix: str) -> Iterator[Problem]:
    path = document.path
    wanted = document.contents(document.install("", {}))
    if missing := [event for event in wanted.hooks if event not in present.hooks]:
        which = f" for {', '.join(missing)}" if present.hooks else ""
        yield Problem("hooks_missing", f"{path} has no byheart hook{which}.", fix)
    if wanted.server and not present.server:
        yield Problem("server_missing", f"{path} does not list byheart's MCP server.", fix)
    programs = {hook.program for hook in present.hooks.values()} | set(present.server[:1])
    gone = sorted(p for p in programs if os.path.isabs(p) and not os.access(p, os.X_OK))
    if gone:
        yield Problem("interpreter_gone", f"{path} runs {gone[0]}, which is gone.", fix)
    elif any(hook != wanted.hooks.get(event) for event, hook in present.hooks.items()) or (
        present.server and present.server != wanted.server
    ):
        cause = f"{path} has an entry from another version or install of byheart."
        yield Problem("entry_outdated", cause, fix)


def _newest_transcript(client: Installer, environ: Environ) -> float | None:
    times = []
    for folder, pattern in client.transcripts(environ):
        for path in folder.glob(pattern):
            with contextlib.suppress(OSError):
                times.append(path.stat().st_mtime)
    return max(times, default=None)


def snippet(python: str) -> str:
    """The config that most MCP clients take."""
    return json.dumps({"mcpServers": {"byheart": commands.server_fields(python)}}, indent=2)
