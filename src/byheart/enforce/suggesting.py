"""Suggest one check or trigger for a rule. Every suggestion that byheart makes starts here."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from byheart.enforce.candidate import EXAMPLES, WORDING, Candidate
from byheart.enforce.clauses import read_directives
from byheart.enforce.common_rules import from_common_ban, from_common_order
from byheart.enforce.directives import Directive, read_whole
from byheart.enforce.messages import from_forms
from byheart.enforce.named_bans import from_named_ban
from byheart.enforce.orders import from_order
from byheart.enforce.places import PROSE, cannot_hold, take_place
from byheart.enforce.triggers import trigger_for
from byheart.enforce.waits import from_waits
from byheart.guard.compiling import compile_rule
from byheart.model.item import CHECKS, TRIGGERS, Item, checks_in
from byheart.model.values import clean_fields

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_ADDABLE = (*CHECKS, *EXAMPLES, "except_commands")
"""The fields in which two candidates may differ, and still be joined into one."""
_EXCEPTION_IN_A_BAN = re.compile(r"(?i)\b(?:except (?:in|for|when|on|where|with)|other than)\b.*")
_PERMITS = re.compile(r"(?i)\b(?:use|edit in|required|needed|fine|allowed)\b")
"""Words by which a later order allows what was banned, as in "`x` is fine in tests"."""
_OF_A_BAN_ON_CODE = ("paths", "except_paths", "action", *EXAMPLES)
"""The fields that a ban on code may have beside its patterns."""


def lacks_check(item: Item) -> bool:
    """Return whether an item is a rule that judges no action."""
    has_check = item.action or checks_in(item)
    return item.kind == "rule" and not has_check


def suggest(rule: Item, table: Table, root: str | None = None) -> Candidate | None:
    """Return the best check for a rule that has none, or else a trigger, or None.

    Recipes fill themselves in from the checkout at `root`, if one is given.
    """
    if not lacks_check(rule):
        return None
    directives = read_directives(rule.shown)
    checks = [_within(rule, check) for check in _checks_of_rule(rule, directives, root)]
    checks = [check for check in checks if _compiles(check, rule, table)]
    if checks:
        return _best(checks)
    if _has_delivery(rule):
        return None
    trigger = trigger_for(directives)
    if trigger and rule.standing:
        trigger = trigger.adding({"standing": False})
    return trigger if trigger and _compiles(trigger, rule, table) else None


def sure_check(rule: Item, table: Table, root: str | None = None) -> Candidate | None:
    """Return the check that a rule's words call for beyond doubt, or None."""
    candidate = suggest(rule, table, root)
    return candidate if candidate and candidate.is_check and candidate.is_sure else None


def _checks_of_rule(
    rule: Item, directives: Sequence[Directive], root: str | None
) -> list[Candidate]:
    """Return every check that can be read from a rule, whole or one directive at a time."""
    whole = read_whole(rule.shown, rule.text.partition("\n\n")[2])
    doubts = _doubts_of_whole(directives)
    checks = [check.doubting(*doubts) for check in from_forms(whole)]
    for number, directive in enumerate(directives):
        objections = _doubts_of_ban(directive, directives[number + 1 :]) if directive.is_ban else []
        checks += (check.doubting(*objections) for check in _checks(directive, root))
    checks += (check.doubting(*doubts) for check in from_waits(whole, root))
    return checks


def _has_delivery(rule: Item) -> bool:
    """Return whether a rule already says when it is to be shown."""
    # An import makes a rule standing for want of anything better. An owner who did so meant it.
    is_kept_standing = rule.standing and rule.source != "imported"
    has_trigger = any(getattr(rule, name) for name in TRIGGERS)
    has_scope = rule.paths or rule.skill or rule.agent
    return bool(rule.always or is_kept_standing or has_scope or has_trigger)


def _doubts_of_whole(directives: Sequence[Directive]) -> list[str]:
    """Return the doubts about any check that is read from all of a rule at once."""
    doubts = [cannot_hold(last.unmasked(last.task)) for last in directives[-1:] if last.task]
    return doubts + [_exception_doubt(first) for first in directives[:1] if first.exception]


def _doubts_of_ban(ban: Directive, later: Sequence[Directive]) -> list[str]:
    """Return the doubts about any check for a ban, which come from the words around its object."""
    doubts = [cannot_hold(ban.row)] if ban.row else []
    words, _ = take_place(ban, ban.words)
    if exception := _EXCEPTION_IN_A_BAN.search(words):
        doubts.append(cannot_hold(ban.unmasked(exception[0])))
    banned = ban.spans_in(words)
    for order in later:
        is_permission = not order.is_ban and _PERMITS.search(order.words)
        if is_permission and (both := [s for s in order.spans_in(order.words) if s in banned]):
            doubts.append(f"The rule goes on to allow `{both[0].text}`.")
    return doubts


