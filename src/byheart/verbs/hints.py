"""What a writer is told about an item: when it is shown, and what it stops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from byheart.guard.checks import load_check
from byheart.model.brains import REPO
from byheart.model.item import BINDING, TEXT_CHECKS, Item, asks_at_triggers, checks_in, lane
from byheart.model.scope import PRIORITIES

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_LANES = {"pinned": "in every conversation", "standing": "at conversation start"}
_TRIGGERS = {
    "paths": "at files in {}",
    "commands": "at {}",
    "moments": "at the moment {}",
    "tools": "at the tool {}",
    "mentions": "at a mention of {}",
    "error_texts": "when a command fails with {}",
}
_TEXTS = {
    "commit": "a commit message",
    "pull_request": "a pull request",
    "branch": "a new branch's name",
    "command": "those commands",
    "tool": "that tool's input",
}
_WITHHELD = "It is shown when a prompt or an action is about it."
_OWN_TRIGGERS = ("commit", "pull_request", "branch")


def _quoted(values: tuple[str, ...]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def effect(item: Item, table: Table, is_withheld: bool = False) -> str:
    """Return one line on when an item is shown and what it blocks.

    `is_withheld` says that a conversation's start has no room for it.
    """
    if not item.enabled:
        return "It is disabled, so it is never shown."
    if item.path.startswith("context/"):
        return ""
    where = _where(item)
    if item.kind not in BINDING:
        how = "by recall or by its key" if item.key else "by recall"
        times = " and ".join(_when_a_note_is_shown(item))
        pushed = f"shown {times}" if times else "never pushed"
        return f"Found {how} {where}, and {pushed}."
    shown = f"Shown {where}, {_when(item)}."
    if is_withheld:
        shown = f"Holds {where}, but there is no room for it at a conversation's start. {_WITHHELD}"
    if stops := _stops(item, table):
        verb = {"ask": "Asks you before", "warn": "Warns of"}.get(item.action or "", "Blocks")
        if item.checked_by == ("check",):
            verb = "The hook stops nothing, and `byheart check` reports"
        unchecked = " `byheart check` leaves it out." if item.checked_by == ("hook",) else ""
        exceptions = (*item.except_paths, *item.except_commands)
        spared = f" It makes an exception for {_quoted(exceptions)}." if exceptions else ""
        effect = f"{shown} {verb} {'; '.join(stops)}.{spared}{unchecked}"
        causes = (load_check(name).why_off() for name in checks_in(item))
        return effect + "".join(f" On this machine {cause}." for cause in causes if cause)
    return f"{shown} Blocks nothing."


def _where(item: Item) -> str:
    """Return an item's scope, but for its paths: `in shop, for agent reviewer`."""
    where = f"in {item.project}" if item.project else "everywhere"
    if item.brain == REPO:
        where = "in this repository"
    for name in PRIORITIES:
        if name not in ("project", "paths") and (value := getattr(item, name)):
            where += f", for {name} {value}"
    if item.branches:
        where += f", on {_quoted(item.branches)}"
    if item.except_branches:
        where += f", except on {_quoted(item.except_branches)}"
    return where


def _when_a_note_is_shown(item: Item) -> list[str]:
    """Return a phrase for each occasion on which a lesson or another note is pushed."""
    times = []
    if item.path.startswith("memory/"):
        times.append("when a prompt is clearly about it")
        if item.paths:
            times.append(_TRIGGERS["paths"].format(_quoted(item.paths)))
    if item.error_texts:
        times.append(_TRIGGERS["error_texts"].format(_quoted(item.error_texts)))
    return times


def _when(item: Item) -> str:
    """Return when a rule is shown, by its lane and its triggers."""
    times = [_LANES[lane(item)]] if lane(item) in _LANES else []
    for name, phrase in _TRIGGERS.items():
        if values := getattr(item, name):
            times.append(phrase.format(_quoted(values)))
    times += [f"at {_TEXTS[text]}" for text in item.text_of if text in _OWN_TRIGGERS]
    return " and ".join(times) or "when it applies"


def _stops(item: Item, table: Table) -> list[str]:
    """Return a phrase for each thing that an item stops."""
    phrases = []
    for name in checks_in(item):
        place = _judged_texts(item, name) if name in TEXT_CHECKS else ""
        described = load_check(name).describe(getattr(item, name), table)
        phrases += [phrase + place for phrase in described]
    if asks_at_triggers(item):
        return ["each matching action"]
    if not phrases and item.severity == "irreversible" and lane(item) == "triggered":
        return ["the first matching action, once"]
    return phrases


def _judged_texts(item: Item, check: str) -> str:
    """Return where a check on text looks, to follow its phrase: ` in a commit message`."""
    is_required = check.startswith("require")
    texts = item.text_of
    if not texts and is_required:
        texts = ("command",) if item.commands or item.moments else ()
        texts += ("files",)
    places = []
    for text in texts or ("files",):
        if text != "files":
            places.append(_TEXTS[text])
        elif not is_required:
            places.append("those files" if item.paths else "any file")
        elif item.paths:
            places.append("a new file there")
    if not places:
        return ""
    preposition = "in" if is_required else "to"
    return f" {preposition} {' or '.join(places)}"
