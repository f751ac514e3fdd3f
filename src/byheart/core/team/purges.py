"""Do on this machine what a purge did on the team's server."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from byheart.core.caller import Caller
from byheart.core.team import outbox, receipts
from byheart.machine import places, signals
from byheart.machine.membership import Membership
from byheart.model import layout
from byheart.stores.purge import local_state, tombstones
from byheart.stores.purge.traces import Traces


def carry_out(
    caller: Caller, arrived: Collection[str], present: Collection[str], before: Mapping[str, bytes]
) -> None:
    """Clear this machine's traces of each item whose tombstone has just arrived.

    The replica's files are up to date already. `arrived` are its new paths, `present` all its
    paths, and `before` the former bytes of the files that changed or went.
    """
    team = caller.team()
    folder = caller.replica
    new_tombstones = list(filter(tombstones.is_tombstone, arrived))
    if not (new_tombstones and folder):
        return
    for path in new_tombstones:
        tombstone = tombstones.decode(path, folder.read(path) or b"")
        covered = {p: data for p, data in before.items() if tombstone.covers(layout.stem(p))}
        gone = covered.keys() - present
        traces = Traces(tombstone, gone, list(covered.values()), dict.fromkeys(present, b""))
        local_state.clear(Path(team.replica), caller.settings.brain, traces)
        signals.acknowledge(places.state("teams"), {}, map(layout.stem, gone))
        receipts.forget(team, traces.is_id)
        _drop_copies(team, traces)
    folder.refresh()
    folder.index.scrub()


def _drop_copies(team: Membership, traces: Traces) -> None:
    """Drop the unsent writes that change the purged item, or repeat its text."""
    for write in (*outbox.queued(team), *outbox.refused(team)):
        changes_it = write.verb != "remember" and traces.is_id(write.id)
        if changes_it or traces.tombstone.covers_text(str(write.body.get("text", ""))):
            outbox.drop(team, write)
