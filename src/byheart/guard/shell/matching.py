"""Compares a step with the commands, exceptions and literals that rules name.

A command is read broadly: the step may have more arguments than the pattern. An exception is read
strictly: the step may act on nothing that the pattern does not name.
"""

from __future__ import annotations

import os

from byheart.guard.globs import fits_glob, globs_overlap
from byheart.guard.shell.calls import Call, without_version
from byheart.guard.shell.words import Unknown, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.compiled import Pattern, Table
    from byheart.guard.shell.step import Step


def matches(pattern: Pattern, step: Step) -> bool:
    """Return whether the step runs the pattern's command, in any spelling and with any more."""
    return not step.call.asks_for_help() and _fits(pattern, step)


def exempts(pattern: Pattern, step: Step) -> bool:
    """Return whether the step is the pattern's command, and acts only on what that names."""
    if _fits(pattern, step, strict=True):
        return True
    # An exception for `sudo apt-get update` also covers the step that is `sudo` itself.
    is_its_wrapper = any(_fits(wrapper, step) for wrapper in pattern["via"])
    if not is_its_wrapper or not step.inner:
        return False
    return all(exempts(pattern, inner) for inner in step.inner)


def carries(step: Step, literal: str, table: Table) -> bool:
    """Return whether the step has this option in any spelling, this variable, or this text."""
    call = step.call
    if literal.startswith("-"):
        wanted = Call([call.program, *call.command.split(), *literal.split()], table)
        for position, word in enumerate(wanted.operands):
            flag = wanted.maybe_values.get(position, "")
            if word not in step.argv and not call.has_value(flag, word):
                return False
        return _has_flags(call, wanted.flags)
    variables = [f"{name}={value}" for name, value in step.assigns.items()]
    # Only wrappers that end in this very command count. The line given to `bash -c` also holds
    # comments and other commands.
    wrappers = [outer for outer in step.outers() if step.argv == outer.argv[-len(step.argv) :]]
    return any(literal in " ".join(variables + layer.argv) for layer in (step, *wrappers))


def _fits(pattern: Pattern, step: Step, strict: bool = False) -> bool:
    """Return whether the step meets every part of the pattern. `strict` is for an exception."""
    call = step.call
    if call.program not in pattern["programs"] or not _has_path_or_name(pattern, step, strict):
        return False
    if not _has_flags(call, pattern["flags"]):
        return False
    if any(step.assigns.get(name) != value for name, value in pattern["assigns"].items()):
        return False
    for wrapper in pattern["via"]:
        is_required = strict or wrapper["needed"]
        if is_required and not any(_fits(wrapper, outer) for outer in step.outers()):
            return False
    for source in pattern["upstream"]:
        if not any(_fits(source, earlier) for earlier in step.upstream):
            return False
    return _has_operands(pattern, step, strict)


def _has_path_or_name(pattern: Pattern, step: Step, strict: bool) -> bool:
    """Return whether the program is called by the pattern's path or name, where that matters."""
    if wanted_path := pattern["path"]:
        path = absolute(step.argv[0], step.cwd).replace(os.sep, "/")
        if wanted_path.startswith("~/"):
            return path == _absolute_from_rule(wanted_path, step)
        if isinstance(step.argv[0], Unknown) and not strict:
            return True
        return path.endswith("/" + wanted_path.lstrip("/"))
    uses_other_name = pattern["name"] not in pattern["programs"]  # As `docker-compose` does.
    if uses_other_name and (strict or pattern["bare"]):
        return step.call.name.startswith(pattern["name"])
    return True


def _has_flags(call: Call, flags: dict[str, list[str]]) -> bool:
    for flag, values in flags.items():
        if not values and not call.is_on(flag):
            return False
        if not all(call.has_value(flag, value) for value in values):
            return False
    return True


def _has_operands(pattern: Pattern, step: Step, strict: bool) -> bool:
    """Return whether the step has the pattern's subcommand and operands."""
    call = step.call
    wanted_words = pattern["loose"]
    if call.is_git_push and pattern["ordered"] == ["push"] and wanted_words:
        return _is_push_to(wanted_words, step, strict)
    for command in call.commands():
        positions = _positions_after(pattern["ordered"], command.split(), step)
        if positions is None:
            continue
        # What a rule has as an operand may be the value of an option that the table lacks.
        unlisted_values = call.values(*(flag for flag in call.flags if flag not in call.options))
        if strict and wanted_words and (positions or not unlisted_values):
            return _covers_all_operands(wanted_words, positions, step)
        words = [call.operands[position] for position in positions] + unlisted_values
        return all(
            any(_is_operand(wanted, word, step) for word in words) for wanted in wanted_words
        )
    return False


