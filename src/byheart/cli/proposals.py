"""`proposals`, `confirm` and `reject`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from byheart.cli import options as shared
from byheart.cli import review
from byheart.cli import team as for_team
from byheart.cli.frame import DONE, REFUSED, Output, Run, bold, dim, verb
from byheart.cli.replay import past_of
from byheart.cli.write import _text, _with_kind, written
from byheart.core import proposals as core_proposals
from byheart.core.results import as_json
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.verbs.proposals import Edits


@verb(
    "proposals",
    "proposals --review",
    asks=lambda options: options["reviewing"] and "confirms proposals",
)
@click.option("--review", "reviewing", is_flag=True, help="Decide on each with one key.")
@shared.local_option
def proposals(run: Run, reviewing: bool, local: bool) -> Output:
    """List the writes that wait for your yes."""
    if reviewing:
        return review.walk(run)

    def lines(data: Json) -> Iterator[str]:
        for entry in data["proposals"]:
            yield from (*review.card(entry), "")
        if data["proposals"]:
            yield "Decide with `byheart confirm ID`, `reject ID` or `proposals --review`."
        else:
            yield "Nothing is waiting."

    return Output({"proposals": core_proposals.waiting(run.caller, local)}, lines)


def _chosen(run: Run, ids: Sequence[str], everything: bool) -> list[str]:
    """Every id is looked up first, so that a mistyped one changes nothing."""
    if bool(ids) == everything:
        fix = "Name proposals, or give --all. `byheart proposals` lists them."
        raise Refusal("usage", "It is not clear which proposals are meant.", fix)
    if everything:
        return [proposal.id for proposal in core_proposals.listed(run.caller)]
    return [core_proposals.find(run.caller, id).id for id in dict.fromkeys(ids)]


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
@shared.everywhere_option
@shared.field_options()
@shared.reason_option
@shared.team_option
def confirm(run: Run, words: tuple[str, ...], everything: bool, **options: Any) -> Output:
    """Carry out proposals, with any edits.

    Each passes the gate again, and is refused if its item has changed since. With no ID, at a
    terminal, it goes through them one by one.
    """
    ids, text, reason = list(words), options["text"], options["reason"]
    if text is None and len(ids) == 2 and (ids[1] == "-" or len(ids[1].split()) > 1):
        text = ids.pop()
    edits = Edits(
        text=text and _text(text),
        fields=_with_kind(shared.given_fields(options), options["rule"]),
        unset=tuple(name.replace("-", "_") for name in options["unset"]),
        version=options["version"],
    )
    if (
        not (ids or everything or options["team"])
        and edits == core_proposals.NO_EDITS
        and run.is_interactive
    ):
        return review.walk(run, reason)
    if theirs := core_proposals.team_ids(run.caller, ids, everything, options["team"]):
        return for_team.confirmed(run, theirs, reason, edits)
    ids = _chosen(run, ids, everything)
    if len(ids) == 1 and not everything:
        return _confirm_one(run, ids[0], reason, edits)
    if text is not None or edits.version:
        raise Refusal("usage", "Text and a version belong to one proposal.", "Name only that one.")
    done, refused = core_proposals.confirm_each(run.caller, ids, reason, edits)
    errors = [{"id": id, "error": refusal.as_json()} for id, refusal in refused.items()]
    result = {"confirmed": done, "refused": errors}
    return Output(result, _outcomes, REFUSED if refused else DONE)


def _confirm_one(run: Run, id: str, reason: str, edits: Edits) -> Output:
    item = core_proposals.preview(run.caller, core_proposals.find(run.caller, id), edits).item
    result = core_proposals.confirm(run.caller, id, reason, edits)
    output = written(result, "Confirmed {}")
    past = past_of(run.caller, item)

    def lines(data: Json) -> Iterator[str]:
        yield from output.lines(data)
        yield from data.get("replay", {}).get("lines", ())

    return replace(output, result=as_json(result) | past, lines=lines)


def _outcomes(data: Json) -> Iterator[str]:
    for entry in data["confirmed"]:
        yield f"Confirmed {bold(entry['id'])}  {dim(entry['effect'])}"
    for entry in data["refused"]:
        error = entry["error"]
        yield f"Still waiting: {bold(entry['id'])}. {error['message']}\n  Fix: {error['fix']}"
    yield f"{count(len(data['confirmed']), 'proposal')} confirmed."


@verb("reject use-pnpm", 'reject --all --reason "Not our stack."', writes=True)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Every proposal that waits.")
@shared.reason_option
@shared.team_option
def reject(
    run: Run, ids: tuple[str, ...], everything: bool, reason: str, team: bool | None
) -> Output:
    """Drop proposals, so that they are not made again."""
    if theirs := core_proposals.team_ids(run.caller, ids, everything, team):
        return for_team.rejected(run, theirs, reason)
    done = [core_proposals.reject(run.caller, id, reason) for id in _chosen(run, ids, everything)]
    if len(done) == 1 and not everything:
        return written(done[0], "Rejected {}")

    def lines(data: Json) -> Iterator[str]:
        yield from (f"Rejected {bold(entry['id'])}" for entry in data["rejected"])
        yield f"{count(len(data['rejected']), 'proposal')} rejected."

    return Output({"rejected": done}, lines)
