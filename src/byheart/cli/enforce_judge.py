"""`enforce --judge`: say what will be sent to the owner's client, and have it write checks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import click

from byheart.cli.command import Run
from byheart.cli.learn import reading_progress
from byheart.jobs.enforce.judging import MOST_RULES, Judge, Judged
from byheart.jobs.enforce.trial import Offer
from byheart.jobs.learn import headless
from byheart.model.item import Item
from byheart.model.plurals import count
from byheart.model.refusal import Refusal


def with_judge(
    run: Run, client: str, rules: Sequence[Item], offers: Sequence[Offer], *, dry_run: bool
) -> Judged:
    """Return the offers with those that a client writes. A dry run sends nothing."""
    headless.program(client)
    judge = Judge(run.caller, client, rules, offers)
    to_send = judge.unanswered()[:MOST_RULES]
    if to_send:
        click.echo(
            f"This {'would send' if dry_run else 'sends'} {count(len(to_send), 'rule')}, with "
            f"credentials removed, to {client} and so to its model's provider. A check that fails "
            "its trial goes back with the file's name, the line or the past command that it stops.",
            err=True,
        )
    if dry_run or not to_send:
        return judge.from_cache()
    if run.is_interactive and not click.confirm("Send them?", err=True):
        raise Refusal("declined", "Nothing was sent.", "Leave --judge out to use no model.")
    with reading_progress(run) as progress:
        return judge.consult(partial(headless.ask, client), progress)
