"""Write docs/commands.md from the commands themselves: `python -m tests.docs.reference`.

It also writes the Python API's keywords and the plugin's files.
"""

import inspect
from collections import Counter
from pathlib import Path

import click

from byheart.cli.main import JOBS, byheart
from byheart.machine.settings_files import SETTINGS
from byheart.model.item import FIELDS
from tests.clients import plugin_files
from tests.docs import keywords

PAGE = Path(__file__).resolve().parents[2] / "docs/commands.md"
OPENING = """\
# Commands

This page is made from `--help`. Every command takes `--json`, and `--brain PATH` to use another
personal brain.

| exit status | means |
|---|---|
| 0 | done |
| 1 | a finding, from `check`, `lint`, `doctor` or `export --check` |
| 2 | refused: nothing was written, and the message has the fix. In JSON, `error` has `code`, `message` and `fix` |
| 3 | failed, as on a full disk |

A write answers with `id`, `kind`, `op`, `seq`, `path`, `brain` and `status` (`stored`, `proposed` or
`queued`).
"""  # noqa: E501
VARIABLES = """\
## Environment variables

| variable | meaning |
|---|---|
| `BYHEART_HOME` | the personal brain |
| `BYHEART_UNATTENDED` | `1` turns writes into proposals; `0` says that someone is watching, even in CI |
| `BYHEART_PROJECT`, `BYHEART_PROFILE`, `BYHEART_ADDRESS`, `BYHEART_AGENT_CLASS`, `BYHEART_AGENT`, `BYHEART_SKILL`, `BYHEART_INSTANCE` | the caller's situation |
| `BYHEART_MODEL` | the embedding model, in place of the setting |
| `BYHEART_TOKEN` | a team's token |
| `BYHEART_DATABASE_URL` | the database of `serve` and `admin` |
| `BYHEART_DEBUG` | `1` prints a traceback for a bug |
"""  # noqa: E501
SHARED_FROM = 4
"""A flag that so many commands take, in the same sense, is explained once."""
SITUATION = {"project", "profile", "subtree", "agent_class", "agent", "skill", "instance"}


def commands(group, names, prefix="byheart"):
    """Each command that can be run, with the words that lead to it."""
    for name in names:
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, command.commands, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def cell(text):
    return text.replace("|", "\\|")


def table(rows):
    lines = "".join(f"| `{cell(flag)}` | {cell(text)} |\n" for flag, text in rows)
    return f"| flag | |\n|---|---|\n{lines}"


def flags_of(command):
    """A sentence on any family of flags that a command takes, and the help of each other flag."""
    options = {p.name: p for p in command.params if isinstance(p, click.Option) and not p.hidden}
    hidden, family = {"brain", "as_json"}, ""
    if FIELDS.keys() <= options.keys():
        hidden |= FIELDS.keys()
        family = "It takes each [field](reference/format.md#fields) as a flag.\n"
    elif options.keys() >= SITUATION:
        hidden |= SITUATION
        flags = ", ".join(f"`{o.opts[0]}`" for name, o in options.items() if name in SITUATION)
        family = f"To ask as if from elsewhere: {flags}.\n"
    context = click.Context(command)
    return family, [o.get_help_record(context) for name, o in options.items() if name not in hidden]


def shared_flags():
    every = commands(byheart, [name for names in JOBS.values() for name in names])
    counts = Counter(row for _, command in every for row in flags_of(command)[1])
    return [row for row, number in counts.items() if number >= SHARED_FROM]


def section(words, command, shared):
    arguments = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
    yield f"### `{f'{words} {arguments}'.strip()}`\n\n{inspect.cleandoc(command.help)}\n"
    family, rows = flags_of(command)
    if family:
        yield family
    if own := [row for row in rows if row not in shared]:
        yield table(own)
    if names := [
        f"`{flag.split()[0].rstrip(',')}`" for flag, text in rows if (flag, text) in shared
    ]:
        yield f"[Shared flags](#shared-flags): {', '.join(names)}.\n"
    if command.epilog:
        examples = "".join(f"{line.strip()}\n" for line in command.epilog.splitlines()[2:])
        yield f"```sh\n{examples}```\n"


def page():
    shared = shared_flags()
    parts = [OPENING, f"## Shared flags\n\n{table(shared)}"]
    for job, names in JOBS.items():
        parts.append(f"## {job}\n")
        parts += [part for found in commands(byheart, names) for part in section(*found, shared)]
    rows = "".join(
        f"| `{s.name}` | {f'`{s.default}`' if s.default else ''} | {s.help}"
        f"{' This machine only.' * s.local} |\n"
        for s in SETTINGS
    )
    parts.append(
        "## Settings\n\n`byheart config` sets them in the brain's `byheart.toml`, or with "
        "`--local` in this machine's\n`config.toml`, which wins.\n\n"
        f"| setting | default | |\n|---|---|---|\n{rows}"
    )
    return "\n".join([*parts, VARIABLES])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    keywords.MODULE.write_text(keywords.source(), encoding="utf-8")
    plugin_files.write()
