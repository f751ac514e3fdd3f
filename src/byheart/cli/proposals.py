"""The `proposals`, `confirm` and `reject` commands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from byheart.cli import flags, review
from byheart.cli.command import DONE, REFUSED, Output, Run, bold, dim, verb
from byheart.cli.replay import past_of
from byheart.cli.team import confirm_team_proposals, reject_team_proposals
from byheart.cli.write import read_text_argument, with_kind, written
from byheart.core import proposals
from byheart.core.results import as_json
from byheart.jobs import writing
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.verbs.proposals import Edits


@verb(
    "proposals",
    "proposals --review",
    asks=lambda options: options["reviewing"] and "confirms proposals",
    name="proposals",
)
@click.option("--review", "reviewing", is_flag=True, help="Decide on each with one key.")
@flags.local_option
def proposals_command(run: Run, reviewing: bool, local: bool) -> Output:
    """List the writes that wait for your approval."""
    if reviewing:
        return review.review_all(run)

    def lines(data: Json) -> Iterator[str]:
        for entry in data["proposals"]:
            yield from (*review.card(entry), "")
        if data["proposals"]:
            yield "Decide with `byheart confirm ID`, `reject ID` or `proposals --review`."
        else:
            yield "Nothing is waiting."

    return Output({"proposals": proposals.waiting(run.caller, local)}, lines)


def _selected_ids(run: Run, ids: Sequence[str], everything: bool) -> list[str]:
    """Return the ids of the proposals to act on.

    All are looked up first, so that a mistyped id changes nothing.
    """
    if bool(ids) == everything:
        fix = "Name proposals, or give --all. `byheart proposals` lists them."
        raise Refusal("usage", "It is not clear which proposals are meant.", fix)
    if everything:
        return [proposal.id for proposal in proposals.listed(run.caller)]
    return [proposals.find(run.caller, id).id for id in dict.fromkeys(ids)]


@verb(
    "confirm use-pnpm",
    'confirm use-pnpm "Use pnpm, never npm." --forbid-command "npm install"',
    "confirm --all",
    "confirm",
    asks="confirms a proposal",
)
@click.argument("words", nargs=-1, metavar="[ID]... [TEXT]")
@click.option("--all", "everything", is_flag=True, help="Every proposal that waits.")
@click.option("--text", help="New text. The same as TEXT.")
@click.option("--rule/--no-rule", default=None, help="Take it as a rule, or as a note.")
@click.option("--unset", multiple=True, metavar="FIELD", help="Drop this field.")
@click.option("--version", help="Apply it to this version of an item that has changed since.")
@flags.everywhere_option
@flags.field_options()
@flags.reason_option
@flags.team_option
def confirm(run: Run, words: tuple[str, ...], everything: bool, **options: Any) -> Output:
    """Carry out proposals, with any edits.

    Each is checked again, and is refused if its item has changed since. With no ID, at a
    terminal, it goes through them one by one.
    """
    ids = list(words)
    text = options["text"]
    reason = options["reason"]
    if text is None and len(ids) == 2 and (ids[1] == "-" or len(ids[1].split()) > 1):
        text = ids.pop()
    edits = Edits(
        text=text and read_text_argument(text),
        fields=with_kind(flags.given_fields(options), options["rule"]),
        unset=tuple(name.replace("-", "_") for name in options["unset"]),
        version=options["version"],
    )
    has_selection = ids or everything or options["team"]
    if not has_selection and edits == proposals.NO_EDITS and run.is_interactive:
        return review.review_all(run, reason)
    if team_ids := proposals.team_ids(run.caller, ids, everything, options["team"]):
        return confirm_team_proposals(run, team_ids, reason, edits)
    ids = _selected_ids(run, ids, everything)
    if len(ids) == 1 and not everything:
        return _confirm_one(run, ids[0], reason, edits)
    if text is not None or edits.version:
        raise Refusal(
            "usage",
            "New text or a version can be given for only one proposal.",
            "Name only that one.",
        )
    confirmed, refused = proposals.confirm_each(run.caller, ids, reason, edits)
    errors = [{"id": id, "error": refusal.as_json()} for id, refusal in refused.items()]
    result = {"confirmed": confirmed, "refused": errors}
    return Output(result, _confirmed_lines, REFUSED if refused else DONE)


def _confirm_one(run: Run, id: str, reason: str, edits: Edits) -> Output:
    item = proposals.preview(run.caller, proposals.find(run.caller, id), edits).item
    result = writing.advised(run.caller, proposals.confirm(run.caller, id, reason, edits))
    output = written(result, "Confirmed {}")
    past = past_of(run.caller, item)

    def lines(data: Json) -> Iterator[str]:
        yield from output.lines(data)
        yield from data.get("replay", {}).get("lines", ())

    return replace(output, result=as_json(result) | past, lines=lines)


def _confirmed_lines(data: Json) -> Iterator[str]:
    for entry in data["confirmed"]:
        yield f"Confirmed {bold(entry['id'])}  {dim(entry['effect'])}"
    for entry in data["refused"]:
        error = entry["error"]
        yield f"Still waiting: {bold(entry['id'])}. {error['message']}\n  Fix: {error['fix']}"
    yield f"{count(len(data['confirmed']), 'proposal')} confirmed."


@verb("reject use-pnpm", 'reject --all --reason "Not our stack."', writes=True)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Every proposal that waits.")
@flags.reason_option
@flags.team_option
def reject(
    run: Run, ids: tuple[str, ...], everything: bool, reason: str, team: bool | None
) -> Output:
    """Drop proposals, so that they are not made again."""
    if team_ids := proposals.team_ids(run.caller, ids, everything, team):
        return reject_team_proposals(run, team_ids, reason)
    rejected = [
        proposals.reject(run.caller, id, reason) for id in _selected_ids(run, ids, everything)
    ]
    if len(rejected) == 1 and not everything:
        return written(rejected[0], "Rejected {}")

    def lines(data: Json) -> Iterator[str]:
        yield from (f"Rejected {bold(entry['id'])}" for entry in data["rejected"])
        yield f"{count(len(data['rejected']), 'proposal')} rejected."

    return Output({"rejected": rejected}, lines)
