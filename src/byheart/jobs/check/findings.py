"""What `check` answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One place where a rule is broken."""

    id: str
    brain: str
    check: str
    level: str
    """`error`, or `warning` where the rule only warns or the owner has waived it."""
    path: str
    """From the repository's root, as git spells it. Empty for a commit's message."""
    line: int | None
    """None for the file as a whole. For `keep_text`, the line where the text used to be."""
    message: str
    text: str
    """The rule's own words."""
    commit: str | None = None
    """The commit whose message breaks the rule."""


@dataclass(frozen=True)
class Problem:
    """A rule that is not doing its job."""

    code: str
    """`broken_rule`, `stale_check` or `cannot_run`."""
    message: str
    path: str | None = None


@dataclass(frozen=True)
class Audit:
    """The result of one run of `check`."""

    subject: str
    """What was judged, in words."""
    files: int
    rules: int
    """How many rules are in force here and have a check that a commit can break."""
    findings: Sequence[Finding]
    problems: Sequence[Problem]
    warnings: Sequence[str]

    @property
    def fails(self) -> bool:
        """Whether any finding is an error."""
        return any(finding.level == "error" for finding in self.findings)
