"""Checks whose premise is gone. They block nothing, and the owner should hear of it."""

from __future__ import annotations

from itertools import groupby

from byheart.guard.checks.paths import matching
from byheart.guard.rule import Rule
from byheart.guard.texts import read_text


def stale_checks(rule: Rule, root: str) -> list[str]:
    """A sentence for each kept path or text that the project no longer has."""
    found = [
        f"It keeps {written}, which does not exist."
        for written, globs in groupby(rule.checks.get("keep_path", ()), key=lambda glob: glob[0])
        if not any(matching(list(globs), root))
    ]
    for literal in rule.checks.get("keep_text", ()):
        if not any(literal in (read_text(path, root) or "") for path in matching(rule.paths, root)):
            found.append(f"It keeps `{literal}`, which none of its files holds.")
    return found
