"""What an agent would be told in a project, and at a command or a file. Nothing is run."""

from __future__ import annotations

from typing import Any

from byheart.core import rules, why
from byheart.model.refusal import Refusal
from byheart.model.scope import CALLER_CONDITIONS, GLOBAL, Situation, slug
from byheart.model.values import did_you_mean
from byheart.server.ui.request import Page, PageRequest

_CONDITIONS = tuple(c.name for c in CALLER_CONDITIONS if c.name not in ("project", "instance"))


def show(visit: PageRequest) -> Page:
    caller, projects = visit.caller, visit.projects()
    project = visit.asked("project") if "project" in visit.query else caller.project or ""
    project = "" if slug(project or GLOBAL) == GLOBAL else project
    if visit.site.local and slug(project) != slug(caller.project or ""):
        caller = visit.site.local.outside()  # This repository's own rules do not hold there.
    given = Situation(project=project, **{name: visit.asked(name) for name in _CONDITIONS})
    command, path = visit.asked("command"), visit.asked("path")
    values: dict[str, Any] = {"project": project, "projects": projects, "conditions": _CONDITIONS}
    values["is_detailed"] = any(map(visit.asked, (*_CONDITIONS, "text", "doing")))
    if project and slug(project) not in map(slug, projects):
        values["doubt"] = f"No project is named {project}. {did_you_mean(project, projects)}"

    verdicts = []
    try:
        values["rules"] = rules.rules(caller, caller.situation(given))
        visit.shows(rule.id for rule in values["rules"].rules)
        if command:
            action = why.action_of(caller, command, None, None, None, False)
            verdicts.append(("Running", command, why.why(caller, action, given)))
        if path:
            read = visit.asked("doing") == "read"
            text = None if read else visit.query.get("text", "").replace("\r\n", "\n") or None
            action = why.action_of(caller, None, path, text, None, read)
            doing = "Reading" if read else "Editing"
            verdicts.append((doing, path, why.why(caller, action, given)))
    except Refusal as refusal:
        return Page("preview.html", values | {"verdicts": verdicts}, refusal)
    return Page("preview.html", values | {"verdicts": verdicts})
