"""Write and read the marked block that holds exported rules, in a file that people also edit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from byheart.formats import globs
from byheart.model.imported import full_text
from byheart.model.item import Item
from byheart.model.refusal import Refusal

BEGIN = "<!-- byheart:begin (from `byheart export`: change the rules, not this block) -->"
END = "<!-- byheart:end -->"

# Matches a code fence (so that markers inside one are passed over), a whole block, or a marker
# without its partner.
_BLOCK = re.compile(
    r"^(?P<fence>`{3,}+|~{3,}+)(?:(?!^(?P=fence)).)*+(?<=\n)(?P=fence)"
    r"|^(?P<block><!-- byheart:begin(?:(?!^<!-- byheart:).)*+<!-- byheart:end[^\n]*?-->)"
    r"|^(?P<stray><!-- byheart:(?:begin|end))",
    re.MULTILINE | re.DOTALL,
)
_ENTRY = re.compile(r"^- ((?:(?!^- ).)*?)\n  <!-- rule ([^\n]+) -->$", re.MULTILINE | re.DOTALL)
_FOR_FILES = "For files that match"
_PATHS_PREFIX = re.compile(rf"{_FOR_FILES} ((?:`[^`]+`(?:, )?)+): ")
# Code, which is left alone, then what a client would act on: `@path`, Kiro's `#[[`, and `<!--`.
_ACTIVE_MARKUP = re.compile(
    r"(`{3,}.*?`{3,}|`[^`\n]*`)|(?<!\S)(@[^\s`]*[\w/])|#\[\[|<!--", re.DOTALL
)
_CONDITION_LABELS = {
    "except_paths": "Except for",
    "branches": "On the branch",
    "except_branches": "Except on the branch",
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
    """One exported rule, as read back from a block."""

    id: str
    text: str
    paths: tuple[str, ...]


def render(rules: Sequence[Item], *, on_page: bool = True) -> str:
    """Return the block for these rules, markers included.

    `on_page` is for a file shared by many rules, such as AGENTS.md. It has no frontmatter, so each
    rule states its own globs. The block also gets a heading there, or its rules would seem to fall
    under the owner's last one, which may be "Never".
    """
    heading = ["## Project rules", ""] if on_page else []
    return "\n".join(
        [BEGIN, "", *heading, *(_render_entry(rule, on_page) for rule in rules), "", END]
    )


def _render_entry(rule: Item, with_paths: bool) -> str:
    """Return the list item for a rule: its conditions, its text, and a comment with its id."""
    text = _ACTIVE_MARKUP.sub(_escape_markup, full_text(rule.text))
    text = re.sub(r"<(?=!-- (?:byheart:|rule ))", "&lt;", text)
    lines = (_conditions_prefix(rule, with_paths) + text).split("\n")
    lines.append(f"<!-- rule {rule.id.replace('>', '')} -->")
    return "- " + "\n".join(f"  {line}" if line else "" for line in lines).lstrip()


def _conditions_prefix(rule: Item, with_paths: bool) -> str:
    """Return the words that say when a rule applies, such as "When running `git push`: "."""
    values_by_label = {_FOR_FILES: globs.explicit(rule.paths) if with_paths else []}
    for name, label in _CONDITION_LABELS.items():
        value = getattr(rule, name) or ()
        values_by_label[label] = [value] if isinstance(value, str) else list(value)
    prefix = ""
    for label, values in values_by_label.items():
        if values:
            quoted = ", ".join(f"`{_one_line(value)}`" for value in values)
            prefix += f"{label} {quoted}: "
    return prefix


def _one_line(value: str) -> str:
    return " ".join(value.replace("`", "'").split())


def _escape_markup(match: re.Match[str]) -> str:
    """Rewrite markup with which a rule's text would include a file, or hide what follows it."""
    code, at_path = match.groups()
    if code:
        return code
    if at_path:
        return f"`{at_path}`"
    if match[0] == "#[[":
        return "# [["
    comment_is_closed = "-->" in match.string[match.end() :]
    return "<!--" if comment_is_closed else "&lt;!--"


def _block_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each block."""
    for match in _BLOCK.finditer(text):
        if match["block"]:
            yield match.span()


def outside(text: str) -> str:
    """Return the text with blank lines for its blocks, which leaves what the owner wrote."""
    for start, end in reversed(list(_block_spans(text))):
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
    return text


def entries(text: str) -> list[Entry]:
    """Return the rules in all the blocks of a text."""
    rules = []
    for start, end in _block_spans(text):
        for body, rule_id in _ENTRY.findall(text[start:end]):
            paths: tuple[str, ...] = ()
            if prefix := _PATHS_PREFIX.match(body):
                paths = tuple(re.findall("`([^`]+)`", prefix[1]))
                body = body[prefix.end() :]
            rules.append(Entry(rule_id, body.replace("\n  ", "\n"), paths))
    return rules


def as_exported(rule: Item) -> str:
    """Return the text that a rule has after it is exported and read back."""
    return entries(render([rule]))[0].text


def has_block(text: str) -> bool:
    """Return whether the text holds a block of exported rules."""
    return any(_block_spans(text))


def place(raw: str, block: str | None, newline: str, file_name: str) -> str:
    """Return the file's text with `block` in place of the old block, or else at the end.

    With no `block`, the old one is removed. The text around it does not change.
    """
    text = raw.replace("\r", "\n") if newline == "\r" else raw
    if any(match["stray"] for match in _BLOCK.finditer(text)):
        raise Refusal(
            "damaged_block",
            f"{file_name} has a byheart:begin or byheart:end line without its partner.",
            "Remove that line, and any exported rules next to it, then export again.",
        )
    new = block.replace("\n", newline) if block else ""
    spans = list(_block_spans(text))
    if not spans:
        if not block:
            return raw
        if raw and not raw.endswith(newline * 2):
            raw += newline if raw.endswith(newline) else newline * 2
        return raw + new + newline
    for start, end in reversed(spans[1:]):
        raw = raw[:start] + raw[end:]
    start, end = spans[0]
    head, tail = raw[:start], raw[end:]
    if not block and tail == newline:
        return head.removesuffix(newline) if head.endswith(newline * 2) else head
    return head + new + tail
