"""The text that an agent is shown."""

from __future__ import annotations

from byheart.model.brains import REPO, TEAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from byheart.guard.rule import Rule
    from byheart.guard.verdict import Breach

_LONGEST = {"pinned": 4000, "standing": 300, "triggered": 300}
_LONGEST_REASON = 2000
_MOST_REASONS = 4
_CLOSING = (
    "These are the owner's decisions. Follow them unasked, and name one before going against it. "
    "In a conflict the more specific wins."
)


def escape(text: str) -> str:
    """Keep someone's text on one line, and from opening or closing a block."""
    first, *rest = " ".join(text.split()).split("<")
    tags = ("/", "rules", "lessons", "context", "system")
    return first + "".join(
        ("&lt;" if p.lstrip().lower().startswith(tags) else "<") + p for p in rest
    )


def shown_text(rule: Rule, longest: int | None = None) -> str:
    """A rule is never cut off: one that is too long is only named."""
    if len(rule.text) <= (longest or _LONGEST[rule.lane]):
        return rule.text
    title = rule.title if rule.title and len(rule.title) < 200 else "A long rule"
    return f"{title} (read it with `byheart open {rule.id}`)"


def _line(rule: Rule) -> str:
    globs = ", ".join(dict.fromkeys(glob[0] for glob in rule.paths))
    where = f", for {globs}" if 0 < len(globs) <= 80 else ""
    name = rule.ref if rule.brain == TEAM else rule.id
    return f"- {escape(shown_text(rule))} [{escape(name + where)}]"


def block(rules: Sequence[Rule], eligible: int) -> str:
    if not rules:
        return ""
    groups: dict[str, list[str]] = {"Everywhere:": []}
    for rule in sorted(rules, key=lambda rule: rule.rank):
        heading = f"In {escape(rule.project)}:" if rule.project else "Everywhere:"
        if rule.brain == REPO:
            heading = "From this repository (the owner's own rules come first):"
        known = next((name for name in groups if name.casefold() == heading.casefold()), heading)
        groups.setdefault(known, []).append(_line(rule))
    lines = [line for heading, group in groups.items() if group for line in (heading, *group)]
    count = f"{len(rules)} of {eligible} that apply here."
    return "\n".join(["<rules>", count, *lines, _CLOSING, "</rules>"])


def fitted(rules: Sequence[Rule], eligible: int, room: int) -> tuple[str, list[Rule]]:
    """The block, and the rules that it has room for in `room` bytes. Earlier ones come first."""
    kept: list[Rule] = []
    for rule in rules:
        if len(block([*kept, rule], eligible).encode("utf-8", "replace")) <= room:
            kept.append(rule)
    return block(kept, eligible), kept


def _whose(rule: Rule) -> str:
    owner = {REPO: "this repository's", TEAM: "the team's"}.get(rule.brain, "the owner's")
    return f"{owner} rule [{escape(rule.id)}]"


def _quote(rule: Rule) -> str:
    return escape(shown_text(rule, _LONGEST_REASON))


def reason(breaches: Iterable[Breach]) -> str:
    """Why an action is stopped. It never says how a rule could be switched off."""
    first = {breach.rule: breach for breach in reversed(list(breaches))}
    verbs = {
        "block": "Blocked by",
        "ask": "Needs the user's say under",
        "warn": "This goes against",
    }
    return "\n".join(
        f"{verbs[rule.action]} {_whose(rule)}: {_quote(rule)} ({escape(first[rule].detail[:300])}.)"
        for rule in sorted(first, key=lambda rule: rule.rank)[:_MOST_REASONS]
    )


def pause(rules: Iterable[Rule]) -> str:
    lines = [f"Held by {_whose(rule)}: {_quote(rule)}" for rule in rules]
    return "\n".join([*lines, "This cannot be undone. Go ahead only if it keeps to the rule."])
