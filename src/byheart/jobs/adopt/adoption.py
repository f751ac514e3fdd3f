"""Adopt a client's memory, give it back, and notice when something else has undone it.

The brain is written first and the client's folder is only ever renamed, so a run that is cut
short loses nothing, and the next one finishes it.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from byheart.clients import known
from byheart.clients.installers import files
from byheart.core.caller import LocalCaller
from byheart.core.write import as_owner, write
from byheart.jobs.adopt import records
from byheart.jobs.adopt.moving import Incoming, Move, files_in, plan_move
from byheart.jobs.adopt.pointers import pointer_of
from byheart.jobs.adopt.records import Record
from byheart.machine import places
from byheart.machine.files import disk_failure
from byheart.model import layout
from byheart.model.changes import ChangeSet
from byheart.model.item import MAX_BYTES
from byheart.model.refusal import Fault, Refusal
from byheart.model.scope import slug
from byheart.verbs.view import View

ADOPTABLE = known.names_with("memory")
"""The clients whose memory can be adopted."""


@dataclass(frozen=True)
class _Adopt:
    """The request, as the ledger records it."""

    reason: str


def _root(caller: LocalCaller, client: str) -> str:
    """Return the real folder after which a client names its memory of the caller's project."""
    if client not in ADOPTABLE:
        raise Refusal(
            "unknown_client",
            f"{client[:40]!r} is not a client with a memory for each project.",
            f"Name {' or '.join(ADOPTABLE)}. `byheart import FILE` takes in other notes.",
        )
    root = caller.place.main if known.memory(client).SHARED_BY_WORKTREES else caller.place.root
    if not root:
        fix = "Run it in a repository, or name this folder with `byheart project NAME`."
        raise Refusal("no_project", "This folder is in no project.", fix)
    return os.path.realpath(root)


def adopt(
    caller: LocalCaller, client: str, *, dry_run: bool = False, reason: str = ""
) -> dict[str, Any]:
    """Move a client's memory of the caller's project into the brain, and link the client to it.

    Return the report that `byheart adopt` prints.
    """
    root = _root(caller, client)
    project = caller.project
    if not project:
        fix = "`byheart project NAME` turns it on."
        raise Refusal("no_project", "byheart is off in this project.", fix)
    if not dry_run:
        as_owner(caller, "adopt a client's memory")
    folder = f"memory/{slug(project)}"
    target = caller.personal.root / folder
    link, sources = _memory_folders(client, root)
    earlier = records.load(client).get(root) or Record(root=root, link=link, target="")
    record = _with_target(client, replace(earlier, link=link), target)
    setting = pointer_of(client).set(Path(root), record.spelled, earlier.spelled)
    brain = caller.personal.root.resolve()
    outside = [source for source in sources if not source.is_relative_to(brain)]
    incoming = Incoming(client, project, folder, outside, earlier.handed_back)

    caller.personal.refresh()
    move = plan_move(caller.personal, incoming)
    op = None
    needs_link = Path(link).resolve() != target.resolve()
    aside = _aside_name(link) if needs_link and _holds_something(link) else ""
    changed = bool(move.changes) or needs_link or setting.is_needed
    if not changed and record.target == earlier.target:
        status = "unchanged"
    elif dry_run:
        status = "planned"
    else:
        status = "adopted"
        if move.changes:
            move, op = _write(caller, incoming, reason)
        if aside:
            record = replace(record, aside=aside, left=[left["file"] for left in move.left])
        records.save(client, replace(record, handed_back={}))
        files.carry_out([setting])
        if setting.before is None:
            _keep_out_of_git(caller, pointer_of(client).file)
        if needs_link:
            _link(Path(link), target, aside)
    return {
        "name": client,
        "status": status,
        "brain": caller.personal.name,
        "path": folder,
        "op": op,
        "moved": move.moved,
        "unchanged": move.unchanged,
        "left": move.left,
        "link": link,
        "aside": aside or None,
        "setting": str(setting.path),
        "diff": setting.diff,
        "notes": list(_notes(client, root, sources, brain, target)),
    }


