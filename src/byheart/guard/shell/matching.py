"""Compares a step with the commands that rules name."""

from __future__ import annotations

import marshal
import os

from byheart.guard.globs import fits_glob
from byheart.guard.shell.calls import Call
from byheart.guard.shell.cues import path_moments
from byheart.guard.shell.step import Unknown, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.guard.shell.cues import Pattern, Table
    from byheart.guard.shell.step import Step


def matches(pattern: Pattern, step: Step) -> bool:
    """Whether the step runs the pattern's command, in any spelling and with anything added."""
    return not asks_for_help(step.call) and _fits(pattern, step, exact=False)


def exempts(pattern: Pattern, step: Step) -> bool:
    """Whether the step is the pattern's command, and touches nothing the pattern does not name."""
    if _fits(pattern, step, exact=True):
        return True
    # An exception for `sudo apt-get update` also covers the step that is `sudo` itself.
    inner = step.inner if any(_fits(layer, step, False) for layer in pattern["via"]) else []
    return bool(inner) and all(exempts(pattern, each) for each in inner)


def asks_for_help(call: Call) -> bool:
    return "--help" in call.flags


def carries(step: Step, literal: str, table: Table) -> bool:
    """Whether the step has this option in any spelling, this variable, or this text in a word."""
    call, words = step.call, literal.split()
    if literal.startswith("-"):
        wanted = Call([call.program, *call.command.split(), *words], table)
        for at, word in enumerate(wanted.operands):
            if word not in step.argv and not call.gives(wanted.doubtful.get(at, ""), word):
                return False
        return all(_has_flag(call, flag, values) for flag, values in wanted.flags.items())
    shown = [f"{name}={value}" for name, value in step.assigns.items()]
    # A shell's own arguments hold the comments of the line it runs, and its other commands.
    layers = [each for each in _outers(step) if step.argv == each.argv[-len(step.argv) :]]
    return any(literal in " ".join(shown + each.argv) for each in (step, *layers))


def moments(step: Step, table: Table) -> set[str]:
    """The moments that the step amounts to, by its command and by the files it touches."""
    packed = table["moments"].get(step.program)
    listed = marshal.loads(packed) if packed else ()
    found = {moment for moment, pattern in listed if matches(pattern, step)}
    if "prod_data" in found and not _names_production(step):
        found.remove("prod_data")
    for path in step.reads:
        found |= path_moments(path, False)
    for write in step.writes:
        found |= path_moments(write.path, True)
    return found


def _names_production(step: Step) -> bool:
    outer = [word for each in _outers(step) for word in each.argv]
    text = " ".join([*step.argv, *step.assigns.values(), *outer])[:10_000].lower()
    names = "".join(char if char.isalpha() else " " for char in text).split()
    return not {"prod", "production", "prd", "proddb"}.isdisjoint(names)


def _outers(step: Step) -> Iterator[Step]:
    while step.outer:
        step = step.outer
        yield step


def _fits(pattern: Pattern, step: Step, exact: bool) -> bool:
    call = step.call
    if call.program not in pattern["programs"] or not _same_file(pattern, step, exact):
        return False
    if not all(_has_flag(call, flag, values) for flag, values in pattern["flags"].items()):
        return False
    if any(step.assigns.get(name) != value for name, value in pattern["assigns"].items()):
        return False
    layers = [layer for layer in pattern["via"] if exact or layer["needed"]]
    if not all(any(_fits(layer, each, False) for each in _outers(step)) for layer in layers):
        return False
    for source in pattern["upstream"]:
        if not any(_fits(source, each, False) for each in step.upstream):
            return False
    return _has_words(pattern, step, exact)


def _same_file(pattern: Pattern, step: Step, exact: bool) -> bool:
    """Hold a pattern to the folder or the name that it gave its program, where that matters."""
    if pattern["path"]:
        path = absolute(step.argv[0], step.cwd).replace(os.sep, "/")
        if pattern["path"].startswith("~/"):
            return path == _resolved(pattern["path"], step)
        unsure = isinstance(step.argv[0], Unknown) and not exact
        return unsure or path.endswith("/" + pattern["path"].lstrip("/"))
    name = pattern["name"]
    by_name = name not in pattern["programs"] and (exact or pattern["bare"])
    return not by_name or step.call.name.startswith(name)


