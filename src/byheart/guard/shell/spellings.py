"""Tells the user which other spellings of a command a rule will match."""

from __future__ import annotations

import shlex

from byheart.guard.shell.calls import Call
from byheart.guard.shell.compiled import Pattern, Table
from byheart.guard.shell.pasted import takes_typed_star
from byheart.guard.shell.pattern_cues import extends, flag_spellings
from byheart.guard.shell.patterns import compile_pattern

ANY_COMMAND = "also with more arguments, by its full path, or under a wrapper such as sudo"
"""What is said of a command that has no other spellings of its own."""
_MAX_EXAMPLES = 6
_MAX_ALIASES = 2


def spellings(text: str, table: Table) -> str:
    """Return one line on what else the command matches, such as "also npm i, npm add"."""
    pattern = compile_pattern(text, table)
    call = Call(pattern["argv"], table)
    if not call.tool and not pattern["bare"]:
        return (
            f"{call.program} is not in the tool table, so this matches these words under any"
            " wrapper, path or order of options, but not an alias of a subcommand or another name"
            f" for an option; add those under [shell.tools.{_toml_key(call.program)}]"
        )
    if "*" in pattern["loose"] and takes_typed_star(call):
        return "only with `*` as it is typed; leave that out to match any files"
    if implied := _implied_by_git(call, pattern):
        return implied
    wrappers = pattern["via"]
    if wrappers and all(wrapper["needed"] for wrapper in wrappers):
        return f"only under {wrappers[-1]['name']}, with any more arguments"
    examples = _examples(call, pattern, table)
    if wrappers:
        examples[0] += " by itself or under any runner"
    if pattern["upstream"] and len(pattern["programs"]) > 1:
        examples.insert(0, "piped to any other shell")
    typed_words = set(call.argv)
    examples = [line for line in dict.fromkeys(examples) if set(line.split()) - typed_words]
    if examples:
        return "also " + ", ".join(examples[:_MAX_EXAMPLES])
    return ANY_COMMAND


def _implied_by_git(call: Call, pattern: Pattern) -> str:
    """Return what a git command matches that does not spell it out, or an empty string."""
    if call.program != "git" or pattern["via"]:
        return ""
    if call.command == "checkout" and list(pattern["flags"]) == ["--"]:
        return "also any checkout that overwrites files, such as git checkout main FILE"
    if call.command == "restore" and list(pattern["flags"]) == ["--worktree"]:
        return "also git restore FILE, but not with --staged alone"
    if call.is_git_push and pattern["loose"] and not pattern["flags"]:
        return "also a push that goes there without saying so, such as a bare git push"
    return ""


def _examples(call: Call, pattern: Pattern, table: Table) -> list[str]:
    """Return the command with each form of its options, and then with each other start."""
    subcommand = call.command.split()
    ordered_operands = pattern["ordered"][len(subcommand) :]

    def example(start: str, options: list[str]) -> str:
        return " ".join([*start.split(), *ordered_operands, *options, *pattern["loose"]])

    usual_start = " ".join([call.program, *subcommand])
    aliases = call.tool.get("aliases", {})
    own_aliases = [alias for alias, command in aliases.items() if command == call.command]
    other_starts = [f"{call.program} {alias}" for alias in own_aliases[:_MAX_ALIASES]]
    is_about_one_name = pattern["bare"] and call.name != call.program
    if not is_about_one_name:
        for name, meaning in table["names"].items():
            # PowerShell's names, which have capitals, take other options.
            if extends(usual_start, meaning) and name != call.program and name.islower():
                other_starts.append(name + usual_start.removeprefix(meaning))
    forms = _option_forms(call, pattern)
    with_other_options = [example(usual_start, options) for options in forms]
    return with_other_options + [example(start, forms[0]) for start in other_starts]


def _option_forms(call: Call, pattern: Pattern) -> list[list[str]]:
    """Return the pattern's options by their first names, and then by their second.

    A lone option is also given by its third.
    """
    choices = []
    for flag, values in pattern["flags"].items():
        if flag == "--force" and call.is_git_push and call.has("--mirror"):
            continue  # `--mirror` implies it.
        names = [name for name in flag_spellings(call, flag) if not _is_several_flags(call, name)]
        if call.tool.get("single_dash"):
            names = ["-" + name.lstrip("-") for name in names]
        choices.append([" ".join([name, *map(shlex.quote, values)]) for name in names or [flag]])
    count = 3 if len(choices) == 1 else 2
    return [[names[min(index, len(names) - 1)] for names in choices] for index in range(count)]


def _is_several_flags(call: Call, spelling: str) -> bool:
    """Return whether one spelling stands for several flags, as `git branch -D` does."""
    flags, _ = call.options.get(spelling, ((), ""))
    return len(flags) > 1


def _toml_key(name: str) -> str:
    return name if name.replace("-", "_").isidentifier() else f'"{name}"'
