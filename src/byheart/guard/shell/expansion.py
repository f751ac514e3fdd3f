"""Turns a parsed word into arguments, as far as the line shows their values."""

from __future__ import annotations

from byheart.guard.globs import fits_glob
from byheart.guard.shell.step import Glob, Piped, Unknown
from byheart.guard.shell.syntax import Arithmetic, Substitution, Text, Unparsed, Variable, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.guard.shell.syntax import Node

_MAX_BRACE_WORDS = 256
_MAX_RIVALS = 4
_MAX_CHARACTERS = 8_000_000


class Scope:
    """What one shell process remembers from command to command."""

    def __init__(self, cwd: str, home: str) -> None:
        self.cwd = cwd
        self.folders: list[str] = []
        """The stack of `pushd`."""
        self.variables: dict[str, list[str]] = {"HOME": [home]} if home else {}
        self.rivals: dict[str, list[list[str]]] = {}
        """Earlier values that a variable still has if a branch was not taken."""
        self.exported: set[str] = set()
        self.functions: dict[str, Node] = {}
        self.arguments: list[str] | None = None

    def copy(self) -> Scope:
        other = Scope(self.cwd, "")
        other.folders = list(self.folders)
        other.variables = dict(self.variables)
        other.rivals = dict(self.rivals)
        other.exported = set(self.exported)
        other.functions = dict(self.functions)
        other.arguments = self.arguments
        return other

    def assign(self, name: str, values: list[str]) -> None:
        self.variables[name] = values
        self.rivals.pop(name, None)

    def keep_rivals(self, before: Scope) -> None:
        """On leaving a branch, remember the values that it replaced."""
        for name, values in before.variables.items():
            if self.variables.get(name) is not values:
                rivals = [*before.rivals.get(name, ()), *self.rivals.get(name, ()), values]
                self.rivals[name] = rivals[-_MAX_RIVALS:]

    def lookup(self, name: str) -> list[str] | None:
        """A variable's values, of which only an array and `$@` have several."""
        if name in ("@", "*"):
            return self.arguments
        if name.isascii() and name.isdigit() and name != "0" and len(name) < 4:
            return None if self.arguments is None else self.arguments[int(name) - 1 :][:1]
        if name == "PWD":
            return [self.cwd]
        name, _, index = name.removesuffix("]").partition("[")
        values = self.variables.get(name)
        if values is None or index in ("@", "*"):
            return values
        return values[int(index or 0) :][:1] if index in "0123456789" else None

    def environment(self) -> dict[str, str]:
        return {name: "".join(self.variables.get(name, ())) for name in sorted(self.exported)}


class Expander:
    """Expands words. `substitute` runs a command substitution and gives its output if known."""

    def __init__(
        self, substitute: Callable[[Substitution, Scope], str | None], size: int = 0
    ) -> None:
        self._substitute = substitute
        self._room = _MAX_CHARACTERS + 4 * size

    def spend(self, characters: int) -> None:
        """Count text that the line makes, since a short line can double a value many times."""
        self._room -= characters
        if self._room < 0:
            raise Unparsed

    def fields(self, word: Word, scope: Scope) -> list[str]:
        """The arguments that a word becomes, after braces, variables and splitting."""
        return [field for each in _braces(word) for field in self._fields(each, scope, True)]

    def text(self, word: Word, scope: Scope) -> str:
        """The word as one string, as in an assignment or a heredoc."""
        return joined(self._fields(word, scope, False))

    def _fields(self, word: Word, scope: Scope, split: bool) -> list[str]:
        fields: list[list[str]] = [[]]
        for part in _tilde(word):
            values = [part.text] if isinstance(part, Text) else self._values(part, scope)
            for index, value in enumerate(values):
                self.spend(len(value) + 200)
                if index:
                    fields.append([])
                if part.quoted or not split or isinstance(value, Unknown):
                    fields[-1].append(str(value) if isinstance(value, Glob) else value)
                elif isinstance(part, Text):
                    fields[-1].append(_as_glob(value))
                else:
                    self.spend(20 * len(value))
                    _split_into(fields, value)
        return [joined(pieces, "") for pieces in fields if pieces]

    def _values(self, part: Variable | Substitution | Arithmetic, scope: Scope) -> list[str]:
        values = None
        if isinstance(part, Variable):
            values = self._variable(part, scope)
        elif isinstance(part, Arithmetic):
            self.text(part.inside, scope)
        elif part.as_file:
            file = Piped(part.source)
            file.text = self._substitute(part, scope)
            return [file]
        elif (output := self._substitute(part, scope)) is not None:
            values = [type(output)(output.rstrip("\n"))]
        return [Unknown(part.source)] if values is None else values

    def _variable(self, part: Variable, scope: Scope) -> list[str] | None:
        values = scope.lookup(part.name)
        operand = self.text(part.operand, scope)
        operator = part.operator.lstrip(":")
        if operator in ("-", "="):
            # A variable from outside the line is taken to be unset, so that the default is judged.
            return values if values and any(values) else [operand]
        if values is None or any(isinstance(value, Unknown) for value in values):
            return None if operator or operand else values
        if operator == "?" or not (operator or operand):
            return values or ([] if part.name[-1:] in ("@", "]") else [""])
        if operator == "+":
            return [operand if any(values) else ""]
        if not operator or isinstance(operand, Unknown) or sum(map(len, [operand, *values])) > 500:
            return None
        return [_trimmed(value, operator, operand) for value in values]


