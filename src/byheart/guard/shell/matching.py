"""Compares a step with the commands and literals that rules name.

A command is read broadly: the step may have more arguments than the pattern. `exceptions` builds
its stricter reading from the same parts.
"""

from __future__ import annotations

import os

from byheart.guard.globs import fits_glob, globs_overlap
from byheart.guard.shell.calls import Call, is_shell_script, without_version
from byheart.guard.shell.words import Glob, Unknown, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.compiled import Pattern, Table
    from byheart.guard.shell.step import Step

_SIGNS_OF_DRY_RUN = ("dry", "$@", "$*", "${@")


def matches(pattern: Pattern, step: Step) -> bool:
    """Return whether the step runs the pattern's command, in any spelling and with any more.

    Help and a dry run do nothing, so they match only a pattern that names them.
    """
    call = step.call
    if call.program not in pattern["programs"]:
        return False
    if call.asks_for_help() and not pattern["is_help"]:
        return False
    if call.is_dry_run() and not pattern["is_dry_run"] and not _ignores_dry_run(step):
        return False
    return fits(pattern, step)


def _ignores_dry_run(step: Step) -> bool:
    """Return whether the step is a shell script that neither knows `--dry-run` nor passes it on.

    Other programs refuse an option that they lack, but such a script goes on and does its work.
    """
    if step.call.tool or not ("/" in step.argv[0] or step.outer):
        return False
    path = step.disk.realpath(absolute(step.argv[0], step.cwd))
    text = step.disk.read_text(path, os.path.dirname(path)) or ""
    if not text or not (is_shell_script(text) or path.endswith(".sh")):
        return False
    return not any(sign in text.lower() for sign in _SIGNS_OF_DRY_RUN)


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


def fits(pattern: Pattern, step: Step) -> bool:
    """Return whether the step meets every part of the pattern."""
    if not fits_but_for_operands(pattern, step) or not _has_path_or_name(pattern, step):
        return False
    return has_operands(pattern, step)


def fits_but_for_operands(pattern: Pattern, step: Step) -> bool:
    """Return whether the step has the pattern's program, options, variables, wrappers and pipe."""
    call = step.call
    if call.program not in pattern["programs"] or not _has_flags(call, pattern["flags"]):
        return False
    if not all(_has_variable(step, name, value) for name, value in pattern["assigns"].items()):
        return False
    for wrapper in pattern["via"]:
        if wrapper["needed"] and not is_run_under(wrapper, step):
            return False
    for source in pattern["upstream"]:
        if not any(fits(source, earlier) for earlier in step.upstream):
            return False
    return True


def is_run_under(wrapper: Pattern, step: Step) -> bool:
    """Return whether one of the wrappers around the step is this one."""
    return any(fits(wrapper, outer) for outer in step.outers())


def _has_path_or_name(pattern: Pattern, step: Step) -> bool:
    """Return whether the program is called by the pattern's path or name, where that matters."""
    if wanted_path := pattern["path"]:
        path = absolute(step.argv[0], step.cwd).replace(os.sep, "/")
        if wanted_path.startswith("~/"):
            return path == path_from_rule(wanted_path, step.cwd, step)
        return isinstance(step.argv[0], Unknown) or path.endswith("/" + wanted_path.lstrip("/"))
    uses_other_name = pattern["name"] not in pattern["programs"]  # As `docker-compose` does.
    if uses_other_name and pattern["bare"]:
        return step.call.name.startswith(pattern["name"])
    return True


def _has_flags(call: Call, flags: dict[str, list[str]]) -> bool:
    for flag, values in flags.items():
        if not values and not call.is_on(flag):
            return False
        if not all(call.has_value(flag, value) for value in values):
            return False
    return True


def _has_variable(step: Step, name: str, wanted: str) -> bool:
    """Return whether the line gives the step this variable. `*` stands for any text."""
    value = step.assigns.get(name)
    return value == wanted or bool(value and "*" in wanted and fits_glob(value, wanted))


