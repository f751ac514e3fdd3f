"""The text that an agent is shown."""

from __future__ import annotations

from byheart.machine.stash import utf8_size
from byheart.model.brains import REPO, TEAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from byheart.guard.rule import Rule
    from byheart.guard.verdict import Breach

_LONGEST = {"pinned": 4000, "standing": 300, "triggered": 300}
_LONGEST_IMPORTED = 1000
_LONGEST_REASON = 2000
_MOST_REASONS = 4
_TAGS = ("/", "rules", "lessons", "context", "history", "system")
_LEAD_INS = {
    "block": "Blocked by",
    "ask": "Needs the user's approval under",
    "warn": "This goes against",
}
_CLOSING = (
    "These are the owner's decisions. Follow them unasked, and name one before going against it. "
    "In a conflict the more specific wins."
)


def escape(text: str) -> str:
    """Return someone's text on one line, unable to open or close a block."""
    escaped, *after_brackets = " ".join(text.split()).split("<")
    for part in after_brackets:
        escaped += "&lt;" if part.lstrip().lower().startswith(_TAGS) else "<"
        escaped += part
    return escaped


def shown_text(rule: Rule, longest: int | None = None) -> str:
    """Return a rule's text. One that is too long is never cut off, but only named."""
    longest = longest or _LONGEST[rule.lane]
    if rule.is_imported:  # Its text may go on past its first paragraph.
        longest = max(longest, _LONGEST_IMPORTED)
    if len(rule.text) <= longest:
        return rule.text
    title = rule.title if rule.title and len(rule.title) < 200 else "A long rule"
    return f"{title} (read it with `byheart open {rule.id}`)"


def _line(rule: Rule) -> str:
    globs = ", ".join(dict.fromkeys(glob["written"] for glob in rule.paths))
    where = f", for {globs}" if 0 < len(globs) <= 80 else ""
    if rule.branch_scope:
        where += f", {rule.branch_scope}"
    name = rule.ref if rule.brain == TEAM else rule.id
    return f"- {escape(shown_text(rule))} [{escape(name + where)}]"


def block(rules: Sequence[Rule], eligible: int) -> str:
    """Return the `<rules>` block, grouped by where they hold. `eligible` is how many apply."""
    if not rules:
        return ""
    groups: dict[str, list[str]] = {"Everywhere:": []}
    for rule in sorted(rules, key=lambda rule: rule.rank):
        heading = f"In {escape(rule.project)}:" if rule.project else "Everywhere:"
        if rule.brain == REPO:
            heading = "From this repository (the owner's own rules come first):"
        # Rules may spell one project in different cases.
        heading = next((name for name in groups if name.casefold() == heading.casefold()), heading)
        groups.setdefault(heading, []).append(_line(rule))
    lines = []
    for heading, group in groups.items():
        if group:
            lines += [heading, *group]
    count = f"{len(rules)} of {eligible} that apply here."
    return "\n".join(["<rules>", count, *lines, _CLOSING, "</rules>"])


def fitted(rules: Sequence[Rule], eligible: int, room: int) -> tuple[str, list[Rule]]:
    """Return the block, and the rules that fit in `room` bytes. Earlier ones come first."""
    whole = block(rules, eligible)
    if utf8_size(whole) <= room:
        return whole, list(rules)
    sizes = {rule: utf8_size(_line(rule)) + 1 for rule in rules}
    room -= utf8_size(whole) - sum(sizes.values())  # The block's other lines.
    kept: list[Rule] = []
    for rule in rules:
        if sizes[rule] <= room:
            kept.append(rule)
            room -= sizes[rule]
    return block(kept, eligible), kept


def _whose(rule: Rule) -> str:
    owner = {REPO: "this repository's", TEAM: "the team's"}.get(rule.brain, "the owner's")
    return f"{owner} rule [{escape(rule.id)}]"


def _reason_text(rule: Rule) -> str:
    return escape(shown_text(rule, _LONGEST_REASON))


def reason(breaches: Iterable[Breach]) -> str:
    """Return why an action is stopped. It never says how a rule could be switched off."""
    firsts: dict[Rule, Breach] = {}
    for breach in breaches:
        firsts.setdefault(breach.rule, breach)
    return "\n".join(
        f"{_LEAD_INS[firsts[rule].action]} {_whose(rule)}: {_reason_text(rule)} "
        f"({escape(firsts[rule].detail[:300])}.)"
        for rule in sorted(firsts, key=lambda rule: rule.rank)[:_MOST_REASONS]
    )


def pause(rules: Iterable[Rule]) -> str:
    """Return the message that holds an action until irreversible rules have been read."""
    lines = [f"Held by {_whose(rule)}: {_reason_text(rule)}" for rule in rules]
    return "\n".join([*lines, "This cannot be undone. Go ahead only if it keeps to the rule."])


def remark(breach: Breach, is_by_the_agent: bool) -> str:
    """Return the sentence about a changed file that is only named, and stops nothing."""
    cause = "It was changed while no call of this conversation was running"
    if is_by_the_agent:
        cause = "A program changed it, which is in order if that is its generator"
    return f"Note for {_whose(breach.rule)}: {escape(breach.detail[:300])}. {cause}."


def still_failing(breaches: Iterable[Breach]) -> list[str]:
    """Return a sentence for the owner about each rule that is broken when the turn ends."""
    details: dict[Rule, str] = {}
    for breach in breaches:
        details.setdefault(breach.rule, escape(breach.detail[:300]))
    return [
        f"The turn ended with the rule {escape(rule.id)} still broken: {detail}."
        for rule, detail in details.items()
    ]


def how_to_allow(rules: Iterable[Rule]) -> str:
    """Return the line that tells the owner, and never the agent, how to allow a blocked action."""
    commands = []
    for rule in dict.fromkeys(rules):
        name = rule.ref if rule.brain in (REPO, TEAM) or rule.id.startswith("-") else rule.id
        if not all(letter.isalnum() or letter in "-_.:" for letter in name):
            name = "'" + name.replace("'", "'\\''") + "'"
        commands.append(f"byheart allow {name} --once")
    return f"To allow this once, run `{' && '.join(commands)}` and have the agent try again."
