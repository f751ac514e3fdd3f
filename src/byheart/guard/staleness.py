"""Find the checks that protect something which is gone, so that the owner can be told."""

from __future__ import annotations

from byheart.guard.checks import load_check
from byheart.guard.rule import Rule
from byheart.guard.workspace import Workspace


def stale_checks(rule: Rule, workspace: Workspace, root: str) -> list[str]:
    """Return a sentence for each thing that the rule protects and the project no longer has."""
    sentences: list[str] = []
    for name in rule.action_checks:
        sentences += load_check(name).stale(rule, rule.checks[name], workspace, root)
    return sentences
