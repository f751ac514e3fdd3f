"""Logging in and out."""

from __future__ import annotations

import os
from contextlib import suppress

from byheart.core.caller import LocalCaller
from byheart.core.team import exchange, outbox, receipts, replica, status, tokens
from byheart.core.team.connection import Server, checked_token, checked_url, in_the_clear
from byheart.core.team.turns import turn
from byheart.core.write import as_owner
from byheart.machine import places, settings_files, signals
from byheart.machine.membership import Membership, entries
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Failure, cause_and_fix

_SECONDS = 30


def _refuse_unattended_agent(caller: LocalCaller, what: str) -> None:
    """Refuse an unattended agent. An unattended script may set up a machine."""
    caller.refuse_if("unreadable_settings")
    if caller.actor.agent:
        as_owner(caller, what)


def login(caller: LocalCaller, url: str, token: str | None) -> Json:
    """Keep the token and fetch the replica. Nothing changes unless the server knows the token."""
    _refuse_unattended_agent(caller, "log in to a team")
    url = checked_url(url)
    server = Server(url, checked_token(token or tokens.for_server(url)), _SECONDS)
    me = server.get("me")
    if not {"tenant", "role", "projects"} <= me.keys():
        raise Failure("unreachable", f"{url} is not a byheart server.", "Check the address.")
    team = Membership(url, me["tenant"])
    former_team = caller.book.membership
    notes = []
    if former_team and former_team.folder != team.folder:
        notes = logout(caller)["notes"]
    tokens.keep(tokens.Login(url, server.token, me["role"], me["projects"]))
    settings_files.write_local("team", "tenant", value=team.tenant)
    settings_files.write_local("team", "url", value=url)

    caller = caller.reopened()
    warnings = in_the_clear(url)
    if os.environ.get(tokens.VARIABLE, "").strip() not in ("", server.token):
        warnings.append(
            f"{tokens.VARIABLE} holds another token, and takes precedence while it is set."
        )
    if problem := exchange.catch_up(caller, _SECONDS):
        warnings.append(f"The local copy is not up to date. {cause_and_fix(problem)}")
    exchange.prepare_for_the_hook(caller.settings.brain)
    exchange.remark_on_refusals(caller)
    return status.describe(caller) | {"notes": notes, "warnings": [*warnings, *caller.remarks]}


def logout(caller: LocalCaller) -> Json:
    """Remove the token, the replica and the receipts. Unsent writes wait for the next login."""
    _refuse_unattended_agent(caller, "log out of the team")
    team = caller.team()
    with suppress(ByheartError):
        if entries(team.queued):
            outbox.send(team, exchange.connect(caller, exchange.WRITE_SECONDS))
    settings_files.write_local("team", value=None)
    tokens.forget()
    with turn(team, "replica", 2 * _SECONDS):
        replica.remove(team)
    unsent = (*outbox.queued(team), *outbox.refused(team))
    receipts.clear(team, {write.follows for write in unsent})
    if not caller.actor.agent:  # Otherwise the next conversation says which rules went.
        signals.swap_known(places.state("teams"), {})
    notes = [f"The rules of {team.tenant} no longer apply on this machine."]
    if kept := len(entries(team.queued)) + len(entries(team.refused)):
        notes.append(f"Writes that did not reach it ({kept}) are kept until you log in again.")
    return {"url": team.url, "tenant": team.tenant, "kept": kept, "notes": notes, "warnings": []}
