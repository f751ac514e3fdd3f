"""The hook's own time limit, well inside any client's."""

from __future__ import annotations

import sys

FOR_JUDGING = 4
FOR_A_REPOSITORY = 8
FOR_COMPILING = 20
"""Seconds. Ten thousand rules are compiled from nothing in less."""

_signal = sys.modules.get("_signal") or __import__("_signal")  # `signal` would bring in `enum`.


class Overdue(BaseException):
    """Not an `Exception`, so that no handler for a lesser fault swallows it."""


def _expire(*_: object) -> None:
    raise Overdue("it ran out of time")


def set_to(seconds: float) -> None:
    """Raise `Overdue` after this long, or never for 0. Windows leaves it to the client."""
    if hasattr(_signal, "setitimer"):
        _signal.signal(_signal.SIGALRM, _expire)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)
