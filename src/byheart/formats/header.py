"""Parse the frontmatter of an instruction file, which says when its client loads the file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from byheart.formats import globs
from byheart.model import frontmatter
from byheart.model.frontmatter import fold_key

_GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern", "glob", "path")
_ACTIVATION_KEYS = ("alwaysapply", "trigger", "inclusion")
_KNOWN_KEYS = (
    *_GLOB_KEYS,
    *_ACTIVATION_KEYS,
    "description",
    "name",
    "title",
    "author",
    "version",
    "tags",
)
# Frontmatter that lacks one or both of its lines of dashes.
_HALF_FENCED = re.compile(
    r"\s*+(?:---\n)?((?:description:.*\n)?(?:globs|alwaysApply|applyTo|inclusion):.*\n"
    r"(?:(?:description|globs|alwaysApply|fileMatchPattern):.*\n| +- .*\n)*+)(?:---\n)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Activation:
    """When a client loads a file.

    A `pushed` file is loaded unasked: always, or for the files that match `globs`. Any other is
    pulled: loaded when the model chooses it or the user names it.
    """

    pushed: bool
    globs: tuple[str, ...] = ()


ALWAYS = Activation(pushed=True)
PULLED = Activation(pushed=False)


@dataclass(frozen=True)
class Header:
    """The entries of a file's frontmatter, by folded key."""

    values: dict[str, object] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """Each entry as it was written."""

    @property
    def globs(self) -> tuple[str, ...]:
        """The globs under any client's key for them, since authors mix the keys up."""
        return tuple(glob for key in _GLOB_KEYS for glob in globs.listed(self.values.get(key)))

    def word(self, key: str) -> str:
        """Return a value folded as keys are, so that `Always-On` is `alwayson`."""
        value = self.values.get(key)
        return fold_key(value) if isinstance(value, str) else ""

    def is_on(self, key: str) -> bool:
        """Return whether a key is set to true, in any of the usual spellings."""
        return self.word(key) in ("true", "yes", "on", "1")

    def by_file(self, otherwise: Activation) -> Activation:
        """Return "pushed for this header's globs", or `otherwise` if it has none."""
        return Activation(True, self.globs) if self.globs else otherwise

    def unused(self, activation: Activation) -> list[str]:
        """Return the source of each entry that became no field, to be kept as text."""
        used = (*_ACTIVATION_KEYS, *(_GLOB_KEYS if activation.globs else ()))
        return [
            source
            for key, source in self.sources.items()
            if key not in used and self.values.get(key)
        ]


def split_header(text: str) -> tuple[Header, str]:
    """Return a file's header and its body.

    Several frontmatter blocks in a row make one header, in which a key keeps its first value that
    is not empty. Comments and damaged lines among the entries move to the top of the body.
    """
    header = Header()
    preamble = ""
    # A header that lost a line of dashes on being pasted still says what its author meant.
    if not frontmatter.parse(text).entries and (match := _HALF_FENCED.match(text)):
        text = f"---\n{match[1]}---\n{text[match.end() :]}"
    while True:
        document = frontmatter.parse(text)
        has_known_key = any(fold_key(entry.key) in _KNOWN_KEYS for entry in document.entries)
        if not has_known_key:
            return header, preamble + text
        preamble += f"# {document.title}\n\n" if document.title else ""
        offset = text.index("\n", text.index("---")) + 1
        for entry in document.entries:
            preamble += _as_comment(text[offset : entry.start], document.title)
            offset = entry.end
            key = fold_key(entry.key)
            if header.values.get(key):
                key = f"{key}{len(header.values)}"
            header.values[key] = entry.value
            header.sources[key] = text[entry.start : entry.end].strip()
        preamble += _as_comment(text[offset : document.closing], document.title)
        text = text[document.body_start :]


def _as_comment(between: str, title: str) -> str:
    """Return the text between two entries as an HTML comment, or "" if it says nothing."""
    lines = (line.strip() for line in between.split("\n"))
    kept = [line for line in lines if line.strip("- ") and not (title and title in line)]
    return f"<!-- {' '.join(kept)} -->\n\n" if kept else ""
