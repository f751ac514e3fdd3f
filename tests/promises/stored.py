"""Keep a brain of this release as a fixture: `python -m tests.promises.stored`.

Beside its files is what byheart said of it then. A kept brain is never made again.
"""

import json
import shlex
import zipfile
from pathlib import Path

from byheart.model import VERSION
from byheart.model.layout import FORMAT
from tests.guard.test_every_check import ROWS
from tests.promises.tour import writes
from tests.world import contents, put, scratch_world

FOLDER = Path(__file__).with_name("brains")
CURRENT = FOLDER / f"format-{FORMAT}-release-{VERSION.rpartition('.')[0]}.zip"


def account(world):
    """All that is stored, as the verbs give it."""
    operations = world.json("log", "--limit=1000")["operations"]
    items = world.json("recall", "--all-projects", "--include=retired", "reset")["hits"]
    paths = (path for path in world.brain.rglob("*.md") if path.name != "MEMORY.md")
    ids = [path.stem for path in paths if not {"proposals", "context"} & set(path.parts)]
    opened = {id: world.json("open", id) for id in ids if id != "private"}
    return {
        "items": {id: item | {"file": None} for id, item in opened.items()},
        "found": sorted(hit["id"] for hit in items),
        "operations": {each["op"]: world.json("log", each["op"]) for each in operations},
        "rules": {rule["id"]: rule["state"] for rule in world.json("rules", "--all")["rules"]},
        "proposals": {each["id"]: each for each in world.json("proposals")["proposals"]},
        "dismissed": world.json("consolidate")["dismissed"],
        "budget": world.json("config", "budget.global")["settings"][0]["value"],
    }


def fill(world):
    world.json("config", "budget.global", "6")
    list(writes(world.json))
    put(world.project / "AGENTS.md", "- Never run `git push --force`.\n")
    world.json("import")
    put(world.brain / "rules/by-hand.md", "---\r\n# Mine.\r\nowner: {team: web}\r\n---\r\nAsk.\r\n")
    world.json("exclude", put(world.brain / "memory/private.md", "The reset word.\n"))
    world.json("remember", "Keep clients unnamed.", "--never-store=blue heron", "--global")
    world.json("remember", "Squash before merging.", "--rule", "--id=squash", "--propose")
    world.json("revise", "pnpm", "--forbid-command=yarn", "--propose")
    world.json("reject", world.json("remember", "Not wanted.", "--propose")["id"])
    world.json("consolidate", "--dismiss", world.json("consolidate")["candidates"][0]["id"])
    _fill_with_checks(world)


def _fill_with_checks(world):
    """Each check, with an example that `lint` tries, and each other way of getting one."""
    for name, row in ROWS.items():
        id = name.replace("_", "-")
        flags = [*shlex.split(row.rule), f"--example={row.example}", f"--project={id}-project"]
        world.json("remember", f"Obey {name}.", "--rule", f"--id={id}", *flags)
    world.json("enforce", "--yes")
    world.json("recipes", "add", "no-commits-on-main", "--set=default_branch=main")
    world.json("recipes", "add", "conventional-commits")
    world.json("remember", "Stop the server first.", "--error-text=database is locked")
    limits = "--read-only=*.snap", "--checked-by=hook", "--except-branch=wip/*"
    world.json("remember", "Leave snapshots alone.", "--rule", "--id=snapshots", *limits)
    world.json("remember", "Keep the licence.", "--rule", "--id=licence", "--keep-path=LICENSE")
    world.json("revise", "licence", "--repo")
    world.json("undo")
    world.json("config", "mcp.mcp__notes__save.writes", "file")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with scratch_world() as scratch:
        fill(scratch)
        said = json.dumps(account(scratch), ensure_ascii=False, indent=1)
        with zipfile.ZipFile(CURRENT, "x", zipfile.ZIP_DEFLATED) as kept:
            kept.writestr("account.json", said)
            for path, data in sorted(contents(scratch.brain, without=()).items()):
                kept.writestr(f"byheart/{path}", data)