def _has_flag(call: Call, flag: str, values: list[str]) -> bool:
    return all(call.gives(flag, value) for value in values) if values else call.is_on(flag)


def _has_words(pattern: Pattern, step: Step, exact: bool) -> bool:
    call, loose = step.call, pattern["loose"]
    for command in call.commands():
        operands = _after_ordered(pattern["ordered"], command.split(), step)
        if operands is None:
            continue
        values = call.values(*(flag for flag in call.flags if flag not in call.options))
        if exact and loose and (operands or not values):
            return _all_covered(loose, operands, step)
        words = [call.operands[at] for at in operands] + values
        return all(any(_is(wanted, word, step) for word in words) for wanted in loose)
    return False


def _after_ordered(ordered: list[str], command: list[str], step: Step) -> list[int] | None:
    """The places of the operands that are left, if the step starts with these words."""
    if command[: len(ordered)] != ordered[: len(command)]:
        return None
    call, waiting, left = step.call, ordered[len(command) :], []
    for at, word in enumerate(call.operands):
        if waiting and _is(waiting[0], word, step):
            waiting = waiting[1:]
        elif waiting and at not in call.doubtful:
            return None
        else:
            left.append(at)
    return None if waiting else left


def _all_covered(named: list[str], places: list[int], step: Step) -> bool:
    """Whether an exception that names some operands names all that the step acts on."""
    call = step.call
    operands = [call.operands[at] for at in places if call.tool or at not in call.doubtful]
    operands = operands or [call.operands[at] for at in places]
    if call.is_listed("leads") or call.is_listed("passes"):
        if not operands or not _is(named[0], operands[0], step):
            return False
        named, operands = named[1:], operands[1:]
        if not named:
            return True
    return (
        bool(operands)
        and not (step.dynamic and any(each.program == "xargs" for each in _outers(step)))
        and all(any(_covers(wanted, word, step) for wanted in named) for word in operands)
    )


def _is(wanted: str, word: str, step: Step) -> bool:
    """Whether an operand is the one wanted, as a word, a path, a package or a git ref."""
    if wanted == word:
        return True
    call = step.call
    if call.program == "git" and call.command == "push" and "://" not in word:
        word = word.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
    elif call.is_listed("lists") or call.is_listed("runs"):
        word = without_version(word) if word[:1].isalnum() or word[:1] == "@" else word
    synonyms = call.tool.get("words", {})
    if wanted in (word, synonyms.get(word.partition("/")[0])):
        return True
    if not word or "\0" in word:
        return False
    path, wanted_path = absolute(word, step.cwd), _resolved(wanted, step)
    # `rm -rf *` and `rm -rf /*` name what is typed, not whatever a star can stand for.
    if "*" in wanted and wanted.strip("*/.~"):
        return fits_glob(word, wanted) or fits_glob(path, wanted_path)
    return path == wanted_path


def _covers(wanted: str, word: str, step: Step) -> bool:
    if isinstance(word, Unknown):
        return wanted == word
    path, folder = absolute(word, step.cwd), _resolved(wanted, step)
    if ".." in word.split("/"):
        return fits_glob(path, folder) or path.startswith(folder + os.sep)
    return _is(wanted, word, step) or path.startswith(folder + os.sep)


def _resolved(wanted: str, step: Step) -> str:
    at_home = step.home and (wanted == "~" or wanted.startswith("~/"))
    return absolute(step.home + wanted[1:] if at_home else wanted, step.cwd)


def without_version(package: str) -> str:
    """`prisma` for `prisma@5`, and `django` for `django>=5`."""
    for index, char in enumerate(package[1:200], 1):
        if char in "@<>~[!" or package.startswith("==", index):
            return package[:index]
    return package
