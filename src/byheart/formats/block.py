"""The marked block that holds exported rules, in a file that people may also edit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from byheart.formats import globs
from byheart.formats.markdown.pieces import ASIDE, MORE
from byheart.model.item import Item
from byheart.model.refusal import Refusal

BEGIN = "<!-- byheart:begin (from `byheart export`: change the rules, not this block) -->"
END = "<!-- byheart:end -->"

_BLOCK = re.compile(
    r"^(?P<fence>`{3,}+|~{3,}+)(?:(?!^(?P=fence)).)*+(?<=\n)(?P=fence)"
    r"|^(?P<block><!-- byheart:begin(?:(?!^<!-- byheart:).)*+<!-- byheart:end[^\n]*?-->)"
    r"|^(?P<stray><!-- byheart:(?:begin|end))",
    re.MULTILINE | re.DOTALL,
)
_ENTRY = re.compile(r"^- ((?:(?!^- ).)*?)\n  <!-- rule ([^\n]+) -->$", re.MULTILINE | re.DOTALL)
_FOR_FILES = "For files that match"
_FOR = re.compile(rf"{_FOR_FILES} ((?:`[^`]+`(?:, )?)+): ")
_LIVE = re.compile(r"(`{3,}.*?`{3,}|`[^`\n]*`)|(?<!\S)(@[^\s`]*[\w/])|#\[\[|<!--", re.DOTALL)
_CONDITIONS = {
    "except_paths": "Except for",
    "subtree": "Within",
    "profile": "In the working mode",
    "agent_class": "For agents of the type",
    "agent": "For the agent",
    "skill": "While using the skill",
    "instance": "For the instance",
    "commands": "When running",
    "moments": "At the moment of",
    "tools": "When calling",
}


@dataclass(frozen=True)
class Entry:
    """A rule as a block holds it."""

    id: str
    text: str
    paths: tuple[str, ...]


def render(rules: Sequence[Item], *, on_page: bool = True) -> str:
    """A page has no header for globs, and its last heading, such as "Never", is not ours."""
    heading = ["## Project rules", ""] if on_page else []
    return "\n".join([BEGIN, "", *heading, *(_entry(rule, on_page) for rule in rules), "", END])


def _entry(rule: Item, with_paths: bool) -> str:
    named = {_FOR_FILES: globs.explicit(rule.paths) if with_paths else []}
    for name, words in _CONDITIONS.items():
        value = getattr(rule, name) or ()
        named[words] = [value] if isinstance(value, str) else list(value)
    limits = "".join(
        f"{words} {', '.join(f'`{_one_line(v)}`' for v in values)}: "
        for words, values in named.items()
        if values
    )
    text = _LIVE.sub(_inert, _whole(rule.text))
    text = re.sub(r"<(?=!-- (?:byheart:|rule ))", "&lt;", text)
    lines = [*(limits + text).split("\n"), f"<!-- rule {rule.id.replace('>', '')} -->"]
    return "- " + "\n".join(f"  {line}" if line else "" for line in lines).lstrip()


def _whole(text: str) -> str:
    """For a reader who cannot open the rule, and has no use for what import kept as an aside."""
    shown, _, detail = text.partition(f"\n\n{ASIDE}")[0].partition("\n\n")
    shown = shown.removesuffix(f" {MORE}")
    overlap = next((n for n in range(len(shown), 20, -1) if detail.startswith(shown[-n:])), 0)
    return shown + detail[overlap:] if overlap else f"{shown}\n\n{detail}".strip()


def _one_line(value: str) -> str:
    return " ".join(value.replace("`", "'").split())


def _inert(found: re.Match[str]) -> str:
    """Keep a rule's text from pulling in a file, or from hiding what follows it."""
    if found[1]:
        return found[0]
    if found[2]:
        return f"`{found[2]}`"
    closed = "-->" in found.string[found.end() :]
    return "# [[" if found[0] == "#[[" else "<!--" if closed else "&lt;!--"


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for found in _BLOCK.finditer(text):
        if found["block"]:
            yield found.span()


def outside(text: str) -> str:
    """The owner's own text."""
    for start, end in reversed(list(_spans(text))):
        text = text[:start] + text[end:]
    return text


def entries(text: str) -> list[Entry]:
    found = []
    for start, end in _spans(text):
        for body, name in _ENTRY.findall(text[start:end]):
            limit = _FOR.match(body)
            paths = tuple(re.findall("`([^`]+)`", limit[1])) if limit else ()
            rule = body[limit.end() if limit else 0 :].replace("\n  ", "\n")
            found.append(Entry(name, rule, paths))
    return found


def as_exported(rule: Item) -> str:
    """The text that `entries` gives back for a rule."""
    return entries(render([rule]))[0].text


def has_block(text: str) -> bool:
    return any(_spans(text))


def place(raw: str, block: str | None, newline: str, name: str) -> str:
    """Put the block where the old one is, or at the end, or remove it. Nothing else changes."""
    text = raw.replace("\r", "\n") if newline == "\r" else raw
    if any(found["stray"] for found in _BLOCK.finditer(text)):
        raise Refusal(
            "damaged_block",
            f"{name} has a byheart:begin or byheart:end line without its partner.",
            "Remove that line, and any exported rules next to it, then export again.",
        )
    new = block.replace("\n", newline) if block else ""
    spans = list(_spans(text))
    if not spans:
        if not block:
            return raw
        gap = "" if not raw or raw.endswith(newline * 2) else newline
        return raw + ("" if not raw or raw.endswith(newline) else newline) + gap + new + newline
    for start, end in reversed(spans[1:]):
        raw = raw[:start] + raw[end:]
    head, tail = raw[: spans[0][0]], raw[spans[0][1] :]
    if not block and tail == newline:
        return head.removesuffix(newline) if head.endswith(newline * 2) else head
    return head + new + tail
