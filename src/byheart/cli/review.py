"""Showing a proposal, and going through them at a terminal with one key each."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace

import click

from byheart.cli.command import Output, Run, bold, dim, harmless, one_line
from byheart.cli.replay import past_of
from byheart.core import proposals
from byheart.core.caller import Caller
from byheart.core.write import as_owner
from byheart.model.codec import write_item
from byheart.model.item import Item, set_fields
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.verbs.proposals import Edits, read_proposed_item

_KEYS = {"y": "yes", "n": "no", "e": "edit", "s": "skip", "q": "quit"}
_DIFF_COLOURS = {"+": "green", "-": "red"}


def card(entry: Json) -> Iterator[str]:
    """Yield the lines that show one proposal. `entry` must have been through `harmless`."""
    what = entry["kind"] if entry["verb"] == "remember" else entry["verb"]
    who = "" if entry.get("source") == "learned" else f"by {entry['by'] or 'hand'}"
    about = [what, who, entry.get("repo") and f"for {entry['repo']}", entry["cause"]]
    yield f"{bold(entry['id'])}  {dim(' · '.join(filter(None, about)))}"
    yield from (textwrap.indent(line, "  ") for line in _details(entry))


def _details(entry: Json) -> Iterator[str]:
    yield entry["text"]
    for label, key in (("You said", "quote"), ("From", "origin"), ("Reason", "reason")):
        if entry.get(key):
            yield f"{dim(label + ':')} {one_line(entry[key])}"
    if "changed" in entry:
        yield click.style("Its item has changed since this was proposed:", fg="yellow")
        yield from (*_coloured(entry["changed"]), "The proposal would now do this:")
    yield from _coloured(entry.get("diff", ""))
    if entry.get("effect"):
        yield dim(entry["effect"])
    yield from entry.get("replay", {}).get("lines", ())
    if "problem" in entry:
        yield f"{click.style('Cannot be confirmed:', fg='red')} {entry['problem']}"
        if entry.get("fix"):
            yield f"{dim('Fix:')} {entry['fix']}"


def _coloured(diff: str) -> Iterator[str]:
    for line in diff.splitlines():
        if not line.startswith(("--- ", "+++ ", "@@ ")):
            yield click.style(line, fg=_DIFF_COLOURS.get(line[:1]))


def review_all(run: Run, reason: str = "") -> Output:
    """Show each waiting proposal in turn, and ask the owner to confirm, reject, edit or skip it."""
    if not run.is_interactive:
        fix = "Use `byheart proposals`, then `confirm ID` or `reject ID`."
        raise Refusal("no_terminal", "A review needs a terminal.", fix)
    as_owner(run.caller, "review proposals")
    waiting = proposals.listed(run.caller)
    answers = []
    try:
        for number, proposal in enumerate(waiting, 1):
            answers.append(_decide(run.caller, proposal.id, f"{number} of {len(waiting)}", reason))
            if answers[-1] == "q":
                break
    except (KeyboardInterrupt, EOFError):
        click.echo()
    left = len(proposals.listed(run.caller))
    summary = f"\n{answers.count('y')} confirmed, {answers.count('n')} rejected, {left} waiting."
    return Output({}, lambda _: [summary if waiting else "Nothing is waiting."])


def _decide(caller: Caller, id: str, position: str, reason: str) -> str:
    """Ask about one proposal until it is decided or skipped. Return the key that was pressed."""
    edits = proposals.NO_EDITS
    typed = None
    while True:
        try:
            proposal = proposals.find(caller, id)
        except Refusal:  # It has been decided elsewhere meanwhile.
            return "s"
        shown = proposals.preview(caller, proposal, edits)
        click.echo(f"\n{dim(position)}")
        click.echo("\n".join(card(harmless(shown.entry | past_of(caller, shown.item)))))
        draft = proposals.preview(caller, proposal).item or proposal.item
        keys = list(_KEYS)
        if "problem" in shown.entry:
            keys.remove("y")
        if not draft:
            keys.remove("e")
        key = _read_key(keys)
        try:
            if key == "e" and draft:
                typed = _open_editor(typed or write_item(draft, with_kind=True).decode())
                edits = _edits_between(draft, typed)
                continue
            if key == "y":
                final = replace(edits, version=shown.entry.get("target_version"))
                written = proposals.confirm(caller, id, reason, final, proposal.version)
                click.echo(f"Confirmed {bold(harmless(written.id))}  {dim('op ' + written.op)}")
            if key == "n":
                written = proposals.reject(caller, id, reason)
                click.echo(f"Rejected {bold(harmless(written.id))}  {dim('op ' + written.op)}")
            return key
        except Refusal as refusal:
            label = click.style("Refused:", fg="red", bold=True)
            click.echo(f"{label} {harmless(refusal.message)}\nFix: {harmless(refusal.fix)}")


def _read_key(keys: list[str]) -> str:
    click.echo("  ".join(f"[{bold(key)}]{_KEYS[key][1:]}" for key in keys) + "? ", nl=False)
    while (key := click.getchar()[:1].lower()) not in keys:
        if not key:
            raise EOFError
    click.echo(_KEYS[key])
    return key


def _open_editor(text: str) -> str:
    try:
        return click.edit(text, extension=".md", require_save=False) or text
    except (click.ClickException, UnicodeDecodeError) as error:
        message = f"The editor returned no text: {error}."
        raise Refusal("no_editor", message, "Set $EDITOR, and save the file as UTF-8.") from None


def _edits_between(draft: Item, typed: str) -> Edits:
    """Return the edits that turn `draft` into the file that came back from the editor."""
    edited = read_proposed_item(draft.id, typed.encode())
    if edited.problems:
        raise Refusal("invalid_field", " ".join(edited.problems), "Edit it again.")
    old, new = set_fields(draft), set_fields(edited)
    fields = {name: value for name, value in new.items() if old.get(name) != value}
    if edited.kind != draft.kind:
        fields["kind"] = edited.kind
    return Edits(
        text=None if edited.text == draft.text else edited.text,
        fields=fields,
        unset=[name for name in old if name not in new and name not in fields],
    )
