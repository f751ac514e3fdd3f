"""Try a rule on its examples, by the evaluator that the hook uses.

An example is a command line, or a text of the kind that the rule judges: a file's text, a commit
message, a path or a tool's name.
"""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from byheart.guard import text_sources
from byheart.guard.action import Action, FileAccess, Write
from byheart.guard.checks import load_check
from byheart.guard.compiling import assemble
from byheart.guard.effects import Effects
from byheart.guard.empty_workspace import STAND_IN_ROOT, EmptyWorkspace
from byheart.guard.evaluate import judge
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.snapshot import Snapshot
from byheart.guard.texts import apply_write
from byheart.guard.workspace import EDITED, Activity
from byheart.machine import places
from byheart.machine.settings import Settings
from byheart.model.brains import PERSONAL
from byheart.model.scope import Situation

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_SQL_VERBS = ("select", "truncate", "set", "alter", "drop", "delete", "update")
"""Words that open a statement, though some also name a program."""


@dataclass(frozen=True)
class Outcome:
    """What a rule does with one example."""

    read_as: str
    """What the example was taken for, such as `a command line`."""
    may_stop: bool
    """Whether it is stopped, if the files that it writes are new or if they are not."""
    always_stops: bool
    """Whether it is stopped either way."""


class _ExampleWorkspace(EmptyWorkspace):
    """A project in which one file of the rule's has just been edited."""

    def __init__(self, rule: Rule, writes_make_files: bool) -> None:
        super().__init__(lambda: [Activity(EDITED, _file_in_scope(rule), "")])
        self._writes_make_files = writes_make_files
        texts = (load_check(name).example_file(rule.checks[name]) for name in rule.action_checks)
        self._old_text = "".join(texts)

    def is_new(self, file: FileAccess) -> bool:
        write = file.write
        if write is None or write.rewrite or write.edits:
            return False
        return self._writes_make_files

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        return apply_write(file.write, "" if self.is_new(file) else self._old_text)

    def home(self) -> str:
        return places.home()  # An example may spell `~` in full.


class Trial:
    """One rule, as if it held here and on the branch that is checked out."""

    def __init__(self, rule: Rule, table: Table) -> None:
        self._rule = rule.but(
            conditions={}, overrides=(), brain=PERSONAL, enabled=True, checked_by=["hook"]
        )
        self._table = table
        settings = Settings({"brain": f"{STAND_IN_ROOT}-brain", "values": {}})
        self._book = Rulebook(settings, {None: Snapshot(assemble([self._rule]) | {"table": table})})
        branch = rule.branches[0].replace("*", "x") if rule.branches else "a-branch"
        self._situation = Situation(branch=branch)

    def outcome(self, example: str) -> Outcome:
        """Return what the rule does with an example, taken as the action that it is."""
        line = Action("Bash", STAND_IN_ROOT, command=example)
        readings = [("a command line", line)]
        if not self._is_command_line(line):
            for name in self._rule.action_checks:
                check = load_check(name)
                if check.stops_example(self._rule, self._rule.checks[name], example):
                    return Outcome("a file's text or path", may_stop=True, always_stops=True)
            readings = [*self._other_readings(example), *readings]
        outcomes = []
        for read_as, action in readings:
            stops = [self._stops(action, makes_files) for makes_files in (False, True)]
            outcomes.append(Outcome(read_as, any(stops), all(stops)))
        return max(outcomes, key=lambda outcome: (outcome.always_stops, outcome.may_stop))

    def stops_command(self, line: str) -> bool:
        """Return whether a shell line is stopped, in which no file is taken to be new."""
        return self._stops(Action("Bash", STAND_IN_ROOT, command=line), writes_make_files=False)

    def stops_text(self, text: str) -> bool:
        """Return whether writing a new file with this text, in the rule's `paths`, is stopped."""
        write = Write(_file_in_scope(self._rule), content=text)
        return self._stops(Action("Write", STAND_IN_ROOT, writes=[write]), writes_make_files=True)

    def _effects(self, action: Action, writes_make_files: bool = False) -> Effects:
        workspace = _ExampleWorkspace(self._rule, writes_make_files)
        return Effects(self._book, workspace, action, self._situation)

    def _stops(self, action: Action, writes_make_files: bool) -> bool:
        effects = self._effects(action, writes_make_files)
        verdict = judge(self._book, effects)
        return bool(verdict.breaches or verdict.pauses) or self._deletes_watched_folder(effects)

    def _deletes_watched_folder(self, effects: Effects) -> bool:
        """Return whether a folder above a protected path goes. There is no disk to look in it."""
        watches = self._rule.watches
        if not watches.get("deletes"):
            return False
        folders = tuple(f"{file.name}/" for file in effects.files if file.how == "delete")
        return any(glob["start"].startswith(folders) for glob in watches.get("changed_paths", ()))

    def _is_command_line(self, line: Action) -> bool:
        """Return whether an example is plainly a command, and no text that starts like one."""
        rule = self._rule
        effects = self._effects(line)
        effects.read_line()
        if any(self._book.case(rule, effects).triggering_runs()):
            return True
        first_word = "".join((line.command or "").split()[:1])
        if not (effects.runs and first_word in self._table["names"]):
            return False
        if effects.changes_files and (first_word not in _SQL_VERBS or not rule.text_of):
            return True
        if first_word in _SQL_VERBS or (rule.paths and rule.watches.get("contents")):
            return False  # A rule for `*.sh` or `*.md` may well be about the text of a command.
        call = effects.runs[0].step.call
        is_carrier = first_word in ("git", "gh", "glab")
        has_quotes = bool(rule.text_of) and bool(re.search(r"""\s["']""", line.command or ""))
        return bool(call.flags or is_carrier or has_quotes or (call.command and not rule.text_of))

    def _other_readings(self, example: str) -> Iterator[tuple[str, Action]]:
        """Yield each action that an example which is no command line could stand for."""
        rule, root = self._rule, STAND_IN_ROOT
        for source in rule.text_of:
            if action := _carrying(rule, source, example):
                yield text_sources.NOUNS[source], action
        if rule.watches.get("contents"):
            write = Write(_file_in_scope(rule), content=example)
            yield "the text of a file", Action("Write", root, writes=[write])
        name = example.strip()
        if rule.text_of or "\n" in name:
            return
        if rule.watches.get("tools") or rule.tools:
            yield "the name of a tool", _tool_call(name, {})
        if name.startswith("~/"):
            path = os.path.join(places.home(), name[2:])
        else:
            path = os.path.normpath(os.path.join(root, name))
        yield "a path", Action("Write", root, writes=[Write(path)])
        yield "a path", Action("Delete", root, deletes=[path], reads=[path])


