"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING, Literal, Self, TypedDict, Unpack

from byheart.core import items
from byheart.core.caller import LocalCaller
from byheart.core.read import find
from byheart.core.recall import recall, reindex
from byheart.core.refresh import refresh_replica
from byheart.core.results import Recall, Rules, Why, Written
from byheart.core.rules import rules
from byheart.core.why import Question, why
from byheart.guard.rulebook import stated
from byheart.jobs import writing
from byheart.machine import places
from byheart.model.item import Item
from byheart.model.keywords import Fields, Names
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation

if TYPE_CHECKING:
    from byheart.core.team.remote import Remote
    from byheart.jobs.transfer.importing import Imported
    from byheart.stores.folder import Indexes

StrPath = str | os.PathLike[str]


class Where(TypedDict, total=False):
    """The caller's situation. What is left out comes from the working folder and environment."""

    project: str | None
    profile: str | None
    address: str | None
    agent_class: str | None
    agent: str | None
    skill: str | None
    instance: str | None
    branch: str | None


def _stated(where: Where) -> Situation:
    """Return the situation that the keywords state. An unknown keyword is a `TypeError`."""
    names: dict[str, str | None] = {**where}  # type: ignore[dict-item]
    if unknown := names.keys() - Where.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    return stated(subtree=names.pop("address", None), **names)


