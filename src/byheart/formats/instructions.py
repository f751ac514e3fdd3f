"""Read an instruction file of any format into drafts."""

from __future__ import annotations

import re
from collections.abc import Mapping

from byheart.formats import block, globs
from byheart.formats.delivery import Delivery
from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.formats.format import Format
from byheart.formats.header import Activation, Header, split_header
from byheart.formats.includes import Include, IncludeSyntax, split_includes
from byheart.formats.markdown.outline import fenced
from byheart.formats.markdown.pieces import Piece
from byheart.formats.markdown.repairs import repaired
from byheart.formats.markdown.splitting import split
from byheart.formats.markdown.structured import as_markdown
from byheart.model.frontmatter import Value
from byheart.model.imported import ASIDE
from byheart.model.layout import id_from
from byheart.model.wording import governs

_WHOLE_PROJECT = re.compile(
    r"(?:claude|agents|gemini|copilot-instructions)\.(?:\w+\.)?md|\.\w+rules", re.IGNORECASE
)
_PROSE_FILE = re.compile(r".*\.(?:md|mdc|mdx|markdown|txt|rst)|\.\w+rules|[^.]+", re.IGNORECASE)


def is_prose(source: Source) -> bool:
    """Return whether a file's name is that of a text which could hold rules."""
    return bool(_PROSE_FILE.fullmatch(source.name))


def delivery_of(source: Source, format: Format) -> Delivery:
    """Return when a file is loaded for its own sake, from its place and its frontmatter."""
    header, _ = _header_and_body(source)
    activation = format.activation(header, source.name.lower())
    folder = format.folder_of(source.path) or ""
    outside_project = source.path.startswith(("~/", "/")) or source.path[1:2] == ":"
    paths, except_paths = globs.scoped(activation.globs, "" if outside_project else folder)
    is_global = folder == "~"  # A client's folder in the home folder holds for every project.
    is_personal = is_global or source.name.lower() == "claude.local.md"
    return Delivery(activation.pushed, tuple(paths), tuple(except_paths), is_personal, is_global)


def includes_in(source: Source, syntax: IncludeSyntax | None) -> list[Include]:
    """Return the files that a file includes, for a client with this syntax."""
    _, body = _header_and_body(source)
    markdown, _ = _own_markdown(source, body)
    _, includes = split_includes(markdown, syntax)
    return includes


def read_as_code(source: Source, delivery: Delivery) -> Reading:
    """Return an included file that is not prose, such as package.json, as one library item."""
    whole = Piece([f"# {source.path}", fenced(source.text.rstrip())], 1, source.name)
    return Reading((Draft(whole.text, _fields(whole, delivery.scope), source.path),))


def read(source: Source, format: Format, delivery: Delivery) -> Reading:
    """Split an instruction file into drafts of rules and of passages for the library."""
    header, body = _header_and_body(source)
    scope = delivery.scope
    has_globs = delivery.paths or delivery.except_paths
    activation = format.activation(header, source.name.lower())
    if not has_globs and globs.scoped(activation.globs, "") != ([], []):
        activation = Activation(delivery.pushed)  # Its own globs are then kept as text.

    markdown, unclosed = _own_markdown(source, body)
    own_text, includes = split_includes(markdown, format.includes)
    topical = "paths" not in scope and not _WHOLE_PROJECT.fullmatch(source.name)
    pieces, scraps = split(own_text, pushed=delivery.pushed, topical=topical)
    pieces = [piece for piece in pieces if piece.text.strip()]
    exported = block.entries(body)
    notes = header.unused(activation) + scraps
    if notes and (pieces or not exported):
        _attach_notes(notes, pieces, source.name)
    drafts = [
        Draft(piece.text, _fields(piece, scope), source.path, piece.line, _rule_id(piece))
        for piece in pieces
    ]
    for entry in exported:
        entry_scope = {**scope, "paths": entry.paths} if entry.paths else scope
        fields = _fields(Piece([], 0, is_rule=True), entry_scope)
        drafts.append(Draft(entry.text, fields, source.path, id=entry.id, exported=True))
    included = tuple(include.path for include in includes)
    return Reading(tuple(drafts), tuple(unclosed), included, scope, delivery.pushed)


def _header_and_body(source: Source) -> tuple[Header, str]:
    return split_header(source.text.replace("\xa0", " "))  # As pasted from a web page.


def _own_markdown(source: Source, body: str) -> tuple[str, list[Skipped]]:
    """Return what the author wrote as sound Markdown, and a note on each block left open."""
    text, unclosed_blocks = repaired(block.outside(body))
    header_lines = source.text.count("\n") - body.count("\n")
    notes = []
    for unclosed in unclosed_blocks:
        line = unclosed.line + header_lines
        cause = (
            f"The {unclosed.what} that opens on line {line} is never closed. No rule is taken "
            f"from there to line {unclosed.last_line + header_lines}. Close it, and import again."
        )
        notes.append(Skipped(source.path, cause, line))
    return as_markdown(text), notes


def _fields(piece: Piece, scope: Mapping[str, Value]) -> dict[str, Value]:
    """Return the fields of the item that a piece becomes."""
    if piece.is_rule:
        delivery = {} if "paths" in scope else {"standing": True}
        return {"kind": "rule", "category": "decision", **delivery, **scope}
    title = {"title": piece.title} if piece.title else {}
    return {"kind": "chunk", "category": "fact", **title, **scope}


def _rule_id(piece: Piece) -> str | None:
    """Return an id made of a rule's words after its heading, or None to use the usual id.

    The heading is shared with other rules, so it is kept only if it changes the meaning.
    """
    heading, _, statement = piece.paragraphs[0].partition(": ")
    if piece.is_rule and len(statement.split()) > 1 and not governs(heading):
        return id_from(statement)
    return None


def _attach_notes(notes: list[str], pieces: list[Piece], file_name: str) -> None:
    """Add leftover text to the first passage, or else the first rule, so that none is lost."""
    if not pieces:
        pieces.append(Piece([], 1, file_name))
    target = next((piece for piece in pieces if not piece.is_rule), pieces[0])
    target.paragraphs.append("\n".join([ASIDE, *notes]))