def _carrying(rule: Rule, source: str, text: str) -> Action | None:
    """Return an action that carries a text as one of the values of `text_of`, but for `files`."""
    if source == "tool" and rule.tools:
        return _tool_call(rule.tools[0].replace("*", "x"), _as_arguments(text))
    if source == "command" and rule.commands:
        line = f"{rule.commands[0]['written']} {shlex.quote(text)}"
    elif source == "commit":
        line = shlex.join(["git", "commit", "-m", text])
    elif source == "pull_request":
        title, _, body = text.partition("\n")
        line = shlex.join(["gh", "pr", "create", "--title", title, "--body", body.strip()])
    elif source == "branch":
        line = shlex.join(["git", "switch", "--create", text.strip()])
    else:
        return None
    return Action("Bash", STAND_IN_ROOT, command=line)


def _as_arguments(text: str) -> dict[str, object]:
    """Return a tool's arguments: a JSON object as it is, and any other text as the only one."""
    try:
        return dict(json.loads(text)) if text.lstrip().startswith("{") else {"text": text}
    except (ValueError, RecursionError):
        return {"text": text}


def _tool_call(name: str, arguments: dict[str, object]) -> Action:
    server, _, tool = name.removeprefix("mcp__").partition("__")
    mcp = (server, tool or "x") if name.startswith("mcp__") else None
    return Action(name, STAND_IN_ROOT, mcp=mcp, arguments=arguments)


def _file_in_scope(rule: Rule) -> str:
    """Return the path of a made-up file that is in the rule's `paths`, if it has any."""
    segments = list(rule.paths[0]["segments"]) if rule.paths else ["**"]
    if segments[-1] == "**" and "." not in "".join(segments[-2:-1]):
        segments.append("*")
    names = [re.sub(r"\[(\w)[^\]]*\]", r"\1", segment) for segment in segments if segment != "**"]
    path = "/".join(names).replace("*", "example").replace("?", "x")
    if path.startswith("~/"):
        return os.path.join(places.home(), path[2:])
    return os.path.join(STAND_IN_ROOT, path)
