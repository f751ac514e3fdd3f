"""Proposals: writes that wait for the owner to confirm or reject them.

A proposed item is stored as the item itself, so the owner can edit it. Any other write is stored
as its request, in JSON, and is planned again when it is confirmed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, cast

from byheart.model import frontmatter, layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import read_item, write_item
from byheart.model.encoding import decode
from byheart.model.item import BINDING, FIELDS, Item, set_fields, stamp
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL
from byheart.model.values import did_you_mean
from byheart.verbs import gate
from byheart.verbs.remember import Remember, free_id, hash_never_store_phrases
from byheart.verbs.revise import Revise
from byheart.verbs.table import VERBS, plan, verb_of
from byheart.verbs.view import View

WAITING = "proposals"
REJECTED = "archive/proposals"
CONFIRMED_CONFIDENCE = 0.8

_REQUEST_BLOCK = re.compile(r"^```json\r?\n(.*)\n```\s*\Z", re.MULTILINE | re.DOTALL)
_LEARNED = re.compile(rb"""^source: *["']?learned\b""", re.MULTILINE | re.IGNORECASE)
_PROPOSAL_KEYS = ("verb", "proposed_by", "reason", "cause", "repo", "quote")
_IGNORED_WHEN_COMPARING = ("reason", "here", "opens")


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A proposal, as read from its file."""

    id: str
    path: str
    verb: str
    text: str
    request: Any
    """None if the file cannot be read."""
    version: str = ""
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
class Edits:
    """What the owner changes in a proposal as they confirm it."""

    text: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    unset: Sequence[str] = ()
    version: str | None = None
    """The current version of the item to change, if it has changed and the owner has seen how."""


@dataclass(frozen=True, kw_only=True)
class Decide:
    """A request to confirm or reject a proposal."""

    id: str
    edits: Edits = field(default_factory=Edits)
    seen: str | None = None
    """The version of the proposal that the owner was shown."""
    reason: str = ""


def propose(
    view: View,
    request: Any,
    planned: ChangeSet,
    actor: Actor,
    now: datetime,
    extra: Mapping[str, str],
) -> ChangeSet:
    """Plan storing a write as a proposal. `planned` is that write, which has passed the gate.

    `extra` goes into the proposal's frontmatter. Its `cause` says why the write has to wait.
    """
    header = {"proposed_by": actor.name, "reason": request.reason, **extra}
    header = {key: value for key, value in header.items() if value}
    repo = header.get("repo", "")
    if isinstance(request, Remember):
        _refuse_repeat(view, repo, _planned_item(planned))
        id = free_id(view, planned.id)
    else:
        id = free_id(view, layout.id_from(f"{planned.verb} {planned.id}"))
        _refuse_repeat(view, repo, type(request)(**json.loads(_request_json(request, planned))))
    path = f"{WAITING}/{id}.md"
    changes = (Change(path, None, _proposal_file(request, planned, header, stamp(now))),)
    return replace(
        planned, verb="propose", id=id, path=path, changes=changes, undoes=None, notes=()
    )


def _proposal_file(
    request: Any, planned: ChangeSet, header: Mapping[str, str], created: str
) -> bytes:
    """Return the file that holds a proposal of this request. An item has its own `created`."""
    if isinstance(request, Remember):
        return write_item(_planned_item(planned), header, with_kind=True)
    fields = {"verb": verb_of(request), "created": created, **header}
    block = f"```json\n{_request_json(request, planned)}\n```"
    text = f"{planned.verb.capitalize()} {planned.id}.\n\n{block}"
    return frontmatter.render(fields, text).encode()


def _planned_item(planned: ChangeSet) -> Item:
    return read_item(planned.path, planned.changes[0].after or b"")


def _request_json(request: Any, planned: ChangeSet) -> str:
    stored = _request_to_store(request, planned)
    return json.dumps(stored, indent=2, ensure_ascii=False, default=str)


def _request_to_store(request: Any, planned: ChangeSet) -> dict[str, Any]:
    """Return the request's values, with never-store phrases hashed.

    The item's version, or the operation to undo, is filled in, so that confirming the proposal
    later cannot act on something else.
    """
    values = asdict(request)
    if "version" in values:
        before = next(change.before for change in planned.changes if change.path == values["path"])
        values["version"] = layout.digest(before or b"")
    if "op" in values:
        values["op"] = planned.undoes
    if phrases := values.get("fields", {}).get("never_store"):
        values["fields"]["never_store"] = [phrases] if isinstance(phrases, str) else phrases
        hash_never_store_phrases(values["fields"], [])
    return {key: value for key, value in values.items() if value not in (None, "", (), {})}


def _refuse_repeat(view: View, repo: str, wanted: Any) -> None:
    """Refuse if a waiting or rejected proposal already asks for the same thing."""
    for folder, state in ((WAITING, "is already waiting"), (REJECTED, "was rejected by the owner")):
        for other in in_folder(view, folder):
            if other.repo == repo and _asks_for(other, wanted):
                message = f"The proposal {other.id} says this, and {state}."
                raise Refusal("near_duplicate", message, "Do not propose it again.")


def _asks_for(proposal: Proposal, wanted: Any) -> bool:
    """Return whether a proposal asks for `wanted`: an item to add, or any other request."""
    if isinstance(wanted, Item):
        item = proposal.item
        if item is None or item.key != wanted.key:
            return False
        if item.kind in ("lookup", "chunk"):
            return (item.text, item.project) == (wanted.text, wanted.project)
        return not wanted.never_store and gate.is_repeat(wanted, item)
    if type(proposal.request) is not type(wanted):
        return False
    names = vars(wanted).keys() - _IGNORED_WHEN_COMPARING
    return all(getattr(proposal.request, name) == getattr(wanted, name) for name in names)


def in_folder(view: View, folder: str = WAITING) -> Iterator[Proposal]:
    """Yield the proposals in a folder, including damaged ones."""
    return (read_or_placeholder(view, path) for path in view.names_in(folder))


def read_or_placeholder(view: View, path: str) -> Proposal:
    """Read a proposal. For a damaged file return a placeholder, so it can still be rejected."""
    try:
        return read_proposal(view, path)
    except Refusal as problem:
        text = f"This cannot be confirmed. {problem.message}"
        return Proposal(id=layout.stem(path), path=path, verb="", text=text, request=None, extra={})


def read_proposal(view: View, path: str) -> Proposal:
    """Read a proposal's file, or refuse if it is damaged."""
    return parse_proposal(path, view.read(path) or b"")


