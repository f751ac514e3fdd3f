"""What the hook does before a tool runs. A line that concerns no rule loads no evaluator."""

from __future__ import annotations

import os

from byheart.clients.events import Answer
from byheart.clients.known import MEMORY_CUE
from byheart.decision import is_idle_line
from byheart.hook import deadline
from byheart.machine import places, signals
from byheart.machine.conversation import AWAITED, RAN_STASH, UNAWAITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.action import Action
    from byheart.guard.effects import File
    from byheart.hook.call import Call
    from byheart.machine.projects import Place


def on_before_tool(call: Call) -> Answer:
    """Stop the action or ask about it, or else record it and add the rules that it triggers."""
    action = call.event.action
    if action is None:
        return Answer()
    if action.has_unknown_arguments:
        call.notices.append(f"No command or file was found in this {action.tool} call to check.")
    with call.bookkeeping():
        call.conversation.count_action()
        _note_use_of_byheart(call, action)
    deadline.set_to(deadline.FOR_JUDGING)
    words: set[str] = set()
    if action.command:
        from byheart.guard.shell import cues

        words = cues.words(action.command)
    if _is_idle(call, action, words):
        deadline.set_to(deadline.FOR_COMPILING)
        with call.bookkeeping():
            _log_start(call, action, words, [call.place], [])
        return Answer()

    from byheart.hook import actions

    effects, verdict = actions.judge_in_time(call, action, words=words)
    answer = actions.decide_on(call, effects, verdict)
    if answer.decision == "block":
        if not call.is_probe:
            with call.bookkeeping():
                call.conversation.count_block()
                signals.count_block(call.settings.brain, call.place.project)
        return answer
    with call.bookkeeping():
        actions.record(call, effects)
        _log_start(call, action, words, effects.places(), effects.files)
    return actions.with_context(call, effects, verdict, answer)


def _is_idle(call: Call, action: Action, words: set[str]) -> bool:
    """Return whether `actions` would surely find nothing to stop, record or show."""
    if action.cwd != call.event.cwd:  # The rules of that folder have not been loaded.
        return False
    if MEMORY_CUE in (action.command or "") or call.conversation.window.pending:
        return False
    return is_idle_line(call.book, action, words) and not call.may_have_lessons(action)


def _note_use_of_byheart(call: Call, action: Action) -> None:
    """Tell our MCP server whether anyone is watching its call, and the reminder of any save."""
    server, tool = action.mcp or ("", "")
    calls_our_server = bool(tool) and server in ("byheart", "")
    if calls_our_server:
        signals.mark_call(tool, action.arguments, call.unattended)
    if calls_our_server or "byheart" in (action.command or ""):
        from byheart.hook.reminder import note_save

        note_save(call, action)
    named = " ".join([action.command or "", *action.deletes, *(w.path for w in action.writes)])
    if calls_our_server or "byheart" in named or "rules" in named:
        from byheart.machine.new_rules import NewRules

        NewRules(call.settings.brain).note_acting(call.event.session)


def _log_start(
    call: Call, action: Action, words: set[str], visited: Sequence[Place], files: Sequence[File]
) -> None:
    """Log that a call which may change files starts, after noting any checkout that is new."""
    runs_a_program = action.command or action.mcp or action.spawns is not None
    may_change_files = runs_a_program or any(file.how != "read" for file in files)
    for other_place in visited[1:]:
        call.follow_tree_of(other_place)
    if not (may_change_files and call.follows_tree()):
        return
    for root in (place.root for place in visited if place.root):
        if not os.path.exists(call.conversation.baseline_file(root)) and places.has_git(root):
            from byheart.hook.baselines import take_baseline

            take_baseline(call, root)
    if "stash" in words:
        call.conversation.note_fact(RAN_STASH)
    kind = AWAITED if action.command and call.event.expects_result else UNAWAITED
    paths = [] if runs_a_program else [file.path for file in files]
    call.conversation.log_call(kind, call.event.call_id, paths)
