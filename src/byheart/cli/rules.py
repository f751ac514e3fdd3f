"""The `rules`, `why` and `allow` commands: list rules, explain a decision, suspend a rule."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click

from byheart.cli import flags
from byheart.cli.command import Output, Run, bold, columns, dim, one_line, verb
from byheart.cli.write import written
from byheart.core import items, rules, why
from byheart.core.refresh import refresh_replica
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

_STATES = {"shown": "At conversation start", "waiting": "When a trigger fires"}
_COLOURS = {"block": "red", "pause": "red", "ask": "yellow", "warn": "yellow", "allow": "green"}
_MOST_PER_SECTION = 10
_FINDING_LABELS = {
    "repeated": "that you had to repeat",
    "stale_check": "with a stale check",
    "dead_path": "with a path that matches nothing",
    "unknown_project": "scoped to an unknown project",
    "never_shown": "never shown",
}


@verb("rules", "rules --path src/api/orders.py", "rules --all", "rules --health", name="rules")
@click.option("--all", "everything", is_flag=True, help="Every rule, with its state and scope.")
@click.option("--health", is_flag=True, help="Each rule's cost, blocks and problems.")
@flags.all_projects_option
@click.option("--path", help="Only the rules that hold for this file.")
@click.option("--realm", help="Only rules of this realm.")
@click.option("--global", "--no-scope", "everywhere", is_flag=True, help="As if in no project.")
@flags.situation_options
@flags.branch_option
@flags.local_option
def rules_command(run: Run, health: bool, local: bool, **options: Any) -> Output:
    """List the rules that an agent is given here."""
    all_projects = options.pop("all_projects")
    if health:
        refresh_replica(run.caller, local)
        return _health(run, all_projects, options)
    if all_projects:
        raise Refusal("usage", "--all-projects goes with --health.", "--all lists every rule.")
    situation = run.caller.situation(flags.given_situation(options))
    listing = rules.rules(run.caller, situation, local=local, **options)
    return Output(listing, _all_rules_lines if options["everything"] else _rules_here_lines)


def _describe_scope(rule: Json) -> str:
    named = (f"{k} {', '.join(v) if isinstance(v, list) else v}" for k, v in rule["scope"].items())
    return "; ".join(named) or ("this repository" if rule["brain"] == "repo" else "everywhere")


def _rule_lines(listed: list[Json]) -> Iterator[str]:
    for rule in listed:
        marks = []
        if rule["brain"] == "team":
            marks.append("team")
        if rule["lane"] == "pinned":
            marks.append("pinned")
        details = " · ".join([_describe_scope(rule), *marks, *rule["checks"]])
        yield f"  {bold(rule['id'])}  {dim(details)}"
        yield from (f"    {one_line(text)}" for text in (rule["text"], *rule["problems"]))


def _rules_here_lines(data: Json) -> Iterator[str]:
    where = f"in {data['project']}" if data["project"] else "outside any project"
    if data["eligible"]:
        yield f"{count(data['eligible'], 'rule')} for an agent {where}."
    else:
        yield f'No rule applies {where}. Add one: byheart remember "TEXT" --rule'
    for state, group in groupby(sorted(data["rules"], key=_state), key=_state):
        yield from ("", f"{_STATES[state]}:", *_rule_lines(list(group)))
    other_sections = {
        "withheld": "Withheld until a prompt or an action is about them",
        "elsewhere": "Elsewhere",
    }
    for key, heading in other_sections.items():
        if listed := data[key]:
            yield from ("", f"{heading}:")
            yield from columns(
                [(r["id"], dim(_describe_scope(r))) for r in listed[:_MOST_PER_SECTION]], "  "
            )
            if len(listed) > _MOST_PER_SECTION:
                yield dim(f"  and {len(listed) - _MOST_PER_SECTION} more: byheart rules --all")


def _state(rule: Json) -> str:
    return str(rule["state"])


def _all_rules_lines(data: Json) -> Iterator[str]:
    rows = [
        (bold(r["id"]), r["state"], r["lane"], r["brain"], _describe_scope(r), one_line(r["text"]))
        for r in (*data["rules"], *data["proposed"])
    ]
    yield from columns(rows) if rows else ["There are no rules yet."]
    if data["proposed"]:
        yield dim("A proposed rule does nothing until you confirm it: byheart proposals --review")


def _health(run: Run, all_projects: bool, options: Json) -> Output:
    from byheart.jobs import rule_health

    named = options.pop("project")
    everything = options.pop("everything")
    if any(options.values()):
        fix = "Leave out the other options. Run it in a project to have its paths checked."
        raise Refusal("usage", "--health can be narrowed only by --project.", fix)
    project = flags.project_to_report(run, named, all_projects or everything)
    per_rule = rule_health.of_rules(run.caller, project)
    return Output({"rules": per_rule, "health": rule_health.summary(per_rule)}, _health_lines)


def _health_lines(data: Json) -> Iterator[str]:
    if not data["rules"]:
        yield "There are no rules yet."
        return
    counted = ("shown", "characters", "blocked", "asked", "warned")
    rows = [[dim(name) for name in ("rule", *counted, "last shown")]]
    for rule in data["rules"]:
        last = rule["last_shown"] or ("never" if rule["enabled"] else "disabled")
        name = rule["id"] if rule["brain"] == "personal" else rule["ref"]
        rows.append([bold(name), *(f"{rule[n]:>{len(n)},}" for n in counted), last])
    yield from columns(rows)
    for rule in data["rules"]:
        for finding in (f for f in rule["findings"] if f["code"] != "never_shown"):
            yield from ("", f"{bold(rule['id'])}: {one_line(finding['cause'])}")
            yield f"  {dim('Fix:')} {finding['fix']}"
    yield from ("", *health_summary(data["health"]))


def health_summary(health: Json, more: str = "") -> Iterator[str]:
    """Yield the totals of what rules cost and stopped, and of their problems.

    `more` is added to the last line, to say where the details are.
    """
    if health["rules"]:
        stopped = ", ".join(f"{health[what]:,} {what}" for what in ("blocked", "asked", "warned"))
        cost = count(health["characters"], "character")
        yield f"Rules were shown {count(health['shown'], 'time')} ({cost} of context); {stopped}."
    findings = health["findings"]
    if problems := [
        f"{findings[code]:,} {words}" for code, words in _FINDING_LABELS.items() if code in findings
    ]:
        yield f"Of {count(health['rules'], 'rule')}: {', '.join(problems)}.{more}"


@verb(
    'why "cd web && npm i"',
    'why --path src/app.js --text "debugger"',
    "why --path .env --read",
    """why --tool WebFetch --input '{"url": "https://example.com"}'""",
    name="why",
)
@click.argument("command", required=False)
@click.option("--path", help="Judge an edit to this file.")
@click.option("--text", help="The text that the edit adds.")
@click.option("--old", help="The text that the edit replaces.")
@click.option("--read", is_flag=True, help="Judge reading the file instead.")
@click.option("--tool", metavar="NAME", help="Judge a call of this tool.")
@click.option("--input", metavar="JSON", help="The tool's arguments.")
@click.option("--finish", is_flag=True, help="Judge the end of the agent's turn.")
@click.option("--client", metavar="NAME", help="Answer as this client's hook would.")
@flags.situation_options
@flags.branch_option
@flags.local_option
def why_command(run: Run, local: bool, **options: Any) -> Output:
    """Say what the hook would do with a command, an edit or a tool call, and why.

    Nothing is run. It is judged as in a conversation that has edited a file and tested nothing.
    """
    situation = flags.given_situation(options)
    question = why.Question(**options)

    def lines(data: Json) -> Iterator[str]:
        yield click.style(data["decision"].capitalize(), fg=_COLOURS[data["decision"]], bold=True)
        for rule in data["rules"]:
            effect = click.style(f"{rule['effect']:<5}", fg=_COLOURS.get(rule["effect"]))
            yield f"  {effect}  {bold(rule['id'])}: {rule['cause']}"
            yield f"         {one_line(rule['text'])}"
        if data["custody"]:
            yield f"  {one_line(data['custody'])}"
        elif not data["rules"]:
            yield (
                "  Nothing found, but see the warning."
                if data["warnings"]
                else "  No rule applies."
            )
        if misses := data["near_misses"]:
            yield from (
                "Near misses:",
                *columns([(r["id"], dim(r["cause"])) for r in misses], "  "),
            )

    return Output(why.why(run.caller, question, situation, local), lines)


@verb("allow use-pnpm", "allow --all --for 1h", asks="waives a rule")
@click.argument("id", required=False)
@click.option("--all", "everything", is_flag=True, help="Every rule.")
@click.option("--for", "duration", default="10m", metavar="TIME", help="How long. Default: 10m.")
@click.option("--once", is_flag=True, help="Only for the next action that it would stop.")
@flags.reason_option
def allow(
    run: Run, id: str | None, everything: bool, duration: str, once: bool, reason: str
) -> Output:
    """Suspend a rule for a short while.

    It expires by itself and is logged. `--for 0` ends it early.
    """
    if (id is None) != everything:
        raise Refusal("usage", "It is not clear what to allow.", "Name one rule, or give --all.")
    return written(items.allow(run.caller, id, duration, reason, once), "Allowed {}")
