"""Works out which files `grep`, `rg` and `git grep` are aimed at, and which names they print."""

from __future__ import annotations

import os

from byheart.guard.globs import brace_choices, fits_glob
from byheart.guard.shell.words import absolute, any_unknown, expand_glob, list_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.step import Step

_SWAPPED_IN_BASIC_SYNTAX = "|(){}+?"
"""A basic regular expression gives these their meaning only after a backslash."""
_CHARACTER_CLASSES = {
    "[:space:]": r"\s",
    "[:blank:]": r" \t",
    "[:digit:]": "0-9",
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:upper:]": "A-Z",
    "[:lower:]": "a-z",
}


def aimed_at(step: Step) -> list[str]:
    """Return the files that a search singles out with `--include` or `--glob`.

    A search of every file, or of all those with one extension, singles out none but a file whose
    whole name is that extension: `*.env` is aimed at `.env`, and `*.json` at no `secrets.json`.
    """
    call = step.call
    if _prints_only_names(call) or call.has("--count", "-c", "--quiet", "-q"):
        return []
    globs = [glob for glob in _file_globs(call) if not glob.startswith("!")]
    folders = [path for path in step.paths(*_targets(call)) if not step.disk.isfile(path)]
    names = [glob.replace("*", "").lstrip("/") for glob in globs]
    paths = [absolute(name, folder) for folder in folders for name in names if name]
    narrow = [glob for glob in globs if os.path.basename(glob).partition(".")[0].strip("*")]
    narrow += [glob for glob in globs if os.path.basename(glob).startswith(".")]
    if narrow:
        paths += [absolute(name, step.cwd) for name in _searched(step) if _fits_any(name, narrow)]
    return paths


def names_found(step: Step) -> list[str]:
    """Return the names that a search prints, if it prints nothing else, as with `grep -l`."""
    call = step.call
    if any_unknown(step.argv) or not _prints_only_names(call):
        return []
    if call.has("--files"):
        return list(_searched(step))
    has_match = _matcher(call)
    wants_match = not call.has("-L", "--files-without-match")
    names = []
    for name in _searched(step):
        path = absolute(name, step.cwd)
        text = step.disk.read_text(path, os.path.dirname(step.disk.realpath(path)))
        if text is not None and any(map(has_match, text.splitlines())) == wants_match:
            names.append(name)
    return names


def filtered(step: Step, names: list[str]) -> list[str]:
    """Return the names that pass through a `grep` in the middle of a pipe."""
    if _searched_operands(step.call) or step.call.has("-c", "--count"):  # It is not a filter.
        return []
    return list(filter(_matcher(step.call), names))


def _searched_operands(call: Call) -> list[str]:
    """Return the operands that are files or folders, and not the pattern."""
    has_pattern_elsewhere = call.has("--regexp", "-e", "--file", "-f", "--files")
    return call.operands if has_pattern_elsewhere else call.operands[1:]


def _targets(call: Call) -> list[str]:
    """Return what is searched: the operands, or else the working folder."""
    return _searched_operands(call) or (["."] if _is_recursive(call) else [])


def _is_recursive(call: Call) -> bool:
    return call.program != "grep" or call.has("--recursive")


def _prints_only_names(call: Call) -> bool:
    return call.has(
        "-l", "-L", "--files-with-matches", "--files-without-match", "--name-only", "--files"
    )


def _file_globs(call: Call) -> list[str]:
    """Return the globs that choose files, without braces. One that leaves some out starts `!`."""
    globs = call.values("--include", "--glob", "--iglob")
    globs += ["!" + glob for glob in call.values("--exclude", "--exclude-dir")]
    if not any("{" in glob for glob in globs):
        return globs
    try:
        return [choice for glob in globs for choice in brace_choices(glob)]
    except ValueError:  # With so many choices, it is a search of the project.
        return []


def _fits_any(name: str, globs: list[str]) -> bool:
    """Return whether a glob matches the end of a path, from the start of one of its parts."""
    return any(fits_glob(f"/{name}", "*/" + glob.removeprefix("**/").strip("/")) for glob in globs)


def _searched(step: Step) -> Iterator[str]:
    """Yield the files that a search opens, named as it would print them."""
    call, disk = step.call, step.disk
    globs = _file_globs(call)
    included = [glob for glob in globs if not glob.startswith("!")]
    excluded = [glob[1:] for glob in globs if glob.startswith("!")]
    is_visible = _visibility(step, included)
    queue = [(name, True) for word in _targets(call) for name in expand_glob(word, step.cwd, disk)]
    for name, is_operand in queue:  # The queue grows as folders are entered.
        path = absolute(name, step.cwd)
        if not is_operand and (disk.islink(path) or _fits_any(name, excluded)):
            continue
        if not disk.isdir(path):
            is_chosen = not included or _fits_any(name, included)
            if is_chosen and (is_operand or is_visible(name)):
                yield name
        elif _is_recursive(call) and os.path.basename(path) != ".git":
            queue += [(os.path.join(name, entry), False) for entry in list_folder(path, disk)]


def _visibility(step: Step, included: list[str]) -> Callable[[str], bool]:
    """Return a test of whether the search looks at a file that git may ignore, or a hidden one."""
    call = step.call
    if call.program == "grep" or call.has("-u", "--no-ignore") or included:
        return lambda name: True
    untracked = ["--others", "--exclude-standard"] if call.program == "rg" else []
    listing = step.disk.ask_git(step.cwd, "ls-files", "-z", "--cached", *untracked)
    known = None if listing is None else set(listing.split("\0"))
    skips_hidden = call.program == "rg" and not call.has("--hidden")

    def is_visible(name: str) -> bool:
        name = os.path.relpath(absolute(name, step.cwd), step.cwd)
        if skips_hidden and "/." in f"/{name}":
            return False
        return known is None or name in known

    return is_visible


def _matcher(call: Call) -> Callable[[str], bool]:
    """Return a test of whether the search selects a line. An unclear pattern selects them all."""
    import re

    patterns = call.values("--regexp", "-e") or call.operands[:1]
    if call.has("--file", "-f") or any_unknown(patterns):
        return lambda line: True
    source = "|".join(_in_python_syntax(pattern, call) for pattern in patterns)
    if call.has("-w", "--word-regexp"):
        source = rf"\b(?:{source})\b"
    try:
        expression = re.compile(source, re.I if call.has("--ignore-case", "-i") else 0)
    except (re.error, RecursionError, OverflowError):
        return lambda line: True
    wants_match = not call.has("-v", "--invert-match")
    return lambda line: bool(expression.search(line)) == wants_match


def _in_python_syntax(pattern: str, call: Call) -> str:
    """Return a fixed, basic or extended pattern as a regular expression for Python."""
    import re

    def swap_backslash(match: re.Match[str]) -> str:
        character = match[0][-1]
        if character not in _SWAPPED_IN_BASIC_SYNTAX:
            return match[0]
        return character if len(match[0]) == 2 else "\\" + character

    if call.name == "fgrep" or call.has("-F", "--fixed-strings"):
        return re.escape(pattern)
    for name, characters in _CHARACTER_CLASSES.items():
        pattern = pattern.replace(name, characters)
    pattern = pattern.replace("\\<", r"\b").replace("\\>", r"\b")
    if call.name in ("egrep", "rg") or call.has("-E", "-P", "--extended-regexp", "--perl-regexp"):
        return pattern
    return re.sub(r"\\?.", swap_backslash, pattern)
