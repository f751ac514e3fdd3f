"""Remind the agent once, before it stops, of a standing instruction that it did not save."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Action
    from byheart.hook.call import Call

_SIGNS = (
    *("always", "never", "now on", "here on", "forward", "future", "next time", "again"),
    *("told you", "you keep", "remember", "henceforth", "whenever", "every time", "rule"),
    *("stop ", "prefer", "convention", "we don't", "we use"),
)
"""A prompt with none of these is not scored, which would triple the cost of its hook call."""
_TOLD = "told "
_REMINDED = "reminded "
"""The prefixes under which a sentence is kept in the conversation's `done`."""
_MOST = 3


def _is_wanted(call: Call) -> bool:
    """Whether a reminder may be given in this conversation.

    With nobody watching, the prompt is a script's, and a further turn would spoil its output.
    """
    quiet = call.unattended or call.place.off or call.event.agent_id or call.memory == "none"
    return not quiet and call.settings.values.get("reminder") != "off"


def note_prompt(call: Call) -> None:
    """Keep the sentences of the user's prompt that are clearly standing instructions."""
    lowered = call.event.prompt.lower()
    if not (any(sign in lowered for sign in _SIGNS) and _is_wanted(call)):
        return
    from byheart.clients.transcripts.typed import typed_words
    from byheart.jobs.learn import cues
    from byheart.jobs.learn.sentences import sentences
    from byheart.model.secrets import redact

    typed = sentences(redact(typed_words(call.event.prompt)))
    clear = [sentence for sentence in typed if cues.score(sentence) >= cues.CLEAR][:_MOST]
    if clear:
        with call.conversation as window:
            window.done.update(_TOLD + sentence for sentence in clear)


def note_save(call: Call, action: Action) -> None:
    """Drop the kept instructions if this action tries to save something.

    An attempt is enough: if it is refused, the agent is told why.
    """
    words = [action.mcp[1]] if action.mcp else (action.command or "").split()
    if {"remember", "revise", "shelve"}.intersection(words):
        _take_instructions(call)


def due(call: Call) -> str:
    """Return the reminder to give before the agent stops, or "". Each sentence is given once."""
    instructions = _take_instructions(call)
    if not (instructions and _is_wanted(call)):
        return ""
    from byheart.guard.wording import escape
    from byheart.jobs.learn.sentences import as_rule
    from byheart.model.likeness import is_near_duplicate

    rule_texts = [rule.text for rule in call.book.rules(call.place) if _is_here(call, rule.project)]
    with call.conversation as window:
        fresh = [sentence for sentence in instructions if window.once(_REMINDED + sentence)]
    unsaved = [
        sentence
        for sentence in fresh
        if not any(is_near_duplicate(as_rule(sentence), text) for text in rule_texts)
    ]
    if not unsaved:
        return ""
    quotes = "".join(f"\n- {escape(sentence)}" for sentence in unsaved[:_MOST])
    return (
        f"The owner said this, and nothing was remembered:{quotes}\n"
        "If it should hold in later conversations, save it with byheart's `remember` and say so "
        "in one line. If it was only for this task, just finish."
    )


def _is_here(call: Call, project: str | None) -> bool:
    """Whether a rule with this project applies in the call's project."""
    return not project or project.casefold() == (call.place.project or "").casefold()


def _take_instructions(call: Call) -> list[str]:
    """Remove the kept instructions from the conversation, and return them."""
    if not any(entry.startswith(_TOLD) for entry in call.conversation.window.done):
        return []
    with call.conversation as window:
        instructions = sorted(entry for entry in window.done if entry.startswith(_TOLD))
        window.done.difference_update(instructions)
    return [entry.removeprefix(_TOLD) for entry in instructions]
