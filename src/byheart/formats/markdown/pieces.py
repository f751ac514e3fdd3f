"""The pieces that a page is split into, and the context that is put in front of a rule."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from byheart.model import wording
from byheart.model.item import MAX_SHOWN
from byheart.model.wording import Stance

# The most characters of example or explanation that are kept with a rule.
MAX_DETAIL = 1500


@dataclass
class Piece:
    """A rule, or a passage for the library. A rule's first paragraph is what agents are shown."""

    paragraphs: list[str]
    line: int
    title: str = ""
    is_rule: bool = False

    @property
    def text(self) -> str:
        """The paragraphs as one text."""
        return "\n\n".join(self.paragraphs)


@dataclass(frozen=True)
class Context:
    """The headings and lead-ins above a statement, which it needs in order to make sense."""

    headings: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()
    titled: bool = False
    """Whether its only heading is the page's title, for want of a better one."""
    threshold: Stance = Stance.UNCLEAR
    """The weakest stance at which a list item counts as a rule."""

    def under(self, lead: str) -> Context:
        """Return the context of the statements that follow a lead-in."""
        threshold = self.threshold
        names_rules = len(lead.split()) < 8 and wording.prescribes(lead)
        if names_rules or wording.stance(lead) >= Stance.INSTRUCTS:
            threshold = Stance.DESCRIBES
        elif wording.surveys(lead):
            threshold = Stance.INSISTS
        says_nothing = wording.is_generic(lead) or wording.is_about_the_file(lead)
        if says_nothing and not wording.governs(lead):
            return replace(self, threshold=threshold)
        if wording.is_label(lead) and not self.leads:
            nearest = () if self.titled else self.headings[-1:]
            kept = (
                heading
                for heading in self.headings
                if heading in nearest or wording.governs(heading)
            )
            return Context((*kept, label_of(lead)), threshold=threshold)
        return replace(self, leads=(*self.leads, lead), threshold=threshold)

    def show(self, statement: str) -> str | None:
        """Return the statement with as much context in front as fits in a rule's shown text.

        Return None if the context that it cannot do without does not fit.
        """
        sentence = " ".join([*map(as_lead, self.leads), statement])
        headings = list(self.headings)
        while True:
            shown = f"{' > '.join(headings)}: {sentence}" if headings else sentence
            if len(shown) <= MAX_SHOWN:
                return shown
            spare = next((heading for heading in headings if not wording.governs(heading)), None)
            if spare is None:
                return None
            headings.remove(spare)


@dataclass
class Parts:
    """The rules found in some blocks, and the source text of everything else in them."""

    rules: list[Piece] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)

    def add(self, other: Parts) -> None:
        """Append another result to this one."""
        self.rules += other.rules
        self.rest += other.rest


def label_of(heading: str) -> str:
    """Return a heading without its emphasis, number and emoji. A cross stays: it means "do not"."""
    bare = re.sub(
        r"(`[^`]*`)|\*\*(?!/)(.+?)(?<!/)\*\*", lambda match: match[1] or match[2], heading
    )
    return re.sub(r"^[^\w`.@(\[*❌🚫⛔]*(?:\d+(?:\.\d+)*[.)] +)?|[:：\s]+$", "", bare) or heading


def as_lead(lead: str) -> str:
    """Return a lead-in with a colon added, unless it ends with one or with a full stop."""
    return lead if wording.leads_in(lead) or lead.endswith((".", "。")) else f"{lead}:"
