"""The `history` and `resume` commands: keep, search and pick up past conversations."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any, Literal

import click

from byheart.cli.command import Output, Run, bold, columns, dim, one_line, verb
from byheart.cli.read import local_time, passage_lines
from byheart.core import config, history
from byheart.core.recall import time_filter
from byheart.core.write import as_owner
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import ByheartError, Refusal, cause_and_fix

_EMBEDDED_BY_ADD = 5000
_BRANCH_STATES = {"open": " (not checked out)", "merged": " (merged)", "gone": " (gone)"}

_positive = click.IntRange(min=1)
_all_projects = click.option("--all-projects", is_flag=True, help="Those of other projects too.")


def _if_all_projects(options: Json) -> str | Literal[False]:
    return "shows other projects' conversations" if options["all_projects"] else False


@click.group(
    "history",
    epilog='\b\nExamples:\n  byheart history add\n  byheart history search "why not Redis?"',
)
def history_group() -> None:
    """Keep and search digests of past conversations."""


@verb(
    "history add",
    "history add .specstory/history",
    name="add",
    asks="keeps digests of your conversations",
)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def add_command(run: Run, paths: tuple[str, ...]) -> Output:
    """Make digests of the named transcripts, or of all on this machine.

    A second run reads only what is new. They can be searched whatever the setting `history` is.
    """

    def lines(data: Json) -> Iterator[str]:
        yield _added_line(data)
        yield from data["notes"]

    return Output(_add(run, paths), lines)


def _add(run: Run, paths: tuple[str, ...]) -> Json:
    """Digest transcripts, and embed the latest passages."""
    from byheart.cli.learn import reading_progress
    from byheart.jobs.history.adding import add
    from byheart.jobs.learn.sources import transcripts

    as_owner(run.caller, "keep digests of conversations")
    sources = transcripts(run.caller, paths)
    with reading_progress(run) as progress:
        added = add(run.caller, sources, progress)
        try:
            for done, total in history.embed(run.caller, _EMBEDDED_BY_ADD):
                if progress:
                    progress("Embedding (search works already, so you may stop this)", done, total)
        except ByheartError as problem:
            added.notes.append(cause_and_fix(problem))
    if skipped := added.skipped["torn"] + added.skipped["huge"]:
        added.notes.append(f"Skipped {count(skipped, 'damaged or oversized record')}.")
    return {
        "transcripts": len(sources),
        "read": added.transcripts,
        "bytes_read": added.bytes_read,
        "conversations": len(added.digests),
        "skipped": dict(added.skipped),
        "notes": added.notes,
    }


def _added_line(data: Json) -> str:
    digests = count(data["conversations"], "digest")
    transcripts = count(data["transcripts"], "transcript")
    return f"Wrote {digests}. Of {transcripts}, {data['read']} had something new."


@verb(
    'history search "why did we drop the queue?"',
    "history search migration --since 2026-01-01 --all-projects",
    name="search",
    asks=_if_all_projects,
)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=_positive, default=10, metavar="N", help="At most this many hits.")
@click.option("--budget", type=_positive, metavar="TOKENS", help="Keep the answer within this.")
@click.option("--since", metavar="DATE", help="Only what was said on or after this day.")
@click.option("--until", metavar="DATE", help="Only what was said on or before this day.")
@_all_projects
def search_command(run: Run, query: tuple[str, ...], **options: Any) -> Output:
    """Find passages of this project's conversations."""
    for name in ("since", "until"):
        options[name] = time_filter(name, options[name])

    def lines(data: Json) -> Iterator[str]:
        yield from passage_lines(data["hits"])
        if not data["hits"]:
            yield _nothing_found(run, options["all_projects"])
        yield from map(dim, data["notes"])

    return Output(history.search(run.caller, " ".join(query), **options), lines)


def _nothing_found(run: Run, all_projects: bool) -> str:
    if not history.is_available(run.caller):
        return history.NO_DIGESTS
    return "Nothing found." if all_projects else "Nothing found. --all-projects looks further."


@verb("history list", "history list --all-projects --limit 100", name="list", asks=_if_all_projects)
@click.option("--limit", "-n", type=_positive, metavar="N", help="The latest N.")
@_all_projects
def list_command(run: Run, limit: int | None, all_projects: bool) -> Output:
    """List this project's conversations, the latest first."""

    def lines(data: Json) -> Iterator[str]:
        rows = []
        for listed in data["conversations"]:
            where = listed["project"] if all_projects else listed["branch"]
            title = one_line(listed["title"])[:60]
            rows.append(
                (bold(listed["id"]), local_time(listed["ended"]), listed["client"], where, title)
            )
        yield from columns(rows) if rows else [_nothing_found(run, all_projects)]

    latest = history.conversations(run.caller, all_projects=all_projects)[:limit]
    return Output({"conversations": latest}, lines)


