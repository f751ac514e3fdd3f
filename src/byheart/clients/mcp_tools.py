"""Fill in what an MCP server's file or shell tool does, so that it is judged as a client's is."""

from __future__ import annotations

from byheart.clients.fields import absolute
from byheart.clients.mcp_table import ELSEWHERE, FOLDER, TOOLS
from byheart.clients.tools import aim_search
from byheart.guard.action import Write
from byheart.guard.tool_names import as_written_in_rule, spellings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from byheart.guard.action import Action, Edit
    from byheart.machine.settings import Settings


class _Arguments:
    """The arguments of one call, looked up by the role that they play."""

    def __init__(self, values: Mapping[str, object], roles: Mapping[str, str]) -> None:
        self.values = values
        self.roles = roles

    def value(self, role: str) -> object:
        """Return the first of a role's arguments that the call has, or None."""
        values = (self.values.get(name) for name in self.roles.get(role, "").split())
        return next((value for value in values if value is not None), None)

    def texts(self, role: str) -> list[str]:
        """Return the text or texts in a role. A value of another type is not ours to judge."""
        return _texts(self.value(role))

    def text(self, role: str) -> str | None:
        """Return the first text in a role, or None."""
        return next(iter(self.texts(role)), None)


def fill_in(action: Action, settings: Settings, root: str | None) -> None:
    """Add the files and the command of an MCP call to its action, if its tool is a known one.

    Relative paths start at the project's `root`, where such servers are set to work.
    """
    names = spellings(action)
    roles = _named_by_owner(names, settings) or _built_in(names, action)
    if not roles:
        return
    arguments = _Arguments(action.arguments, {"folder": FOLDER, **roles})
    folder = absolute(arguments.text("folder") or "", root or action.cwd)

    def paths(role: str) -> list[str]:
        return [absolute(path, folder) for path in arguments.texts(role) if path]

    if command := _command(arguments):
        action.command = command
        action.cwd = folder
    if action.arguments.get("dryRun") is True:
        action.reads = paths("writes")  # It answers with a diff.
        return
    action.reads = paths("reads")
    moved = next(iter(paths("moves")), None)
    action.writes = [_write(path, arguments, moved) for path in paths("writes")]
    action.deletes = paths("deletes") + paths("moves")
    if "searches" in roles and action.arguments.get("searchType") != "files":
        aim_search(action, paths("searches") or [folder], arguments.texts("filter"))
    if patch := arguments.text("patch"):
        from byheart.clients.patch import read_patch

        action.writes, action.deletes = read_patch(patch, folder)


def _named_by_owner(names: list[str], settings: Settings) -> dict[str, str]:
    """Return the roles that the settings give to the arguments of a tool with these names."""
    roles = {}
    for key, argument in settings.table("mcp").items():
        tool, _, role = key.rpartition(".")
        if any(name in names for name in as_written_in_rule(tool)):
            roles[role] = argument
    return roles


def _built_in(names: list[str], action: Action) -> dict[str, str]:
    """Return the table's roles for a tool with these names, unless the call acts elsewhere."""
    for name, value in action.arguments.items():
        if value and name.lower().replace("_", "") in ELSEWHERE:
            return {}
    tools = [name.removeprefix("mcp:") for name in names if name.startswith("mcp:")]
    return next((TOOLS[tool] for tool in tools if tool in TOOLS), {})


def _texts(value: object) -> list[str]:
    members = value if isinstance(value, list) else [value]
    return [member for member in members if isinstance(member, str)]


def _write(path: str, arguments: _Arguments, moved: str | None) -> Write:
    """Return the write to one file, with as much of its text as the arguments give."""
    if moved:
        return Write(path, source=moved)
    content = arguments.text("content")
    if content is not None and arguments.values.get("mode") == "append":
        return Write(path, appended=content)
    if content is not None:
        return Write(path, content=content)
    listed = arguments.value("edits")
    steps = listed if isinstance(listed, list) else [arguments.values]
    edits: list[Edit] = []
    for values in steps:
        step = _Arguments(values if isinstance(values, dict) else {}, arguments.roles)
        if (new := step.text("new")) is not None:
            edits.append((step.text("old") or "", new, True))
    return Write(path, edits=edits)


def _command(arguments: _Arguments) -> str | None:
    """Return the shell line that a call runs or amounts to, or None."""
    line = arguments.value("runs")
    if isinstance(line, str):
        return line
    words = _texts(line)
    if template := arguments.roles.get("git"):
        words = ["git", *_filled(template, arguments.values)]
    if not words:
        return None
    import shlex  # Slow to import.

    return shlex.join(words)


def _filled(template: str, values: Mapping[str, object]) -> list[str]:
    """Return a template's words, with the call's arguments in place of each `{argument}`."""
    words = []
    for word in template.split():
        start, _, name = word.removesuffix("}").partition("{")
        if not name or values.get(name) is True:
            words.append(start)
        else:
            words += [start + text for text in _texts(values.get(name))]
    return words
