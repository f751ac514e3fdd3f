"""Split a rule's text into directives: single bans and orders, each with what limits it.

However a ban is worded, it comes out as a verb and its object. "`x` must not be edited", "No edits
to `x`" and "Don't: edit `x`" all give the ban "edit `x`".
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from byheart.enforce import verbs
from byheart.enforce.spans import MARK, Span, mask
from byheart.enforce.tables import compile_with, read_table
from byheart.model import wording


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z§(])")
_SEPARATOR = re.compile(r"(: |; | > | ?[—–] ?| --? | → | -> | \| )")
_PARENTHESIS = re.compile(r" ?\(([^()]*)\)")
_LIST_OF_SPANS = _pattern(
    rf"(?:like |including )?{MARK}(?:(?:,| or| and|/|, or|, and| /) ?{MARK})*"
)

_PERMISSION = (
    r"\b(?:ask|approv|permission|consent|confirm|request|instruct|told|tell|authori[sz]|sign-?off"
    r"|go-ahead|say|discuss|direct(?:ed|ion)|agree|consult|check(?:ing)? with|\byes\b|\bok\b|want"
    r"|justif|explicit|allowed it|talk|the user|someone|(?:good|strong|clear|compelling) reason"
    r"|the task (?:\w+ly )?(?:calls|requires|needs))"
)
_PROVISO = _pattern(
    rf",? ?\b(?:without|unless|until|before|except (?:when|if|on|with))\b[^,;]*?{_PERMISSION}[^,;]*"
    r"|,? ?\b(?:on (?:your|its) own(?: initiative| accord)?|by itself|unprompted|unasked"
    r"|proactively"
    r"|automatically"
    r"|autonomously|unilaterally|silently)\b"
)
_ASK_FIRST = _pattern(
    rf"^(?:always |please |you |must |stop and )*(?:(?:ask|check with|consult|confirm|discuss)\b"
    r"(?! (?:which|what|where|how|whether|that|for (?!\w* ?(?:approv|permi|conf(?!ig)))))"
    rf"|(?:get|obtain|seek|wait for|require|need)\b[^,]*?{_PERMISSION})[^,]*? before (?P<act>.+)"
    rf"|^only (?P<only>.+?) (?:when|if|after|once|with|on)\b[^,]*?{_PERMISSION}.*"
    rf"|^(?P<then_only>.+?) only (?:when|if|after|once|with|on)\b[^,]*?{_PERMISSION}.*"
    rf"|^(?P<needs>.+?) (?:requires?|needs?) .*\b(?:approv|permission|agreed|sign-?off).*"
)
_HEDGE = _pattern(
    r",? ?\b(?:prefer\w*|favou?r|ideally|(?<!not )(?<!never )try (?:not )?to|aim (?:to|for)"
    r"|generally|usually|typically"
    r"|normally|in general|by default|(?<!you )consider|recommended|discouraged|as much as possible"
    r"|unless (?:\w+ly )?(?:necessary|needed|required|unavoidable)$"
    r"|(?:where|when|whenever|wherever|if) (?:at all )?(?:possible|practical|feasible|you can))\b"
)
_BAN_WORD = _pattern(
    r"\b(?:(?P<modal>(?:must|should|may|shall) (?:not|never)"
    r"|(?:are|is) (?:not|never) (?:allowed |permitted )?to|(?:are|is) forbidden (?:to|from))"
    r"|do not|never|avoid|(?P<no>no|zero))(?: ever)?\b,? ?"
)
_ADDRESSEE = _pattern(
    r"(?:^|,|\b(?:and|but|so|then))\s*(?:(?:please|you|we|the|an?|ai|coding|agents?|claude|llms?"
    r"|assistants?|contributors|absolutely|strictly|also|always|just|new|all|code)\s*)*$"
)
_OF_A_LAYER = _pattern(r"never (?:imports?|call|use)\b")
"""After a subject, as in "components never call `x`", it is a ban for those files."""
_BAN_LABEL = _pattern(
    r"(?:(?:what|things?|patterns?|commands?|files?|actions?|you|claude|agents?|to|strictly|hard"
    r"|this|an|ai|always|utterly"
    r"|absolute\w*|common|must|should) )*(?:do not|never|not to|not(?= do)|(?<=must )not|avoid"
    r"|forbidden|prohibited|banned|disallowed|not allowed|prohibitions|anti-?patterns"
    r"|never (?:allowed|permitted)|off[- ]limits)(?: for (?:this |the |an? )?(?:agents?|you))?"
    r"(?: ever)?(?: (?P<verb>\w+))??(?: (?:any of |do )?(?:these|this|the following|list))?"
    r"(?: (?:commands?|patterns?|actions?|things|files|practices|operations|rules|apis?))?"
)
_ASK_LABEL = _pattern(
    r"(?:always )?ask (?:\w+ ){0,2}(?:first|before)"
    r"|(?:these )?(?:requires?|needs?) (?:\w+ )?(?:approval|confirmation)"
)
_PASSIVE = _pattern(
    r"(?P<object>.+?),? (?:(?:must|should|may|shall|can) (?:not|never)(?: ever)? be"
    r"|(?:is|are) (?:not|never) to be|(?:is|are) never(?= edited| modified"
    r"| touched)) (?P<how>(?:\w+ly )?)(?P<verb>[\w-]+)(?P<rest>.*)"
    r"|(?P<nothing>nothing) (?:is|gets|(?:may|should|can"
    r"|must) be) (?:ever )?(?P<done>\w+)(?P<where>.*)"
)
_DECLARED = _pattern(
    r"(?P<object>.+?) (?:is|are) (?:\w+ly )?(?:(?P<banned>deprecated|forbidden|banned"
    r"|prohibited|disallowed"
    r"|(?:not|never) (?:allowed|permitted|ok|acceptable))|read-only|off[- ]limits|frozen"
    r"|immutable)(?P<rest>.*)"
)
_CONTRAST = _pattern(
    r"(?:(?:,|^| and| but|(?<=\d)) ?not|,? ?\binstead of|,? ?\brather than"
    r"|(?<=\d) over| over(?= §)) (?!just|only)"
)
_REPLACEMENT = _pattern(r"instead of (?P<old>[^,]+), (?P<new>.+)")
_CHOICE = _pattern(
    rf"(?:^|, )(?:(?:always|only|please|we|you|must|should) )*(?:use|prefer|favou?r|run|call|write"
    rf"|import|pick|choose|stick|go through|{MARK})|\b(?:must|should|always) (?:use|go through)\b"
    r"|\b(?:project|repo|repository|codebase) uses\b|\b(?:are|be) named\b|\btakes? §|\b(?:it|them) with (?:the )?§"
    r"|\b(?:go(?:es)?|runs?|comes?|is done|are (?:run|written|made)) (?:through|via|with|from)\b"
    r"|\balways\b|\b(?:we|to) use\b|\b(?:is|are) (?:written|indented|done|spelled)\b"
)
_END_OF_BAN = _pattern(
    r",? \b(?:because|since|as (?:it|this|these|they|that)|so (?:that|it|we|the)|which|otherwise"
    r"|to (?:avoid|prevent|keep|ensure)|or (?:it|you|the \w+) will|even|not even|no matter"
    r"|regardless|in favou?r of)\b.*"
    r"|(?:,| and| but),? (?:but |and )?(?:always|only|instead|just|use|prefer|rather|it|they|this"
    r"|let|ask|keep|name|go|leave|fix|we|give)\b.*"
    r"|, (?:run|call|edit|create|write) .*instead.*|, that \w+s .*"
)
_LIMIT = _pattern(
    r"^(?:when|whenever|if|while|during|for|in|inside|within|under|on|after|before|once|until"
    r"|outside|to|unless|except|only|with|without|at|from)\b"
)
_OPENING_CONDITION = _pattern(r"(?:if|when|whenever|in|inside) [^,]+(?=,)")
_NO_VERB = _pattern(r"plain|bare|raw|direct|just|the|an?")
"""Words that start the object of a ban with no verb, as in "never plain `python`"."""
_SHELL_EXAMPLE = re.compile(r"(?ms)^```(?:sh|bash|shell|zsh|console|text|txt)?\n(.*?)^```")
_TASK_HEADING = _pattern(
    r"(?:adding|creating|updating|changing|bumping|upgrading|migrating|porting|removing|reviewing"
    r"|resolving|fixing|regenerating|cutting|preparing) (?!changes|code\b|commits?|prs?\b|pull).+"
    r"|troubleshooting|debugging|releas(?:es?|ing)(?: process| checklist)?"
)
_ONLY_WAITS = _pattern(r"(?:never|do not) .+ (?:without (?:first )?running|(?:until|unless) §)")
"""A ban that is an order to do something first, which `waits` reads."""
_NOT_REQUIRED = _pattern(r"\b(?:no need|not (?:need|have)) to\b")
_GIVES_ORDERS = _pattern(r"\b(?:use|always|only|never|not|no|must|prefer|keep)\b")
_EXCEPTION = _pattern(
    r"(?<!no )(?<!without )\bexceptions?(?::| is| are| for)|\b(?:except|unless|other than) "
    r"|\b(?:is|are) (?:(?!never|not)\w+ )?(?:fine|ok|okay|acceptable|allowed|permitted"
    r"|exempt)\b(?<!not allowed)"
    r"(?<!not permitted)|\b(?:last resort|if you must|sparingly)\b"
)


@dataclass(frozen=True)
class Directive:
    """One ban or order. Its texts have marks in place of spans."""

    words: str
    """What is banned, from its verb on, or the whole of an order."""
    spans: tuple[Span, ...]
    """All the spans of the rule, by the number in their mark."""
    is_ban: bool = False
    action: str | None = None
    """`ask` if the owner can permit it, and `warn` if it is hedged."""
    limits: tuple[str, ...] = ()
    """Phrases from outside its words that say when or where it holds."""
    earlier: str = ""
    """The rule's text before it, headings included."""
    later: str = ""
    is_contrast: bool = False
    """Whether it is the Y of "use X, not Y"."""
    has_unknown_verb: bool = False
    """Whether it starts with a verb that may mean anything, as "never forget `x`" does."""
    may_describe: bool = False
    """Whether it may only describe, as the "no `tsc`" of "a quick build, no `tsc`" does."""
    example_lines: tuple[str, ...] = ()
    """The lines of the example that follows a whole rule, without their comments."""

    def spans_in(self, words: str) -> list[Span]:
        """Return the spans whose marks are in some words."""
        return [self.spans[int(mark[1:])] for mark in re.findall(MARK, words)]

    def unmasked(self, words: str) -> str:
        """Return some words with each span's text in place of its mark."""
        return re.sub(MARK, lambda mark: self.spans[int(mark[0][1:])].text, words)

    @property
    def whole_text(self) -> str:
        """The whole rule, without marks."""
        return self.unmasked(f"{self.earlier} {self.words} {self.later}")

    @property
    def headings(self) -> list[str]:
        """The headings and labels before it, outermost first."""
        return re.split(r": | > ", self.earlier.lstrip(". "))[:-1]

    @property
    def task(self) -> str | None:
        """The heading that keeps it to one task, such as "Adding a provider", or None."""
        return next(filter(_TASK_HEADING.fullmatch, self.headings), None)

    @property
    def exception(self) -> str | None:
        """The words, after it, with which the rule starts to make an exception, or None."""
        match = _EXCEPTION.search(_PROVISO.sub("", self.later))
        return match[0].strip(": ") if match else None


