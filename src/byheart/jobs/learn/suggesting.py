"""Suggest a scope and a check for a rule, from the wording of its sentence."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from byheart.verbs.hints import forbidden_commands

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_EVERYWHERE = re.compile(
    r"(?i)\b(?:(?:all|every|any|other) (?:of )?(?:my |our )?(?:projects?|repos?|repositor\w+)"
    r"|globally|global rule)\b"
)
_BAN = r"(?i)\b(?:never|don['’]?t|do not|must not|stop|avoid)(?: ever)? "
_PATH = r"`?(?P<path>(?:[\w.*-]+/)+[\w.*-]*[\w*/]|(?:[\w.*-]+/)+|[\w*-]*\.[a-z][\w.]*\w)`?"
_INSIDE = r"(?:the |(?:any(?:thing)? |the )?(?:files? )?(?:in|under) (?:the )?)?"
_FILE_BANS = {
    "read_only": re.compile(rf"{_BAN}(?:edit|modify|chang|touch)(?:e|ing)? {_INSIDE}{_PATH}"),
    "forbid_read": re.compile(rf"{_BAN}(?:read|open)(?:ing)? {_INSIDE}{_PATH}"),
    "keep_path": re.compile(rf"{_BAN}(?:delet|remov)(?:e|ing) (?:the )?{_PATH}"),
}
_TEXT_BAN = re.compile(
    rf"{_BAN}(?:us|add|leav|writ|call)(?:e|ing)? (?:`(?P<quoted>[^`\n]{{4,60}})`"
    r"|(?P<bare>console\.\w+|@ts-\w+|eslint-disable))"
)
_RUN_FIRST = re.compile(
    r"(?i)\brun (?:`(?P<quoted>[^`\n]+)`|(?P<bare>[a-z][\w.-]*(?: [\w.:/-]+){0,3}?)) before "
    r"(?:you |we |every |each |any |a )?(?P<moment>commit|push|publish|deploy|finish)"
)
_WITHIN = re.compile(r"\b(?:[Ii]n|[Uu]nder|[Ff]or) `?((?:[\w.-]+/)+|\*\.\w+)`?(?=[\s,.;:]|$)")
_CONDITION = re.compile(r"(?i)\b(?:without|unless|until|if|when|while|except|by hand|manually)\b")
_MOMENT = re.compile(
    r"(?i)\b(?:before|when|whenever|after) (?:you |we |every |each |a )?"
    r"(commit|push|publish|deploy)"
)


def is_for_everywhere(sentence: str) -> bool:
    """Whether the sentence says that it applies to all projects."""
    return bool(_EVERYWHERE.search(sentence))


def fields(text: str, table: Table) -> dict[str, list[str]]:
    """Return the check and trigger fields that the text implies, which may be none.

    A wrong check stops good work, so one is suggested only if the text has no condition.
    """
    is_unconditional = not _CONDITION.search(text)
    for check, ban in _FILE_BANS.items():
        match = ban.search(text)
        if is_unconditional and match and re.search(r"[.*`]|/$", match[0]):  # "and/or" is no path.
            return {check: [_glob(match["path"])]}
    if commands := forbidden_commands(re.sub(r" (?:ever )?(?:again|any ?more)\b", "", text), table):
        return {"forbid_command": commands}
    path_scope = {"paths": [_glob(match[1])]} if (match := _WITHIN.search(text)) else {}
    if is_unconditional:
        if match := _TEXT_BAN.search(text):
            return {"forbid_text": [match["quoted"] or match["bare"]], **path_scope}
        run_first = _RUN_FIRST.search(text)
        if run_first and not re.search(_BAN, text[: run_first.start()]):
            command = run_first["quoted"] or run_first["bare"]
            if run_first["quoted"] or command.split()[0] in table["tools"]:
                return {"run_first": [command], "moments": [run_first["moment"].lower()]}
    if moment := _MOMENT.search(text):
        return {"moments": [moment[1].lower()]}
    return path_scope


def _glob(path: str) -> str:
    path = path.removeprefix("./")
    return f"{path}**" if path.endswith("/") else path
