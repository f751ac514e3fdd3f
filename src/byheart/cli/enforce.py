"""The `enforce` command, and its offer at the end of `setup`, `import` and `remember`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import click

from byheart.cli.command import Output, Run, bold, dim, harmless, one_line, verb
from byheart.clients.known import names_with
from byheart.clients.naming import in_prose
from byheart.model.brains import TEAM
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal, cause_and_fix

if TYPE_CHECKING:
    from byheart.core.results import Written
    from byheart.jobs.enforce.trial import Offer
    from byheart.model.item import Item

_HEADINGS = {
    "enforced": "Sure checks",
    "unsure": "Checks that need your eye",
    "shown_only": "Rules to show at their moment",
}
_ANSWERS = ("yes", "no", "edit", "skip", "quit")


@dataclass
class _Answers:
    taken: list[Offer] = field(default_factory=list)
    refused: list[Item] = field(default_factory=list)
    left: list[Offer] = field(default_factory=list)


@verb(
    "enforce",
    "enforce --dry-run",
    "enforce --yes",
    "enforce use-pnpm",
    "enforce --judge claude-code",
    asks=lambda options: (
        bool(options["judge"]) and not options["dry_run"] and "sends your rules to a model"
    ),
)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--yes", "-y", is_flag=True, help="Take the sure ones without asking.")
@click.option("--dry-run", is_flag=True, help="Show the offers and change nothing.")
@click.option(
    "--judge",
    metavar="CLIENT",
    help=f"Have {in_prose(names_with('judge'), 'or')} write the checks that the words do not give.",
)
def enforce(run: Run, ids: tuple[str, ...], yes: bool, dry_run: bool, judge: str | None) -> Output:
    """Give checks to the rules that have none.

    Each of this project's rules, or each ID, is offered the check that its words call for, or
    else the moment at which to show it. One `undo` reverses a run, except that a team's rules
    are changed one by one. Run by an agent, it only proposes.
    """
    from byheart.core.refresh import refresh_replica
    from byheart.jobs.enforce import offering

    refresh_replica(run.caller)
    rules = offering.rules_to_enforce(run.caller, ids)
    offers = offering.offers_for(run.caller, rules)
    warnings: list[str] = []
    if judge:
        from byheart.cli.enforce_judge import with_judge

        judged = with_judge(run, judge, rules, offers, dry_run=dry_run)
        offers = judged.offers
        warnings = judged.warnings
    report = decide(run, offers, yes=yes, dry_run=dry_run)
    if not ids and (left_out := offering.team_rules_left_out(run.caller)):
        report["notes"].append(
            f"Left out {count(len(left_out), 'rule')} of the team's with no check, as this project "
            f"does not write to the team. Name each: `byheart enforce {offering.ref(left_out[0])}`."
        )
    report |= {"judge": judge, "warnings": [*run.caller.warnings(), *warnings]}
    return Output(report, report_lines)


def decide(run: Run, offers: Sequence[Offer], *, yes: bool, dry_run: bool = False) -> Json:
    """Get an answer to each offer, store the answers, and return the report."""
    from byheart.jobs.enforce import offering, storing

    caller = run.caller
    proposes = storing.only_proposes(caller)
    if proposes:
        offers = storing.not_rejected(caller, offers)
    asks = run.is_interactive and not (yes or dry_run or proposes)
    if asks:
        answers = _ask_about(run, offers)
    else:
        sure = [offer for offer in offers if offer.candidate.is_sure]
        answers = _Answers(taken=sure, left=[offer for offer in offers if offer not in sure])
    is_preview = dry_run or not (yes or asks or proposes)
    writes = [] if is_preview else storing.store_answers(caller, answers.taken, answers.refused)
    status = "preview" if is_preview else "unchanged"
    if writes:
        status = writes[0].status
    entries: dict[str, list[Json]] = {name: [] for name in _HEADINGS}
    for offer in answers.taken:
        name = "enforced" if offer.candidate.is_check else "shown_only"
        entries[name].append(offering.as_entry(caller, offer))
    entries["unsure"] = [offering.as_entry(caller, offer) for offer in answers.left]
    return {
        "status": status,
        **entries,
        "refused": [rule.id for rule in answers.refused],
        "ops": [written.op for written in writes],
        "notes": [
            f"The team's {written.id} is only {written.status}. {written.effect}"
            for written in writes
            if written.brain == TEAM and written.status != "stored" and not proposes
        ],
        "asked": asks,
        "coverage": offering.coverage(caller),
    }


def _ask_about(run: Run, offers: Sequence[Offer]) -> _Answers:
    """Ask about each check, and then about all the triggers at once.

    If the owner quits or interrupts, the answers given so far stand.
    """
    answers = _Answers()
    checks = [offer for offer in offers if offer.candidate.is_check]
    try:
        for number, offer in enumerate(checks, 1):
            click.echo(dim(f"\n{number} of {len(checks)}"))
            _ask_about_one(run, offer, answers)
        _ask_about_triggers(run, [offer for offer in offers if offer not in checks], answers)
    except click.Abort:
        click.echo()
    answered = [*(offer.rule for offer in answers.taken), *answers.refused]
    answers.left = [offer for offer in checks if offer.rule not in answered]
    return answers


def _ask_about_triggers(run: Run, offers: Sequence[Offer], answers: _Answers) -> None:
    if len(offers) > 1:
        click.echo(f"\n{bold(_HEADINGS['shown_only'])}")
        for offer in offers:
            _show(run, offer)
        if click.confirm("Take them all? Answer no to be asked about each.", default=True):
            answers.taken += offers
            return
    for offer in offers:
        click.echo()
        _ask_about_one(run, offer, answers)


def _ask_about_one(run: Run, offer: Offer, answers: _Answers) -> None:
    """Ask until the owner takes, refuses or skips an offer. An edited one is tried again."""
    import yaml

    from byheart.core.results import as_json

    draft = yaml.safe_dump(as_json(offer.candidate.fields), sort_keys=False, width=1000)
    while True:
        _show(run, offer)
        answer = click.prompt(
            "Take it? [y]es, [n]o, [e]dit, [s]kip, [q]uit",
            type=click.Choice([*(word[0] for word in _ANSWERS), *_ANSWERS], False),
            default="y" if offer.candidate.is_sure else "s",
            show_choices=False,
        )[0]
        if answer != "e":
            break
        if edited := click.edit(draft, extension=".yaml"):
            draft = edited
            try:
                offer = _tried(run, offer.rule, draft)
            except Refusal as refusal:
                click.echo(harmless(f"Refused: {cause_and_fix(refusal)}"))
    if answer == "y":
        answers.taken.append(offer)
    elif answer == "n":
        answers.refused.append(offer.rule)
    elif answer == "q":
        raise click.Abort


def _tried(run: Run, rule: Item, draft: str) -> Offer:
    """Return the offer that the owner's YAML makes, after its trial. Refuse an unusable one."""
    import yaml

    from byheart.enforce.candidate import Candidate
    from byheart.jobs.enforce import offering
    from byheart.jobs.enforce.trial import ProjectTrial

    fix = "The offer is as it was, and `e` opens your text again."
    try:
        fields = yaml.load(draft, yaml.BaseLoader)
        if not isinstance(fields, dict):
            raise yaml.YAMLError("each line must be `field: value`.")
    except yaml.YAMLError as error:
        raise Refusal("invalid_field", f"That is not valid YAML: {error}", fix) from None
    store = offering.store_of(run.caller, rule)
    trial = ProjectTrial(run.caller, offering.root_to_try(run.caller, rule))
    offer = trial.offer(store, rule, Candidate(fields, source="owner"))
    if offer.objections:
        raise Refusal("invalid_field", " ".join(offer.objections), fix)
    return offer


