"""The sentences in transcripts that could be instructions. No line is read twice for them."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from byheart import __version__
from byheart.clients.transcripts.events import START, UserMessage, origin
from byheart.clients.transcripts.table import Transcript
from byheart.jobs.learn import cues, detector
from byheart.jobs.learn.sentences import around, sentences
from byheart.jobs.learn.sources import Pass
from byheart.machine import places, stash
from byheart.model.secrets import redact

_LAYOUT = 2
_MOST_SENTENCES = 3000
_MOST_TELLINGS = 50
_TAIL = 4096


class Telling(NamedTuple):
    """One conversation in which a sentence was said."""

    conversation: str
    cwd: str
    at: float
    """0 where the transcript does not say."""
    origin: str


@dataclass(frozen=True)
class Sighting:
    sentence: str
    form: float
    message: str
    """The sentence among its neighbours. Neither holds a credential."""
    tellings: tuple[Telling, ...]


Found = dict[str, tuple[float, str, dict[str, tuple[str, float, str]]]]
"""As cached. By sentence: its form, its message, and the rest of a telling by conversation."""


def gather(every: Sequence[Transcript], reader: Pass) -> tuple[list[Sighting], int]:
    """The likeliest sentences, and how many messages they were chosen from."""
    found: Found = {}
    messages = 0
    for source in every:
        entry = _entry(source, reader)
        messages += entry["messages"]
        for sentence, (form, message, tellings) in entry["found"].items():
            _add(found, sentence, form, message, tellings)
    return [
        Sighting(sentence, form, message, tuple(Telling(c, *rest) for c, rest in told.items()))
        for sentence, (form, message, told) in _best(found).items()
    ], messages


def forget_all_but(every: Iterable[Transcript]) -> None:
    """What was read from a transcript goes when the transcript does."""
    wanted, folder = set(map(_cache_file, every)), places.cache("learning", "transcripts")
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if os.path.join(folder, name) not in wanted:
            stash.remove(os.path.join(folder, name))


def _cache_file(source: Transcript) -> str:
    return places.cache("learning", "transcripts", places.key(str(source.path)))


def _entry(source: Transcript, reader: Pass) -> dict[str, Any]:
    key = [__version__, _LAYOUT, source.format.name, str(source.path)]
    stamps = [stash.stamp(str(source.path)), stash.stamp(f"{source.path}-wal")]
    entry: dict[str, Any] = stash.load(_cache_file(source)) or {}
    if entry.get("key") == key and entry["stamps"] == stamps:
        reader.skipped.update(entry["skipped"])
        reader.pass_over(source)
        return entry
    before, failures = reader.skipped.copy(), len(reader.unreadable)
    if entry.get("key") == key and _has_only_grown(source, entry):
        reader.skipped.update(entry["skipped"])
    else:
        entry = {"key": key, "position": START, "messages": 0, "found": {}}
    for event in reader.events(source, actions=False, start=entry["position"]):
        if isinstance(event, UserMessage):
            entry["messages"] += 1
            _note(entry["found"], source, event)
    entry |= {
        "stamps": stamps if all(map(stash.is_settled, stamps)) else None,
        "size": source.size,
        "position": reader.reached,
        "tail": _tail(source, reader.reached[0]),
        "skipped": dict(reader.skipped - before),
        "found": _best(entry["found"]),
    }
    if len(reader.unreadable) == failures:
        stash.save(_cache_file(source), entry)
    return entry


def _has_only_grown(source: Transcript, entry: dict[str, Any]) -> bool:
    """A last line that was unfinished has been counted as torn, so then all is read afresh."""
    offset = entry["position"][0]
    is_longer = source.format.resumes and entry["size"] == offset < source.size
    return bool(is_longer and entry["tail"] == _tail(source, offset))


def _tail(source: Transcript, offset: int) -> int | None:
    try:
        with source.path.open("rb") as file:
            file.seek(max(offset - _TAIL, 0))
            return zlib.crc32(file.read(min(offset, _TAIL)))
    except OSError:
        return None


def _note(found: Found, source: Transcript, said: UserMessage) -> None:
    parts = sentences(said.text)
    if all(cues.score(part) < detector.WORTH_A_LOOK for part in parts):
        return
    parts, position = sentences(redact(said.text)), said.position
    telling = {
        position.conversation: (position.cwd, position.at or 0, origin(source.path, position))
    }
    for number, part in enumerate(parts):
        if (form := cues.score(part)) >= detector.WORTH_A_LOOK:
            _add(found, part, form, around(parts, number), telling)


def _add(
    found: Found, sentence: str, form: float, message: str, more: dict[str, tuple[str, float, str]]
) -> None:
    tellings = found.setdefault(sentence, (form, message, {}))[2]
    for conversation, telling in more.items():
        tellings.setdefault(conversation, telling)
        if len(tellings) > _MOST_TELLINGS:
            del tellings[min(tellings, key=lambda name: tellings[name][1])]
    if len(found) > 2 * _MOST_SENTENCES:
        for weak in found.keys() - _best(found).keys():
            del found[weak]


def _best(found: Found) -> Found:
    ranked = sorted(found.items(), key=lambda pair: (pair[1][0], len(pair[1][2])), reverse=True)
    return dict(ranked[:_MOST_SENTENCES])
