"""Reads the words of a shell line: quotes, escapes, variables and substitutions."""

from __future__ import annotations

from byheart.guard.shell.syntax import (
    Arithmetic,
    Node,
    Substitution,
    Text,
    Unparsed,
    Variable,
    Word,
)

WORD_ENDS = " \t\r\n;&|()<>"
NAME_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_OPERATORS = (":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/")
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_MAX_DEPTH = 48
_MAX_PIECES = 40_000


class Scanner:
    """A position in a line. The parser builds on it, since words and commands nest both ways."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.pieces = 0

    def script(self, closer: str = "") -> Node:
        """Read commands up to `closer`, or to the end."""
        raise NotImplementedError

    def peek(self, count: int = 1) -> str:
        return self.text[self.at : self.at + count]

    def take(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.at)
        if found:
            self.at += len(expected)
        return found

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise Unparsed

    def word(self, ends: str = WORD_ENDS, quoted: bool = False) -> Word:
        """Read up to one of `ends`. With `quoted`, as between double quotes or in a heredoc."""
        self.descend()
        word: Word = []
        text, size = self.text, len(self.text)
        special = ends + ("\\$`" if quoted else "\\$`'\"")
        while self.at < size:
            self.pieces += 1
            if self.pieces > _MAX_PIECES:
                raise Unparsed
            start, char = self.at, text[self.at]
            if char not in special:
                end = start + 1
                while end < size and text[end] not in special:
                    end += 1
                self.at = end
                word.append(Text(text[start:end], quoted))
                if ends == WORD_ENDS and text[end - 1] in "?*+@!" and self.peek() == "(":
                    self.at = self.closing(end)
                    word.append(Text(text[end : self.at], True))
            elif ends == WORD_ENDS and self.peek(2) in ("<(", ">("):
                self.at += 2
                body = self.script(")")
                word.append(Substitution(text[start : self.at], True, body, as_file=True))
            elif char in ends:
                break
            elif char == "\\":
                word += self._escape(quoted, ends)
            elif char == "'":
                self.at = self._find("'", start + 1) + 1
                word.append(Text(text[start + 1 : self.at - 1], True))
            elif char == '"':
                word += self._double_quoted()
            elif char == "`":
                word.append(self._backticks(quoted))
            else:
                word += self._dollar(quoted)
        self.depth -= 1
        return word

    def closing(self, opening: int) -> int:
        """The position after the parenthesis that closes the one at `opening`."""
        level = 0
        for index in range(opening, min(len(self.text), opening + 10_000)):
            level += (self.text[index] == "(") - (self.text[index] == ")")
            if level == 0:
                return index + 1
        raise Unparsed

    def arithmetic(self) -> Word | None:
        """Read `((...))`, unless what is here is a subshell inside another."""
        if self.peek(2) != "((":
            return None
        try:
            end = self.closing(self.at + 1)
        except Unparsed:
            return None
        if self.text[end : end + 1] != ")":
            return None
        inside = self.nested(self.text[self.at + 2 : end - 1]).word("", quoted=True)
        self.at = end + 1
        return inside

    def nested(self, text: str) -> Scanner:
        return type(self)(text, self.depth + 1)

    def _find(self, closer: str, start: int, escapes: bool = False) -> int:
        while (end := self.text.find(closer, start)) >= 0:
            before = self.text[start:end] if escapes else ""
            if (len(before) - len(before.rstrip("\\"))) % 2 == 0:
                return end
            start = end + 1
        raise Unparsed

    def _escape(self, quoted: bool, ends: str) -> Word:
        char = self.peek(2)[1:]
        self.at += 1 + len(char)
        if char == "\n":
            return []
        kept = not char or (quoted and char not in "$`\\" + ends)
        return [Text("\\" + char if kept else char, True)]

    def _double_quoted(self) -> Word:
        self.at += 1
        word = self.word('"', quoted=True)
        if not self.take('"'):
            raise Unparsed
        return word or [Text("", True)]

    def _backticks(self, quoted: bool) -> Substitution:
        start = self.at
        self.at = self._find("`", start + 1, escapes=True) + 1
        pieces = self.text[start + 1 : self.at - 1].split("\\\\")
        for char in '`$"' if quoted else "`$":
            pieces = [piece.replace("\\" + char, char) for piece in pieces]
        body = self.nested("\\".join(pieces)).script()
        return Substitution(self.text[start : self.at], quoted, body)

    def _dollar(self, quoted: bool) -> Word:
        start = self.at
        self.at += 1
        if (inside := self.arithmetic()) is not None:
            return [Arithmetic(self.text[start : self.at], inside)]
        if self.take("("):
            body = self.script(")")
            return [Substitution(self.text[start : self.at], quoted, body)]
        if self.take("{"):
            return [self._braced(start, quoted)]
        if not quoted and self.peek() == '"':
            return self._double_quoted()
        if not quoted and self.peek() == "'":
            self.at = self._find("'", start + 2, escapes=True) + 1
            return [Text(unescape(self.text[start + 2 : self.at - 1]), True)]
        name = self._name(braced=False)
        return [Variable("$" + name, quoted, name) if name else Text("$", True)]

    def _name(self, braced: bool) -> str:
        start, char = self.at, self.peek()
        if char and (char in "@*#?$!-" or (char.isdigit() and not braced)):
            self.at += 1
        else:
            while self.peek() in NAME_LETTERS:
                self.at += 1
        return self.text[start : self.at]

    def _braced(self, start: int, quoted: bool) -> Variable:
        name = self._name(braced=True)
        if self.peek() == "[" and self.peek(3)[2:] == "]":
            name += self.peek(3)
            self.at += 3
        operator = next((each for each in _OPERATORS if self.take(each)), "")
        operand = self.word("}")
        if not self.take("}"):
            raise Unparsed
        return Variable(self.text[start : self.at], quoted, name, operator, operand)


def unescape(text: str) -> str:
    """Turn the backslash escapes of `$'...'`, `printf` and `echo -e` into characters."""
    done, at = [], 0
    while 0 <= (slash := text.find("\\", at)) < len(text) - 1:
        done.append(text[at:slash])
        char, at = text[slash + 1], slash + 2
        start, base, most = (at, 16, 2 if char == "x" else 4) if char in "xu" else (at - 1, 8, 3)
        digits = text[start : start + most]
        allowed = "0123456789abcdefABCDEF" if base == 16 else "01234567"
        digits = digits[: len(digits) - len(digits.lstrip(allowed))]
        if digits and not 0xD800 <= int(digits, base) <= 0xDFFF:
            done.append(chr(int(digits, base)))
            at = start + len(digits)
        else:
            done.append(_ESCAPES.get(char, "\\" + char))
    return "".join(done) + text[at:]
