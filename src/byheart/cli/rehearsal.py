"""Tell the hook whether a command line that an agent typed needs the owner, without running it.

The first argument is `sure`, `unsure` where a word of the line is not known, or `later` where
another byheart command runs first. The answer is a JSON list of reasons, or null for unknown.
"""

from __future__ import annotations

import io
import json
import sys
from contextlib import redirect_stdout

from byheart.cli.frame import Run
from byheart.cli.main import invoke
from byheart.core.write import Rehearsed
from byheart.model.refusal import ByheartError

_ONLY_ADD = ("remember", "shelve")


def main() -> None:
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
    settled = certainty == "sure" or (certainty == "later" and planned and run.verb != "undo")
    harmless = run.verb in _ONLY_ADD or (planned and not run.writes)
    print(json.dumps(reasons if reasons or settled or harmless else None))
