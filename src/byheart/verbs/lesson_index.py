"""A lesson's line in its folder's MEMORY.md. People edit that file too, so no other line moves."""

from __future__ import annotations

import re
import textwrap
from urllib.parse import quote, unquote

from byheart.model import layout
from byheart.model.changes import Change
from byheart.model.encoding import decode
from byheart.model.item import Item
from byheart.verbs.view import View

_LINK = re.compile(r"\]\(<?(?:\./)?([^)>]+)>?\)|\[\[([^\]|#]+)")
_SUMMARY = 120


def index_changes(view: View, old: Item | None, new: Item | None) -> list[Change]:
    """Keep the indexes true as a lesson is added, changed, moved or taken away."""
    old, new = (item if item and item.path.startswith("memory/") else None for item in (old, new))
    if old and new and old.path == new.path:
        return _change(view, old, _line(new)) if _line(old) != _line(new) else []
    return (_change(view, old, None) if old else []) + (
        _change(view, new, _line(new)) if new else []
    )


def _line(item: Item) -> str:
    label = re.sub(r"([\[\]\\])", r"\\\1", " ".join((item.title or item.id).split())[:_SUMMARY])
    text = re.sub(r"\[\[|\]\]|\]\([^)]*\)|\[(?=[^\]]*\]\()", "", " ".join(item.shown[:600].split()))
    summary = textwrap.shorten(text, _SUMMARY, placeholder="…")
    summary = text[:_SUMMARY] + "…" if summary == "…" else summary
    return f"- [{label}]({quote(item.path.rpartition('/')[2])}): {summary}"


def _is_line_of(line: str, item: Item) -> bool:
    """A line that links to other files as well is someone's own sentence."""
    if item.id not in line and "%" not in line:
        return False
    targets = {unquote(link or wiki).removesuffix(".md") for link, wiki in _LINK.findall(line)}
    return targets == {item.id}


def _change(view: View, item: Item, line: str | None) -> list[Change]:
    path = f"{item.path.rpartition('/')[0]}/{layout.LESSON_INDEX}"
    before = view.read(path)
    saved = decode(before or b"")
    lines = saved.raw.splitlines(keepends=True)
    at = next((n for n, text in enumerate(lines) if _is_line_of(text, item)), len(lines))
    if line and at == len(lines) and lines and not lines[-1].endswith(("\n", "\r")):
        lines[-1] += saved.newline
    lines[at : at + 1] = [line + saved.newline] if line else []
    after = saved.encode("".join(lines)) if lines else None
    return [Change(path, before, after)] if (after or b"") != (before or b"") else []
