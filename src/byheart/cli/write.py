"""The verbs that change items."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import click

from byheart.cli import options as shared
from byheart.cli.frame import Output, Run, bold, dim, verb
from byheart.core import items
from byheart.core.results import Written
from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal


def written(result: Written, done: str) -> Output:
    """`done` words the outcome, with `{}` for the id."""

    def lines(data: Json) -> Iterator[str]:
        headline = {"proposed": "Proposed {}", "queued": "Queued {}"}.get(data["status"], done)
        where = data["path"] if data["brain"] == "personal" else f"{data['brain']}:{data['path']}"
        yield f"{headline.format(bold(data['id']))}  {dim(where)}  {dim('op ' + data['op'])}"
        yield from filter(None, [data["effect"], *data["notes"]])

    return Output(result, lines)


def _text(given: str) -> str:
    if given != "-":
        return given
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", "The input is over 1 MiB.", "Split it into chunks.")
    return decode(data).text


def _with_kind(fields: Json, rule: bool | None) -> Json:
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
@shared.everywhere_option
@shared.field_options()
@shared.team_option
@shared.write_options
@shared.opens_option
def remember(run: Run, text: str, rule: bool | None, **options: Any) -> Output:
    """Keep a lesson or a rule.

    TEXT is read from standard input if it is `-`. Flags for lists can be repeated.
    """
    fields = _with_kind(shared.given_fields(options), rule or None)
    return written(items.remember(run.caller, _text(text), fields, **options), "Remembered {}")


@verb('shelve "The boiler was serviced in March." --shelf home', writes=True)
@click.argument("text")
@click.option("--shelf", required=True, metavar="NAME", help="The shelf to keep it on.")
@click.option("--id", help="Its id, in place of a slug of the text.")
@shared.field_options("title", "category", "tags", "realm", "created", "origin", "supersedes")
@shared.write_options
@shared.opens_option
@click.option("--team", is_flag=True, hidden=True)  # Only to say why not.
def shelve(run: Run, text: str, **options: Any) -> Output:
    """Keep something about your own life. Only recall finds it."""
    fields = shared.given_fields(options)
    if not fields["shelf"].strip():
        raise Refusal("invalid_shelf", "The shelf has no name.", "Name one with --shelf.")
    return written(items.remember(run.caller, _text(text), fields, **options), "Shelved {}")


@verb(
    'revise use-pnpm "Use pnpm, never npm or yarn."',
    'revise use-pnpm --forbid-command "npm install" --forbid-command yarn',
    "revise use-pnpm --unset severity",
    writes=True,
)
@click.argument("id")
@click.argument("text", required=False)
@click.option("--text", "new_text", help="The same as TEXT.")
@click.option("--rule/--no-rule", default=None, help="Turn it into a rule, or into a note.")
@click.option("--unset", multiple=True, metavar="FIELD", help="Drop this field.")
@click.option("--version", help="Refuse if the item has changed since this version.")
@shared.everywhere_option
@shared.field_options()
@shared.team_option
@shared.write_options
@shared.opens_option
def revise(
    run: Run, id: str, text: str | None, new_text: str | None, rule: bool | None, **options: Any
) -> Output:
    """Change an item's text or fields.

    A list that is given replaces the old one. Every other byte of the file stays as it is.
    """
    fields = _with_kind(shared.given_fields(options), rule)
    options["unset"] = [name.replace("-", "_") for name in options["unset"]]
    text = new_text if text is None else text
    result = items.revise(run.caller, id, text and _text(text), fields, **options)
    return written(result, "Revised {}")


@verb('retire use-pnpm --reason "We moved to bun."', writes=True)
@click.argument("id")
@shared.team_option
@shared.write_options
def retire(run: Run, id: str, **options: Any) -> Output:
    """Move an item to the archive."""
    return written(items.retire(run.caller, id, **options), "Retired {}")


@verb("restore use-pnpm", writes=True)
@click.argument("id")
@shared.team_option
@shared.write_options
def restore(run: Run, id: str, **options: Any) -> Output:
    """Bring a retired item back."""
    return written(items.restore(run.caller, id, **options), "Restored {}")


@verb("exclude ~/vault/Diary", "exclude --remove ~/vault/Diary", writes=True)
@click.argument("target", metavar="PATH")
@click.option("--remove", is_flag=True, help="Stop hiding it.")
@shared.write_options
def exclude(run: Run, target: str, **options: Any) -> Output:
    """Hide a file or folder from byheart without touching it.

    PATH is on disk or inside a brain; an item's id also works.
    """
    done = "No longer hiding {}" if options["remove"] else "Hiding {}"
    return written(items.exclude(run.caller, target, **options), done)


@verb("undo", "undo 5f2c9a01b7e3d4", writes=True)
@click.argument("op", required=False)
@shared.team_option
@shared.write_options
def undo(run: Run, op: str | None, **options: Any) -> Output:
    """Reverse your last write, or the one named."""
    return written(items.undo(run.caller, op, **options), "Undid the change to {}")
