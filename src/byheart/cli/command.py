"""What every command is built from: the `verb` decorator, shared options and printing."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Literal

import click

from byheart.model.json_object import Json

if TYPE_CHECKING:
    from byheart.core.caller import LocalCaller

Asks = str | Callable[[Json], str | Literal[False] | None] | None
"""Why a command needs the owner's approval, or a function that works that out from its options."""

DONE, FINDING, REFUSED, FAILED = 0, 1, 2, 3
_LEFT_RAW_BY_JSON = "\x7f-\x9f\u202d\u202e"
"""The second range of control characters, and the two that override the direction of text."""
_CONTROL = re.compile(f"[\x00-\x08\x0b-\x1f\ud800-\udfff{_LEFT_RAW_BY_JSON}]")


@dataclass
class Run:
    """The state of one run of the command line."""

    brain: str | None = None
    json: bool = False
    rehearsing: bool = False
    """Whether to stop before any effect, and only report whether the owner must approve."""
    verb: str = ""
    writes: bool = False

    @cached_property
    def caller(self) -> LocalCaller:
        """The caller that commands act as."""
        from byheart.core.caller import LocalCaller

        return LocalCaller(self.brain, rehearsing=self.rehearsing)

    def reload(self) -> None:
        """Make `caller` afresh when it is next used, so that it sees new settings and brains."""
        del self.caller

    @property
    def is_interactive(self) -> bool:
        """Whether a person is at a terminal and can be asked questions."""
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()


@dataclass(frozen=True)
class Output:
    """A command's result, how to print it as text, and the exit status."""

    result: Any
    """A dict, or a dataclass whose fields are the JSON keys."""
    lines: Callable[[Json], Iterable[str]]
    """Turns the result, as JSON, into lines for a person to read."""
    status: int = DONE


def verb(
    *examples: str, name: str | None = None, writes: bool = False, asks: Asks = None
) -> Callable[[Callable[..., Output | None]], click.Command]:
    """Turn a function that takes the `Run` and its options into a click command.

    When an agent types a command, the hook first rehearses it to see whether the owner must
    approve. A command marked `writes` changes things only through the write path, so it is run up
    to the write. Any other command is not run in a rehearsal: `asks` gives the reason why it needs
    approval, if it does.
    """

    def decorate(function: Callable[..., Output | None]) -> click.Command:
        @wraps(function)
        def invoke(brain: str | None, as_json: bool, **options: Any) -> int:
            context = click.get_current_context()
            run = context.ensure_object(Run)
            run.brain = brain or run.brain
            run.json = as_json or run.json
            run.verb = context.info_name or ""
            run.writes = writes
            if run.rehearsing:
                from byheart.core.write import Rehearsed

                approval_reason = asks(options) if callable(asks) else asks
                if approval_reason or not writes:
                    raise Rehearsed([approval_reason] if approval_reason else [])
            if options.get("project") and not writes:
                _warn_of_mistyped_project(run.caller, options["project"])
            output = function(run, **options)
            return show(run, output) if output else DONE

        epilog = "\b\nExamples:\n" + "\n".join(f"  byheart {example}" for example in examples)
        command = click.command(name, epilog=epilog if examples else None)(invoke)
        command.params += shared_options()
        return command

    return decorate


def _warn_of_mistyped_project(caller: LocalCaller, name: str) -> None:
    """Warn if `name` looks like a misspelt project, since a read would just come back empty."""
    from byheart.model.scope import GLOBAL, slug
    from byheart.model.values import did_you_mean

    known = {GLOBAL, slug(caller.project or GLOBAL), *caller.book.projects.names()}
    known.update(project for folder in caller.stores for project in folder.projects())
    if slug(name) not in known and (question := did_you_mean(slug(name), known)):
        caller.remarks += (f"byheart knows no project {name!r}. {question.strip()}",)


def shared_options() -> list[click.Parameter]:
    """Return `--brain` and `--json`, which every command takes."""
    return [
        click.Option(["--brain"], metavar="PATH", help="Use this personal brain."),
        click.Option(["--json", "as_json"], is_flag=True, help="Answer in JSON."),
    ]


def show(run: Run, output: Output) -> int:
    """Print a command's output and warnings, as JSON or as text. Return the exit status."""
    from byheart.core.results import as_json

    data = as_json(output.result)
    if "warnings" not in data:
        data["warnings"] = list(run.caller.warnings()) if "caller" in vars(run) else []
    if run.json:
        print_json(data)
        return output.status
    safe = harmless(data)
    for line in output.lines(safe):
        click.echo(line)
    for warning in safe["warnings"]:
        click.echo(f"{click.style('Warning:', fg='yellow')} {warning}", err=True)
    return output.status


def print_json(data: Json) -> None:
    """Print data as indented JSON, with every control character escaped."""
    text = json.dumps(data, indent=2, ensure_ascii=False, default=str)
    click.echo(re.sub(f"[{_LEFT_RAW_BY_JSON}]", lambda raw: f"\\u{ord(raw[0]):04x}", text))


def harmless(value: Any) -> Any:
    """Return a copy with control characters replaced, so that text cannot control the terminal."""
    if isinstance(value, dict):
        return {key: harmless(part) for key, part in value.items()}
    if isinstance(value, list):
        return [harmless(part) for part in value]
    return _CONTROL.sub("\ufffd", value) if isinstance(value, str) else value


def bold(text: object) -> str:
    """Return the text styled bold."""
    return click.style(str(text), bold=True)


def dim(text: object) -> str:
    """Return the text styled dim."""
    return click.style(str(text), dim=True)


def one_line(text: str) -> str:
    """Return the text with each run of whitespace replaced by one space."""
    return " ".join(text.split())


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> Iterable[str]:
    """Yield the rows as lines with aligned columns. Colour codes take up no width."""
    sizes = [[len(click.unstyle(cell)) for cell in row] for row in rows]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    for row, used in zip(rows, sizes, strict=True):
        cells = (cell + " " * (width - n) for cell, width, n in zip(row, widths, used, strict=True))
        yield (indent + "  ".join(cells)).rstrip()
