"""The syntax tree of a shell line: the parts of a word, and then the nodes that can run.

A part that has to be expanded keeps its `source` as written, which stands for it when its value is
not known.
"""

from __future__ import annotations

DECLARERS = frozenset({"export", "local", "declare", "typeset", "readonly"})
"""The builtins whose arguments are assignments."""


class Unparsed(Exception):
    """The line is not bash, or is too large or too deeply nested to follow."""


class TooLarge(Unparsed):
    """The line has too many parts, or is nested too deeply, to parse."""


class Text:
    """Characters that stand for themselves."""

    def __init__(self, text: str, quoted: bool) -> None:
        self.text = text
        self.quoted = quoted


class Variable:
    """`$name`, or `${name}` with an optional operator such as `:-` and the word after it."""

    def __init__(
        self, source: str, quoted: bool, name: str, operator: str = "", operand: Word | None = None
    ) -> None:
        self.source = source
        self.quoted = quoted
        self.name = name
        self.operator = operator
        self.operand = operand or []


class Substitution:
    """`$(body)`, the same in backticks, or `<(body)`, which stands for a file."""

    def __init__(self, source: str, quoted: bool, body: Node, as_file: bool = False) -> None:
        self.source = source
        self.quoted = quoted
        self.body = body
        self.as_file = as_file


class Arithmetic:
    """`$((...))`. Its value is never worked out, but it may hold substitutions."""

    def __init__(self, source: str, inside: Word) -> None:
        self.source = source
        self.quoted = True
        self.inside = inside


Word = list[Text | Variable | Substitution | Arithmetic]
"""The parts of one word, such as `a"$b"$(c)`."""


class Redirect:
    """A redirection. The `target` of a heredoc is its body."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        """The number before the operator, as in `2>`, or an empty string."""
        self.operator = operator
        self.target = target


class Assignment:
    """`name=value`, `name+=value` or `name=(values)`."""

    def __init__(self, name: str, values: list[Word], array: bool, append: bool) -> None:
        self.name = name
        self.values = values
        self.array = array
        self.append = append


class Node:
    """Anything that can run."""


class Command(Node):
    """A simple command: `A=1 program arguments > file`."""

    def __init__(self) -> None:
        self.assignments: list[Assignment] = []
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []


class Series(Node):
    """Commands that run one after another."""

    def __init__(self, items: list[Node]) -> None:
        self.items = items


class Pipeline(Node):
    """Commands joined by `|`."""

    def __init__(self, stages: list[Node]) -> None:
        self.stages = stages


class Branch(Node):
    """Something that may or may not run: an arm of `if` or `case`, or what follows `&&`."""

    def __init__(self, body: Node, opener: str = "") -> None:
        self.body = body
        self.opener = opener
        """`&&`, `||` or `then`, where the latest exit status decides whether it runs."""


class Negated(Node):
    """A pipeline whose exit status is turned round: `! body`."""

    def __init__(self, body: Node) -> None:
        self.body = body


class Subshell(Node):
    """Commands whose changes to the shell do not last: `(body)` or `body &`."""

    def __init__(self, body: Node, in_background: bool = False) -> None:
        self.body = body
        self.in_background = in_background


class Redirected(Node):
    """A compound command with redirections: `{ body; } > file`."""

    def __init__(self, body: Node, redirects: list[Redirect]) -> None:
        self.body = body
        self.redirects = redirects


class For(Node):
    """A `for` or `select` loop."""

    def __init__(self, name: str, values: list[Word], body: Node) -> None:
        self.name = name
        self.values = values
        self.body = body


class While(Node):
    """A `while` or `until` loop."""

    def __init__(self, condition: Node, body: Node) -> None:
        self.condition = condition
        self.body = body


class Function(Node):
    """The definition of a function."""

    def __init__(self, name: str, body: Node) -> None:
        self.name = name
        self.body = body


class Expansions(Node):
    """Words that are expanded and not run, as in `[[ ... ]]`."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words


def literal(word: Word) -> str:
    """Return the text of a word that is one unquoted part, as a keyword is, or an empty string."""
    return unquoted_text(word[0]) if len(word) == 1 else ""


def unquoted_text(part: Text | Variable | Substitution | Arithmetic) -> str:
    """Return the text of a part that is plain and unquoted, or an empty string."""
    return part.text if isinstance(part, Text) and not part.quoted else ""
