"""Operations that search, fetch and list."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import fields, replace

from byheart.core import history, proposals, read, recall, rules, why
from byheart.core.results import Recall, Rules, Why, as_json
from byheart.core.resume import resume
from byheart.model.item import Item
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.search.query import INCLUDABLE
from byheart.server.operations.argument import Argument
from byheart.server.operations.operation import Call, Route, operation
from byheart.server.operations.shared_arguments import (
    BRANCH,
    CURSOR,
    LIMIT,
    NEXT,
    SITUATION,
    limit_of,
    next_cursor,
    page,
    situation_of,
)

_MOST_LISTED_ELSEWHERE = 20

_LOCAL = Argument("local", shape="flag", default=False, http=False)
_PATH = Argument("path", "Only those that hold for this file.", mcp=True)
_REALM = Argument("realm", "Only those of this realm.")
_FILTERS = (
    Argument(
        "kind", "Only items with one of these as their kind.", "names", mcp=True, mcp_shape="text"
    ),
    Argument("category", "Only items with one of these as their category.", "names"),
    Argument("tags", "Only items with all of these tags.", "names", aliases=("tag",), mcp=True),
    Argument("realm", "Only items of this realm.", mcp=True),
    Argument("collection", "Only items of this collection.", mcp=True),
    Argument("since", "Only items made since this date.", mcp=True),
    Argument("until", "Only items made until this date.", mcp=True),
    Argument("include", f"What is otherwise left out: {', '.join(INCLUDABLE)}.", "names"),
)


@operation(
    "recall",
    Argument("query", "What to look for.", default="", required=True, mcp_optional=True),
    Argument(
        "limit",
        f"How many hits, from 1 to {recall.MAX_LIMIT}. 10 unless given.",
        "integer",
        default=10,
        mcp=True,
    ),
    Argument("budget", "The most tokens that the hits may take.", "integer", mcp=True),
    Argument("detail", "How much of each hit.", default="card", choices=recall.DETAILS, mcp=True),
    # An agent must be able to name each scope in which `remember` lets it save.
    *(replace(argument, mcp=argument.name != "project") for argument in SITUATION),
    *(replace(argument, reading="raw") for argument in _FILTERS),  # `recall` checks them.
    Argument(
        "all_projects", "Search whatever holds in any situation.", "flag", default=False, mcp=True
    ),
    replace(_LOCAL, mcp=True),
    route=Route("POST", "reader", "Search by words and meaning.", Recall),
    tool="Search lessons, rules, notes and past conversations. With no query: where work stopped.",
)
def _recall(call: Call) -> Recall | Json:
    has_filter = any(call[argument.name] is not None for argument in _FILTERS)
    if not (call["query"] or has_filter) and history.is_available(call.caller):
        return {"mode": "lexical", "hits": [], "conversations": [], **resume(call.caller)}
    if not call["query"]:
        raise Refusal("missing_argument", "`query` is missing.", "Send `query`.")
    _leave_team_out_if_local(call)
    return recall.recall(
        call.caller,
        call["query"],
        situation_of(call),
        limit=call["limit"],
        budget=call["budget"],
        detail=call["detail"],
        all_projects=call["all_projects"],
        filters={argument.name: call[argument.name] for argument in _FILTERS},
    )


@operation(
    "lookup",
    Argument("key", "A key, or else an id.", required=True, aliases=("id",)),
    *SITUATION,
    _LOCAL,
    route=Route("GET", "reader", "The value of a key that holds here.", Item),
    tool="Fetch one item whole, by its key or id, or a passage by its ref.",
)
def _lookup(call: Call) -> Item | Json:
    if call["key"].startswith(history.REF_PREFIX) and "#" in call["key"]:
        return history.show(call.caller, call["key"])
    _leave_team_out_if_local(call)
    return recall.lookup(call.caller, call["key"], situation_of(call))


@operation(
    "open",
    Argument("id", "An id, or else a key.", required=True),
    *SITUATION,
    route=Route(
        "GET",
        "reader",
        "One item, with its links and history.",
        (Item, {"links": list[str], "backlinks": list[str], "history": list[Json]}),
    ),
)
def _open(call: Call) -> Json:
    opened = read.open_item(call.caller, call["id"], situation_of(call))
    return {
        **as_json(opened.item),
        "links": opened.links,
        "backlinks": opened.backlinks,
        "history": opened.history,
    }


@operation(
    "rules",
    BRANCH,
    *SITUATION,
    _PATH,
    _REALM,
    _LOCAL,
    tool="List the rules that apply here, or to one file.",
)
def _rules_for_an_agent(call: Call) -> Json:
    """Leave out what an agent has no use for: the block, and the text of other projects' rules."""
    _leave_team_out_if_local(call)
    listing = rules.rules(
        call.caller, situation_of(call, call["branch"]), path=call["path"], realm=call["realm"]
    )
    answer: Json = as_json(listing)
    del answer["block"], answer["proposed"]
    answer["elsewhere"] = [
        {key: rule[key] for key in ("id", "brain", "scope")}
        for rule in answer["elsewhere"][:_MOST_LISTED_ELSEWHERE]
    ]
    return answer


