"""Windsurf, now Devin Desktop: .devin/rules, .windsurf/rules and .windsurfrules."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.formats.format import Format, RuleFiles
from byheart.formats.globs import unbraced
from byheart.formats.header import ALWAYS, PULLED, Activation, Header


def _activation(header: Header, name: str) -> Activation:
    match header.word("trigger"):
        case "alwayson" | "always":
            return ALWAYS
        case "glob":
            return header.by_file(PULLED)
        case "":
            return header.by_file(ALWAYS)
    return PULLED


def _header(globs: Sequence[str]) -> list[str]:
    if not globs:
        return ["trigger: always_on"]
    return ["trigger: glob", f"globs: {','.join(unbraced(globs))}"]


FORMAT = Format(
    name="windsurf",
    places=(
        r"\.(?:windsurf|devin)/rules/.+\.md",
        r"\.windsurfrules",
        r"\.codeium/windsurf/memories/global_rules\.md",
    ),
    keys=("trigger",),
    activation=_activation,
    # Every version reads the older folder.
    rule_files=RuleFiles(".windsurf/rules", ".md", _header),
)
