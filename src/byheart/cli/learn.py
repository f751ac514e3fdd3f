"""The `learn` command: propose rules from past conversations."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click

from byheart.cli.command import Output, Run, bold, dim, harmless, one_line, verb
from byheart.clients.known import names_with
from byheart.clients.naming import in_prose, transcript_writers
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.jobs.learn.proposing import Findings
    from byheart.jobs.learn.sources import Progress

NO_TRANSCRIPTS = (
    f"No transcripts were found of {transcript_writers()}. Name a file or folder to read."
)
_DECIDE = "Decide with `byheart proposals --review`, or `confirm ID` and `reject ID`."
_HAVE_IT_JUDGED = (
    "Most lasting instructions take a reader to spot: ask your agent to learn from your history, "
    "or run `byheart learn --judge CLIENT`."
)
_CAUSES = {"torn": "torn", "huge": "over 4 MiB", "unknown": "of an unknown kind"}


@verb(
    "learn",
    "learn --dry-run --all",
    "learn .specstory/history",
    "learn --judge claude-code",
    asks=lambda options: (
        bool(options["judge"]) and not options["dry_run"] and "sends your past messages to a model"
    ),
)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--all", "everything", is_flag=True, help="Every likely one, not only the five surest."
)
@click.option("--dry-run", is_flag=True, help="Store nothing and send nothing.")
@click.option(
    "--judge",
    metavar="CLIENT",
    help=f"Have {in_prose(names_with('judge'), 'or')} judge and word the shortlist.",
)
@click.option(
    "--shortlist", is_flag=True, help="Only list the messages that a judge would be sent."
)
def learn(
    run: Run,
    files: tuple[str, ...],
    everything: bool,
    dry_run: bool,
    judge: str | None,
    shortlist: bool,
) -> Output:
    """Propose rules from what you have told your agents.

    It reads the transcripts on this machine, or each FILE or folder, and only the words that you
    typed. By itself it proposes only the few that it is sure of. Your own agent can judge its
    shortlist and find more: ask it to learn from your history, or pass --judge. A proposal does
    nothing until you confirm it.
    """
    from byheart.jobs.learn import headless, proposing

    if judge:
        headless.program(judge)
    with reading_progress(run) as progress:
        findings = proposing.find_instructions(run.caller, files, progress)
    if shortlist or (judge and dry_run):
        return Output(_shortlist(run, findings), _shortlist_lines)
    if judge:
        findings = _run_judge(run, findings, judge)
    best = proposing.BEST_WHEN_JUDGED if judge else proposing.BEST
    limit = None if everything else best
    return Output(proposing.propose(run.caller, findings, limit, dry_run), _lines)


def _run_judge(run: Run, findings: Findings, client: str) -> Findings:
    """Say what will be sent to the client, ask if at a terminal, and have it judge."""
    from byheart.jobs.learn import headless, judging

    if messages := judging.to_send(findings):
        size = f"{count(len(messages), 'message')} ({sum(map(len, messages)):,} characters)"
        click.echo(
            f"This sends {size} that you typed, with credentials removed, to {client} and so to "
            "its model's provider. `byheart learn --shortlist` lists them.",
            err=True,
        )
        if run.is_interactive and not click.confirm("Send them?", err=True):
            raise Refusal("declined", "Nothing was sent.", "Leave --judge out to learn locally.")
    with reading_progress(run) as progress:
        return judging.judge(findings, partial(headless.ask, client), progress)


def _shortlist(run: Run, findings: Findings) -> Json:
    from byheart.jobs.learn import judging, proposing

    first = {candidate.message: candidate for candidate in reversed(findings.shortlist)}
    listed = [
        {"message": message, **proposing.describe(run.caller, first[message])}
        for message in judging.to_send(findings)
    ]
    return {"proposals": [], "shortlist": listed, **findings.summary}


def _shortlist_lines(data: Json) -> Iterator[str]:
    for entry in data["shortlist"]:
        yield from (one_line(entry["message"]), dim(f"  {entry['origin']}"))
    listed = f"{count(len(data['shortlist']), 'message')} for a judge. Nothing was sent."
    yield listed if data["transcripts"] else NO_TRANSCRIPTS
    yield from skipped_lines(data)


def _lines(data: Json) -> Iterator[str]:
    if not data["transcripts"]:
        yield NO_TRANSCRIPTS
        return
    is_judged = "judged" in data
    if data["shortlisted"] and not is_judged:
        yield f"Shortlisted {count(data['shortlisted'], 'message')} of yours. {_HAVE_IT_JUDGED}\n"
    for entry in data["proposals"]:
        often = f"said in {count(entry['conversations'], 'conversation')}"
        yield f"{bold(entry['id'])}  {dim(often)}"
        yield f"  {one_line(entry['text'])}"
        if entry["quote"] != entry["text"]:
            yield f"  {dim('You said:')} {one_line(entry['quote'])}"
        yield f"  {dim('From:')} {entry['origin']}"
        if entry["gone_folder"]:
            yield f"  You said it in {entry['gone_folder']}, which is gone. Where should it hold?"
            yield f"  To change that: `byheart confirm {entry['id']} --project NAME`, or --global."
        yield dim(f"  If confirmed: {entry['effect']}") + "\n"
    proposed = count(len(data["proposals"]), "rule") if data["proposals"] else "nothing new"
    read = f"{count(data['messages'], 'message')} in {count(data['transcripts'], 'transcript')}"
    yield f"{'Would propose' if data['dry_run'] else 'Proposed'} {proposed}, from {read}."
    if data["shortlisted"] and not (data["proposals"] or is_judged):
        yield "Nothing is sure enough to propose without a judge."
    if data["more"]:
        yield f"--all adds {data['more']:,} more."
    if data["proposals"] and not data["dry_run"]:
        yield _DECIDE
    if data.get("unfounded"):
        yield f"Dropped {count(data['unfounded'], 'verdict')} that quoted no message of yours."
    if data["repeated"]:
        ids = ", ".join(ref.partition(":")[2] for ref in data["repeated"])
        yield f"You had to repeat what these rules say, so a check may serve better: {ids}."
    if data["mode"] == "lexical":
        yield "With no embedding model this went by wording alone. `byheart reindex` fetches it."
    yield from skipped_lines(data)


def skipped_lines(data: Json) -> Iterator[str]:
    """Yield a line that counts the transcript lines that could not be read, if any."""
    if causes := [f"{n:,} {_CAUSES[cause]}" for cause, n in data["skipped"].items() if n]:
        yield f"Skipped {count(sum(data['skipped'].values()), 'line')}: {', '.join(causes)}."


@contextmanager
def reading_progress(run: Run) -> Iterator[Progress | None]:
    """Yield a callback that draws a progress bar, or None if there is no terminal to draw on."""
    if run.json or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def offer_first_learn(run: Run, agree: Callable[[str], bool]) -> list[str]:
    """Offer to run `learn` during `setup`, and return lines on the outcome.

    No transcript is opened unless the user agrees.
    """
    from byheart.jobs.learn import proposing, sources

    if not (transcripts := sources.transcripts(run.caller)):
        return []
    history = count(len(transcripts), "transcript")
    if not agree(f"Look through your {history} for rules to propose? Nothing leaves this machine."):
        return [f"`byheart learn` proposes rules from what you told agents, in {history}."]
    with reading_progress(run) as progress:
        findings = proposing.find_instructions(run.caller, progress=progress)
    if not (proposed := proposing.propose(run.caller, findings)["proposals"]):
        return [f"Nothing in your {history} is sure enough to propose. {_HAVE_IT_JUDGED}"]
    texts = "".join(f"\n  {harmless(one_line(entry['text']))}" for entry in proposed)
    return [
        f"Proposed {count(len(proposed), 'rule')} from your history:{texts}",
        _DECIDE,
        _HAVE_IT_JUDGED,
    ]
