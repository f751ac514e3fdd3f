"""Advice that was worded for a terminal or a program, put in terms of the pages' own controls."""

from __future__ import annotations

import re
import shlex

from byheart.model.item import FIELDS

_REWORDINGS = {
    r"\S+ --falsifier (records|would say) [^.]*\.": "",
    r"The owner can run `byheart confirm [^`]*`\.": "",
    r"\S+ (would share it|raises it|keeps one personal)\.": "",
    r"Add --project NAME, or --global if .*": "Name its project, or leave that empty.",
    r"Send `Authorization: .*": "Sign in with a live token. Your admin can make one.",
    r"A write that has an Idempotency-Key .*": "",
    r"To enforce it(: byheart|, revise it) (?s:.*)": "Edit it to see the suggested check.",
    r"`byheart enforce [^`]*` asks about it\.": "Edit it to see that check.",
    r"Correct it with `byheart revise [^`]*`": "Edit it",
    r"If the name is wrong: `byheart revise .*": "If the name is wrong, edit its project.",
    r": `byheart revise --help`": "",
    r"`byheart rules` says whether it is withheld\. .*": "A trigger or a pin gets it shown.",
    r"`byheart why` tries": "Preview tries",
    r"See with `byheart why`": "See under Preview",
    r"`byheart rules` lists them": "They are under Rules",
    r"`byheart proposals` lists them": "They are in the inbox",
    r"`byheart restore [^`]*` brings": "Restore, on its page, brings",
    r"`(byheart )?undo` (brings|can reverse)": r"Undo \2",
    r"`byheart log[^`]*`": "Activity",
    r"`recall` finds": "Search finds",
    r"`byheart trust --remove` declines them\.": "",
}
_BY_FLAG = {field.flag: field for field in FIELDS.values()} | {"--overrides": FIELDS["overrides"]}
_SWITCHES = {"--global": "empty its Project", "--no-rule": "set its Kind to note"}


def reworded(advice: str) -> str:
    """Return a fix or a note with the pages' controls in place of flags, headers and commands."""
    for pattern, replacement in _REWORDINGS.items():
        advice = re.sub(pattern, replacement, advice)
    return advice.strip()


def label(field_name: str) -> str:
    """Return what the editor calls a field."""
    return field_name.replace("_", " ").capitalize()


def steps(commands: str) -> str:
    """Return a chain of `byheart retire` and `revise` in words, or "" for any other line."""
    if not commands.startswith("byheart "):
        return ""
    chain: list[list[str]] = [[]]
    for word in shlex.split(commands):
        if word == "&&":
            chain.append([])
        else:
            chain[-1].append(word)
    sentences = []
    for words in chain:
        match words:
            case ["byheart", "retire", name]:
                sentences.append(f"Retire `{name}`.")
            case ["byheart", "revise", name, *options] if changes := _changes(options):
                sentences.append(f"Edit `{name}`: {', and '.join(changes)}.")
            case _:
                return ""
    return " ".join(sentences)


def _changes(options: list[str]) -> list[str]:
    """Return what the options of `revise` change, or nothing if one of them is unknown."""
    changes = []
    values_by_field: dict[str, list[str]] = {}
    words = iter(options)
    for option in words:
        if option in _SWITCHES:
            changes.append(_SWITCHES[option])
        elif option == "--unset":
            changes.append(f"empty its {label(next(words))}")
        elif option in _BY_FLAG:
            values_by_field.setdefault(_BY_FLAG[option].name, []).append(f"`{next(words)}`")
        else:
            return []
    for name, values in values_by_field.items():
        changes.append(f"set its {label(name)} to {', '.join(values)}")
    return changes
