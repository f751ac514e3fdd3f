"""Parse Markdown into a tree of blocks, each of which keeps its source text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Kind = Literal["heading", "paragraph", "code", "table", "list", "item", "comment"]

MINOR_HEADING = 7
"""The level of a line that serves as a heading without being marked as one."""

_MAX_DEPTH = 6
_PARSER = MarkdownIt("commonmark").enable("table").disable(["reference", "inline"])
_TAG = re.compile(r"\s*<(?P<slash>/?)(?P<name>[^\W\d][\w-]*(?: [^<>]*[^<>/])?)>\s*")
_SUMMARY = re.compile(r"\s*(?:<details[^<>]*>)?<summary>(?:<\w+>)*([^<>]+)(?:</\w+>)+\s*")
_TAGGED_ITEM = re.compile(r"\s*<(rule|li|item|instruction)>(.+)</\1>\s*")
_ALERT = re.compile(r"\A\[!(\w+)\]\s+|\A\[[ xX]\] +")
_CAPITALS = re.compile(r"[A-Z]{3,20}(?: [A-Z]{2,20})?")
_BULLET = re.compile(r"^(\s*)[•●▪◦‣・] *")
_BOLD = re.compile(r"(\*\*|__)([^*\n]{1,80}?[^*.!。\n])\1:?")
_CODE_OR_COMMENT = re.compile(r"(?<!`)(`++).+?(?<!`)\1(?!`)|<!--.*?-->", re.DOTALL)
_CODE_LINE = re.compile(r"""[{}\[(]\s*$|[)\]}"'];\s*$|^\s*[}\])]|["'],\s*$|[│├└┌]""")


@dataclass(frozen=True)
class Block:
    """A heading, paragraph, list or other block of a page. A table's children are its rows."""

    kind: Kind
    text: str
    """What it says, without the marks that make it this kind of block."""
    source: str
    line: int
    level: int = 0
    ordered: bool = False
    children: tuple[Block, ...] = ()


def outline(text: str) -> list[Block]:
    """Return the top-level blocks of a page."""
    lines = _separate_lines(_with_examples_fenced(textwrap.dedent(text).split("\n")))
    root = SyntaxTreeNode(_PARSER.parse("\n".join(lines)))
    return list(_blocks(root, lines, 0))


def prose(text: str) -> str:
    """Return the text without its code and comments."""
    tokens = _PARSER.parse(textwrap.dedent(text))
    parts = (token.content for token in tokens if token.type in ("inline", "html_block"))
    return "\n".join(_CODE_OR_COMMENT.sub(" ", part) for part in parts)


def _with_examples_fenced(lines: list[str]) -> list[str]:
    """Put a code fence around what is in `<example>` tags, and around YAML in any tags.

    An example often shows what not to do, so no rule may be taken from it.
    """
    if not any(map(_TAG.fullmatch, lines)):
        return lines
    code_lines: set[int] = set()
    for token in _PARSER.parse("\n".join(lines)):
        if token.type in ("fence", "code_block") and token.map:
            code_lines.update(range(*token.map))
    start = 0
    closing_tag: str | None = None
    for index, line in enumerate(lines):
        tag = None if index in code_lines else _TAG.fullmatch(line)
        if tag and not tag["slash"]:
            name = tag["name"].split()[0]
            if name.endswith("example") or _line_after(lines, index).startswith("name: "):
                start = index
                closing_tag = f"</{name}>"
        elif line.strip() == closing_tag:
            example = fenced("\n".join(lines[start : index + 1]))
            lines[start : index + 1] = [""] * (index - start) + [example]
            closing_tag = None
    return "\n".join(lines).split("\n")


def _line_after(lines: list[str], index: int) -> str:
    return lines[index + 1] if index + 1 < len(lines) else ""


