"""Globs from the project root, tested by their literal parts before any regex is loaded."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    Glob = tuple[str, str, tuple[str, ...], str]
    """As written; the regex; lower-case text that a match holds; the fixed path it starts at."""

_IGNORE_CASE = "(?i)" if sys.platform in ("darwin", "win32") else ""
_MAX_WILDCARDS = 12


def first_match(globs: Iterable[Glob], names: Sequence[str]) -> str | None:
    """The first glob, as written, that matches one of a file's names."""
    for written, regex, fragments, _ in globs:
        for name in names:
            if could_match(fragments, name.lower()):
                import re

                if re.match(_IGNORE_CASE + regex, name):
                    return written
    return None


def could_match(fragments: Iterable[str], lowered: str) -> bool:
    return all(fragment in lowered for fragment in fragments)


def compile_glob(written: str, *, anchored: bool = False) -> list[Glob]:
    """One glob for each choice in braces. Raises ValueError for one that cannot be used.

    With no slash it matches at any depth, unless `anchored`. One that ends in a plain name also
    matches everything in a folder of that name.
    """
    import re

    import bracex
    from wcmatch import glob

    try:
        choices = bracex.expand(written, limit=256)
    except bracex.ExpansionLimitException:
        raise ValueError("its braces have more than 256 choices") from None
    compiled = []
    for choice in choices:
        path = choice.removeprefix("./").strip("/")
        path = "**" if path in ("", ".") else path
        if path.count("*") > _MAX_WILDCARDS:
            raise ValueError("it has too many wildcards")
        if "/" not in choice.rstrip("/") and not (anchored and "*" not in path):
            path = f"**/{path}"
        # `app/[id]/page.tsx` is far more often a file's real name than a character class.
        forms = {path, path.replace("[", r"\[")}
        if choice.endswith("/") or not re.search(r"[*?][^/]*$", path):
            forms |= {f"{form}/**" for form in forms}
        elif path.endswith("/**") and "*" not in path[:-3]:
            forms.add(path[:-3])
        flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
        regex = "|".join(glob.translate(sorted(forms), flags=flags)[0])
        fragments = tuple(filter(None, re.split(r"\[.[^\]]*\]|[*?/\[\]]", path.lower())))
        start = re.sub(r"/?[^/]*[*?\[].*", "", path)
        compiled.append((written, regex, fragments, start))
    return compiled
