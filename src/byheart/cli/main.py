"""The table of verbs, and the one place where errors become messages."""

from __future__ import annotations

import importlib
import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise

import click

from byheart import __version__
from byheart.cli.command import DONE, FAILED, REFUSED, Run, harmless, print_json, shared_options
from byheart.model.refusal import ByheartError, Refusal

JOBS = {
    "Start": {
        "demo": "demo",
        "init": "start",
        "setup": "setup",
        "project": "start",
        "trust": "trust",
        "config": "start",
        "status": "health",
        "doctor": "health",
    },
    "Write": {
        "remember": "write",
        "shelve": "write",
        "revise": "write",
        "retire": "write",
        "restore": "write",
        "exclude": "write",
        "undo": "write",
        "purge": "purge",
        "checkin": "checkin",
    },
    "Read": {
        "recall": "read",
        "open": "read",
        "rules": "rules",
        "log": "read",
        "history": "history",
        "resume": "history",
    },
    "Enforce": {
        "recipes": "recipes",
        "enforce": "enforce",
        "why": "rules",
        "check": "check",
        "replay": "replay",
        "allow": "rules",
        "hook": "serve",
    },
    "Bring in, send out": {
        "link": "link",
        "import": "transfer",
        "export": "transfer",
        "adopt": "adopt",
        "sync": "sync",
        "reindex": "link",
    },
    "Tend": {
        "learn": "learn",
        "consolidate": "consolidate",
        "proposals": "proposals",
        "confirm": "proposals",
        "reject": "proposals",
        "lint": "lint",
        "ui": "ui",
    },
    "Serve": {
        "mcp": "serve",
        "serve": "serve",
        "login": "login",
        "logout": "login",
        "admin": "admin",
    },
}
"""The sections of `--help`. Each maps its verbs to the modules in this package that define them."""

MODULES = {name: module for verbs in JOBS.values() for name, module in verbs.items()}
_SWITCHES = ("--always", "--standing", "--enabled")
_MEANT_BY_RULES = {
    ("add", "new", "create"): 'remember "TEXT" --rule',
    ("show", "get"): "open ID",
    ("edit", "update", "set"): "revise ID",
    ("remove", "rm", "delete"): "retire ID",
}
"""The words that people try after `rules`, and the command that does each."""


class Verbs(click.Group):
    """The group of all commands. It imports a command's module only when that is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the name of every command."""
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return a command. An unknown name is refused, with suggestions."""
        if cmd_name not in MODULES:
            if ctx.resilient_parsing:
                return None
            fix = "`byheart --help` lists the verbs."
            if similar := get_close_matches(cmd_name, MODULES):
                fix = f"Did you mean {' or '.join(similar)}? {fix}"
            raise Refusal("unknown_verb", f"There is no verb {cmd_name!r}.", fix)
        members = vars(importlib.import_module(f"byheart.cli.{MODULES[cmd_name]}")).values()
        command = next(c for c in members if isinstance(c, click.Command) and c.name == cmd_name)
        if ctx.resilient_parsing:
            from byheart.cli.completion import add_completions

            add_completions(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the list of commands for `--help`, in sections."""
        for job, verbs in JOBS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in verbs))
            with formatter.section(job):
                formatter.write_dl([(f"{c.name:<11}", c.get_short_help_str(80)) for c in commands])


@click.group(
    cls=Verbs,
    params=shared_options(),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=(
        "\b\nExamples:\n  byheart setup\n"
        '  byheart remember "Use pnpm here, not npm." --rule --forbid-command "npm install"\n'
        '  byheart why "cd web && npm i"'
    ),
)
@click.version_option(__version__, message="byheart %(version)s")
@click.option(
    "--completion",
    "shell",
    type=click.Choice(["bash", "zsh", "fish"]),
    help="Print the script that completes verbs, flags, ids and projects.",
)
@click.pass_context
def byheart(context: click.Context, brain: str | None, as_json: bool, shell: str | None) -> None:
    """Memory and rules for coding agents: say it once."""
    context.ensure_object(Run).brain = brain
    if shell:
        from byheart.cli.completion import script

        click.echo(script(context.command, shell))
    elif context.invoked_subcommand is None:
        click.echo(context.get_help())


