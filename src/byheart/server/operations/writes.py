"""Operations that add or change one item, or decide on one proposal."""

from __future__ import annotations

from dataclasses import replace

from byheart.core import items, proposals
from byheart.core.results import Written
from byheart.core.write import stored_fields
from byheart.jobs import writing
from byheart.model.item import CHECKS
from byheart.model.json_object import Json
from byheart.server.operations.argument import Argument
from byheart.server.operations.operation import Call, Route, operation
from byheart.server.operations.shared_arguments import (
    HERE,
    ID,
    ITEM_FIELDS,
    PROPOSE,
    REASON,
    TEXT,
    UNSET,
    VERSION,
    item_fields,
)
from byheart.verbs.proposals import Edits

_NEW_ID = Argument("id", "One is made from the text unless given.")
_NEW_TEXT = replace(TEXT, required=True, default="")
_NEW_REASON = replace(REASON, required=False, mcp=True, mcp_help="Why. Always give one")
_PROPOSAL_ID = Argument("id", "The proposal's id.", required=True)
_TEAM = Argument("team", shape="flag", http=False)
_REPO = Argument("repo", shape="flag", default=False, http=False)
_OPENS = Argument("new_collection_named_by_owner", "Repeat a new project's name here to open it.")

_NOT_LISTED_FOR_MCP = ("shelf", "source", "confidence", "enabled", "created", "never_store")
_MCP_HELP = {
    "scope": 'A project, or "global"',
    "always": "Pin to every conversation",
    "standing": "Show at conversation start",
    "falsifier": "What would show the rule no longer holds",
}
_LISTED_FOR_REVISE = (
    *("scope", "tags", "always", "falsifier", "paths", "except_paths"),
    *("branches", "except_branches", "commands", "moments", "tools"),
    *(name for name in CHECKS if name != "never_store"),
    *("except_commands", "text_of", "checked_by", "action", "must_stop", "must_allow"),
)
"""What an agent most often changes, and all that the `byheart-enforce` skill has it set."""


@operation(
    "remember",
    _NEW_TEXT,
    _NEW_REASON,
    replace(_NEW_ID, mcp=True),
    *item_fields(
        mcp=[field.name for field in ITEM_FIELDS if field.name not in _NOT_LISTED_FOR_MCP],
        mcp_help=_MCP_HELP,
    ),
    replace(PROPOSE, mcp=True),
    replace(_TEAM, mcp=True),
    replace(_OPENS, mcp=True),
    _REPO,
    HERE,
    route=Route("POST", "proposer", "Add an item.", Written),
    tool="Keep a lesson (note) or something to obey (rule). The first paragraph is what is shown.",
    writes=True,
    takes_fields=True,
)
def _remember(call: Call) -> Written:
    return _add(call, call.fields)


@operation(
    "shelve",
    _NEW_TEXT,
    Argument("shelf", required=True),
    _NEW_REASON,
    _NEW_ID,
    *item_fields(mcp=("title", "tags")),
    PROPOSE,
    _TEAM,
    replace(_OPENS, mcp=True),
    _REPO,
    tool="Keep something about the owner's own life, on a shelf that only recall reads.",
    writes=True,
    takes_fields=True,
)
def _shelve(call: Call) -> Written:
    return _add(call, call.fields | {"shelf": call["shelf"]})


def _add(call: Call, fields: Json) -> Written:
    return writing.remember(
        call.caller,
        call["text"],
        fields,
        id=call["id"],
        reason=call["reason"],
        propose=call["propose"],
        repo=call["repo"],
        team=call["team"],
        opens=call[_OPENS.name],
    )


@operation(
    "revise",
    ID,
    REASON,
    replace(TEXT, mcp=True),
    VERSION,
    UNSET,
    *(replace(field, mcp_lists_choices=False) for field in item_fields(mcp=_LISTED_FOR_REVISE)),
    replace(PROPOSE, mcp=True),
    _TEAM,
    _OPENS,
    HERE,
    route=Route("POST", "proposer", "Change an item's text or fields.", Written),
    tool="Change an item. Takes any field of remember; a list replaces the old one.",
    writes=True,
    takes_fields=True,
)
def _revise(call: Call) -> Written:
    return writing.revise(
        call.caller,
        call["id"],
        call["text"],
        call.fields,
        unset=call["unset"],
        version=call["version"],
        reason=call["reason"],
        propose=call["propose"],
        team=call["team"],
        opens=call[_OPENS.name],
    )


@operation(
    "retire",
    ID,
    REASON,
    PROPOSE,
    _TEAM,
    HERE,
    route=Route("POST", "proposer", "Move an item to the archive.", Written),
    tool="Archive an item that no longer holds.",
    writes=True,
)
def _retire(call: Call) -> Written:
    return items.retire(
        call.caller, call["id"], reason=call["reason"], propose=call["propose"], team=call["team"]
    )


@operation(
    "restore",
    ID,
    REASON,
    PROPOSE,
    HERE,
    route=Route("POST", "proposer", "Bring a retired item back.", Written),
    writes=True,
)
def _restore(call: Call) -> Written:
    written = items.restore(call.caller, call["id"], reason=call["reason"], propose=call["propose"])
    return writing.advised(call.caller, written)


@operation(
    "undo",
    Argument("op", "This token's last, unless given.", mcp=True),
    REASON,
    PROPOSE,
    _TEAM,
    HERE,
    route=Route("POST", "proposer", "Reverse an operation.", Written),
    tool="Reverse your last write, or the op named.",
    writes=True,
)
def _undo(call: Call) -> Written:
    written = items.undo(
        call.caller, call["op"], reason=call["reason"], propose=call["propose"], team=call["team"]
    )
    return writing.advised(call.caller, written)


@operation(
    "confirm",
    _PROPOSAL_ID,
    REASON,
    Argument("seen", "The proposal's version as read."),
    TEXT,
    VERSION,
    UNSET,
    *item_fields(),
    route=Route("POST", "writer", "Carry out a proposal, with any edits.", Written),
    writes=True,
    takes_fields=True,
)
def _confirm(call: Call) -> Written:
    fields, problems = stored_fields(call.caller, call.fields, "")
    if problems:
        raise problems[0]
    edits = Edits(text=call["text"], fields=fields, unset=call["unset"], version=call["version"])
    written = proposals.confirm(call.caller, call["id"], call["reason"], edits, call["seen"])
    return writing.advised(call.caller, written)


@operation(
    "reject",
    _PROPOSAL_ID,
    REASON,
    route=Route("POST", "writer", "Turn down a proposal.", Written),
    writes=True,
)
def _reject(call: Call) -> Written:
    return proposals.reject(call.caller, call["id"], call["reason"])


@operation(
    "purge",
    ID,
    REASON,
    route=Route("POST", "admin", "Destroy an item and its history.", Written),
    writes=True,
)
def _purge(call: Call) -> Written:
    return call.session.purge(call["id"], call["reason"])
