"""Extract from transcripts the sentences that could be instructions.

Results are cached for each transcript, so no line is read twice.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from byheart import __version__
from byheart.clients.transcripts.events import START, UserMessage, origin
from byheart.clients.transcripts.table import Transcript
from byheart.history import withheld
from byheart.jobs.learn import cues, detector, surroundings
from byheart.jobs.learn.sentences import around, sentences
from byheart.jobs.learn.sources import TranscriptReader
from byheart.machine import places, stash
from byheart.model.secrets import holds_phrase, redact

_CACHE_LAYOUT = 4
_MOST_SENTENCES = 3000
_FEWEST_SENTENCES = 400
"""This many are kept however low they score, to fill the shortlist."""
_MOST_OCCURRENCES = 50
_TAIL_BYTES = 4096


class Occurrence(NamedTuple):
    """One conversation in which a sentence was said."""

    conversation: str
    cwd: str
    at: float
    """0 where the transcript does not say."""
    origin: str


@dataclass(frozen=True)
class ExtractedSentence:
    """A sentence that could be an instruction, and everywhere that it was said."""

    sentence: str
    form_score: float
    message: str
    """The sentence among its neighbours. Neither holds a credential."""
    occurrences: tuple[Occurrence, ...]


SentenceTable = dict[str, tuple[float, str, dict[str, tuple[str, float, str]]]]
"""Maps a sentence to its form score, its message, and `(cwd, at, origin)` by conversation.

These are plain tuples because the cache stores only built-in types.
"""


def gather(
    transcripts: Sequence[Transcript], reader: TranscriptReader, never_store: Sequence[str]
) -> tuple[list[ExtractedSentence], int]:
    """Return the likeliest sentences, and how many messages they were chosen from.

    Forgotten conversations are left out, and so is what holds a `never_store` phrase.
    """
    forgotten = withheld.forgotten()
    phrases = [*never_store, *withheld.purged_phrases()]
    table: SentenceTable = {}
    messages = 0
    for source in transcripts:
        entry = _read_transcript(source, reader, phrases, forgotten)
        messages += entry["messages"]
        for sentence, (form_score, message, occurrences) in entry["found"].items():
            _add_sentence(table, sentence, form_score, message, occurrences)
    return [
        ExtractedSentence(
            sentence,
            form_score,
            message,
            tuple(Occurrence(c, *rest) for c, rest in by_conversation.items()),
        )
        for sentence, (form_score, message, by_conversation) in _highest_scoring(table).items()
    ], messages


def forget_all_but(transcripts: Iterable[Transcript]) -> None:
    """Delete the cache of every transcript but these, so that none outlives its transcript."""
    wanted, folder = set(map(_cache_file, transcripts)), places.cache("learning", "transcripts")
    for name in stash.names_in(folder):
        if os.path.join(folder, name) not in wanted:
            stash.remove(os.path.join(folder, name))


def _cache_file(source: Transcript) -> str:
    return places.cache("learning", "transcripts", places.key(str(source.path)))


def _read_transcript(
    source: Transcript, reader: TranscriptReader, phrases: Sequence[str], forgotten: set[str]
) -> dict[str, Any]:
    """Return a transcript's cache entry, after reading whatever is new in the transcript."""
    key = [__version__, _CACHE_LAYOUT, source.format.name]
    key += map(withheld.fingerprint, [str(source.path), *sorted(phrases)])
    stamps = [stash.stamp(str(source.path)), stash.stamp(f"{source.path}-wal")]
    entry: dict[str, Any] = stash.load(_cache_file(source)) or {}
    if entry.get("key") == key and entry["stamps"] == stamps:
        reader.skipped.update(entry["skipped"])
        reader.mark_done(source)
        return entry
    skipped_before = reader.skipped.copy()
    failures = len(reader.unreadable)
    if entry.get("key") == key and _has_only_grown(source, entry):
        reader.skipped.update(entry["skipped"])
    else:
        entry = {"key": key, "position": START, "messages": 0, "found": {}}
    for event in reader.events(source, actions=False, start=entry["position"]):
        if isinstance(event, UserMessage) and not _is_forgotten(event, forgotten):
            entry["messages"] += 1
            _add_message(entry["found"], source, event, phrases)
    entry |= {
        "stamps": stamps if all(map(stash.is_settled, stamps)) else None,
        "size": source.size,
        "position": reader.reached,
        "tail": _tail_checksum(source, reader.reached[0]),
        "skipped": dict(reader.skipped - skipped_before),
        "found": _highest_scoring(entry["found"]),
    }
    if len(reader.unreadable) == failures:
        stash.save(_cache_file(source), entry)
    return entry


