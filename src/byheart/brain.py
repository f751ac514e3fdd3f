"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from types import TracebackType
from typing import TYPE_CHECKING, Literal, Self, TypedDict, Unpack

from byheart.core import changing, explaining, listing, reading, recalling
from byheart.core.caller import Caller
from byheart.core.results import Recall, Rules, Why, Written
from byheart.guard.rulebook import stated
from byheart.machine import places
from byheart.model.item import Item
from byheart.model.scope import Situation

if TYPE_CHECKING:
    from byheart.stores.folder import Indexes
    from byheart.transfer.importing import Imported

Names = str | Sequence[str]
StrPath = str | os.PathLike[str]


class Fields(TypedDict, total=False):
    """An item's fields, as `Item` describes them. A `project` of `global` means everywhere."""

    kind: str
    title: str
    key: str
    category: str
    tags: Names
    realm: str
    shelf: str
    source: str
    confidence: float
    enabled: bool
    created: str | date
    expires: str | date
    origin: str
    supersedes: Names
    contradicts: Names
    project: str
    profile: str
    subtree: str
    agent_class: str
    agent: str
    skill: str
    paths: Names
    except_paths: Names
    instance: str
    always: bool
    standing: bool
    priority: int
    overrides: Names
    commands: Names
    moments: Names
    tools: Names
    mentions: Names
    forbid_command: Names
    forbid_text: Names
    forbid_pattern: Names
    keep_text: Names
    keep_path: Names
    read_only: Names
    forbid_read: Names
    require: Names
    run_first: Names
    never_store: Names
    except_commands: Names
    action: str
    severity: str
    example: str
    falsifier: str


class Where(TypedDict, total=False):
    """The caller's situation. What is left out comes from the working folder and environment."""

    project: str | None
    profile: str | None
    address: str | None
    agent_class: str | None
    agent: str | None
    skill: str | None
    instance: str | None


def _stated(where: Where) -> Situation:
    names: dict[str, str | None] = {**where}  # type: ignore[dict-item]
    if unknown := names.keys() - Where.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    return stated(subtree=names.pop("address", None), **names)


class Brain:
    """A personal brain, with the repo and linked brains that go with it. Get one from `open`.

    A call that is turned down raises `Refusal`; one that the machine lets down raises `Failure`.
    """

    def __init__(self, path: StrPath | None = None, *, cwd: StrPath | None = None) -> None:
        self._path = None if path is None else places.absolute(os.fspath(path))
        self._cwd = None if cwd is None else places.absolute(os.fspath(cwd))
        self._indexes: Indexes = {}
        self._caller().refuse_if("newer_format")

    def _caller(self) -> Caller:
        return Caller(self._path, self._cwd, indexes=self._indexes)

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        reason: str = "",
        propose: bool = False,
        repo: bool = False,
        **fields: Unpack[Fields],
    ) -> Written:
        """Add an item: a note, unless `kind` says otherwise."""
        return changing.remember(
            self._caller(), text, fields, id=id, reason=reason, propose=propose, repo=repo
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
        **fields: Unpack[Fields],
    ) -> Written:
        """Replace an item's text or fields. With `version`, refuse if it has changed since."""
        caller = self._caller()
        return changing.revise(
            caller, id, text, fields, unset=unset, version=version, reason=reason, propose=propose
        )

    def retire(self, id: str, *, reason: str = "", propose: bool = False) -> Written:
        """Move an item to the archive."""
        return changing.retire(self._caller(), id, reason=reason, propose=propose)

    def undo(self, op: str | None = None, *, reason: str = "", propose: bool = False) -> Written:
        """Reverse your last operation, or the one named."""
        return changing.undo(self._caller(), op, reason=reason, propose=propose)

    def get(self, id: str, **where: Unpack[Where]) -> Item:
        """One item, by its id or its key."""
        caller = self._caller()
        return reading.find(caller, id, caller.situation(_stated(where)))[1]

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
        filters = {"kind": kind, "category": category, "tags": tags, "realm": realm}
        more = {"collection": collection, "since": since, "until": until, "include": include}
        return recalling.recall(
            caller,
            query,
            caller.situation(_stated(where)),
            limit=limit,
            all_projects=all_projects,
            detail=detail,
            budget=budget,
            filters={**filters, **more},
        )

    def rules(
        self,
        *,
        all: bool = False,
        path: str | None = None,
        realm: str | None = None,
        **where: Unpack[Where],
    ) -> Rules:
        """The rules that an agent would be given here, or with `all` every rule."""
        caller = self._caller()
        situation = caller.situation(_stated(where))
        return listing.rules(caller, situation, everything=all, path=path, realm=realm)

    def why(
        self,
        command: str | None = None,
        *,
        path: str | None = None,
        text: str | None = None,
        old: str | None = None,
        read: bool = False,
        **where: Unpack[Where],
    ) -> Why:
        """Judge a command, or an edit to `path` that adds `text`, in place of `old` if given."""
        caller = self._caller()
        action = explaining.action_of(caller, command, path, text, old, read)
        return explaining.why(caller, action, _stated(where))

    def import_files(
        self,
        paths: StrPath | Sequence[StrPath] = (),
        *,
        dry_run: bool = False,
        project: str | None = None,
        repo: bool = False,
        reason: str = "",
        propose: bool = False,
    ) -> Imported:
        """Bring in files or a pack's git URL as one operation; with none, this project's files."""
        from byheart.transfer.importing import import_files

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        return import_files(
            self._caller(),
            [os.fspath(path) for path in given],
            dry_run=dry_run,
            project=project,
            repo=repo,
            propose=propose,
            reason=reason,
        )

    def reindex(self) -> None:
        """Fetch the embedding model if need be, and embed whatever is not embedded yet."""
        recalling.reindex(self._caller())

    def close(self) -> None:
        """Let go of the indexes. The brain opens them again if it is used."""
        while self._indexes:
            self._indexes.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.close()


def open(path: StrPath | None = None, *, cwd: StrPath | None = None) -> Brain:
    """Open the brain at `path`, or this machine's. `cwd` decides the project."""
    return Brain(path, cwd=cwd)