def _is_push_to(wanted: list[str], step: Step, strict: bool) -> bool:
    """Return whether a push goes to this remote and these branches, named or not."""
    from byheart.guard.shell.pushes import Push, written_destination

    push = Push(step)
    remote, *refspecs = wanted
    if not fits_glob(push.remote, remote):
        if refspecs:
            return False
        refspecs = [remote]  # `git push main` can only mean the branch.
    globs = [written_destination(refspec) for refspec in refspecs]
    if strict and refspecs:
        others = [push.destination(typed) for typed in push.refspecs if typed not in refspecs]
        return all(name and any(fits_glob(name, glob) for glob in globs) for name in others)
    return all(
        refspec in step.call.operands
        or any(globs_overlap(name, glob) for name in push.destinations())
        for refspec, glob in zip(refspecs, globs, strict=True)
    )


def _positions_after(ordered: list[str], command: list[str], step: Step) -> list[int] | None:
    """Return the positions of the operands after these words, or None if they do not come first."""
    if command[: len(ordered)] != ordered[: len(command)]:
        return None
    expected = ordered[len(command) :]
    positions = []
    for position, word in enumerate(step.call.operands):
        if expected and _is_operand(expected[0], word, step):
            expected = expected[1:]
        elif expected and position not in step.call.maybe_values:
            return None
        else:
            positions.append(position)
    return None if expected else positions


def _is_operand(wanted: str, word: str, step: Step) -> bool:
    """Return whether an operand is the one wanted, as a word, a path, a package or a git ref."""
    if wanted == word:
        return True
    call = step.call
    may_be_package = word[:1].isalnum() or word[:1] == "@"
    if may_be_package and (call.is_listed("lists") or call.is_listed("runs")):
        word = without_version(word)
    synonym = call.tool.get("words", {}).get(word.partition("/")[0])
    if wanted in (word, synonym):
        return True
    if not word or "\0" in word:
        return False
    path = absolute(word, step.cwd)
    wanted_path = _absolute_from_rule(wanted, step)
    # `rm -rf *` and `rm -rf /*` name what is typed, not whatever a star can stand for.
    if "*" in wanted and wanted.strip("*/.~"):
        return fits_glob(word, wanted) or fits_glob(path, wanted_path)
    return path == wanted_path


def _absolute_from_rule(wanted: str, step: Step) -> str:
    """Return a path that a rule names, seen from the step's folder and with `~` expanded."""
    if step.home and (wanted == "~" or wanted.startswith("~/")):
        wanted = step.home + wanted[1:]
    return absolute(wanted, step.cwd)


# Exceptions


def _covers_all_operands(allowed: list[str], positions: list[int], step: Step) -> bool:
    """Return whether an exception's operands cover all of the step's, at these positions."""
    call = step.call
    if not call.tool:
        positions = [at for at in positions if at not in call.maybe_values] or positions
    operands = [call.operands[position] for position in positions]
    if call.is_listed("leads") or call.is_listed("passes"):
        # The first operand is unlike the rest, as the remote of `git push` is.
        if not operands or not _is_operand(allowed[0], operands[0], step):
            return False
        allowed, operands = allowed[1:], operands[1:]
        if not allowed:
            return True
    may_get_more = step.dynamic and any(outer.program == "xargs" for outer in step.outers())
    if not operands or may_get_more:
        return False
    return all(any(_covers(wanted, word, step) for wanted in allowed) for word in operands)


def _covers(allowed: str, word: str, step: Step) -> bool:
    """Return whether an operand is the one that an exception allows, or a path inside it."""
    if isinstance(word, Unknown):
        return allowed == word
    path = absolute(word, step.cwd)
    allowed_path = _absolute_from_rule(allowed, step)
    if path.startswith(allowed_path + os.sep):
        return True
    if ".." in word.split("/"):  # As typed, `/tmp/../etc` would fit `/tmp/*`.
        return fits_glob(path, allowed_path)
    return _is_operand(allowed, word, step)
