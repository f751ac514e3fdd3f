"""Reading the one-line fields of a page's frontmatter without a YAML parser.

The hook imports this, so it imports nothing. `frontmatter.py` is the full reader.
"""

from __future__ import annotations


def split_page(text: str) -> tuple[dict[str, str], list[str]]:
    """Return a page's `key: value` fields, with keys in lower case, and the lines below them.

    A nested key keeps its indent, and a field whose value is on later lines has an empty one.
    """
    lines = text.strip().split("\n")
    fences = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(fences) < 2 or fences[0] != 0:
        return {}, lines
    header = [line for line in lines[1 : fences[1]] if line.strip()]
    entries = [line for line in header if not line.lstrip().startswith("#")]
    if header and not (entries and ":" in entries[0]):
        return {}, lines  # Prose between two horizontal rules.
    fields = {}
    for line in entries:
        key, _, value = line.partition(":")
        fields[key.rstrip().lower()] = value.partition(" #")[0].strip().strip("\"'")
    return fields, lines[fences[1] + 1 :]
