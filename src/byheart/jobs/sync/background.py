"""The sync that a hook starts, and does not wait for."""

from __future__ import annotations

from contextlib import ExitStack

from byheart.core.caller import LocalCaller
from byheart.jobs.sync.syncing import sync
from byheart.machine import signals
from byheart.machine.locks import locked
from byheart.machine.sync_state import Record
from byheart.model.refusal import ByheartError, Failure


def main(brain: str) -> None:
    """Sync the brain, after any sync that is running, which may have missed the latest write.

    Only one process waits. Any other exits at once, since the waiting one will do its work.
    """
    caller = LocalCaller(brain)
    local = caller.settings.brain + "/.ledger/local"
    with ExitStack() as running:
        try:
            with locked(f"{local}/waiting.lock", 0, "Another sync is waiting."):
                running.enter_context(locked(f"{local}/running.lock", 600, "A sync is running."))
        except Failure:
            return
        _sync(LocalCaller(brain))


def _sync(caller: LocalCaller) -> None:
    """Sync, and leave the owner a notice about a refusal or a conflict."""
    brain = caller.settings.brain
    try:
        outcome = sync(caller, asked=False)
    except Exception as error:
        is_expected = isinstance(error, ByheartError)
        problem = (
            str(error) if is_expected else f"byheart has a bug: {type(error).__name__}: {error}."
        )
        Record(brain).failed(problem)
        # A refusal needs the owner to act. A network failure may clear up by itself.
        if getattr(error, "problems", None) and signals.is_first(brain, "sync"):
            signals.tell_user(brain, f"The brain was not synced. {problem}")
        return
    if outcome.conflicts:
        ids = ", ".join(conflict.id for conflict in outcome.conflicts[:5])
        kept = "Both sides are kept, and `byheart proposals` shows them."
        signals.tell_user(brain, f"Two of your machines disagree about {ids}. {kept}")
