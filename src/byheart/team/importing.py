"""Import into the team's brain. The files are read here, and the server gets what they say."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from byheart.core.arranging import is_bound
from byheart.core.caller import Caller
from byheart.core.writing import Rehearsed
from byheart.formats.draft import PERSONAL, Draft, Skipped
from byheart.model.item import FIELDS, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.model.values import as_list
from byheart.team import exchange, sending
from byheart.team.answers import typed
from byheart.team.connection import Json
from byheart.team.outbox import Outgoing
from byheart.team.requests import UNSEEN
from byheart.team.screening import replica_view, write_body
from byheart.transfer import importing, packs
from byheart.transfer.importing import Imported
from byheart.verbs.importing import Import, screened

_SECONDS = 120
_NOTHING = {
    "items": (),
    "revised": (),
    "unchanged": 0,
    "gone": (),
    "skipped": (),
    "suggestions": (),
}


def import_files(
    caller: Caller, given: Sequence[str], *, team: bool | None = None, **options: Any
) -> Imported:
    """To the team or to a brain on this machine, as the other write verbs choose."""
    if team and options.get("repo"):
        raise Refusal("usage", "--repo and --team name two brains.", "Keep one of them.")
    bound = not options.get("repo") and is_bound(caller, options.get("project") or caller.project)
    if not (bound if team is None else team):
        return importing.import_files(caller, given, **options)
    caller.team()
    options.pop("repo", None)
    if caller.rehearsing:
        raise Rehearsed([] if options.get("dry_run") or options.get("propose") else [UNSEEN])

    def send(body: Json) -> Json:
        if body["dry_run"]:
            return exchange.connect(caller, _SECONDS).post("import", body)
        write = Outgoing(verb="import", body=body, id=body["name"], kind="files")
        answer = sending.send(caller, write, seconds=_SECONDS)
        queued = answer["status"] == "queued"
        return answer | _NOTHING | {"notes": [answer["effect"]]} if queued else answer

    return through(send, caller, given, **options)


def through(
    send: Callable[[Json], Json],
    caller: Caller,
    given: Sequence[str],
    *,
    dry_run: bool = False,
    project: str | None = None,
    propose: bool = False,
    reason: str = "",
) -> Imported:
    pack = next(
        filter(None, (packs.address(e, caller.cwd, caller.place.root) for e in given)), None
    )
    haul = importing.haul_of(caller, given, pack)
    cause = "It is your own, so it does not go to the team. Import it with --no-team."
    skipped = [Skipped(d.origin, cause, d.line or None) for d in haul.drafts if _is_private(d)]
    drafts = [draft for draft in haul.drafts if not _is_private(draft)]
    request = Import(
        name=importing.name_of(given), drafts=drafts, project=project, here=caller.project
    )
    for view in filter(None, (caller.personal, replica_view(caller))):
        drafts, secret = screened(view, replace(request, drafts=drafts))
        skipped += secret
    body = write_body(
        caller, name=request.name, project=project, reason=reason, propose=propose or bool(pack)
    )
    answer = send(body | {"items": [asdict(draft) for draft in drafts], "dry_run": dry_run})
    result = typed(Imported, answer | {"files": haul.files}, items=Item, skipped=Skipped)
    return replace(result, skipped=(*haul.skipped, *skipped, *result.skipped))


def _is_private(draft: Draft) -> bool:
    tags = as_list(FIELDS["tags"], draft.fields.get("tags", ()))
    return bool(draft.fields.get("shelf")) or PERSONAL in (fold(str(tag)) for tag in tags)
