"""The frontmatter of an instruction file, which says when its client loads it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from byheart.formats import globs
from byheart.model import frontmatter
from byheart.model.frontmatter import fold_key

_GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern", "glob", "path")
_SWITCHES = ("alwaysapply", "trigger", "inclusion")
_KNOWN = (*_GLOB_KEYS, *_SWITCHES, "description", "name", "title", "author", "version", "tags")
_HALF_FENCED = re.compile(
    r"\s*+(?:---\n)?((?:description:.*\n)?(?:globs|alwaysApply|applyTo|inclusion):.*\n"
    r"(?:(?:description|globs|alwaysApply|fileMatchPattern):.*\n| +- .*\n)*+)(?:---\n)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Activation:
    """Pushed for every file, or for some; or pulled, by the model's judgement or by name."""

    pushed: bool
    globs: tuple[str, ...] = ()


ALWAYS = Activation(pushed=True)
PULLED = Activation(pushed=False)


@dataclass(frozen=True)
class Header:
    values: dict[str, object] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """Each entry as it was written."""

    @property
    def globs(self) -> tuple[str, ...]:
        """Under any client's key: authors mix them up, and mean the same."""
        return tuple(g for key in _GLOB_KEYS for g in globs.listed(self.values.get(key)))

    def word(self, key: str) -> str:
        """A value in the folded form of a key, so that `Always-On` is `alwayson`."""
        value = self.values.get(key)
        return fold_key(value) if isinstance(value, str) else ""

    def is_on(self, key: str) -> bool:
        return self.word(key) in ("true", "yes", "on", "1")

    def by_file(self, otherwise: Activation) -> Activation:
        return Activation(True, self.globs) if self.globs else otherwise

    def unused(self, activation: Activation) -> list[str]:
        """The entries that became no field, so that they can be kept as text."""
        used = (*_SWITCHES, *(_GLOB_KEYS if activation.globs else ()))
        return [s for key, s in self.sources.items() if key not in used and self.values.get(key)]


def split_header(text: str) -> tuple[Header, str]:
    """The header and the body. Of two blocks in a row, the first wins unless it is empty."""
    header = Header()
    above = ""
    # A header that lost a line of dashes on being pasted still says what its author meant.
    if not frontmatter.parse(text).entries and (found := _HALF_FENCED.match(text)):
        text = f"---\n{found[1]}---\n{text[found.end() :]}"
    while True:
        document = frontmatter.parse(text)
        known = any(fold_key(entry.key) in _KNOWN for entry in document.entries)
        if not known:
            return header, above + text
        above += f"# {document.title}\n\n" if document.title else ""
        at = text.index("\n", text.index("---")) + 1
        for entry in document.entries:
            above += _stray(text[at : entry.start], document.title)
            key, at = fold_key(entry.key), entry.end
            if header.values.get(key):
                key = f"{key}{len(header.values)}"
            source = text[entry.start : entry.end].strip()
            header.values[key], header.sources[key] = entry.value, source
        above += _stray(text[at : document.closing], document.title)
        text = text[document.body_start :]


def _stray(between: str, title: str) -> str:
    """Comments and damaged lines among the entries."""
    lines = (line.strip() for line in between.split("\n"))
    kept = [line for line in lines if line.strip("- ") and not (title and title in line)]
    return f"<!-- {' '.join(kept)} -->\n\n" if kept else ""
