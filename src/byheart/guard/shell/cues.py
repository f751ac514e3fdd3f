"""Cheap tests that say whether a shell line is worth parsing.

A cue is a word that a line must hold in order to match. Each `could_` test may say yes in vain,
but never says no where parsing would find something. This module is imported for every shell
line, so it imports next to nothing.
"""

from __future__ import annotations

import marshal
import os

from byheart.guard.shell import PROGRAM_SUFFIXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from byheart.guard.shell.compiled import Cues, CueTable
    from byheart.guard.shell.compiled import Pattern as Pattern
    from byheart.guard.shell.compiled import Table as Table

_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(";&|()<>{}[]$`'\"\\=,/:@+!~^#%", " "))
_DROP_QUOTES = str.maketrans("", "", "'\"\\")
_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_LETTERS_TO_A = str.maketrans(dict.fromkeys(_LETTERS, "a"))
_JOINING_SHAPES = ("a$", "}$", ")$", "}a", ")a", 'a"a', 'a"$', "a'a", '}"a', ')"a', "a+=")
"""How a `$` part looks where it is joined to other text, once every letter is an `a`."""
_VERSION_CHARACTERS = "0123456789."
_HARMLESS_REDIRECTS = (">/dev/null", "> /dev/null", "2>&1", ">&2")
_WORDS_LEFT_OUT = "\0"
"""The word that stands for those which a limit kept from being expanded."""
_INTERPRETERS = (
    *("python", "py", "pypy", "uv", "node", "nodejs", "bun", "deno", "tsx", "ts-node"),
    *("ruby", "perl", "php"),
)
_CHANGING_CALLS = (
    *("open", "rite", "append", "unlink", "rm", "remove", "delete", "rename", "move"),
    *("replace", "mv", "copy", "cp", "trunc", "touch", "put_", "to_", "File", "Dir"),
)
"""Every call by which a program in the line changes a file has one of these in its name."""
_FOLDER_CHANGING_WORDS = frozenset(
    {"cd", "pushd", "popd", "Set-Location", "-C", "chdir", "cwd", "dir", "directory"}
    | {"prefix", "work-tree", "workdir", "project"}
)


def words(line: str) -> set[str]:
    """Return every word that the line could come to hold, in each form that a cue may have."""
    line_words = _split(line)
    if _may_build_words(line):
        line_words |= _split(" ".join(_expanded_words(line)))
    return line_words


def _split(line: str) -> set[str]:
    """Return the line's words, with and without its quotes and escapes, and their short forms."""
    line_words = set(line.translate(_PUNCTUATION_TO_SPACE).split())
    if "\\" in line:
        line = line.replace("\\\n", "")
        unescaped = line.replace("\\n", " ").replace("\\t", " ")
        line_words.update(unescaped.translate(_PUNCTUATION_TO_SPACE).split())
    line_words.update(line.translate(_DROP_QUOTES).translate(_PUNCTUATION_TO_SPACE).split())
    for word in tuple(line_words):
        if word[0] == "-":
            name = word.lstrip("-")
            line_words.add(name)
            if word[:2] != "--" or len(name) == 1:
                # It may be a bundle of short options, and a value may be attached to one.
                line_words.update("-" + letter for letter in set(name))
                line_words.update(name[start:] for start in range(1, min(len(name), 4)))
        elif word.lower().endswith(PROGRAM_SUFFIXES):
            line_words.update((word[:-4], word[:-4].rstrip(_VERSION_CHARACTERS)))
        elif word[-1] in _VERSION_CHARACTERS:
            line_words.add(word.rstrip(_VERSION_CHARACTERS))
    # These may stand for an option, as in `git push origin +main`, or make a glob.
    line_words.update(mark for mark in "+:*?[" if mark in line)
    return line_words


def _may_build_words(line: str) -> bool:
    """Return whether a word may be made of pieces, as in `--{force,tags}` or `${tool}x`."""
    if "$" not in line and "{" not in line:
        return False
    shape = line.translate(_LETTERS_TO_A)
    joins_braces = ("a{" in shape or "}a" in shape) and ("," in line or ".." in line)
    joins_dollar = "$" in line and any(joint in shape for joint in _JOINING_SHAPES)
    return joins_braces or joins_dollar or "$'" in line


def _expanded_words(line: str) -> list[str]:
    """Return the line's arguments and files once it is expanded, with no table and no disk."""
    from byheart.guard.shell.interpreter import read_line
    from byheart.machine.no_disk import NoDisk

    class TildeForHome(NoDisk):
        def home(self) -> str:
            return "~"  # A real folder's name would add words that the line does not hold.

    no_tools: Table = {"names": {}, "tools": {}, "moments": {}, "cues": {}}
    expanded = []
    for step in read_line(line, os.devnull, no_tools, TildeForHome()):
        expanded += [*step.argv, *step.reads, *(write.path for write in step.writes)]
        if step.gaps:
            expanded.append(_WORDS_LEFT_OUT)
    return expanded


def programs(pattern: Pattern) -> Collection[str]:
    """Return the names of the pattern's program. A matching line holds one of them."""
    return pattern["cues"][0]


def telling_words(pattern: Pattern) -> Collection[str]:
    """Return words of which a matching line holds one, and few other lines do.

    They are the spellings of its subcommand or first operand, or else of its program.
    """
    program, *others = pattern["cues"]
    if others and not any(word.startswith("-") for word in others[0]):
        return others[0]
    return program


def could_match(pattern: Pattern, words: set[str]) -> bool:
    """Return whether a line with these words could run the pattern's command."""
    return _has_all_cues(pattern["cues"], words)


def could_be_moment(moment: str, words: set[str], table: CueTable) -> bool:
    """Return whether a line with these words could amount to the moment."""
    if _could_run_any(moment, words, table):
        return True
    if moment not in ("credentials", "configure"):
        return False
    if not words.isdisjoint("*?["):  # A glob may name any file.
        return True
    from byheart.guard.path_moments import moments_of_name

    return any(moment in moments_of_name(word) for word in words)


def could_change_files(line: str, words: set[str], table: CueTable) -> bool:
    """Return whether the line could write or delete a file."""
    if ">" in line:
        line += " "
        for harmless in _HARMLESS_REDIRECTS:
            for end in " ;|&)\n":
                line = line.replace(harmless + end, " ")
    if ">" in line or _WORDS_LEFT_OUT in words or _could_run_any("change", words, table):
        return True
    return not words.isdisjoint(_INTERPRETERS) and any(name in line for name in _CHANGING_CALLS)


def could_move(words: set[str]) -> bool:
    """Return whether some command could run in another folder than the line starts in."""
    return not words.isdisjoint(_FOLDER_CHANGING_WORDS) or words >= {"sudo", "-D"}


def _has_all_cues(cues: Cues, words: set[str]) -> bool:
    return not any(words.isdisjoint(group) for group in cues)


def _could_run_any(topic: str, words: set[str], table: CueTable) -> bool:
    """Return whether the words could be a command of this moment, or of the topic `change`."""
    for name in words.intersection(table["cues"]):
        for cues in marshal.loads(table["cues"][name]).get(topic, ()):
            if _has_all_cues(cues, words):
                return True
    return False
