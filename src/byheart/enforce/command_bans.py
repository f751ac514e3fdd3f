"""Build the check for a ban on commands, which spares the form that the rule prescribes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce import places
from byheart.enforce.ban import Ban
from byheart.enforce.candidate import Candidate
from byheart.enforce.spans import MARK, Span

_EVERYDAY_PROGRAMS = frozenset("git gh cd ls bash sh node docker make go cargo echo".split())
"""Programs that a rule is unlikely to ban in every use."""
_RUNNERS = {
    spelling: runner
    for runner in ("uv run", "poetry run", "pdm run", "pixi run", "hatch run", "bundle exec")
    for spelling in (runner, runner.split()[0])
}
"""The command that runs a program in a project's environment, by each way to name it."""
_COMMANDS_OF_FLAG = {
    "--no-verify": ("git commit", "git push"),
    "--no-gpg-sign": ("git commit",),
    "--amend": ("git commit",),
    "--force-with-lease": ("git push",),
    "--hard": ("git reset",),
    "--release": ("cargo build", "cargo run", "cargo test"),
    "--update-snapshots": ("playwright test",),
    "--no-cache": ("docker build", "docker compose build"),
    "--legacy-peer-deps": ("npm install", "npm ci"),
    "--break-system-packages": ("pip install",),
}
_FLAG_WITH_COMMAND = re.compile(
    rf"(?:pass )?(?:the (?:[\w-]+ )?)?{MARK}(?: flag| option| argument)? "
    rf"(?:with|on|to|for|when running) (?:the )?{MARK}(?: \w+)?"
)
"""What follows the verb in "never use the `--force` flag with `git push`"."""


def flag_with_command(ban: Ban, words: str) -> list[str]:
    """Return the command of "`--flag` with `command`", in either order, or nothing."""
    spans = ban.directive.spans_in(words) if _FLAG_WITH_COMMAND.fullmatch(words) else []
    flags = [span.text for span in spans if span.is_flag]
    commands = [span.as_command() for span in spans if span.could_be_command]
    return [f"{command} {flag}" for command in commands for flag in flags]


def commands_with_flag(flag: Span) -> list[str]:
    """Return a lone flag with the commands that it belongs to, if those are known."""
    commands = _COMMANDS_OF_FLAG.get(flag.text, ())
    return [f"{command} {flag.text}" for command in commands]


def command_check(commands: list[str], ban: Ban, place: places.Place) -> Candidate:
    """Return the check that forbids commands, and exempts the form that the rule prescribes."""
    exempt = _exemptions(commands, ban)
    candidate = Candidate({"forbid_command": commands}).adding({"except_commands": exempt})
    return place.doubt(candidate.doubting(*_doubts(commands, exempt, ban)))


def _exemptions(commands: list[str], ban: Ban) -> list[str]:
    """Return the forms of the banned commands that the rest of the rule prescribes."""
    directive = ban.directive
    prescribed = [span.as_command() for span in directive.spans_around if span.could_be_command]
    # "`uv run pytest`, not `pytest`", or "never `pytest` alone, always `pytest -x`".
    longer_forms = [
        other
        for other in prescribed
        for command in commands
        if other != command and f" {command} " in f" {other} "
    ]
    is_bare_form = directive.is_contrast or re.search(r"\b(?:bare|plain|directly|alone)", ban.words)
    exempt = [
        _up_to(form, commands)
        for form in longer_forms
        if is_bare_form or _is_wrapped(form, commands)
    ]
    # "Go through `uv`, never plain `python`".
    runners = [_RUNNERS[other] for other in prescribed if other in _RUNNERS]
    runnable = [command for command in commands if not command.startswith("pip")]
    exempt += [f"{runner} {command}" for runner in runners for command in runnable]
    # "`./bin/tool`, never the system's `tool`".
    programs = (other.partition(" ")[0] for other in prescribed)
    exempt += [path for path in programs if "/" in path and path.rpartition("/")[2] in commands]
    return exempt


def _doubts(commands: list[str], exempt: list[str], ban: Ban) -> Iterator[str]:
    """Yield each reason why forbidding the commands may not be what the rule means."""
    for command in commands:
        if command in _EVERYDAY_PROGRAMS and not exempt:
            yield f"It would stop every use of `{command}`."
        if re.search(r"\b(?:some|my|your|foo)[-_]\w*$", command):
            yield f"`{command}` may be only an example."
        if re.search(r"&&|;|\$\(|[<>]", command):
            yield f"`{command}` is more than one plain command."
    if any(map(_is_cut_short, ban.directive.spans_in(ban.words))):
        yield "The rule names a narrower command than the check does."


def _is_cut_short(span: Span) -> bool:
    """Return whether much of a command is lost at its first placeholder. A last one is no loss."""
    rest = span.text[len(span.as_command()) :]
    return len(rest) > 8 and not re.fullmatch(r" <[\w-]+>", rest)


def _is_wrapped(form: str, commands: list[str]) -> bool:
    """Return whether a form puts something before the banned command, as `uv run` does."""
    return not any(form.startswith(command) for command in commands)


def _up_to(form: str, commands: list[str]) -> str:
    """Return a wrapped command without its arguments: `uv run pytest` for `uv run pytest -x`."""
    for command in commands:
        wrapper, found, _ = f"{form} ".partition(f" {command} ")
        if found:
            return f"{wrapper} {command}"
    return form
