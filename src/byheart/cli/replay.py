"""The `replay` command, and the short replay that is shown when a rule is confirmed."""

from __future__ import annotations

import os
from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, columns, dim, one_line, verb
from byheart.cli.learn import NO_TRANSCRIPTS, reading_progress, skipped_lines
from byheart.core.caller import Caller
from byheart.jobs.learn import sources
from byheart.jobs.replay import replaying
from byheart.model.item import CHECKS, Item
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

_SECONDS_FOR_A_SUMMARY = 3
_COLOURS = {"block": "red", "ask": "yellow", "warn": "yellow", "show": None}


@verb("replay", "replay no-force-push", "replay use-pnpm ~/.claude/projects --limit 50")
@click.argument("words", nargs=-1, metavar="[ID] [FILE]...")
@click.option("--limit", type=click.IntRange(0, 10_000), default=20, help="Events to list.")
def replay(run: Run, words: tuple[str, ...], limit: int) -> Output:
    """Show what rules would have stopped in past conversations.

    ID is one rule or proposal, in force or not; without it every rule is tried. Without a FILE or
    folder, the transcripts on this machine are read. Nothing is changed.
    """
    caller = run.caller
    files = list(words)
    item = None
    if files and (item := _rule_if_any(caller, files[0])):
        del files[0]
    transcripts = sources.transcripts(caller, files)
    with reading_progress(run) as progress:
        result = replaying.replay(caller, item, transcripts, limit, progress)
    return Output(result, _lines)


def _rule_if_any(caller: Caller, word: str) -> Item | None:
    """Return the rule that the first argument names, or None if it names a file or folder.

    A rule wins over a folder of the same name. A word that looks like a path is never looked up as
    a rule, so that a missing file is reported as a missing file.
    """
    if word.endswith((".jsonl", ".json", ".db")) or word.startswith(".") or os.path.isabs(word):
        return None
    try:
        return replaying.rule_named(caller, word)
    except Refusal:
        if os.path.exists(word):
            return None
        raise


def _lines(data: Json) -> Iterator[str]:
    if not data["transcripts"]:
        yield NO_TRANSCRIPTS
        return
    read = f"{count(data['actions'], 'action')} in {count(data['conversations'], 'conversation')}"
    if data["rules"]:
        yield f"Replayed {read}."
    elif data["complete"]:
        yield f"Replayed {read}. Nothing would have been different."
    else:
        yield f"Replayed {read}. No rule applied to those, but not all could be seen."
    rows = []
    for rule in data["rules"]:
        counts = (f"{name} {rule[name]:,}" for name in replaying.COUNTS.values() if rule[name])
        rows.append([bold(rule["id"]), ", ".join(counts)])
    yield from columns(rows, "  ")
    for event in data["events"]:
        effect = click.style(replaying.COUNTS[event["effect"]], fg=_COLOURS[event["effect"]])
        when = (event["at"] or "undated").replace("T", " ")
        yield f"\n{when}  {effect}  {event['rule']}: {event['cause']}"
        if event["action"]:
            yield f"  {one_line(event['action'])}"
        yield dim(f"  {event['origin']}")
    unlisted = sum(data[name] for name in replaying.COUNTS.values()) - len(data["events"])
    if unlisted:
        yield f"\n{unlisted:,} more are counted and not listed; --limit lists more."
    yield from skipped_lines(data)


def past_of(caller: Caller, item: Item | None) -> Json:
    """Return `{"replay": ...}` with what the rule would have stopped in past conversations.

    The result is empty if the item has no check or there is nothing to replay.
    """
    if item is None or not any(getattr(item, check) for check in CHECKS):
        return {}
    try:
        data = replaying.summary(caller, item, _SECONDS_FOR_A_SUMMARY)
    except Refusal:
        return {}  # The gate says what is wrong with the rule.
    if not data["actions"]:
        return {}
    stops = [f"{name} {data[name]:,}" for name in ("blocked", "asked", "warned") if data[name]]
    read_to_the_end = not data.pop("is_out_of_time")
    which = "past" if read_to_the_end else "latest"
    lines = [
        f"Of {count(data['actions'], 'action')} in your {which} conversations, "
        f"it would have {' and '.join(stops) or 'stopped none'}."
    ]
    for event in data["events"]:
        if event["effect"] != "show":
            what = one_line(event["action"] or event["cause"])[:100]
            lines.append(f"  {(event['at'] or 'undated')[:10]}  {what}")
    if read_to_the_end and not data["complete"]:
        lines.append("Some of what the agent did could not be seen in the transcripts.")
    if stops:
        lines.append(f"`byheart replay {item.id}` has the details.")
    return {"replay": data | {"lines": lines}}
