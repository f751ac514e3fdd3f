"""What a writer is told about an item: when it is shown, what it stops, what it could stop."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from byheart.model.brains import REPO
from byheart.model.item import BINDING, CHECKS, Item, lane
from byheart.model.scope import PRIORITIES

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_STOPS = {
    "forbid_text": "adding {}",
    "forbid_pattern": "adding a match of {}",
    "keep_text": "removing {}",
    "keep_path": "deleting or moving {}",
    "read_only": "writing to {}",
    "forbid_read": "reading {}",
    "require": "going without {}",
    "run_first": "going ahead before {} has run",
    "never_store": "storing the phrase",
}
_TRIGGERS = {
    "paths": "at files in {}",
    "commands": "at {}",
    "moments": "at the moment {}",
    "tools": "at the tool {}",
    "mentions": "at a mention of {}",
}
_BAN = re.compile(
    r"(?:\b(?:never|don['’]t|do not|avoid|must not|stop)(?: ever)?"
    r"(?: (?:run|use|call|do|execute)(?:n?ing)?| using)?"
    r"|\b(?:forbidden|banned):(?= `)|(?:, |\band )not|\binstead of|\brather than)"
    r" (?:`(?P<quoted>[^`\n]+)`|(?P<bare>[a-z][\w.-]*(?: [\w./=+-]+){0,4}))"
    r"(?P<rest>[^.;!\n]*)",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:without|unless|before|until|if|when|while|except)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<.*|\[.*|\{.*|\.\.\.|…")
_PROSE = frozenset(
    "a an and any anywhere at because but by command commands directly ever for from here in "
    "into it manually of on or since so the this to use with yourself".split()
)
_ALSO_WORDS = frozenset(
    "make go find touch install test cat kill time watch open env next truncate shred sort "
    "split cut patch export source".split()
)
_ALSO_BANNED = re.compile(r"(?:, `[^`\n]+`)*(?:,? n?or `[^`\n]+`)+")
_EMPHASIS = re.compile(r"(`[^`\n]*`)|(?<![\w*/])(\*\*?|__?)(\w[\w '’:]*)\2(?!\w)")


def _quoted(values: tuple[str, ...]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def effect(item: Item, table: Table) -> str:
    """One line on when an item is shown and what it blocks."""
    where = f"in {item.project}" if item.project else "everywhere"
    where = "in this repository" if item.brain == REPO else where
    narrowed = [n for n in PRIORITIES if n not in ("project", "paths") and getattr(item, n)]
    where += "".join(f", for {name} {getattr(item, name)}" for name in narrowed)
    if not item.enabled:
        return "It is disabled, so it is never shown."
    if item.path.startswith("context/"):
        return ""
    if item.kind not in BINDING:
        if item.path.startswith("memory/"):
            return f"Found by recall {where}, and shown when a prompt is clearly about it."
        how = "by recall or by its key" if item.key else "by recall"
        return f"Found {how} {where}, and never pushed."
    moments = [text.format(_quoted(v)) for n, text in _TRIGGERS.items() if (v := getattr(item, n))]
    start = {"pinned": "in every conversation", "standing": "at conversation start"}.get(lane(item))
    stops = _stops(item, table)
    when = " and ".join(filter(None, [start, *moments])) or "when it applies"
    verb = {"ask": "Asks you before", "warn": "Warns of"}.get(item.action or "", "Blocks")
    return f"Shown {where}, {when}. " + (
        f"{verb} {'; '.join(stops)}." if stops else "Blocks nothing."
    )


def _stops(item: Item, table: Table) -> list[str]:
    from byheart.guard.shell.patterns import spellings

    found = []
    for command in item.forbid_command:
        more = spellings(command, table).rstrip(".")
        found.append(f"`{command}` ({more})" if more else f"`{command}`")
    found += [text.format(_quoted(v)) for n, text in _STOPS.items() if (v := getattr(item, n))]
    if not found and item.severity == "irreversible" and lane(item) == "triggered":
        found.append("the first matching action, once")
    return found


def forbidden_commands(text: str, table: Table) -> list[str]:
    """The commands that a rule's words plainly forbid, whatever the circumstances."""
    text, found = _EMPHASIS.sub(lambda marked: marked[1] or marked[3], text), []
    if re.search(
        r"(?i)\b(?:never|don['’]t|do not|no) force[- ]push(?:es|ing)?\s*(?:[.;!]|$)", text
    ):
        found.append("git push --force")
    for ban in _BAN.finditer(text):
        if not _CONDITION.search(ban[0]):
            found += [" ".join(w) for w in _named(ban) if w and w[0] in table["tools"]]
    return list(dict.fromkeys(found))


def _named(ban: re.Match[str]) -> Iterator[list[str]]:
    """The words of each command that a ban names."""
    if ban["quoted"]:
        # A list counts only if it ends with "or": "never `a`, `b` is better" bans one.
        more = _ALSO_BANNED.match(ban.string, ban.start("rest"))
        for command in (ban["quoted"], *re.findall("`([^`]+)`", more[0] if more else "")):
            yield _words(command)
        return
    words = _words(ban["bare"])
    ends = [n for n, word in enumerate(words) if word.lower() in _PROSE]
    ends += [n + 1 for n, word in enumerate(words) if word.endswith(".")]
    words = [word.rstrip(".") for word in words[: min(ends, default=len(words))]]
    if words and words[0] not in _ALSO_WORDS:
        yield words


def _words(command: str) -> list[str]:
    words = command.removesuffix(".").split()
    return list(takewhile(lambda word: not _PLACEHOLDER.fullmatch(word), words))


def suggestion(item: Item, table: Table) -> str | None:
    """The command line that would make a rule enforce what it says."""
    if item.kind != "rule" or any(getattr(item, check) for check in CHECKS):
        return None
    flags = [f"--forbid-command {shlex.quote(c)}" for c in forbidden_commands(item.shown, table)]
    return f"byheart revise {item.id} {' '.join(flags)}" if flags else None
