"""Read the files that a client loads for itself at the start, and find the rules in them.

Each client's `loaded.py` says which files those are. Where that is in doubt a file does not count:
a rule shown twice is better than one never shown.
"""

from __future__ import annotations

import os

from byheart.machine import quickjson, stash
from byheart.model.plain_frontmatter import split_page

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from byheart.guard.rule import Rule

MOST_INDEX_LINES = 200
MOST_INDEX_BYTES = 25_000
"""How much of a MEMORY.md every client can be relied on to load."""

_MAX_BYTES = 4 * 1024 * 1024
_DEEPEST_IMPORT = 4
_MOST_IMPORTS = 50
_EXPORT_MARK = "  <!-- rule "


def already_loaded(rules: Sequence[Rule], texts: Iterable[str]) -> set[str]:
    """Return the refs of the exported and imported rules that these instruction texts still say."""
    if not rules:
        return set()
    text = "\n".join(filter(None, texts))
    exported_ids = {
        line.removeprefix(_EXPORT_MARK).removesuffix(" -->")
        for line in text.split("\n")
        if line.startswith(_EXPORT_MARK)
    }
    candidates = [rule for rule in rules if rule.origin or rule.id in exported_ids]
    if not (text and candidates):
        return set()

    from byheart.clients.loaded_text import Page

    page = Page(text)
    return {rule.ref for rule in candidates if page.says(rule.text)}


def read_text(*parts: str) -> str:
    """Return the text of the file at the joined path; empty if it is unreadable or huge."""
    path = os.path.join(*parts)
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _MAX_BYTES:
            return ""
        with open(path, "rb") as file:
            # As the clients read it: to them, text in another encoding is noise.
            text = stash.utf8_text(file.read()).replace("\r\n", "\n")
    except (OSError, ValueError):
        return ""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def read_settings(*parts: str) -> dict[str, Any]:
    """Return the JSON object in the file at the joined path; empty if there is none."""
    try:
        settings = quickjson.loads(stash.utf8_text(stash.read(os.path.join(*parts))))
    except ValueError:
        return {}
    return settings if isinstance(settings, dict) else {}


def folders_down(top: str | None, cwd: str) -> list[str]:
    """Return the folders from `top`, or from the top of the disk, down to `cwd`."""
    parent = os.path.dirname(cwd)
    if cwd in (top, parent):
        return [cwd]
    return [*folders_down(top, parent), cwd]


def with_imports(path: str, root: str, depth: int = _DEEPEST_IMPORT) -> Iterator[str]:
    """Yield a file's text, then that of each file inside `root` that it imports with `@PATH`."""
    text = read_text(path)
    yield text
    if not depth or "@" not in text:
        return
    import re

    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->", " ", text)
    for imported in dict.fromkeys(re.findall(r"(?<!\S)@(\S+)", prose)[:_MOST_IMPORTS]):
        target = os.path.realpath(os.path.join(os.path.dirname(path), imported))
        is_inside = target.startswith(os.path.join(os.path.realpath(root), ""))
        if is_inside and target != os.path.realpath(path):
            yield from with_imports(target, root, depth - 1)


def rule_files(folder: str, suffix: str) -> Iterator[tuple[dict[str, str], str]]:
    """Yield the frontmatter's fields and the text of each such file under a folder."""
    for top, _, names in os.walk(folder):
        for text in (read_text(top, name) for name in names if name.endswith(suffix)):
            fields, _ = split_page(text)
            yield fields, text
