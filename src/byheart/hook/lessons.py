"""Show lessons: the block that holds them, and those that a failed command or a file brings."""

from __future__ import annotations

import os

from byheart.guard import snapshot
from byheart.guard.wording import escape
from byheart.machine.stash import utf8_size
from byheart.model.brains import REPO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from byheart.guard.effects import Effects, File
    from byheart.hook.call import Call
    from byheart.model.item import Item
    from byheart.model.scope import Situation
    from byheart.search.triggered import Candidate

_LONGEST_LESSON = 500
_MOST_FILES_READ = 30
"""How many lessons are opened for one action, to learn whether they really apply."""


class Lesson:
    """A lesson to show. `text` is its first paragraph."""

    def __init__(self, brain: str, id: str, text: str, project: str | None) -> None:
        self.brain = brain
        self.id = id
        self.ref = f"{brain}:{id}"
        self.text = text
        self.project = project


class Budget:
    """What is left of one action's budget, once the agent has been given `context`."""

    def __init__(self, call: Call, context: str) -> None:
        entries = [line for line in context.splitlines() if line.startswith("- ")]
        self.items: int = call.settings["budget.action_rules"] - len(entries)
        self.characters: int = call.settings["budget.action_characters"] - sum(map(len, entries))
        self.bytes = call.event.client.limit - utf8_size(context) - 1

    def take(self, text: str) -> bool:
        """Make room for one more rule or lesson with this text. Return False if there is none."""
        if self.items <= 0 or len(text) > self.characters:
            return False
        self.items -= 1
        self.characters -= len(text)
        return True


def show(call: Call, lessons: Iterable[Lesson], budget: Budget | None = None) -> str:
    """Return the `<lessons>` block of the unseen lessons that fit. They then count as seen."""
    lines: dict[str, str] = {}
    for lesson in lessons:
        line = _line(call, lesson)
        if budget and utf8_size(_block([*lines.values(), line])) > budget.bytes:
            continue
        if lesson.ref not in lines and (not budget or budget.take(line)):
            lines[lesson.ref] = line
        if budget and budget.items <= 0:
            break
    if not lines:
        return ""
    with call.conversation as window:  # A parallel call may have shown some meanwhile.
        unseen = [ref for ref in lines if ref not in window.seen]
        window.seen.update(dict.fromkeys(unseen, (0, "")))
    call.log("shown", unseen)
    return _block([lines[ref] for ref in unseen]) if unseen else ""


def _block(lines: Sequence[str]) -> str:
    return "\n".join(
        ["<lessons>", "Noted earlier, and likely to matter here:", *lines, "</lessons>"]
    )


def _line(call: Call, lesson: Lesson) -> str:
    """Return a lesson's line, which says so if it cites a path that has gone."""
    text = lesson.text[:_LONGEST_LESSON]
    if len(lesson.text) > _LONGEST_LESSON:
        text += "…"
    if "/" in lesson.text:
        from byheart.machine import cited_paths

        if gone := cited_paths.gone_paths(lesson.text, lesson.brain, lesson.project, call.place):
            text += f" (It cites {cited_paths.describe(gone)}.)"
    return f"- {escape(text)} [{escape(lesson.id)}]"


def refresh(call: Call) -> None:
    """Take in the lessons that were edited by hand, so that errors and files can bring them."""
    for brain, root in call.brain_folders().items():
        if os.path.isdir(os.path.join(root, "memory")):
            from byheart.search.lesson_refresh import refresh_lessons

            refresh_lessons(root, brain, follow_links=brain != REPO)


def at_error(call: Call, output: str, situation: Situation, context: str) -> str:
    """Return the lessons whose error texts are in a failed command's output.

    `context` is what the same answer already gives the agent.
    """
    from byheart.search import triggered

    def lessons() -> Iterator[Lesson]:
        for brain, root in call.brain_folders().items():
            candidates = triggered.at_error(root, output)
            for item in _unseen_items(call, brain, root, candidates, [situation]):
                yield Lesson(brain, item.id, item.shown, item.project)

    return show(call, lessons(), Budget(call, context))


def at_files(call: Call, effects: Effects, context: str) -> str:
    """Return the lessons whose `paths` match a file that the action reads or changes.

    `context` is what the same answer already gives the agent.
    """
    from byheart.search import triggered

    effects.read_line()
    files = [file for file in effects.files if not file.place.off and _is_touched(file)]
    if not files or call.memory == "none":
        return ""

    def lessons() -> Iterator[Lesson]:
        for brain, root in call.brain_folders().items():
            in_reach = [f for f in files if brain != REPO or f.place.root == call.place.root]
            candidates = triggered.at_files(root, [name for f in in_reach for name in f.names])
            situations = [file.situation for file in in_reach]
            for item in _unseen_items(call, brain, root, candidates, situations):
                if any(_covers(item, file) for file in in_reach):
                    yield Lesson(brain, item.id, item.shown, item.project)

    return show(call, lessons(), Budget(call, context))


def _is_touched(file: File) -> bool:
    """Return False for a word of a shell line that might have been a file to read, and is none."""
    return file.how != "read" or file.step is None or os.path.isfile(file.path)


def _covers(item: Item, file: File) -> bool:
    """Return whether a file is in a lesson's scope and `paths`, and not in its `except_paths`."""
    from byheart.guard.globs import compile_glob, first_match
    from byheart.model.item import conditions

    try:
        wanted = [glob for written in item.paths for glob in compile_glob(written)]
        excepted = [glob for written in item.except_paths for glob in compile_glob(written)]
    except ValueError:
        return False
    is_in_paths = first_match(wanted, file.names) and not first_match(excepted, file.names)
    return bool(is_in_paths) and not file.situation.unmet(conditions(item))


def _unseen_items(
    call: Call,
    brain: str,
    root: str,
    candidates: Iterable[Candidate],
    situations: Sequence[Situation],
) -> Iterator[Item]:
    """Yield the candidates that the agent may be shown and has not seen, as their files now are."""
    hidden = snapshot.excluded(call.settings, brain)
    seen = call.conversation.window.seen
    gets_global_lessons = call.memory == "all" or brain == REPO
    paths = []
    for candidate in candidates:
        id, _ = os.path.splitext(os.path.basename(candidate.path))
        if f"{brain}:{id}" in seen or snapshot.is_hidden(candidate.path, hidden):
            continue
        is_in_scope = any(not situation.unmet(candidate.conditions) for situation in situations)
        if is_in_scope and (gets_global_lessons or "project" in candidate.conditions):
            paths.append(candidate.path)
    for path in list(dict.fromkeys(paths))[:_MOST_FILES_READ]:
        if (item := _read(brain, root, path)) and item.enabled and item.shown:
            yield item


def _read(brain: str, root: str, path: str) -> Item | None:
    """Return the item in a file, or None if it is gone, unreadable or a repository's link."""
    from byheart.machine import stash
    from byheart.model.codec import read_item
    from byheart.model.item import MAX_BYTES
    from byheart.model.refusal import Refusal

    file = os.path.normpath(os.path.join(os.path.realpath(root), path))
    if not os.path.isfile(file) or (brain == REPO and os.path.realpath(file) != file):
        return None
    if stash.size(file) > MAX_BYTES:
        return None
    try:
        return read_item(path, stash.read(file), brain)
    except Refusal:
        return None
