"""Narrow a snapshot to the few rules that an action could concern, by cheap literal tests."""

from __future__ import annotations

from byheart.guard import globs
from byheart.guard.shell import cues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.effects import Effects, File
    from byheart.guard.rule import Rule
    from byheart.guard.snapshot import Snapshot

_EDIT_TOOLS = ("edit", "write")


def candidates(found: Snapshot, scene: Effects) -> list[Rule]:
    """Also has the scene parse its shell line, if one of these rules needs that."""
    numbers = _by_command(found, scene) if scene.action.command else []
    numbers += found.cued_by("mark", ["narrow"])
    numbers += found.cued_by("tool", tool_names(scene))
    numbers += found.cued_by("moment", scene.moments)
    if found.cues("mention"):
        numbers += found.cued_within("mention", scene.all_text())
    if scene.files:
        names = "\n".join(name for file in scene.files for name in file.names)
        numbers += found.cued_within("path", names.lower())
    for file in scene.files:
        if found.cues("moment"):
            numbers += found.cued_by("moment", file_moments(file))
        if file.how == "delete":
            numbers += found.cued_by("mark", ["deletes"])
        elif file.write and found.cues("text"):
            numbers += found.cued_within("text", _new_text(file).lower())
    return found.rules(numbers)


def _by_command(found: Snapshot, scene: Effects) -> list[int]:
    line, words, table = scene.action.command or "", scene.words, found.table
    named = sorted(set(found.cued_by("program", words)))
    numbers = [
        number
        for number, rule in zip(named, found.rules(named), strict=True)
        for _, pattern in (
            *rule.commands,
            *rule.checks.get("forbid_command", ()),
            *rule.checks.get("run_first", ()),
        )
        if cues.could_match(pattern, words)
    ]
    for moment, cued in found.cues("moment").items():
        if (
            "byheart" in words
            if moment == "remember"
            else cues.could_be_moment(moment, words, table)
        ):
            numbers += cued
    if numbers or cues.could_change_files(line, words, table) or _could_read(found, scene, line):
        scene.read_line()
    return numbers


def _could_read(found: Snapshot, scene: Effects, line: str) -> bool:
    if not found.cues("path"):
        return False
    if any(sign in line for sign in "*?[{$\\"):  # The line may name a file without spelling it.
        return True
    # The `~` is for globs from the home folder, which a line may spell in full.
    text = f"~ {scene.action.cwd}/{line}".lower().replace("'", "").replace('"', "")
    return any(
        globs.could_match(fragments, text)
        for rule in found.rules(found.cued_within("path", text))
        for _, _, fragments, _ in (*rule.paths, *rule.checks.get("forbid_read", ()))
    )


def _new_text(file: File) -> str:
    write = file.write
    if write and write.content is not None:
        return write.content
    from byheart.guard.texts import before_and_after

    return before_and_after(file)[1]


def tool_names(scene: Effects) -> list[str]:
    """The client's name for the tool, and the names that mean the same in every client."""
    action = scene.action
    names = [action.tool]
    if action.mcp:
        server, tool = action.mcp
        names += [tool, server, f"mcp__{server}", f"mcp__{server}__*", f"mcp__{server}__{tool}"]
    names += ["bash", "shell"] if action.command else []
    if action.writes and action.tool.lower() not in _EDIT_TOOLS:
        names.append("edit" if action.writes[0].content is None else "write")
    return [name.casefold() for name in names]


def file_moments(file: File) -> set[str]:
    deleted = {"delete"} if file.how == "delete" and file.step is None else set()
    return cues.path_moments(file.path, file.how != "read") | deleted
