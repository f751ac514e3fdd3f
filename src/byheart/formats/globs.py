"""Globs as other tools' users write them, to and from ours."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from byheart.model.frontmatter import split_commas

_EVERYTHING = ("**", "**/*", "**/**", "*", "*.*", "**/*.*")


def listed(value: object) -> list[str]:
    """The globs of a frontmatter value, be it a list or a string with commas."""
    entries = value if isinstance(value, list) else [value]
    lines = (line for e in entries if isinstance(e, str) for line in e.split("\n"))
    found = (glob for line in lines for glob in split_commas(line))
    return [glob for glob in found if glob.lower() not in ("", "null", "~", "none")]


def scoped(globs: Iterable[str], folder: str) -> tuple[list[str], list[str]]:
    """`paths` and `except_paths` for the globs of a file that covers a folder, or the root."""
    given = [_spelled(glob) for glob in globs]
    wanted = [glob for glob in given if not glob.startswith("!")]
    if not wanted or any(glob in _EVERYTHING for glob in wanted):
        wanted = ["**"] if folder else []
    unwanted = [glob[1:] for glob in given if glob.startswith("!")]
    return [_within(folder, g) for g in wanted], [_within(folder, g) for g in unwanted]


def _spelled(glob: str) -> str:
    glob = re.sub(r"\*\*(?=\.)", "**/*", glob.replace("\\", "/"))
    glob = re.sub(r"\{[^{}]*\}", lambda braces: braces[0].replace(", ", ","), glob)
    return f"{glob}**" if glob.endswith("/") else glob


def _within(folder: str, glob: str) -> str:
    if not folder or glob.startswith(f"{folder}/"):
        return glob
    escaped = re.sub(r"[\[*?{]", r"[\g<0>]", folder)
    return f"{escaped}/{explicit([glob])[0]}"


def explicit(globs: Sequence[str]) -> list[str]:
    """Spelled so that every client gives them the same meaning."""
    return [
        re.sub(r"^\.?/", "", glob) if "/" in glob or glob == "**" else f"**/{glob}"
        for glob in (f"{glob}**" if glob.endswith("/") else glob for glob in globs)
    ]


def unbraced(globs: Sequence[str]) -> list[str]:
    """With `{a,b}` written out, for clients that split on every comma."""
    done: list[str] = []
    pending = list(reversed(globs))
    while pending:
        glob = pending.pop()
        braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
        if braces and len(done) + len(pending) < 1000:
            head, tail = glob[: braces.start()], glob[braces.end() :]
            pending += [head + choice + tail for choice in reversed(braces[1].split(","))]
        else:
            done.append(glob)
    return list(dict.fromkeys(done))
