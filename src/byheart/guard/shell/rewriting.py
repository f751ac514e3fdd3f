"""Predicts what an ordinary `sed -i` or `perl -pi` script does to a file."""

from __future__ import annotations

import time

from byheart.guard.shell.step import Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.guard.shell.calls import Call

_SECONDS = 0.5
_MAX_SCRIPT = 20_000
_SPECIAL = frozenset("\\.[]*^$+?(){}|")


class _Edit:
    """One command of a script: `s`, `d`, `a`, `i` or `c`, with the lines it applies to."""

    def __init__(self) -> None:
        self.addresses: list[int | str] = []
        """Line numbers, with -1 for the last, or regular expressions."""
        self.negated = False
        self.verb = ""
        self.old = ""
        self.new = ""
        self.count = 1


def rewriter(call: Call, scripts: list[str]) -> Callable[[str], str] | None:
    """A function from the old text to the new, or None for a script that is not followed.

    The function gives the text back unchanged if an expression is faulty or takes too long.
    """
    perl = call.program == "perl"
    if call.has("--quiet", "--file") or (perl and not call.has("-p")):
        return None
    if not 0 < sum(map(len, scripts)) < _MAX_SCRIPT or any(
        isinstance(script, Unknown) for script in scripts
    ):
        return None
    try:
        edits = _Script("\n".join(scripts), perl, call.has("--regexp-extended")).edits()
    except (ValueError, IndexError):
        return None
    whole = call.has("--null-data", "-0")

    def rewrite(text: str) -> str:
        try:
            return _apply(edits, text, whole, perl)
        except (TimeoutError, ValueError):
            return text

    return rewrite


class _Script:
    def __init__(self, text: str, perl: bool, extended: bool) -> None:
        self.text = text
        self.perl = perl
        self.extended = extended

    def edits(self) -> list[_Edit]:
        edits = []
        while text := self.text.lstrip(" \t\n;"):
            self.text = text
            edits.append(self._edit())
        return edits

    def _take(self, letters: str) -> str:
        rest = self.text.lstrip(letters)
        taken, self.text = self.text[: len(self.text) - len(rest)], rest
        return taken

    def _delimited(self, mark: str) -> str:
        at = 0
        while self.text[at] != mark:
            at += 2 if self.text[at] == "\\" else 1
        taken, self.text = self.text[:at], self.text[at + 1 :]
        return taken

    def _edit(self) -> _Edit:
        edit = _Edit()
        while not self.perl and self.text[0] in "0123456789$/":
            if self.text[0] == "/":
                self.text = self.text[1:]
                edit.addresses.append(self._expression(self._delimited("/")))
            else:
                edit.addresses.append(-1 if self._take("$") else int(self._take("0123456789")))
            self._take(", ")
        edit.negated = bool(self._take("!"))
        edit.verb, self.text = self.text[0], self.text[1:]
        if edit.verb == "s":
            self._substitution(edit)
        elif self.perl or edit.verb not in "daic":
            raise ValueError(edit.verb)
        elif edit.verb != "d":
            text = self.text.lstrip(" ").removeprefix("\\").removeprefix("\n")
            line, _, self.text = text.replace("\\\n", "\\n").partition("\n")
            edit.new = line.replace("\\n", "\n").replace("\\t", "\t")
        return edit

    def _substitution(self, edit: _Edit) -> None:
        mark, self.text = self.text[0], self.text[1:]
        old, new = self._delimited(mark), self._delimited(mark)
        flags = self._take("giImsx" if self.perl else "giI")
        if not old or mark in "{([<" or self.text.lstrip(" ")[:1] not in ("", ";", "\n"):
            raise ValueError(flags)
        modes = "".join(sorted(set(flags.lower()) - {"g"}))
        if not self.perl and not self.extended and mark in "|+?":
            old = old.replace("\\" + mark, mark)
        edit.old = (f"(?{modes})" if modes else "") + self._expression(old)
        edit.new = self._replacement(new)
        edit.count = 0 if "g" in flags else 1

    def _expression(self, text: str) -> str:
        """The expression in Python's dialect."""
        done, at = [], 0
        while at < len(text):
            size = 2 if text[at] == "\\" else 1
            if text[at] == "[" and not self.perl:
                size = _bracket_end(text, at) - at
            piece = text[at : at + size]
            at += size
            if self.perl and piece == "\\Q":
                quoted = text[at:].partition("\\E")[0]
                at += len(quoted) + 2
                piece = "".join("\\" * (char in _SPECIAL) + char for char in quoted)
            elif piece in ("\\<", "\\>") and not self.perl:
                piece = "\\b"
            elif piece == "\\/":
                piece = "/"
            elif not (self.perl or self.extended) and piece[0] != "[" and piece[-1] in "+?(){}|":
                piece = piece[1] if size == 2 else "\\" + piece
            done.append(piece)
        return "".join(done)

    def _replacement(self, text: str) -> str:
        done, at = [], 0
        while at < len(text):
            char, following = text[at], text[at + 1 : at + 2]
            at += 1
            if char == "\\" or (self.perl and char == "$" and following):
                at += 1
                if following.isdigit() or (char, following) == ("$", "&"):
                    char = f"\\g<{following.replace('&', '0')}>"
                elif char == "$" or following in "ULulE":
                    raise ValueError(text)
                else:
                    char = {"n": "\n", "t": "\t", "\\": "\\\\"}.get(following, following)
            elif char == "&" and not self.perl:
                char = "\\g<0>"
            done.append(char)
        return "".join(done)