def _memory_folders(client: str, root: str) -> tuple[str, list[Path]]:
    """Return the client's usual place for the memory, and the real folders that hold any of it."""
    memory = known.memory(client)
    link = memory.default_folder(root, os.environ)
    chosen = memory.current_folder(root, os.environ)
    folders = dict.fromkeys(Path(folder).resolve() for folder in (link, chosen) if folder)
    return link, [folder for folder in folders if folder.is_dir()]


def _with_target(client: str, earlier: Record, target: Path) -> Record:
    """Return the record with this target, noting what the client's setting was before."""
    pointer = pointer_of(client)
    root = Path(earlier.root)
    from_home = places.inside(str(target), places.home())
    spelled = f"~/{from_home}" if from_home else str(target)
    value = pointer.value(root)
    is_theirs = isinstance(value, str) and value not in (spelled, earlier.spelled)
    return replace(
        earlier,
        target=str(target),
        spelled=spelled,
        displaced=value if is_theirs else earlier.displaced,
        made_file=earlier.made_file or not (root / pointer.file).exists(),
    )


def _write(caller: LocalCaller, incoming: Incoming, reason: str) -> tuple[Move, str]:
    """Plan the move again under the brain's lock and write it. Return it and the operation's id."""
    plans = []

    def planner(view: View, *_: object) -> ChangeSet:
        plans.append(plan_move(view, incoming))
        return ChangeSet(
            verb="adopt",
            id=incoming.client,
            kind="files",
            path=incoming.folder,
            changes=tuple(plans[-1].changes),
            reason=reason,
        )

    op = write(caller, _Adopt(reason), planner=planner).op
    return plans[-1], op


def _notes(client: str, root: str, sources: list[Path], brain: Path, target: Path) -> Iterator[str]:
    """Yield what else the user should know of this adoption."""
    if known.memory(client).current_folder(root, os.environ) is None:
        title = known.title(client)
        yield f"{title}'s memory is switched off, so it saves nothing until you turn that on."
    for source in sources:
        if source.is_relative_to(brain) and source != target.resolve():
            yield f"The lessons in {source} are in the brain already, and stay where they are."


def _holds_something(path: str) -> bool:
    return os.path.exists(path) and (not os.path.isdir(path) or bool(os.listdir(path)))


def _is_link(path: str | Path) -> bool:
    try:
        os.readlink(path)  # Unlike `islink`, this knows a junction too.
    except (OSError, ValueError):
        return False
    return True


