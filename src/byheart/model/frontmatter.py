"""Frontmatter as people write it: read one key at a time, and edited in place.

Real files hold values that YAML rejects (`paths: **/*.ts`), and round-trip libraries rewrite
lines that nobody touched. So each key keeps its own span, and only a changed span is replaced.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from byheart.model.encoding import tidy
from byheart.model.refusal import Refusal

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16

Scalar = str | bool | int | float
Value = Scalar | Sequence[str]

_TIME_PATTERN = r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?"
_END = r"(?:\r\n|\r(?!\n)|\n)"
_BLANKS = rf"(?:[ \t]*{_END})*+"
_LEADING_BLANKS = re.compile(r"\A(?:[ \t]*\n)+")
_GAP = re.compile(_BLANKS)
_OPENING = re.compile(rf"{_BLANKS}(?P<title>(?!---)[^\r\n]+{_END}{_BLANKS})?---[ \t]*{_END}")
_CLOSING = re.compile(rf"(?<![^\r\n])(?:---|\.\.\.)[ \t]*(?:{_END}|\Z)")
_LINE = re.compile(rf"[^\r\n]*{_END}|[^\r\n]+")
_KEY = re.compile(r"""(["']?)(\w[\w .-]{0,80}?)\1[ \t\xa0]*:(?!//)""")
_ODD_KEY = re.compile(r"""(["']?)((?:[\w$@]|[^\0-\xa0])[^:,\r\n]{0,80}?)\1:(?!\S)""")
"""Such as `done?` or `size (kg)`, which other tools allow."""
_PLAIN = re.compile(r"\w(?:[\w ./@+()=*'-]|:(?=\w))*(?<! )")
_SIMPLE = (
    r"""\w[\w./@+()=*-]*+(?: ++[\w./@+()=*-]++)*+|"(?:[ !#-\[\]-~]++|\\["\\])*+"|'[ -&(-~]*'"""
)
"""A value that needs no YAML parser: plain, or printable ASCII in quotes."""
_SIMPLE_VALUE = re.compile(_SIMPLE)
_SIMPLE_LIST = re.compile(
    rf"\[ *(?:{_SIMPLE})(?: *, *(?:{_SIMPLE}))* *\]"  # [a, "b"]
    rf"|\n( *)- (?:{_SIMPLE})(?:\n\1- (?:{_SIMPLE}))*"  # One value on each line, after a dash.
)
_SIMPLE_LINE = re.compile(
    r"([a-z_]{1,40}): "
    rf"(?:({_TIME_PATTERN}|{_SIMPLE})|(\[(?:{_SIMPLE})(?:, (?:{_SIMPLE}))*\]))\n"
)
"""A line as byheart writes it: a key, and then a simple value, a time or a list."""
_LOOKS_TYPED = re.compile(r"(?i)true|false|yes|no|on|off|null|y|n|\d[\d._:+tez -]*|0[xob]\w+")
_TIME = re.compile(_TIME_PATTERN)
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}
_TIME_KEYS = ("created", "expires")
_PASTED_SPACE = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)|[\xa0\u202f]""")
_NULL = re.compile(r"(?:null|Null|NULL|~)(?:[ \t]+#.*)?")
_COMMENT = re.compile(r"""(?<![^\s\[,:])(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')|(?<!\S)(#.*)""")
_UNPRINTABLE = re.compile("[\x7f-\xa0\u202f\u2028\u2029\ufeff\ufffe\uffff]")


class Entry(NamedTuple):
    """One top-level key. Scalars are always text; a value of another tool's may nest."""

    key: str
    value: object
    start: int
    end: int


class Document(NamedTuple):
    """Text split at its frontmatter. Offsets are into `raw`."""

    raw: str
    entries: tuple[Entry, ...] = ()
    title: str = ""
    """A line that stands above the block."""
    closing: int | None = None
    """Where the closing `---` starts, or None if there is no block."""
    body_start: int = 0
    damage: str = ""
    """What is wrong with the block, if anything."""

    @property
    def body(self) -> str:
        """The text below the frontmatter."""
        return trim(self.raw[self.body_start :])


def trim(text: str) -> str:
    """Return text as a file gives it back: tidied, with no blank lines around it."""
    return _LEADING_BLANKS.sub("", tidy(text)).rstrip()


@lru_cache(maxsize=256)
def fold_key(key: str) -> str:
    """Return the form in which `Forbid-Command`, `forbidCommand` and `forbid_command` are equal."""
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


def parse(raw: str) -> Document:
    """Split text at its frontmatter, above which blank lines or a title may stand."""
    if (document := _parse_simple(raw)) is not None:
        return document
    opening = _OPENING.match(raw)
    if not opening:
        return Document(raw)
    closing = _CLOSING.search(raw, opening.end())
    block = raw[opening.end() : closing.start() if closing else len(raw)]
    lines: list[str] = _LINE.findall(block)
    filled = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if filled and not _key(filled[0].lstrip()):
        return Document(raw)  # The dashes are a divider.
    if opening["title"] and not (closing and filled and all(map(_is_yaml_line, lines))):
        return Document(raw)  # The dashes underline a heading.
    if not closing:
        return Document(raw, damage="Its frontmatter has no closing `---` line." if filled else "")
    if len(block.encode("utf-8", "replace")) > MAX_BYTES:
        raise Refusal(
            "too_large", "Its frontmatter is over 64 KiB.", "Move long values into the text."
        )
    entries, damage = _entries(raw, lines, opening.end())
    title = tidy(opening["title"] or "").strip().lstrip("#").strip()
    return Document(raw, entries, title, closing.start(), closing.end(), damage)


def _parse_simple(raw: str) -> Document | None:
    """Split text whose frontmatter is all simple lines, or return None. It only saves time."""
    if not (raw.startswith("---\n") and raw.isascii()):
        return None
    entries = []
    position = len("---\n")
    while match := _SIMPLE_LINE.match(raw, position):
        key, single, listed = match.groups()
        if listed:
            value: object = [_simple_value(member) for member in _SIMPLE_VALUE.findall(listed)]
        else:
            value = "" if _NULL.fullmatch(single) else _simple_value(single)
        entries.append(Entry(key, value, position, match.end()))
        position = match.end()
    if position > MAX_BYTES or not raw.startswith("---\n", position):
        return None
    return Document(raw, tuple(entries), "", position, position + len("---\n"))


def _key(line: str, start: int = 0) -> re.Match[str] | None:
    """Match a key and its colon at `start`. Group 2 is the key."""
    return _KEY.match(line, start) or _ODD_KEY.match(line, start)


def _is_yaml_line(line: str) -> bool:
    """Whether a line is a one-word key, or continues the value of one."""
    key = _key(line)
    return " " not in key[2] if key else line[0] in " \t-]"


@dataclass
class _Span:
    """Where one key stands in a document: its start, the start of its value, and its end."""

    key: str
    start: int
    value_start: int
    end: int


def _spans(lines: list[str], offset: int) -> tuple[list[_Span], str]:
    """Group the lines of a block at `offset` by top-level key. Also return any damage found."""
    spans: list[_Span] = []
    damage = ""
    margin = None
    opener: str | None = None  # What the last value starts with, until a stray line ends it.
    for line in lines:
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        end = offset + len(line)
        is_inside_text = opener in ("|", ">", '"', "'") and indent > (margin or 0)
        if content and (is_inside_text or not content.startswith("#")):
            if margin is None:
                margin = indent
            key = _key(line, indent) if indent <= margin else None
            wraps = opener in ("[", "{", '"', "'") and content[-1] in ",]}\"'"
            continues_value = indent > margin or content[0] in "-]}" or wraps
            if key:
                spans.append(_Span(key[2], offset, offset + key.end(), end))
                opener = line[key.end() :].lstrip()[:1]
            elif opener is not None and continues_value:
                spans[-1].end = end
            elif opener is not None:
                damage = f"The frontmatter line {content[:40]!r} is not `key: value`."
                opener = None
        offset = end
    return spans, damage


def _entries(raw: str, lines: list[str], offset: int) -> tuple[tuple[Entry, ...], str]:
    """Return the entries of the block whose lines start at `offset`, and any damage found."""
    spans, damage = _spans(lines, offset)
    entries = []
    for span in spans:
        source = tidy(raw[span.value_start : span.end])
        # Text copied from a web page has no-break spaces. In quotes, one may be meant.
        source = _PASTED_SPACE.sub(lambda match: match[1] or " ", source)
        if source.lstrip().startswith("[") and "]" not in source:
            damage = f"The list after `{span.key}` has no closing bracket."
        entries.append(Entry(span.key, _value(source), span.start, span.end))
    return tuple(entries), damage


def _value(source: str) -> object:
    """Return the value that the text after a key's colon stands for."""
    text = source.strip()
    if _NULL.fullmatch(text):
        return ""
    if not text or _PLAIN.fullmatch(text):
        return text
    # The YAML parser would take most of the time that reading a rule does.
    if _SIMPLE_VALUE.fullmatch(text):
        return _simple_value(text)
    if _SIMPLE_LIST.fullmatch(source.strip(" ").rstrip("\n")):
        return [_simple_value(member) for member in _SIMPLE_VALUE.findall(text)]
    try:
        value = _yaml(source)
    except ValueError:
        # The parser gives up on extreme nesting before it has reported any.
        _check_depth(max(accumulate(_DEPTH_CHANGE.get(character, 0) for character in text)))
        return _loose_value(text)
    if isinstance(value, list) and not all(isinstance(part, str) for part in value):
        return _loose_value(text) if "\n  " not in text else value  # `[TODO: fix]` is no mapping.
    return text if isinstance(value, dict) and text.startswith("{") else value


def _simple_value(text: str) -> str:
    """Return the text that a match of `_SIMPLE` stands for."""
    if text[0] == '"' and "\\" in text:
        return str(json.loads(text))
    return text[1:-1] if text[0] in "\"'" else text


def _yaml(source: str) -> object:
    """Parse a value as YAML with every scalar as text, or raise ValueError."""
    import yaml  # Slow to import, and most values are plain.

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    snippet = f"key: {source}"
    depth = 0
    try:
        for event in yaml.parse(snippet, loader):
            if getattr(event, "anchor", None) or getattr(event, "tag", None):
                raise ValueError("a leading *, & or ! is meant as text")
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            _check_depth(depth)
        return yaml.load(snippet, loader)["key"]
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Refusal("too_deep", "Its frontmatter nests more than 16 deep.", "Flatten it.")


def _loose_value(text: str) -> str | list[str]:
    """Read a value that YAML rejects as the text or list that its author meant."""
    lines = [line.strip() for line in text.split("\n") if line.strip()[:1] not in ("", "#")]
    if lines and all(line.startswith("- ") for line in lines):
        return [_unquote(line[2:]) for line in lines]
    joined = " ".join(lines)
    if listed := re.fullmatch(r"\[(.*)\](?:\s+#.*)?", joined):
        return split_commas(listed[1])
    return _unquote(joined)


def _unquote(text: str) -> str:
    """Return text without the quotes around it or the comment after it."""
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1(?:\s+#.*)?""", text.strip())
    return quoted[2] if quoted else text.partition(" # ")[0].strip()


def split_commas(text: str) -> list[str]:
    """Split on commas outside braces and quotes, so that `*.{ts,tsx}` stays whole."""
    parts = re.findall(r"""(?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^,])+""", text)
    return [_unquote(part) for part in parts if part.strip()]


def line(key: str, value: Value) -> str:
    """Return one entry that any YAML reader understands, without its line end."""
    if key in _TIME_KEYS and isinstance(value, str) and _TIME.fullmatch(value):
        return f"{key}: {value}"  # Unquoted, so that editors take it for a date.
    if isinstance(value, Scalar):
        return f"{key}: {_scalar(value)}"
    return f"{key}: [{', '.join(map(_scalar, value))}]"


def _scalar(value: Scalar) -> str:
    """Return a value as YAML, quoted only if it would otherwise be misread."""
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _LOOKS_TYPED.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda m: f"\\u{ord(m[0]):04x}", json.dumps(value, ensure_ascii=False))


def render(fields: Mapping[str, Value], body: str) -> str:
    """Return the text of a new file with these fields and this body."""
    lines = "".join(f"{line(key, value)}\n" for key, value in fields.items())
    return f"---\n{lines}---\n{body}\n"


def edit(
    document: Document, changes: Mapping[str, Value | None], body: str | None, newline: str
) -> str:
    """Set or drop keys and replace the body, leaving every other character as it is."""
    first = document.raw[document.entries[0].start :] if document.entries else ""
    margin = first[: len(first) - len(first.lstrip())]
    spans = {}
    for key, value in changes.items():
        beside, below = _comments(document, key)
        first_line = beside.strip() if value is None else line(key, value) + beside
        lines = [first_line, *below]
        spans[key] = "".join(margin + text + newline for text in lines if text)
    if body is not None:
        gap = _GAP.match(document.raw, document.body_start)
        body = (gap[0] if gap else "") + body.replace("\n", newline) + newline
    return splice(document, spans, body, newline)


def _comments(document: Document, key: str) -> tuple[str, list[str]]:
    """Return the comment on a key's first line, with the gap before it, and those below it."""
    beside = ""
    below = []
    for entry in document.entries:
        if fold_key(entry.key) != fold_key(key):
            continue
        source = re.sub(_END, "\n", document.raw[entry.start : entry.end]).partition(":")[2]
        bare = _COMMENT.sub(lambda match: "" if match[1] else match[0], source)
        if bare == source or _value(tidy(bare)) != entry.value:  # The # is part of the value.
            continue
        for match in _COMMENT.finditer(source):
            if not match[1]:  # Quoted text.
                continue
            before = source[: match.start()]
            if beside or "\n" in before:
                below.append(match[1])
            else:
                beside = " " * (len(before) - len(before.rstrip())) + match[1]
    return beside, below


def splice(document: Document, spans: Mapping[str, str], body: str | None, newline: str) -> str:
    """Return the document with new source text for some keys and, unless None, a new body."""
    raw = document.raw
    tail = raw[document.body_start :] if body is None else body
    pending = {fold_key(key): span for key, span in spans.items()}
    if document.closing is None:
        added = "".join(pending.values())
        looks_like_frontmatter = body is not None and _OPENING.match(body)
        return f"---{newline}{added}---{newline}{tail}" if added or looks_like_frontmatter else tail
    changed = set(pending)
    pieces = []
    position = 0
    for entry in document.entries:
        if fold_key(entry.key) in changed:
            pieces += [raw[position : entry.start], pending.pop(fold_key(entry.key), "")]
            position = entry.end
    fence = raw[document.closing : document.body_start]
    if tail and not fence.endswith(("\n", "\r")):
        fence += newline
    return "".join([*pieces, raw[position : document.closing], *pending.values(), fence, tail])