@verb("history show 4f1c9a", "history show 4f1c9a#12", name="show")
@click.argument("id")
def show_command(run: Run, id: str) -> Output:
    """Show a conversation, or with ID#NUMBER what surrounds one passage.

    The first characters of an id are enough.
    """

    def lines(data: Json) -> Iterator[str]:
        yield f"{bold(data['id'])}  {data['client']}  {data['branch']}  {dim(data['file'])}"
        for entry in data["entries"]:
            details = f"{local_time(entry['at'])}  {entry.get('outcome', '')}".strip()
            yield f"\n{bold(entry['kind'])}  {dim(details)}"
            yield textwrap.indent(entry["text"], "  ")
        yield from ("", *map(dim, data["notes"]))

    return Output(history.show(run.caller, id), lines)


@verb(
    "history forget 4f1c9a",
    "history forget --project --before 2026-01-01",
    name="forget",
    asks="deletes digests of conversations for good",
)
@click.argument("id", required=False)
@click.option(
    "--project",
    "project_name",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="Those of this project, or of the one named.",
)
@click.option("--before", metavar="DATE", help="Those that ended before this day, in any project.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def forget_command(
    run: Run, id: str | None, project_name: str | None, before: str | None, yes: bool
) -> Output:
    """Delete digests, and never read those conversations again.

    The clients' own transcripts are untouched.
    """
    end = time_filter("before", before)
    has_filter = project_name is not None or end is not None
    if bool(id) == has_filter:
        fix = "Give an id, or else --project, --before DATE or both."
        raise Refusal("usage", "It is not clear what to forget.", fix)
    ids = history.to_forget(run.caller, id, project_name, end)
    amount = count(len(ids), "conversation")
    if ids and run.is_interactive and not yes:
        click.confirm(f"Forget {amount}? This cannot be undone.", abort=True)
    history.forget(run.caller, ids)
    return Output({"forgotten": ids}, lambda data: [f"Forgot {amount}."])


for _command in (add_command, search_command, list_command, show_command, forget_command):
    history_group.add_command(_command)


@verb("resume", name="resume")
def resume_command(run: Run) -> Output:
    """Show where the last conversation in this project stopped."""
    from byheart.core.resume import resume

    def lines(data: Json) -> Iterator[str]:
        for ending in data["resume"]:
            yield from (*_ending_lines(ending), "")
        yield from map(dim, data["notes"])
        if not history.is_available(run.caller):
            yield history.NO_DIGESTS

    return Output(resume(run.caller), lines)


def _ending_lines(ending: Json) -> Iterator[str]:
    branch = ending["branch"] + _BRANCH_STATES.get(ending["branch_state"], "")
    yield "  ".join(
        [bold(ending["conversation"]), ending["client"], local_time(ending["at"]), branch]
    )
    parts = {
        "Request": ending["request"],
        "Reply": ending["reply"],
        "To do": "; ".join(ending["todos"]),
        "Changed": ", ".join(ending["files"]),
        "Uncommitted": ", ".join(ending["dirty"]),
        "Failed": ending["failing_command"],
        "Commits since": "; ".join(ending["commits_since"]),
    }
    yield from columns([(dim(label), text) for label, text in parts.items() if text], "  ")


def _confirms(question: str) -> bool:
    """Ask one of `setup`'s last questions. No answer is a no, since all else is done by then."""
    try:
        return click.confirm(question)
    except click.Abort:
        return False


def offer_history(run: Run) -> list[str]:
    """Ask during `setup` whether to keep history. `--yes` is no answer to this."""
    from byheart.jobs.learn.sources import transcripts

    if run.caller.settings["history"] == "on":
        return []
    question = (
        "\nKeep a digest of each conversation, so that any agent can search it and resume it? "
        "Digests stay on this machine, without credentials."
    )
    if not (run.is_interactive and _confirms(question)):
        return ["`byheart config history on` keeps conversations, to search and resume them."]
    config.change_setting(run.caller, "history", "on", local=True)
    run.reload()
    notes = ["History is on."]
    existing = len(transcripts(run.caller))
    if existing and _confirms(f"Read the {count(existing, 'transcript')} already here?"):
        added = _add(run, ())
        notes += [_added_line(added), *added["notes"]]
    return notes