def parse_proposal(path: str, data: bytes) -> Proposal:
    """Return the proposal in a file's bytes, or refuse if it is damaged."""
    id = layout.stem(path)
    document = frontmatter.parse(decode(data).raw)
    extra = {e.key.lower(): e.value for e in document.entries if isinstance(e.value, str)}
    verb = extra.get("verb", "remember")
    reason = extra.get("reason", "")
    item = None
    if verb == "remember":
        item = read_proposed_item(id, data)
        fields = dict(set_fields(item))
        if not item.shelf:
            fields["project"] = item.project or GLOBAL
        request: Any = Remember(text=item.text, fields=fields, id=id, reason=reason)
    else:
        block = _REQUEST_BLOCK.search(document.body)
        try:
            request = VERBS[verb].request(**json.loads(block[1] if block else ""))
            _check_types(request)
        except (KeyError, TypeError, ValueError):
            raise Refusal("damaged_proposal", f"{path} is damaged.", "Reject it.") from None
    return Proposal(
        id=id,
        path=path,
        verb=verb,
        text=item.text if item else document.body.partition("\n")[0].rstrip(),
        request=request,
        version=layout.digest(data),
        item=item,
        by=extra.get("proposed_by", ""),
        at=extra.get("created", ""),
        cause=extra.get("cause", ""),
        reason=reason,
        repo=extra.get("repo", ""),
        extra=extra,
    )


