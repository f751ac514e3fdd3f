"""Cursor: .cursor/rules and the older .cursorrules."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.formats.format import Format, RuleFiles
from byheart.formats.globs import unbraced
from byheart.formats.header import ALWAYS, PULLED, Activation, Header
from byheart.formats.includes import IncludeSyntax


def _activation(header: Header, name: str) -> Activation:
    if name.endswith(".cursorrules") or header.is_on("alwaysapply"):
        return ALWAYS
    return header.by_file(PULLED)


def _header(globs: Sequence[str]) -> list[str]:
    # Cursor's parser is not YAML: quotes, brackets and spaces would become part of a glob.
    return [
        "description:",
        f"globs: {','.join(unbraced(globs))}".rstrip(),
        f"alwaysApply: {'false' if globs else 'true'}",
    ]


FORMAT = Format(
    name="cursor",
    places=(r"\.cursor/rules/.+\.mdc", r"\.cursorrules"),
    loose=r".*\.(?:mdc|cursorrules)",
    keys=("alwaysapply",),
    activation=_activation,
    includes=IncludeSyntax(r"(?<!\S)@([\w./-]+\.[A-Za-z]\w{0,7})(?![\w(/-])", base="root"),
    rule_files=RuleFiles(".cursor/rules", ".mdc", _header),
)
