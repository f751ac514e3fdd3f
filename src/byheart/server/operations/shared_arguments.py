"""The arguments that several operations take, with the functions that make sense of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from byheart.model.item import FIELDS
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import CALLER_CONDITIONS, Situation
from byheart.server.operations.argument import Argument
from byheart.server.operations.operation import Call
from byheart.verbs.field_aliases import CHECK_KINDS, TARGET_KINDS

LARGEST_PAGE = 1000

ID = Argument("id", "The item's id.", required=True)
REASON = Argument("reason", "Why, for the log.", required=True, default="")
PROPOSE = Argument("propose", "Hold it as a proposal.", "flag", default=False)
HERE = Argument(
    "here",
    "The project that the caller works in: a note's default, opened by a write.",
    reading="skip",
)
TEXT = Argument("text", "The first paragraph is what agents are shown.", reading="verbatim")
UNSET = Argument("unset", "Fields to drop.", "names", default=(), mcp=True)
VERSION = Argument(
    "version", "The item's version as it was read. If it has changed since, nothing is.", mcp=True
)

SITUATION = (
    *(
        Argument(condition.spellings[0], condition.help, aliases=condition.spellings[1:])
        for condition in CALLER_CONDITIONS
        if condition.name != "project"
    ),
    Argument("project", "The caller's project."),
    Argument("scope", "The same as `project`.", mcp=True),
)
BRANCH = Argument("branch", "The branch that the caller has checked out.", mcp=True)

LIMIT = Argument("limit", f"How many, from 1 to {LARGEST_PAGE}.", "integer", default=50)
CURSOR = Argument("cursor", "The `next` of the page before.", default="")
NEXT = {"next": str | None}
"""The key of a paged answer that holds the cursor of the page after it."""

_TARGET = {
    "type": "object",
    "properties": {
        "kind": {"type": "string", "enum": list(TARGET_KINDS)},
        "value": {"type": "string"},
    },
}
ITEM_FIELDS = (
    Argument("scope", "A project, or `global`. A rule needs one."),
    *(
        Argument(name, field.help, field.shape, choices=field.choices, http=name != "shelf")
        for name, field in FIELDS.items()
    ),
    Argument("targets", schema={"type": "array", "items": _TARGET}),
    Argument("check_kind", choices=tuple(CHECK_KINDS)),
    Argument("check_path"),
    Argument("check_literal"),
    Argument("check_literals", shape="literals"),
)
"""An item's fields, and the other spellings of them that `verbs.field_aliases` translates."""


def item_fields(
    mcp: Collection[str] = (), mcp_help: Mapping[str, str] | None = None
) -> list[Argument]:
    """Return an item's fields as arguments, of which an MCP tool lists those named in `mcp`.

    They reach the operation unread, in `Call.fields`, so that the gate can list every problem.
    """
    help = mcp_help or {}
    return [
        replace(field, reading="skip", mcp=field.name in mcp, mcp_help=help.get(field.name, ""))
        for field in ITEM_FIELDS
    ]


def situation_of(call: Call, branch: str | None = None) -> Situation:
    """Return the caller's situation, for an operation that takes `SITUATION`."""
    names = {condition.name: call[condition.spellings[0]] for condition in CALLER_CONDITIONS}
    names["project"] = call["scope"] or call["project"]
    return call.caller.situation(call.caller.stated(branch=branch, **names))


def limit_of(call: Call) -> int:
    """Return the size of the page, for an operation that takes `LIMIT`."""
    limit: int = call["limit"]
    if not 1 <= limit <= LARGEST_PAGE:
        fix = f"Keep it from 1 to {LARGEST_PAGE}."
        raise Refusal("invalid_query", f"`limit` cannot be {limit}.", fix)
    return limit


def next_cursor(cursors: list[str], limit: int) -> str | None:
    """Return the cursor of a page's last row, or None if no row follows that one."""
    return cursors[limit - 1] if len(cursors) > limit else None


def page(name: str, rows: list[Json], limit: int, cursor_key: str) -> Json:
    """Return a paged answer. `rows` must go past the limit if there is a further page."""
    return {name: rows[:limit], "next": next_cursor([str(row[cursor_key]) for row in rows], limit)}
