"""The shapes of the table of tools and of a compiled command.

They are plain dicts, so that `marshal` can keep them in the snapshot. A change of shape must raise
the snapshot's layout number. This module imports `typing`, so the hook's path imports it only
under `TYPE_CHECKING`.
"""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

Cues = list[list[str]]
"""Groups of words. A line can match only if it holds a word of every group."""

Option = tuple[tuple[str, ...], str]
"""The flags that one spelling stands for; then `=` if it takes a value, `?` if only an attached
one, and an empty string if none."""

CommandList = Literal[
    "wraps", "runs", "evals", "evals_each", "recurses", "passes", "leads", "lists"
]
"""The keys of a `Tool` that list subcommands."""

OptionList = Literal[
    "chdir", "lines", "unless", "starts", "encloses", "inputs", "outputs", "script_first"
]
"""The keys of a `Tool` that list options."""

PatternList = Literal["reads", "edits", "removes"]
"""The keys of a `Tool` that list compiled commands."""


class Pattern(TypedDict):
    """A command that a rule names, as `patterns.compile_pattern` makes it."""

    argv: list[str]
    """The arguments as written, without any wrapper."""
    programs: list[str]
    """The programs that match, by their names in the table. Only `x | sh` has several."""
    name: str
    """The name that the program was written with: `pip3`."""
    path: str
    """What the program's path must end with, if it was written with a folder."""
    bare: bool
    """Whether it is a program alone, with no arguments."""
    is_help: bool
    is_dry_run: bool
    ordered: list[str]
    """The subcommand and the operands that must follow it in this order."""
    loose: list[str]
    """The operands that may stand anywhere after those."""
    flags: dict[str, list[str]]
    """The options that must be given, each with the values that it must have."""
    assigns: dict[str, str]
    """The variables that must be in the program's environment."""
    via: list[Pattern]
    """The wrappers that it was written under, outermost first."""
    upstream: list[Pattern]
    """The commands that must be piped into it."""
    cues: Cues
    """What a matching line must hold. The first group is the names of the program."""
    needed: NotRequired[bool]
    """For a wrapper in `via`: whether a match requires it. An exception always does."""


class Tool(TypedDict, total=False):
    """One program's entry in the table. It is empty for a program that the table lacks.

    The keys are those of `tools.toml`, which docs/reference/shell.md explains. Those with a note
    here have been added or reshaped. In lists of subcommands, an empty string is the tool itself.
    """

    options: dict[str, Option]
    """The tool's own options, under each of their spellings."""
    commands: dict[str, dict[str, Option]]
    """Every subcommand, with its options and those of the subcommands above it."""
    aliases: dict[str, str]
    default: str
    implicit: str
    like: str
    words: dict[str, str]
    """Each operand that has synonyms, with the first of them."""
    marks: dict[str, str]
    means: dict[str, dict[str, str]]
    """By subcommand and then by option, the other subcommand that the two amount to."""
    cancels: dict[str, str]
    defaults: dict[str, str]
    channels: list[str]
    dashless: bool
    help_last: bool
    single_dash: bool
    abbreviates: bool
    after_dashes: bool
    skip: int

    wraps: list[str]
    runs: list[str]
    evals: list[str]
    evals_each: list[str]
    recurses: list[str]
    passes: list[str]
    leads: list[str]
    lists: list[str]
    """The subcommands that take their operands in any order."""

    chdir: list[str]
    lines: list[str]
    unless: list[str]
    starts: list[str]
    encloses: list[str]
    inputs: list[str]
    outputs: list[str]
    script_first: list[str]

    reads: list[Pattern]
    edits: list[Pattern]
    removes: list[Pattern]


class CueTable(TypedDict):
    """The small part of a `Table` that says whether a line is worth parsing."""

    cues: dict[str, bytes]
    """By a word that names a program, a dict from a moment or `change` to a list of `Cues`."""


class Table(CueTable):
    """All that is known of tools, as `table.load_table` makes it.

    Each entry is marshalled on its own, so that a hook unpacks only those that a line names.
    """

    names: dict[str, str]
    """Each name that starts a tool, with the tool and any subcommand: `uv tool run` for `uvx`."""
    tools: dict[str, bytes]
    """By program, its `Tool`."""
    moments: dict[str, bytes]
    """By program, a list of pairs: a moment, and a `Pattern` that amounts to it."""
