"""Put byheart into a client, prove that its hook runs, say what is wrong, and take it out."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from byheart.clients import known, plugins
from byheart.clients.installers import commands, files, receipt
from byheart.clients.installers.files import BOM, Change
from byheart.clients.installers.installer import (
    Contents,
    Document,
    Environ,
    Hook,
    Installer,
    Memo,
    Problem,
    unreadable,
)
from byheart.clients.installers.plugin import Installed
from byheart.model.refusal import Failure, Refusal

__all__ = [
    "NAMES",
    "Change",
    "Plan",
    "Problem",
    "Report",
    "apply",
    "ask_client",
    "found",
    "inspect",
    "plan",
    "prove",
    "snippet",
]

NAMES = tuple(sorted(known.CLIENTS))
_NO_RESULTS = (
    "The hooks in {title} do not report every command's result, so `pass_first` and `run_first`"
    " may count a command that was only started. `byheart setup {name}` adds the hooks that do."
)
_NO_SEARCHES = (
    "The hooks in {title} do not see what a search finds, so it can show lines of a file that"
    " `forbid_read` protects. `byheart setup {name}` adds the hook that does."
)
_BOTH = (
    "{title} has byheart's plugin as well as setup's hooks. Each event is answered once."
    " `byheart setup {name} --remove` leaves only the plugin."
)
_BESIDE_PLUGIN = "plugin"
"""The receipt has a memo of this name if setup has added settings for the plugin's sake."""
_LEFT_TO_PLUGIN = "left to plugin"
"""The receipt has a memo of this name if setup wrote no hooks, because the plugin had them."""


@dataclass(frozen=True)
class Plan:
    """What a setup or a removal would do to one client."""

    client: str
    title: str
    changes: tuple[Change, ...]
    """To the client's config. Empty when it is as it should be."""
    notes: tuple[str, ...]
    """What the user should know once the changes are made."""
    receipt: Change
    emptied: tuple[Path, ...] = ()
    """Folders that setup made, to delete if nothing is left in them."""
    by_plugin: bool = False
    """Whether the hooks and the skills are the plugin's alone, once the changes are made."""

    @property
    def diff(self) -> str:
        """All the changes, as unified diffs."""
        return "".join(change.diff for change in self.changes)


@dataclass(frozen=True)
class Report:
    """How byheart stands in one client."""

    client: str
    title: str
    installed: bool
    problems: tuple[Problem, ...]
    newest_transcript: float | None
    """When the client last wrote a transcript, in seconds since 1970."""
    notes: tuple[str, ...] = ()
    """What running setup again would add to hooks that work as they are."""
    plugin_notes: tuple[str, ...] = ()
    """What is worth knowing of a plugin beside setup's hooks."""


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
    """Turn a ValueError from parsing this file into a refusal."""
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


def _receipt_path(name: str, environ: Environ) -> Path:
    return _config_folder(name, environ) / receipt.NAME


def plan(name: str, environ: Environ, python: str, remove: bool = False) -> Plan:
    """Work out the changes, writing nothing. Refuses a config that cannot be parsed."""
    installer = _installer(name)
    receipt_path = _receipt_path(name, environ)
    receipt_text = files.read(receipt_path)
    noted = receipt.Receipt.parse(receipt_text)
    documents = list(installer.documents(environ, python))
    notes = list(installer.removal_notes if remove else installer.notes)
    plugin = plugins.find(name, environ)
    by_plugin = plugin is not None and (remove or _plugin_is_enough(name, environ, plugin))
    if remove and _BESIDE_PLUGIN in noted.memos:
        documents += known.plugin(name).documents(environ, python)
    elif plugin and not remove:
        if by_plugin:
            documents, notes = [], []
        documents += known.plugin(name).documents(environ, python)
        notes += [note for note in known.plugin(name).notes if note not in notes]
        if documents:
            noted.memos[_BESIDE_PLUGIN] = {"added": True}
    noted.memos[_LEFT_TO_PLUGIN] = {"hooks": True} if by_plugin else {}
    changes = _plan_documents(documents, noted, remove)
    return Plan(
        client=name,
        title=known.title(name),
        changes=tuple(changes),
        notes=(*(notes if changes else ()), *_notes_on_plugin(name, environ, plugin, remove)),
        receipt=Change(receipt_path, receipt_text, None if remove else noted.render()),
        emptied=tuple(map(Path, noted.folders)) if remove else (),
        by_plugin=by_plugin,
    )


def _plugin_is_enough(name: str, environ: Environ, plugin: Installed) -> bool:
    """Return whether setup can leave the hooks to the plugin.

    Hooks that it wrote earlier stay, because the client may trust only those. An editor that
    shares the client's hooks does not load its plugins.
    """
    has_editor = any(map(os.path.isdir, _installer(name).other_folders(environ)))
    if has_editor or known.has_own_hooks(name, environ):
        return False
    return not any(plugins.faults(name, environ, plugin))


