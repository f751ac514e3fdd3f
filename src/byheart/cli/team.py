"""What `confirm`, `reject`, `import` and `export` say when they act on the team's brain."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from byheart.cli.command import DONE, REFUSED, Output, Run, bold, dim
from byheart.cli.write import written
from byheart.core import proposals
from byheart.core.results import Written
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.verbs.proposals import Edits

_LISTED = 20


def confirm_team_proposals(run: Run, ids: Sequence[str], reason: str, edits: Edits) -> Output:
    """Confirm proposals on the team's server."""
    if len(ids) > 1 and (edits.text is not None or edits.version):
        raise Refusal(
            "usage",
            "New text or a version can be given for only one proposal.",
            "Name only that one.",
        )
    return _decide_each(
        ids, "confirmed", lambda id: proposals.confirm_for_team(run.caller, id, reason, edits)
    )


def reject_team_proposals(run: Run, ids: Sequence[str], reason: str) -> Output:
    """Reject proposals on the team's server."""
    return _decide_each(
        ids, "rejected", lambda id: proposals.reject_for_team(run.caller, id, reason)
    )


def _decide_each(ids: Sequence[str], outcome: str, decide: Callable[[str], Written]) -> Output:
    """Call `decide` on each id, and report the results under the word `outcome`."""
    if len(ids) == 1:
        return written(decide(ids[0]), f"{outcome.capitalize()} {{}}")
    results, errors = [], []
    for id in ids:
        try:
            results.append(decide(id))
        except Refusal as refusal:
            errors.append({"id": id, "error": refusal.as_json()})

    def lines(data: Json) -> Iterator[str]:
        yield from (f"{outcome.capitalize()} {bold(entry['id'])}" for entry in data[outcome])
        for entry in data["refused"]:
            error = entry["error"]
            yield f"Not {outcome}: {bold(entry['id'])}. {error['message']}\n  Fix: {error['fix']}"

    return Output({outcome: results, "refused": errors}, lines, REFUSED if errors else DONE)


def moved_lines(data: Json) -> Iterator[str]:
    """Yield the report of copying a whole brain to or from the team's server."""
    for entry in data["skipped"][:_LISTED]:
        yield f"Left behind {entry['path']}: {entry['cause']}."
    if len(data["skipped"]) > _LISTED:
        yield dim(f"and {len(data['skipped']) - _LISTED:,} more, which --json lists")
    what = f"{count(data['files'], 'file')} and {count(data['operations'], 'operation')}"
    outcome = "Would copy" if data["status"] == "preview" else "Copied"
    yield from (f"{outcome} {what} from {data['from']} to {data['to']}.", *data["notes"])
