"""The syntax tree of a shell line."""

from __future__ import annotations


class Unparsed(Exception):
    """The line is not bash, or is too large or too deeply nested to follow."""


class Text:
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


class Redirect:
    """A redirection. The `target` of a heredoc is its body."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Assignment:
    def __init__(self, name: str, values: list[Word], array: bool, append: bool) -> None:
        self.name = name
        self.values = values
        self.array = array
        self.append = append


class Node:
    """Anything that can run."""


class Command(Node):
    def __init__(self) -> None:
        self.assignments: list[Assignment] = []
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []


class Series(Node):
    def __init__(self, items: list[Node]) -> None:
        self.items = items


class Pipeline(Node):
    def __init__(self, stages: list[Node]) -> None:
        self.stages = stages


class Branch(Node):
    """Something that runs or not, depending on what came before."""

    def __init__(self, body: Node) -> None:
        self.body = body


class Subshell(Node):
    def __init__(self, body: Node) -> None:
        self.body = body


class Redirected(Node):
    def __init__(self, body: Node, redirects: list[Redirect]) -> None:
        self.body = body
        self.redirects = redirects


class For(Node):
    def __init__(self, name: str, values: list[Word], body: Node) -> None:
        self.name = name
        self.values = values
        self.body = body


class While(Node):
    def __init__(self, condition: Node, body: Node) -> None:
        self.condition = condition
        self.body = body


class Function(Node):
    def __init__(self, name: str, body: Node) -> None:
        self.name = name
        self.body = body


class Expansions(Node):
    """Words that are expanded and not run, as in `[[ ... ]]`."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words


def literal(word: Word) -> str:
    """The word's text if it is one unquoted piece, which is how keywords are told apart."""
    if len(word) == 1 and isinstance(word[0], Text) and not word[0].quoted:
        return word[0].text
    return ""
