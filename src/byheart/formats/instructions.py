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
    """Split an instruction file into drafts of rules and of passages for the library.

    `parent` is the file that includes this one, and so decides when it is loaded.
    """
    if parent and not _PROSE_FILE.fullmatch(source.name):
        whole = Piece([f"# {source.path}", fenced(source.text.rstrip())], 1, source.name)
        return Reading((Draft(whole.text, _fields(whole, parent.scope), source.path),))
    header, body = split_header(source.text.replace("\xa0", " "))  # As pasted from a web page.
    activation = format.activation(header, source.name.lower())
    if parent:
        activation = Activation(parent.pushed)
    scope = parent.scope if parent else _scope(source, format, activation)

    own_text, includes = _split_includes(as_markdown(block.outside(body)), format.includes)
    topical = "paths" not in scope and not _WHOLE_PROJECT.fullmatch(source.name)
    pieces, scraps = split(own_text, pushed=activation.pushed, topical=topical)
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
    return Reading(tuple(drafts), includes=includes, scope=scope, pushed=activation.pushed)


def _scope(source: Source, format: Format, activation: Activation) -> dict[str, Value]:
    """Return the fields that say where a file's items apply, from its place and its globs."""
    folder = format.folder_of(source.path) or ""
    outside_project = source.path.startswith(("~/", "/")) or source.path[1:2] == ":"
    paths, except_paths = globs.scoped(activation.globs, "" if outside_project else folder)
    scope: dict[str, Value] = {"paths": tuple(paths), "except_paths": tuple(except_paths)}
    if folder == "~":  # A client's folder in the home folder holds for every project.
        scope |= {"project": GLOBAL, "tags": (PERSONAL,)}
    elif source.name.lower() == "claude.local.md":
        scope["tags"] = (PERSONAL,)
    return {name: value for name, value in scope.items() if value}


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


def _split_includes(text: str, pattern: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the text without the lines that only include a file, and every included path."""
    if not pattern:
        return text, ()
    mentions = re.findall(pattern, prose(text))
    whole_line = re.compile(rf"[ \t]*(?:[-*] )?(?:{pattern})[ \t]*")

    def is_directive(line: str) -> bool:
        match = whole_line.fullmatch(line)
        return bool(match and match[1] in mentions and names_a_file(match[1]))

    kept = "\n".join("" if is_directive(line) else line for line in text.split("\n"))
    paths = (path.replace("\\ ", " ").partition("#")[0].rstrip(".:!?") for path in mentions)
    return kept, tuple(dict.fromkeys(filter(None, paths)))


def names_a_file(mention: str) -> bool:
    """Return whether what follows an `@` looks like a path, and not a package or a person."""
    return bool(re.match(r"[.~]{0,2}/|.*\.[A-Za-z]\w{0,7}$", mention))
