"""Tell what the owner typed from what clients, hooks and byheart itself put in their turn."""

from __future__ import annotations

import re

from byheart.clients.fields import items, own_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from byheart.model.json_object import Json

_LONGEST = 100_000
_NOT_TYPED = (
    "<command-",
    "<bash-",
    "This session is being continued",
    "Another language model started to solve",
    "Caveat: The messages below",
    "Stop hook feedback",
    "SubagentStop hook feedback",
    "Operation stopped by hook",
    "UserPromptSubmit operation blocked by hook",
    "Before you finish:",
    "Base directory for this skill",
    "# AGENTS.md instructions",
    "For the code present, we get this error",
    "Implement the plan as specified, it is attached",
    "Implement the following plan:",
)
_HOOK_TAGS = "rules|lessons|context|hook_context|session_context|system-reminder|state_snapshot"
_OPENING = re.compile(
    rf"(?:<|&lt;)({_HOOK_TAGS})(?:>|&gt;)|^[ \t]*<([A-Za-z][\w-]{{2,40}})(?: [^<>\n]{{0,500}})?>",
    re.MULTILINE,
)
_CLOSING = re.compile(r"(?:<|&lt;)/([\w-]{3,41})(?:>|&gt;)")
_WRAPPERS = re.compile(r"</?user_query>|\[Request interrupted[^\]\n]{0,40}\]")
_REQUEST_FOLLOWS = "## My request for Codex:"
_FILES_FOLLOW = "--- Content from referenced files ---"


def typed_words(text: str) -> str:
    """Return what the owner typed of a user's turn; empty if they typed none of it."""
    text = text.rpartition(_REQUEST_FOLLOWS)[2].partition(_FILES_FOLLOW)[0]
    text = own_words(text[:_LONGEST].replace("\r\n", "\n"))
    if text.startswith(_NOT_TYPED):
        return ""
    text = own_words(_without_blocks(_WRAPPERS.sub("", text)))
    return "" if text.startswith(_NOT_TYPED) else text.encode("utf-8", "replace").decode()


def own_answers(questions: Iterable[Json], answers: Iterable[object]) -> list[str]:
    """Return the answers that the owner wrote, without the options that the agent offered.

    Several choices may come as one answer, joined by commas, with the owner's words last.
    """
    options = (option for question in questions for option in items(question, dict, "options"))
    labels = sorted((str(option.get("label")) for option in options), key=len, reverse=True)
    offered = re.compile(rf"\A(?:(?:{'|'.join(map(re.escape, labels))})(?:, |\Z))*")
    written = (offered.sub("", answer) for answer in answers if isinstance(answer, str))
    return [answer for answer in written if answer]


def _without_blocks(text: str) -> str:
    """Return the text without its tagged blocks.

    A block that is never closed runs to the end, if a line ends right after its opening tag.
    """
    kept = []
    at = 0
    last_closing = {closing[1]: closing.start() for closing in _CLOSING.finditer(text)}
    while opening := _OPENING.search(text, at):
        name = opening[1] or opening[2]
        if last_closing.get(name, -1) >= opening.end():
            kept.append(text[at : opening.start()] + "\n")
            closings = _CLOSING.finditer(text, opening.end())
            at = next(closing.end() for closing in closings if closing[1] == name)
        elif text.startswith("\n", opening.end()):
            return "".join([*kept, text[at : opening.start()]])
        else:
            kept.append(text[at : opening.end()])
            at = opening.end()
    return "".join([*kept, text[at:]])
