"""What the checks on text share: the texts that they judge, and the lines that they name."""

from __future__ import annotations

import os

from byheart.machine import places
from byheart.machine.projects import REPO_BRAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.text_sources import JudgedText


def text_changes(case: Case) -> Iterator[tuple[File, str, str]]:
    """Yield each written file that the rule covers, with its text before and after.

    A brain's files are left out, since a rule quotes the very text that it forbids.
    """
    workspace = case.workspace
    deleted = {file.path for file in case.files("delete")}
    for file in case.files("write"):
        in_personal_brain = workspace.brain and places.is_inside(file.path, workspace.brain)
        if in_personal_brain or REPO_BRAIN in file.path.split(os.sep):
            continue
        if file.write and file.write.source in deleted and not workspace.lexists(file.path):
            continue  # A rename adds no text.
        before, after = file.before_and_after()
        yield file, _without_exports(before), _without_exports(after)


def other_texts(case: Case) -> Iterator[JudgedText]:
    """Yield what the rule's `text_of` names besides files, such as a commit's message."""
    if case.rule.text_of:
        from byheart.guard.text_sources import judged_texts

        yield from judged_texts(case)


def new_files(case: Case) -> Iterator[tuple[File, list[str]]]:
    """Yield each new file in the rule's `paths`, with what each write leaves in it.

    A line may build a file in parts, so there may be several. A file that is renamed within the
    paths is not new, and a folder that is copied or moved has no text.
    """
    if not case.rule.judges_new_files:
        return
    deleted = {file.path for file in case.files("delete")}
    for file in case.files("write"):
        source = file.write.source if file.write else None
        if source and (source in deleted or case.workspace.isdir(source)):
            continue
        if file.is_shown and case.workspace.is_new(file):
            writes = [each for each in case.effects.files if each.write and each.path == file.path]
            yield file, [after for _, after in (write.before_and_after() for write in writes)]


def text_watches(rule: Rule, cues: list[str]) -> Watches:
    """Watch for these cues in what is written, unless the rule judges only other texts."""
    return {"texts": cues, "contents": True} if rule.judges_files else {}


def changes_and_deletes(case: Case) -> Iterator[tuple[File, str, str]]:
    """Yield what `text_changes` does, and each file that leaves the rule's `paths`."""
    from byheart.guard.walking import deleted_files

    yield from text_changes(case)
    moved_within_paths = {file.write.source for file in case.files("write") if file.write}
    for file in deleted_files(case, case.rule.paths):
        if file.path not in moved_within_paths:
            yield file, *file.before_and_after()


def _without_exports(text: str) -> str:
    """Blank the blocks that `export` wrote, which quote rules. Line numbers stay as they are."""
    start = text.find("<!-- byheart:begin")
    while start >= 0 and (end := text.find("<!-- byheart:end", start)) >= 0:
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
        start = text.find("<!-- byheart:begin", start)
    return text


def new_lines(before: str, after: str, offsets: Iterable[int]) -> list[int]:
    """Return the numbers of the lines of `after` that hold a match and that `before` lacked.

    `offsets` are where the matches start. If no such line is new, the last one is named.
    """
    old_lines: dict[str, int] = {}
    for line in before.split("\n"):
        old_lines[line] = old_lines.get(line, 0) + 1
    lines = after.split("\n")
    numbers = []
    number = 1
    previous_number = previous_offset = 0
    for offset in offsets:
        number += after.count("\n", previous_offset, offset)
        if number != previous_number:
            line = lines[number - 1]
            if old_lines.get(line):
                old_lines[line] -= 1
            else:
                numbers.append(number)
        previous_number, previous_offset = number, offset
    return numbers or [number]
