"""The `lint` command: find mistakes in the files of a brain."""

from __future__ import annotations

from collections.abc import Iterator

import click

from byheart.cli.command import DONE, FINDING, Output, Run, bold, dim, verb
from byheart.jobs.lint import linting
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb("lint", "lint --fix", asks=lambda options: options["fix"] and "rewrites the lesson indexes")
@click.option("--fix", is_flag=True, help="First add unlisted lessons to their index.")
def lint(run: Run, fix: bool) -> Output:
    """Find what is wrong in the files of your brains.

    It exits 1 if there is a finding. Hints alone do not fail.
    """
    fixed = linting.list_unlisted(run.caller) if fix else []
    results = linting.lint(run.caller)
    findings = [finding for finding in results if not finding.is_hint]
    hints = [finding for finding in results if finding.is_hint]
    report = {"ok": not findings, "findings": findings, "hints": hints, "fixed": fixed}
    return Output(report, _lines, FINDING if findings else DONE)


def _lines(data: Json) -> Iterator[str]:
    for fixed in data["fixed"]:
        yield f"Listed {count(len(fixed['paths']), 'lesson')}.  {dim('op ' + fixed['op'])}"
    for finding in (*data["findings"], *data["hints"]):
        where = (
            finding["path"]
            if finding["brain"] == "personal"
            else f"{finding['brain']}:{finding['path']}"
        )
        where += f":{finding['line']}" if finding["line"] else ""
        yield f"{bold(where)}: {dim('Hint: ') if finding['is_hint'] else ''}{finding['cause']}"
        yield f"  {dim('Fix:')} {finding['fix']}"
    total = count(len(data["findings"]), "finding") if data["findings"] else "Nothing is wrong"
    yield f"{total}; {count(len(data['hints']), 'hint')}." if data["hints"] else f"{total}."