def _separate_lines(lines: list[str]) -> list[str]:
    """Rewrite lines that Markdown would run together, though their author meant them apart.

    These are odd bullets, tags on a line of their own, and headings that are not marked as such.
    """
    for token in _PARSER.parse("\n".join(lines)):
        is_html = token.type == "html_block" and not token.content.lstrip().startswith("<!--")
        if not token.map or not (is_html or token.type == "inline"):
            continue
        start, end = token.map
        for index in range(start, end):
            line = lines[index] = _BULLET.sub(r"\1- ", lines[index])
            opens_paragraph = token.level == 1 and index == start and index + 1 < end
            if _TAG.fullmatch(line):
                lines[index] = f"\n{line.strip()}\n"
            elif (item := _TAGGED_ITEM.fullmatch(line)) and "</" not in item[2]:
                lines[index] = f"- {item[2]}"
            elif summary := _SUMMARY.fullmatch(line):
                lines[index] = f"\n**{summary[1].strip()}**\n"
            elif opens_paragraph and _CAPITALS.fullmatch(line):
                lines[index] = f"\n**{line}**\n"
            elif index > start and _is_list_title(line, _line_after(lines, index)):
                is_nested = token.level > 1
                if is_nested or lines[index - 1].rstrip().endswith("."):
                    lines[index] = f"\n{line}"
    return "\n".join(lines).split("\n")


def _is_list_title(line: str, next_line: str) -> bool:
    """Return whether a line is short, is not a sentence, and stands above a list item."""
    if not (re.match(r"\s*(?:[-*+]|\d+[.)]) ", next_line) and re.match(r"\*\*|[A-Z]", line)):
        return False
    return len(line) < 60 and not line.rstrip().endswith(".")


def _blocks(parent: SyntaxTreeNode, lines: list[str], depth: int) -> Iterator[Block]:
    """Yield a block for each child of a parsed node. What is nested too deeply counts as code."""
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
            yield Block("table", "", source, line, children=tuple(_table_rows(node, line)))
        elif node.type == "html_block":
            yield _html_block(node.content.strip(), line, depth)
        elif node.type != "hr":
            yield _text_block(node, line, depth)


def _table_rows(table: SyntaxTreeNode, line: int) -> Iterator[Block]:
    """Yield each row of a table as a paragraph, in the form "column: cell; column: cell"."""
    columns, *rows = (
        [cell.children[0].content for cell in row.children]
        for part in table.children
        for row in part.children
    )
    for row in rows:
        cells = (
            f"{name}: {cell}".lstrip(": ") for name, cell in zip(columns, row, strict=True) if cell
        )
        yield Block("paragraph", "; ".join(cells), "", line)


def _tag_heading(content: str, line: int, depth: int) -> Block | None:
    """Return a heading for a lone top-level tag such as `<testing>`, or None for other content.

    A closing tag, or one that is only HTML layout, gives an empty heading, which ends a section.
    """
    tag = None if depth else _TAG.fullmatch(content)
    if not tag:
        return None
    is_nameless = tag["slash"] or tag["name"] in ("details", "details open", "ul", "ol")
    return Block("heading", "" if is_nameless else tag["name"], content, line, MINOR_HEADING)


def _html_block(content: str, line: int, depth: int) -> Block:
    """Classify a block of HTML as a heading, a comment, code or a paragraph."""
    if heading := _tag_heading(content, line, depth):
        return heading
    if content.startswith("<!--") and content.endswith("-->"):
        return Block("comment", content, content, line)
    kind: Kind = "code" if content.endswith(">") else "paragraph"
    return Block(kind, content, content, line)


def _text_block(node: SyntaxTreeNode, line: int, depth: int) -> Block:
    """Classify a parsed heading or paragraph by how its author meant it."""
    text = node.children[0].content
    if heading := _tag_heading(text, line, depth):
        return heading
    text = _ALERT.sub(lambda mark: f"{mark[1].capitalize()}: " if mark[1] else "", text)
    lines = text.split("\n")
    if not depth:
        # Dashes under a sentence are a divider.
        is_underlined_prose = node.markup in ("-", "=") and (len(lines) > 1 or text.endswith("."))
        if node.type == "heading" and not is_underlined_prose:
            level = int(node.tag[1])
            return Block("heading", text, f"{'#' * level} {text}", line, level)
        bold = _BOLD.fullmatch(text)
        if bold and not text.rstrip("*_").endswith(":"):
            return Block("heading", bold[2], text, line, MINOR_HEADING)
    if len(lines) > 1 and _is_mostly_code(lines):
        return Block("code", text, text, line)
    return Block("paragraph", text, text, line)


def _is_mostly_code(lines: list[str]) -> bool:
    return 2 * sum(1 for line in lines if _CODE_LINE.search(line)) > len(lines)


def fenced(code: str, language: str = "") -> str:
    """Return code inside a fence that is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