@dataclass(frozen=True)
class _Lead:
    """What the headings and lead-ins so far say of the clauses that follow them."""

    ban_verb: str | None = None
    """The verb of a lead-in that bans, as in "Never run:". It is empty for a bare "Don't:"."""
    action: str | None = None
    limits: tuple[str, ...] = ()


@cache
def _respellings() -> list[tuple[re.Pattern[str], str]]:
    table = read_table("respellings")
    return [(compile_with(table["words"], old), new) for old, new in table["respellings"]]


@lru_cache(maxsize=4096)
def read_whole(text: str, detail: str = "") -> Directive:
    """Return all of a rule's text as one order. `detail` is what follows its first paragraph."""
    masked, spans = mask(text)
    for pattern, spelling in _respellings():
        masked = pattern.sub(spelling, masked)
    example = _SHELL_EXAMPLE.match(detail.strip())
    lines = example[1].replace("\\\n", " ").splitlines() if example else []
    uncommented = (re.sub(r"(?:^|\s)#.*", "", line).strip().removeprefix("$ ") for line in lines)
    return Directive(masked.strip(), spans, example_lines=tuple(filter(None, uncommented)))


def sentences(words: str) -> list[str]:
    """Split a directive's words into sentences."""
    return _SENTENCE_END.split(words)


