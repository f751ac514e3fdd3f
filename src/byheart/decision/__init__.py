"""Turn a verdict into the decision on an action. The hook and `why` both call this.

It is on the hook's path, so custody is imported only for an action that may concern it.
"""

from __future__ import annotations

import os

from byheart.guard.candidates import line_has_cue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import Literal

    from byheart.decision.custody import Custody
    from byheart.guard.action import Action
    from byheart.guard.effects import Effects
    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.guard.verdict import Breach, Verdict


class Decision:
    """What happens to an action, and what besides the verdict's breaches led to that."""

    def __init__(self, outcome: Literal["allow", "ask", "block"]) -> None:
        self.outcome = outcome
        self.custody: Custody | None = None
        """What custody made of it, if it was asked."""
        self.pauses: Sequence[Rule] = ()
        """The irreversible rules that hold it until they are read."""


def is_idle_line(book: Rulebook, action: Action, words: set[str]) -> bool:
    """Return whether an action is a shell line in which there is surely nothing to judge.

    `judge`, `judge_working_tree` and `decide` would then neither parse it nor find anything. This
    asks the first question of each, so that the hook need not load them for most lines.
    """
    names_files = action.writes or action.deletes or action.reads
    does_more = names_files or action.mcp or action.skill or action.spawns is not None
    if not action.command or does_more or _may_name_byheart(book, action, words):
        return False
    place = book.projects.locate(action.cwd)
    if book.may_enter_other_rules(place, words):
        return False
    if _may_commit(book, words) and book.has_marked("judges_tree", place):
        return False
    snapshots = book.snapshots(place)
    return not any(line_has_cue(snapshot, action, words, place.root) for snapshot in snapshots)


def decide(
    book: Rulebook,
    effects: Effects,
    verdict: Verdict,
    *,
    can_ask: bool,
    unattended: bool,
    has_custody: bool = True,
    unread: Callable[[Sequence[Rule]], Sequence[Rule]] = list,
) -> Decision:
    """Decide on a tool call: by the checks, then by custody, then by irreversible rules.

    `can_ask` says whether the client can put a question to the owner. `unread` picks, from the
    irreversible rules that fired, those that the agent has not been held for yet. `has_custody` is
    false on a server, whose files are not those of the agent's machine.
    """
    decision = Decision(verdict.decision)
    names_byheart = _may_name_byheart(book, effects.action, effects.words)
    concerns_custody = has_custody and (names_byheart or effects.changes_files)
    if decision.outcome != "block" and concerns_custody:
        from byheart.decision.custody import examine

        decision.custody = examine(book, effects, names_byheart, can_ask, unattended)
        if decision.custody.outcome != "allow":
            decision.outcome = decision.custody.outcome
    if decision.outcome != "block" and verdict.pauses:
        decision.pauses = unread(verdict.pauses)
    if decision.pauses or (decision.outcome == "ask" and not can_ask):
        decision.outcome = "block"
    return decision


def judge_working_tree(
    book: Rulebook, effects: Effects, waived: Collection[str], verdict: Verdict
) -> None:
    """Before a commit or a finish, add what has really changed to a verdict that does not block."""
    from byheart.guard.workspace import DiskWorkspace  # An idle line loads no workspace.

    is_finish = "finish" in effects.moments
    if not is_finish and (verdict.decision == "block" or not _may_commit(book, effects.words)):
        return
    workspace = effects.workspace
    if not isinstance(workspace, DiskWorkspace):
        return
    places = effects.places()
    if is_finish and workspace.conversation and book.trusts_another_repository(effects.place):
        places += map(workspace.place, workspace.conversation.checkouts())
    if any(book.has_marked("judges_tree", place) for place in places):
        from byheart.guard.working_tree.judging import TreeJudge

        effects.read_line()
        TreeJudge(book, effects, waived, verdict).judge()


def holds_at_finish(verdict: Verdict) -> tuple[list[Breach], list[Rule]]:
    """Return what holds an agent back at the end of its turn: failing checks, and rules to read."""
    to_read = [rule for rule in verdict.fired if "finish" in rule.moments and not rule.checks]
    return verdict.breaches, to_read


def _may_commit(book: Rulebook, words: set[str]) -> bool:
    if not words:
        return False
    from byheart.guard.shell import cues

    return cues.could_be_moment("commit", words, book.personal.cue_table)


def _may_remove_every_plugin(words: set[str]) -> bool:
    return bool(words & {"disable", "uninstall"}) and bool(
        words & {"plugin", "plugins", "extension", "extensions"}
    )


def _may_name_byheart(book: Rulebook, action: Action, words: set[str]) -> bool:
    """Return whether a line may concern byheart, its brain, or the remote that names a project."""
    line, brain = action.command, book.settings.brain
    return line is not None and (
        "byheart" in line.lower()
        or "byheart" in words
        or os.path.basename(brain) in line
        or action.cwd.startswith(brain)
        or ("remote" in line and "origin" in line)
        or _may_remove_every_plugin(words)
    )
