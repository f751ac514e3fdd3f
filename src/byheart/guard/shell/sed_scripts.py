"""Parses ordinary `sed` scripts, and Perl's `s///`, into edits with Python's expressions."""

from __future__ import annotations

REGEX_CHARACTERS = frozenset("\\.[]*^$+?(){}|")
LAST_LINE = -1
_DIGITS = "0123456789"


class LineEdit:
    """One command of a script, with the lines that it applies to."""

    def __init__(self) -> None:
        self.addresses: list[int | str] = []
        """None for every line, one, or two for a range. Each is a line number or an expression."""
        self.negated = False
        """Whether it applies to the other lines instead."""
        self.letter = ""
        """`s` substitutes, `d` deletes, `a` appends, `i` inserts and `c` changes."""
        self.expression = ""
        """What `s` looks for."""
        self.text = ""
        """The replacement of `s`, or the line that `a`, `i` or `c` adds."""
        self.count = 1
        """How many matches in a line `s` replaces, with 0 for all."""


def parse_script(script: str, perl: bool, extended: bool) -> list[LineEdit] | None:
    """Return a script's edits, or None if it uses anything that is not followed."""
    try:
        return _ScriptParser(script, perl, extended).read_edits()
    except (ValueError, IndexError):
        return None


class _ScriptParser:
    """Raises ValueError at what it does not follow, and IndexError if the script ends too soon."""

    def __init__(self, script: str, perl: bool, extended: bool) -> None:
        self.rest = script
        """What has not been read yet."""
        self.perl = perl
        self.basic = not perl and not extended
        """Whether the expressions are sed's basic ones, in which `\\(` groups and `(` is text."""

    def read_edits(self) -> list[LineEdit]:
        edits = []
        self._take_while(" \t\n;")
        while self.rest:
            edits.append(self._read_edit())
            self._take_while(" \t\n;")
        return edits

    def _take_one(self) -> str:
        char = self.rest[0]
        self.rest = self.rest[1:]
        return char

    def _take_while(self, characters: str) -> str:
        after = self.rest.lstrip(characters)
        taken = self.rest.removesuffix(after)
        self.rest = after
        return taken

    def _take_until(self, delimiter: str) -> str:
        """Return the text up to an unescaped delimiter, and pass both."""
        end = 0
        while self.rest[end] != delimiter:
            end += 2 if self.rest[end] == "\\" else 1
        taken = self.rest[:end]
        self.rest = self.rest[end + 1 :]
        return taken

    def _read_edit(self) -> LineEdit:
        edit = LineEdit()
        while not self.perl and self.rest[0] in _DIGITS + "$/":
            edit.addresses.append(self._read_address())
            self._take_while(", ")
        edit.negated = bool(self._take_while("!"))
        edit.letter = self._take_one()
        if edit.letter == "s":
            self._read_substitution(edit)
        elif self.perl or edit.letter not in "daic":
            raise ValueError(edit.letter)
        elif edit.letter != "d":
            text = self.rest.lstrip(" ").removeprefix("\\").removeprefix("\n")
            line, _, self.rest = text.replace("\\\n", "\\n").partition("\n")
            edit.text = line.replace("\\n", "\n").replace("\\t", "\t")
        return edit

    def _read_address(self) -> int | str:
        if self.rest[0] == "/":
            return self._python_expression(self._take_until(self._take_one()))
        return LAST_LINE if self._take_while("$") else int(self._take_while(_DIGITS))

    def _read_substitution(self, edit: LineEdit) -> None:
        delimiter = self._take_one()
        expression = self._take_until(delimiter)
        replacement = self._take_until(delimiter)
        flags = self._take_while("giImsx" if self.perl else "giI")
        has_other_flags = self.rest.lstrip(" ")[:1] not in ("", ";", "\n")
        if not expression or delimiter in "{([<" or has_other_flags:
            raise ValueError(flags)
        if self.basic and delimiter in "|+?":  # Escaped, it is text here, and not an operator.
            expression = expression.replace("\\" + delimiter, delimiter)
        edit.expression = self._python_expression(expression)
        if modes := "".join(sorted(set(flags.lower()) - {"g"})):
            edit.expression = f"(?{modes}){edit.expression}"
        edit.text = self._python_replacement(replacement)
        edit.count = 0 if "g" in flags else 1

    def _python_expression(self, text: str) -> str:
        """Return a regular expression in Python's dialect."""
        pieces = []
        position = 0
        while position < len(text):
            start = position
            if text[start] == "[" and not self.perl:
                position = _after_brackets(text, start)
            else:
                position += 2 if text[start] == "\\" else 1
            piece = text[start:position]
            if self.perl and piece == "\\Q":
                quoted = text[position:].partition("\\E")[0]
                position += len(quoted) + len("\\E")
                piece = "".join(
                    f"\\{char}" if char in REGEX_CHARACTERS else char for char in quoted
                )
            elif piece in ("\\<", "\\>") and not self.perl:
                piece = "\\b"
            elif piece == "\\/":
                piece = "/"
            elif self.basic and piece[0] != "[" and piece[-1] in "+?(){}|":
                piece = piece[1] if piece[0] == "\\" else "\\" + piece
            pieces.append(piece)
        return "".join(pieces)

    def _python_replacement(self, text: str) -> str:
        """Return a replacement in Python's dialect."""
        pieces = []
        position = 0
        while position < len(text):
            char = text[position]
            following = text[position + 1 : position + 2]
            if char == "\\" or (self.perl and char == "$" and following):
                pieces.append(_python_escape(char, following))
                position += 2
            else:
                pieces.append("\\g<0>" if char == "&" and not self.perl else char)
                position += 1
        return "".join(pieces)


def _python_escape(sign: str, char: str) -> str:
    """Return Python's form of a character that follows a backslash or `$` in a replacement."""
    if char.isdigit():
        return f"\\g<{char}>"
    if sign == "$" and char == "&":
        return "\\g<0>"
    if sign == "$" or char in "ULulE":  # A variable of Perl's, or a change of case.
        raise ValueError(sign + char)
    return {"n": "\n", "t": "\t", "\\": "\\\\"}.get(char, char)


def _after_brackets(text: str, start: int) -> int:
    """Return the position after a set such as `[^a[:digit:]]`, whose `[` is at `start`."""
    position = start + 2 if text[start + 1] == "^" else start + 1
    if not text.startswith("[:", position):
        position += 1  # The first member may be a `]`.
    while text[position] != "]":
        if text.startswith("[:", position):
            position = text.index(":]", position) + 2
        else:
            position += 1
    return position + 1