def _has_only_grown(source: Transcript, entry: dict[str, Any]) -> bool:
    """Whether lines were only appended since the entry was cached, so reading can resume.

    It is False if the last line was unfinished then, because that line was counted as torn.
    """
    offset = entry["position"][0]
    is_longer = source.format.resumes and entry["size"] == offset < source.size
    return bool(is_longer and entry["tail"] == _tail_checksum(source, offset))


def _tail_checksum(source: Transcript, offset: int) -> int | None:
    """Return a checksum of the bytes just before `offset`, or None if they cannot be read."""
    try:
        with source.path.open("rb") as file:
            file.seek(max(offset - _TAIL_BYTES, 0))
            return zlib.crc32(file.read(min(offset, _TAIL_BYTES)))
    except OSError:
        return None


def _is_forgotten(message: UserMessage, forgotten: set[str]) -> bool:
    id = withheld.id_of(message.position.conversation, message.position.cwd)
    return withheld.fingerprint(id) in forgotten


def _add_message(
    table: SentenceTable, source: Transcript, message: UserMessage, phrases: Sequence[str]
) -> None:
    """Add a message's sentences to the table, less credentials and those that hold a phrase."""

    def is_withheld(text: str) -> bool:
        return any(holds_phrase(text, phrase) for phrase in phrases)

    parts = [part for part in sentences(redact(message.text)) if not is_withheld(part)]
    position = message.position
    if is_withheld(" ".join([*parts, position.cwd, str(source.path)])):
        return
    occurrence = {
        position.conversation: (position.cwd, position.at or 0, origin(source.path, position))
    }
    weight = surroundings.weight_of_message(message)
    for number, part in enumerate(parts):
        form_score = cues.score(part) + surroundings.weight_of_marks(part) + weight
        _add_sentence(table, part, form_score, around(parts, number), occurrence)


def _add_sentence(
    table: SentenceTable,
    sentence: str,
    form_score: float,
    message: str,
    new_occurrences: dict[str, tuple[str, float, str]],
) -> None:
    """Record a sentence's occurrences. Past the limits, drop the oldest and the weakest."""
    best_score, _, occurrences = table.setdefault(sentence, (form_score, message, {}))
    if form_score > best_score:
        table[sentence] = (form_score, message, occurrences)
    for conversation, occurrence in new_occurrences.items():
        occurrences.setdefault(conversation, occurrence)
        if len(occurrences) > _MOST_OCCURRENCES:
            del occurrences[min(occurrences, key=lambda name: occurrences[name][1])]
    if len(table) > 2 * _MOST_SENTENCES:
        for dropped in table.keys() - _highest_scoring(table).keys():
            del table[dropped]


def _highest_scoring(table: SentenceTable) -> SentenceTable:
    """Return the sentences with the best form scores, and among equals the most repeated."""
    ranked = sorted(table.items(), key=lambda pair: (pair[1][0], len(pair[1][2])), reverse=True)
    plausible = sum(form_score >= detector.LEAST_FORM_SCORE for form_score, _, _ in table.values())
    return dict(ranked[: min(max(plausible, _FEWEST_SENTENCES), _MOST_SENTENCES)])
