"""Follows exit statuses through a line, to learn which commands are sure to have succeeded.

In `pytest && git commit`, the commit starts only if `pytest` succeeds. In `pytest | tail`, the
line can succeed though `pytest` fails.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

    Proven = tuple[Step, ...] | None
    """The steps that are sure to have succeeded in some case, or None if it cannot arise."""

_MAX_PROVEN = 32


class Status:
    """What the shell's latest exit status proves: if it is zero, and if it is not."""

    def __init__(self, if_zero: Proven, if_nonzero: Proven) -> None:
        self.if_zero = if_zero
        self.if_nonzero = if_nonzero

    def proven(self) -> Proven:
        """Return the steps that have succeeded, whatever the status is."""
        return _common(self.if_zero, self.if_nonzero)

    def ignored(self) -> Status:
        """Return the status after something else has run, which may succeed or fail."""
        return Status(self.proven(), self.proven())

    def negated(self) -> Status:
        """Return the status after `!`."""
        return Status(self.if_nonzero, self.if_zero)

    def only_zero(self) -> Status:
        """Return the status where the shell goes on only after a success."""
        return Status(self.if_zero, None)

    def only_nonzero(self) -> Status:
        """Return the status where the shell goes on only after a failure."""
        return Status(None, self.if_nonzero)

    def merged(self, other: Status) -> Status:
        """Return the status at a point that the shell reaches in either of two ways."""
        return Status(
            _common(self.if_zero, other.if_zero), _common(self.if_nonzero, other.if_nonzero)
        )

    def split_at(self, opener: str) -> tuple[Status, Status]:
        """Return the status inside a branch with this opener, and that if it is not taken."""
        if opener == "&&":
            return self.only_zero(), self.only_nonzero()
        if opener == "||":
            return self.only_nonzero(), self.only_zero()
        if opener == "then":
            return self.only_zero(), self.only_nonzero().ignored()
        return self.ignored(), self.ignored()

    def with_success_of(self, *steps: Step) -> Status:
        """Return the status where zero also proves that these steps succeeded."""
        if self.if_zero is None:
            return self
        proven = tuple(dict.fromkeys([*self.if_zero, *steps]))
        return Status(proven[-_MAX_PROVEN:], self.if_nonzero)


AT_START = Status((), ())
UNREACHABLE = Status(None, None)


def _common(first: Proven, second: Proven) -> Proven:
    """Return the steps that are proven in both of two cases."""
    if first is None:
        return second
    if second is None:
        return first
    return tuple(step for step in first if step in second)


def status_of_exit(step: Step, before: Status) -> Status:
    """Return the status with which `exit` ends its shell."""
    code = step.argv[1] if step.argv[1:] else "$?"
    if code == "$?":
        return before
    if code.isdecimal() and code != "0":
        return before.ignored().only_nonzero()
    return before.ignored()


def changed_options(argv: list[str], options: frozenset[str]) -> frozenset[str]:
    """Return which of `errexit` and `pipefail` are on after `set`, or in a shell so started."""
    for word, next_word in zip(argv[1:], [*argv[2:], ""], strict=False):
        sign, letters = word[:1], word[1:]
        if sign not in ("-", "+") or not letters.isalpha():
            continue
        named = {next_word} if letters.endswith("o") else set()
        if "e" in letters:
            named.add("errexit")
        options = options | named if sign == "-" else options - named
    return options
