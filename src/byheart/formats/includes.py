"""Find the files that an instruction file includes, as with `@docs/style.md`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from byheart.formats.markdown.outline import prose

_CLOSING_MARKS = ".,;:!?\"')]_。，、；：）"


@dataclass(frozen=True)
class IncludeSyntax:
    """How a client's files include others."""

    pattern: str = r"(?<![^\s(\[*_])@((?:\\ |[^\s`<>*])+)"
    """Its group is the included path."""
    base: Literal["file", "link", "root"] = "file"
    """Where a relative path starts: beside the real file, beside the link by which the file was
    reached, or at the project's root and failing that beside the file."""
    max_hops: int = 4
    """The longest chain of includes that the client follows."""


@dataclass(frozen=True)
class Include:
    """A path that a file includes, as written there."""

    path: str
    is_certain: bool
    """False for what may be a person or a package, such as `@sam` in a sentence."""


def split_includes(text: str, syntax: IncludeSyntax | None) -> tuple[str, list[Include]]:
    """Return a text without the lines that only include a file, and all of its includes."""
    if not (syntax and re.search(syntax.pattern, text)):
        return text, []
    mentions = dict.fromkeys(re.findall(syntax.pattern, prose(text)))
    whole_line = re.compile(rf"[ \t]*([-*] )?(?:{syntax.pattern})[ \t]*")
    on_own_line = set()
    kept = []
    for line in text.split("\n"):
        match = whole_line.fullmatch(line)
        bullet, mention = match.groups() if match else ("", "")
        path = _path_in(mention)
        is_bare_name = not bullet and re.fullmatch(r"[\w./-]+", path)
        if mention in mentions and (names_a_file(path) or is_bare_name):
            on_own_line.add(path)
            kept.append("")
        else:
            kept.append(line)
    paths = dict.fromkeys(filter(None, map(_path_in, mentions)))
    includes = [Include(path, path in on_own_line or names_a_file(path)) for path in paths]
    return "\n".join(kept), includes


def _path_in(mention: str) -> str:
    """Return a mention without its `#fragment` and the punctuation of the sentence around it."""
    path = re.split(r"#|\]\(", mention, maxsplit=1)[0]
    return path.replace("\\ ", " ").rstrip(_CLOSING_MARKS)


def names_a_file(mention: str) -> bool:
    """Return whether what follows an `@` looks like a path, and not a package or a person."""
    return bool(re.match(r"[.~]{0,2}/|.*\.[A-Za-z]\w{0,7}$", mention))
