"""What a call loads."""

import subprocess
import sys

PROGRAM = """
import sys
import byheart

with byheart.open() as brain:
    id = brain.remember("Deploys are on Tuesdays.").id
    brain.revise(id, "Deploys are on Fridays.")
    brain.get(id), brain.recall("deploys"), brain.rules(), brain.why("ls")
    brain.retire(id)
    brain.undo()
print(*sys.modules)
"""


def test_without_a_login_none_of_the_teams_code_is_loaded(world):
    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=world.project, capture_output=True, text=True
    )
    loaded = ran.stdout.split()
    assert "byheart.core.items" in loaded, ran.stderr
    assert [name for name in loaded if name.startswith("byheart.core.team")] == []
