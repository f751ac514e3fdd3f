"""Tell the hook whether a command line that an agent typed needs the owner, without running it.

The first argument is `sure`, `unsure` where a word of the line is not known, or `later` where
another byheart command runs first. The answer is a JSON list of reasons, or null for unknown.
"""

from __future__ import annotations

import io
import json
import sys
from contextlib import redirect_stdout

from byheart.cli.command import Run
from byheart.cli.main import invoke
from byheart.core.write import Rehearsed
from byheart.model.refusal import ByheartError

_VERBS_THAT_ONLY_ADD = ("remember", "shelve")


def main() -> None:
    """Rehearse the command line in `sys.argv`, and print the reasons why it needs approval."""
    certainty, *arguments = sys.argv[1:]
    run = Run(rehearsing=True)
    reasons: list[str] = []
    planned = False
    try:
        with redirect_stdout(io.StringIO()):
            invoke(arguments, run)
        planned = True  # It only printed help.
    except Rehearsed as outcome:
        reasons, planned = outcome.reasons, True
    except ByheartError:
        pass
    # An earlier command on the same line may lift a refusal, or change what `undo` would reverse.
    unaffected_by_earlier = certainty == "later" and planned and run.verb != "undo"
    never_needs_approval = run.verb in _VERBS_THAT_ONLY_ADD or (planned and not run.writes)
    is_known = reasons or certainty == "sure" or unaffected_by_earlier or never_needs_approval
    print(json.dumps(reasons if is_known else None))
