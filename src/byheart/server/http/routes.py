"""Every route of the HTTP API. The server, its OpenAPI document and its tests follow from this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from byheart.core.recall import DETAILS, MAX_LIMIT
from byheart.core.results import Recall, Rules, Why, Written
from byheart.jobs.consolidate.consolidating import Report
from byheart.jobs.lint.finding import Finding
from byheart.jobs.transfer.importing import Imported
from byheart.model.item import FIELDS, Item
from byheart.model.json_object import Json
from byheart.model.scope import CALLER_CONDITIONS
from byheart.search.query import INCLUDABLE
from byheart.server.arguments import Arguments
from byheart.server.http import handlers
from byheart.server.http.session import Me, TokenSession
from byheart.server.mcp import schemas, tools
from byheart.stores.feed import Feed

PREFIX = "/v1"


@dataclass(frozen=True)
class Route:
    method: str
    name: str
    role: str
    """The least that may call it. What it may then change is for `core.access` to say."""
    handle: Callable[[TokenSession, Arguments], Any]
    summary: str
    answer: Any
    """Its type, or its keys with theirs. Several are merged."""
    takes: Mapping[str, Json] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    writes: bool = False
    """It takes an idempotency key."""

    @property
    def path(self) -> str:
        return f"{PREFIX}/{self.name}"


def _text(description: str) -> Json:
    return {"type": "string", "description": description}


def _texts(description: str) -> Json:
    return {"type": "array", "items": schemas.TEXT, "description": description}


def _flag(description: str) -> Json:
    return {"type": "boolean", "description": description}


def _number(description: str) -> Json:
    return {"type": "integer", "description": description}


def _tool(name: str) -> Callable[[TokenSession, Arguments], Any]:
    return lambda visit, given: tools.HANDLERS[name](visit.caller, given)


_ID = {"id": _text("The item's id.")}
_REASON = {"reason": _text("Why, for the log.")}
_WRITE = _REASON | {
    "propose": _flag("Hold it as a proposal."),
    "here": _text("The project that the caller works in: a note's default, opened by a write."),
}
_OPENS = {"new_collection_named_by_owner": _text("Repeat a new project's name here to open it.")}
_SPELLINGS = ("targets", "check_kind", "check_path", "check_literal", "check_literals")
_ITEM = {
    "text": _text("The first paragraph is what agents are shown."),
    "scope": _text("A project, or `global`. A rule needs one."),
    **{
        name: schemas.schema_of(each) | {"description": each.help}
        for name, each in FIELDS.items()
        if name != "shelf"
    },
    **{name: schemas.TOOLS["remember"][2][name] for name in _SPELLINGS},
}
_EDITS = _ITEM | {
    "unset": _texts("Fields to drop."),
    "version": _text("The item's version as it was read. If it has changed since, nothing is."),
}
_SITUATION = {c.spellings[0]: _text(c.help) for c in CALLER_CONDITIONS}
_SITUATION["scope"] = _text("The same.")
_LIMIT = {"limit": _number(f"How many, from 1 to {handlers.LARGEST_PAGE}.")}
_PAGED = _LIMIT | {"cursor": _text("The `next` of the page before.")}
_NEXT = {"next": str | None}
_RECALL = _SITUATION | {
    "query": _text("What to look for."),
    "limit": _number(f"How many hits, from 1 to {MAX_LIMIT}. 10 unless given."),
    "detail": _text("How much of each hit.") | {"enum": list(DETAILS)},
    "budget": _number("The most tokens that the hits may take."),
    "all_projects": _flag("Search whatever holds in any situation."),
    **{
        name: _texts(f"Only items with one of these as their {name}.")
        for name in ("kind", "category")
    },
    "tags": _texts("Only items with all of these tags."),
    **{name: _text(f"Only items of this {name}.") for name in ("realm", "collection")},
    **{name: _text(f"Only items made {name} this date.") for name in ("since", "until")},
    "include": _texts(f"What is otherwise left out: {', '.join(INCLUDABLE)}."),
}
_DRAFT = {
    "type": "object",
    "required": ["text"],
    "properties": {
        "text": schemas.TEXT,
        "id": schemas.TEXT,
        "fields": {"type": "object", "description": "As `remember` takes them."},
        "collection": _text("The folder of the library that a note goes to."),
    },
}
_UPLOAD = {"upload": _text("A random name for this upload.")}

ROUTES = (
    Route("GET", "me", "reader", handlers.me, "The token's tenant, role and projects.", Me),
    Route(
        "POST",
        "remember",
        "proposer",
        _tool("remember"),
        "Add an item.",
        Written,
        takes={"id": _text("One is made from the text unless given.")} | _ITEM | _WRITE | _OPENS,
        needs=("text", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "revise",
        "proposer",
        _tool("revise"),
        "Change an item's text or fields.",
        Written,
        takes=_ID | _EDITS | _WRITE | _OPENS,
        needs=("id", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "retire",
        "proposer",
        _tool("retire"),
        "Move an item to the archive.",
        Written,
        takes=_ID | _WRITE,
        needs=("id", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "restore",
        "proposer",
        handlers.restore,
        "Bring a retired item back.",
        Written,
        takes=_ID | _WRITE,
        needs=("id", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "undo",
        "proposer",
        _tool("undo"),
        "Reverse an operation.",
        Written,
        takes={"op": _text("This token's last, unless given.")} | _WRITE,
        needs=("reason",),
        writes=True,
    ),
    Route(
        "POST",
        "import",
        "proposer",
        handlers.import_items,
        "Add many items as one operation.",
        Imported,
        takes={
            "items": {"type": "array", "items": _DRAFT},
            "name": _text("What the operation is known by."),
            "project": _text("The items' project, or `global`."),
            "dry_run": _flag("Only say what would happen."),
            **_WRITE,
        },
        needs=("items", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "confirm",
        "writer",
        handlers.confirm,
        "Carry out a proposal, with any edits.",
        Written,
        takes={"id": _text("The proposal's id."), "seen": _text("The proposal's version as read.")}
        | _EDITS
        | _REASON,
        needs=("id", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "reject",
        "writer",
        handlers.reject,
        "Turn down a proposal.",
        Written,
        takes={"id": _text("The proposal's id.")} | _REASON,
        needs=("id", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "purge",
        "admin",
        handlers.purge,
        "Destroy an item and its history.",
        Written,
        takes=_ID | _REASON,
        needs=("id", "reason"),
        writes=True,
    ),
    Route(
        "POST",
        "reindex",
        "writer",
        handlers.reindex,
        "Embed whatever is not embedded yet.",
        answer={"mode": str, "items": int, "skipped": list[dict[str, str]], "notes": list[str]},
    ),
    Route(
        "POST",
        "recall",
        "reader",
        _tool("recall"),
        "Search by words and meaning.",
        Recall,
        takes=_RECALL,
        needs=("query",),
    ),
    Route(
        "POST",
        "why",
        "reader",
        handlers.why,
        "Judge a command or an edit.",
        Why,
        takes={
            "command": _text("A shell line."),
            "path": _text("Or a file, from the project's root."),
            "text": _text("What an edit adds to it."),
            "old": _text("What the edit replaces."),
            "read": _flag("The file is only read."),
            **_SITUATION,
        },
    ),
    Route(
        "GET",
        "rules",
        "reader",
        handlers.rules,
        "The rules that an agent would be given.",
        answer=(Rules, {"budgets": dict[str, int]}),
        takes={
            **_SITUATION,
            "global_budget": _number("Room for standing rules that hold everywhere."),
            "project_budget": _number("Room for the project's standing rules."),
            "all": _flag("List every rule, with its state."),
            "path": _text("Only those that hold for this file."),
            "realm": _text("Only those of this realm."),
        },
    ),
    Route(
        "GET",
        "open",
        "reader",
        handlers.open_item,
        "One item, with its links and history.",
        answer=(Item, {"links": list[str], "backlinks": list[str], "history": list[Json]}),
        takes={"id": _text("An id, or else a key.")} | _SITUATION,
        needs=("id",),
    ),
    Route(
        "GET",
        "lookup",
        "reader",
        _tool("lookup"),
        "The value of a key that holds here.",
        Item,
        takes={"key": _text("A key, or else an id.")} | _SITUATION,
        needs=("key",),
    ),
    Route(
        "GET",
        "items",
        "reader",
        handlers.items,
        "Every item, by path, retired ones included.",
        answer={"items": list[Item], **_NEXT},
        takes=_PAGED,
    ),
    Route(
        "GET",
        "log",
        "reader",
        handlers.log,
        "Operations, newest first.",
        answer={"operations": list[Json], **_NEXT},
        takes={"id": _text("One item's, or the operation with this `op` and its diff.")} | _PAGED,
    ),
    Route(
        "GET",
        "proposals",
        "reader",
        handlers.proposals,
        "Writes that wait, oldest first.",
        answer={"proposals": list[Json], **_NEXT},
        takes=_PAGED,
    ),
    Route(
        "GET",
        "consolidate",
        "reader",
        handlers.consolidate,
        "Duplicates and contradictions, with evidence.",
        Report,
        takes=_LIMIT | {"detector": _texts("Run only these.")},
    ),
    Route(
        "GET",
        "lint",
        "reader",
        handlers.lint,
        "What is amiss in the files.",
        answer={"findings": list[Finding]},
    ),
    Route(
        "GET",
        "changes",
        "reader",
        handlers.changes,
        "The files changed since a cursor.",
        Feed,
        takes=_LIMIT | {"cursor": _text("The `cursor` of the last answer.")},
    ),
    Route(
        "GET",
        "access",
        "admin",
        handlers.access,
        "The access log, newest first.",
        answer={"accesses": list[Json], **_NEXT},
        takes={
            "token": _text("Only this token's, by id or name."),
            "verb": _text("Only this route's or tool's."),
            "id": _text("Only those that concerned this item."),
            "since": _text("Only those from this time on."),
            **_PAGED,
        },
    ),
    Route("GET", "bundle", "admin", handlers.download, "The brain with its history.", bytes),
    Route(
        "PUT",
        "bundle",
        "admin",
        handlers.upload_part,
        "Send one part of a packed brain.",
        {},
        takes=_UPLOAD | {"part": _number("Its number, from 0.")},
        needs=("upload", "part"),
    ),
    Route(
        "POST",
        "bundle",
        "admin",
        handlers.move_in,
        "Unpack an upload into an empty tenant.",
        answer={"files": int, "operations": int},
        takes=_UPLOAD | {"parts": _number("How many parts it has.")},
        needs=("upload", "parts"),
        writes=True,
    ),
)
