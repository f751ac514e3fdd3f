"""Parses bash.

tree-sitter-bash is not used: importing it costs as much as starting Python, and it misreads
everyday lines without a sign, as when a line that follows `a | b | c` becomes arguments of `c`.
The tests hold this parser to what bash itself does.
"""

from __future__ import annotations

from byheart.guard.shell.scanner import NAME_LETTERS, WORD_ENDS, Scanner
from byheart.guard.shell.syntax import (
    Assignment,
    Branch,
    Command,
    Expansions,
    For,
    Function,
    Node,
    Pipeline,
    Redirect,
    Redirected,
    Series,
    Subshell,
    Text,
    Unparsed,
    Variable,
    While,
    Word,
    literal,
)

_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", "<", ">")
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
_OPENERS = frozenset({"{", "if", "for", "select", "while", "until", "case", "[[", "function"})
_DECLARERS = frozenset({"export", "local", "declare", "typeset", "readonly"})


def parse(line: str) -> Node:
    """The line's syntax tree. Raises `Unparsed`."""
    return _Parser(line).script()


class _Parser(Scanner):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self.heredocs: list[tuple[Redirect, str, bool]] = []
        """Heredocs whose body starts after the next line break: each with its end and quoting."""

    def script(self, closer: str = "") -> Node:
        waiting, self.heredocs = self.heredocs, []
        body = self._series()
        self.heredocs = waiting + self.heredocs
        if not (self.take(closer) if closer else self.at >= len(self.text)):
            raise Unparsed
        return body

    def _skip(self, lines: bool = False) -> None:
        """Pass blanks and comments, and with `lines` also line breaks and heredoc bodies."""
        while char := self.peek():
            if char in " \t\r":
                self.at += 1
            elif char == "#":
                self.at = self._line_end()
            elif lines and char == "\n":
                self.at += 1
                while self.heredocs:
                    self._heredoc_body(*self.heredocs.pop(0))
            elif not self.take("\\\n"):
                return

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def _heredoc_body(self, redirect: Redirect, end: str, quoted: bool) -> None:
        lines = []
        while self.at < len(self.text):
            stop = self._line_end()
            line = self.text[self.at : stop]
            if redirect.operator == "<<-":
                line = line.lstrip("\t")
            if self.depth > 1 and line.startswith(end + ")"):
                self.at = stop - len(line) + len(end)
                break
            self.at = min(stop + 1, len(self.text))
            if line.removesuffix("\r") == end:
                break
            lines.append(line + "\n")
        body = "".join(lines)
        try:
            redirect.target = [Text(body, True)] if quoted else self.nested(body).word("", True)
        except Unparsed:
            # A stray backtick fails this one command in bash. The prose around it never runs.
            redirect.target = [Text(body, True)]

    def _keyword(self) -> str:
        """The plain word that starts here, without passing it."""
        ahead = self.peek(10)
        for index, char in enumerate(ahead):
            if char in WORD_ENDS:
                return ahead[:index]
        return ahead

    def _accept(self, keyword: str) -> bool:
        self._skip(lines=True)
        return self._keyword() == keyword and self.take(keyword)

    def _until(self, keyword: str) -> Node:
        body = self._series()
        if not self._accept(keyword):
            raise Unparsed
        return body

    def _required_word(self) -> Word:
        self._skip()
        start = self.at
        word = self.word()
        if self.at == start:
            raise Unparsed
        return word

    def _series(self) -> Node:
        self.descend()
        items: list[Node] = []
        while True:
            self._skip(lines=True)
            if self.peek() in ("", ")", ";") or self._keyword() in _CLOSERS:
                break
            item = self._and_or()
            if self.take("&"):
                item = Subshell(item)
            elif self.peek(2) not in (";;", ";&"):
                self.take(";")
            items.append(item)
        self.depth -= 1
        return items[0] if len(items) == 1 else Series(items)

    def _and_or(self) -> Node:
        items = [self._pipeline()]
        while self.take("&&") or self.take("||"):
            self._skip(lines=True)
            items.append(Branch(self._pipeline()))
        return items[0] if len(items) == 1 else Series(items)

    def _pipeline(self) -> Node:
        stages = [self._command()]
        while self.peek(2) != "||" and (self.take("|&") or self.take("|")):
            self._skip(lines=True)
            stages.append(self._command())
        return stages[0] if len(stages) == 1 else Pipeline(stages)

    def _command(self) -> Node:
        self._skip_prefixes()
        body = self._compound()
        if body is None:
            return self._simple()
        redirects = []
        self._skip()
        while redirect := self._redirect():
            redirects.append(redirect)
            self._skip()
        return Redirected(body, redirects) if redirects else body

    def _skip_prefixes(self) -> None:
        """Pass `!`, and `time` before a compound. Before a plain command, `time` is a wrapper."""
        while (keyword := self._keyword()) in ("!", "time", "coproc"):
            start = self.at
            self.take(keyword)
            self._skip()
            if keyword == "time":
                self.take("-p ")
                if self.peek() != "(" and self._keyword() not in {*_OPENERS, "!"}:
                    self.at = start
                    return

    def _compound(self) -> Node | None:
        if (inside := self.arithmetic()) is not None:
            return Expansions([inside])
        if self.take("("):
            return Subshell(self.script(")"))
        keyword = self._keyword()
        if keyword in _CLOSERS:
            raise Unparsed
        if keyword not in _OPENERS:
            return None
        self.take(keyword)
        if keyword == "{":
            return self._until("}")
        if keyword == "if":
            return self._if()
        if keyword in ("while", "until"):
            return While(self._until("do"), self._until("done"))
        if keyword == "case":
            return self._case()
        if keyword == "[[":
            return self._test()
        if keyword == "function":
            return self._function(literal(self._required_word()))
        return self._for()

    def _if(self) -> Node:
        items = [self._until("then"), Branch(self._series())]
        while self._accept("elif"):
            items += [Branch(self._until("then")), Branch(self._series())]
        if self._accept("else"):
            items.append(Branch(self._series()))
        if not self._accept("fi"):
            raise Unparsed
        return Series(items)

    def _for(self) -> Node:
        self._skip()
        name, values = "", list[Word]()
        if (inside := self.arithmetic()) is not None:
            values = [inside]
        else:
            name = literal(self._required_word())
            if self._accept("in"):
                self._skip()
                while self.peek() not in ("", ";", "\n"):
                    values.append(self._required_word())
                    self._skip()
            else:
                values = [[Variable("$@", True, "@")]]
        self._skip()
        self.take(";")
        if self._accept("do"):
            return For(name, values, self._until("done"))
        if self._accept("{"):
            return For(name, values, self._until("}"))
        raise Unparsed

    def _case(self) -> Node:
        items: list[Node] = [Expansions([self._required_word()])]
        if not self._accept("in"):
            raise Unparsed
        while not self._accept("esac"):
            self.take("(")
            while True:
                items.append(Expansions([self._required_word()]))
                self._skip()
                if self.take(")"):
                    break
                if not self.take("|"):
                    raise Unparsed
            items.append(Branch(self._series()))
            _ = self.take(";;&") or self.take(";;") or self.take(";&")
        return Series(items)

    def _test(self) -> Node:
        words = []
        while not self._accept("]]"):
            if self.peek() and self.peek() in "()<>&|":
                self.at += 1
            else:
                words.append(self._required_word())
        return Expansions(words)

    def _function(self, name: str) -> Node:
        self._skip()
        start = self.at
        if self.take("("):
            self._skip()
            if not self.take(")"):
                self.at = start
        self._skip(lines=True)
        if not name or (self.peek() != "(" and self._keyword() not in _OPENERS):
            raise Unparsed
        self.descend()
        body = self._command()
        self.depth -= 1
        return Function(name, body)

    def _simple(self) -> Node:
        command, start = Command(), self.at
        while True:
            self._skip()
            if redirect := self._redirect():
                command.redirects.append(redirect)
            elif self.peek() == "(" and len(command.words) == 1:
                return self._function(literal(command.words[0]))
            elif self.peek() == "(":
                raise Unparsed
            elif self.peek() in ("", "\n", ";", "&", "|", ")"):
                break
            elif self._may_assign(command) and (assignment := self._assignment()):
                command.assignments.append(assignment)
            else:
                command.words.append(self._required_word())
        if self.at == start:
            raise Unparsed
        return command

    @staticmethod
    def _may_assign(command: Command) -> bool:
        return not command.words or literal(command.words[0]) in _DECLARERS

    def _assignment(self) -> Assignment | None:
        start = self.at
        while self.peek() in NAME_LETTERS:
            self.at += 1
        name = self.text[start : self.at]
        if name and self.peek() == "[" and (end := self.peek(80).find("]=")) > 0:
            self.at += end + 1
        append = self.take("+")
        if not name or name[0].isdigit() or not self.take("="):
            self.at = start
            return None
        if not self.take("("):
            return Assignment(name, [self.word()], False, append)
        values = []
        self._skip(lines=True)
        while not self.take(")"):
            values.append(self._required_word())
            self._skip(lines=True)
        return Assignment(name, values, True, append)

    def _redirect(self) -> Redirect | None:
        start = self.at
        while self.peek().isdigit():
            self.at += 1
        descriptor = self.text[start : self.at]
        operator = ""
        if self.peek() in ("<", ">", "&") and self.peek(2) not in ("<(", ">("):
            operator = next((each for each in _REDIRECTS if self.take(each)), "")
        if not operator or (descriptor and operator[0] == "&"):
            self.at = start
            return None
        redirect = Redirect(descriptor, operator, self._required_word())
        if operator in ("<<", "<<-"):
            parts, redirect.target = redirect.target, []
            end = "".join(part.text if isinstance(part, Text) else part.source for part in parts)
            self.heredocs.append((redirect, end, any(part.quoted for part in parts)))
        return redirect