def _aside_name(path: str) -> str:
    """Return a name beside a folder that nothing has yet, to move the folder to."""
    first = f"{path}{records.SET_ASIDE}"
    names = chain([first], (f"{first}-{number}" for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


def _link(link: Path, target: Path, aside: str) -> None:
    """Put a link to `target` at `link`, first moving what is there to `aside` if that is given."""
    try:
        if aside:
            link.rename(aside)
        elif _is_link(link):
            link.unlink()
        elif link.exists():
            link.rmdir()
        link.parent.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":
            import _winapi  # A junction needs no privilege, and has no public call.

            _winapi.CreateJunction(str(target), str(link))
        else:
            link.symlink_to(target, target_is_directory=True)
    except OSError as error:
        raise disk_failure(error, link) from error


def _keep_out_of_git(caller: LocalCaller, name: str) -> None:
    """Add a file to the repository's local excludes. It names a folder of this machine only."""
    exclude = Path(caller.place.main or "", ".git", "info", "exclude")
    with contextlib.suppress(OSError):
        exclude.parent.mkdir(exist_ok=True)
        before = exclude.read_bytes() if exclude.exists() else b""
        if f"/{name}".encode() not in before.splitlines():
            gap = b"" if before.endswith(b"\n") or not before else b"\n"
            exclude.write_bytes(before + gap + f"/{name}\n".encode())


def release(client: str, *, dry_run: bool = False, within: LocalCaller | None = None) -> list[str]:
    """Leave the client a memory of its own again, in every project or in the caller's alone.

    It gets a copy of the lessons, and the brain keeps them. Returns a sentence for each project.
    """
    only_root = _root(within, client) if within else None
    if client not in ADOPTABLE:
        return []
    sentences = []
    for record in records.load(client).values():
        if not record.target or only_root not in (None, record.root):
            continue
        root = Path(record.root)
        setting = pointer_of(client).unset(root, record.spelled, record.displaced, record.made_file)
        becomes = f"Its memory of {root} {'would be' if dry_run else 'is'}"
        if record.displaced:
            sentences.append(
                f"{becomes} {record.displaced} again. Newer lessons stay in the brain."
            )
        else:
            sentences.append(f"{becomes} a folder again, with a copy of the lessons.")
        if dry_run:
            continue
        try:
            copies = _restore_folder(record)
        except OSError as error:
            raise disk_failure(error, record.link) from error
        files.carry_out([setting])
        if record.made_file and setting.after is None:
            with contextlib.suppress(OSError):
                setting.path.parent.rmdir()
        ended = Record(root=record.root, link=record.link, target="", handed_back=copies)
        records.save(client, ended)
    return sentences


def _restore_folder(record: Record) -> dict[str, str]:
    """Put a real folder in the link's place, with copies of the lessons. Replaces no file.

    Return the digests of the copies, by name.
    """
    link, target, aside = Path(record.link), Path(record.target), Path(record.aside)
    old_files = dict(files_in(aside)) if record.aside else {}
    kept = old_files
    if target.is_dir():  # The brain has the rest, in their newer versions.
        kept = {name: old_files[name] for name in record.left if name in old_files}
    lessons = {name: file for name, file in files_in(target) if file.is_file()}
    if _is_link(link):
        if link.exists() and link.resolve() != target.resolve():
            return {}  # Someone has pointed it at a memory of their own since.
        link.unlink()
    link.mkdir(parents=True, exist_ok=True)
    copies = {}
    for name, file in (kept | lessons).items():
        if file.is_file() and not os.path.lexists(link / name):
            (link / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, link / name)
            if name in lessons and file.stat().st_size <= MAX_BYTES:  # No lesson is larger.
                copies[name] = layout.digest(file.read_bytes())
    return copies


def problems(caller: LocalCaller) -> Iterator[Fault]:
    """Yield the code, cause and fix of each adoption that no longer works."""
    for client in ADOPTABLE:
        try:
            for record in records.load(client).values():
                if record.target and os.path.isdir(record.root):
                    fix = f"Run `byheart adopt {client}` in {record.root}."
                    for code, cause in _faults(caller, client, record):
                        yield code, cause, fix
        except Refusal as refusal:
            yield refusal.code, refusal.message, refusal.fix


def _faults(caller: LocalCaller, client: str, record: Record) -> Iterator[tuple[str, str]]:
    """Yield the code and cause of each thing that is wrong with one adoption."""
    link, target = Path(record.link), Path(record.target)
    if link.is_dir() and not _is_link(link):
        yield "memory_unlinked", f"{link} is a folder again, and what is saved there stays there."
    elif link.resolve() != target.resolve():
        yield "memory_unlinked", f"{link} no longer leads to the brain."
    elif not (target.is_dir() and target.resolve().is_relative_to(caller.personal.root.resolve())):
        yield "memory_unlinked", f"{link} leads to {target}, which is not a folder of the brain."
    pointer = pointer_of(client)
    if not pointer.holds(Path(record.root), record.spelled):
        title = known.title(client)
        setting = f"`{'.'.join(pointer.route)}` in {Path(record.root, pointer.file)}"
        yield "memory_setting_gone", f"{title} cannot save to the brain without {setting}."
