"""Lists the words that a line must hold to match a command, so that most lines need no parsing.

Every spelling that `matching` accepts must be among them, in a form that `cues.words` gives.
"""

from __future__ import annotations

from functools import lru_cache

from byheart.guard.shell import cues
from byheart.guard.shell.calls import Call
from byheart.guard.shell.compiled import Cues, Table

_IMPLIED_FLAGS = ("--", "--worktree")
"""Those that `git_commands` may add to a step, and that its line then lacks."""
_GIT_SETTING_CUES = ("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "config-env")
"""A line that gives git a setting without `-c` holds one of these."""


def cues_for(call: Call, operands: list[str], flags: list[str], table: Table) -> Cues:
    """Return a group of cues for the program, and then for each other part of the command."""
    names = []
    if call.program in table["tools"]:  # Only a tool of the table has other names.
        names = [
            name
            for name, meaning in table["names"].items()
            if call.program in meaning and extends(meaning, call.program)  # The first is quicker.
        ]
    program_group = [_cue(name) for name in names or [call.program]]
    groups = []
    may_go_unsaid = (call.tool.get("default"), call.tool.get("implicit"))
    if call.command and call.command not in may_go_unsaid:
        groups.append(_subcommand_cues(call, names, table))
    synonyms = call.tool.get("words", {})
    may_name_no_remote = call.program == "git" and call.command in ("push", "pull", "fetch")
    always_typed = [] if may_name_no_remote else operands
    for word in filter(is_plain_word, always_typed):
        groups.append([_cue(word), *(other for other in synonyms if synonyms[other] == word)])
    for flag in flags:
        if flag not in _IMPLIED_FLAGS and not call.tool.get("dashless"):
            spellings = flag_spellings(call, flag)
            groups.append([*map(_flag_cue, spellings), *_abbreviations(call, spellings)])
            if call.program == "git" and flag == "-c":
                groups[-1] += _GIT_SETTING_CUES
    # A spelling with no cue could be in any line, so its group tells nothing.
    groups = [group for group in groups if all(group)]
    return [sorted(set(group)) for group in [program_group, *groups]]


def flag_spellings(call: Call, flag: str) -> list[str]:
    """Return each way to give a flag, with `+REF` for a mark at the start of an operand."""
    spellings = [name for name, (flags, _) in call.options.items() if flag in flags] or [flag]
    for marked, meaning in call.tool.get("marks", {}).items():
        command, mark = marked[:-1], marked[-1:]
        if meaning == flag and command == call.command + " ":
            spellings.append(mark + "REF")
    return spellings


def is_plain_word(word: str) -> bool:
    """Return whether an operand looks like a name, and not like a path, a glob or a number."""
    return word[:1].isalpha() and all(char.isalnum() or char in "-_:" for char in word)


def extends(command: str, start: str) -> bool:
    """Return whether a command is `start`, or `start` and further words."""
    return f"{command} ".startswith(start + " ")


def _subcommand_cues(call: Call, program_names: list[str], table: Table) -> list[str]:
    """Return the last word of each way to give the subcommand."""
    ways = [call.command]
    for alias, command in call.tool["aliases"].items():
        if extends(command, call.command):
            ways.append(alias)
    ways += [
        above for above, meant in call.tool.get("defaults", {}).items() if meant == call.command
    ]
    for meanings in call.tool.get("means", {}).values():
        ways += [_flag_cue(flag) for flag in meanings if extends(meanings[flag], call.command)]
    whole_command = f"{call.program} {call.command}"
    ways += [name for name in program_names if extends(table["names"][name], whole_command)]
    return [_cue(way.split()[-1]) for way in ways]


def _abbreviations(call: Call, spellings: list[str]) -> list[str]:
    starts = [name[:end] for name in spellings for end in range(len("--") + 1, len(name))]
    return [start for start in starts if call.unabbreviated(start) in spellings]


@lru_cache(maxsize=1024)
def _cue(word: str) -> str:
    """Return the longest piece that `cues.words` makes of a word."""
    return max(sorted(cues.words(word)), key=len, default="")


def _flag_cue(spelling: str) -> str:
    if spelling[0] != "-":
        return spelling[0]  # A mark, as in `+REF`.
    is_short = len(spelling) == 2 and spelling[1].isalnum()
    return spelling if is_short else _cue(spelling.lstrip("-"))
