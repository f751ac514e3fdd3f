"""Reads a line by its words alone: PowerShell, and bash that does not parse."""

from __future__ import annotations

from byheart.guard.shell.syntax import Command, Redirect, Text, Variable, Word

_SEPARATORS = ";&|(){}`\n"
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "="})
_DIGITS = str.maketrans("", "", "0123456789")
_MAX_CHARACTERS = 400_000
_MAX_COMMANDS = 1_000
_MAX_WORDS = 1_000


def loose_commands(line: str) -> list[Command]:
    """Split at anything that may end a command. Quotes group words only where they close."""
    if len(line) > _MAX_CHARACTERS:
        line = line[: _MAX_CHARACTERS // 2] + "\n" + line[-_MAX_CHARACTERS // 2 :]
    line = line.replace("\\\n", " ").replace("`\n", " ").replace("`\r\n", " ")
    groups: list[list[str]] = [[]]
    word: list[str] = []
    at = 0
    while at <= len(line):
        char = line[at : at + 1] or "\n"
        at += 1
        if char in "'\"":
            if (end := line.find(char, at)) >= 0:
                word.append(line[at:end])
                at = end + 1
        elif char == "#" and not word:
            at = end if (end := line.find("\n", at)) >= 0 else len(line)
        elif char in _SEPARATORS or char in "<>" or char.isspace():
            if word and not (char == ">" and "".join(word).isdigit()):
                groups[-1].append("".join(word))
            word = []
            if char in "<>":
                groups[-1].append(">>" if line.startswith(">>", at - 1) else char)
                at += groups[-1][-1] == ">>"
            elif char in _SEPARATORS and groups[-1]:
                groups.append([])
        else:
            word.append(char)
    groups = [group[:_MAX_WORDS] for group in groups if group]
    if len(groups) > _MAX_COMMANDS:
        # A line this long repeats itself, so one command of each shape stands for the rest.
        shapes = {" ".join(group[:4]).translate(_DIGITS): group for group in groups}
        groups = list(shapes.values())
        del groups[_MAX_COMMANDS // 2 : -_MAX_COMMANDS // 2]
    return [_command(group) for group in groups]


def _command(words: list[str]) -> Command:
    command, operator = Command(), ""
    for word in words:
        if word in ("<", ">", ">>"):
            operator = word
        elif operator:
            # Which output goes to the file is not known, so its new text is not either.
            descriptor = "" if operator == "<" else "2"
            command.redirects.append(Redirect(descriptor, operator, _word(word)))
            operator = ""
        elif command.words or not _comes_before_command(word):
            command.words.append(_word(word))
    return command


def _comes_before_command(word: str) -> bool:
    name, equals, _ = word.partition("=")
    if word.startswith("$") and "/" not in word and "\\" not in word:
        return True
    return word in _KEYWORDS or (bool(equals) and name.isidentifier())


def _word(text: str) -> Word:
    if text.startswith("$"):
        return [Variable(text, True, "")]
    return [Text(text, False)]
