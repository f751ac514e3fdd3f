"""Find the rules that a user's prompt is about, so that they can be sent ahead of the action."""

from __future__ import annotations

from byheart.guard import topics
from byheart.guard.candidates import on_topic, quoting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.guard.snapshot import Snapshot
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation


def named_in_prompt(book: Rulebook, place: Place, situation: Situation, prompt: str) -> list[Rule]:
    """Return the rules in force whose moment, command or subject a prompt names."""
    words = set(topics.words(prompt))
    stems = topics.stems(prompt)
    moments = [name for name, cues in topics.MOMENT_WORDS.items() if stems & topics.stems(cues)]
    named: list[Rule] = []
    for snapshot in book.snapshots(place):
        named += snapshot.marked("comes_with_scope")
        named += on_topic(snapshot, stems)
        named += snapshot.rules(snapshot.cued_by("moment", moments))
        named += _by_command(snapshot, words)
        for rule in snapshot.rules(snapshot.cued_within("mention", prompt)):
            if any(topics.has_phrase(prompt, mention) for mention in rule.mentions):
                named.append(rule)
        for rule, quote in quoting(snapshot, prompt):
            if not topics.is_plain_word(quote):
                named.append(rule)
    return [rule for rule in dict.fromkeys(named) if book.holds(rule, place, situation)]


def _by_command(snapshot: Snapshot, words: set[str]) -> Iterator[Rule]:
    """Yield the rules that name a command whose words, but for single letters, are all here."""
    numbers = [int(number) for word in words for number in snapshot.on_topic(f"${word}")]
    for rule in snapshot.rules(numbers):
        for command in rule.named_commands:
            if all(word in words for word in topics.words(command["written"]) if len(word) > 1):
                yield rule