def _bracket_end(text: str, start: int) -> int:
    at = start + 2 + (text[start + 1] == "^")
    if text[at - 1 : at + 1] == "[:":
        at -= 1
    while text[at] != "]":
        at = text.index(":]", at) + 2 if text.startswith("[:", at) else at + 1
    return at + 1


def _apply(edits: list[_Edit], text: str, whole: bool, perl: bool) -> str:
    deadline = time.monotonic() + _SECONDS
    lines = [text] if whole else [line + "\n" for line in text.split("\n")]
    if not whole:
        lines[-1:] = [lines[-1][:-1]] if lines[-1] != "\n" else []
    open_ranges: set[int] = set()
    done = []
    for number, full in enumerate(lines, 1):
        if time.monotonic() > deadline:
            raise TimeoutError
        line = full if whole or perl else full.removesuffix("\n")
        end, after = full[len(line) :], ""
        for index, edit in enumerate(edits):
            hits = [
                _search(address, line)
                if isinstance(address, str)
                else number >= (len(lines) if address < 0 else address)
                if position
                else number == (len(lines) if address < 0 else address)
                for position, address in enumerate(edit.addresses)
            ]
            inside = index in open_ranges
            if len(hits) == 2 and (inside or hits[0]):
                closes = hits[1] and (inside or isinstance(edit.addresses[1], int))
                (open_ranges.discard if closes else open_ranges.add)(index)
            if (inside or not hits or hits[0]) == edit.negated:
                continue
            if edit.verb == "s":
                line = _replace(edit, line)
            elif edit.verb == "a":
                after, end = after + edit.new + "\n", "\n"
            elif edit.verb == "i":
                done.append(edit.new + "\n")
            else:
                line, end = ("", "") if edit.verb == "d" or inside else (edit.new, "\n")
                break
        done.append(line + end + after)
    return "".join(done)


def _search(expression: str, line: str) -> bool:
    if _SPECIAL.isdisjoint(expression):
        return expression in line
    import regex

    try:
        return regex.search(expression, line, timeout=_SECONDS) is not None
    except regex.error as error:
        raise ValueError(expression) from error


def _replace(edit: _Edit, line: str) -> str:
    # Importing `regex` costs more than all the rest of the hook, and plain words do without it.
    if _SPECIAL.isdisjoint(edit.old) and "\\" not in edit.new:
        return line.replace(edit.old, edit.new, edit.count or -1)
    import regex

    try:
        return regex.sub(edit.old, edit.new, line, count=edit.count, timeout=_SECONDS)
    except (regex.error, IndexError) as error:
        raise ValueError(edit.old) from error
