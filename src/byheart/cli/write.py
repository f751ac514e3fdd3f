"""The verbs that change items."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import click

from byheart.cli import flags
from byheart.cli.command import Output, Run, bold, dim, verb
from byheart.cli.enforce import offer_check
from byheart.core import items
from byheart.core.results import Written
from byheart.jobs import writing
from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal


def written(result: Written, template: str) -> Output:
    """Return the output for one write. `template` is its headline, with `{}` for the id."""

    def lines(data: Json) -> Iterator[str]:
        headline = {"proposed": "Proposed {}", "queued": "Queued {}"}.get(data["status"], template)
        where = data["path"] if data["brain"] == "personal" else f"{data['brain']}:{data['path']}"
        details = [where, f"op {data['op']}"] if data["path"] else [f"op {data['op']}"]
        yield "  ".join([headline.format(bold(data["id"])), *map(dim, details)])
        yield from filter(None, [data["effect"], *data["notes"]])

    return Output(result, lines)


def read_text_argument(argument: str) -> str:
    """Return the argument itself, or standard input if it is `-`."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", "The input is over 1 MiB.", "Split it into chunks.")
    return decode(data).text


def with_kind(fields: Json, rule: bool | None) -> Json:
    """Return the fields with `kind` set from `--rule` or `--no-rule`, if either was given."""
    if rule is None:
        return fields
    kind = fields.get("kind", "rule" if rule else "note")
    if (kind.lower() in ("rule", "orientation")) != rule:
        flag = "--rule" if rule else "--no-rule"
        raise Refusal("wrong_kind", f"{flag} and --kind {kind} disagree.", "Keep one of them.")
    return fields | {"kind": kind}


@verb(
    'remember "The staging database is reset every Monday."',
    'remember "Use pnpm here, not npm." --rule --forbid-command "npm install"',
    'remember "Answer in British English." --rule --global --always',
    'remember --never-store "Project Falcon" --global',
    writes=True,
)
@click.argument("text", default="")
@click.option("--rule", is_flag=True, default=None, help="Make it a rule, to be obeyed.")
@click.option("--id", help="Its id, in place of a slug of the text.")
@click.option("--repo", is_flag=True, help="Keep it in this repository's .byheart/.")
@click.option("--enforce", is_flag=True, help="Add the check that a rule's words plainly call for.")
@flags.everywhere_option
@flags.field_options()
@flags.team_option
@flags.write_options
@flags.opens_option
def remember(run: Run, text: str, rule: bool | None, enforce: bool, **options: Any) -> Output:
    """Keep a lesson or a rule.

    TEXT is read from standard input if it is `-`. Flags for lists can be repeated.
    """
    fields = with_kind(flags.given_fields(options), rule or enforce or None)
    result = writing.remember(
        run.caller, read_text_argument(text), fields, enforce=enforce, **options
    )
    if result.kind == "rule" and run.is_interactive and not enforce:
        result = offer_check(run, result)
    return written(result, "Remembered {}")


@verb('shelve "The boiler was serviced in March." --shelf home', writes=True)
@click.argument("text")
@click.option("--shelf", required=True, metavar="NAME", help="The shelf to keep it on.")
@click.option("--id", help="Its id, in place of a slug of the text.")
@flags.field_options("title", "category", "tags", "realm", "created", "origin", "supersedes")
@flags.write_options
@flags.opens_option
@click.option("--team", is_flag=True, hidden=True)  # Accepted so the refusal can explain.
def shelve(run: Run, text: str, **options: Any) -> Output:
    """Keep something about your own life. Only recall finds it."""
    fields = flags.given_fields(options)
    if not fields["shelf"].strip():
        raise Refusal("invalid_shelf", "The shelf has no name.", "Name one with --shelf.")
    return written(
        items.remember(run.caller, read_text_argument(text), fields, **options), "Shelved {}"
    )


@verb(
    'revise use-pnpm "Use pnpm, never npm or yarn."',
    'revise use-pnpm --forbid-command "npm install" --forbid-command yarn',
    "revise use-pnpm --unset severity",
    "revise use-pnpm --repo",
    writes=True,
)
@click.argument("id")
@click.argument("text", required=False)
@click.option("--text", "new_text", help="The same as TEXT.")
@click.option("--rule/--no-rule", default=None, help="Turn it into a rule, or into a note.")
@click.option("--unset", multiple=True, metavar="FIELD", help="Drop this field.")
@click.option("--repo", is_flag=True, help="Move a personal item to this repository's .byheart/.")
@click.option("--version", help="Refuse if the item has changed since this version.")
@flags.everywhere_option
@flags.field_options()
@flags.team_option
@flags.write_options
@flags.opens_option
def revise(
    run: Run, id: str, text: str | None, new_text: str | None, rule: bool | None, **options: Any
) -> Output:
    """Change an item's text or fields.

    A list that is given replaces the old one. Every other byte of the file stays as it is.
    With nothing to change, --repo or --team moves a personal item there, checks and all.
    """
    fields = with_kind(flags.given_fields(options), rule)
    options["unset"] = [name.replace("-", "_") for name in options["unset"]]
    text = new_text if text is None else text
    result = writing.revise(run.caller, id, text and read_text_argument(text), fields, **options)
    has_edits = text is not None or fields or options["unset"]
    return written(result, "Revised {}" if has_edits else "Moved {}")


@verb('retire use-pnpm --reason "We moved to bun."', writes=True)
@click.argument("id")
@flags.team_option
@flags.write_options
def retire(run: Run, id: str, **options: Any) -> Output:
    """Move an item to the archive."""
    return written(items.retire(run.caller, id, **options), "Retired {}")


@verb("restore use-pnpm", writes=True)
@click.argument("id")
@flags.team_option
@flags.write_options
def restore(run: Run, id: str, **options: Any) -> Output:
    """Bring a retired item back."""
    result = items.restore(run.caller, id, **options)
    return written(writing.advised(run.caller, result), "Restored {}")


@verb("exclude ~/vault/Diary", "exclude --remove ~/vault/Diary", writes=True)
@click.argument("target", metavar="PATH")
@click.option("--remove", is_flag=True, help="Stop hiding it.")
@flags.write_options
def exclude(run: Run, target: str, **options: Any) -> Output:
    """Hide a file or folder from byheart without touching it.

    PATH is on disk or inside a brain; an item's id also works.
    """
    template = "No longer hiding {}" if options["remove"] else "Hiding {}"
    return written(items.exclude(run.caller, target, **options), template)


@verb("undo", "undo 5f2c9a01b7e3d4", writes=True)
@click.argument("op", required=False)
@flags.team_option
@flags.write_options
def undo(run: Run, op: str | None, **options: Any) -> Output:
    """Reverse your last write, or the one named."""
    result = items.undo(run.caller, op, **options)
    return written(writing.advised(run.caller, result), "Undid the change to {}")