def has_operands(pattern: Pattern, step: Step) -> bool:
    """Return whether the step has the pattern's subcommand and operands."""
    call = step.call
    if names_push_target(pattern, step):
        return _is_push_to(pattern["loose"], step)
    positions = free_positions(pattern, step)
    if positions is None:
        return False
    wanted_words = pattern["loose"]
    words = [call.operands[position] for position in positions]
    words += call.unlisted_values() + call.command.split()[len(pattern["ordered"]) :]
    if wanted_words and call.program == "ssh":
        host, *wanted_words = wanted_words
        if not _is_host(host, call):
            return False
    return all(any(is_operand(wanted, word, step) for word in words) for wanted in wanted_words)


def _is_host(wanted: str, ssh: Call) -> bool:
    """Return whether `ssh` goes to this host. Its other operands are a command for that machine."""
    target = ssh.operands[0].removeprefix("ssh://") if ssh.operands else ""
    host = target.rpartition("@")[2].partition(":")[0]
    return fits_glob(target, wanted) or fits_glob(host, wanted)


def names_push_target(pattern: Pattern, step: Step) -> bool:
    """Return whether both are a `git push`, and the pattern says where to."""
    return step.call.is_git_push and pattern["ordered"] == ["push"] and bool(pattern["loose"])


def _is_push_to(operands: list[str], step: Step) -> bool:
    """Return whether a push goes to the remote and each branch that a rule's operands name."""
    from byheart.guard.shell.pushes import Push, written_destination

    push = Push(step)
    refspecs = push.refspecs_among(operands)
    if refspecs is None:
        return False
    for refspec in refspecs:
        wanted = written_destination(refspec)
        is_reached = any(globs_overlap(name, wanted) for name in push.destinations())
        if not is_reached and refspec not in step.call.operands:
            return False
    return True


def free_positions(pattern: Pattern, step: Step) -> list[int] | None:
    """Return the positions of the operands that follow the pattern's subcommand.

    Return None if the step is not that subcommand.
    """
    for command in step.call.commands():
        positions = _positions_after(pattern["ordered"], command.split(), step)
        if positions is not None:
            return positions
    return None


def _positions_after(ordered: list[str], command: list[str], step: Step) -> list[int] | None:
    """Return the positions of the operands after these words, or None if they do not come first."""
    if command[: len(ordered)] != ordered[: len(command)]:
        return None
    expected = ordered[len(command) :]
    positions = []
    for position, word in enumerate(step.call.operands):
        if expected and is_operand(expected[0], word, step):
            expected = expected[1:]
        elif expected and position not in step.call.maybe_values:
            return None
        else:
            positions.append(position)
    return None if expected else positions


def is_operand(wanted: str, word: str, step: Step) -> bool:
    """Return whether an operand is the one wanted, as a name or as a path.

    A relative path in a rule is seen from the step's folder, and from the root of its checkout.
    """
    if is_same_name(wanted, word, step.call):
        return True
    if not word or "\0" in word:
        return False
    paths = [absolute(word, step.cwd)]
    if isinstance(word, Glob) and wanted.startswith("."):  # `.*` reaches `.git`.
        paths += step.paths(word)
    folders = {step.cwd, step.checkouts.root(step.cwd) or step.cwd}
    wanted_paths = [path_from_rule(wanted, folder, step) for folder in folders]
    if is_glob(wanted):
        return any(fits_glob(path, glob) for path in paths for glob in wanted_paths)
    return any(path in wanted_paths for path in paths)


def is_same_name(wanted: str, word: str, call: Call) -> bool:
    """Return whether an operand is the word wanted, a synonym of it, or a version of a package."""
    if wanted == word:
        return True
    may_be_package = word[:1].isalnum() or word[:1] == "@"
    if may_be_package and (call.is_listed("lists") or call.is_listed("runs")):
        word = without_version(word)
    synonym = call.tool.get("words", {}).get(word.partition("/")[0])
    return wanted in (word, synonym) or (is_glob(wanted) and fits_glob(word, wanted))


def is_glob(wanted: str) -> bool:
    """Return whether a rule's operand is a glob. `*` and `/*` name only what is typed."""
    return "*" in wanted and bool(wanted.strip("*/.~"))


def path_from_rule(wanted: str, folder: str, step: Step) -> str:
    """Return a path that a rule names, seen from a folder and with `~` expanded."""
    if step.home and (wanted == "~" or wanted.startswith("~/")):
        wanted = step.home + wanted[1:]
    return absolute(wanted, folder)
