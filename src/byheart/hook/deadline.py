"""The hook's own time limit, well inside any client's."""

from __future__ import annotations

import sys

# In seconds. Ten thousand rules are compiled from nothing in less than the last.
FOR_JUDGING = 4
FOR_A_REPOSITORY = 8
FOR_COMPILING = 20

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
