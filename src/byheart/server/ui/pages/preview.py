"""The Preview page: what a client's agent would be told at the start, or at a command or a file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from byheart.clients import known
from byheart.clients.described_call import USUAL_CLIENT, traits
from byheart.clients.loaded_files import already_loaded
from byheart.core import why
from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.core.results import Why
from byheart.decision.opening import header, room_for_rules, rules_block
from byheart.guard.delivery import Opening
from byheart.guard.empty_workspace import STAND_IN_ROOT
from byheart.guard.renames import renamed, untrusted
from byheart.guard.rule import Rule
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
    is_sure: bool
    """False where it goes ahead, and files that cannot be seen might have it stopped."""


@dataclass(frozen=True, kw_only=True)
class _Start:
    """The start of a conversation: the hook's text, and what became of each rule."""

    text: str
    shown: list[Rule]
    loaded: list[Rule]
    """Those that the client reads in its own instruction files."""
    waiting: list[Rule]
    withheld: list[Rule]
    elsewhere: list[Rule]


def show(request: PageRequest) -> Page:
    """Show the rules for a situation, and judge the command and the path. Nothing is run."""
    project = request.param("project") if "project" in request.query else request.caller.project
    if not project or slug(project) == GLOBAL:
        project = ""
    caller = request.site.local.caller_in(project) if request.site.local else request.caller
    client = request.param("client") or USUAL_CLIENT
    # A checkout names its own project. A stated one would follow a command into other checkouts.
    stated_project = None if caller.place.project else project
    conditions = {name: request.param(name) for name in _CONDITIONS}
    given = Situation(project=stated_project, **conditions)

    projects = request.projects()
    verdicts: list[_Verdict] = []
    warnings = _why_rules_are_off(caller)
    values: dict[str, Any] = {
        "client": client,
        "clients": {name: known.title(name) for name in sorted(known.CLIENTS)},
        "project": project,
        "projects": projects,
        "folder": caller.place.root,
        "sees_files": _sees_files(caller),
        "conditions": _CONDITIONS,
        "is_detailed": any(request.param(name) for name in (*_CONDITIONS, "text", "doing")),
        "verdicts": verdicts,
        "warnings": warnings,
    }
    if project and slug(project) not in map(slug, projects):
        warnings.append(f"No project is named {project}. {did_you_mean(project, projects)}")
    try:
        if client not in known.CLIENTS:
            message = f"There is no client {client[:80]!r}."
            raise Refusal("usage", message, "Choose one from the list.")
        values["can_ask"] = traits(client, caller.cwd).can_ask
        start = values["start"] = _start(caller, client, caller.situation(given))
        request.log_shown(rule.id for rule in (*start.shown, *start.waiting, *start.withheld))
        verdicts.extend(_judge(request, caller, client, given))
    except Refusal as refusal:
        return Page("preview.html", values, refusal)
    finally:
        said = [*request.caller.warnings(), *warnings, why.NO_FILES]
        found = [*caller.warnings(), *(text for each in verdicts for text in each.why.warnings)]
        warnings += [text for text in dict.fromkeys(found) if text not in said]
    return Page("preview.html", values)


def _sees_files(caller: Caller) -> bool:
    return caller.cwd != STAND_IN_ROOT


def _why_rules_are_off(caller: Caller) -> list[str]:
    """Return a sentence for each cause that keeps rules from applying in the caller's checkout."""
    if caller.place.off:
        return ["byheart is off in this project. `byheart project NAME` turns it on."]
    faults = [*renamed(caller.book, caller.place), *untrusted(caller.book, caller.place)]
    return [f"{message} {fix}" for _, message, fix in faults]


def _start(caller: Caller, client: str, situation: Situation) -> _Start:
    """Sort the rules as the hook does when this client starts a conversation."""
    refresh_replica(caller)
    caller.personal.settle()
    book, place = caller.book, caller.place
    loaded: set[str] = set()
    is_subagent = bool(situation.names.get("agent_class"))
    if caller.sees_files and not is_subagent:
        texts = known.instruction_texts(client, place.root, caller.cwd, os.environ)
        loaded = already_loaded(book.rules(place), texts)
    opening = Opening(book, place, situation, caller.events.use(), loaded)
    memory = caller.settings.memory(situation.profile)
    opening_lines = header(caller.settings, situation.project, memory)
    room = room_for_rules(opening_lines, traits(client, caller.cwd).limit)
    block, shown = rules_block(opening, room)
    rest = [rule for rule in opening.eligible if rule not in shown and rule.ref not in loaded]
    return _Start(
        text=f"{opening_lines}\n{block}",
        shown=shown,
        loaded=[rule for rule in opening.eligible if rule.ref in loaded],
        waiting=[rule for rule in rest if rule.lane == "triggered"],
        withheld=[rule for rule in rest if rule.lane != "triggered"],
        elsewhere=opening.elsewhere,
    )


def _judge(
    request: PageRequest, caller: Caller, client: str, given: Situation
) -> Iterator[_Verdict]:
    """Yield a verdict on the command, and one on the path, for those that the form gives."""

    def verdict(verb: str, subject: str, question: why.Question) -> _Verdict:
        answer = why.why(caller, question, given)
        is_sure = _sees_files(caller) or answer.decision != "allow"
        return _Verdict(verb, subject, answer, is_sure)

    if command := request.param("command"):
        yield verdict("Running", command, why.Question(command=command, client=client))
    if path := request.param("path"):
        is_read = request.param("doing") == "read"
        text = "" if is_read else request.query.get("text", "").replace("\r\n", "\n")
        question = why.Question(path=path, text=text or None, read=is_read, client=client)
        yield verdict("Reading" if is_read else "Editing", path, question)