def _notes_on_plugin(
    name: str, environ: Environ, plugin: Installed | None, remove: bool
) -> list[str]:
    """Return what a user who runs setup should know of the plugin that the client has."""
    if plugin is None:
        return []
    if remove:
        return [f"The plugin stays. `{known.plugin(name).uninstall}` removes it."]
    if _plugin_is_enough(name, environ, plugin):
        return [f"If you uninstall the plugin, run `byheart setup {name}` again to keep the hooks."]
    faults = [f"{fault.cause} {fault.fix}" for fault in plugins.faults(name, environ, plugin)]
    return faults or [_BOTH.format(title=known.title(name), name=name)]


def _plan_documents(
    documents: Sequence[Document], noted: receipt.Receipt, remove: bool
) -> list[Change]:
    """Return one change for each file that needs any. Several documents may be of one file."""
    by_path: dict[Path, list[Document]] = {}
    for document in documents:
        by_path.setdefault(document.path, []).append(document)
    changes = (_plan_file(path, of_file, noted, remove) for path, of_file in by_path.items())
    return [change for change in changes if change]


def _plan_file(
    path: Path, documents: Sequence[Document], noted: receipt.Receipt, remove: bool
) -> Change | None:
    """Return the change that one file needs, if any, and note in the receipt what it makes."""
    before = files.read(path)
    after = before or ""
    for document in documents:
        after = _edited(document, after, noted.memos.setdefault(path.name, {}), remove)
    if after == (before or ""):
        return None
    if before is None:
        new_folders = {str(folder) for folder in path.parents if not folder.exists()}
        noted.files = sorted({*noted.files, path.name})
        noted.folders = sorted({*noted.folders, *new_folders}, reverse=True)
    is_our_file = path.name in noted.files or path.stem == "byheart"
    return Change(path, before, None if is_our_file and not after else after)


def _edited(document: Document, text: str, memo: Memo, remove: bool) -> str:
    """Return a file's text with byheart installed or removed, keeping any byte order mark."""
    mark = BOM if text.startswith(BOM) else ""
    with _reading(document.path):
        edited = (document.remove if remove else document.install)(text.removeprefix(mark), memo)
        # Never write what cannot be read back.
        document.contents(edited)
    return mark + edited


def apply(plan: Plan) -> None:
    """Make every change or none, each by an atomic replacement of the file behind any link."""
    files.carry_out([plan.receipt, *plan.changes])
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
    installer, title = _installer(name), known.title(name)
    fix = f"Run `byheart setup {name}` from a working install of byheart."
    hook = _before_tool_hook(name, environ, cwd)
    if hook is None:
        raise Failure("hook_missing", f"{title} has no byheart hook for tool calls.", fix)
    payload = json.dumps(installer.probe(os.fspath(cwd), command)).encode()
    answer, error_line = _run_hook(list(hook.argv), payload, cwd, environ)
    if isinstance(answer, dict) and answer.get("systemMessage") not in commands.WARNINGS:
        return answer
    if not error_line:
        # The installed line hides the cause from the client, so run it again without that.
        unsilenced = [word.replace(commands.SILENCE, "") for word in hook.argv]
        _, error_line = _run_hook(unsilenced, payload, cwd, environ)
    cause = error_line.rstrip(".") or "it gave no answer"
    raise Failure("hook_failed", f"The hook in {title} did not run: {cause}.", fix)


def ask_client(name: str, environ: Environ, cwd: str) -> Sequence[Problem]:
    """Return why a client that has only the plugin's hooks skips them, by its own account."""
    if known.has_own_hooks(name, environ) or not known.has_plugin(name, environ):
        return ()
    return known.plugin(name).ask_client(environ, cwd)


def _before_tool_hook(name: str, environ: Environ, cwd: str) -> Hook | None:
    """Return setup's hook that runs before a tool, or else the plugin's, or None."""
    installer = _installer(name)
    for document in installer.documents(environ, ""):
        if hook := _contents(document).hooks.get(installer.before_tool):
            return hook
    plugin = plugins.find(name, environ, [os.fspath(cwd), *map(str, Path(cwd).parents)])
    return plugins.contents(name, plugin).hooks.get(installer.before_tool) if plugin else None