def _exception_doubt(directive: Directive) -> str:
    return f'The rule goes on to make an exception ("{directive.exception}").'


def _checks(directive: Directive, root: str | None) -> Iterator[Candidate]:
    """Yield the checks for one directive, each with the directive's proviso or hedge."""
    if directive.is_ban:
        candidates, rest = from_common_ban(directive, root)
        candidates += from_named_ban(rest, root) if rest.words else ()
    else:
        candidates = [*from_order(directive)] or [*from_common_order(directive, root)]
    for candidate in candidates:
        if directive.action:
            candidate = candidate.adding({"action": directive.action})
        if directive.task and candidate.values("forbid_command") and candidate.source == WORDING:
            candidate = candidate.doubting(cannot_hold(directive.unmasked(directive.task)))
        if directive.exception:
            candidate = candidate.doubting(_exception_doubt(directive))
        yield candidate


def _within(rule: Item, candidate: Candidate) -> Candidate:
    """Return a candidate that keeps the scope and triggers that the rule already has."""
    for name in ("paths", "branches", "commands", "moments"):
        own = list(getattr(rule, name))
        if own and candidate.values(name) not in ([], own):
            if name != "paths" or any("/" in glob for glob in candidate.values(name)):
                candidate = candidate.doubting(f"The rule keeps its own `{name}`.")
            candidate = candidate.adding({name: []})
    if rule.paths and candidate.values("forbid_dependency"):
        candidate = candidate.doubting("It holds only for manifests in the rule's own `paths`.")
    if rule.except_paths and candidate.values("except_paths"):
        both = [*rule.except_paths, *candidate.values("except_paths")]
        candidate = candidate.adding({"except_paths": list(dict.fromkeys(both))})
    return candidate


def _compiles(candidate: Candidate, rule: Item, table: Table) -> bool:
    _, problems = clean_fields(candidate.fields)
    return not (problems or compile_rule(candidate.applied_to(rule), table)[1])


def _best(candidates: Sequence[Candidate]) -> Candidate:
    """Return the first of the surest and firmest candidates, joined with those that fit it."""

    def rank(candidate: Candidate) -> tuple[bool, bool]:
        return not candidate.is_sure, candidate.fields.get("action") == "warn"

    best, *others = sorted(candidates, key=rank)
    for other in others:
        if rank(other) == rank(best):
            best = _joined(best, other) or best
    return best


def _joined(one: Candidate, other: Candidate) -> Candidate | None:
    """Return one candidate with the checks of both, or None if they hold in different ways."""
    if one.values("pass_first") and other.values("pass_first"):
        return None  # Any one of its values will do, so two would be weaker than one.
    names = {*one.fields, *other.fields} - {*_ADDABLE}
    differing = {name for name in names if one.values(name) != other.values(name)}
    both = {
        name: list(dict.fromkeys([*one.values(name), *other.values(name)]))
        for name in (*_ADDABLE, "paths", "except_paths", "text_of")
    }
    kept = [*_exceptions_kept(one, other), *_exceptions_kept(other, one)]
    lost = {*both["except_commands"]} - {*kept, *both["forbid_command"]}
    if lost and one.source == other.source == WORDING:
        one = one.doubting(f"It would also stop `{min(lost)}`.")
    both["except_commands"] = list(dict.fromkeys(kept))
    if differing == {"action"} and "warn" not in one.values("action") + other.values("action"):
        one = one.adding({"action": "ask"})
    elif differing and not (_is_on_code(one) and _is_on_code(other) and "action" not in differing):
        return None
    elif differing and not (one.values("paths") and other.values("paths")):
        both["paths"] = []
    # What one allows the other may stop.
    return one.adding({**both, "must_allow": []}).doubting(*other.doubts)


def _exceptions_kept(one: Candidate, other: Candidate) -> list[str]:
    """Return the exceptions of one candidate that take nothing from what the other forbids."""
    forbidden = tuple(f"{command} " for command in other.values("forbid_command"))
    return [
        command for command in one.values("except_commands") if not command.startswith(forbidden)
    ]


def _is_on_code(candidate: Candidate) -> bool:
    """Return whether a candidate only bans patterns, in files that it picks by language alone."""
    has_no_other_field = {*candidate.fields} <= {"forbid_pattern", *_OF_A_BAN_ON_CODE}
    names_no_folder = not any("/" in glob for glob in candidate.values("paths"))
    exempts_only_prose = candidate.values("except_paths") in ([], [*PROSE])
    return has_no_other_field and names_no_folder and exempts_only_prose
