"""What a page is cut into, and the context that goes in front of a rule."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from byheart.formats.markdown import wording
from byheart.formats.markdown.wording import Stance
from byheart.model.item import MAX_SHOWN

MAX_DETAIL = 1500
MORE = "(open this rule for the rest)"
ASIDE = "From the file:"
"""Opens a paragraph of detail that is kept only so that nothing is lost."""

_BANS = re.compile(
    r"\b(?:never|don['’]ts?|do not|avoid|not to do)(?: (?:do|run|use))?(?: these| this)?: (.+)",
    re.IGNORECASE,
)


@dataclass
class Piece:
    """A rule, or a passage for the library."""

    paragraphs: list[str]
    line: int
    title: str = ""
    is_rule: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)


@dataclass(frozen=True)
class Context:
    """What stands above a statement."""

    headings: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()
    titled: bool = False
    """Its only heading is the page's title, for want of a better one."""
    bar: Stance = Stance.UNCLEAR
    """The stance from which a list item is a rule."""

    def under(self, lead: str) -> Context:
        bar = self.bar
        names_rules = len(lead.split()) < 8 and wording.prescribes(lead)
        if names_rules or wording.stance(lead) >= Stance.INSTRUCTS:
            bar = Stance.DESCRIBES
        elif wording.surveys(lead):
            bar = Stance.INSISTS
        empty = wording.is_bland(lead) or wording.is_about_the_file(lead)
        if empty and not wording.governs(lead):
            return replace(self, bar=bar)
        if wording.is_label(lead) and not self.leads:
            near = () if self.titled else self.headings[-1:]
            above = (h for h in self.headings if h in near or wording.governs(h))
            return Context((*above, label_of(lead)), bar=bar)
        return replace(self, leads=(*self.leads, lead), bar=bar)

    def show(self, statement: str) -> str | None:
        """The statement after as much context as fits; None if what it needs does not fit."""
        said = " ".join([*map(as_lead, self.leads), statement])
        headings = list(self.headings)
        while True:
            shown = f"{' > '.join(headings)}: {said}" if headings else said
            if len(shown) <= MAX_SHOWN:
                return shown
            spare = next((h for h in headings if not wording.governs(h)), None)
            if spare is None:
                return None
            headings.remove(spare)


@dataclass
class Parts:
    """Blocks sorted into rules and the rest."""

    rules: list[Piece] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)

    def add(self, other: Parts) -> None:
        self.rules += other.rules
        self.rest += other.rest


def label_of(heading: str) -> str:
    """Without its emphasis, number and ornament, though a cross still means "do not"."""
    bare = re.sub(r"(`[^`]*`)|\*\*(?!/)(.+?)(?<!/)\*\*", lambda m: m[1] or m[2], heading)
    return re.sub(r"^[^\w`.@(\[*❌🚫⛔]*(?:\d+(?:\.\d+)*[.)] +)?|[:：\s]+$", "", bare) or heading


def with_bans_spelled_out(shown: str) -> str:
    """A heading such as "Don't" forbids each thing under it, so say that of each."""
    plain = re.sub(r"(`[^`]*`)|\*\*", r"\1", shown)
    return _BANS.sub(lambda ban: " ".join(f"Never {b}." for b in ban[1].split("; ")), plain)


def as_lead(lead: str) -> str:
    return lead if wording.leads_in(lead) or lead.endswith((".", "。")) else f"{lead}:"
