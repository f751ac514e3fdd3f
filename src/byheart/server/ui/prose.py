"""Someone's Markdown as HTML that runs nothing and fetches nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from byheart.server.ui.request import address

_OUTSIDE = re.compile("(?:https?://|mailto:)", re.IGNORECASE)
_NOTE = re.compile(r"(?:[^:?#]*/)?([^:?#/]+)\.(?:md|markdown)(?:#.*)?", re.IGNORECASE)
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,300})[^\[\]|\n]{0,300}(?:\|([^\[\]\n]{1,300}))?\]\]")
_UNSEEN = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]"
)
_LONGEST = 100_000
"""Past this a text is shown as it is, since parsing it would hold up the page."""

Env = dict[str, Any]


class _Renderer(RendererHTML):
    def link_open(self, tokens: Sequence[Token], idx: int, options: object, env: Env) -> str:
        return _anchor(str(tokens[idx].attrGet("href")), env)

    def image(self, tokens: Sequence[Token], idx: int, options: object, env: Any) -> str:
        """Fetching one would tell its host who reads the note, so it becomes a link."""
        label = escape(f"image: {tokens[idx].content}".removesuffix(": "))
        return f"{_anchor(str(tokens[idx].attrGet('src')), env)}[{label}]</a>"

    def wikilink(self, tokens: Sequence[Token], idx: int, options: object, env: Env) -> str:
        return f"{_item_anchor(tokens[idx].info, env)}{escape(tokens[idx].content)}</a>"

    def th_open(self, tokens: Sequence[Token], idx: int, options: object, env: Env) -> str:
        """The policy forbids the inline style that would align a cell."""
        side = str(tokens[idx].attrGet("style") or "").removeprefix("text-align:")
        return f'<{tokens[idx].tag} class="{side}">'

    td_open = th_open


def _anchor(target: str, env: Env) -> str:
    if _OUTSIDE.match(target):
        return f'<a href="{escape(target)}" rel="noopener noreferrer nofollow">'
    note = _NOTE.fullmatch(target)
    return _item_anchor(unquote(note[1]), env) if note else "<a>"


def _item_anchor(name: str, env: Env) -> str:
    place = address(f"/items/{name.strip().rpartition('/')[2]}")
    return f'<a href="{escape(env["prefix"] + place)}">'


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("wikilink", "", 0)
        token.info, token.content = found[1], found[2] or found[1]
    state.pos = found.end()
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False}, renderer_cls=_Renderer)
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    return parser


@cache
def _line_parser() -> MarkdownIt:
    return MarkdownIt("zero").enable("backticks")


def visible(text: str) -> str:
    """An agent reads characters that a browser hides or reorders, so they are spelled out."""
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def markdown(text: str, prefix: str) -> Markup:
    text = visible(text)
    if len(text) > _LONGEST:
        return Markup("<pre>{}</pre>").format(text)
    return Markup(_parser().render(text, {"prefix": prefix}))


def sentence(text: str) -> Markup:
    """Only code spans are set. Nothing else is hidden, so a reviewer sees what an agent will."""
    text = visible(text)
    return Markup(_line_parser().renderInline(text)) if len(text) <= _LONGEST else escape(text)


def inline(text: str, length: int = 400) -> Markup:
    """The start of a text, on one line."""
    line = " ".join(text[: length * 2].split())
    return sentence(line if len(line) <= length else f"{line[:length].rstrip()}…")
