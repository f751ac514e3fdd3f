"""`trust`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from byheart.cli.frame import Output, Run, bold, dim, harmless, one_line, verb
from byheart.core import trust as core_trust
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb("trust", "trust --remove", asks="changes whether this repository's rules bind")
@click.option("--remove", is_flag=True, help="Stop its rules from binding.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def trust(run: Run, remove: bool, yes: bool) -> Output:
    """Read this repository's rules, and let them bind."""
    if remove:
        core_trust.set_trust(run.caller, False)
        return Output({"trusted": False}, lambda _: ["This repository's rules no longer bind."])
    found = core_trust.review(run.caller)
    asking = run.is_interactive and not (yes or found["trusted"])
    if asking:
        click.echo("\n".join(_rules(harmless(found))))
        click.confirm("Let these bind your agents here?", abort=True)
    core_trust.set_trust(run.caller, True)

    def lines(data: Json) -> Iterator[str]:
        yield from () if asking else _rules(data)
        yield "Trusted. They come after your own rules, and you will be told when they change."

    return Output(found | {"trusted": True}, lines)


def _rules(data: Json) -> Iterator[str]:
    yield f"{data['path']} holds {count(len(data['rules']), 'rule')}."
    for rule in data["rules"]:
        yield f"  {bold(rule['id'])}: {one_line(rule['text'])}\n    {dim(rule['effect'])}"
