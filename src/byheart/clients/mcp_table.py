"""The file and shell tools of common MCP servers, by name, whatever the server is called.

Each entry says which argument plays which role. Where servers differ, a role has several
arguments, and the first that a call has counts. The settings `mcp.TOOL.ROLE` add to this.

    reads, writes, deletes   a path or a list of paths
    content                  the whole new text of what it writes
    old, new                 the text that is replaced, and the text that is added
    edits                    a list of objects, which each have `old` and `new`
    moves                    the path that is moved to `writes`
    searches, filter         the file or folder that is searched, and a glob that narrows that
    patch                    a patch, in the format of `apply_patch`
    runs                     a shell line
    folder                   where it runs, and where relative paths start

`git` is the git command that a tool amounts to. A word that ends in `{argument}` is left out
without that argument, stands bare for true, and is repeated for each value of a list.
"""

from __future__ import annotations

_PATH = "path relative_path pathInProject file_path filePath"
_READS = {"reads": _PATH}
_CHANGES = {"writes": _PATH}
_CREATES = {"writes": _PATH, "content": "content text"}
_ADDS = {"writes": _PATH, "new": "body content"}
_RUNS = {"runs": "command cmd"}
_SEARCHES_PROJECT = {"searches": "directoryToSearch", "filter": "fileMask paths"}

TOOLS: dict[str, dict[str, str]] = {
    # The reference file server, whose names many others share.
    "read_file": _READS,
    "read_text_file": _READS,
    "read_media_file": _READS,
    "read_multiple_files": {"reads": "paths"},
    "write_file": _CREATES,
    "edit_file": {"writes": _PATH, "edits": "edits", "old": "oldText", "new": "newText"},
    "move_file": {"moves": "source", "writes": "destination"},
    "delete_file": {"deletes": _PATH},
    # Serena.
    "create_text_file": _CREATES,
    "replace_content": {"writes": _PATH, "old": "needle", "new": "repl"},
    "replace_regex": {"writes": _PATH, "old": "regex", "new": "repl"},
    "replace_lines": _ADDS,
    "insert_at_line": _ADDS,
    "replace_symbol_body": _ADDS,
    "insert_after_symbol": _ADDS,
    "insert_before_symbol": _ADDS,
    "delete_lines": _CHANGES,
    "rename_symbol": _CHANGES,
    "find_symbol": {"searches": "relative_path"},
    "search_for_pattern": {"searches": "relative_path", "filter": "paths_include_glob"},
    "execute_shell_command": _RUNS,
    # Desktop Commander.
    "edit_block": {"writes": _PATH, "old": "old_string", "new": "new_string"},
    "write_pdf": {"writes": "outputPath path"},
    "start_search": {"searches": "path", "filter": "filePattern"},
    "search_code": {"searches": "path", "filter": "filePattern"},
    "start_process": _RUNS,
    "execute_command": _RUNS,
    "interact_with_process": {"runs": "input"},
    # JetBrains IDEs, and their earlier plugin.
    "get_file_text_by_path": _READS,
    "create_new_file": _CREATES,
    "create_new_file_with_text": _CREATES,
    "replace_file_text_by_path": _CREATES,
    "replace_text_in_file": {"writes": _PATH, "old": "oldText", "new": "newText"},
    "replace_specific_text": {
        "writes": _PATH,
        "edits": "replacements",
        "old": "oldText",
        "new": "newText",
    },
    "reformat_file": _CHANGES,
    "rename_refactoring": _CHANGES,
    "apply_patch": {"patch": "input patch"},
    "search_in_files_by_text": _SEARCHES_PROJECT,
    "search_in_files_by_regex": _SEARCHES_PROJECT,
    "search_text": _SEARCHES_PROJECT,
    "search_regex": _SEARCHES_PROJECT,
    "execute_terminal_command": _RUNS,
    # Servers that only run commands.
    "run_command": _RUNS,
    "shell_execute": _RUNS,
    # The reference git server, and those that add to its tools.
    "git_status": {"git": "status"},
    "git_log": {"git": "log"},
    "git_diff": {"git": "diff {target}"},
    "git_show": {"git": "show {revision}"},
    "git_add": {"git": "add -- {files}"},
    "git_commit": {"git": "commit --amend{amend} --no-verify{noVerify} --message={message}"},
    "git_reset": {"git": "reset --{mode}"},
    "git_create_branch": {"git": "branch {branch_name} {base_branch}"},
    "git_checkout": {"git": "checkout --force{force} {branch_name}"},
    "git_clean": {"git": "clean --force{force} --dry-run{dryRun}"},
    "git_push": {"git": "push --force{force} --dry-run{dryRun} {remote} {branch}"},
}

FOLDER = "cwd workdir directory repo_path projectPath"
"""The arguments for `folder`, in an entry that names none."""

ELSEWHERE = frozenset(
    "owner repo repository projectid bucket host hostname connectionid connectionname sandboxid"
    " container containerid containername pod namespace url isurl fileid driveid vault".split()
)
"""A call with one of these arguments, in lower case and without `_`, acts on another machine."""