def _show(run: Run, offer: Offer) -> None:
    from byheart.jobs.enforce import offering

    click.echo("\n".join(_entry_lines(harmless(offering.as_entry(run.caller, offer)))))


def _entry_lines(entry: Json) -> Iterator[str]:
    from byheart.jobs.enforce.offering import in_short

    name = f"{TEAM}:{entry['id']}" if entry["brain"] == TEAM else entry["id"]
    yield f"{bold(name)}  {one_line(entry['text'])}"
    yield f"  {in_short(entry['effect'])}"
    yield from (dim(f"  {line}") for line in entry["evidence"])
    yield from (f"  {click.style('Unsure:', fg='yellow')} {doubt}" for doubt in entry["doubts"])


def report_lines(data: Json) -> Iterator[str]:
    """Yield the report of a run: the offers unless they were just shown, then a summary."""
    for name, heading in _HEADINGS.items():
        if data[name] and not data["asked"]:
            yield bold(f"{heading}:")
            for entry in data[name]:
                yield from _entry_lines(entry)
            yield ""
    yield from summary_lines(data)


def summary_lines(data: Json) -> Iterator[str]:
    """Yield what a run changed, what is left to decide, and the three numbers."""
    checks = count(len(data["enforced"]), "check")
    what = f"{checks} and {count(len(data['shown_only']), 'trigger')}"
    has_sure_offers = data["enforced"] or data["shown_only"]
    if data["status"] == "stored":
        undo = " and ".join(f"`byheart undo {op}`" for op in data["ops"])
        yield f"Added {what}. To reverse it: {undo}."
        if example := _stopped_command(data["enforced"]):
            yield f"To see one at work: `byheart why {shlex.quote(example)}`."
    elif data["status"] == "preview" and has_sure_offers:
        judge = f" --judge {data['judge']}" if data.get("judge") else ""
        yield f"Nothing was changed. `byheart enforce{judge} --yes` adds {what}."
    elif data["status"] == "queued":
        yield f"Queued {what} for the team."
    elif has_sure_offers:
        yield f"Proposed {what}. The owner decides with `byheart proposals --review`."
    elif not (data["unsure"] or data["asked"] or data["notes"]):
        yield "No rule's words call for a check or a trigger that it lacks."
    yield from data["notes"]
    if data["unsure"]:
        left = count(len(data["unsure"]), "more check")
        yield f"`byheart enforce`, in a terminal, asks about {left}."
    if data["coverage"]["listed"] and not data.get("judge"):
        yield 'Your agent can work out more checks: ask it to "enforce my rules".'
    yield coverage_line(data["coverage"])