@operation(
    "rules",
    BRANCH,
    *SITUATION,
    Argument("global_budget", "Room for standing rules that hold everywhere.", "integer"),
    Argument("project_budget", "Room for the project's standing rules.", "integer"),
    Argument("all", "List every rule, with its state.", "flag", default=False),
    _PATH,
    _REALM,
    route=Route(
        "GET",
        "reader",
        "The rules that an agent would be given.",
        (Rules, {"budgets": dict[str, int]}),
    ),
)
def _rules(call: Call) -> Json:
    settings = call.caller.settings
    budgets = {}
    for side in ("global", "project"):
        budget = call[f"{side}_budget"]
        if budget is None:
            budget = settings[f"budget.{side}"]
        if budget < 0:
            raise Refusal("invalid_query", f"`{side}_budget` is below 0.", "Make it 0 or more.")
        settings.values = settings.values | {f"budget.{side}": budget}
        budgets[side] = budget
    listing = rules.rules(
        call.caller,
        situation_of(call, call["branch"]),
        everything=call["all"],
        path=call["path"],
        realm=call["realm"],
    )
    return {**vars(listing), "budgets": budgets}


@operation(
    "why",
    Argument("command", "A shell line."),
    Argument("path", "Or a file, from the project's root."),
    Argument("text", "What an edit adds to it.", reading="verbatim"),
    Argument("old", "What the edit replaces.", reading="verbatim"),
    Argument("read", "The file is only read.", "flag", default=False),
    Argument("tool", "Or a tool's name, in any client's spelling."),
    Argument("input", "The tool's arguments.", reading="raw", schema={"type": "object"}),
    Argument("finish", "Or the end of the agent's turn.", "flag", default=False),
    Argument("client", "The client whose hook to answer as."),
    *SITUATION,
    BRANCH,
    route=Route("POST", "reader", "Judge a command, an edit or a tool call.", Why),
)
def _why(call: Call) -> Why:
    question = why.Question(**{field.name: call[field.name] for field in fields(why.Question)})
    return why.why(call.caller, question, situation_of(call, call["branch"]))


@operation(
    "items",
    LIMIT,
    CURSOR,
    route=Route(
        "GET",
        "reader",
        "Every item, by path, retired ones included.",
        {"items": list[Item], **NEXT},
    ),
)
def _items(call: Call) -> Json:
    limit = limit_of(call)
    store = call.caller.personal
    store.refresh()
    paths = store.index.paths(call["cursor"], limit + 1)
    store.fetch(paths[:limit])
    excluded = tuple(f"{path}/" for path in store.excluded)
    items = []
    for path in paths[:limit]:
        if not f"{path}/".startswith(excluded):
            with suppress(Refusal):  # `lint` names the files that cannot be read.
                items.append(store.item(path))
    return {"items": items, "next": next_cursor(paths, limit)}


@operation(
    "log",
    Argument("id", "One item's, or the operation with this `op` and its diff."),
    LIMIT,
    CURSOR,
    route=Route("GET", "reader", "Operations, newest first.", {"operations": list[Json], **NEXT}),
)
def _log(call: Call) -> Json:
    limit = limit_of(call)
    entries = read.log(call.caller, call["id"], limit + 1, call["cursor"] or None)
    return page("operations", entries, limit, "op")


@operation("proposals", tool="List the writes that wait for the owner, who alone can confirm them.")
def _proposals_for_an_agent(call: Call) -> Json:
    return {"proposals": proposals.waiting(call.caller)}


@operation(
    "proposals",
    LIMIT,
    CURSOR,
    route=Route(
        "GET", "reader", "Writes that wait, oldest first.", {"proposals": list[Json], **NEXT}
    ),
)
def _proposals(call: Call) -> Json:
    limit = limit_of(call)
    by_cursor = {
        f"{proposal.at} {proposal.id}".strip(): proposal
        for proposal in proposals.listed(call.caller)
    }
    cursors = sorted(cursor for cursor in by_cursor if cursor > call["cursor"])
    previews = [proposals.preview(call.caller, by_cursor[cursor]) for cursor in cursors[:limit]]
    return {
        "proposals": [preview.entry for preview in previews],
        "next": next_cursor(cursors, limit),
    }


def _leave_team_out_if_local(call: Call) -> None:
    if call["local"]:
        call.caller.leave_team_out()
