"""Operations on a tenant as a whole: its token, its feed, its access log and its bundle."""

from __future__ import annotations

from dataclasses import replace

from byheart.model.item import instant
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.server.operations.argument import Argument
from byheart.server.operations.operation import Call, Route, operation
from byheart.server.operations.session import AccessQuery, Me
from byheart.server.operations.shared_arguments import (
    CURSOR,
    LARGEST_PAGE,
    LIMIT,
    NEXT,
    limit_of,
    page,
)
from byheart.stores.feed import Feed

_LONGEST_UPLOAD_NAME = 128
_MOST_CURSOR_DIGITS = 17
"""Any number of this length fits the database's integers."""

_UPLOAD = Argument("upload", "A random name for this upload.", required=True)


@operation("me", route=Route("GET", "reader", "The token's tenant, role and projects.", Me))
def _me(call: Call) -> Me:
    return call.session.me


@operation(
    "changes",
    replace(LIMIT, default=LARGEST_PAGE),
    Argument("cursor", "The `cursor` of the last answer."),
    route=Route("GET", "reader", "The files changed since a cursor.", Feed),
)
def _changes(call: Call) -> Feed:
    return call.session.changes(call["cursor"], limit_of(call))


@operation(
    "access",
    Argument("token", "Only this token's, by id or name."),
    Argument("verb", "Only this route's or tool's."),
    Argument("id", "Only those that concerned this item."),
    Argument("since", "Only those from this time on.", "time"),
    LIMIT,
    CURSOR,
    route=Route("GET", "admin", "The access log, newest first.", {"accesses": list[Json], **NEXT}),
)
def _access(call: Call) -> Json:
    limit = limit_of(call)
    cursor = call["cursor"]
    is_number = cursor.isascii() and cursor.isdecimal() and len(cursor) <= _MOST_CURSOR_DIGITS
    if cursor and not is_number:
        raise Refusal("invalid_query", "That is not a cursor.", "Send the `next` of a page.")
    query = AccessQuery(
        limit=limit + 1,
        before=int(cursor) if cursor else None,
        token=call["token"],
        verb=call["verb"],
        id=call["id"],
        since=instant(call["since"]) if call["since"] else None,
    )
    return page("accesses", call.session.accesses(query), limit, "n")


@operation("bundle", route=Route("GET", "admin", "The brain with its history.", bytes))
def _download_bundle(call: Call) -> bytes:
    return call.session.pack()


@operation(
    "bundle",
    _UPLOAD,
    Argument("part", "Its number, from 0.", "integer", required=True, default=-1),
    Argument("data", reading="raw", http=False),  # The body of the request.
    route=Route("PUT", "admin", "Send one part of a packed brain.", {}),
)
def _upload_part(call: Call) -> Json:
    call.session.keep_part(call["upload"][:_LONGEST_UPLOAD_NAME], call["part"], call["data"])
    return {}


@operation(
    "bundle",
    _UPLOAD,
    Argument("parts", "How many parts it has.", "integer", required=True, default=-1),
    route=Route(
        "POST", "admin", "Unpack an upload into an empty tenant.", {"files": int, "operations": int}
    ),
    writes=True,
)
def _unpack_bundle(call: Call) -> Json:
    return call.session.unpack(call["upload"][:_LONGEST_UPLOAD_NAME], call["parts"])
