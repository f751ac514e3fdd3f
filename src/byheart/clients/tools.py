"""Turn a tool call into an `Action`, with one reader for each kind of tool.

Clients differ only in how they spell the arguments, so each reader tries every spelling.
"""

from __future__ import annotations

from byheart.clients.fields import absolute, items, optional, text
from byheart.guard.action import Action, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from byheart.guard.action import Edit
    from byheart.model.json_object import Json

    Reader = Callable[[Action, Json], None]
    """Fills in an action from the tool's arguments."""

_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")
PLUGIN_SERVER = "plugin_byheart_byheart"
"""What Claude Code calls byheart's MCP server, when that comes from the plugin."""
_PATCH_START = "*** Begin Patch"


def read_action(
    readers: Mapping[str, Reader],
    tool: str,
    arguments: object,
    cwd: str,
    mcp: tuple[str, str] | None = None,
) -> Action:
    """Return the action of one call. A tool that `readers` lacks has no effect that we know of."""
    if not tool:
        raise ValueError("the hook's payload is for a tool call but names no tool")
    reader = None if mcp else readers.get(tool)
    if isinstance(arguments, str) and (reader is None or arguments.startswith(_PATCH_START)):
        arguments = {"input": arguments}
    if arguments is not None and not isinstance(arguments, dict):
        raise ValueError(f"the arguments of {tool} in the hook's payload must be an object")
    action = Action(tool, cwd, mcp=mcp, arguments=arguments)
    if reader:
        reader(action, arguments or {})
    if reader and arguments and reader not in (skill, spawn, search, read_many):
        names_files = action.writes or action.deletes or action.reads or action.searches
        action.has_unknown_arguments = action.command is None and not names_files
    return action


def split_mcp(tool: str, prefix: str, separator: str) -> tuple[str, str] | None:
    """Return the server and the tool in a name such as `mcp__SERVER__TOOL`, or None."""
    rest = tool.removeprefix(prefix)
    if not tool.startswith(prefix) or separator not in rest:
        return None
    server, _, name = rest.partition(separator)
    return "byheart" if server == PLUGIN_SERVER else server, name


def _paths(action: Action, arguments: Json) -> list[str]:
    """Return the path that the arguments name, in full, as a list of one or none."""
    path = text(arguments, *_PATH_KEYS)
    return [absolute(path, action.cwd)] if path else []


def shell(action: Action, arguments: Json) -> None:
    """Fill in the command and its folder, and the effects of any patch that it applies."""
    action.command = optional(arguments, str, "command")
    folder = text(arguments, "workdir", "dir_path", "working_directory", "directory")
    action.cwd = absolute(folder, action.cwd)
    if action.command and _PATCH_START in action.command:
        from byheart.clients.patch import read_shell_patches

        action.writes, action.deletes = read_shell_patches(action.command, action.cwd)


def read(action: Action, arguments: Json) -> None:
    """Fill in the file that is read."""
    action.reads = _paths(action, arguments)


def read_many(action: Action, arguments: Json) -> None:
    """Fill in the files that are read."""
    globs = items(arguments, str, "include", "paths")
    action.reads = [absolute(name, action.cwd) for glob in globs for name in _aimed_at(glob)]


def search(action: Action, arguments: Json) -> None:
    """Fill in the files that a search is aimed at."""
    targets = _one_or_more(arguments, "paths", "dir_path", *_PATH_KEYS) or [action.cwd]
    filters = _one_or_more(arguments, "glob", "include", "include_pattern", "includePattern")
    aim_search(action, [absolute(target, action.cwd) for target in targets], filters)


def _one_or_more(arguments: Json, *names: str) -> list[str]:
    """Return the first of these arguments that is set, whether it is a text or a list of them."""
    name = next((name for name in names if arguments.get(name)), None)
    if name is None:
        return []
    if isinstance(arguments[name], list):
        return items(arguments, str, name)
    return [text(arguments, name)]


def aim_search(action: Action, targets: list[str], filters: list[str]) -> None:
    """Fill in where a search looks, and count the files that it is aimed at as read."""
    action.searches = targets
    globs = [glob for written in filters for glob in _globs(written)]
    names = [name for glob in globs for name in _aimed_at(glob)]
    action.reads = [target for target in targets if target != action.cwd]
    action.reads += [absolute(name, target) for target in targets for name in names]


