"""Read an instruction file of any format into drafts."""

from __future__ import annotations

import re
from collections.abc import Mapping

from byheart.formats import block, globs
from byheart.formats.draft import PERSONAL, Draft, Reading, Source
from byheart.formats.format import Format
from byheart.formats.header import Activation, split_header
from byheart.formats.markdown.outline import fenced, prose
from byheart.formats.markdown.pieces import ASIDE, Piece
from byheart.formats.markdown.splitting import split
from byheart.formats.markdown.structured import as_markdown
from byheart.formats.markdown.wording import governs
from byheart.model.frontmatter import Value
from byheart.model.layout import id_from
from byheart.model.scope import GLOBAL

_WHOLE_PROJECT = re.compile(
    r"(?:claude|agents|gemini|copilot-instructions)\.(?:\w+\.)?md|\.\w+rules", re.IGNORECASE
)
_PROSE_FILE = re.compile(r".*\.(?:md|mdc|mdx|markdown|txt|rst)|\.\w+rules|[^.]+", re.IGNORECASE)


def read(source: Source, format: Format, parent: Reading | None = None) -> Reading:
    """`parent` is the file that pulls this one in, and so decides when it is loaded."""
    if parent and not _PROSE_FILE.fullmatch(source.name):
        whole = Piece([f"# {source.path}", fenced(source.text.rstrip())], 1, source.name)
        return Reading((Draft(whole.text, _fields(whole, parent.scope), source.path),))
    header, body = split_header(source.text.replace("\xa0", " "))  # As pasted from a web page.
    activation = format.activation(header, source.name.lower())
    if parent:
        activation = Activation(parent.pushed)
    scope = parent.scope if parent else _scope(source, format, activation)

    own, includes = _includes(as_markdown(block.outside(body)), format.includes)
    topical = "paths" not in scope and not _WHOLE_PROJECT.fullmatch(source.name)
    pieces, scraps = split(own, pushed=activation.pushed, topical=topical)
    pieces = [piece for piece in pieces if piece.text.strip()]
    exported = block.entries(body)
    notes = header.unused(activation) + scraps
    if notes and (pieces or not exported):
        _keep(notes, pieces, source.name)
    drafts = [Draft(p.text, _fields(p, scope), source.path, p.line, _name(p)) for p in pieces]
    for entry in exported:
        limits = {**scope, "paths": entry.paths} if entry.paths else scope
        fields = _fields(Piece([], 0, is_rule=True), limits)
        drafts.append(Draft(entry.text, fields, source.path, id=entry.id, exported=True))
    return Reading(tuple(drafts), (), includes, scope, activation.pushed)


def _scope(source: Source, format: Format, activation: Activation) -> dict[str, Value]:
    folder = format.folder_of(source.path) or ""
    outside = source.path.startswith(("~/", "/")) or source.path[1:2] == ":"
    paths, except_paths = globs.scoped(activation.globs, "" if outside else folder)
    scope: dict[str, Value] = {"paths": tuple(paths), "except_paths": tuple(except_paths)}
    if folder == "~":  # A client's folder in the home folder holds for every project.
        scope |= {"project": GLOBAL, "tags": (PERSONAL,)}
    elif source.name.lower() == "claude.local.md":
        scope["tags"] = (PERSONAL,)
    return {name: value for name, value in scope.items() if value}


def _fields(piece: Piece, scope: Mapping[str, Value]) -> dict[str, Value]:
    if piece.is_rule:
        delivery = {} if "paths" in scope else {"standing": True}
        return {"kind": "rule", "category": "decision", **delivery, **scope}
    title = {"title": piece.title} if piece.title else {}
    return {"kind": "chunk", "category": "fact", **title, **scope}


def _name(piece: Piece) -> str | None:
    """A rule's own words name it better than the heading that it shares with others."""
    heading, _, rest = piece.paragraphs[0].partition(": ")
    return (
        id_from(rest) if piece.is_rule and len(rest.split()) > 1 and not governs(heading) else None
    )


def _keep(notes: list[str], pieces: list[Piece], name: str) -> None:
    """Keep what the file says about itself, where it is least in the way."""
    if not pieces:
        pieces.append(Piece([], 1, name))
    host = next((piece for piece in pieces if not piece.is_rule), pieces[0])
    host.paragraphs.append("\n".join([ASIDE, *notes]))


def _includes(text: str, pattern: str | None) -> tuple[str, tuple[str, ...]]:
    """The text without the lines that only pull a file in, and every path that it pulls in."""
    if not pattern:
        return text, ()
    spelled = re.findall(pattern, prose(text))
    alone = re.compile(rf"[ \t]*(?:[-*] )?(?:{pattern})[ \t]*")

    def is_directive(line: str) -> bool:
        found = alone.fullmatch(line)
        return bool(found and found[1] in spelled and names_a_file(found[1]))

    kept = "\n".join("" if is_directive(line) else line for line in text.split("\n"))
    paths = (path.replace("\\ ", " ").partition("#")[0].rstrip(".:!?") for path in spelled)
    return kept, tuple(dict.fromkeys(filter(None, paths)))


def names_a_file(spelled: str) -> bool:
    """`@scope/package` and `@someone` usually do not."""
    return bool(re.match(r"[.~]{0,2}/|.*\.[A-Za-z]\w{0,7}$", spelled))