def joined(pieces: list[str], between: str = " ") -> str:
    """Join text, keeping the mark of any piece that is unknown or a glob."""
    if len(pieces) == 1:
        return pieces[0]
    text = between.join(pieces)
    for kind in (Unknown, Glob):
        if any(isinstance(piece, kind) for piece in pieces):
            return kind(text)
    return text


def _as_glob(text: str) -> str:
    return Glob(text) if "*" in text or "?" in text or ("[" in text and "]" in text) else text


def _split_into(fields: list[list[str]], value: str) -> None:
    for index, piece in enumerate(value.split()):
        if index or value[0].isspace():
            fields.append([])
        fields[-1].append(_as_glob(piece))
    if value[-1:].isspace():
        fields.append([])


def _trimmed(value: str, operator: str, glob: str) -> str:
    """The effect of `${name#glob}`, `${name%glob}`, `${name/old/new}` and their doubled forms."""
    if operator[0] == "/":
        old, _, new = glob.partition("/")
        return value.replace(old, new, -1 if operator == "//" else 1) if old else value
    cuts = range(len(value) + 1)
    for cut in reversed(cuts) if operator in ("##", "%") else cuts:
        head, tail = value[:cut], value[cut:]
        if fits_glob(head if operator[0] == "#" else tail, glob):
            return tail if operator[0] == "#" else head
    return value


def _tilde(word: Word) -> Word:
    if word and isinstance(first := word[0], Text) and not first.quoted:
        if first.text.startswith("~/") or (first.text == "~" and len(word) == 1):
            return [Variable("~", True, "HOME"), Text(first.text[1:], False), *word[1:]]
        name, found, rest = first.text.partition("=~/")
        if found and name.isidentifier():
            home = Variable("~", True, "HOME")
            return [Text(name + "=", False), home, Text("/" + rest, False), *word[1:]]
    return word


def _braces(word: Word) -> list[Word]:
    """Expand `a{b,c}` and `{1..3}`."""
    plain = "".join(part.text for part in word if isinstance(part, Text) and not part.quoted)
    if "{" not in plain or not ("," in plain or ".." in plain) or len(plain) > 2_000:
        return [word]
    atoms: Word = []
    for part in word:
        if isinstance(part, Text) and not part.quoted:
            marked = part.text.replace("{", "\0{\0").replace("}", "\0}\0").replace(",", "\0,\0")
            atoms += [Text(piece, False) for piece in marked.split("\0") if piece]
        else:
            atoms.append(part)
    done: list[Word] = []
    waiting = [atoms]
    while waiting and len(done) < _MAX_BRACE_WORDS:
        choices = _first_brace(current := waiting.pop())
        waiting += reversed(choices)
        if not choices:
            done.append(current)
    return done


def _first_brace(atoms: Word) -> list[Word]:
    marks = [part.text if isinstance(part, Text) and not part.quoted else "" for part in atoms]
    opened: list[list[int]] = []
    for index, mark in enumerate(marks):
        if mark == "{":
            opened.append([index])
        elif mark == "," and opened:
            opened[-1].append(index)
        elif mark == "}" and opened:
            cuts = [*opened.pop(), index]
            choices = [atoms[cuts[at] + 1 : cuts[at + 1]] for at in range(len(cuts) - 1)]
            if len(choices) == 1:
                choices = _range(marks[index - 1]) if len(choices[0]) == 1 else []
            if choices:
                return [atoms[: cuts[0]] + choice + atoms[index + 1 :] for choice in choices]
    return []


def _range(text: str) -> list[Word]:
    first, _, last = text.partition("..")
    if not (text.isascii() and first.isdigit() and last.isdigit() and len(text) < 20):
        return []
    step, width = 1 if int(first) <= int(last) else -1, len(first) if first[0] == "0" else 0
    numbers = range(int(first), int(last) + step, step)[:_MAX_BRACE_WORDS]
    return [[Text(str(number).zfill(width), False)] for number in numbers]
