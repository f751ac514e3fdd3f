"""Compiles the commands that rules name, and says which spellings they match."""

from __future__ import annotations

import os
import posixpath
import shlex
from typing import TYPE_CHECKING

from byheart.guard.shell import cues, syntax
from byheart.guard.shell.calls import Call
from byheart.guard.shell.expansion import Expander, Scope
from byheart.guard.shell.parser import parse
from byheart.guard.shell.step import SHELLS, Step
from byheart.guard.shell.wrappers import started_by
from byheart.machine.disk import NoDisk
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Pattern, Table

MOMENTS = (
    *("commit", "push", "publish", "deploy", "delete", "install", "credentials", "configure"),
    *("send", "spend", "prod_data"),
)
_MAX_LENGTH = 1_000
_MOST_SHOWN = 6


def compile_pattern(text: str, table: Table) -> Pattern:
    """A command such as `git push --force`, or a pipeline such as `curl | sh`, ready to match."""
    *sources, pattern = [_layered(*stage, table) for stage in _stages(text)]
    if sources and pattern["programs"][0] in SHELLS:
        pattern["programs"] = [*sorted(SHELLS), "eval", "source"]
        pattern["cues"][0] = [*pattern["programs"], "."]
    pattern["upstream"] = sources
    pattern["cues"] += [cue for source in sources for cue in source["cues"]]
    return pattern


def spellings(text: str, table: Table) -> str:
    """One line on the other spellings that a command's pattern matches."""
    pattern = compile_pattern(text, table)
    call = Call(pattern["argv"], table)
    if not call.tool and not pattern["bare"]:
        return (
            f"{call.program} is not in the tool table, so this matches these words under any"
            " wrapper, path or order of options, but not an alias of a subcommand or another name"
            f" for an option; add those under [shell.tools.{_toml_key(call.program)}]"
        )
    command = call.command.split()
    after = pattern["ordered"][len(command) :]
    forms = _flag_forms(call, pattern)

    def written(start: str, flags: list[str]) -> str:
        return " ".join([*start.split(), *after, *flags, *pattern["loose"]])

    start = " ".join([call.program, *command])
    aliases = call.tool.get("aliases", {})
    starts = [f"{call.program} {alias}" for alias in aliases if aliases[alias] == call.command][:2]
    if not (pattern["bare"] and call.name != call.program):
        starts += [
            name + start.removeprefix(meaning)
            for name, meaning in table["names"].items()
            # PowerShell's names, with their capitals, take other options.
            if _extends(start, meaning) and name != call.program and name.islower()
        ]
    others = [written(start, flags) for flags in forms]
    others += [written(each, forms[0]) for each in starts]
    if pattern["via"] and all(layer["needed"] for layer in pattern["via"]):
        return f"only under {pattern['via'][-1]['name']}, with any more arguments"
    if any(not layer["needed"] for layer in pattern["via"]):
        others[0] += " by itself or under any runner"
    if pattern["upstream"] and len(pattern["programs"]) > 1:
        others.insert(0, "piped to any other shell")
    others = [each for each in dict.fromkeys(others) if set(each.split()) - {*call.argv}]
    if others:
        return "also " + ", ".join(others[:_MOST_SHOWN])
    return "also with more arguments, by its full path, or under a wrapper such as sudo"


def _flag_forms(call: Call, pattern: Pattern) -> list[list[str]]:
    """The pattern's options in their long, short and marked forms."""
    choices = []
    for flag, values in pattern["flags"].items():
        names = [
            name for name in _flag_names(call, flag) if len(call.options.get(name, ((), ""))[0]) < 2
        ]
        if call.tool.get("single_dash"):
            names = ["-" + name.lstrip("-") for name in names]
        choices.append([" ".join([name, *map(shlex.quote, values)]) for name in names or [flag]])
    count = 3 if len(choices) == 1 else 2
    return [[names[min(at, len(names) - 1)] for names in choices] for at in range(count)]


def _toml_key(name: str) -> str:
    return name if name.replace("-", "_").isidentifier() else f'"{name}"'


def _refusal(text: str, cause: str, fix: str) -> Refusal:
    shown = text if len(text) < 80 else text[:77] + "..."
    return Refusal("bad_command", f"{shown!r} is not a command to match: {cause}.", fix)


def _stages(text: str) -> list[tuple[list[str], dict[str, str]]]:
    """The arguments and variable prefixes of each command in the pipeline."""
    example = "Write it as you would type it, such as `git push --force`."
    if len(text) > _MAX_LENGTH:
        raise _refusal(text, f"it is longer than {_MAX_LENGTH:,} characters", example)
    try:
        tree = parse(text)
    except syntax.Unparsed:
        raise _refusal(text, "a shell could not read it", example) from None
    if not text.strip() or (isinstance(tree, syntax.Series) and not tree.items):
        raise _refusal(text, "it is empty", example)
    words, scope = Expander(lambda part, scope: None), Scope("", "~")
    stages = []
    for node in tree.stages if isinstance(tree, syntax.Pipeline) else [tree]:
        if not isinstance(node, syntax.Command):
            fix = "Give each command as a value of its own."
            raise _refusal(text, "it is more than one command", fix)
        if node.redirects:
            fix = "Leave the redirection out. To protect a file, use read_only."
            raise _refusal(text, "it has a redirection or a <placeholder>", fix)
        argv = [str(field) for word in node.words for field in words.fields(word, scope)]
        if not argv or not _names_program(argv[0]):
            raise _refusal(text, "it does not start with the name of a program", example)
        if len(argv) > 1 and argv[-1] == "...":
            argv.pop()
        values = {
            each.name: " ".join(words.text(value, scope) for value in each.values)
            for each in node.assignments
        }
        stages.append((argv, {name: str(value) for name, value in values.items()}))
    return stages