def is_hedged(words: str) -> bool:
    """Return whether some words only prefer or recommend."""
    return bool(_HEDGE.search(words))


@lru_cache(maxsize=4096)
def read_directives(text: str) -> tuple[Directive, ...]:
    """Return the bans and orders in a rule's text, in order."""
    whole = read_whole(text)
    spans = whole.spans
    clauses = list(_clauses(whole.words))
    directives: list[Directive] = []
    lead = _Lead()
    for number, (before, clause, after) in enumerate(clauses):
        if before not in (": ", "; ", " > "):
            lead = replace(lead, ban_verb=None)  # What follows a dash or a full stop explains.
        if after in (": ", " > ") and (next_lead := _as_lead(clause, lead)):
            lead = next_lead
            continue
        blank = Directive(
            words="",
            spans=spans,
            action=lead.action,
            limits=lead.limits,
            earlier="".join(mark + words for mark, words, _ in clauses[:number]) + before,
            later="".join(mark + words for mark, words, _ in clauses[number + 1 :]),
        )
        directives += _read_clause(clause, blank, lead.ban_verb)
        if condition := _OPENING_CONDITION.match(clause):  # It holds for what follows, too.
            lead = replace(lead, limits=(*lead.limits, condition[0]))
    return tuple(directives)


def _clauses(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each clause between the separators before and after it. Asides follow their clause."""
    for sentence in sentences(text):
        asides: list[str] = []

        def set_aside(match: re.Match[str], asides: list[str] = asides) -> str:
            if _LIST_OF_SPANS.fullmatch(match[1]):
                return f" [{match[1]}]"
            if _LIMIT.match(match[1]):
                return f" {match[1]}"
            asides.append(match[1])
            return f"¶{len(asides) - 1}"

        parts = [". ", *_SEPARATOR.split(_PARENTHESIS.sub(set_aside, sentence)), ". "]
        for before, clause, after in zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True):
            own = [asides[int(number)] for number in re.findall(r"¶(\d+)", clause)]
            contrasts = [aside for aside in own if re.fullmatch(rf"(?i)not {MARK}(?: \w+)?", aside)]
            words = re.sub(r"¶\d+", "", clause).strip(" .!,:")
            yield before, ", ".join([words, *contrasts]), after
            for whole_aside in (aside for aside in own if aside not in contrasts):
                for aside in _SEPARATOR.split(whole_aside)[::2]:
                    yield " (", aside.strip(" .!,:"), ")"


def _as_lead(clause: str, lead: _Lead) -> _Lead | None:
    """Return what holds after a clause that only leads into others, or None for any other."""
    action = "ask" if _PROVISO.search(clause) or clause.lower().endswith("avoid") else lead.action
    label = _BAN_LABEL.fullmatch(_PROVISO.sub("", clause))
    if label and (not label["verb"] or verbs.base_form(label["verb"])):
        verb = verbs.base_form(label["verb"] or "")
        return replace(lead, ban_verb="" if verb in (None, "do") else verb, action=action)
    if _ASK_LABEL.fullmatch(clause):
        return replace(lead, ban_verb="", action="ask")
    if clause.lower() in ("good", "do", "correct", "instead", "allowed"):
        return replace(lead, ban_verb=None)
    if _LIMIT.match(clause) and not _BAN_WORD.search(clause):
        is_for_agents = re.fullmatch(
            r"(?i)for (?:\w+ )*(?:agents?|assistants?|claude|llms)", clause
        )
        return lead if is_for_agents else replace(lead, limits=(*lead.limits, clause))
    return None


def _read_clause(clause: str, blank: Directive, ban_verb: str | None) -> Iterator[Directive]:
    """Yield the directives of one clause, as copies of `blank`."""
    if _ONLY_WAITS.match(clause):
        return
    if _NOT_REQUIRED.search(clause):
        return
    if asking := _ASK_FIRST.match(clause):
        act = re.sub(r"^you ", "", asking[asking.lastgroup or 0])
        yield _ban(replace(blank, action="ask"), act)
        return
    clause = re.sub(r"(?i),? and (?:favou?r|prefer) .*", "", clause)  # It hedges no ban before it.
    if _HEDGE.search(clause):
        blank = replace(blank, action="warn")
    elif _PROVISO.search(clause):
        blank = replace(blank, action="ask")
    clause = _HEDGE.sub(_without_hedge, _PROVISO.sub("", clause)).strip(" ,")
    bans = list(_bans(clause, blank))
    if ban_verb is not None and not bans:
        starts_with_verb = verbs.base_form(clause.partition(" ")[0])
        yield _ban(blank, clause if starts_with_verb else f"{ban_verb} {clause}")
        return
    order = clause
    if bans:
        first_ban = _BAN_WORD.search(clause) or _CONTRAST.search(clause)
        order = clause[: first_ban.start()].strip(" ,") if first_ban else ""
    if order:
        yield replace(blank, words=order)
    yield from bans


def _without_hedge(hedge: re.Match[str]) -> str:
    """Return what stands in for a hedge, so that the clause reads as a firm one."""
    word = hedge[0].strip(", ").lower()
    return {"prefer": " use", "favor": " use", "favour": " use", "try not to": " never"}.get(
        word, ""
    )


def _bans(clause: str, blank: Directive) -> Iterator[Directive]:
    """Yield the bans in a clause, by whichever way it words them."""
    if passive := _PASSIVE.fullmatch(clause):
        if passive["nothing"]:
            yield _ban(blank, f"{passive['done']}{passive['where']}")
        elif verbs.base_form(passive["verb"]):
            subject = re.sub(
                r" (?:is|are|would) .* (?:and|so)(?: it| they)?$", "", passive["object"]
            )
            yield _ban(blank, f"{passive['verb']} {subject} {passive['how']}{passive['rest']}")
        elif re.fullmatch(rf" (?:with|via|through|using) {MARK}", passive["rest"]):
            yield replace(_ban(blank, f"make it{passive['rest']}"), has_unknown_verb=True)
    elif (declared := _DECLARED.fullmatch(clause)) and not _BAN_WORD.search(declared["object"]):
        verb = "" if declared["banned"] else "edit"
        yield _ban(blank, f"{verb} {declared['object']}{declared['rest']}")
    elif replacement := _REPLACEMENT.fullmatch(clause):
        yield from _contrasted(f"use {replacement['new']}", replacement["old"], blank)
    elif _BAN_WORD.search(clause):
        yield from _worded_bans(clause, blank)
    elif len(sides := _CONTRAST.split(clause)) > 1:
        if re.fullmatch(rf"{MARK} over {MARK}", clause):  # With no verb, it is a preference.
            blank = replace(blank, action="warn")
        for side in sides[1:-1]:  # "Use A over B, and C over D" does not ban C.
            yield from _contrasted(sides[0], side.partition(", and ")[0], blank)
        yield from _contrasted(sides[0], sides[-1], blank)


def _worded_bans(clause: str, blank: Directive) -> Iterator[Directive]:
    """Yield a ban for each "never", "do not" or "no" that addresses the reader."""
    markers = list(_BAN_WORD.finditer(clause))
    opening = clause[: markers[0].start()]
    addressee = _ADDRESSEE.search(opening)
    if addressee:
        opening = opening[: addressee.start()]
    elif markers[0]["modal"] or _OF_A_LAYER.match(clause, markers[0].start()):
        opening = f"in {opening.strip()}"  # "Tests must not sleep" holds in tests.
    elif re.search(r" (?:takes?|has|have|gets?|carry|carries) $", opening) and markers[0]["no"]:
        opening = f"in {opening.rsplit(maxsplit=1)[0]}"
    elif not re.search(rf"{MARK} $", opening):
        return  # "The cache never expires" describes.
    limits = [part for part in opening.split(", ") if _LIMIT.match(part)]
    ban = replace(blank, limits=(*blank.limits, *limits), earlier=blank.earlier + opening)
    ends = [marker.start() for marker in markers[1:]] + [len(clause)]
    for marker, end in zip(markers, ends, strict=True):
        words = re.sub(r",? (?:and|but|or)$", "", clause[marker.end() : end].strip(" ,"))
        words = re.sub(r"(?i)^imports\b", "import", words)
        has_verb = verbs.base_form(words.partition(" ")[0])
        if re.fullmatch(r"\w+ed", words):
            continue  # "A key file, never committed" describes the file.
        if opening and not limits and not has_verb and not marker["no"]:
            yield from _contrasted(opening.strip(), words, blank, says_never=True)
        elif marker[0].lower().startswith("avoid"):
            yield _ban(replace(ban, action=ban.action or "ask"), words)
        elif marker["no"]:
            lead_up = re.split(r"\. |: ", blank.earlier + clause[: marker.start()])[-1]
            may_describe = bool(lead_up.strip()) and not _is_an_order(lead_up)
            yield _ban(replace(ban, may_describe=may_describe), words)
        else:
            worded = _ban(ban, words)
            first = re.split(r"[^\w-]", worded.words)[0]
            is_known = not first or verbs.base_form(first) or _NO_VERB.fullmatch(first)
            yield replace(worded, has_unknown_verb=not is_known)


def _is_an_order(words: str) -> bool:
    return bool(_GIVES_ORDERS.search(words)) or wording.stance(words) >= wording.Stance.INSTRUCTS


def _contrasted(
    wanted: str, unwanted: str, blank: Directive, says_never: bool = False
) -> Iterator[Directive]:
    """Yield the ban on Y in "use X, not Y". What limits X limits the ban too."""
    wanted = re.sub(r"^like ", "", wanted)
    unwanted = re.sub(r"^(?:with|through|via|from|by) ", "", unwanted)
    is_aside = not wanted and re.search(rf"{MARK}\W*$", blank.earlier)
    is_firm = says_never and re.search(rf"(?:with|through|via|from|using) {MARK}$", wanted)
    is_chosen = is_aside or is_firm or _CHOICE.search(wanted)
    if not (is_chosen or _is_an_order(wanted)):
        return
    # "Log with X, not Y" is a choice of means. "Name the error, not Y" may be about one case.
    is_one_of_many = re.search(rf", .*, {MARK}$", wanted)
    if is_one_of_many or not (is_chosen or re.search(r" (?:with|through|via|using) ", wanted)):
        blank = replace(blank, may_describe=True)
    unwanted = re.sub(r", (?!or |and |nor |§|for |in |when |if |unless |except ).*", "", unwanted)
    if re.search(
        rf"^{MARK} (?:is|are|was|has|\w+s) (?!{MARK}$)|^{MARK} (?:is|are|returns) ", wanted
    ):
        return  # "`a` returns `b`, not `c`" describes.
    limits = [part for part in wanted.split(", ")[:-1] if _LIMIT.match(part)]
    purpose = re.search(r" ((?:for|in|inside|when|if|to|on) .*)", wanted.rpartition(", ")[2])
    if purpose and not re.search(r"(?i)\bstick to\b", wanted):
        limits.append(purpose[1])
    # What X is used "to" do is all that Y does, if X can stand in for it.
    limits = [limit for limit in limits if not re.match(r"(?i)to (?!§)", limit)]
    contrast = replace(
        blank, limits=(*blank.limits, *limits), earlier=blank.earlier + wanted, is_contrast=True
    )
    yield _ban(contrast, unwanted)


def _ban(blank: Directive, words: str) -> Directive:
    """Return the ban on some words, cut off where a reason or the alternative starts."""
    words = words.strip()
    end = _END_OF_BAN.search(words)
    rest = words[end.start() :] if end else ""
    words = words.removesuffix(rest)
    words = re.sub(r"(?i)^(?:(?:try|attempt) to |(?:manually|directly|ever) )+", "", words)
    words = re.sub(
        r"(?i)^(?:manual |direct |hand )?(?:edits|changes|modifications) to", "edit", words
    )
    first, _, others = words.partition(" ")
    verb = verbs.base_form(first.rstrip(","))
    if verb:
        words = f"{verb}{',' if first.endswith(',') else ''} {others}"
    return replace(blank, words=words.strip(" ,"), is_ban=True, later=rest + blank.later)
