"""The `checkin` command: tell agents about today's plans."""

from __future__ import annotations

import sys
from datetime import date

import click

from byheart.cli.command import Output, Run, verb
from byheart.cli.flags import write_options
from byheart.cli.write import written
from byheart.core.write import write
from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES
from byheart.verbs.checkin import Checkin

_QUESTIONS = {
    "Focus": "What matters most today?",
    "Time": "How much time do you have?",
    "Energy": "How is your energy?",
    "Not today": "What should be left alone?",
}


@verb("checkin", 'checkin "Ship the refund fix. Meetings from 14:00."', writes=True)
@click.argument("text", nargs=-1)
@write_options
def checkin(run: Run, text: tuple[str, ...], reason: str, propose: bool) -> Output:
    """Tell your agents your plan for today.

    With no TEXT it asks a few questions, or reads standard input. Agents are given it until the
    day ends.
    """
    plan = " ".join(text)
    if not text and run.is_interactive:
        plan = _ask_questions()
    elif plan == "-" or not (text or sys.stdin.isatty()):
        plan = decode(sys.stdin.buffer.read(MAX_BYTES)).text
    request = Checkin(
        text=plan, day=date.today().isoformat(), here=run.caller.project, reason=reason
    )
    return written(write(run.caller, request, propose=propose), "Checked in for {}")


def _ask_questions() -> str:
    """Ask the check-in questions, and return the answers as a Markdown list."""
    click.echo("Press Enter to skip a question.")
    answers = {
        label: click.prompt(question, default="", show_default=False, prompt_suffix=" ").strip()
        for label, question in _QUESTIONS.items()
    }
    return "\n".join(f"- {label}: {answer}" for label, answer in answers.items() if answer)
