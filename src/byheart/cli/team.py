"""What `confirm`, `reject`, `import` and `export` say when they act on the team's brain."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from byheart.cli.frame import DONE, REFUSED, Output, Run, bold, dim
from byheart.cli.write import written
from byheart.core import proposals
from byheart.core.results import Written
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.verbs.proposals import Edits

_LISTED = 20


def confirmed(run: Run, ids: Sequence[str], reason: str, edits: Edits) -> Output:
    if len(ids) > 1 and (edits.text is not None or edits.version):
        raise Refusal("usage", "Text and a version belong to one proposal.", "Name only that one.")
    return _decided(
        ids, "confirmed", lambda id: proposals.confirm_for_team(run.caller, id, reason, edits)
    )


def rejected(run: Run, ids: Sequence[str], reason: str) -> Output:
    return _decided(ids, "rejected", lambda id: proposals.reject_for_team(run.caller, id, reason))


def _decided(ids: Sequence[str], done: str, decide: Callable[[str], Written]) -> Output:
    if len(ids) == 1:
        return written(decide(ids[0]), f"{done.capitalize()} {{}}")
    results, errors = [], []
    for id in ids:
        try:
            results.append(decide(id))
        except Refusal as refusal:
            errors.append({"id": id, "error": refusal.as_json()})

    def lines(data: Json) -> Iterator[str]:
        yield from (f"{done.capitalize()} {bold(entry['id'])}" for entry in data[done])
        for entry in data["refused"]:
            error = entry["error"]
            yield f"Not {done}: {bold(entry['id'])}. {error['message']}\n  Fix: {error['fix']}"

    return Output({done: results, "refused": errors}, lines, REFUSED if errors else DONE)


def moved_lines(data: Json) -> Iterator[str]:
    for entry in data["skipped"][:_LISTED]:
        yield f"Left behind {entry['path']}: {entry['cause']}."
    if len(data["skipped"]) > _LISTED:
        yield dim(f"and {len(data['skipped']) - _LISTED:,} more, which --json lists")
    what = f"{count(data['files'], 'file')} and {count(data['operations'], 'operation')}"
    done = "Would copy" if data["status"] == "preview" else "Copied"
    yield from (f"{done} {what} from {data['from']} to {data['to']}.", *data["notes"])
