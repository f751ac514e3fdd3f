"""Finds the commands that `find -exec`, `xargs` and `parallel` start for a list of items."""

from __future__ import annotations

from byheart.guard.shell.find_command import EXEC_ACTIONS, picks_by_name, selected_paths
from byheart.guard.shell.output import listing_output
from byheart.guard.shell.step import InnerCommand
from byheart.guard.shell.words import Unknown, same_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_TAKING_WHOLE_FOLDERS = ("rm", "rmdir", "unlink", "mv", "sed", "perl", "cat", "head", "tail")
"""For any other program, only a `find` that tests names is followed."""
_SHOWING_NO_CONTENTS = ("ls", "echo", "wc", "stat", "du", "file", "dirname", "basename", "chmod")
_MANY_ITEMS = 100
_MAX_FILLED_LENGTH = 1_000_000


def commands_for_items(step: Step, stdin: str | None) -> list[InnerCommand]:
    """Return the commands that a `find`, `xargs` or `parallel` step starts."""
    if step.program == "find":
        return _of_find(step)
    if step.program == "xargs":
        return _of_xargs(step, stdin)
    return _of_parallel(step)


def _of_find(step: Step) -> list[InnerCommand]:
    commands = []
    argv: list[str] | None = None  # The words of the `-exec` that is being read.
    for word in [*step.argv, ";"]:
        if argv is None:
            argv = [] if word in EXEC_ACTIONS else None
        elif word == ";" or (word == "+" and argv[-1:] == ["{}"]):
            if argv:
                commands += _filled_in(step, argv, "{}", _paths_from_find(step, argv))
            argv = None
        else:
            argv.append(word)
    return commands


def _paths_from_find(find: Step, argv: list[str]) -> list[str]:
    """Return the paths that `find` hands to a command, if that is worth a walk of the disk."""
    program = argv[0].rpartition("/")[2]
    # With no test of names, `find` and `grep` together are `grep -r`, which names no file.
    takes_chosen_files = picks_by_name(find.argv) and program not in _SHOWING_NO_CONTENTS
    return selected_paths(find) if program in _TAKING_WHOLE_FOLDERS or takes_chosen_files else []


def _of_xargs(step: Step, stdin: str | None) -> list[InnerCommand]:
    call = step.call
    if not call.rest:
        return []
    items = _xargs_items(step, stdin)
    if call.has("-I", "-i"):
        return _filled_in(step, call.rest, call.last_value("-I", "-i") or "{}", items)
    return [InnerCommand(call.rest + items, from_input=True)]


def _xargs_items(step: Step, stdin: str | None) -> list[str]:
    """Return the items that `xargs` reads, or none if they are not known."""
    if stdin is not None and not isinstance(stdin, Unknown):
        text = stdin.replace("\0", "\n")
        return text.splitlines() if step.call.has("-I", "-i", "-0") else text.split()
    if [source.program for source in step.upstream] == ["find"]:
        return _paths_from_find(step.upstream[0], step.call.rest)
    if step.call.rest[0] in _SHOWING_NO_CONTENTS:
        return []
    return (listing_output(step.upstream) or "").splitlines()


def _filled_in(
    step: Step, argv: list[str], placeholder: str, items: list[str]
) -> list[InnerCommand]:
    """Return the command once for each item, with the item in place of the placeholder.

    If there are many items, or none that are known, one command stands for them all.
    """
    placeholders = sum(word.count(placeholder) for word in argv)
    if sum(map(len, items)) * placeholders > _MAX_FILLED_LENGTH:
        step.gaps.append(f"{step.program} is given too much text to follow")
        items = []
    takes_all_at_once = argv[-1] == placeholder and placeholders == 1 and len(items) > _MANY_ITEMS
    if items and not takes_all_at_once:
        commands = []
        for item in items:
            words = [same_kind(word, word.replace(placeholder, item)) for word in argv]
            commands.append(InnerCommand(words, from_input=True))
        return commands
    words = []
    for word in argv:
        if items and word == placeholder:
            words += items
        else:
            words.append(Unknown(word) if placeholder in word else word)
    return [InnerCommand(words, from_input=True)]


def _of_parallel(step: Step) -> list[InnerCommand]:
    """Read `parallel TEMPLATE ::: ITEMS`. With no template, each item is a line."""
    call = step.call
    separator = call.rest.index(":::") if ":::" in call.rest else len(call.rest)
    template = " ".join(call.rest[:separator])
    items = call.rest[separator + 1 :]
    if not template:
        return [InnerCommand([], line=item) for item in items]
    if call.has("--quote"):  # The template's words are kept apart, and not read as a line.
        argv = call.rest[:separator]
        return _filled_in(step, argv if "{}" in template else [*argv, "{}"], "{}", items)
    line = template.replace("{}", '"$1"') if "{}" in template else template + ' "$1"'
    return [InnerCommand([item], line=line, from_input=True) for item in items or [Unknown("{}")]]
