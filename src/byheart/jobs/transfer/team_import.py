"""Import into the team's brain. The files are read here, and the server gets what they say."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from byheart.core.caller import LocalCaller
from byheart.core.config import is_bound
from byheart.core.items import refuse_repo_with_team
from byheart.core.refresh import refresh_replica
from byheart.core.team import exchange, sending
from byheart.core.team.answers import typed
from byheart.core.team.outbox import Outgoing
from byheart.core.team.requests import UNSEEN
from byheart.core.team.screening import replica_view, write_body
from byheart.core.write import Rehearsed
from byheart.formats.draft import PERSONAL, Draft, Skipped
from byheart.jobs.transfer import importing, packs
from byheart.jobs.transfer.importing import Imported
from byheart.model.brains import TEAM
from byheart.model.item import FIELDS, Item
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.model.values import as_list
from byheart.verbs.importing.request import Import
from byheart.verbs.importing.screening import screened

_SECONDS = 120
_NOTHING_IMPORTED = {
    "items": (),
    "revised": (),
    "unchanged": 0,
    "gone": (),
    "skipped": (),
    "suggestions": (),
}


def import_files(
    caller: LocalCaller,
    given: Sequence[str],
    *,
    team: bool | None = None,
    repo: bool = False,
    dry_run: bool = False,
    project: str | None = None,
    propose: bool = False,
    reason: str = "",
    prune: bool = False,
) -> Imported:
    """Import to the team or to a brain on this machine, choosing as `remember` does."""
    refuse_repo_with_team(repo, team)
    project_decides = team is None and not repo
    if project_decides:
        team = is_bound(caller, project or caller.project) and _are_in_project(caller, given)
    if not team:
        return importing.import_files(
            caller,
            given,
            repo=repo,
            dry_run=dry_run,
            project=project,
            propose=propose,
            reason=reason,
            prune=prune,
        )
    if prune:
        fix = "Drop --prune, and use `byheart retire` on those that the import names as gone."
        raise Refusal("usage", "--prune does not retire a team's rules.", fix)
    caller.team()  # Refuses if there is no login.
    if caller.rehearsing:
        raise Rehearsed([] if dry_run or propose else [UNSEEN])

    def send(body: Json) -> Json:
        if dry_run:
            return exchange.connect(caller, _SECONDS).post("import", body)
        write = Outgoing(verb="import", body=body, id=body["name"], kind="files")
        answer = sending.send(caller, write, seconds=_SECONDS)
        if answer["status"] == "queued":
            return answer | _NOTHING_IMPORTED | {"notes": [answer["effect"]]}
        return answer

    imported = through(
        send,
        caller,
        given,
        dry_run=dry_run,
        project=project,
        propose=propose,
        reason=reason,
        only_bound=project_decides,
    )
    # The server's own suggestions were not tried, as it cannot see the project.
    named = [replace(item, id=f"{TEAM}:{item.id}") for item in imported.items]
    suggestions = importing.suggestions_for(caller, named, caller.personal)
    return replace(imported, suggestions=tuple(suggestions))


def _are_in_project(caller: LocalCaller, given: Sequence[str]) -> bool:
    """Return whether all the paths are inside the project. Binding it shares no other file."""
    if not caller.place.root:
        return False
    root = Path(caller.place.root).resolve()
    paths = (os.path.realpath(os.path.join(caller.cwd, os.path.expanduser(p))) for p in given)
    return all(Path(path).is_relative_to(root) for path in paths)


def through(
    send: Callable[[Json], Json],
    caller: LocalCaller,
    given: Sequence[str],
    *,
    dry_run: bool = False,
    project: str | None = None,
    propose: bool = False,
    reason: str = "",
    only_bound: bool = False,
) -> Imported:
    """Read the files here, leave out what must stay, and post the rest with `send`.

    With `only_bound`, an item whose own project does not write to the team stays too.
    """
    addresses = (packs.address(each, caller.cwd, caller.place.root) for each in given)
    pack = next(filter(None, addresses), None)
    batch = importing.read_batch(caller, given, pack, project)
    causes = [(draft, _why_it_stays(caller, draft, only_bound)) for draft in batch.drafts]
    skipped = [Skipped(d.origin, cause, d.line or None) for d, cause in causes if cause]
    drafts = [draft for draft, cause in causes if not cause]
    request = Import(
        name=importing.name_of(given), drafts=drafts, project=project, here=caller.project
    )
    if any("never_store" in draft.fields for draft in drafts):
        refresh_replica(caller)
    # The replica goes first, so that a never-store phrase gets the hash that the team has for it.
    # The server sees no phrase, and would take a hash with a new salt for a new rule.
    for view in filter(None, (replica_view(caller), caller.personal)):
        drafts, with_secrets = screened(view, replace(request, drafts=drafts))
        skipped += with_secrets
    body = write_body(
        caller, name=request.name, project=project, reason=reason, propose=propose or bool(pack)
    )
    answer = send(body | {"items": [asdict(draft) for draft in drafts], "dry_run": dry_run})
    result = typed(Imported, answer | {"files": batch.files}, items=Item, skipped=Skipped)
    return replace(result, skipped=(*batch.skipped, *skipped, *result.skipped))


def _why_it_stays(caller: LocalCaller, draft: Draft, only_bound: bool) -> str | None:
    """Return why a draft does not go to the team, or None if it does."""
    tags = as_list(FIELDS["tags"], draft.fields.get("tags", ()))
    if draft.fields.get("shelf") or PERSONAL in (fold(str(tag)) for tag in tags):
        return "It is your own, so it does not go to the team. Import it with --no-team."
    if only_bound and (named := draft.fields.get("project")) and not is_bound(caller, str(named)):
        return "Its project does not write to the team. Import it with --team or --no-team."
    return None
