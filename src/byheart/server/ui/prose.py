"""Render users' Markdown as HTML that runs nothing and fetches nothing."""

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

from byheart.server.ui.request import link_to

_EXTERNAL_URL = re.compile("(?:https?://|mailto:)", re.IGNORECASE)
_NOTE_LINK = re.compile(r"(?:[^:?#]*/)?([^:?#/]+)\.(?:md|markdown)(?:#.*)?", re.IGNORECASE)
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,300})[^\[\]|\n]{0,300}(?:\|([^\[\]\n]{1,300}))?\]\]")
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]"
)
_CODE = re.compile("<code>[^<]*</code>")
_BOLD = re.compile(r"(?<![A-Za-z0-9/*])\*\*(?![\s/])([^*\n]+)(?<![\s/])\*\*(?![/*])")
"""Markdown's own rule would also take the stars of `src/**/*.py` and of `2**8`."""
_LONGEST = 100_000
"""Past this a text is shown as it is, since parsing it would hold up the page."""

Env = dict[str, Any]


class _Renderer(RendererHTML):
    """markdown-it's renderer, with safe links and images. Each method renders one type of token."""

    def link_open(self, tokens: Sequence[Token], idx: int, options: object, env: Env) -> str:
        return _anchor(str(tokens[idx].attrGet("href")), env)

    def image(self, tokens: Sequence[Token], idx: int, options: object, env: Any) -> str:
        """Render an image as a link, since fetching it would tell its host who reads the note."""
        label = escape(f"image: {tokens[idx].content}".removesuffix(": "))
        return f"{_anchor(str(tokens[idx].attrGet('src')), env)}[{label}]</a>"

    def wikilink(self, tokens: Sequence[Token], idx: int, options: object, env: Env) -> str:
        return f"{_item_anchor(tokens[idx].info, env)}{escape(tokens[idx].content)}</a>"

    def th_open(self, tokens: Sequence[Token], idx: int, options: object, env: Env) -> str:
        """Align a cell by a class, since the content security policy forbids inline styles."""
        side = str(tokens[idx].attrGet("style") or "").removeprefix("text-align:")
        return f'<{tokens[idx].tag} class="{side}">'

    td_open = th_open


def _anchor(target: str, env: Env) -> str:
    """Return the opening tag of a link. It leads nowhere unless to the web, mail or a note."""
    if _EXTERNAL_URL.match(target):
        return f'<a href="{escape(target)}" rel="noopener noreferrer nofollow">'
    note = _NOTE_LINK.fullmatch(target)
    return _item_anchor(unquote(note[1]), env) if note else "<a>"


def _item_anchor(name: str, env: Env) -> str:
    url = link_to(f"/items/{name.strip().rpartition('/')[2]}")
    return f'<a href="{escape(env["prefix"] + url)}">'


def _wikilink(state: StateInline, silent: bool) -> bool:
    """The markdown-it rule that reads `[[target]]` and `[[target|label]]`."""
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        token = state.push("wikilink", "", 0)
        token.info, token.content = match[1], match[2] or match[1]
    state.pos = match.end()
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
    """Spell out the characters that a browser hides or reorders, since an agent reads them."""
    return _INVISIBLE.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)


def markdown(text: str, prefix: str) -> Markup:
    """Render a whole text. `prefix` is the site's, for links to other items."""
    text = visible(text)
    if len(text) > _LONGEST:
        return Markup("<pre>{}</pre>").format(text)
    return Markup(_parser().render(text, {"prefix": prefix}))


def sentence(text: str) -> Markup:
    """Render code spans and bold, and no Markdown that would hide something from a reviewer."""
    text = visible(text)
    if len(text) > _LONGEST:
        return escape(text)
    html = _CODE.sub(lambda code: code[0].replace("*", "&#42;"), _line_parser().renderInline(text))
    return Markup(_BOLD.sub(r"<b>\1</b>", html))


def inline(text: str, length: int = 400) -> Markup:
    """Render the start of a text on one line."""
    line = " ".join(text[: length * 2].split())
    return sentence(line if len(line) <= length else f"{line[:length].rstrip()}…")
