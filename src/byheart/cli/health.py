"""The `status` and `doctor` commands: show what is set up, and what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator

import click

from byheart.cli.command import DONE, FINDING, Output, Run, bold, columns, dim, verb
from byheart.cli.enforce import coverage_line
from byheart.cli.link import skipped_lines
from byheart.cli.read import local_time
from byheart.cli.rules import health_summary
from byheart.cli.start import project_lines
from byheart.jobs import doctor
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb("status", "status --line")
@click.option(
    "--line",
    is_flag=True,
    help="Print one short line for a status bar: what is enforced, was blocked and waits.",
)
def status(run: Run, line: bool) -> Output:
    """Show the project, the brains and the clients."""
    if line:
        from byheart.hook import status_line

        return Output({"line": status_line.line(run.brain)}, lambda data: [data["line"]])

    def lines(data: Json) -> Iterator[str]:
        yield from project_lines(data)
        yield f"{count(data['eligible'], 'rule')} here. Recall is {data['mode']}."
        if data["project"] and any(data["coverage"].values()):
            yield coverage_line(data["coverage"])
        yield from health_summary(data["health"], " See `byheart rules --health`.")
        if data["team"]:
            yield data["team"]["summary"]
        if data["sync"]["summary"]:
            yield data["sync"]["summary"]
        if data["proposals"]:
            yield f"{count(data['proposals'], 'proposal')} waiting: `byheart proposals`."
        yield from (f"{ref} is waived until {local_time(t)}." for ref, t in data["allowed"].items())
        yield from (
            "",
            *columns([(bold(b["name"]), b["path"], _describe_contents(b)) for b in data["brains"]]),
        )
        yield from skipped_lines(data)
        yield from ("", *_client_lines(data))

    return Output(doctor.status(run.caller), lines)


def _describe_contents(brain: Json) -> str:
    kinds = ", ".join(count(number, kind) for kind, number in sorted(brain["items"].items()))
    return (kinds or "empty") if brain["state"] == "ok" else str(brain["state"])


def _client_lines(data: Json) -> Iterator[str]:
    def state(client: Json) -> str:
        if not client["installed"]:
            return f"not set up: byheart setup {client['name']}"
        last = client["last_hook_call"]
        return f"last hook call {local_time(last)}" if last else "set up; no hook call yet"

    rows = [(bold(client["name"]), state(client)) for client in data["clients"]]
    yield from columns(rows) if rows else ["No agent client was found on this machine."]


@verb("doctor", name="doctor")
def doctor_command(run: Run) -> Output:
    """Check the brains, the rules and each client's hook.

    Exits with 1 if something is wrong.
    """
    report = doctor.doctor(run.caller)

    def lines(data: Json) -> Iterator[str]:
        yield from _client_lines(data)
        for problem in data["problems"]:
            yield f"{click.style('Problem:', fg='red')} {problem['message']}"
            yield f"  Fix: {problem['fix']}"
        yield from map(dim, data["notes"])
        if data["ok"]:
            yield click.style("Nothing is wrong.", fg="green")

    return Output(report | {"warnings": []}, lines, DONE if report["ok"] else FINDING)
