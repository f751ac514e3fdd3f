"""Decides whether a rule's `except_commands` cover a step.

An exception is read strictly: the step may act on nothing that the exceptions do not name, and a
relative path holds only inside the project.
"""

from __future__ import annotations

import os

from byheart.guard.globs import fits_glob
from byheart.guard.shell import matching
from byheart.guard.shell.output import TEMPORARY_NAME
from byheart.guard.shell.words import Glob, Unknown, absolute, same_kind
from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.compiled import Pattern
    from byheart.guard.shell.step import Step

_MADE_BY_MKTEMP = ("$(mktemp", "`mktemp")
_FOUND_FILE = "{}"


def exempts(
    exceptions: Sequence[Pattern], step: Step, roots: Sequence[str], named: Sequence[Pattern] = ()
) -> bool:
    """Return whether the exceptions, between them, cover all that the step acts on.

    `roots` are the project's folders. `named` are the commands that the rule is about: one that
    names a path inside an exception's still stands, as `rm -r .git` does against `rm -r .`.
    """
    matched = [pattern for pattern in named if matching.matches(pattern, step)]
    left_by_each = []
    for exception in exceptions:
        if any(_is_narrower(pattern, exception, step) for pattern in matched):
            continue
        uncovered = _uncovered_operands(exception, step, roots)
        if uncovered is not None:
            left_by_each.append(uncovered)
    if left_by_each and not set.intersection(*left_by_each):
        return True
    # An exception for `pnpm acme` also covers the step that is `acme` itself.
    if step.outer and step.outer.call.command == step.outer.call.tool.get("implicit"):
        unwrapped = [exception for exception in exceptions if not exception["via"]]
        if exempts(unwrapped, step.outer, roots, named):
            return True
    # An exception for `sudo apt-get update` also covers the step that is `sudo` itself.
    wrapped = [e for e in exceptions if any(matching.fits(wrapper, step) for wrapper in e["via"])]
    if not wrapped or not step.inner:
        return False
    return all(exempts(wrapped, inner, roots, named) for inner in step.inner)


def _is_narrower(pattern: Pattern, exception: Pattern, step: Step) -> bool:
    """Return whether the pattern names a path inside one that the exception names."""
    for word in pattern["loose"]:
        for allowed in exception["loose"]:
            path = matching.path_from_rule(word, step.cwd, step)
            allowed_path = matching.path_from_rule(allowed, step.cwd, step)
            if path != allowed_path and _is_at_or_under(path, allowed_path):
                return True
    return False


def _uncovered_operands(exception: Pattern, step: Step, roots: Sequence[str]) -> set[str] | None:
    """Return the operands that one exception leaves, or None if it is about another command."""
    call = step.call
    if not _is_its_command(exception, step, roots):
        return None
    allowed = exception["loose"]
    if matching.names_push_target(exception, step):
        return _uncovered_refspecs(allowed, step)
    positions = matching.free_positions(exception, step)
    if positions is None:
        return None
    if not allowed or (not positions and call.unlisted_values()):
        return set() if matching.has_operands(exception, step) else None
    if not call.tool:
        positions = [at for at in positions if at not in call.maybe_values] or positions
    operands = [call.operands[position] for position in positions]
    if call.is_listed("leads") or call.is_listed("passes"):
        # The first operand is unlike the rest, as the host of `ssh` is.
        if not operands or not matching.is_operand(allowed[0], operands[0], step):
            return None
        allowed, operands = allowed[1:], operands[1:]
        if not allowed:
            return set()
    operands = _with_found_files(operands, step)
    if not operands:
        return None
    return {word for word in operands if not any(_covers(a, word, step, roots) for a in allowed)}


def _is_its_command(exception: Pattern, step: Step, roots: Sequence[str]) -> bool:
    """Return whether the step has all of the exception but its operands, exactly as written."""
    call = step.call
    if not matching.fits_but_for_operands(exception, step) or _cancels_a_flag(exception, call):
        return False
    if not all(matching.is_run_under(wrapper, step) for wrapper in exception["via"]):
        return False
    if exception["path"]:
        return _is_its_program(exception["argv"][0], step, roots)
    uses_other_name = exception["name"] not in exception["programs"]
    return not uses_other_name or call.name.startswith(exception["name"])


def _cancels_a_flag(exception: Pattern, call: Call) -> bool:
    """Return whether the call undoes one of the exception's options, by the table or by `--no-`."""
    cancels = call.tool.get("cancels", {})
    for flag in exception["flags"]:
        opposites = [f"--no-{flag.lstrip('-')}", cancels.get(f"{call.command} {flag}", "")]
        if call.has(*(other for other in opposites if other not in exception["flags"])):
            return True
    return "--dry-run" in exception["flags"] and call.is_dry_run() != exception["is_dry_run"]


def _is_its_program(allowed: str, step: Step, roots: Sequence[str]) -> bool:
    """Return whether the step runs the program at the path that an exception gives."""
    typed = step.argv[0]
    if isinstance(typed, Unknown):
        return typed == allowed
    is_found_by_search = "/" not in typed and step.outer is None
    if is_found_by_search or (step.unknown_cwd and not os.path.isabs(typed)):
        return False
    path = absolute(typed, step.cwd)
    if _leaves_project(allowed):
        return any(path == matching.path_from_rule(allowed, root, step) for root in roots)
    is_in_project = any(places.inside(path, root) for root in roots)
    return is_in_project and path.endswith(os.sep + os.path.normpath(allowed))


