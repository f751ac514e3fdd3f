"""Markdown as a tree of blocks, each of which keeps its source."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Kind = Literal["heading", "paragraph", "code", "table", "list", "item", "comment"]

MINOR = 7
"""The level of a line that serves as a heading without being marked as one."""

_MAX_DEPTH = 6
_PARSER = MarkdownIt("commonmark").enable("table").disable(["reference", "inline"])
_TAG = re.compile(r"\s*<(/?)([^\W\d][\w-]*(?: [^<>]*[^<>/])?)>\s*")
_SUMMARY = re.compile(r"\s*(?:<details[^<>]*>)?<summary>(?:<\w+>)*([^<>]+)(?:</\w+>)+\s*")
_ENTRY = re.compile(r"\s*<(rule|li|item|instruction)>(.+)</\1>\s*")
_ALERT = re.compile(r"\A\[!(\w+)\]\s+|\A\[[ xX]\] +")
_SHOUTED = re.compile(r"[A-Z]{3,20}(?: [A-Z]{2,20})?")
_BULLET = re.compile(r"^(\s*)[•●▪◦‣・] *")
_BOLD = re.compile(r"(\*\*|__)([^*\n]{1,80}?[^*.!。\n])\1:?")
_CODE_LINE = re.compile(r"""[{}\[(]\s*$|[)\]}"'];\s*$|^\s*[}\])]|["'],\s*$|[│├└┌]""")


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: str
    """What it says, without the marks that make it this kind of block."""
    source: str
    line: int
    level: int = 0
    ordered: bool = False
    children: tuple[Block, ...] = ()


def outline(text: str) -> list[Block]:
    lines = _loosen(_with_examples_fenced(textwrap.dedent(text).split("\n")))
    root = SyntaxTreeNode(_PARSER.parse("\n".join(lines)))
    return list(_blocks(root, lines, 0))


def prose(text: str) -> str:
    """The text without its code and comments."""
    parts = (t.content for t in _PARSER.parse(text) if t.type == "inline")
    return re.sub(r"(`+)(?:(?!\1).)+\1|<!--.*?-->", " ", "\n".join(parts), flags=re.DOTALL)


def _with_examples_fenced(lines: list[str]) -> list[str]:
    """Tags around an example, which is often a wrong one, or around YAML, hold no orders."""
    if not any(map(_TAG.fullmatch, lines)):
        return lines
    tokens = _PARSER.parse("\n".join(lines))
    code = {at for t in tokens if t.type in ("fence", "code_block") for at in range(*t.map or (0,))}
    opened: tuple[int, str] | None = None
    for at, line in enumerate(lines):
        tag = None if at in code else _TAG.fullmatch(line)
        if tag and not tag[1]:
            name = tag[2].split()[0]
            if name.endswith("example") or "".join(lines[at + 1 : at + 2]).startswith("name: "):
                opened = at, f"</{name}>"
        elif opened and line.strip() == opened[1]:
            whole = fenced("\n".join(lines[opened[0] : at + 1]))
            lines[opened[0] : at + 1] = [""] * (at - opened[0]) + [whole]
            opened = None
    return "\n".join(lines).split("\n")


def _loosen(lines: list[str]) -> list[str]:
    """Part lines that Markdown would run together against their author's meaning."""
    for token in _PARSER.parse("\n".join(lines)):
        markup = token.type == "html_block" and not token.content.lstrip().startswith("<!--")
        if not token.map or not (markup or token.type == "inline"):
            continue
        for at in range(*token.map):
            line = lines[at] = _BULLET.sub(r"\1- ", lines[at])
            listed_next = re.match(r"\s*(?:[-*+]|\d+[.)]) ", "".join(lines[at + 1 : at + 2]))
            heads = token.level == 1 and at + 1 < token.map[1] and _SHOUTED.fullmatch(line)
            if _TAG.fullmatch(line):
                lines[at] = f"\n{line.strip()}\n"
            elif (tag := _ENTRY.fullmatch(line)) and "</" not in tag[2]:
                lines[at] = f"- {tag[2]}"
            elif (tag := _SUMMARY.fullmatch(line)) or (heads and at == token.map[0]):
                lines[at] = f"\n**{tag[1].strip() if tag else line}**\n"
            elif at > token.map[0] and listed_next and re.match(r"\*\*|[A-Z]", line):
                titles = len(line) < 60 and not line.rstrip().endswith(".")
                if titles and (token.level > 1 or lines[at - 1].rstrip().endswith(".")):
                    lines[at] = f"\n{line}"
    return "\n".join(lines).split("\n")


