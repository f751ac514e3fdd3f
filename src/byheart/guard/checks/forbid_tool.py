"""`forbid_tool`: stop a call of these tools, by name or glob, in any client's spelling."""

from __future__ import annotations

from byheart.guard import tool_names
from byheart.guard.globs import fits_glob
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.action import Action
    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "calling {}"
NEEDS = ()
ON_COMMITS = False
SLOW = False


def compile(written: str, table: Table) -> list[str]:
    """Return the names and globs that a written name stands for."""
    if any(character in written.strip() for character in " ,()"):
        raise ValueError("it takes one tool's name, and a command goes in `forbid_command`")
    return tool_names.as_written_in_rule(written)


def watches(rule: Rule, names: Sequence[str]) -> Watches:
    """Watch calls of the named tools, or of every tool if there is a glob."""
    return {"tools": ["*" if _is_glob(name) else name for name in names]}


def breaches(case: Case, names: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach if the action calls one of the tools where the rule holds."""
    action = case.effects.action
    if action.tool and _calls_one_of(action, names) and _is_covered(case):
        yield Breach(case.rule, "forbid_tool", f"it calls {action.tool}")


def _is_glob(name: str) -> bool:
    return any(wildcard in name for wildcard in "*?[")


def _calls_one_of(action: Action, names: Sequence[str]) -> bool:
    # Forbidding `Edit` leaves an MCP server's editor alone: that may be the rule's very point.
    built_in = [] if action.mcp else [*tool_names.synonyms(action), *tool_names.kinds(action)]
    if any(name in built_in for name in names):
        return True
    spellings = tool_names.spellings(action)
    return any(fits_glob(spelling, name) for spelling in spellings for name in names)


def _is_covered(case: Case) -> bool:
    """Return whether the rule holds for the call, given its paths and its exceptions."""
    effects, rule = case.effects, case.rule
    if effects.action.command and (rule.except_commands or rule.paths or rule.except_paths):
        effects.read_line()
        return any(case.runs())
    if effects.files and not effects.action.command:
        return any(map(case.covers, effects.files))
    return case.holds_here()
