"""Works out which files `find` and `ls` select, for the sake of `-delete`, `-exec rm` and loops."""

from __future__ import annotations

import os

from byheart.guard.globs import fits_glob
from byheart.guard.shell.step import Step, Unknown, absolute, globbed, listed

_MAX_VISITS = 5_000
_ACTIONS = ("-delete", "-exec", "-execdir", "-ok", "-okdir", "-print", "-print0")
_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-type")
_NEUTRAL = ("-depth", "-xdev", "-mount", "-follow", "-a", "-and", "-prune")


def found_by(step: Step) -> list[str]:
    """The absolute paths selected, nearest first. Empty where a test is not understood."""
    return [absolute(name, step.cwd) for name in _selected(step)]


def picks_by_name(argv: list[str]) -> bool:
    return any(word in _TESTS and word != "-type" for word in argv)


def names_printed(step: Step) -> list[str]:
    """What a `find` or an `ls` prints, where it picks files by name and prints nothing else."""
    call = step.call
    if step.program == "find":
        acts = any(word in _ACTIONS and not word.startswith("-print") for word in step.argv)
        return _selected(step) if picks_by_name(step.argv) and not acts else []
    if step.dynamic or call.flags.keys() - {"-1", "-d", "-t", "-r", "--all", "--"}:
        return []
    names = [name for word in call.operands for name in globbed(word, step.cwd, step.disk)]
    exists = step.disk.lexists if call.has("-d") else step.disk.isfile
    return [name for name in names if exists(absolute(name, step.cwd))]


def _selected(step: Step) -> list[str]:
    argv, cwd, disk = step.argv, step.cwd, step.disk
    words = [word for word in argv[1:] if word not in ("-H", "-L", "-P")]
    cut = next((at for at, word in enumerate(words) if word[:1] in "-!("), len(words))
    tests = words[cut:]
    tests = tests[: next((at for at, word in enumerate(tests) if word in _ACTIONS), len(tests))]
    if any(isinstance(word, Unknown) for word in words[:cut] + tests) or len(tests) > 100:
        return []
    waiting = [(name, 0) for word in words[:cut] or ["."] for name in globbed(word, cwd, disk)]
    found = []
    try:
        least, most = _limit(tests, "-mindepth", 0), _limit(tests, "-maxdepth", 64)
        for name, depth in waiting:
            path = absolute(name, cwd)
            folder = disk.isdir(path) and not disk.islink(path)
            selected, pruned = _judge(tests[::-1], name, folder)
            if selected and depth >= least:
                found.append(name)
            if folder and not pruned and depth < most and len(waiting) < _MAX_VISITS:
                waiting += [
                    (os.path.join(name, each), depth + 1)
                    for each in listed(path, disk)[:_MAX_VISITS]
                ]
    except (ValueError, IndexError):
        return []
    return found


def _limit(tests: list[str], option: str, default: int) -> int:
    return int(tests[tests.index(option) + 1]) if option in tests else default


def _judge(waiting: list[str], name: str, folder: bool) -> tuple[bool, bool]:
    """Whether a file is selected, and whether it is pruned. Tests are taken from the end."""
    earlier, current, negated, pruned, grouped = False, True, False, False, False
    while waiting:
        word = waiting.pop()
        if word == ")":
            grouped = True
            break
        if word in ("-o", "-or"):
            earlier, current = earlier or current, True
        elif word in ("!", "-not"):
            negated = not negated
        elif word in ("-mindepth", "-maxdepth"):
            waiting.pop()
        elif word in _NEUTRAL:
            pruned = pruned or (word == "-prune" and current)
        elif word == "(" or word in _TESTS:
            if word == "(":
                passed = _judge(waiting, name, folder)[0]
            else:
                passed = _passes(word, waiting.pop(), name, folder)
            current, negated = current and passed != negated, False
        else:
            raise ValueError(word)
    # Outside parentheses, the action belongs to the last alternative alone.
    return (earlier or current if grouped else current and not earlier), pruned


def _passes(test: str, value: str, name: str, folder: bool) -> bool:
    if test == "-type":
        return value == ("d" if folder else "f")
    text = os.path.basename(name) if test in ("-name", "-iname") else name
    return fits_glob(text.lower(), value.lower()) if test[1] == "i" else fits_glob(text, value)
