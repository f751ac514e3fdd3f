"""The table of scope conditions, and the doors that follow from it."""

import pytest

from byheart.brain import Where
from byheart.clients.codex import setup as codex_setup
from byheart.model.item import FIELDS
from byheart.model.scope import CALLER_CONDITIONS, CONDITIONS


def test_every_scope_field_is_a_condition():
    fields = {name for name, field in FIELDS.items() if field.group == "scope"}
    fields.remove("except_paths")  # It only takes files away from `paths`, and gives no priority.
    fields -= {"branches", "except_branches"}  # Globs, which `guard.rulebook` judges.
    assert {condition.name for condition in CONDITIONS} == fields


def test_conditions_are_listed_widest_first():
    priorities = [condition.priority for condition in CONDITIONS]
    assert priorities == sorted(set(priorities))


@pytest.mark.parametrize("condition", CALLER_CONDITIONS, ids=lambda condition: condition.name)
def test_a_caller_can_state_each_condition(condition):
    assert condition.help
    assert Where.__annotations__.keys() & set(condition.spellings)
    assert condition.variable in codex_setup.INHERITED  # Codex passes on no others.
