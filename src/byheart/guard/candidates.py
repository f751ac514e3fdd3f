"""Narrow a snapshot to the few rules that an action or a text could concern, by literal cues."""

from __future__ import annotations

import os

from byheart.guard import topics
from byheart.machine.places import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import Protocol

    from byheart.guard.action import Action
    from byheart.guard.effects import Effects, File
    from byheart.guard.rule import Rule
    from byheart.guard.snapshot import Snapshot

    class Links(Protocol):
        """The part of a `Disk` that follows links. `os.path` is one too."""

        def expanduser(self, path: str, /) -> str: ...
        def islink(self, path: str, /) -> bool: ...
        def realpath(self, path: str, /) -> str: ...


_SEPARATORS_TO_SPACE = str.maketrans(dict.fromkeys(";&|()<>='\"`", " "))
_MOMENTS_OF_FILES = ("credentials", "configure", "delete")
"""All that `File.moments` can return."""
_RARE = 3
"""A word that at most this many rules use is enough, alone, to put a rule on topic."""


def candidates(snapshot: Snapshot, effects: Effects) -> list[Rule]:
    """Return the rules that an action could trigger or break.

    Its shell line is parsed on the way, if one of these rules needs that.
    """
    action, words = effects.action, effects.words
    numbers: list[int] = []
    if action.command:
        numbers += _cued_by_words(snapshot, words)
        if numbers or _could_touch_files(snapshot, action, words, effects.workspace):
            effects.read_line()
    numbers += _cued_by_call(snapshot, action)
    numbers += snapshot.cued_by("moment", effects.moments)
    if effects.files:
        names = "\n".join(name for file in effects.files for name in file.names)
        numbers += snapshot.cued_within("path", names.lower())
    for file in effects.files:
        if any(moment in snapshot.cues("moment") for moment in _MOMENTS_OF_FILES):
            numbers += snapshot.cued_by("moment", file.moments())
        if file.how != "read":
            numbers += snapshot.cued_by("mark", ["changes"])
            if not is_inside(file.real_path, effects.place.root or effects.action.cwd):
                numbers += snapshot.cued_by("mark", ["changes_outside"])
        if file.how == "delete":
            numbers += snapshot.cued_by("mark", ["deletes"])
        elif file.write and snapshot.cues("text"):
            numbers += snapshot.cued_within("text", new_text(file))
    return snapshot.rules(numbers)


def line_has_cue(snapshot: Snapshot, action: Action, words: set[str], root: str | None) -> bool:
    """Return whether `candidates` would parse a line on this disk, or any rule could concern it.

    The action must name no file or moment outside its line. `root` is that of its project.
    """
    return bool(
        any(True for _ in _cued_by_words(snapshot, words))
        or _could_touch_files(snapshot, action, words, os.path)
        or _cued_by_call(snapshot, action)
        or snapshot.cued_by("mark", ["comes_with_scope"])
        or any(quoted_by(snapshot, action, root))
        or on_topic(snapshot, topics.stems(action.command or ""))
    )


def _cued_by_words(snapshot: Snapshot, words: set[str]) -> Iterator[int]:
    """Yield the numbers of the rules whose commands or moments a line with these words may be."""
    from byheart.guard.shell import cues

    for number in set(snapshot.cued_by("word", words)):
        rule = snapshot.rule(number)
        for command in (*rule.named_commands, *rule.watches.get("recorded_commands", ())):
            if cues.could_match(command["pattern"], words):
                yield number
    for moment, numbers_at_moment in snapshot.cues("moment").items():
        if moment == "remember":
            is_possible = "byheart" in words
        else:
            is_possible = cues.could_be_moment(moment, words, snapshot.cue_table)
        if is_possible:
            yield from numbers_at_moment