class Brain:
    """A personal brain with those that go with it, or a team's on a server. Get one from `open`.

    A call that is not allowed raises `Refusal`. A fault of the disk or network raises `Failure`.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        cwd: StrPath | None = None,
        token: str | None = None,
        local: bool = False,
    ) -> None:
        self._server: Remote | None = None
        if isinstance(path, str) and "://" in path:
            from byheart.core.team import remote

            self._server = remote.Remote(path, token)
            path = None
        if (self._server and local) or (token and not self._server):
            message = "`token` goes with a URL, and `local` with a folder."
            raise Refusal("usage", message, "Drop the one that does not apply.")
        self._local = local
        self._path = None if path is None else places.absolute(os.fspath(path))
        self._cwd = None if cwd is None else places.absolute(os.fspath(cwd))
        self._indexes: Indexes = {}
        self._caller().refuse_if("newer_format")

    def _caller(self) -> LocalCaller:
        """Return a new caller, which sees the settings and files as they are now."""
        caller = LocalCaller(self._path, self._cwd, indexes=self._indexes)
        if self._local or self._server:
            caller.leave_team_out()
        return caller

    def _server_for(self, team: bool | None, repo: bool = False) -> Remote | None:
        """Return the server if the brain was opened by URL, refusing a write meant for another."""
        if self._server and (repo or team is False):
            message = "A brain that was opened by URL writes to its server alone."
            raise Refusal("usage", message, "Open this machine's brain for the others.")
        return self._server

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        reason: str = "",
        propose: bool = False,
        repo: bool = False,
        team: bool | None = None,
        **fields: Unpack[Fields],
    ) -> Written:
        """Add an item: a note, unless `kind` says otherwise."""
        caller = self._caller()
        if server := self._server_for(team, repo):
            return server.write(
                caller, "remember", fields, text=text, id=id, reason=reason, propose=propose
            )
        return writing.remember(
            caller, text, fields, id=id, reason=reason, propose=propose, repo=repo, team=team
        )

    def revise(
        self,
        id: str,
        text: str | None = None,
        *,
        unset: Names = (),
        version: str | None = None,
        reason: str = "",
        propose: bool = False,
        repo: bool = False,
        team: bool | None = None,
        **fields: Unpack[Fields],
    ) -> Written:
        """Replace an item's text or fields. With `version`, refuse if it has changed since.

        With nothing to replace, `repo` or `team` moves a personal item there.
        """
        caller = self._caller()
        if server := self._server_for(team, repo):
            return server.write(
                caller,
                "revise",
                fields,
                id=id,
                text=text,
                unset=unset,
                version=version,
                reason=reason,
                propose=propose,
            )
        return writing.revise(
            caller,
            id,
            text,
            fields,
            unset=unset,
            version=version,
            reason=reason,
            propose=propose,
            repo=repo,
            team=team,
        )

    def retire(
        self, id: str, *, reason: str = "", propose: bool = False, team: bool | None = None
    ) -> Written:
        """Move an item to the archive."""
        if server := self._server_for(team):
            return server.write(self._caller(), "retire", id=id, reason=reason, propose=propose)
        return items.retire(self._caller(), id, reason=reason, propose=propose, team=team)

    def undo(
        self,
        op: str | None = None,
        *,
        reason: str = "",
        propose: bool = False,
        team: bool | None = None,
    ) -> Written:
        """Reverse your last operation, or the one named."""
        if server := self._server_for(team):
            return server.write(self._caller(), "undo", op=op, reason=reason, propose=propose)
        caller = self._caller()
        written = items.undo(caller, op, reason=reason, propose=propose, team=team)
        return writing.advised(caller, written)

    def get(self, id: str, **where: Unpack[Where]) -> Item:
        """Return one item, by its id or its key."""
        caller = self._caller()
        if self._server:
            return self._server.open(caller, id, _stated(where))
        _, item = find(caller, id, caller.situation(_stated(where)))
        return item

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        all_projects: bool = False,
        detail: Literal["title", "card", "full"] = "card",
        budget: int | None = None,
        kind: Names = (),
        category: Names = (),
        tags: Names = (),
        realm: str | None = None,
        collection: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        include: Names = (),
        **where: Unpack[Where],
    ) -> Recall:
        """Search by words and by meaning, within what holds here."""
        caller = self._caller()
        filters = {
            "kind": kind,
            "category": category,
            "tags": tags,
            "realm": realm,
            "collection": collection,
            "since": since,
            "until": until,
            "include": include,
        }
        if self._server:
            arguments = {
                "query": query,
                "limit": limit,
                "all_projects": all_projects,
                "detail": detail,
                "budget": budget,
                **filters,
            }
            return self._server.recall(caller, arguments, _stated(where))
        return recall(
            caller,
            query,
            caller.situation(_stated(where)),
            limit=limit,
            all_projects=all_projects,
            detail=detail,
            budget=budget,
            filters=filters,
        )

    def rules(
        self,
        *,
        all: bool = False,
        path: str | None = None,
        realm: str | None = None,
        **where: Unpack[Where],
    ) -> Rules:
        """Return the rules that an agent would be given here, or with `all` every rule."""
        caller = self._caller()
        if self._server:
            return self._server.rules(
                caller, _stated(where), everything=all, path=path, realm=realm
            )
        situation = caller.situation(_stated(where))
        return rules(caller, situation, everything=all, path=path, realm=realm)

    def why(
        self,
        command: str | None = None,
        *,
        path: str | None = None,
        text: str | None = None,
        old: str | None = None,
        read: bool = False,
        tool: str | None = None,
        input: dict[str, object] | None = None,
        finish: bool = False,
        client: str | None = None,
        **where: Unpack[Where],
    ) -> Why:
        """Judge a command, an edit to `path`, a call of `tool` with `input`, or finishing a turn.

        The edit adds `text`, in place of `old` if given. `client` is whose hook to answer as.
        """
        caller = self._caller()
        question = Question(
            command=command,
            path=path,
            text=text,
            old=old,
            read=read,
            tool=tool,
            input=input,
            finish=finish,
            client=client,
        )
        if self._server:
            # A server of an earlier release refuses the arguments that it does not know.
            arguments = {name: value for name, value in vars(question).items() if value}
            return self._server.why(caller, path, arguments, _stated(where))
        return why(caller, question, _stated(where))

    def import_files(
        self,
        paths: StrPath | Sequence[StrPath] = (),
        *,
        dry_run: bool = False,
        project: str | None = None,
        repo: bool = False,
        reason: str = "",
        propose: bool = False,
        team: bool | None = None,
    ) -> Imported:
        """Bring in files or a pack's git URL as one operation; with none, this project's files."""
        from byheart.jobs.transfer import team_import

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        files = [os.fspath(path) for path in given]
        caller = self._caller()
        if server := self._server_for(team, repo):
            return team_import.through(
                partial(server.send, "import"),
                caller,
                files,
                dry_run=dry_run,
                project=project,
                propose=propose,
                reason=reason,
            )
        return team_import.import_files(
            caller,
            files,
            repo=repo,
            team=team,
            dry_run=dry_run,
            project=project,
            propose=propose,
            reason=reason,
        )

    def reindex(self) -> None:
        """Fetch the embedding model if need be, and embed whatever is not embedded yet."""
        if self._server:
            self._server.ask("reindex", {})
        else:
            caller = self._caller()
            refresh_replica(caller)
            reindex(caller)

    def close(self) -> None:
        """Let go of the indexes. The brain opens them again if it is used."""
        while self._indexes:
            _, index = self._indexes.popitem()
            index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.close()


def open(
    path: StrPath | None = None,
    *,
    cwd: StrPath | None = None,
    token: str | None = None,
    local: bool = False,
) -> Brain:
    """Open this machine's brain, the one in the folder `path`, or a team's at the URL `path`.

    `cwd` decides the project. `token` defaults to BYHEART_TOKEN, then to the one that `login` kept
    for that server. `local` leaves out the team that this machine has logged in to.
    """
    return Brain(path, cwd=cwd, token=token, local=local)