def _globs(text: str) -> list[str]:
    """Return the globs in a search's filter, which may have braces or be a list of several."""
    before, _, rest = text.partition("{")
    choices, closes, after = rest.partition("}")
    if not closes or "{" in rest[len(choices) :] + choices:  # More braces are left as they are.
        return text.replace(",", " ").replace("|", " ").split()
    return [glob for choice in choices.split(",") for glob in _globs(before + choice + after)]


def _aimed_at(glob: str) -> list[str]:
    """Return the names that a glob singles out: itself, and itself less its stars.

    So `*.pem` reads as a file that a rule for `*.pem` covers, and `.env*` as `.env`, while `*.py`
    is no name that a rule for `secrets.py` covers.
    """
    glob = glob.removeprefix("**/")
    if glob.startswith("!") or not glob.strip("*/."):
        return []
    if "*" not in glob:
        return [glob]
    return [glob, glob.replace("**/", "").replace("*", "").lstrip("/")]


def write(action: Action, arguments: Json) -> None:
    """Fill in the file that is written whole."""
    content = optional(arguments, str, "content", "contents", "file_text")
    action.writes = [Write(path, content=content) for path in _paths(action, arguments)]


def _replacement(arguments: Json) -> Edit | None:
    """Return the replacement that the arguments describe, or None if they give no new text."""
    new = optional(arguments, str, "new_string", "newString", "new_str", "newText")
    old = text(arguments, "old_string", "oldString", "old_str", "oldText")
    everywhere = optional(arguments, bool, "replace_all", "replaceAll", "allow_multiple")
    return None if new is None else (old, new, bool(everywhere))


def _as_write(path: str, edits: list[Edit]) -> Write:
    """Return one file's edits as a write."""
    if not edits:
        return Write(path, edits=edits)
    replaced, content, _ = edits[0]
    if replaced:
        return Write(path, edits=edits)
    # Replacing nothing is how an edit tool makes a new file.
    for old, new, everywhere in edits[1:]:
        content = content.replace(old, new, -1 if everywhere else 1)
    return Write(path, content=content)


def edit(action: Action, arguments: Json) -> None:
    """Fill in one replacement, or a list of them that may each name a file of their own."""
    by_file: dict[str, list[Edit]] = {}
    steps: list[Json] = [*items(arguments, dict, "edits", "replacements")]
    for step in steps or [arguments]:
        replacement = _replacement(step)
        for path in _paths(action, step) or _paths(action, arguments):
            edits = by_file.setdefault(path, [])
            if replacement:
                edits.append(replacement)
    action.writes = [_as_write(path, edits) for path, edits in by_file.items()]


def insert(action: Action, arguments: Json) -> None:
    """Fill in text that is added at a place the call does not give, such as a notebook's cell."""
    if isinstance(arguments.get("newCode"), list):
        added = "\n".join(items(arguments, str, "newCode"))
    else:
        added = text(arguments, "new_source", "newCode", "code", "insert_text", "new_str")
    action.writes = [Write(path, appended=added or None) for path in _paths(action, arguments)]


def delete(action: Action, arguments: Json) -> None:
    """Fill in the file that is deleted."""
    action.deletes = _paths(action, arguments)


def patch(action: Action, arguments: Json) -> None:
    """Fill in the files that an `apply_patch` call writes and deletes."""
    from byheart.clients.patch import read_patch

    body = text(arguments, "command", "patchText", "input", "patch")
    action.writes, action.deletes = read_patch(body, action.cwd)


def skill(action: Action, arguments: Json) -> None:
    """Fill in the skill that is loaded."""
    action.skill = skill_name(text(arguments, "skill", "name")) or None


def skill_name(called: str) -> str:
    """Return a skill's name without a slash, or the prefix that byheart's plugin gives its own."""
    return called.removeprefix("/").removeprefix("byheart:")


def spawn(action: Action, arguments: Json) -> None:
    """Fill in the type of the subagent that is started."""
    kind = text(arguments, "subagent_type", "agent_type", "agent_name", "agentName")
    action.spawns = kind or "default"


def with_context_in_prompt(action: Action | None, context: str) -> dict[str, object]:
    """Return the arguments of a call that starts a subagent, with `context` after its prompt.

    Empty for any other call, or if there is nothing to add.
    """
    if not (action and action.spawns and context):
        return {}
    return {**action.arguments, "prompt": f"{action.arguments.get('prompt', '')}\n\n{context}"}
