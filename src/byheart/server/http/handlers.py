"""What each route does with its arguments, where that is not what an MCP tool does."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from byheart.core import items as core_items
from byheart.core import proposals as core_proposals
from byheart.core import read as core_read
from byheart.core import recall
from byheart.core import rules as core_rules
from byheart.core import why as core_why
from byheart.core.results import Written, as_json
from byheart.core.write import stored_fields
from byheart.formats.draft import Draft
from byheart.jobs.consolidate import consolidating
from byheart.jobs.lint.linting import lint as lint_findings
from byheart.jobs.transfer import importing
from byheart.jobs.transfer.gathering import ImportBatch
from byheart.jobs.transfer.importing import Imported
from byheart.model.item import instant
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.values import checked_text
from byheart.server.arguments import Arguments
from byheart.server.http.session import TokenSession
from byheart.stores import bundle
from byheart.stores.postgres import moving, tenants
from byheart.verbs.importing import Import
from byheart.verbs.proposals import Edits

PAGE = 50
LARGEST_PAGE = 1000

_LONGEST_NAME = 128


@dataclass(frozen=True)
class Download:
    data: bytes


def _limit(given: Arguments, usual: int = PAGE) -> int:
    limit: int = given.take("limit", "integer", usual)
    if not 1 <= limit <= LARGEST_PAGE:
        fix = f"Keep it from 1 to {LARGEST_PAGE}."
        raise Refusal("invalid_query", f"`limit` cannot be {limit}.", fix)
    return limit


def _page(name: str, found: list[Json], limit: int, key: str) -> Json:
    """`found` holds one more than the limit, if there is more."""
    return {name: found[:limit], "next": str(found[limit - 1][key]) if found[limit:] else None}


def me(visit: TokenSession, given: Arguments) -> Any:
    given.done()
    return visit.me


def restore(visit: TokenSession, given: Arguments) -> Written:
    id, options = given.need("id"), given.write()
    given.done()
    return core_items.restore(visit.caller, id, **options)


def confirm(visit: TokenSession, given: Arguments) -> Written:
    id, reason, seen = given.need("id"), given.take("reason", default=""), given.take("seen")
    text, unset, version = (
        given.text("text"),
        given.take("unset", "names", ()),
        given.take("version"),
    )
    changed, problems = stored_fields(visit.caller, given.rest(), "")
    for problem in problems:
        raise problem
    edits = Edits(text=text, fields=changed, unset=unset, version=version)
    return core_proposals.confirm(visit.caller, id, reason, edits, seen)


def reject(visit: TokenSession, given: Arguments) -> Written:
    id, reason = given.need("id"), given.take("reason", default="")
    given.done()
    return core_proposals.reject(visit.caller, id, reason)


def purge(visit: TokenSession, given: Arguments) -> Written:
    id, reason = given.need("id"), given.take("reason", default="")
    given.done()
    return visit.purge(id, reason)


def import_items(visit: TokenSession, given: Arguments) -> Imported:
    name, options = given.take("name", "name", "items"), given.write()
    project = given.take("scope", "name") or given.take("project", "name")
    dry_run, items = given.take("dry_run", "flag", False), given.rest("items").get("items")
    given.done()
    if not isinstance(items, list):
        raise Refusal("missing_argument", "`items` is missing.", "Send it as a list of objects.")
    if project:
        visit.grant.refuse_if_outside(project)
    drafts = [_draft(name, number, each) for number, each in enumerate(items, 1)]
    caller = visit.caller
    request = Import(
        name=name, drafts=drafts, project=project, here=caller.project, reason=options["reason"]
    )
    haul = ImportBatch(drafts=drafts)
    propose = options["propose"] or visit.grant.role == "proposer"
    return importing.import_haul(caller, request, haul, dry_run=dry_run, propose=propose)


def _draft(name: str, number: int, given: object) -> Draft:
    """Only `text` is needed. Unless it says otherwise, an item is kept as it is, like a record."""
    shapes: Mapping[str, Any] = {
        **dict.fromkeys(("text", "origin"), str),
        **dict.fromkeys(("id", "collection"), str | None),
        **dict.fromkeys(("fields", "extra"), dict),
        **dict.fromkeys(("record", "exported"), bool),
        "line": int,
    }
    usual: Json = {"fields": {}, "origin": name, "line": number, "record": True}
    if isinstance(given, dict) and "text" in given and given.keys() <= shapes.keys():
        values = usual | given
        if all(isinstance(value, shapes[key]) for key, value in values.items()):
            checked_text(repr([values["origin"], values.get("id")]), "An item's origin")
            with suppress(TypeError):
                extra = {key: _plain(value) for key, value in values.get("extra", {}).items()}
                values["extra"] = extra
                return Draft(**values)
    fix = f"Give `text`, and any of {', '.join(field.name for field in fields(Draft)[1:])}."
    raise Refusal("invalid_item", f"Item {number} is not in the shape of one.", fix)


def _plain(value: object, depth: int = 0) -> Any:
    if depth > 8:
        raise TypeError(value)
    if isinstance(value, dict):
        return {checked_text(key, "A key"): _plain(part, depth + 1) for key, part in value.items()}
    if isinstance(value, list):
        return tuple(_plain(part, depth + 1) for part in value)
    return checked_text(value, "A value") if isinstance(value, str) else value


def reindex(visit: TokenSession, given: Arguments) -> Json:
    given.done()
    return recall.reindex(visit.caller)


def why(visit: TokenSession, given: Arguments) -> Any:
    command, path = given.take("command"), given.take("path")
    text, old, read = given.text("text"), given.text("old"), given.take("read", "flag", False)
    situation = given.situation(visit.caller)
    given.done()
    action = core_why.action_of(visit.caller, command, path, text, old, read)
    return core_why.why(visit.caller, action, situation)


def rules(visit: TokenSession, given: Arguments) -> Json:
    caller, budgets = visit.caller, {}
    for side in ("global", "project"):
        setting = f"budget.{side}"
        budgets[side] = given.take(f"{side}_budget", "integer", caller.settings[setting])
        if budgets[side] < 0:
            raise Refusal("invalid_query", f"`{side}_budget` is below 0.", "Make it 0 or more.")
        caller.settings.values = caller.settings.values | {setting: budgets[side]}
    situation, everything = given.situation(caller), given.take("all", "flag", False)
    path, realm = given.take("path"), given.take("realm")
    given.done()
    found = core_rules.rules(caller, situation, everything=everything, path=path, realm=realm)
    return {**vars(found), "budgets": budgets}


def open_item(visit: TokenSession, given: Arguments) -> Json:
    ref, situation = given.need("id"), given.situation(visit.caller)
    given.done()
    opened = core_read.open_item(visit.caller, ref, situation)
    around = {"links": opened.links, "backlinks": opened.backlinks, "history": opened.history}
    return {**as_json(opened.item), **around}


def items(visit: TokenSession, given: Arguments) -> Json:
    limit, after = _limit(given), given.take("cursor", default="")
    given.done()
    store = visit.caller.personal
    store.refresh()
    paths, found = store.index.paths(after, limit + 1), []
    store.fetch(paths[:limit])
    hidden = tuple(f"{path}/" for path in store.excluded)
    for path in paths[:limit]:
        with suppress(Refusal):  # `lint` names what cannot be read.
            found += [] if f"{path}/".startswith(hidden) else [store.item(path)]
    return {"items": found, "next": paths[limit - 1] if paths[limit:] else None}


def log(visit: TokenSession, given: Arguments) -> Json:
    ref, limit, before = given.take("id"), _limit(given), given.take("cursor")
    given.done()
    return _page("operations", core_read.log(visit.caller, ref, limit + 1, before), limit, "op")


def proposals(visit: TokenSession, given: Arguments) -> Json:
    limit, after = _limit(given), given.take("cursor", default="")
    given.done()
    by_place = {
        f"{each.at} {each.id}".strip(): each for each in core_proposals.listed(visit.caller)
    }
    places = sorted(place for place in by_place if place > after)
    previews = [
        core_proposals.preview(visit.caller, by_place[place]).entry for place in places[:limit]
    ]
    return {"proposals": previews, "next": places[limit - 1] if places[limit:] else None}


def consolidate(visit: TokenSession, given: Arguments) -> Any:
    limit, detectors = _limit(given), given.take("detector", "names", ())
    given.done()
    return consolidating.consolidate(visit.caller, limit=limit, detectors=detectors)


def lint(visit: TokenSession, given: Arguments) -> Json:
    given.done()
    return {"findings": lint_findings(visit.caller)}


def changes(visit: TokenSession, given: Arguments) -> Any:
    cursor, limit = given.take("cursor"), _limit(given, LARGEST_PAGE)
    given.done()
    return visit.changes(cursor, limit)


def access(visit: TokenSession, given: Arguments) -> Json:
    limit, cursor = _limit(given), given.take("cursor", default="")
    filters = {name: given.take(name) for name in ("token", "verb", "id")}
    since: datetime | None = (time := given.take("since", "time")) and instant(time)
    given.done()
    if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 18):
        raise Refusal("invalid_query", "That is no cursor.", "Send the `next` of a page.")
    before = int(cursor) if cursor else None
    found = tenants.accesses(visit.tenant().rows, limit + 1, before=before, since=since, **filters)
    return _page("accesses", found, limit, "n")


def download(visit: TokenSession, given: Arguments) -> Download:
    given.done()
    return Download(bundle.pack(moving.take_out(visit.tenant())))


def _part(given: Arguments, name: str, least: int) -> int:
    number: int = given.take(name, "integer", -1)
    if not 0 <= number - least < moving.MOST_PARTS:
        fix = f"Send it as a number from {least} to {moving.MOST_PARTS - 1 + least}."
        raise Refusal("invalid_query", f"`{name}` is missing or out of range.", fix)
    return number


def upload_part(visit: TokenSession, given: Arguments) -> Json:
    upload, part = given.need("upload")[:_LONGEST_NAME], _part(given, "part", 0)
    data = given.rest("data")["data"]
    given.done()
    moving.keep_part(visit.tenant().rows, upload, part, data)
    return {}


def move_in(visit: TokenSession, given: Arguments) -> Json:
    upload, parts = given.need("upload")[:_LONGEST_NAME], _part(given, "parts", 1)
    given.done()
    store = visit.tenant()
    packed = moving.uploaded(store.rows, upload, parts)
    count = moving.bring_in(store, packed, visit.me.name)
    return {"files": len(packed.files), "operations": count}