def _blocks(parent: SyntaxTreeNode, lines: list[str], depth: int) -> Iterator[Block]:
    for node in parent.children:
        start, end = node.map or (0, 0)
        source = textwrap.dedent("\n".join(lines[start:end])).strip("\n").rstrip()
        line = start + 1
        if depth > _MAX_DEPTH:
            yield Block("code", source, source, line)
        elif node.type in ("bullet_list", "ordered_list"):
            items = tuple(_blocks(node, lines, depth))
            yield Block("list", "", source, line, ordered=node.tag == "ol", children=items)
        elif node.type == "list_item":
            yield Block("item", "", source, line, children=tuple(_blocks(node, lines, depth + 1)))
        elif node.type == "blockquote":
            yield from _blocks(node, lines, depth + 1)
        elif node.type == "fence":
            info, content = node.info, node.content.removesuffix("\n")
            yield Block("code", content, f"{node.markup}{info}\n{content}\n{node.markup}", line)
        elif node.type == "code_block":
            yield Block("code", node.content.rstrip(), fenced(node.content.rstrip()), line)
        elif node.type == "table":
            yield Block("table", "", source, line, children=tuple(_rows(node, line)))
        elif node.type == "html_block":
            yield _markup(node.content.strip(), line, depth)
        elif node.type != "hr":
            yield _words(node, line, depth)


def _rows(table: SyntaxTreeNode, line: int) -> Iterator[Block]:
    head, *rows = (
        [cell.children[0].content for cell in row.children]
        for part in table.children
        for row in part.children
    )
    for row in rows:
        cells = (
            f"{name}: {cell}".lstrip(": ") for name, cell in zip(head, row, strict=True) if cell
        )
        yield Block("paragraph", "; ".join(cells), "", line)


def _tag(content: str, line: int, depth: int) -> Block | None:
    """Some authors open a section with a tag, and close it with another."""
    tag = None if depth else _TAG.fullmatch(content)
    if not tag:
        return None
    name = "" if tag[1] or tag[2] in ("details", "details open", "ul", "ol") else tag[2]
    return Block("heading", name, content, line, MINOR)


def _markup(content: str, line: int, depth: int) -> Block:
    if tag := _tag(content, line, depth):
        return tag
    if content.startswith("<!--") and content.endswith("-->"):
        return Block("comment", content, content, line)
    kind: Kind = "code" if content.endswith(">") else "paragraph"
    return Block(kind, content, content, line)


def _words(node: SyntaxTreeNode, line: int, depth: int) -> Block:
    text = node.children[0].content
    if tag := _tag(text, line, depth):
        return tag
    text = _ALERT.sub(lambda mark: f"{mark[1].capitalize()}: " if mark[1] else "", text)
    lines = text.split("\n")
    # Dashes under a sentence are a divider.
    underlined_prose = node.markup in ("-", "=") and (len(lines) > 1 or text.endswith("."))
    if node.type == "heading" and not underlined_prose and not depth:
        return Block("heading", text, f"{'#' * int(node.tag[1])} {text}", line, int(node.tag[1]))
    if not depth and (bold := _BOLD.fullmatch(text)) and not text.rstrip("*_").endswith(":"):
        return Block("heading", bold[2], text, line, MINOR)
    if len(lines) > 1 and 2 * sum(bool(_CODE_LINE.search(each)) for each in lines) > len(lines):
        return Block("code", text, text, line)
    return Block("paragraph", text, text, line)


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