def read_proposed_item(id: str, data: bytes) -> Item:
    """Parse a proposed item. Its `kind` says whether it is a rule, since its folder cannot."""
    entries = frontmatter.parse(decode(data).raw).entries
    binds = any(e.key.lower() == "kind" and str(e.value).lower() in BINDING for e in entries)
    return read_item(f"{'rules' if binds else 'memory'}/{id}.md", data)


def is_learned(path: str, data: bytes) -> bool:
    """Return whether a file is a waiting or rejected proposal that `learn` made.

    It quotes a private conversation, so it must not leave this machine.
    """
    is_proposal = path.startswith((f"{WAITING}/", f"{REJECTED}/"))
    return is_proposal and bool(_LEARNED.search(data))


def _check_types(request: Any) -> None:
    """Raise TypeError if a value has the wrong type. The JSON may have been edited by hand."""
    shapes = {"path": str, "brain": str, "reason": str, "fields": dict, "unset": list | tuple}
    optional = dict.fromkeys(("text", "version", "op", "here", "opens"), str | None)
    for name, shape in (shapes | optional).items():
        if hasattr(request, name) and not isinstance(getattr(request, name), cast(Any, shape)):
            raise TypeError(name)


def waiting_path(view: View, id: str) -> str:
    """Return the path of the waiting proposal with this id, or refuse if there is none."""
    if layout.is_valid_id(id) and view.read(f"{WAITING}/{id}.md") is not None:
        return f"{WAITING}/{id}.md"
    paths = {layout.stem(path): path for path in view.names_in(WAITING)}
    if id not in paths:
        fix = f"{did_you_mean(id, paths)}`byheart proposals` lists them."
        raise Refusal("unknown_proposal", f"There is no proposal {id[:80]!r}.", fix)
    return paths[id]


class _ViewWithoutProposal:
    """A view in which one proposal is gone, so that the id it was holding is free."""

    def __init__(self, view: View, path: str) -> None:
        self._view = view
        self._path = path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)

    def read(self, path: str) -> bytes | None:
        return None if path == self._path else self._view.read(path)


def proposal_to_decide(view: View, decision: Decide) -> Proposal:
    """Return the proposal to decide on. Refuse if it has changed since the owner saw it."""
    proposal = read_proposal(view, waiting_path(view, decision.id))
    if decision.seen not in (None, proposal.version):
        message = f"The proposal {proposal.id} has changed since it was shown."
        raise Refusal("stale_version", message, "Read it again.")
    return proposal


def final_request(view: View, proposal: Proposal, edits: Edits, repo_project: str | None) -> Any:
    """Return the request that confirming a proposal makes, with the owner's edits applied."""
    request = proposal.request
    if edits.version:
        if not hasattr(request, "version"):
            message = f"{proposal.id} changes no single item, so there is no version to name."
            raise Refusal("not_editable", message, "Leave the version out.")
        request = replace(request, version=edits.version)
    if proposal.item:
        return _request_for_item(view, proposal, proposal.item, edits, repo_project)
    if isinstance(request, Revise):
        kept = {name: value for name, value in request.fields.items() if name not in edits.unset}
        return replace(
            request,
            text=request.text if edits.text is None else edits.text,
            fields=kept | dict(edits.fields),
            unset=[name for name in (*request.unset, *edits.unset) if name not in edits.fields],
        )
    if edits.text is not None or edits.fields or edits.unset:
        message = f"{proposal.id} proposes to {proposal.verb}, which has no text or field to edit."
        raise Refusal("not_editable", message, "Confirm it as it is, or reject it.")
    return request