def invoke(arguments: Sequence[str], state: Run) -> int:
    """Run a command line. Whatever is wrong with it is raised as a `ByheartError`."""
    words = _normalize_switches(arguments)
    before_separator = words[: words.index("--")] if "--" in words else words
    state.json = "--json" in before_separator
    try:
        return int(byheart.main(words, "byheart", standalone_mode=False, obj=state) or DONE)
    except click.UsageError as error:
        see_help = f"See `{error.ctx.command_path if error.ctx else 'byheart'} --help`."
        fix = f"{_advice_on_usage(error, words)} {see_help}".strip()
        raise Refusal("usage", error.format_message(), fix) from None
    except click.Abort:
        raise Refusal("stopped", "You stopped it.", "Run it again to go on.") from None
    except OSError as error:
        from byheart.machine.files import disk_failure

        raise disk_failure(error, "the brain") from error


def _advice_on_usage(error: click.UsageError, words: Sequence[str]) -> str:
    """Return what the person who typed a faulty command line most likely wants, or ''."""
    command = error.ctx.command if error.ctx else byheart
    word_after = dict(pairwise(words)).get(command.name or "", "")
    takes_words = any(isinstance(each, click.Argument) for each in command.params)
    if not takes_words and word_after in ("list", "ls"):
        return f"Leave out `{word_after}`: `byheart {command.name}` is the whole command."
    if command.name == "rules":
        for guesses, line in _MEANT_BY_RULES.items():
            if word_after in guesses:
                return f"The command for that is `byheart {line}`."
    if "extra argument" in error.message:
        return "Put a text of several words in quotes." if takes_words else "It takes only options."
    if takes_words and isinstance(error, click.NoSuchOption) and not error.possibilities:
        return "If it is text, put it last, after `--`."
    return ""


def _normalize_switches(arguments: Sequence[str]) -> list[str]:
    """Rewrite `--enabled false` as `--no-enabled`, and `--always=true` as `--always`.

    People copy these spellings from an item's front matter.
    """
    words: list[str] = []
    for argument in arguments:
        name, _, value = argument.partition("=")
        if argument.lower() in ("true", "false") and words and words[-1] in _SWITCHES:
            name, value = words.pop(), argument
        if name in _SWITCHES and value.lower() in ("true", "false"):
            argument = name if value.lower() == "true" else f"--no-{name[2:]}"
        words.append(argument)
    return words


def run(arguments: Sequence[str]) -> int:
    """Run a command line, print any error, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    state = Run()
    try:
        return invoke(arguments, state)
    except ByheartError as error:
        report(error, state)
        return REFUSED if isinstance(error, Refusal) else FAILED
    except Exception as error:
        if os.environ.get("BYHEART_DEBUG"):
            raise
        message = f"byheart has a bug: {type(error).__name__}: {error}."
        report(ByheartError("bug", message, "Report it, with what BYHEART_DEBUG=1 prints."), state)
        return FAILED


def report(error: ByheartError, state: Run) -> None:
    """Print an error and its fix, as JSON or as text."""
    if state.json:
        print_json({"error": error.as_json()})
        return
    refused = isinstance(error, Refusal)
    problems: Sequence[ByheartError] = error.problems if isinstance(error, Refusal) else [error]
    label = click.style("Refused:" if refused else "Failed:", fg="red", bold=True)
    for problem in problems:
        click.echo(f"{label} {harmless(problem.message)}\nFix: {harmless(problem.fix)}", err=True)
    if refused and state.writes:
        click.echo("Nothing was written.", err=True)
