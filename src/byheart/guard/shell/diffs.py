"""What a unified diff does to files, for `git apply` and `patch` when the line shows the diff."""

from __future__ import annotations

from byheart.guard.action import Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_ABSENT = "/dev/null"


def note_diff(step: Step, diff: str) -> None:
    for section in f"\n{diff}".split("\n--- ")[1:]:
        old, _, rest = section.partition("\n+++ ")
        new, _, body = rest.partition("\n")
        if "\n" in old or not new:
            continue
        hunks = [hunk.split("\n")[1:] for hunk in f"\n{body}".split("\n@@")[1:]]
        edits = [(_side(hunk, "-"), _side(hunk, "+"), False) for hunk in hunks]
        if new.startswith(_ABSENT):
            step.deletes += _files(step, old)
        elif old.startswith(_ABSENT):
            content = "".join(f"{added}\n" for _, added, _ in edits)
            step.writes += [Write(path, content=content) for path in _files(step, new)]
        else:
            step.writes += [Write(path, edits=edits) for path in _files(step, new)]


def _side(hunk: list[str], sign: str) -> str:
    return "\n".join(line[1:] for line in hunk if line[:1] in (" ", sign))


def _files(step: Step, header: str) -> list[str]:
    """The file that is patched: the one that `patch` is given, or else the header's."""
    call = step.call
    if call.program == "patch" and call.operands:
        return step.paths(call.operands[0])
    parts = header.partition("\t")[0].strip().split("/")
    levels = "".join(call.values("--strip", "-p")[-1:])
    usual = 1 if call.program == "git" else len(parts) - 1
    stripped = int(levels) if levels in list("0123456789") else usual
    return step.paths("/".join(parts[stripped:]))
