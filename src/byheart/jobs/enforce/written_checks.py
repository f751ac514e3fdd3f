"""Read the fields that a model wrote for a rule. They may only add a check or a trigger."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.enforce.candidate import EXAMPLES, Candidate
from byheart.model.item import CHECKS, Item
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.values import clean_fields
from byheart.verbs.example_fixes import why_no_example_fits

_WHERE_AND_WHEN = (
    *("paths", "except_paths", "branches", "except_branches"),
    *("commands", "moments", "tools"),
)
_HOW = ("except_commands", "text_of", "checked_by", "action")
_ALLOWED = {*CHECKS, *EXAMPLES, *_WHERE_AND_WHEN, *_HOW}
_ALLOWED.remove("never_store")


def read_written_check(rule: Item, written: object) -> Candidate:
    """Return the candidate that a model's fields make. Refuses with all that is wrong with them."""
    if not isinstance(written, dict):
        raise Refusal("invalid_field", "`fields` is not an object.", "Give each field by its name.")
    fields, problems = clean_fields({name: written[name] for name in written if name in _ALLOWED})
    for name in written.keys() - _ALLOWED:
        message = f"{name[:40]!r} is no field of a check or a trigger."
        problems.append(Refusal("unknown_field", message, "Leave it out."))
    refuse_if_any(problems)
    candidate = Candidate(
        {name: value for name, value in fields.items() if isinstance(value, str | tuple)}
    )
    refuse_if_any([*_changed_fields(rule, candidate), *_missing_examples(rule, candidate)])
    if not candidate.is_check and rule.standing and rule.source == "imported":
        return candidate.adding({"standing": False})
    return candidate


def _changed_fields(rule: Item, candidate: Candidate) -> Iterator[Refusal]:
    """Yield a problem for each scope or trigger of the rule's own that would be replaced."""
    for name in _WHERE_AND_WHEN:
        own, written = set(getattr(rule, name)), set(candidate.values(name))
        if own and written and own != written:
            yield Refusal("invalid_field", f"The rule keeps its own `{name}`.", "Leave it out.")


def _missing_examples(rule: Item, candidate: Candidate) -> Iterator[Refusal]:
    """Yield a problem for each kind of example that a check lacks and could have."""
    if candidate.is_check and not why_no_example_fits(candidate.applied_to(rule)):
        for name in EXAMPLES:
            if not candidate.values(name):
                yield Refusal("missing_example", f"The check has no `{name}`.", "Give one or two.")
