"""Find a rule that is valid, but can never fire or fires on something other than it seems to.

The answer to a write passes these on as notes, and `lint` as hints.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from byheart.guard.checks import load_check
from byheart.guard.compiling import compile_rule
from byheart.guard.staleness import stale_checks
from byheart.model.item import FIELDS, Item, set_fields
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.guard.rule import Rule
    from byheart.guard.shell.cues import Table
    from byheart.guard.workspace import Workspace

_FIELDS_OF_FIRST_RELEASE = frozenset(
    "project profile subtree agent_class agent skill paths except_paths instance forbid_command "
    "forbid_text forbid_pattern keep_text keep_path read_only forbid_read require run_first "
    "never_store except_commands action severity example must_stop must_allow".split()
)
"""The fields of scope and enforcement that version 0.1.0 knows, or can do without."""


def doubts(item: Item, table: Table, workspace: Workspace, root: str | None) -> list[Refusal]:
    """Return what is doubtful in a rule. `root` is that of its own project, if that is at hand."""
    rule, _ = compile_rule(item, table)
    if not rule.enabled:
        return []
    found = [*_of_text_checks(item), *_of_checker(rule), *_of_globs(item, workspace, root)]
    if root:
        fix = "Correct it, or it blocks nothing."
        found += (Refusal("stale_check", each, fix) for each in stale_checks(rule, workspace, root))
    return found


def upgrade_note(item: Item) -> str | None:
    """Return a warning for a shared rule that an older byheart would misread, or None."""
    newer = [
        f"`{name}`"
        for name in set_fields(item)
        if FIELDS[name].group in ("scope", "check", "enforcement")
        and name not in _FIELDS_OF_FIRST_RELEASE
    ]
    if not newer:
        return None
    return f"Teammates must upgrade: byheart 0.1.0 ignores {' and '.join(newer)}."


def _of_text_checks(item: Item) -> Iterator[Refusal]:
    if item.text_of or not (item.forbid_text or item.forbid_pattern):
        return
    if "commit" in item.moments or any(c.startswith("git commit") for c in item.commands):
        text, value = "the commit's message", "commit"
    elif any(command.startswith(("gh pr", "glab mr")) for command in item.commands):
        text, value = "the pull request", "pull_request"
    elif item.commands or set(item.moments) - {"finish", "remember"}:
        text, value = "the command", "command"
    elif set(item.tools) - {"edit", "write", "Edit", "Write"}:
        text, value = "the tool's input", "tool"
    else:
        return
    yield Refusal(
        "judges_files",
        f"It judges what is written to files, and not {text}.",
        f"To judge that, set `text_of` to `{value}`. To keep it so, set it to `files`.",
    )


def _of_checker(rule: Rule) -> Iterator[Refusal]:
    if "hook" in rule.checked_by:
        return
    for name in rule.action_checks:
        if not load_check(name).judges_commits(rule):
            message = f"`{name}` can never fire: a commit does not show what it judges."
            yield Refusal("never_fires", message, "Drop `checked_by`, so that the hook runs it.")


def _of_globs(item: Item, workspace: Workspace, root: str | None) -> Iterator[Refusal]:
    for name, field in FIELDS.items():
        if field.shape != "globs":
            continue
        for glob in getattr(item, name):
            if glob in ("/*", "/**", "/**/*") and field.group == "check":
                yield Refusal(
                    "whole_project",
                    f"`{glob}` runs from the project's root, so it names the project's own files.",
                    "To stop writes outside the project, set `write_within` to `.` instead.",
                )
            is_prose = " " in glob and not any(mark in glob for mark in "*?/.")
            if is_prose and not (root and workspace.lexists(os.path.join(root, glob))):
                message = f"`{name}` has {glob!r}, which reads as words and not as a path."
                yield Refusal("dead_path", message, "Give the path, such as `config/app.toml`.")