def _request_for_item(
    view: View, proposal: Proposal, item: Item, edits: Edits, repo_project: str | None
) -> Remember:
    """Return the request that adds a proposed item, with the owner's edits applied."""
    # The proposal's own keys are not fields of an item, so complaints about them do not count.
    expected = tuple(f"`{key}` " for key in _PROPOSAL_KEYS)
    problems = [problem for problem in item.problems if not problem.startswith(expected)]
    if problems:
        message = f"{proposal.path}: {' '.join(problems)}"
        raise Refusal("damaged_proposal", message, "Correct the file, or reject it.")
    for name in edits.unset:
        if name not in FIELDS:
            fix = f"{did_you_mean(name, FIELDS)}Name a field of the item."
            raise Refusal("unknown_field", f"There is no field `{name}` to unset.", fix)
    fields: dict[str, Any] = dict(proposal.request.fields)
    if item.source == "learned":
        fields |= {"enabled": True, "confidence": max(item.confidence or 0, CONFIRMED_CONFIDENCE)}
    kind = str(edits.fields.get("kind", item.kind)).lower()
    if kind != item.kind:
        fields = {name: value for name, value in fields.items() if kind in FIELDS[name].kinds}
    fields = {name: value for name, value in fields.items() if name not in edits.unset}
    if "project" in edits.unset:
        fields["project"] = GLOBAL
    if proposal.repo or edits.fields.get("shelf"):
        fields.pop("project", None)
    if proposal.repo and "project" in edits.fields:
        message = "Items in a repo brain apply only in that repository."
        raise Refusal("conflicting_scope", message, "Drop the scope.")
    is_free = layout.is_valid_id(proposal.id) and not view.find(proposal.id)
    return Remember(
        text=item.text if edits.text is None else edits.text,
        fields=fields | dict(edits.fields),
        id=proposal.id if is_free else None,
        here=repo_project,
        reason=proposal.reason,
    )


def plan_as_owner(
    view: View, proposal: Proposal, request: Any, actor: Actor, now: datetime
) -> ChangeSet:
    """Plan a proposal's final request as if the owner had made it. Nothing is written."""
    owner = replace(actor, agent=False, remote=False)
    return plan(cast(View, _ViewWithoutProposal(view, proposal.path)), request, owner, now)


def confirm(view: View, request: Decide, actor: Actor, now: datetime) -> ChangeSet:
    """Plan the proposed write, together with the removal of the proposal's file."""
    proposal = proposal_to_decide(view, request)
    wanted = final_request(view, proposal, request.edits, None)
    planned = plan_as_owner(view, proposal, wanted, actor, now)
    changes = (*planned.changes, Change(proposal.path, view.read(proposal.path), None))
    return replace(
        planned, verb="confirm", changes=changes, reason=request.reason or proposal.reason
    )


def amend(
    view: View, proposal: Proposal, request: Any, planned: ChangeSet, reason: str
) -> ChangeSet:
    """Plan putting the owner's edited request, which has been `planned`, in a proposal's file."""
    header = {key: proposal.extra[key] for key in _PROPOSAL_KEYS if key in proposal.extra}
    data = _proposal_file(request, planned, header, proposal.at)
    changes = (Change(proposal.path, view.read(proposal.path), data),)
    return ChangeSet(
        verb="revise",
        id=proposal.id,
        kind="proposal",
        path=proposal.path,
        changes=changes,
        reason=reason,
    )


def drop(view: View, request: Decide, actor: Actor, now: datetime) -> ChangeSet:
    """Plan removing a proposal that has been carried out in another brain."""
    path = waiting_path(view, request.id)
    changes = (Change(path, view.read(path), None),)
    return ChangeSet(verb="confirm", id=request.id, kind="proposal", path=path, changes=changes)


def reject(view: View, request: Decide, actor: Actor, now: datetime) -> ChangeSet:
    """Plan moving a proposal to the archive, where it stops the same one being made again."""
    path = waiting_path(view, request.id)
    data = view.read(path)
    archived = f"{REJECTED}/{request.id}.md"
    if view.read(archived) is not None:
        archived = f"{REJECTED}/{request.id}-{now:%Y%m%d%H%M%S%f}.md"
    return ChangeSet(
        verb="reject",
        id=request.id,
        kind="proposal",
        path=archived,
        changes=(Change(archived, None, data), Change(path, data, None)),
        reason=request.reason,
    )
