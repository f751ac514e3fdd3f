"""The hook's own time limit, well inside any client's, and how it goes on after a failure."""

from __future__ import annotations

import sys

# In seconds.
FOR_JUDGING = 4
FOR_ONE_BRAIN = 6
"""Compiling stops by itself after this long, and keeps what it has done."""
FOR_A_REPOSITORY = 8
FOR_COMPILING = 20
FOR_FINISHING = 2
"""What is left to do once another limit has passed."""

_signal = sys.modules.get("_signal") or __import__("_signal")  # `signal` would bring in `enum`.


class Overdue(BaseException):
    """The time limit has passed. Not an `Exception`, so no ordinary handler swallows it."""


def _expire(*_: object) -> None:
    raise Overdue("it ran out of time")


def set_to(seconds: float) -> None:
    """Raise `Overdue` after this long, or never for 0. Windows leaves it to the client."""
    if hasattr(_signal, "setitimer"):
        _signal.signal(_signal.SIGALRM, _expire)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)


class Dispensable:
    """A `with` block whose failure must not change the decision. It adds a notice instead."""

    def __init__(self, notices: list[str], consequence: str) -> None:
        self._notices = notices
        self._consequence = consequence
        self.failed = False

    def __enter__(self) -> Dispensable:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception | Overdue):
            return False
        if isinstance(error, Overdue):
            set_to(FOR_FINISHING)
        self.failed = True
        self._notices.append(warning(self._consequence, error))
        return True


def warning(consequence: str, error: BaseException) -> str:
    """Return what the user is told of a failure in the hook itself."""
    cause = str(error)[:300].rstrip(".") or type(error).__name__
    return f"{consequence}: {cause}. `byheart doctor` may say more."
