"""Take the lines of files that must not be read out of the result of a search.

A search of the whole project goes ahead, and only its result shows which files it matched in.
"""

from __future__ import annotations

import os

from byheart.clients import known
from byheart.clients.fields import absolute
from byheart.guard.action import Action
from byheart.guard.effects import Effects
from byheart.guard.evaluate import judge
from byheart.guard.workspace import DiskWorkspace
from byheart.machine import signals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from byheart.guard.rule import Rule
    from byheart.hook.call import Call
    from byheart.model.json_object import Json

_LONGEST_PATH = 1000


def cleaned_output(call: Call, action: Action, payload: Json) -> str | None:
    """Return a search's output without the lines of forbidden files, or None if it has none."""
    client = call.event.client.name
    if not known.has_part(client, "output"):
        return None
    effects = _effects(call, action)
    lines = known.output(client).read(payload).split("\n")
    effects.read_line()
    folders = {action.cwd, *action.searches, *(run.step.cwd for run in effects.runs)}
    judged_already = {file.path for file in effects.files}
    forbidden: dict[str, Rule] = {}
    for name in _names_of_matches(lines):
        paths = {absolute(name, folder) for folder in folders} - judged_already
        if rule := _rule_against_reading(call, filter(os.path.isfile, paths)):
            forbidden[name] = rule
    if not forbidden:
        return None
    from byheart.guard.wording import escape

    call.log("blocked", {rule.ref for rule in forbidden.values()}, action="a search's result")
    notes = [
        f"Matches in {escape(name)} are left out, under the rule [{escape(rule.id)}]."
        for name, rule in forbidden.items()
    ]
    return "\n".join([*_without(lines, forbidden), *notes])


def _effects(call: Call, action: Action) -> Effects:
    workspace = DiskWorkspace(call.settings.brain, call.book.projects)
    return Effects(call.book, workspace, action, call.given())


def _rule_against_reading(call: Call, paths: Iterable[str]) -> Rule | None:
    """Return a rule that would stop, or ask about, reading one of these files."""
    for path in paths:
        effects = _effects(call, Action("", call.event.cwd, reads=[path]))
        verdict = judge(call.book, effects, signals.waivers(call.settings.brain))
        for breach in verdict.breaches:
            if breach.check == "forbid_read" and breach.rule.action != "warn":
                return breach.rule
    return None


def _unlabelled(line: str) -> str:
    """Return a line without the label that Gemini CLI puts before a command's first line."""
    return line.removeprefix("Output: ")


def _names_of_matches(lines: list[str]) -> list[str]:
    """Return what may be the names of the files that matched. A bare list of names shows none."""
    names = []
    for line, next_line in zip(lines, [*lines[1:], ""], strict=True):
        if ":" in line or "\0" in line or _is_numbered(next_line):
            names.append(_file_named_in(line))
    return list(dict.fromkeys(names))


def _file_named_in(line: str) -> str:
    """Return what may be a file's name in `NAME:MATCH`, or in a heading: `NAME:`, `File: NAME`."""
    line = _unlabelled(line[:_LONGEST_PATH]).removeprefix("File: ").replace("\0", ":")
    drive, rest = os.path.splitdrive(line)
    return drive + rest.partition(":")[0]


def _without(lines: list[str], names: Iterable[str]) -> list[str]:
    """Return the lines, less the matches in these files and the context around the matches."""
    prefixes = tuple(name + separator for name in names for separator in ":-\0")
    headings = {form for name in names for form in (name, f"{name}:", f"File: {name}")}
    kept = []
    is_under_heading = False
    for line in lines:
        text = _unlabelled(line)
        is_under_heading = text in headings or (is_under_heading and _is_numbered(text))
        if not (is_under_heading or text.startswith(prefixes)):
            kept.append(line)
    return kept


def _is_numbered(line: str) -> bool:
    """Return whether a line starts as those under a heading do: `3:`, `L3:`, `  Line 3:`, `--`."""
    return line == "--" or line.strip().removeprefix("Line ").removeprefix("L")[:1].isdigit()
