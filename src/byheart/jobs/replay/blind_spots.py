"""Say when a replay could see too little to give an all-clear."""

from __future__ import annotations

from byheart.model.json_object import Json
from byheart.model.plurals import count


def with_blind_spots(result: Json) -> Json:
    """Return a replay's result, marked incomplete and with a warning if actions seem missing."""
    skipped = dict(result["skipped"])
    warnings = []
    if unshown := skipped.pop("unshown", 0):
        warnings.append(
            f"{count(unshown, 'tool call')} could not be replayed, as the transcript does not "
            "show the command or the file."
        )
    if result["actions"] < result["conversations"]:
        warnings.append(
            f"Only {count(result['actions'], 'tool call')} could be found in "
            f"{count(result['conversations'], 'conversation')}. If the agent did more, the "
            "transcripts do not show it in a form that byheart reads."
        )
    return result | {
        "complete": result["complete"] and not warnings,
        "skipped": skipped,
        "warnings": [*result["warnings"], *warnings],
    }
