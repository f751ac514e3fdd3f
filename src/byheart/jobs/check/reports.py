"""An audit in the forms that CI systems read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from byheart import __version__
from byheart.jobs.check.findings import Audit, Finding
from byheart.model.brains import REPO

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def github(audit: Audit, strict: bool) -> Iterator[str]:
    """Yield workflow commands, which GitHub Actions shows as annotations on the diff."""
    for finding in audit.findings:
        title = f"byheart: {finding.id}"
        file = finding.path or None
        yield _command(finding.level, finding.message, file=file, line=finding.line, title=title)
    for problem in audit.problems:
        yield _command(_level(strict), problem.message, file=problem.path, title="byheart")
    for warning in audit.warnings:
        yield _command("notice", warning, title="byheart")


def _command(level: str, message: str, **properties: str | int | None) -> str:
    values = {name: str(value) for name, value in properties.items() if value is not None}
    listed = ",".join(f"{name}={_escaped(value, ':,')}" for name, value in values.items())
    return f"::{level} {listed}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    """Return text with `%`, line ends and the characters in `also` percent-encoded."""
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)


def _level(strict: bool) -> str:
    """Return the level of a problem with a rule."""
    return "error" if strict else "warning"


def sarif(audit: Audit, strict: bool) -> dict[str, Any]:
    """Return a SARIF 2.1.0 log. Problems with the rules are notifications, not results."""
    broken = {_rule_id(finding): finding for finding in audit.findings}
    numbers = {id: number for number, id in enumerate(broken)}
    rules = [
        {
            "id": id,
            "shortDescription": {"text": finding.text},
            "defaultConfiguration": {"level": finding.level},
        }
        for id, finding in broken.items()
    ]
    results = [
        {
            "ruleId": _rule_id(finding),
            "ruleIndex": numbers[_rule_id(finding)],
            "level": finding.level,
            "message": {"text": finding.message},
            "locations": [_location(finding.path, finding.line)] if finding.path else [],
        }
        for finding in audit.findings
    ]
    notifications = [
        {
            "level": _level(strict),
            "message": {"text": problem.message},
            "locations": [_location(problem.path)] if problem.path else [],
        }
        for problem in audit.problems
    ]
    notifications += [{"level": "note", "message": {"text": text}} for text in audit.warnings]
    run = {
        "tool": {"driver": {"name": "byheart", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule_id(finding: Finding) -> str:
    """Return an id that is unique in the log: two brains may each have a rule of one id."""
    return finding.id if finding.brain == REPO else f"{finding.brain}:{finding.id}"


def _location(path: str, line: int | None = None) -> dict[str, Any]:
    file = {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    # GitHub's code scanning wants a line even for a finding about the whole file.
    return {"physicalLocation": {"artifactLocation": file, "region": {"startLine": line or 1}}}
