"""byheart's errors. The hook imports this, so it imports nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

Fault = tuple[str, str, str]
"""An error that is reported and not raised: its code, its cause and its fix."""


class ByheartError(Exception):
    """Something that a user can cause and fix. It has a stable code, the cause and the fix."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(code, message, fix)
        self.code = code
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message} Fix: {self.fix}"

    def as_json(self) -> dict[str, object]:
        """Return the error as `--json` and the servers report it."""
        return {"code": self.code, "message": self.message, "fix": self.fix}


class Failure(ByheartError):
    """The request was sound but could not be carried out, as on a full disk."""


class Refusal(ByheartError):
    """The request was turned down and nothing was written."""

    def __init__(self, code: str, message: str, fix: str, problems: Sequence[Refusal] = ()) -> None:
        super().__init__(code, message, fix)
        self.problems: tuple[Refusal, ...] = tuple(problems) or (self,)

    def as_json(self) -> dict[str, object]:
        return {**super().as_json(), "problems": [ByheartError.as_json(p) for p in self.problems]}


def cause_and_fix(error: ByheartError) -> str:
    """Return an error as the sentences of a note or a warning."""
    return f"{error.message} {error.fix}"


def about(subject: object, refusal: Refusal) -> Refusal:
    """Return a refusal that starts by naming the file or other thing that it is about."""
    return Refusal(refusal.code, f"{subject}: {refusal.message}", refusal.fix)


def refuse_if_any(problems: Sequence[Refusal]) -> None:
    """Raise one refusal that lists every problem, under the code of the first."""
    distinct = {single.args: single for problem in problems for single in problem.problems}
    singles = list(distinct.values())
    if singles:
        message = " ".join(problem.message for problem in singles)
        fix = " ".join(dict.fromkeys(problem.fix for problem in singles))
        raise Refusal(singles[0].code, message, fix, singles)