def _uncovered_refspecs(allowed: list[str], step: Step) -> set[str] | None:
    """Return the refspecs of a push that go elsewhere than an exception's operands say."""
    from byheart.guard.shell.pushes import Push, written_destination

    push = Push(step)
    refspecs = push.refspecs_among(allowed)
    if refspecs is None:
        return None
    globs = [written_destination(refspec) for refspec in refspecs] or ["*"]
    return {
        typed
        for typed in push.refspecs
        if typed not in refspecs
        and not any(fits_glob(push.destination(typed) or "", glob) for glob in globs)
    }


def _with_found_files(operands: list[str], step: Step) -> list[str]:
    """Return the operands, with a stand-in for any that `find` or `xargs` may add."""
    outer = step.outer
    if outer and outer.program == "find" and _FOUND_FILE in operands:
        return [word for word in operands if word != _FOUND_FILE] + _found_files(outer)
    xargs = next((outer for outer in step.outers() if outer.program == "xargs"), None)
    if not (xargs and step.dynamic):
        return operands
    if [source.program for source in xargs.upstream] == ["find"]:
        return [word for word in operands if word != _FOUND_FILE] + _found_files(xargs.upstream[0])
    return [*operands, Unknown(_FOUND_FILE)]


def _found_files(find: Step) -> list[str]:
    """Return a stand-in for some file in each folder that `find` starts at."""
    starts = []
    for word in find.argv[1:]:
        if word.startswith(("-", "!", "(")):
            break
        starts.append(word)
    if not starts and find.call.has("-H", "-L", "-P"):  # The folders come after these.
        return [Unknown(_FOUND_FILE)]
    return [same_kind(start, os.path.join(".", start, _FOUND_FILE)) for start in starts or ["."]]


def _covers(allowed: str, word: str, step: Step, roots: Sequence[str]) -> bool:
    """Return whether an operand is the one that an exception allows, or a path inside it."""
    if isinstance(word, Unknown) or word.startswith("~"):  # Only `~sam` is left unexpanded.
        return _covers_unknown(allowed, word)
    if not _is_path(word, allowed, step):
        is_below = word.startswith(allowed.rstrip("/") + "/")
        return is_below or matching.is_same_name(allowed, word, step.call)
    if step.unknown_cwd and not os.path.isabs(word):
        return _covers_unknown(allowed, f"{step.unknown_cwd}/{word}")
    path = absolute(word, step.cwd)
    if allowed.startswith(_MADE_BY_MKTEMP):
        return TEMPORARY_NAME in path.split(os.sep)
    if _leaves_project(allowed):
        allowed_path = matching.path_from_rule(allowed, roots[0], step)
        is_inside = _is_at_or_under(path, allowed_path)
        return is_inside and not _only_seems_temporary(path, allowed_path, step, roots)
    if path in roots:  # `git add .` names it, and `rm -r ../shop` is not inside it.
        return os.path.normpath(allowed) == os.path.normpath(word)
    if not _is_in_project(path, word.endswith("/"), step, roots):
        return False
    return any(_is_at_or_under(path, absolute(allowed, folder)) for folder in (step.cwd, *roots))


def _only_seems_temporary(path: str, allowed: str, step: Step, roots: Sequence[str]) -> bool:
    """Return whether a temporary folder is allowed, and the path is of a home or project in it."""
    folder = allowed.rstrip("*").rstrip(os.sep)
    if folder not in step.disk.temporary_folders():
        return False
    kept = [own for own in (step.disk.home(), *roots) if places.inside(own, folder)]
    return any(_is_at_or_under(path, own) or _is_at_or_under(own, path) for own in kept)


def _is_path(word: str, allowed: str, step: Step) -> bool:
    """Return whether an operand names a file, and not a package, a pod or the like."""
    if allowed.startswith(".") or word.startswith((".", "/")) or ".." in word.split("/"):
        return True
    path = absolute(word, step.cwd)
    is_changed = path in step.deletes or any(path == write.path for write in step.writes)
    return is_changed or isinstance(word, Glob) or step.disk.lexists(path)


def _leaves_project(allowed: str) -> bool:
    return os.path.isabs(allowed) or allowed.partition("/")[0] in ("~", "..")


def _is_in_project(path: str, follows_link: bool, step: Step, roots: Sequence[str]) -> bool:
    """Return whether a path is inside the project, once the links on the way are followed."""
    disk = step.disk
    real = disk.realpath(path if follows_link else os.path.dirname(path))
    return any(_is_at_or_under(real, disk.realpath(root)) for root in roots)


def _is_at_or_under(path: str, allowed: str) -> bool:
    if path == allowed or path.startswith(allowed.rstrip(os.sep) + os.sep):
        return True
    return "*" in allowed and (fits_glob(path, allowed) or fits_glob(path, allowed + os.sep + "*"))


def _covers_unknown(allowed: str, word: str) -> bool:
    """Return whether a path such as `$TMPDIR/cache` is sure to be the one allowed, or inside it."""
    allowed, word = _without_braces(allowed), _without_braces(word)
    if allowed == word:
        return True
    start, _, rest = word.partition("/")
    rest = rest.replace("$$", "0")  # The shell's process id.
    is_rest_plain = "$" not in rest and "`" not in rest and ".." not in rest.split("/")
    has_same_start = start == allowed.partition("/")[0]
    return has_same_start and is_rest_plain and _is_at_or_under(word, allowed.rstrip("/"))


def _without_braces(word: str) -> str:
    """Return `$TMPDIR/a` for `${TMPDIR}/a` and `${TMPDIR:?}/a`, and any other word as it is."""
    if not word.startswith("${"):
        return word
    name, _, rest = word[2:].partition("}")
    return "$" + name.partition(":?")[0] + rest
