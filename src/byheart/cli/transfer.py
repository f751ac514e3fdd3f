"""The `import` and `export` commands."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import click

from byheart.cli import flags
from byheart.cli.command import DONE, FINDING, Output, Run, bold, dim, harmless, verb
from byheart.cli.enforce import offer_enforce
from byheart.model.item import BINDING
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

FORMATS = (
    *("claude", "agents", "gemini", "cursor", "copilot", "windsurf", "cline", "kiro"),
    *("jsonl", "triples"),
)
"""Spelled out, so that `--help` need not load the Markdown parser."""

_LISTED = 20


@verb(
    "import --dry-run",
    "import CLAUDE.md .cursor/rules",
    "import notes.jsonl",
    "import https://example.com/team/rules.git#v2",
    "import ~/byheart --team",
    name="import",
    writes=True,
    asks=lambda options: (
        options["team"] and not options["dry_run"] and "sends files to the team's server"
    ),
)
@click.argument("files", nargs=-1, metavar="[FILE|FOLDER|GIT_URL]...")
@click.option("--dry-run", is_flag=True, help="Show what would come in, and write nothing.")
@click.option("--prune", is_flag=True, help="Retire unenforced rules that their file has dropped.")
@click.option("--repo", is_flag=True, help="Keep it in this repository's .byheart/, for the team.")
@flags.field_options("project")
@flags.everywhere_option
@flags.team_option
@flags.write_options
def import_(run: Run, /, files: tuple[str, ...], **options: Any) -> Output:
    """Bring in instruction files, JSONL or a shared pack.

    With no argument it finds this project's instruction files. It never changes them, one `undo`
    reverses it, and run again it brings only what changed. A pack arrives as proposals.
    With --team, a brain's folder is copied whole, with its history.
    """
    from byheart.cli.team import moved_lines
    from byheart.jobs.transfer import team_import, team_move

    project = flags.given_fields(options).get("project")
    if options["team"] and (folder := team_move.brain_among(files)):
        if project or options["repo"] or options["prune"] or options["propose"]:
            raise Refusal("usage", "A brain is copied as it is.", "Give no option but --dry-run.")
        return Output(team_move.upload(run.caller, folder, options["dry_run"]), moved_lines)
    imported = team_import.import_files(run.caller, files, project=project, **options)

    def lines(data: Json) -> Iterator[str]:
        yield from imported_lines(data)
        if data["status"] in ("stored", "unchanged") and data["files"]:
            yield from offer_enforce(run, may_ask=True)

    return Output(imported, lines)


def imported_lines(data: Json) -> Iterator[str]:
    """Yield the report of an import: its items, what was skipped, and a summary."""
    preview = data["status"] == "preview"
    rules = [item for item in data["items"] if item["kind"] in BINDING]
    others = [item for item in data["items"] if item["kind"] not in BINDING]
    rule_limit = len(rules) if preview else _LISTED
    yield from _with_remainder([_item_line(item, data) for item in rules[:rule_limit]], len(rules))
    yield from _with_remainder([_item_line(item, data) for item in others[:_LISTED]], len(others))
    skipped = []
    for entry in data["skipped"]:
        where = f"{entry['path']}:{entry['line']}" if entry["line"] else entry["path"]
        skipped.append(f"Skipped {where}: {entry['cause']}")
    yield from _with_remainder(skipped[:_LISTED], len(skipped))
    if data["retired"]:
        outcome = "Retired" if data["status"] == "stored" else "To retire"
        yield f"{outcome}, as no longer in their file: {', '.join(data['retired'])}."
    if data["gone"]:
        yield f"No longer in their file, and kept until you retire them: {', '.join(data['gone'])}."

    known = f" Known already: {count(data['unchanged'], 'part')}." if data["unchanged"] else ""
    what = f"{count(len(rules), 'rule')} and {count(len(others), 'library item')}"
    what += f" from {count(len(data['files']), 'file')}"
    if data["status"] == "queued":
        yield f"Queued {count(len(data['files']), 'file')} for the team."
    elif data["status"] == "stored" and not data["items"]:
        yield f"Brought the rules up to date.{known} `byheart undo {data['op']}` reverses it."
    elif not data["items"] and data["status"] != "proposed":
        yield f"Nothing new.{known}" if data["files"] else "No instruction files were found here."
    elif preview:
        yield f"Would import {what}.{known} Nothing was written."
    elif data["status"] == "proposed":
        yield f"Proposed {what}.{known} `byheart proposals` shows what waits."
    else:
        yield f"Imported {what}.{known} `byheart undo {data['op']}` reverses it."
    yield from data["notes"]


def _item_line(item: Json, data: Json) -> str:
    label = "revised" if item["id"] in data["revised"] else item["kind"]
    words = " ".join(item["text"].partition("\n\n")[0].split())
    words = words if item["kind"] in BINDING else (item.get("title") or words)[:100]
    paths = dim(f"  [{', '.join(item['paths'])}]") if item.get("paths") else ""
    return f"{dim(f'{label:<7}')} {bold(item['id'])}  {words}{paths}"


def _with_remainder(lines: list[str], total: int) -> Iterator[str]:
    """Yield the lines, and then how many of `total` were left out."""
    yield from lines
    if total > len(lines):
        yield dim(f"and {total - len(lines):,} more, which --json lists")


def _export_approval_reason(options: Json) -> str | None:
    return "puts personal rules in the repository" if options["personal"] else None


@verb(
    "export --format agents",
    "export --format cursor --repo --check",
    "export --format jsonl > brain.jsonl",
    "export --team ~/acme-brain",
    asks=_export_approval_reason,
)
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="A client's instruction files, or jsonl or triples on standard output.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a file is stale.")
@click.option("--personal", is_flag=True, help="Include your global and personal rules.")
@click.option("--repo", is_flag=True, help="Take only what this repository's .byheart/ holds.")
@click.option("--team", "folder", metavar="FOLDER", help="Copy the team's brain to a new folder.")
def export(
    run: Run, format: str | None, check: bool, personal: bool, repo: bool, folder: str | None
) -> Output | None:
    """Write rules to a client's own files, or all items as data.

    Only marked blocks, and files that an export made, are ever changed.
    """
    if folder and not (format or check or personal or repo):
        from byheart.cli.team import moved_lines
        from byheart.jobs.transfer import team_move

        return Output(team_move.download(run.caller, folder), moved_lines)
    if folder or not format:
        fix = f"Give --format with one of {', '.join(FORMATS)}; or --team FOLDER alone."
        raise Refusal("usage", "It is not clear what to export.", fix)
    from byheart.jobs.transfer import exporting

    if format not in exporting.STREAMS:
        result = exporting.export_rules(
            run.caller, format, check=check, personal=personal, repo=repo
        )
        return Output(result, _exported_lines, FINDING if result.status == "stale" else DONE)
    if check:
        message = f"{format} goes to standard output, so there is no file to check."
        raise Refusal("usage", message, "Drop --check.")
    notes: list[str] = []
    lines = exporting.export_lines(run.caller, format, notes, repo)
    if run.json:
        return Output({"format": format, "text": "".join(lines), "notes": notes}, lambda _: ())
    sys.stdout.writelines(lines)
    for note in (*notes, *run.caller.warnings()):
        click.echo(f"Warning: {harmless(note)}", err=True)
    return None


def _exported_lines(data: Json) -> Iterator[str]:
    stale = data["status"] == "stale"
    for name in data["written"]:
        yield f"Stale: {name}" if stale else f"Wrote {name}"
    for name in data["removed"]:
        yield f"Left over: {name}" if stale else f"Removed {name}"
    rules = count(len(data["rules"]), "rule")
    if stale:
        yield "Run it without --check to bring them up to date."
    else:
        yield f"Exported {rules}." if data["status"] == "written" else f"Up to date, with {rules}."
    if data["already_there"]:
        left_out = count(len(data["already_there"]), "rule")
        yield f"Left out {left_out} that this client's files already contain."
    if data["personal"]:
        yield f"Held back {count(len(data['personal']), 'personal rule')}; --personal adds them."
    yield from data["notes"]