def _run_hook(argv: list[str], payload: bytes, cwd: str, environ: Environ) -> tuple[object, str]:
    """Return the hook's answer, or None if it gave none, and the last line of its errors."""
    try:
        process = subprocess.run(
            argv,
            input=payload,
            cwd=cwd,
            env=environ,
            capture_output=True,
            timeout=commands.TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return None, str(error)
    error_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if process.returncode == 0:
        with contextlib.suppress(ValueError):
            return json.loads(process.stdout), error_line
    return None, error_line


def inspect(name: str, environ: Environ, python: str, folders: Sequence[str] = ()) -> Report:
    """Report whether byheart is in a client, and what would keep it from working. Runs nothing.

    The client's project settings are read in each of `folders`.
    """
    installer = _installer(name)
    newest = _newest_transcript(installer, environ)
    installed = False
    problems: list[Problem] = []
    notes = []
    plugin_notes = []
    newer_hooks = {_NO_RESULTS: installer.result_hooks, _NO_SEARCHES: installer.search_hooks}
    optional = [*installer.result_hooks, *installer.search_hooks]
    try:
        present = [(doc, _contents(doc)) for doc in installer.documents(environ, python)]
        installed = any(contents.hooks or contents.server for _, contents in present)
        plugin = plugins.find(name, environ, folders)
        has_hooks = any(contents.hooks for _, contents in present)
        if plugin and not has_hooks:
            installed = True
            problems += _problems_with_plugin(name, environ, python, plugin)
            problems += switched_off(name, environ, folders, by_plugin=True)
        elif not has_hooks and _was_left_to_plugin(name, environ):
            installed = False
            problems.append(_plugin_gone(name))
        elif installed:
            plugin_notes = _notes_on_plugin(name, environ, plugin, remove=False)
            for document, contents in present:
                with _reading(document.path):
                    fix = f"Run `byheart setup {name}`."
                    problems += _shortfalls(document, contents, optional, fix)
                for note, keys in newer_hooks.items():
                    if contents.hooks and not contents.hooks.keys() >= set(keys):
                        notes.append(note.format(title=known.title(name), name=name))
            with _reading(_config_folder(name, environ)):
                problems += installer.obstacles(environ)
            problems += switched_off(name, environ, folders)
    except Refusal as refusal:
        problems.append(Problem(refusal.code, refusal.message, refusal.fix))
    title = known.title(name)
    return Report(name, title, installed, (*problems,), newest, (*notes,), (*plugin_notes,))


def _was_left_to_plugin(name: str, environ: Environ) -> bool:
    noted = receipt.Receipt.parse(files.read(_receipt_path(name, environ)))
    return _LEFT_TO_PLUGIN in noted.memos


def _plugin_gone(name: str) -> Problem:
    return Problem(
        "hooks_missing",
        f"No rule is checked in {known.title(name)}: setup left the hooks to byheart's plugin,"
        " which is gone.",
        f"Run `byheart setup {name}`, with `--remove` if you no longer want it there.",
    )


def _problems_with_plugin(
    name: str, environ: Environ, python: str, plugin: Installed
) -> list[Problem]:
    """Return what keeps the plugin from working, or any server that setup has put beside it."""
    with _reading(_config_folder(name, environ)):
        problems = plugins.problems(name, environ, plugin)
    for document in known.plugin(name).documents(environ, python):
        if (contents := _contents(document)).server:
            problems += _shortfalls(document, contents, (), f"Run `byheart setup {name}`.")
    return problems


def switched_off(
    name: str, environ: Environ, folders: Sequence[str], by_plugin: bool = False
) -> list[Problem]:
    """Return each setting that switches a client's hooks off, everywhere or in these folders."""
    if not known.has_part(name, "switches"):
        return []
    problems: list[Problem] = []
    for project in (None, *map(Path, folders)):
        for switch in known.switches(name).switches_in(environ, project):
            if not (by_plugin and switch.spares_plugins):
                problems += switch.problems()
    return list(dict.fromkeys(problems))


def _shortfalls(
    document: Document, present: Contents, optional_hooks: Sequence[str], fix: str
) -> Iterator[Problem]:
    """Yield what a config file lacks, or has out of date, against a fresh setup."""
    path = document.path
    wanted = document.contents(document.install("", {}))
    if missing := [key for key in wanted.hooks if key not in (*present.hooks, *optional_hooks)]:
        which = f" for {', '.join(missing)}" if present.hooks else ""
        yield Problem("hooks_missing", f"{path} has no byheart hook{which}.", fix)
    if wanted.server and not present.server:
        yield Problem("server_missing", f"{path} does not list byheart's MCP server.", fix)
    programs = {hook.program for hook in present.hooks.values()} | set(present.server[:1])
    gone = sorted(p for p in programs if os.path.isabs(p) and not os.access(p, os.X_OK))
    hooks_differ = any(hook != wanted.hooks.get(event) for event, hook in present.hooks.items())
    server_differs = present.server and present.server != wanted.server
    if gone:
        yield Problem("interpreter_gone", f"{path} runs {gone[0]}, which is gone.", fix)
    elif hooks_differ or server_differs:
        cause = f"{path} has an entry from another version or install of byheart."
        yield Problem("entry_outdated", cause, fix)


def _newest_transcript(installer: Installer, environ: Environ) -> float | None:
    times = []
    for folder, pattern in installer.transcripts(environ):
        for path in folder.glob(pattern):
            with contextlib.suppress(OSError):
                times.append(path.stat().st_mtime)
    return max(times, default=None)


def snippet(python: str) -> str:
    """Return the config that most MCP clients take."""
    return json.dumps({"mcpServers": {"byheart": commands.server_fields(python)}}, indent=2)
