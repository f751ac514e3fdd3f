"""The table of verbs: every write that can be planned, or kept as a proposal to plan later."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from byheart.model.changes import Actor, ChangeSet
from byheart.verbs.checkin import Checkin, checkin
from byheart.verbs.exclude import Exclude, exclude
from byheart.verbs.importing.planning import import_drafts
from byheart.verbs.importing.request import Import
from byheart.verbs.remember import Remember, remember
from byheart.verbs.resolve import Resolve, resolve
from byheart.verbs.retire import Restore, Retire, restore, retire
from byheart.verbs.revise import Revise, revise
from byheart.verbs.undo import Undo, undo
from byheart.verbs.view import View

Planner = Callable[[View, Any, Actor, datetime], ChangeSet]


@dataclass(frozen=True)
class Verb:
    """A verb's request type, and the function that turns such a request into changes."""

    request: type
    """A dataclass of plain JSON values, with a `reason`."""
    plan: Planner


VERBS = {
    "remember": Verb(Remember, remember),
    "revise": Verb(Revise, revise),
    "retire": Verb(Retire, retire),
    "restore": Verb(Restore, restore),
    "exclude": Verb(Exclude, exclude),
    "undo": Verb(Undo, undo),
    "resolve": Verb(Resolve, resolve),
    "checkin": Verb(Checkin, checkin),
    "import": Verb(Import, import_drafts),
}


def verb_of(request: object) -> str:
    """Return the name of the verb that takes this request."""
    return next(name for name, verb in VERBS.items() if type(request) is verb.request)


def plan(view: View, request: object, actor: Actor, now: datetime) -> ChangeSet:
    """Return the changes that a request asks for, or raise a `Refusal`. Nothing is written."""
    return VERBS[verb_of(request)].plan(view, request, actor, now)
