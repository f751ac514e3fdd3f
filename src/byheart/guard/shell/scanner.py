"""Reads the words of a shell line: quotes, escapes, variables and substitutions."""

from __future__ import annotations

from byheart.guard.shell.syntax import (
    Arithmetic,
    Node,
    Substitution,
    Text,
    TooLarge,
    Unparsed,
    Variable,
    Word,
)

WORD_ENDS = " \t\r\n;&|()<>"
NAME_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_VARIABLE_OPERATORS = (":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/")
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_MAX_DEPTH = 48
_MAX_PARTS = 40_000
_MAX_PARENTHESIZED_LENGTH = 10_000
_SURROGATES = range(0xD800, 0xE000)


class Scanner:
    """A position in a line, which moves on as words are read.

    The parser is a subclass, since a word may hold commands just as a command holds words. Methods
    raise `Unparsed` for text that is not bash.
    """

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.position = 0
        self.depth = depth
        self._parts_read = 0

    def script(self, closer: str = "") -> Node:
        """Read commands up to `closer`, or to the end."""
        raise NotImplementedError

    def peek(self, count: int = 1) -> str:
        """Return the next characters without passing them."""
        return self.text[self.position : self.position + count]

    def take(self, expected: str) -> bool:
        """Pass this text if it comes next, and return whether it did."""
        if not self.text.startswith(expected, self.position):
            return False
        self.position += len(expected)
        return True

    def take_any(self, choices: tuple[str, ...]) -> str:
        """Pass the first of these texts that comes next and return it, or an empty string."""
        for choice in choices:
            if self.take(choice):
                return choice
        return ""

    def descend(self) -> None:
        """Count one more level of nesting. The caller lowers `depth` when it is done."""
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise TooLarge

    def word(self, ends: str = WORD_ENDS, quoted: bool = False) -> Word:
        """Read up to one of `ends`. With `quoted`, as between double quotes or in a heredoc."""
        self.descend()
        word: Word = []
        text = self.text
        special = ends + ("\\$`" if quoted else "\\$`'\"")
        is_argument = ends == WORD_ENDS
        while self.position < len(text):
            self._parts_read += 1
            if self._parts_read > _MAX_PARTS:
                raise TooLarge
            start = self.position
            char = text[start]
            if char not in special:
                word.append(Text(self._plain_text(special), quoted))
                if is_argument and text[self.position - 1] in "?*+@!" and self.peek() == "(":
                    word.append(Text(self._extended_glob(), True))
            elif is_argument and self.peek(2) in ("<(", ">("):
                self.position += 2
                body = self.script(")")
                word.append(Substitution(text[start : self.position], True, body, as_file=True))
            elif char in ends:
                break
            elif char == "\\":
                word += self._escape(quoted, ends)
            elif char == "'":
                self.position = self._find("'", start + 1) + 1
                word.append(Text(text[start + 1 : self.position - 1], True))
            elif char == '"':
                word += self._double_quoted()
            elif char == "`":
                word.append(self._backticks(quoted))
            else:
                word += self._dollar(quoted)
        self.depth -= 1
        return word

    def _plain_text(self, special: str) -> str:
        """Read up to the next of the special characters."""
        text = self.text
        length = len(text)
        start = end = self.position
        while end < length and text[end] not in special:
            end += 1
        self.position = end
        return text[start:end]

    def _extended_glob(self) -> str:
        """Read the parentheses of a glob such as `!(a|b)`."""
        start = self.position
        self.position = self._after_closing(start)
        return self.text[start : self.position]

    def _after_closing(self, opening: int) -> int:
        """Return the position after the parenthesis that closes the one at `opening`."""
        level = 0
        for index in range(opening, min(len(self.text), opening + _MAX_PARENTHESIZED_LENGTH)):
            if self.text[index] == "(":
                level += 1
            elif self.text[index] == ")":
                level -= 1
            if level == 0:
                return index + 1
        raise Unparsed

    def arithmetic(self) -> Word | None:
        """Read `((...))` and return its inside, or None for anything else, such as `((a); b)`."""
        if self.peek(2) != "((":
            return None
        try:
            end = self._after_closing(self.position + 1)
        except Unparsed:
            return None
        if self.text[end : end + 1] != ")":
            return None
        inside = self.nested(self.text[self.position + 2 : end - 1]).word("", quoted=True)
        self.position = end + 1
        return inside

    def nested(self, text: str) -> Scanner:
        """Return a scanner for text that was cut out of the line, such as a heredoc's body."""
        return type(self)(text, self.depth + 1)

    def _find(self, closer: str, start: int, escapes: bool = False) -> int:
        """Return the position of the next `closer`. With `escapes`, a backslash hides one."""
        while (end := self.text.find(closer, start)) >= 0:
            before = self.text[start:end]
            backslashes = len(before) - len(before.rstrip("\\"))
            if not escapes or backslashes % 2 == 0:
                return end
            start = end + 1
        raise Unparsed

    def _escape(self, quoted: bool, ends: str) -> Word:
        """Read a backslash and the character after it."""
        char = self.peek(2)[1:]
        self.position += 1 + len(char)
        if char == "\n":
            return []
        keeps_backslash = not char or (quoted and char not in "$`\\" + ends)
        return [Text("\\" + char if keeps_backslash else char, True)]

    def _double_quoted(self) -> Word:
        self.position += 1
        word = self.word('"', quoted=True)
        if not self.take('"'):
            raise Unparsed
        return word or [Text("", True)]

    def _backticks(self, quoted: bool) -> Substitution:
        """Read a command in backticks, whose text loses one level of backslashes."""
        start = self.position
        self.position = self._find("`", start + 1, escapes=True) + 1
        pieces = self.text[start + 1 : self.position - 1].split("\\\\")
        for char in '`$"' if quoted else "`$":
            pieces = [piece.replace("\\" + char, char) for piece in pieces]
        body = self.nested("\\".join(pieces)).script()
        return Substitution(self.text[start : self.position], quoted, body)

    def _dollar(self, quoted: bool) -> Word:
        """Read whatever starts with `$`."""
        start = self.position
        self.position += 1
        if (inside := self.arithmetic()) is not None:
            return [Arithmetic(self.text[start : self.position], inside)]
        if self.take("("):
            body = self.script(")")
            return [Substitution(self.text[start : self.position], quoted, body)]
        if self.take("{"):
            return [self._braced_variable(start, quoted)]
        if not quoted and self.peek() == '"':
            return self._double_quoted()
        if not quoted and self.peek() == "'":
            self.position = self._find("'", start + 2, escapes=True) + 1
            return [Text(unescape(self.text[start + 2 : self.position - 1]), True)]
        name = self._variable_name(braced=False)
        return [Variable("$" + name, quoted, name) if name else Text("$", True)]

    def _variable_name(self, braced: bool) -> str:
        """Read a name. Outside braces, `$12` is `$1` and then `2`."""
        start = self.position
        char = self.peek()
        if char and (char in "@*#?$!-" or (char.isdigit() and not braced)):
            self.position += 1
        else:
            while self.peek() in NAME_LETTERS:
                self.position += 1
        return self.text[start : self.position]

    def _braced_variable(self, start: int, quoted: bool) -> Variable:
        """Read the rest of `${...}`, whose `$` is at `start`."""
        name = self._variable_name(braced=True)
        if self.peek() == "[" and self.peek(3)[2:] == "]":
            name += self.peek(3)
            self.position += 3
        operator = self.take_any(_VARIABLE_OPERATORS)
        operand = self.word("}")
        if not self.take("}"):
            raise Unparsed
        return Variable(self.text[start : self.position], quoted, name, operator, operand)


def unescape(text: str) -> str:
    """Turn the backslash escapes of `$'...'`, `printf` and `echo -e` into characters."""
    pieces = []
    position = 0
    while 0 <= (backslash := text.find("\\", position)) < len(text) - 1:
        pieces.append(text[position:backslash])
        character, position = _escaped_character(text, backslash + 1)
        pieces.append(character)
    return "".join(pieces) + text[position:]


def _escaped_character(text: str, start: int) -> tuple[str, int]:
    """Return what the escape at `start`, just after a backslash, stands for, and where it ends."""
    letter = text[start]
    is_hex = letter in "xu"
    first_digit = start + 1 if is_hex else start
    most_digits = {"x": 2, "u": 4}.get(letter, 3)
    ahead = text[first_digit : first_digit + most_digits]
    after_digits = ahead.lstrip("0123456789abcdefABCDEF" if is_hex else "01234567")
    if digits := ahead.removesuffix(after_digits):
        code = int(digits, 16 if is_hex else 8)
        if code not in _SURROGATES:
            return chr(code), first_digit + len(digits)
    return _ESCAPES.get(letter, "\\" + letter), start + 1
