"""The `trust` command: let a repository's own rules apply."""

from __future__ import annotations

from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, dim, harmless, one_line, verb
from byheart.core import trust
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb("trust", "trust --remove", asks="changes whether this repository's rules apply", name="trust")
@click.option("--remove", is_flag=True, help="Decline its rules, and stop being asked about them.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def trust_command(run: Run, remove: bool, yes: bool) -> Output:
    """Read this repository's rules, and let them apply."""
    if remove:
        trust.set_trust(run.caller, False)
        return Output({"trusted": False}, lambda _: ["This repository's rules do not apply."])
    review = trust.review(run.caller)
    asking = run.is_interactive and not (yes or review["trusted"])
    if asking:
        click.echo("\n".join(rule_lines(harmless(review))))
        click.confirm("Apply these rules to your agents here?", abort=True)
    trust.set_trust(run.caller, True)

    def lines(data: Json) -> Iterator[str]:
        if not asking:
            yield from rule_lines(data)
        yield "Trusted. They come after your own rules, and you will be told when they change."

    return Output(review | {"trusted": True}, lines)


def rule_lines(data: Json) -> Iterator[str]:
    """Yield a repository's rules, each with what it blocks."""
    yield f"{data['path']} holds {count(len(data['rules']), 'rule')}."
    for rule in data["rules"]:
        yield f"  {bold(rule['id'])}: {one_line(rule['text'])}\n    {dim(rule['effect'])}"