def _cued_by_call(snapshot: Snapshot, action: Action) -> list[int]:
    """Return the numbers of the rules that name an action's tool, or something in its text."""
    numbers = []
    if snapshot.cues("tool"):
        from byheart.guard.tool_names import all_names

        numbers += snapshot.cued_by("tool", [*all_names(action), "*"])
    if snapshot.cues("mention"):
        numbers += snapshot.cued_within("mention", action.all_text())
    return numbers


def _could_touch_files(snapshot: Snapshot, action: Action, words: set[str], disk: Links) -> bool:
    """Return whether a line could change any file, or read one that a rule watches."""
    from byheart.guard.shell import cues

    line = action.command or ""
    if cues.could_change_files(line, words, snapshot.cue_table):
        return True
    if not snapshot.cues("path"):
        return False
    if any(sign in line for sign in "*?[{$\\"):  # The line may name a file without spelling it.
        return True
    # The `~` is for globs from the home folder, which a line may spell in full.
    text = f"~ {action.cwd}/{line}"
    if snapshot.cued_by("mark", ["reads"]):
        if _could_pick_files(words):
            return True
        text = " ".join([text, *_link_targets(line, action.cwd, disk)])
    text = text.lower().replace("'", "").replace('"', "")
    for rule in snapshot.rules(snapshot.cued_within("path", text)):
        from byheart.guard.globs import could_match

        if any(could_match(g, text) for g in (*rule.paths, *rule.watches.get("read_paths", ()))):
            return True
    return False


def _could_pick_files(words: set[str]) -> bool:
    """Return whether a search may choose the files that the line reads."""
    searches = not words.isdisjoint(("find", "grep", "egrep", "rg", "ls", "ls-files"))
    hands_on = not words.isdisjoint(("xargs", "exec", "execdir", "include", "glob", "iglob"))
    return (searches and hands_on) or words >= {"rg", "-g"}


def _link_targets(line: str, folder: str, disk: Links) -> Iterator[str]:
    """Yield where each argument leads that is a symbolic link, or starts with one."""
    words = line.translate(_SEPARATORS_TO_SPACE).split()
    for index, word in enumerate(words[1:]):
        if word[0] == "-" or "\0" in word:
            continue
        path = os.path.join(folder, disk.expanduser(word))
        first_folder = os.path.join(folder, word.partition("/")[0])
        if disk.islink(path) or ("/" in word and disk.islink(first_folder)):
            yield disk.realpath(path)
        if words[index] == "cd":
            folder = path


def new_text(file: File) -> str:
    """Return the text that a write leaves in a file, in lower case, in which to look for cues."""
    if file.write and file.write.content is not None:
        content = file.write.content
        if content.isascii() and "\r" not in content:
            return content.lower()  # No need to read the file that it replaces.
    _, after = file.before_and_after()
    return after.lower()


def quoted_by(snapshot: Snapshot, action: Action, root: str | None) -> Iterator[tuple[Rule, str]]:
    """Yield what `quoting` does for an action's text, less the folders above its project."""
    if snapshot.cues("quote"):
        yield from quoting(snapshot, action.all_text().replace(root or action.cwd, ""))


def quoting(snapshot: Snapshot, text: str) -> Iterator[tuple[Rule, str]]:
    """Yield each rule and span that it has in backticks, where the text has it as whole words."""
    for rule in snapshot.rules(snapshot.cued_by("quote", topics.names(text))):
        for quote in rule.quotes:
            if topics.has_phrase(text, quote):
                yield rule, quote


def on_topic(snapshot: Snapshot, stems: Collection[str]) -> list[Rule]:
    """Return the standing rules that share two words with a text, or one that few rules use."""
    most_rules = max(_RARE * 4, len(snapshot) // 20)  # A commoner word says nothing.
    scores: dict[str, int] = {}
    for stem in stems:
        numbers = snapshot.on_topic(stem)
        if len(numbers) <= most_rules:
            weight = 2 if len(numbers) <= _RARE else 1
            for number in numbers:
                scores[number] = scores.get(number, 0) + weight
    return snapshot.rules(int(number) for number, score in scores.items() if score > 1)
