"""Judge many actions in one world, in this process."""

from tests.world import git, put


def commit(world, files):
    for path, text in files.items():
        put(world.project / path, text)
    git(world.project, "add", "-A")
    git(world.project, "commit", "--allow-empty", "-qm", "Start")


def is_stopped(world, action, cwd=None):
    """`action` is a shell line, a path and the text added to it, or a path, old text and new."""
    if isinstance(action, str):
        arguments = [action]
    else:
        path, *old, new = action
        arguments = [f"--path={path}", f"--text={new}", *(f"--old={text}" for text in old)]
    return world.json("why", *arguments, cwd=cwd)["decision"] == "block"


def misjudged(world, stops, allows, cwd=None):
    """The actions that get the wrong decision."""
    missed = [("missed", action) for action in stops if not is_stopped(world, action, cwd)]
    return missed + [("stopped", action) for action in allows if is_stopped(world, action, cwd)]
