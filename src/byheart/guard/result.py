"""How a shell command ended, in terms that no client owns."""

from __future__ import annotations

SUCCEEDED = "succeeded"
FAILED = "failed"
"""It exited with an error, or was interrupted."""
REFUSED = "refused"
"""The user, the client or a hook kept it from starting."""
NOT_FOUND = "not_found"
"""The shell has no such program."""
RUNNING = "running"
"""It has not ended yet. Some clients report its end later, as another result of the same call."""
UNKNOWN = "unknown"
"""The client does not say."""

ENDED = "ended"
"""The kind of `Activity` that holds one of these outcomes."""

_OUTCOMES = {None: UNKNOWN, 0: SUCCEEDED, 127: NOT_FOUND}


class Result:
    """What a client reports of one shell line."""

    def __init__(self, outcome: str, output: str = "", status: int | None = None) -> None:
        self.outcome = outcome
        """One of the constants of this module."""
        self.output = output
        """As much of what it printed as the client passes on."""
        self.status = status
        """The exit status, where it is known."""

    def as_row(self, call_id: str) -> tuple[str, ...]:
        """Return the stored form of the `Activity` that records this end of a call."""
        return ENDED, "", "", call_id, self.outcome, ""

    @property
    def has_failed(self) -> bool:
        """Whether the line ran, and is known to have ended in an error."""
        return self.outcome in (FAILED, NOT_FOUND)


def exited(status: object, output: str) -> Result:
    """Return the result of a line with this exit status, given as a number or as its digits.

    Anything else, such as None, gives the outcome `UNKNOWN`.
    """
    is_number = str(status).removeprefix("-").isdecimal()
    number = int(str(status)) if is_number else None
    return Result(_OUTCOMES.get(number, FAILED), output, number)