def _names_program(word: str) -> bool:
    name = word.rpartition("/")[2]
    plain = all(char.isalnum() or char in "._-+@" for char in name)
    return plain and name[:1] != "-" and any(char.isalnum() for char in name)


def _layered(argv: list[str], assigns: dict[str, str], table: Table) -> Pattern:
    """Compile the innermost command, and keep the wrappers around it as conditions."""
    call, outers = Call(argv, table), []
    while len(started := started_by(Step(call, os.devnull, NoDisk(), {}), None)) == 1:
        inner = started[0]
        if inner.line is not None or call.program == "find" or not _names_program(inner.argv[0]):
            break
        inner_call = Call([str(word) for word in inner.argv], table)
        # `pnpm build` names a script, and `pnpm prisma migrate` a tool.
        if call.command == call.tool.get("implicit") and "commands" not in inner_call.tool:
            break
        outers.append(call)
        call, assigns = inner_call, assigns | inner.assigns
    pattern = _single(call, table)
    pattern["assigns"] = assigns
    for outer in outers:
        own = outer.argv[: len(outer.argv) - len(outer.rest)] or outer.argv[:1]
        layer = _single(Call(own, table), table)
        layer["bare"] = False
        layer["flags"].pop("--", None)
        # `sudo rm` is about sudo and `npx tsc` about npx, but `npx prisma migrate reset` is
        # about the reset, and `bash deploy.sh` about the script, however they are started.
        runner = not outer.is_listed("wraps") and outer.program != "xargs"
        about_inner = not pattern["bare"] or ("." in call.name and not outer.has("-m"))
        layer["needed"] = not (runner and about_inner) and not (outer.program == "env" and assigns)
        pattern["via"].append(layer)
        pattern["cues"] += layer["cues"] if layer["needed"] else []
    return pattern


def _single(call: Call, table: Table) -> Pattern:
    flags = {flag: [str(value) for value in values] for flag, values in call.flags.items()}
    if call.operands:
        flags.pop("--", None)
    synonyms = call.tool.get("words", {})
    operands = [synonyms.get(word, str(word)) for word in call.operands]
    in_order = 0
    if not call.is_listed("lists"):
        while in_order < len(operands) and _is_plain(operands[in_order]):
            if in_order in call.doubtful:
                break
            in_order += 1
    path = posixpath.normpath(call.argv[0])
    while path.startswith("../"):
        path = path[3:]
    pattern: Pattern = {
        "argv": [str(word) for word in call.argv],
        "programs": [call.program],
        "name": call.name,
        "path": path if "/" in path and "node_modules/" not in path and path[0] != "@" else "",
        "bare": len(call.argv) == 1,
        "ordered": call.command.split() + operands[:in_order],
        "loose": operands[in_order:],
        "flags": flags,
        "assigns": {},
        "via": [],
        "upstream": [],
    }
    pattern["cues"] = _cues(pattern, call, table)
    return pattern


def _is_plain(word: str) -> bool:
    return word[:1].isalpha() and all(char.isalnum() or char in "-_:" for char in word)


def _flag_names(call: Call, flag: str) -> list[str]:
    names = [name for name, (flags, _) in call.options.items() if flag in flags]
    marks = call.tool.get("marks", {})
    prefix = call.command + " "
    return (names or [flag]) + [
        mark[-1] + "REF" for mark in marks if marks[mark] == flag and mark[:-1] == prefix
    ]


def _cues(pattern: Pattern, call: Call, table: Table) -> list[list[str]]:
    """Groups of words, the program's names first. A matching line has one of each group."""
    near = (entry for entry in table["names"].items() if call.program in entry[1])
    names = [name for name, meaning in near if _extends(meaning, call.program)]
    groups = [[_cue(name) for name in names or [call.program]]]
    tool = call.tool
    if call.command and call.command not in (tool.get("default"), tool.get("implicit")):
        aliases = tool["aliases"]
        ways = [call.command]
        ways += [alias for alias, command in aliases.items() if _extends(command, call.command)]
        for meant in tool.get("means", {}).values():
            ways += [_flag_cue(flag) for flag in meant if _extends(meant[flag], call.command)]
        brought = [
            name
            for name in names
            if _extends(table["names"][name], f"{call.program} {call.command}")
        ]
        groups.append([_cue(way.split()[-1]) for way in ways + brought])
    synonyms = tool.get("words", {})
    for word in pattern["ordered"][len(call.command.split()) :] + pattern["loose"]:
        if _is_plain(word):
            groups.append([_cue(word), *(each for each in synonyms if synonyms[each] == word)])
    for flag in pattern["flags"]:
        if flag != "--":
            names = _flag_names(call, flag)
            groups.append([*map(_flag_cue, names), *_abbreviations(call, names)])
    first, *others = groups
    return [sorted(set(group)) for group in [first, *(each for each in others if all(each))]]


def _abbreviations(call: Call, names: list[str]) -> list[str]:
    starts = [name[:end] for name in names for end in range(len("--") + 1, len(name))]
    return [start for start in starts if call.in_full(start) in names]


def _extends(command: str, start: str) -> bool:
    return f"{command} ".startswith(start + " ")


def _cue(word: str) -> str:
    """The longest piece that `cues.words` makes of a word."""
    return max(sorted(cues.words(word)), key=len, default="")


def _flag_cue(name: str) -> str:
    if name[0] != "-":
        return name[0]
    return name if len(name) == 2 and name[1].isalnum() else _cue(name.lstrip("-"))
