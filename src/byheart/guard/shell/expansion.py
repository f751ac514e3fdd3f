"""Turns a parsed word into arguments, as far as the line shows their values."""

from __future__ import annotations

from byheart.guard.globs import fits_glob
from byheart.guard.shell.syntax import Arithmetic, Text, Unparsed, Variable, unquoted_text
from byheart.guard.shell.words import Glob, Piped, Unknown, any_unknown, joined, same_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.guard.shell.state import ShellState
    from byheart.guard.shell.syntax import Substitution, Word

_MAX_WORK = 16_000_000
"""The work that one line may take, counted in characters of text made. A long line gets more."""
_MAX_BRACED_LENGTH = 2_000
_MAX_TRIMMED_LENGTH = 500
_COST_OF_VALUE = 200
COST_OF_ITEM = 20
"""The work that is counted for handling one argument, variable or write."""


class Expander:
    """Expands the words of one line, and keeps count of the work that the line takes.

    `substitute` runs a command substitution, and returns its output if that is known.
    """

    def __init__(
        self, substitute: Callable[[Substitution, ShellState], str | None], line_length: int = 0
    ) -> None:
        self._substitute = substitute
        self._work_left = _MAX_WORK + 4 * line_length
        self.gaps: list[str] = []
        """A clause for each limit that was reached."""

    def spend(self, work: int) -> None:
        """Count some work, and raise `Unparsed` when it is too much.

        Length is no guide, since a short line can double a value many times.
        """
        self._work_left -= work
        if self._work_left < 0:
            raise Unparsed

    def arguments(self, words: list[Word], state: ShellState) -> list[str]:
        """Return the arguments that words become after braces, variables and splitting.

        Globs are marked as `Glob`, and not expanded.
        """
        arguments = []
        for word in words:
            for choice in self._brace_choices(word):
                arguments += self._expand(choice, state, split=True)
        return arguments

    def text(self, word: Word, state: ShellState) -> str:
        """Return the word as one string, as in an assignment or a heredoc."""
        return joined(self._expand(word, state, split=False))

    def _brace_choices(self, word: Word) -> list[Word]:
        text = "".join(map(unquoted_text, word))
        if "{" not in text or not ("," in text or ".." in text):
            return [word]
        if len(text) > _MAX_BRACED_LENGTH:
            self.gaps.append("a word with braces is too long to expand")
            return [word]
        from byheart.guard.shell.braces import MAX_WORDS, expand_braces

        choices = expand_braces(word)
        if len(choices) == MAX_WORDS:
            self.gaps.append(f"braces were expanded to their first {MAX_WORDS:,} words")
        return choices

    def _expand(self, word: Word, state: ShellState, split: bool) -> list[str]:
        arguments: list[list[str]] = [[]]  # Each is the pieces that it will be joined from.
        for part in _with_home_for_tilde(word):
            values = [part.text] if isinstance(part, Text) else self._values(part, state)
            for index, value in enumerate(values):
                self.spend(len(value) + _COST_OF_VALUE)
                if index > 0:  # Each element of an array is an argument of its own.
                    arguments.append([])
                if part.quoted or not split or isinstance(value, Unknown):
                    arguments[-1].append(str(value) if isinstance(value, Glob) else value)
                elif isinstance(part, Text):
                    arguments[-1].append(_marked_if_glob(value))
                else:
                    self.spend(COST_OF_ITEM * len(value))
                    _split_into(arguments, value)
        return [joined(pieces, "") for pieces in arguments if pieces]

    def _values(self, part: Variable | Substitution | Arithmetic, state: ShellState) -> list[str]:
        """Return what a `$` part stands for: its own source, as `Unknown`, if that is not known."""
        values = None
        if isinstance(part, Variable):
            values = self._variable_values(part, state)
        elif isinstance(part, Arithmetic):
            self.text(part.inside, state)  # Only to run the substitutions in it.
        elif part.as_file:
            file = Piped(part.source)
            file.text = self._substitute(part, state)
            values = [file]
        elif (output := self._substitute(part, state)) is not None:
            values = [same_kind(output, output.rstrip("\n"))]
        return [Unknown(part.source)] if values is None else values

    def _variable_values(self, variable: Variable, state: ShellState) -> list[str] | None:
        """Return a variable's values after any operator such as `:-`, or None if not known."""
        values = state.lookup(variable.name)
        operand = self.text(variable.operand, state)
        operator = variable.operator.lstrip(":")
        is_plain = not operator and not operand
        if operator in ("-", "="):
            # A variable from outside the line is taken to be unset, so that the default is judged.
            return values if values and any(values) else [operand]
        if values is None or any_unknown(values):
            return values if is_plain else None
        if is_plain or operator == "?":
            may_vanish = variable.name.endswith(("@", "]"))  # An empty "$@" is no argument at all.
            return values if values or may_vanish else [""]
        if operator == "+":
            return [operand if any(values) else ""]
        if not operator or isinstance(operand, Unknown):
            return None
        if len(operand) + max(map(len, values), default=0) > _MAX_TRIMMED_LENGTH:
            self.gaps.append("a variable is too long to trim")
            return None
        if operator[0] == "/":
            return [_replaced(value, operator, operand) for value in values]
        return [_trimmed(value, operator, operand) for value in values]


def _with_home_for_tilde(word: Word) -> Word:
    """Return the word with `$HOME` in place of the `~` of `~`, `~/path` or `name=~/path`."""
    start = unquoted_text(word[0]) if word else ""
    if "~" not in start:
        return word
    home = Variable("~", True, "HOME")
    if start.startswith("~/") or (start == "~" and len(word) == 1):
        return [home, Text(start[1:], False), *word[1:]]
    name, has_tilde, path = start.partition("=~/")
    if has_tilde and name.isidentifier():
        return [Text(name + "=", False), home, Text("/" + path, False), *word[1:]]
    return word


def _marked_if_glob(text: str) -> str:
    is_glob = "*" in text or "?" in text or ("[" in text and "]" in text)
    return Glob(text) if is_glob else text


def _split_into(arguments: list[list[str]], value: str) -> None:
    """Add an unquoted value to the arguments, starting a new one at each run of blanks."""
    for index, piece in enumerate(value.split()):
        if index > 0 or value[0].isspace():
            arguments.append([])
        arguments[-1].append(_marked_if_glob(piece))
    if value[-1:].isspace():
        arguments.append([])


def _replaced(value: str, operator: str, operand: str) -> str:
    """Return `${name/old/new}`, or with `//` the same for every occurrence."""
    old, _, new = operand.partition("/")
    if not old:
        return value
    return value.replace(old, new) if operator == "//" else value.replace(old, new, 1)


def _trimmed(value: str, operator: str, glob: str) -> str:
    """Return `${name#glob}` or `${name%glob}`. The doubled operators cut the longest match."""
    cuts_head = operator[0] == "#"
    positions = range(len(value) + 1)
    for position in reversed(positions) if operator in ("##", "%") else positions:
        head, tail = value[:position], value[position:]
        if cuts_head and fits_glob(head, glob):
            return tail
        if not cuts_head and fits_glob(tail, glob):
            return head
    return value
