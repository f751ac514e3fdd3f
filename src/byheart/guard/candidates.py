"""Narrow a snapshot to the few rules that an action or a text could concern, by literal cues."""

from __future__ import annotations

from byheart.guard import topics
from byheart.guard.shell import cues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from byheart.guard.effects import Effects, File
    from byheart.guard.rule import Rule
    from byheart.guard.snapshot import Snapshot

_RARE = 3
"""A word that at most this many rules use is enough, alone, to put a rule on topic."""


def candidates(snapshot: Snapshot, effects: Effects) -> list[Rule]:
    """Return the rules that an action could trigger or break.

    Its shell line is parsed on the way, if one of these rules needs that.
    """
    numbers: list[int] = []
    if line := effects.action.command:
        numbers += _cued_by_words(snapshot, effects.words)
        if (
            numbers
            or cues.could_change_files(line, effects.words, snapshot.table)
            or _could_read_watched_file(snapshot, line, effects.action.cwd)
        ):
            effects.read_line()
    if snapshot.cues("tool"):
        numbers += snapshot.cued_by("tool", [*effects.tool_names(), "*"])
    numbers += snapshot.cued_by("moment", effects.moments)
    if snapshot.cues("mention"):
        numbers += snapshot.cued_within("mention", effects.all_text())
    if effects.files:
        names = "\n".join(name for file in effects.files for name in file.names)
        numbers += snapshot.cued_within("path", names.lower())
    for file in effects.files:
        if snapshot.cues("moment"):
            numbers += snapshot.cued_by("moment", file.moments())
        if file.how == "delete":
            numbers += snapshot.cued_by("mark", ["deletes"])
        elif file.write and snapshot.cues("text"):
            numbers += snapshot.cued_within("text", _new_text(file).lower())
    return snapshot.rules(numbers)


def _cued_by_words(snapshot: Snapshot, words: set[str]) -> list[int]:
    """Return the numbers of the rules whose commands or moments a line with these words may be."""
    numbers = []
    for number in set(snapshot.cued_by("program", words)):
        rule = snapshot.rule(number)
        for command in (*rule.named_commands, *rule.watches.get("recorded_commands", ())):
            if cues.could_match(command["pattern"], words):
                numbers.append(number)
    for moment, numbers_at_moment in snapshot.cues("moment").items():
        if moment == "remember":
            is_possible = "byheart" in words
        else:
            is_possible = cues.could_be_moment(moment, words, snapshot.table)
        if is_possible:
            numbers += numbers_at_moment
    return numbers


def _could_read_watched_file(snapshot: Snapshot, line: str, cwd: str) -> bool:
    if not snapshot.cues("path"):
        return False
    if any(sign in line for sign in "*?[{$\\"):  # The line may name a file without spelling it.
        return True
    # The `~` is for globs from the home folder, which a line may spell in full.
    text = f"~ {cwd}/{line}".lower().replace("'", "").replace('"', "")
    for rule in snapshot.rules(snapshot.cued_within("path", text)):
        from byheart.guard.globs import could_match

        if any(could_match(g, text) for g in (*rule.paths, *rule.watches.get("read_paths", ()))):
            return True
    return False


def _new_text(file: File) -> str:
    if file.write and file.write.content is not None:
        content = file.write.content
        if content.isascii() and "\r" not in content:
            return content  # No need to read the file that it replaces.
    _, after = file.before_and_after()
    return after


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
