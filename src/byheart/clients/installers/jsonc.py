"""Edits to JSON with comments that leave every other byte alone.

`remove` undoes `add` exactly, except that a container which held only white space comes back
holding none; `fill` puts that back.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Route = tuple[str | int, ...]
"""The keys and indexes that member_start from the root to a value."""

_SPACE = " \t\r\n"
_TOKEN = re.compile(
    r"""[ \t\r\n]*(?:
        (?P<comment>//[^\r\n]*|/\*.*?\*/)
        | (?P<token>"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+|.|\Z)
    )""",
    re.DOTALL | re.VERBOSE,
)


@dataclass
class Node:
    """A value, and where it stands in the text."""

    value: Any
    start: int
    end: int
    member_start: int
    """Where the member starts: at its key, if it has one."""
    comment: str
    """The comment just before the member, if there is one."""
    comma: int | None = None
    """Where the comma after the member is, if there is one."""
    children: dict[str | int, Node] = field(default_factory=dict)


class _Parser:
    """Reads a text one token at a time. `token` is the current one, and `at` is where it starts."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = self._scan()
        self.advance()

    def _scan(self) -> Iterator[tuple[str, int, str]]:
        """Yield each token, where it starts, and the comment just before it."""
        comment = ""
        for match in _TOKEN.finditer(self.text):
            if match["comment"] is None:
                yield match["token"], match.start("token"), comment
            comment = match["comment"] or ""

    def advance(self) -> None:
        self.token, self.at, self.comment = next(self.tokens, ("", len(self.text), ""))

    def error(self, problem: str) -> ValueError:
        line = self.text.count("\n", 0, self.at) + 1
        return ValueError(f"{problem} on line {line}")

    def value(self) -> Node:
        node = Node(None, self.at, self.at, self.at, self.comment)
        if self.token in ("{", "["):
            self.members(node)
        else:
            try:
                node.value = json.loads(self.token)
            except ValueError:
                raise self.error("expected a value") from None
        node.end = self.at + len(self.token)
        self.advance()
        return node

    def members(self, node: Node) -> None:
        closer = "}" if self.token == "{" else "]"
        self.advance()
        while self.token != closer:
            member_start = self.at
            comment = self.comment
            key = self.key() if closer == "}" else len(node.children)
            child = self.value()
            child.member_start = member_start
            child.comment = comment
            # As in the clients, the last of a repeated key counts.
            node.children.pop(key, None)
            node.children[key] = child
            if self.token == ",":
                child.comma = self.at
                self.advance()
            elif self.token != closer:
                raise self.error(f"expected a comma or {closer}")
        values = {key: child.value for key, child in node.children.items()}
        node.value = values if closer == "}" else list(values.values())

    def key(self) -> str:
        if not self.token.startswith('"'):
            raise self.error("expected a quoted key")
        key: str = self.value().value
        if self.token != ":":
            raise self.error("expected a colon")
        self.advance()
        return key


def is_blank(text: str) -> bool:
    """Return whether the text holds nothing but white space and comments."""
    return not _Parser(text).token


@functools.lru_cache(maxsize=1)
def parse(text: str) -> Node:
    """Return the root of the text. ValueError says what is wrong and on which line."""
    parser = _Parser(text)
    try:
        root = parser.value()
    except RecursionError:
        raise parser.error("nested too deeply") from None
    if parser.token:
        raise parser.error("expected the end of the file")
    return root


def find(text: str, route: Route) -> Node | None:
    """Return the node at a route, or None."""
    node = parse(text)
    for step in route:
        if step not in node.children:
            return None
        node = node.children[step]
    return node


def _require(text: str, route: Route) -> Node:
    node = find(text, route)
    if node is None:
        raise KeyError(route)
    return node


def padding(text: str, route: Route) -> str | None:
    """Return the white space in an empty container; None if it holds anything, even a comment."""
    node = find(text, route)
    if node is None or not isinstance(node.value, dict | list):
        return None
    inside = text[node.start + 1 : node.end - 1]
    return None if inside.strip(_SPACE) else inside


def fill(text: str, route: Route, inside: str) -> str:
    """Replace all that is between a container's brackets."""
    node = _require(text, route)
    return text[: node.start + 1] + inside + text[node.end - 1 :]


def newline(text: str) -> str:
    """Return the line ending that the text uses."""
    return "\r\n" if "\r\n" in text else "\n"


def _line_before(text: str, at: int) -> str:
    return text[text.rfind("\n", 0, at) + 1 : at]


def _indent(text: str, at: int) -> str:
    line = _line_before(text, at)
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_unit(text: str) -> str:
    """Return one level of the indentation that the text uses."""
    match = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return match[1] if match else "  "


def _render(text: str, value: object, indent: str) -> str:
    """Return a value as JSON in the text's own layout, to stand at `indent`."""
    rendered = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)
    return rendered.replace("\n", newline(text) + indent)


def add(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Put a value last in the list at `route`, or under `key` in the object there."""
    parent = _require(text, route)
    last = next(reversed(parent.children.values()), None)
    outer = _indent(text, parent.start)
    indent = outer + _indent_unit(text)
    if last and not _line_before(text, last.member_start).strip():
        indent = _indent(text, last.member_start)
    label = "" if key is None else f"{json.dumps(key)}: "
    member = newline(text) + indent + label + _render(text, value, indent)
    if padding(text, route) is not None:
        return fill(text, route, member + newline(text) + outer)
    at = _end_of_contents(text, last.end if last else parent.start + 1, parent.end - 1)
    if last is None:
        return text[:at] + member + text[at:]
    if last.comma is not None:
        return f"{text[:at]}{member},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"


def _end_of_contents(text: str, start: int, closer: int) -> int:
    """Return the end of the last comma or comment in a span that holds no values."""
    tokens = _TOKEN.finditer(text, start, closer)
    return max((m.end() for m in tokens if m["comment"] or m["token"]), default=start)


def replace(text: str, route: Route, value: object) -> str:
    """Replace the value at a route. An equal value keeps its spelling."""
    node = _require(text, route)
    if node.value == value:
        return text
    return (
        text[: node.start]
        + _render(text, value, _indent(text, node.member_start))
        + text[node.end :]
    )


def remove(text: str, route: Route) -> str:
    """Take out a member with its comma and the white space before it."""
    siblings = _require(text, route[:-1]).children
    node = siblings[route[-1]]
    head, tail = text[: node.member_start], text[node.end :]
    if node.comma is not None:
        tail = text[node.end : node.comma] + text[node.comma + 1 :]
    if node.comment.startswith("//"):
        # The comment keeps its trailing spaces, and must not swallow what followed the member.
        if tail.startswith(("\n", "\r\n")):
            head = head[: head.rindex(node.comment) + len(node.comment)]
    else:
        head = head.rstrip(_SPACE)
    if node.comma is None and len(siblings) > 1:
        comma = max(sibling.comma or 0 for sibling in siblings.values())
        head = head[:comma] + head[comma + 1 :]
    text = head + tail
    return text if padding(text, route[:-1]) is None else fill(text, route[:-1], "")
