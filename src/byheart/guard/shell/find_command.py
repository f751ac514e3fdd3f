"""Works out which files `find` and `ls` select, for the sake of `-delete`, `-exec rm` and loops."""

from __future__ import annotations

import os
import sys

from byheart.guard.globs import fits_glob
from byheart.guard.shell.words import absolute, any_unknown, expand_glob, list_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

EXEC_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_CHANGING_ACTIONS = ("-delete", *EXEC_ACTIONS)
_ACTIONS = (*_CHANGING_ACTIONS, "-print", "-print0")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex")
_UNKNOWN_TESTS = (
    *("-mtime", "-mmin", "-atime", "-amin", "-ctime", "-cmin", "-newer", "-newermt", "-size"),
    *("-perm", "-user", "-group", "-uid", "-gid", "-links"),
)
"""Each takes a value, and is taken to pass whether or not it is negated."""
_ALWAYS_TRUE = ("-depth", "-xdev", "-mount", "-follow", "-a", "-and", "-daystart", "-writable")
_LS_FLAGS_FOR_NAMES_ALONE = frozenset({"-1", "-d", "-t", "-r", "--all", "--"})


def selected_paths(find: Step) -> list[str]:
    """Return the absolute paths that `find` selects: none if a test is not understood.

    One about age, size or ownership is taken to pass, and the step says so.
    """
    return [absolute(name, find.cwd) for name in _selected_names(find)]


def picks_by_name(argv: list[str]) -> bool:
    """Return whether a `find` command tests names or paths."""
    return any(word in _NAME_TESTS for word in argv)


def names_printed(step: Step) -> list[str]:
    """Return what a `find` or an `ls` prints, if it picks files by name and prints nothing else."""
    call, disk = step.call, step.disk
    if step.program == "find":
        only_prints = not any(word in _CHANGING_ACTIONS for word in step.argv)
        return _selected_names(step) if picks_by_name(step.argv) and only_prints else []
    if step.dynamic or not _LS_FLAGS_FOR_NAMES_ALONE.issuperset(call.flags):
        return []
    names = [name for word in call.operands for name in expand_glob(word, step.cwd, disk)]
    is_printed = disk.lexists if call.has("-d") else disk.isfile
    return [name for name in names if is_printed(absolute(name, step.cwd))]


def _selected_names(find: Step) -> list[str]:
    """Return the names that `find` selects, as it would print them, but shallowest first."""
    starts, expression = _starts_and_expression(find.argv)
    if any_unknown(starts + expression):
        return []
    find.guesses_selection = any(word in _UNKNOWN_TESTS for word in expression)
    try:
        return _walk(find, starts or ["."], expression)
    except (ValueError, IndexError):
        return []


def _starts_and_expression(argv: list[str]) -> tuple[list[str], list[str]]:
    """Return the folders that `find` starts at, and its expression up to the first action."""
    starts: list[str] = []
    expression: list[str] = []
    for word in argv[1:]:
        if word in _ACTIONS:
            break
        if word in ("-H", "-L", "-P"):
            continue
        if expression or not word or word[0] in "-!(":
            expression.append(word)
        else:
            starts.append(word)
    return starts, expression


def _walk(find: Step, starts: list[str], expression: list[str]) -> list[str]:
    disk = find.disk
    min_depth = _number_after("-mindepth", expression, 0)
    max_depth = _number_after("-maxdepth", expression, sys.maxsize)
    names = [name for word in starts for name in expand_glob(word, find.cwd, disk)]
    queue = [(name, 0, disk.isdir(absolute(name, find.cwd))) for name in names]
    selected = []
    for name, depth, is_folder in queue:  # The queue grows as folders are entered.
        is_selected, is_pruned = _evaluate(expression[::-1], name, is_folder)
        if is_selected and depth >= min_depth:
            selected.append(name)
        if not is_folder or is_pruned or depth >= max_depth:
            continue
        path = absolute(name, find.cwd)
        entries = list_folder(path, disk)
        subfolders = disk.subfolders(path) if entries else set()
        queue += [(os.path.join(name, entry), depth + 1, entry in subfolders) for entry in entries]
    return selected


def _number_after(option: str, expression: list[str], default: int) -> int:
    return int(expression[expression.index(option) + 1]) if option in expression else default


def _evaluate(remaining: list[str], name: str, is_folder: bool) -> tuple[bool, bool]:
    """Return whether an expression selects a file, and whether it prunes it.

    `remaining` is the expression reversed, and is used up as far as its end or a `)`. Raises
    ValueError or IndexError for one that is not understood.
    """
    earlier_passed = False  # Whether an alternative before the last `-o` passed.
    passes = True  # Whether the present alternative has passed so far.
    negated = False
    pruned = False
    while remaining:
        word = remaining.pop()
        if word == ")":
            return earlier_passed or passes, pruned
        if word in ("-o", "-or"):
            earlier_passed = earlier_passed or passes
            passes = True
        elif word in ("!", "-not"):
            negated = not negated
        elif word in ("-mindepth", "-maxdepth", "-regextype", *_UNKNOWN_TESTS):
            remaining.pop()
            negated = False
        elif word == "-prune":
            pruned = pruned or passes
        elif word not in _ALWAYS_TRUE:
            if word == "(":
                result, prunes = _evaluate(remaining, name, is_folder)
                pruned = pruned or prunes
            elif word == "-empty":  # What a rule protects is taken to have something in it.
                result = False
            else:
                result = _passes_test(word, remaining.pop(), name, is_folder)
            passes = passes and result != negated
            negated = False
    # Outside parentheses, the action belongs to the last alternative alone.
    return passes and not earlier_passed, pruned


def _passes_test(test: str, value: str, name: str, is_folder: bool) -> bool:
    if test == "-type":
        return value == ("d" if is_folder else "f")
    if test not in _NAME_TESTS:
        raise ValueError(test)
    if test in ("-regex", "-iregex"):
        return _fits_regex(name, value, ignores_case=test == "-iregex")
    text = os.path.basename(name) if test in ("-name", "-iname") else name
    if test in ("-iname", "-ipath"):
        return fits_glob(text.lower(), value.lower())
    return fits_glob(text, value)


def _fits_regex(name: str, pattern: str, ignores_case: bool) -> bool:
    """Return whether a whole name matches. Groups may be written with or without a backslash."""
    import re

    pattern = re.sub(r"\\([(|)])", r"\1", pattern)
    try:
        return re.fullmatch(pattern, name, re.I if ignores_case else 0) is not None
    except re.error as error:
        raise ValueError(pattern) from error
