"""The Preview page: what an agent would be told in a project, or at a command or a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from byheart.core import rules, why
from byheart.core.caller import Caller
from byheart.core.results import Why
from byheart.model.refusal import Refusal
from byheart.model.scope import CALLER_CONDITIONS, GLOBAL, Situation, slug
from byheart.model.values import did_you_mean
from byheart.server.ui.request import Page, PageRequest

_CONDITIONS = tuple(c.name for c in CALLER_CONDITIONS if c.name not in ("project", "instance"))
"""The conditions under "More about the situation"."""


class _Verdict(NamedTuple):
    verb: str
    subject: str
    why: Why


def show(request: PageRequest) -> Page:
    """Show the rules for a situation, and judge the command and the path. Nothing is run."""
    caller = request.caller
    project = request.param("project") if "project" in request.query else caller.project
    if not project or slug(project) == GLOBAL:
        project = ""
    if request.site.local and slug(project) != slug(caller.project or ""):
        caller = request.site.local.outside()  # This repository's own rules do not hold there.
    situation = Situation(project=project, **{name: request.param(name) for name in _CONDITIONS})

    projects = request.projects()
    verdicts: list[_Verdict] = []
    values: dict[str, Any] = {
        "project": project,
        "projects": projects,
        "conditions": _CONDITIONS,
        "is_detailed": any(request.param(name) for name in (*_CONDITIONS, "text", "doing")),
        "verdicts": verdicts,
    }
    if project and slug(project) not in map(slug, projects):
        values["warning"] = f"No project is named {project}. {did_you_mean(project, projects)}"
    try:
        values["rules"] = rules.rules(caller, caller.situation(situation))
        request.log_shown(rule.id for rule in values["rules"].rules)
        verdicts.extend(_judge(request, caller, situation))
    except Refusal as refusal:
        return Page("preview.html", values, refusal)
    return Page("preview.html", values)


def _judge(request: PageRequest, caller: Caller, situation: Situation) -> Iterator[_Verdict]:
    """Yield a verdict on the command, and one on the path, for those that the form gives."""
    if command := request.param("command"):
        question = why.Question(command=command)
        yield _Verdict("Running", command, why.why(caller, question, situation))
    if path := request.param("path"):
        is_read = request.param("doing") == "read"
        text = "" if is_read else request.query.get("text", "").replace("\r\n", "\n")
        question = why.Question(path=path, text=text or None, read=is_read)
        verb = "Reading" if is_read else "Editing"
        yield _Verdict(verb, path, why.why(caller, question, situation))