def _stopped_command(entries: Sequence[Json]) -> str | None:
    """Return a command that one of these checks blocks wherever it is run, or None.

    One whose program the rule names is preferred.
    """
    from byheart.enforce.candidate import Candidate

    for entry in entries:
        fields = entry["fields"]
        if fields.keys() <= {"forbid_command", "except_commands", "must_stop", "must_allow"}:
            check = Candidate(fields)
            commands = [*check.values("must_stop"), *check.values("forbid_command")]
            words = re.findall(r"[\w.-]*\w", entry["text"])
            named = (command for command in commands if command.split()[0] in words)
            return next(named, commands[0])
    return None


def coverage_line(coverage: Json) -> str:
    """Return the three numbers of a project's rules as a sentence."""
    return (
        f"This project's rules: {coverage['enforced']:,} enforced, "
        f"{coverage['shown']:,} shown at their moment, {coverage['listed']:,} only listed."
    )


def offer_enforce(run: Run, *, may_ask: bool) -> list[str]:
    """Offer to run `enforce` at the end of another command, and return lines on the outcome."""
    from byheart.jobs.enforce import offering, storing

    caller = run.caller
    if not (caller.project and any(offering.coverage(caller).values())):
        return []
    rules = offering.rules_to_enforce(caller)
    lines = []
    if waiting := offering.count_with_candidates(caller, rules):
        could = f"{count(waiting, 'rule')} could be enforced, or shown at the right moment."
        can_ask = may_ask and run.is_interactive and not storing.only_proposes(caller)
        if can_ask and click.confirm(f"\n{could} Go through them?", default=True):
            return list(summary_lines(decide(run, offering.offers_for(caller, rules), yes=False)))
        lines.append(f"{could} `byheart enforce` goes through them.")
    return [*lines, coverage_line(offering.coverage(caller))]


def offer_check(run: Run, remembered: Written) -> Written:
    """Ask whether a rule just stored should get its sure check.

    Return the outcome of `remember`, with the rule's effect as it now is.
    """
    from byheart.jobs.enforce import offering, storing, writes

    run.reload()
    caller = run.caller
    rule = writes.rule_written(caller, remembered) if remembered.status == "stored" else None
    offer = next(iter(offering.offers_for(caller, [rule] if rule else [])), None)
    if not (offer and offer.candidate.is_check):
        return remembered
    notes = [note for note in remembered.notes if not note.startswith(writes.NOT_ENFORCED)]
    if not offer.candidate.is_sure:
        return replace(remembered, notes=(*notes, writes.note_on_unsure(caller, offer)))
    answers = _Answers()
    try:
        _ask_about_one(run, offer, answers)
    except click.Abort:  # The rule is stored all the same.
        click.echo()
    stored = storing.store_answers(caller, answers.taken, answers.refused)
    if not (answers.taken and stored):
        return replace(remembered, notes=tuple(notes))
    check = stored[0]
    if check.status != "stored":
        return replace(remembered, notes=(*notes, f"Its check is {check.status}.", *check.notes))
    notes += [*check.notes, f"`byheart undo {check.op}` takes the check off again."]
    notes = list(dict.fromkeys(notes))
    return replace(remembered, effect=check.effect, version=check.version, notes=tuple(notes))
