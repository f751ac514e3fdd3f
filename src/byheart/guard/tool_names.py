"""The names by which a rule may call a tool, whichever client's spelling the rule uses."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Action

_SAME_TOOL = (
    "bash shell run_shell_command run_in_terminal exec_command",
    "read read_file read_many_files view",
    "write write_file create create_file",
    "edit multiedit replace strreplace apply_patch applypatch patch replace_string_in_file"
    " multi_replace_string_in_file insert_edit_into_file",
    "notebookedit edit_notebook_file",
    "grep grep_search search_file_content rg",
    "glob file_search",
    "webfetch web_fetch fetch_webpage",
    "websearch web_search google_web_search",
    "agent task invoke_agent spawn_agent collaborationspawn_agent runsubagent",
    "skill activate_skill",
    "todowrite write_todos update_plan update_todo manage_todo_list",
    "askuserquestion ask_user question request_user_input",
)
"""Each line has the clients' names for one built-in tool, with Claude Code's first."""


def normalised(name: str) -> str:
    """Return a name in lower case and with `_` for `-`, which some clients change."""
    return name.strip().casefold().replace("-", "_")


def spellings(action: Action) -> list[str]:
    """Return the normalised names of an action's tool that a glob is matched against.

    An MCP tool has its name in every client. A built-in one has its own and Claude Code's.
    """
    names = [normalised(action.tool), *synonyms(action)[:1]]
    for server, tool in _servers_and_tools(action):
        tool = normalised(tool)
        names += [tool, f"mcp:{tool}"]
        for name in (normalised(server), _plain_server(server)):
            names += [f"mcp__{name}__{tool}", f"mcp_{name}_{tool}", f"{name}_{tool}"]
            names += [name, f"mcp__{name}"]
    return names


def synonyms(action: Action) -> list[str]:
    """Return what the clients call an action's built-in tool. Empty for an MCP tool."""
    if action.mcp:
        return []
    name = normalised(action.tool)
    return next((line.split() for line in _SAME_TOOL if name in line.split()), [])


def kinds(action: Action) -> list[str]:
    """Return `shell`, `edit` or `write` if the action is one, whatever its tool is called."""
    names = ["bash", "shell"] if action.command else []
    if action.writes and action.tool.lower() not in ("edit", "write"):
        names.append("edit" if action.writes[0].content is None else "write")
    return names


def as_written_in_rule(written: str) -> list[str]:
    """Return the normalised names or globs that a rule's name for a tool stands for."""
    names = [normalised(written)]
    if server_and_tool := _split(written.strip()):
        server, tool = _plain_server(server_and_tool[0]), normalised(server_and_tool[1]) or "*"
        names.append(f"mcp__{server}__{tool}")
        if "*" not in server + tool:
            names.append(f"{server}_{tool}")
        if tool != "*":
            names.append(f"mcp____{tool}")  # Cursor does not always say whose tool it is.
    return list(dict.fromkeys(names))


def _split(name: str) -> tuple[str, str] | None:
    """Return the server and the tool in `mcp__SERVER__TOOL`, or None for any other name."""
    if not name.lower().startswith("mcp__"):
        return None
    server, _, tool = name[len("mcp__") :].partition("__")
    return server, tool


def _servers_and_tools(action: Action) -> list[tuple[str, str]]:
    """Return each server and tool that an MCP call may be to.

    There are several where the client joins the two with a character that either may hold.
    """
    first = action.mcp or _split(action.tool)
    if first is None:
        return []
    server, tool = first
    pairs = [first]
    for separator in "-_":
        is_joined_by_it = action.tool.removeprefix("mcp_") == f"{server}{separator}{tool}"
        if is_joined_by_it and separator not in server:
            words = [server, *tool.split(separator)]
            for count in range(2, len(words)):
                pairs.append((separator.join(words[:count]), separator.join(words[count:])))
    return pairs


def _plain_server(server: str) -> str:
    """Return a server's normalised name, less what a client or a plugin has added to it."""
    server = server.casefold()
    if server.startswith("plugin_"):  # plugin_PLUGIN_SERVER
        server = server.split("_", 2)[-1]
    server = normalised(server.removeprefix("claude_ai_").removeprefix("user-"))
    return server.removesuffix("_mcp_server").removesuffix("_mcp")


def all_names(action: Action) -> list[str]:
    """Return the client's name for a call's tool, and those that mean the same in every client."""
    names = [action.tool.casefold(), *spellings(action), *synonyms(action), *kinds(action)]
    return names + [f"{name}__*" for name in names if name.startswith("mcp__")]
