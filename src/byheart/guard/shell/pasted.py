"""Repair a rule's command that was pasted from a document, or from another tool's permissions."""

from __future__ import annotations

from byheart.guard.shell.calls import Call
from byheart.guard.shell.compiled import Table
from byheart.guard.shell.words import Glob

_STRAIGHT_QUOTES = str.maketrans("“”„‘’", '"""\'\'')
_TYPOGRAPHIC_DASHES = "‐‑‒–—−"
_LONGEST_SURE_BUNDLE = 3
_FILE_COMMANDS = frozenset(
    {"rm", "rmdir", "rimraf", "shred", "trash", "mv", "cp", "chmod", "chown"}
    | {"git add", "git rm", "git checkout", "git restore", "git clean"}
)
"""Commands that people do type with a lone `*`, for every file in the folder."""


def with_straight_quotes(text: str) -> str:
    """Return text with plain quotes in place of curly ones, if it quotes with no others."""
    has_opening_quote = any(mark in text for mark in "“„‘")
    has_plain_quotes = '"' in text or "'" in text
    return text.translate(_STRAIGHT_QUOTES) if has_opening_quote and not has_plain_quotes else text


def with_plain_dashes(call: Call) -> list[str]:
    """Return the call's arguments with one or two hyphens in place of an en dash or the like."""
    argv = []
    for word in call.argv:
        option = word.lstrip("-" + _TYPOGRAPHIC_DASHES)
        dashes = word.removesuffix(option) if option else word
        if dashes.strip("-"):
            is_long = len(dashes) > 1 or _is_long_option(option.partition("=")[0], call)
            word = ("--" if is_long else "-") + option
        argv.append(word)
    return argv


def _is_long_option(name: str, call: Call) -> bool:
    if not name or f"--{name}" in call.options:
        return True
    is_bundle = all(f"-{letter}" in call.options for letter in name)
    return len(name) > _LONGEST_SURE_BUNDLE and not is_bundle


def is_wildcard(word: str, call: Call) -> bool:
    """Return whether an operand is a `*` that stands for any arguments, as in `npm install *`."""
    return isinstance(word, Glob) and word == "*" and not takes_typed_star(call)


def takes_typed_star(call: Call) -> bool:
    """Return whether a lone `*` after this command means the shell's own, as in `rm -rf *`."""
    return f"{call.program} {call.command}".rstrip() in _FILE_COMMANDS


def without_final_wildcard(call: Call, table: Table) -> list[str]:
    """Return the arguments less a last `*` or `:*`, since any command may have more arguments."""
    *start, last = call.argv
    if start and last.endswith(":*"):
        # `npm install:*` is a prefix, but `npm run test:*` is a glob of scripts.
        shorter = Call([*start, last.removesuffix(":*")], table)
        if not shorter.operands and not shorter.command.startswith("run "):
            return shorter.argv
    if call.operands and is_wildcard(call.operands[-1], call):
        position = max(at for at, word in enumerate(call.argv) if word == "*")
        return call.argv[:position] + call.argv[position + 1 :]
    return call.argv
