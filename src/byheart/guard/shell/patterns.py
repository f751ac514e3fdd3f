"""Compiles a command that a rule names into a `Pattern`, which `matching` compares with steps."""

from __future__ import annotations

import os
import posixpath
import re

from byheart.guard.shell import pasted, syntax
from byheart.guard.shell.calls import SHELLS, Call
from byheart.guard.shell.compiled import Pattern, Table
from byheart.guard.shell.expansion import Expander
from byheart.guard.shell.parser import parse
from byheart.guard.shell.pattern_cues import cues_for, is_plain_word
from byheart.guard.shell.state import ShellState
from byheart.guard.shell.step import InnerCommand, Step
from byheart.guard.shell.wrappers import inner_commands
from byheart.machine.no_disk import NoDisk
from byheart.model.refusal import Refusal

_MAX_LENGTH = 1_000
_PLAIN_WORDS = re.compile(r"[a-z][\w-]*(?: [\w-][\w./-]*)*", re.ASCII)
_KEYWORDS = frozenset(
    "case coproc do done elif else esac fi for function if in select then time until while".split()
)
_ONE_EACH = "Give each command as a value of its own."
_WRITE_AS_TYPED = "Write it as you would type it, such as `git push --force`."


def compile_pattern(text: str, table: Table) -> Pattern:
    """Compile a command such as `git push --force`, or a pipeline such as `curl | sh`.

    Raises a `Refusal` for text that is neither.
    """
    stages = [_compile_with_wrappers(argv, assigns, table) for argv, assigns in _read_stages(text)]
    *sources, pattern = stages
    if sources and pattern["programs"][0] in SHELLS:  # Piping to one shell is piping to any.
        pattern["programs"] = [*sorted(SHELLS), "eval", "source"]
        pattern["cues"][0] = [*pattern["programs"], "."]
    pattern["upstream"] = sources
    for source in sources:
        pattern["cues"] += source["cues"]
    return pattern


def _read_stages(text: str) -> list[tuple[list[str], dict[str, str]]]:
    """Return the arguments and the variables of each command in the pipeline."""
    if len(text) > _MAX_LENGTH:
        raise _refusal(text, f"it is longer than {_MAX_LENGTH:,} characters")
    words = text.split()
    if _PLAIN_WORDS.fullmatch(text) and words[0] not in _KEYWORDS and _names_program(words[0]):
        return [(words, {})]  # As the parser would read it, in far less time.
    try:
        tree = parse(pasted.with_straight_quotes(text))
    except syntax.Unparsed:
        raise _refusal(text, "a shell could not read it") from None
    if not text.strip() or (isinstance(tree, syntax.Series) and not tree.items):
        raise _refusal(text, "it is empty")
    expander = Expander(substitute=lambda part, state: None)
    state = ShellState(cwd="", home="~")
    stages = []
    for node in tree.stages if isinstance(tree, syntax.Pipeline) else [tree]:
        if not isinstance(node, syntax.Command):
            raise _refusal(text, "it is more than one command", _ONE_EACH)
        if node.redirects:
            fix = "Leave the redirection out. To protect a file, use read_only."
            raise _refusal(text, "it has a redirection or a <placeholder>", fix)
        argv = expander.arguments(node.words, state)
        if not argv or not _names_program(argv[0]):
            raise _refusal(text, "it does not start with the name of a program")
        if any(word.endswith(",") and " " not in word for word in argv[:-1]):
            raise _refusal(text, "it is a list of commands", _ONE_EACH)
        if any(map(_is_option_with_star, argv)):
            raise _refusal(text, "an option cannot have a `*`", "Name each option in full.")
        if len(argv) > 1 and argv[-1] in ("...", "…"):
            argv.pop()
        assigns = {}
        for assignment in node.assignments:
            values = [expander.text(value, state) for value in assignment.values]
            assigns[assignment.name] = " ".join(_unmarked(values))
        stages.append((argv, assigns))
    return stages


def _refusal(text: str, cause: str, fix: str = _WRITE_AS_TYPED) -> Refusal:
    shown = text if len(text) < 80 else text[:77] + "..."
    return Refusal("bad_command", f"{shown!r} is not a command to match: {cause}.", fix)


def _unmarked(words: list[str]) -> list[str]:
    """Return the words as plain strings, since `marshal` cannot keep a subclass."""
    return [str(word) for word in words]


def _is_option_with_star(word: str) -> bool:
    return word.startswith("--") and "*" in word.removesuffix(":*").partition("=")[0]


def _names_program(word: str) -> bool:
    name = word.rpartition("/")[2]
    is_plain = all(char.isalnum() or char in "._-+@" for char in name)
    return is_plain and name[:1] != "-" and any(char.isalnum() for char in name)


