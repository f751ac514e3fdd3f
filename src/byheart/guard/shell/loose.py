"""Reads a line by its words alone: PowerShell, and bash that does not parse or is too large."""

from __future__ import annotations

from byheart.guard.shell.syntax import Command, Redirect, Text, Variable, Word

_SEPARATORS = ";&|(){}`\n"
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "="})
_DROP_DIGITS = str.maketrans("", "", "0123456789")
_MAX_COMMANDS = 1_000
_ONLY_PRINTING = ("echo", "printf", "Write-Host", "Write-Output")


def loose_commands(line: str, gaps: list[str]) -> list[Command]:
    """Return the commands of a line. If some are left out, a clause in `gaps` says so."""
    for continuation in ("\\\n", "`\n", "`\r\n"):
        line = line.replace(continuation, " ")
    commands = [words for words in _split(line + "\n") if words]
    if len(commands) > _MAX_COMMANDS:
        gaps.append("of its commands that differ only in their numbers, one was read")
        commands = list({_shape(words): words for words in commands}.values())
    return [_command(words) for words in commands]


def _shape(words: list[str]) -> str:
    """Return what a command has in common with those that it can stand for."""
    if words[0] in _ONLY_PRINTING and not any(word in ("<", ">", ">>") for word in words):
        return words[0]
    return " ".join(words).translate(_DROP_DIGITS)


def _split(line: str) -> list[list[str]]:
    """Return each command's words, splitting at anything that may end a command.

    The line must end in a line break. A quote that never closes is dropped.
    """
    commands: list[list[str]] = [[]]
    pieces: list[str] = []  # Those of the word that is being read.
    position = 0
    while position < len(line):
        char = line[position]
        position += 1
        if char in "'\"":
            if (end := line.find(char, position)) >= 0:
                pieces.append(line[position:end])
                position = end + 1
        elif char == "#" and not pieces:
            position = line.index("\n", position)
        elif char in _SEPARATORS or char in "<>" or char.isspace():
            word = "".join(pieces)
            is_descriptor = char == ">" and word.isdigit()
            if pieces and not is_descriptor:
                commands[-1].append(word)
            pieces = []
            if char == ">" and line[position] == ">":
                commands[-1].append(">>")
                position += 1
            elif char in "<>":
                commands[-1].append(char)
            elif char in _SEPARATORS and commands[-1]:
                commands.append([])
        else:
            pieces.append(char)
    return commands


def _command(words: list[str]) -> Command:
    command = Command()
    operator = ""
    for word in words:
        if word in ("<", ">", ">>"):
            operator = word
        elif operator:
            # Which output goes to the file is not known. `2>` makes its new text unknown too.
            descriptor = "" if operator == "<" else "2"
            command.redirects.append(Redirect(descriptor, operator, _word(word)))
            operator = ""
        elif command.words or not _may_precede_program(word):
            command.words.append(_word(word))
    return command


def _may_precede_program(word: str) -> bool:
    """Return whether the word is a keyword, an assignment, or the `$x` of `$x = command`."""
    name, equals, _ = word.partition("=")
    is_assignment = bool(equals) and name.isidentifier()
    is_variable = word.startswith("$") and "/" not in word and "\\" not in word
    return word in _KEYWORDS or is_assignment or is_variable


def _word(text: str) -> Word:
    if text.startswith("$"):
        return [Variable(text, quoted=True, name="")]  # With no name, its value is never known.
    return [Text(text, quoted=False)]
