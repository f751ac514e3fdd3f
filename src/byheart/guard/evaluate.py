"""The evaluator: which checks an action fails, and which triggers it fires.

Most actions concern no rule, so what judges one is imported only once there is a candidate.
"""

from __future__ import annotations

from byheart.guard import topics
from byheart.guard.candidates import candidates, new_text, on_topic, quoted_by
from byheart.guard.verdict import NAMED, QUOTED, RELATED, Breach, CannotRun, Verdict
from byheart.machine.signals import EVERY_RULE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from byheart.guard.case import Case, Trigger
    from byheart.guard.effects import Effects
    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.guard.snapshot import Snapshot
    from byheart.machine.projects import Place


def judge(
    book: Rulebook, effects: Effects, waived: Collection[str] = (), verdict: Verdict | None = None
) -> Verdict:
    """Judge an action by the owner's rules, the team's and each repository's, until one blocks.

    The owner's come first, so that nothing in a repository's can get in their way. `waived` are
    the refs of the rules that are waived. Pass a `verdict` to keep what is found before a failure.
    """
    verdict = verdict or Verdict()
    _judge_by_every_brain(book, effects, waived, verdict)
    if verdict.decision != "block" and effects.runs and effects.may_have_gaps:
        _judge_what_was_left_out(book, effects, waived, verdict)
    return verdict


def _judge_what_was_left_out(
    book: Rulebook, effects: Effects, waived: Collection[str], verdict: Verdict
) -> None:
    """Try the rules' own files if the line goes through too many, and report any other limit."""
    from byheart.guard.gaps import describe_gaps, with_watched_files

    snapshots = [snapshot for place in effects.places() for snapshot in book.snapshots(place)]
    readings = [effects]
    if effects.left_names_out and (watched := with_watched_files(effects, snapshots)):
        readings.append(watched)
        more = Verdict()
        _judge_by_every_brain(book, watched, waived, more)
        known = {(breach.rule, breach.action) for breach in verdict.breaches}
        verdict.breaches += [new for new in more.breaches if (new.rule, new.action) not in known]
        verdict.troubles += [new for new in more.troubles if new not in verdict.troubles]
    if verdict.decision != "block" and any(snapshots) and (sentence := describe_gaps(readings)):
        verdict.troubles.append(sentence)


def _judge_by_every_brain(
    book: Rulebook, effects: Effects, waived: Collection[str], verdict: Verdict
) -> None:
    _judge_by(book, book.personal, effects, None, waived, verdict)
    if verdict.decision != "block" and book.team is not None:
        _judge_by(book, book.team, effects, None, waived, verdict)
    if verdict.decision != "block":
        if book.may_enter_other_rules(effects.place, effects.words):
            effects.read_line()
        for place in effects.places():
            if (snapshot := book.repo(place)) is not None:
                _judge_by(book, snapshot, effects, place, waived, verdict)


def is_waived(rule: Rule, waived: Collection[str]) -> bool:
    """Return whether the owner has waived this rule, or all rules."""
    return rule.ref in waived or EVERY_RULE in waived


def _judge_by(
    book: Rulebook,
    snapshot: Snapshot,
    effects: Effects,
    repository: Place | None,
    waived: Collection[str],
    verdict: Verdict,
) -> None:
    """Add what one brain's rules find to the verdict. `repository` is given for a repo brain."""

    def case_of(rule: Rule) -> Case:
        return book.case(rule, effects, repository)

    # Slow rules go last: one that runs out of time then costs no other rule its turn.
    rules = sorted(candidates(snapshot, effects), key=lambda rule: rule.is_slow)
    for rule in rules:
        try:
            _judge_case(case_of(rule), is_waived(rule, waived), verdict)
        except Exception as error:  # A fault in one check must not cost other rules their turn.
            verdict.troubles.append(f"The rule {rule.id} could not be checked: {error!r:.200}.")
    for rule in snapshot.marked("comes_with_scope"):  # Any action may enter a scope.
        if rule not in rules and (trigger := case_of(rule).trigger()):
            verdict.fire(rule, trigger.cause, trigger.distance)
    for rule, quote in quoted_by(snapshot, effects.action, effects.place.root):
        _fire_quote(case_of(rule), quote, verdict)
    subject = effects.action.command or " ".join(file.name for file in effects.files)
    for rule in on_topic(snapshot, topics.stems(subject)):
        if case_of(rule).holds_here():
            verdict.fire(rule, "the action is about it", RELATED)


def _judge_case(case: Case, is_rule_waived: bool, verdict: Verdict) -> None:
    """Add what one rule's checks find, and the trigger that fires, to the verdict."""
    rule = case.rule
    breaches = verdict.waived if is_rule_waived else verdict.breaches
    if _has_check_to_run(case):
        from byheart.guard.checks import find_breaches

        try:
            for breach in find_breaches(case):
                breaches.append(breach)
        except CannotRun as trouble:
            verdict.troubles.append(f"The rule {rule.id} could not be checked: {trouble}.")
    if rule.text_of:
        from byheart.guard.text_sources import judged_texts

        if text := next(judged_texts(case), None):
            verdict.fire(rule, f"it is about {text.noun}", NAMED)
    if trigger := case.trigger():
        verdict.fire(rule, trigger.cause, trigger.distance)
        stops_without_check = rule.blocks and not rule.checks and trigger.is_act
        if stops_without_check and rule.action == "ask":
            if _is_asked_about(case, trigger):
                breaches.append(Breach(rule, "action", trigger.cause))
        elif stops_without_check and not is_rule_waived:
            verdict.pauses.append(rule)


def _has_check_to_run(case: Case) -> bool:
    """Return whether one of a rule's checks could fail, and so is worth importing."""
    rule = case.rule
    if not (rule.action_checks and "hook" in rule.checked_by):
        return False
    if rule.text_of:
        return True
    if case.effects.only_reads:
        return not set(rule.action_checks).issubset(rule.content_checks)
    text_cues = rule.watches.get("texts")
    if rule.paths and text_cues and len(rule.action_checks) == 1:  # Its paths alone brought it up.
        texts = (new_text(file) for file in case.files("write") if file.write)
        return any(cue in text for text in texts for cue in text_cues)
    return True


def _is_asked_about(case: Case, trigger: Trigger) -> bool:
    """Return whether a rule that asks, and has no check, asks about the act that fired it.

    Beside commands or moments, `paths` only narrow it. The end of a turn cannot be asked about.
    """
    rule = case.rule
    is_only_in_paths = (rule.commands or rule.moments) and trigger.distance != NAMED
    is_finish = "finish" in case.effects.moments
    return "hook" in rule.checked_by and not (is_only_in_paths or is_finish)


def _fire_quote(case: Case, quote: str, verdict: Verdict) -> None:
    files = case.effects.files
    is_in_scope = any(map(case.covers, files)) if files else case.holds_here()
    if is_in_scope:
        first_word = (case.effects.action.command or "").split(maxsplit=1)[:1]
        is_vague = topics.is_plain_word(quote) and quote not in first_word
        verdict.fire(case.rule, f"it quotes `{quote}`", RELATED if is_vague else QUOTED)