def _compile_with_wrappers(argv: list[str], assigns: dict[str, str], table: Table) -> Pattern:
    """Compile the innermost command, and keep the wrappers around it as conditions."""
    call = _repaired_call(argv, table)
    wrappers = []
    while inner := _wrapped_command(call, table):
        wrappers.append(call)
        call = _repaired_call(inner.argv, table)
        assigns = assigns | inner.assigns
    pattern = _compile_call(Call(pasted.without_final_wildcard(call, table), table), table)
    pattern["assigns"] = {name: str(value) for name, value in assigns.items()}
    for wrapper in wrappers:
        own_words = wrapper.argv[: len(wrapper.argv) - len(wrapper.rest)] or wrapper.argv[:1]
        condition = _compile_call(Call(own_words, table), table)
        condition["bare"] = False
        condition["flags"].pop("--", None)
        condition["needed"] = _is_needed(wrapper, pattern)
        pattern["via"].append(condition)
        if condition["needed"]:
            pattern["cues"] += condition["cues"]
    return pattern


def _repaired_call(argv: list[str], table: Table) -> Call:
    """Return the call with plain dashes in its own options. A wrapped command's are left."""
    call = Call(argv, table)
    repaired = pasted.with_plain_dashes(call)
    if repaired == argv:
        return call
    own_count = len(argv) - len(call.rest) if _wrapped_command(call, table) else len(argv)
    return Call(repaired[:own_count] + argv[own_count:], table)


def _wrapped_command(call: Call, table: Table) -> InnerCommand | None:
    """Return the one program that the call starts, or None if the rule is about the call itself."""
    commands = inner_commands(Step(call, os.devnull, NoDisk(), {}), stdin=None)
    if len(commands) != 1 or call.program == "find":
        return None
    inner = commands[0]
    if inner.line is not None or not _names_program(inner.argv[0]):
        return None
    # `pnpm build` names a script, and `pnpm prisma migrate` a tool.
    is_implicit = call.command == call.tool.get("implicit")
    if is_implicit and "commands" not in Call(inner.argv, table).tool:
        return None
    return inner


def _is_needed(wrapper: Call, inner: Pattern) -> bool:
    """Return whether a step must run under this wrapper in order to match.

    `sudo rm` is about sudo and `npx tsc` about npx. But `npx prisma migrate reset` is about the
    reset, `bash deploy.sh` about the script and `env A=1 make` about the variable, however they
    are started.
    """
    if wrapper.program == "env" and inner["assigns"]:
        return False
    if wrapper.is_listed("wraps") or wrapper.program == "xargs":
        return True
    is_script = "." in inner["name"] and not wrapper.has("-m")
    return inner["bare"] and not is_script


def _compile_call(call: Call, table: Table) -> Pattern:
    """Compile one command, with no wrappers, variables or pipe."""
    flags = {str(flag): _unmarked(values) for flag, values in call.flags.items()}
    if call.operands:
        flags.pop("--", None)
    synonyms = call.tool.get("words", {})
    operands = [synonyms.get(word, word) for word in _unmarked(call.operands)]
    in_order = _count_ordered(call, operands)
    loose = operands[in_order:]
    has_wildcard = any(pasted.is_wildcard(word, call) for word in call.operands)
    if has_wildcard and not (call.is_git_push or call.program == "ssh"):  # There it is a host.
        loose = [word for word in loose if word != "*"]
    return {
        "argv": _unmarked(call.argv),
        "programs": [call.program],
        "name": call.name,
        "path": _required_path(str(call.argv[0])),
        "bare": len(call.argv) == 1,
        "is_help": call.asks_for_help(),
        "is_dry_run": call.is_dry_run(),
        "ordered": call.command.split() + operands[:in_order],
        "loose": loose,
        "flags": flags,
        "assigns": {},
        "via": [],
        "upstream": [],
        "cues": cues_for(call, operands, list(flags), table),
    }


def _count_ordered(call: Call, operands: list[str]) -> int:
    """Return how many of the first operands may be subcommands that the table does not list."""
    if call.is_listed("lists"):
        return 0
    for position, word in enumerate(operands):
        if not is_plain_word(word) or position in call.maybe_values:
            return position
    return len(operands)


def _required_path(program: str) -> str:
    """Return what a matching program's path must end with, or an empty string for any path."""
    path = posixpath.normpath(program)
    while path.startswith("../"):
        path = path.removeprefix("../")
    is_package = "node_modules/" in path or path[0] == "@"
    return path if "/" in path and not is_package else ""
