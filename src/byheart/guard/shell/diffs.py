"""What a unified diff does to files, for `git apply` and `patch` when the line shows the diff."""

from __future__ import annotations

from byheart.guard.action import Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_NO_FILE = "/dev/null"


def note_diff(step: Step, diff: str) -> None:
    """Add the files that a diff creates, edits and deletes to the step that applies it."""
    for section in f"\n{diff}".split("\n--- ")[1:]:
        old_header, _, rest = section.partition("\n+++ ")
        new_header, _, body = rest.partition("\n")
        if "\n" in old_header or not new_header:
            continue
        hunks = [hunk.split("\n")[1:] for hunk in f"\n{body}".split("\n@@")[1:]]
        if new_header.startswith(_NO_FILE):
            step.deletes += _patched_paths(step, old_header)
            continue
        paths = _patched_paths(step, new_header)
        if old_header.startswith(_NO_FILE):
            content = "".join(_side(hunk, "+") + "\n" for hunk in hunks)
            step.writes += [Write(path, content=content) for path in paths]
        else:
            edits = [(_side(hunk, "-"), _side(hunk, "+"), False) for hunk in hunks]
            step.writes += [Write(path, edits=edits) for path in paths]


def _side(hunk: list[str], sign: str) -> str:
    """Return a hunk's text before the change, for the sign `-`, or after it, for `+`."""
    return "\n".join(line[1:] for line in hunk if line[:1] in (" ", sign))


def _patched_paths(step: Step, header: str) -> list[str]:
    """Return the file that is patched: the one that `patch` is given, or else the header's."""
    call = step.call
    if call.program == "patch" and call.operands:
        return step.paths(call.operands[0])
    segments = header.partition("\t")[0].strip().split("/")
    strip = call.last_value("--strip", "-p")
    if strip in list("0123456789"):
        segments = segments[int(strip) :]
    elif call.program == "git":
        segments = segments[1:]
    else:
        segments = segments[-1:]
    return step.paths("/".join(segments))
