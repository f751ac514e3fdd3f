"""Convert between the globs in other tools' files and byheart's own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from byheart.model.frontmatter import split_commas

_EVERYTHING = ("**", "**/*", "**/**", "*", "*.*", "**/*.*")


def listed(value: object) -> list[str]:
    """Return the globs in a frontmatter value, which is a list or a string with commas."""
    entries = value if isinstance(value, list) else [value]
    globs: list[str] = []
    for entry in entries:
        if isinstance(entry, str):
            for line in entry.split("\n"):
                globs += split_commas(line)
    return [glob for glob in globs if glob.lower() not in ("", "null", "~", "none")]


def scoped(globs: Iterable[str], folder: str) -> tuple[list[str], list[str]]:
    """Return `paths` and `except_paths` for a file with these globs that applies to `folder`.

    The project's root is the folder "".
    """
    normalised = [_normalised(glob) for glob in globs]
    wanted = [glob for glob in normalised if not glob.startswith("!")]
    if not wanted or any(glob in _EVERYTHING for glob in wanted):
        wanted = ["**"] if folder else []
    unwanted = [glob[1:] for glob in normalised if glob.startswith("!")]
    return [_under_folder(folder, glob) for glob in wanted], [
        _under_folder(folder, glob) for glob in unwanted
    ]


def _normalised(glob: str) -> str:
    """Correct the usual slips: backslashes, `**.py`, spaces in braces, and a bare folder."""
    glob = re.sub(r"\*\*(?=\.)", "**/*", glob.replace("\\", "/"))
    glob = re.sub(r"\{[^{}]*\}", lambda braces: braces[0].replace(", ", ","), glob)
    return f"{glob}**" if glob.endswith("/") else glob


def _under_folder(folder: str, glob: str) -> str:
    """Make a glob that is relative to `folder` relative to the project's root."""
    if not folder or glob.startswith(f"{folder}/"):
        return glob
    escaped = re.sub(r"[\[*?{]", r"[\g<0>]", folder)
    return f"{escaped}/{explicit([glob])[0]}"


def explicit(globs: Sequence[str]) -> list[str]:
    """Return the globs written so that every client gives them the same meaning."""
    rewritten = []
    for glob in globs:
        if glob.endswith("/"):
            glob += "**"
        if "/" in glob or glob == "**":
            rewritten.append(re.sub(r"^\.?/", "", glob))
        else:
            rewritten.append(f"**/{glob}")
    return rewritten


def unbraced(globs: Sequence[str]) -> list[str]:
    """Return the globs with each `{a,b}` expanded, for clients that split on every comma."""
    expanded: list[str] = []
    pending = list(reversed(globs))
    while pending:
        glob = pending.pop()
        braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
        if braces and len(expanded) + len(pending) < 1000:
            head, tail = glob[: braces.start()], glob[braces.end() :]
            pending += [head + choice + tail for choice in reversed(braces[1].split(","))]
        else:
            expanded.append(glob)
    return list(dict.fromkeys(expanded))
