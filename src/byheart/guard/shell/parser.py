"""Parses bash into a syntax tree, by recursive descent.

tree-sitter-bash is not used: importing it costs as much as starting Python, and it misreads
everyday lines without a sign, as when a line that follows `a | b | c` becomes arguments of `c`.
The tests hold this parser to what bash itself does.
"""

from __future__ import annotations

from byheart.guard.shell.scanner import NAME_LETTERS, WORD_ENDS, Scanner
from byheart.guard.shell.syntax import (
    DECLARERS,
    Assignment,
    Branch,
    Command,
    Expansions,
    For,
    Function,
    Negated,
    Node,
    Pipeline,
    Redirect,
    Redirected,
    Series,
    Subshell,
    Text,
    TooLarge,
    Unparsed,
    Variable,
    While,
    Word,
    literal,
)

_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", "<", ">")
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
_OPENERS = frozenset({"{", "if", "for", "select", "while", "until", "case", "[[", "function"})
_KEYWORD_LOOKAHEAD = 10
_MAX_SUBSCRIPT_LENGTH = 80


def parse(line: str) -> Node:
    """Return the line's syntax tree. Raises `Unparsed`."""
    return _Parser(line).script()


class _Parser(Scanner):
    """Reads commands. A method named after a construct reads one and returns its node."""

    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self.heredocs: list[tuple[Redirect, str, bool]] = []
        """The heredocs whose bodies start after the next line break. Each has its redirection,
        its delimiter, and whether that was quoted."""

    def script(self, closer: str = "") -> Node:
        """Read commands up to `closer`, or to the end."""
        outer_heredocs = self.heredocs  # A line break inside `$(...)` does not start their bodies.
        self.heredocs = []
        body = self._series()
        self.heredocs = outer_heredocs + self.heredocs
        is_closed = self.take(closer) if closer else self.position >= len(self.text)
        if not is_closed:
            raise Unparsed
        return body

    def _skip(self, lines: bool = False) -> None:
        """Pass blanks and comments, and with `lines` also line breaks and heredoc bodies."""
        while char := self.peek():
            if char in " \t\r":
                self.position += 1
            elif char == "#":
                self.position = self._line_end()
            elif lines and char == "\n":
                self.position += 1
                while self.heredocs:
                    self._heredoc_body(*self.heredocs.pop(0))
            elif not self.take("\\\n"):
                return

    def _line_end(self) -> int:
        end = self.text.find("\n", self.position)
        return len(self.text) if end < 0 else end

    def _heredoc_body(self, redirect: Redirect, delimiter: str, quoted: bool) -> None:
        """Read the lines up to the delimiter, and make them the redirection's target."""
        lines = []
        while self.position < len(self.text):
            line_end = self._line_end()
            line = self.text[self.position : line_end]
            if redirect.operator == "<<-":
                line = line.lstrip("\t")
            if self.depth > 1 and line.startswith(delimiter + ")"):  # It closes `$(` as well.
                self.position = line_end - len(line) + len(delimiter)
                break
            self.position = min(line_end + 1, len(self.text))
            if line.removesuffix("\r") == delimiter:
                break
            lines.append(line + "\n")
        body = "".join(lines)
        try:
            redirect.target = [Text(body, True)] if quoted else self.nested(body).word("", True)
        except TooLarge:
            raise
        except Unparsed:
            # A stray backtick fails this one command in bash. The prose around it never runs.
            redirect.target = [Text(body, True)]

    def _keyword(self) -> str:
        """Return the word that starts here, without passing it, to compare with keywords."""
        ahead = self.peek(_KEYWORD_LOOKAHEAD)
        for index, char in enumerate(ahead):
            if char in WORD_ENDS:
                return ahead[:index]
        return ahead

    def _take_keyword(self, keyword: str) -> bool:
        """Pass the keyword if it is the next word, and return whether it was."""
        self._skip(lines=True)
        return self._keyword() == keyword and self.take(keyword)

    def _series_until(self, keyword: str) -> Node:
        """Read commands, and then the keyword that must follow them."""
        body = self._series()
        if not self._take_keyword(keyword):
            raise Unparsed
        return body

    def _required_word(self) -> Word:
        self._skip()
        start = self.position
        word = self.word()
        if self.position == start:
            raise Unparsed
        return word

    def _series(self) -> Node:
        """Read commands parted by `;`, `&` or line breaks, up to anything that closes them."""
        self.descend()
        items: list[Node] = []
        while True:
            self._skip(lines=True)
            if self.peek() in ("", ")", ";") or self._keyword() in _CLOSERS:
                break
            item = self._and_or()
            if self.take("&"):
                item = Subshell(item, in_background=True)
            elif self.peek(2) not in (";;", ";&"):
                self.take(";")
            items.append(item)
        self.depth -= 1
        return items[0] if len(items) == 1 else Series(items)

    def _and_or(self) -> Node:
        """Read pipelines joined by `&&` and `||`."""
        items = [self._pipeline()]
        while operator := self.take_any(("&&", "||")):
            self._skip(lines=True)
            items.append(Branch(self._pipeline(), operator))
        return items[0] if len(items) == 1 else Series(items)

    def _pipeline(self) -> Node:
        is_negated = self._keyword() == "!"
        stages = [self._command()]
        while self.peek(2) != "||" and (self.take("|&") or self.take("|")):
            self._skip(lines=True)
            stages.append(self._command())
        pipeline = stages[0] if len(stages) == 1 else Pipeline(stages)
        return Negated(pipeline) if is_negated else pipeline

    def _command(self) -> Node:
        self._skip_prefixes()
        body = self._compound_command()
        if body is None:
            return self._simple_command()
        redirects = []
        self._skip()
        while redirect := self._redirect():
            redirects.append(redirect)
            self._skip()
        return Redirected(body, redirects) if redirects else body

    def _skip_prefixes(self) -> None:
        """Pass `!`, and `time` before a compound. Before a plain command, `time` is a wrapper."""
        while (keyword := self._keyword()) in ("!", "time", "coproc"):
            start = self.position
            self.take(keyword)
            self._skip()
            if keyword == "time":
                self.take("-p ")
                if self.peek() != "(" and self._keyword() not in {*_OPENERS, "!"}:
                    self.position = start
                    return

    def _compound_command(self) -> Node | None:
        """Read a loop, a condition, a group or the like. Return None if none starts here."""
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
            return self._series_until("}")
        if keyword == "if":
            return self._if()
        if keyword in ("while", "until"):
            return While(self._series_until("do"), self._series_until("done"))
        if keyword == "case":
            return self._case()
        if keyword == "[[":
            return self._test()
        if keyword == "function":
            return self._function(literal(self._required_word()))
        return self._for()

    def _if(self) -> Node:
        items = [self._series_until("then"), Branch(self._series(), "then")]
        while self._take_keyword("elif"):
            items += [Branch(self._series_until("then")), Branch(self._series())]
        if self._take_keyword("else"):
            items.append(Branch(self._series()))
        if not self._take_keyword("fi"):
            raise Unparsed
        return Series(items)

    def _for(self) -> Node:
        self._skip()
        name = ""
        values: list[Word] = []
        if (inside := self.arithmetic()) is not None:
            values = [inside]
        else:
            name = literal(self._required_word())
            if self._take_keyword("in"):
                self._skip()
                while self.peek() not in ("", ";", "\n"):
                    values.append(self._required_word())
                    self._skip()
            else:
                values = [[Variable("$@", True, "@")]]
        self._skip()
        self.take(";")
        if self._take_keyword("do"):
            return For(name, values, self._series_until("done"))
        if self._take_keyword("{"):
            return For(name, values, self._series_until("}"))
        raise Unparsed

    def _case(self) -> Node:
        items: list[Node] = [Expansions([self._required_word()])]
        if not self._take_keyword("in"):
            raise Unparsed
        while not self._take_keyword("esac"):
            self.take("(")
            while True:
                items.append(Expansions([self._required_word()]))
                self._skip()
                if self.take(")"):
                    break
                if not self.take("|"):
                    raise Unparsed
            items.append(Branch(self._series()))
            self.take_any((";;&", ";;", ";&"))
        return Series(items)

    def _test(self) -> Node:
        """Read the rest of `[[ ... ]]`."""
        words = []
        while not self._take_keyword("]]"):
            if self.peek() and self.peek() in "()<>&|":
                self.position += 1
            else:
                words.append(self._required_word())
        return Expansions(words)

    def _function(self, name: str) -> Node:
        """Read the definition of a function, from just after its name."""
        self._skip()
        start = self.position
        if self.take("("):
            self._skip()
            if not self.take(")"):
                self.position = start
        self._skip(lines=True)
        if not name or (self.peek() != "(" and self._keyword() not in _OPENERS):
            raise Unparsed
        self.descend()
        body = self._command()
        self.depth -= 1
        return Function(name, body)

    def _simple_command(self) -> Node:
        command = Command()
        start = self.position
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
        if self.position == start:
            raise Unparsed
        return command

    @staticmethod
    def _may_assign(command: Command) -> bool:
        """Return whether `name=value` would be an assignment at this point in the command."""
        return not command.words or literal(command.words[0]) in DECLARERS

    def _assignment(self) -> Assignment | None:
        """Read an assignment. Return None, and pass nothing, if none starts here."""
        start = self.position
        while self.peek() in NAME_LETTERS:
            self.position += 1
        name = self.text[start : self.position]
        if name and self.peek() == "[":  # `name[key]=value` is read as `name=value`.
            self.position += self.peek(_MAX_SUBSCRIPT_LENGTH).find("]=") + 1
        append = self.take("+")
        if not name or name[0].isdigit() or not self.take("="):
            self.position = start
            return None
        if not self.take("("):
            return Assignment(name, [self.word()], array=False, append=append)
        values = []
        self._skip(lines=True)
        while not self.take(")"):
            values.append(self._required_word())
            self._skip(lines=True)
        return Assignment(name, values, array=True, append=append)

    def _redirect(self) -> Redirect | None:
        """Read a redirection. Return None, and pass nothing, if none starts here."""
        start = self.position
        while self.peek().isdigit():
            self.position += 1
        descriptor = self.text[start : self.position]
        operator = ""
        if self.peek() in ("<", ">", "&") and self.peek(2) not in ("<(", ">("):
            operator = self.take_any(_REDIRECTS)
        if not operator or (descriptor and operator[0] == "&"):
            self.position = start
            return None
        redirect = Redirect(descriptor, operator, self._required_word())
        if operator in ("<<", "<<-"):
            self._expect_heredoc(redirect)
        return redirect

    def _expect_heredoc(self, redirect: Redirect) -> None:
        """Take the redirection's target as a delimiter. The body will become its target."""
        parts = redirect.target
        redirect.target = []
        delimiter = "".join(part.text if isinstance(part, Text) else part.source for part in parts)
        self.heredocs.append((redirect, delimiter, any(part.quoted for part in parts)))
