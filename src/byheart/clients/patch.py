"""Read the `*** Begin Patch` format of `apply_patch` as writes and deletes."""

from __future__ import annotations

from byheart.clients.fields import absolute
from byheart.guard.action import Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Edit

    WritesAndDeletes = tuple[list[Write], list[str]]

_BEGIN, _END = "*** Begin Patch", "*** End Patch"
_ADD, _UPDATE, _DELETE = "*** Add File:", "*** Update File:", "*** Delete File:"
_MOVE = "*** Move to:"


def read_patch(patch: str, cwd: str) -> WritesAndDeletes:
    """Return the files that a patch writes, and those that it deletes or moves away."""
    writes: list[Write] = []
    deletes: list[str] = []
    for header, body in _sections(patch):
        path = _path_in(header, cwd)
        if header.startswith(_DELETE):
            deletes.append(path)
        elif header.startswith(_ADD):
            added = "".join(f"{line[1:]}\n" for line in body if line.startswith("+"))
            writes.append(Write(path, content=added))
        elif body and body[0].startswith(_MOVE) and _path_in(body[0], cwd) != path:
            target = _path_in(body[0], cwd)
            deletes.append(path)
            writes += [Write(target, source=path), *_updates(target, body)]
        else:
            writes += _updates(path, body) or [Write(path)]
    return writes, deletes


def read_shell_patches(line: str, cwd: str) -> WritesAndDeletes:
    """Return the effects of each patch that a shell line hands to `apply_patch`, after any `cd`."""
    writes: list[Write] = []
    deletes: list[str] = []
    while _BEGIN in line:
        before, _, rest = line.partition(_BEGIN)
        patch, _, line = rest.partition(f"\n{_END}")
        applied = False
        for separator in ("&&", ";", "|"):
            before = before.replace(separator, "\n")
        for command in filter(str.strip, before.split("\n")):
            program, _, operand = command.replace("<<", " <<").strip().partition(" ")
            if program == "cd":
                cwd = absolute(operand.strip().strip("'\""), cwd)
            applied = program in ("apply_patch", "applypatch")
        if applied:
            written, deleted = read_patch(patch, cwd)
            writes += written
            deletes += deleted
    return writes, deletes


def _path_in(header: str, cwd: str) -> str:
    """Return the full path that a header line names."""
    return absolute(header.partition(":")[2].strip(), cwd)


def _sections(patch: str) -> list[tuple[str, list[str]]]:
    """Split a patch into the header line and the body of each file."""
    sections: list[tuple[str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").rstrip("\n").split("\n"):
        # A header may be indented, except in an update, where a space marks a context line.
        updating = bool(sections) and sections[-1][0].startswith(_UPDATE)
        marker = line.rstrip() if updating else line.strip()
        if marker == _END:
            break
        if marker.startswith((_ADD, _UPDATE, _DELETE)):
            sections.append((marker, []))
        elif sections:
            sections[-1][1].append(line)
    return sections


def _updates(path: str, body: list[str]) -> list[Write]:
    """Return the writes that an update's hunks make. A hunk with no old lines appends."""
    hunks: list[list[str]] = [[]]
    for line in body:
        if line.startswith("@@"):
            hunks.append([])
        elif not line.startswith("***"):
            hunks[-1].append(line)
    edits: list[Edit] = []
    appended = ""
    for hunk in hunks:
        old = "\n".join(line[1:] for line in hunk if not line.startswith("+"))
        new = "\n".join(line[1:] for line in hunk if not line.startswith("-"))
        if old and old != new:
            edits.append((old, new, False))
        elif new and not old:
            appended += f"{new}\n"
    writes = [Write(path, edits=edits)] if edits else []
    if appended:
        writes.append(Write(path, appended=appended))
    return writes
