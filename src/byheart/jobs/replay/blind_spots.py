"""Say when a replay could see too little to give an all-clear."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from byheart.clients.transcripts.table import Transcript
from byheart.model.plurals import count


def blind_spots(actions: Mapping[Transcript, int], unshown: int) -> Iterator[str]:
    """Yield a warning for each way in which tool calls seem to be missing.

    `actions` is how many were found in each transcript, and `unshown` how many more had no command
    or file. Any history has a few conversations that are only talk, so transcripts with no call
    are reported where they are most of their format's.
    """
    if unshown:
        yield (
            f"{count(unshown, 'tool call')} could not be replayed, as the transcript does not "
            "show the command or the file."
        )
    for name in sorted({transcript.format.name for transcript in actions}):
        of_format = [transcript for transcript in actions if transcript.format.name == name]
        empty = [transcript for transcript in of_format if not actions[transcript]]
        if 2 * len(empty) > len(of_format):
            yield (
                f"No tool call could be found in {len(empty):,} of "
                f"{count(len(of_format), f'{name} transcript')}, such as {empty[0].path}. If the "
                "agent made any, they are not shown in a form that byheart reads."
            )
