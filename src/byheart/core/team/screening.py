"""A write as it will be sent, with nothing in it that must stay on this machine."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from byheart.core.caller import Caller
from byheart.core.write import stored_fields
from byheart.model.brains import TEAM
from byheart.model.item import FIELDS
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.values import clean
from byheart.stores.folder_store import FolderStore
from byheart.verbs import gate
from byheart.verbs.remember import hash_never_store_phrases, repeated_phrase_problems

OPENS = "new_collection_named_by_owner"


def replica_view(caller: Caller) -> FolderStore | None:
    """Return the replica as a store to plan on, or None. Nothing is ever applied to it."""
    team = caller.book.membership
    return FolderStore(TEAM, Path(team.replica), caller.book, caller.indexes) if team else None


def screened(caller: Caller, named: Mapping[str, Any], given: Mapping[str, Any]) -> Json:
    """Build a request's body from its `named` arguments and the item's fields, or refuse it.

    The server's gate would refuse a credential too, but only after it had been queued and sent.
    """
    fields, problems = stored_fields(caller, given, TEAM)
    if "shelf" in fields:
        message = "A shelf is your own, and never goes to a server."
        problems.append(Refusal("invalid_shelf", message, "Keep it in your personal brain."))
    if "never_store" in fields:
        fields["never_store"] = clean(FIELDS["never_store"], fields["never_store"]) or ()
    phrases = hash_never_store_phrases(fields, problems)
    body = fields | {name: value for name, value in named.items() if value not in (None, (), [])}
    to_scan = {name: value for name, value in body.items() if name != "never_store"}
    projects = (str(fields.get("project", "")), caller.project)
    leaks = list(repeated_phrase_problems(phrases, to_scan))
    for view in filter(None, (caller.personal, replica_view(caller))):
        leaks += gate.secrets_in(view, to_scan, projects)
    refuse_if_any(gate.with_secrets_first(leaks, problems))
    return body


def write_body(
    caller: Caller,
    fields: Mapping[str, Any] | None = None,
    *,
    propose: bool = False,
    opens: str | None = None,
    **named: Any,
) -> Json:
    """Return the screened body of a write, with the caller's project. `named` are its arguments."""
    named |= {OPENS: opens, "here": caller.project}
    named["propose"] = propose or caller.actor.unattended
    if isinstance(named.get("unset"), str):
        named["unset"] = [named["unset"]]
    return screened(caller, named, fields or {})
