"""The `check` command: test a diff or a whole tree against the rules."""

from __future__ import annotations

import json
from collections.abc import Iterator

import click

from byheart.cli import flags
from byheart.cli.command import DONE, FINDING, Output, Run, bold, harmless, one_line, verb
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

_COLOURS = {"error": "red", "warning": "yellow"}


@verb("check", "check origin/main..HEAD --format github", "check --all --format sarif > out.sarif")
@click.argument("revisions", metavar="[COMMIT | A..B | A...B]", required=False)
@click.option("--all", "whole", is_flag=True, help="Judge every file, not a change.")
@click.option("--message", metavar="FILE", help="Judge the commit message in this file.")
@flags.branch_option
@click.option("--repo-only", is_flag=True, help="Leave out your personal rules.")
@click.option("--strict", is_flag=True, help="Also fail for a broken, stale or unrun rule.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "github", "sarif"], case_sensitive=False),
    default="text",
    help="`github` prints annotations for GitHub Actions.",
)
def check(
    run: Run,
    revisions: str | None,
    whole: bool,
    message: str | None,
    branch: str | None,
    repo_only: bool,
    strict: bool,
    form: str,
) -> Output:
    """Check the staged diff, some commits or the tree against the rules.

    Commits are judged by the rules of their base, so a change cannot remove a rule that it breaks.
    Exits with 1 if a rule is broken, unless that rule only warns.
    """
    from byheart.jobs.check import reports
    from byheart.jobs.check.auditing import audit

    if run.json and form != "text":
        raise Refusal("usage", f"--json and --format {form} cannot be used together.", "Drop one.")
    if message is not None and (whole or revisions):
        raise Refusal("usage", "--message judges one message, and no commit or tree.", "Drop one.")
    report = audit(
        run.caller, revisions, whole=whole, repo_only=repo_only, branch=branch, message_file=message
    )
    status = FINDING if report.fails or (strict and report.problems) else DONE
    if form == "sarif":
        log = json.dumps(reports.sarif(report, strict), indent=2)
        return Output({"warnings": []}, lambda _: [log], status)
    if form == "github":
        commands = harmless(list(reports.github(report, strict)))
        return Output({"warnings": []}, lambda _: commands, status)
    return Output(report, _lines, status)


def _lines(data: Json) -> Iterator[str]:
    for finding in data["findings"]:
        where = finding["path"].replace("\n", "\\n") or "commit message"
        if finding["line"]:
            where += f":{finding['line']}"
        level = click.style(finding["level"], fg=_COLOURS[finding["level"]])
        yield f"{bold(where)}: {level} [{finding['id']}] {one_line(finding['message'])}"
    for problem in data["problems"]:
        yield f"{click.style('Problem:', fg='yellow')} {one_line(problem['message'])}"
    if not data["rules"]:
        yield f"No rule with a check on files applies to {data['subject']}."
        return
    outcome = count(len(data["findings"]), "finding") if data["findings"] else "No findings"
    judged = f"{count(data['files'], 'file')}, {count(data['rules'], 'rule')}"
    yield f"{outcome} in {data['subject']} ({judged})."
