"""Writes that wait for the owner.

A proposed item is kept as the item itself, so the owner can edit it. Any other write is kept as
its request, and is planned afresh when it is confirmed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any, cast

from byheart.model import frontmatter, layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import read_item, write_item
from byheart.model.encoding import decode
from byheart.model.item import BINDING, Item, set_fields, stamp
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL
from byheart.model.values import did_you_mean
from byheart.verbs import gate
from byheart.verbs.remember import Remember, free_id, sealed
from byheart.verbs.table import VERBS, plan, verb_of
from byheart.verbs.view import View

WAITING = "proposals"
REJECTED = "archive/proposals"
_REQUEST = re.compile(r"^```json\n(.*)\n```\Z", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Proposal:
    id: str
    path: str
    verb: str
    text: str
    request: Any
    item: Item | None = None
    """The item that would be added."""
    by: str = ""
    at: str = ""
    cause: str = ""
    """Why it had to wait."""
    reason: str = ""
    repo: str = ""
    """The root of the repository whose brain it is for."""
    extra: Mapping[str, str]
    """All the plain values of its frontmatter."""


@dataclass(frozen=True, kw_only=True)
class Decide:
    id: str
    reason: str = ""


def propose(
    view: View,
    request: Any,
    planned: ChangeSet,
    actor: Actor,
    now: datetime,
    extra: Mapping[str, str],
) -> ChangeSet:
    """Hold back a write that has passed the gate. `extra` says why, as `cause`."""
    about = {"proposed_by": actor.name, "reason": request.reason, **extra}
    about = {key: value for key, value in about.items() if value}
    if isinstance(request, Remember):
        item = read_item(planned.path, planned.changes[0].after or b"")
        _refuse_repeat(view, item)
        id, data = free_id(view, planned.id), write_item(item, about, with_kind=True)
    else:
        id = free_id(view, layout.id_from(f"{planned.verb} {planned.id}"))
        fields = {"verb": verb_of(request), "created": stamp(now), **about}
        held = json.dumps(_frozen(request, planned), indent=2, ensure_ascii=False, default=str)
        text = f"{planned.verb.capitalize()} {planned.id}.\n\n```json\n{held}\n```"
        data = frontmatter.render(fields, text).encode()
    path = f"{WAITING}/{id}.md"
    changes = (Change(path, None, data),)
    return replace(
        planned, verb="propose", id=id, path=path, changes=changes, undoes=None, notes=()
    )


def _frozen(request: Any, planned: ChangeSet) -> dict[str, Any]:
    """The request, tied to what it was about when it was made."""
    held = asdict(request)
    if "version" in held:
        before = next(change.before for change in planned.changes if change.path == held["path"])
        held["version"] = layout.digest(before or b"")
    if "op" in held:
        held["op"] = planned.undoes
    if phrases := held.get("fields", {}).get("never_store"):
        held["fields"]["never_store"] = [phrases] if isinstance(phrases, str) else phrases
        sealed(held["fields"], [])
    return {key: value for key, value in held.items() if value not in (None, "", (), {})}


def _refuse_repeat(view: View, item: Item) -> None:
    for folder, state in ((WAITING, "is already waiting"), (REJECTED, "was rejected by the owner")):
        for other in in_folder(view, folder):
            if other.item and other.item.key == item.key and gate.is_repeat(item, other.item):
                message = f"The proposal {other.id} says this, and {state}."
                raise Refusal("near_duplicate", message, "Do not propose it again.")


def in_folder(view: View, folder: str = WAITING) -> Iterator[Proposal]:
    for path in view.names_in(folder):
        try:
            yield read_proposal(view, path)
        except Refusal as problem:
            text = f"This cannot be confirmed. {problem.message}"
            yield Proposal(
                id=layout.stem(path), path=path, verb="", text=text, request=None, extra={}
            )


def read_proposal(view: View, path: str) -> Proposal:
    data, id = view.read(path) or b"", layout.stem(path)
    document = frontmatter.parse(decode(data).raw)
    extra = {e.key.lower(): e.value for e in document.entries if isinstance(e.value, str)}
    verb, reason = extra.get("verb", "remember"), extra.get("reason", "")
    item = None
    if verb == "remember":
        binds = extra.get("kind", "").lower() in BINDING
        item = read_item(f"{'rules' if binds else 'memory'}/{id}.md", data)
        fields = set_fields(item) | ({} if item.shelf else {"project": item.project or GLOBAL})
        request: Any = Remember(text=item.text, fields=fields, id=id, reason=reason)
    else:
        held = _REQUEST.search(document.body)
        try:
            request = VERBS[verb].request(**json.loads(held[1] if held else ""))
        except (KeyError, TypeError, ValueError):
            raise Refusal("damaged_proposal", f"{path} is damaged.", "Reject it.") from None
    return Proposal(
        id=id,
        path=path,
        verb=verb,
        text=item.text if item else document.body.partition("\n")[0],
        request=request,
        item=item,
        by=extra.get("proposed_by", ""),
        at=extra.get("created", ""),
        cause=extra.get("cause", ""),
        reason=reason,
        repo=extra.get("repo", ""),
        extra=extra,
    )


def waiting_path(view: View, id: str) -> str:
    paths = {layout.stem(path): path for path in view.names_in(WAITING)}
    if id not in paths:
        fix = f"{did_you_mean(id, paths)}`byheart proposals` lists them."
        raise Refusal("unknown_proposal", f"There is no proposal {id[:80]!r}.", fix)
    return paths[id]


class _Without:
    """A view in which one proposal is gone, so that the id it was holding is free."""

    def __init__(self, view: View, path: str) -> None:
        self._view, self._path = view, path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)

    def read(self, path: str) -> bytes | None:
        return None if path == self._path else self._view.read(path)


def confirm(view: View, request: Decide, actor: Actor, now: datetime) -> ChangeSet:
    path = waiting_path(view, request.id)
    proposal = read_proposal(view, path)
    owner = replace(actor, agent=False, remote=False)
    planned = plan(cast(View, _Without(view, path)), proposal.request, owner, now)
    changes = (*planned.changes, Change(path, view.read(path), None))
    return replace(
        planned, verb="confirm", changes=changes, reason=request.reason or proposal.reason
    )


def drop(view: View, request: Decide, actor: Actor, now: datetime) -> ChangeSet:
    """Clear away a proposal that has been carried out in another brain."""
    path = waiting_path(view, request.id)
    changes = (Change(path, view.read(path), None),)
    return ChangeSet(verb="confirm", id=request.id, kind="proposal", path=path, changes=changes)


def reject(view: View, request: Decide, actor: Actor, now: datetime) -> ChangeSet:
    """The proposal is kept in the archive, so that it is not made again."""
    path = waiting_path(view, request.id)
    data, kept = view.read(path), f"{REJECTED}/{request.id}.md"
    if view.read(kept) is not None:
        kept = f"{REJECTED}/{request.id}-{now:%Y%m%d%H%M%S%f}.md"
    return ChangeSet(
        verb="reject",
        id=request.id,
        kind="proposal",
        path=kept,
        changes=(Change(kept, None, data), Change(path, data, None)),
        reason=request.reason,
    )
