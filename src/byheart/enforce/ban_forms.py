"""Find the bans in one clause, however they are worded.

Each comes out as a verb and its object. "`x` must not be edited", "No edits to `x`" and "Don't:
edit `x`" all give the ban "edit `x`".
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from byheart.enforce import verbs
from byheart.enforce.directives import Directive, any_case
from byheart.enforce.spans import MARK
from byheart.model import wording

BAN_WORD = any_case(
    r"\b(?:(?P<modal>(?:must|should|may|shall) (?:not|never)"
    r"|(?:are|is) (?:not|never) (?:allowed |permitted )?to|(?:are|is) forbidden (?:to|from))"
    r"|do not|never|avoid|(?P<no>no|zero))(?: ever)?\b,? ?"
)
"""The words that start a ban: "never", "must not", "avoid", "no"."""
_ADDRESSEE = any_case(
    r"(?:^|,|\b(?:and|but|so|then|why|therefore))\s*"
    r"(?:(?:please|you|we|the|an?|ai|coding|agents?|claude|llms?|assistants?"
    r"|contributors|absolutely|strictly|also|always|just|new|all|code)\s*)*$"
)
"""Words before a ban that only name its reader, as in "AI agents must not"."""
_OF_A_LAYER = any_case(r"never (?:imports?|call|use)\b")
"""After a subject, as in "components never call `x`", it is a ban for those files."""
_PASSIVE = any_case(
    r"(?P<object>.+?),? (?:(?:must|should|may|shall|can) (?:not|never)(?: ever)? be"
    r"|(?:is|are) (?:not|never) to be|(?:is|are) never(?= edited| modified| touched)) "
    r"(?P<how>(?:\w+ly )?)(?P<verb>[\w-]+)(?P<more>(?:(?:,|,? or) \w+(?:ed|de|en)\b)*)(?P<rest>.*)"
    r"|(?P<nothing>nothing) (?:is|gets|(?:may|should|can|must) be) "
    r"(?:ever )?(?P<done>\w+)(?P<where>.*)"
)
"""A ban in the passive: "`x` must not be edited", "nothing is written to `x`"."""
_DECLARED = any_case(
    r"(?P<object>.+?) (?:is|are) (?:\w+ly )?(?:(?P<banned>deprecated|forbidden|banned"
    r"|prohibited|disallowed|(?:not|never) (?:allowed|permitted|ok|acceptable))"
    r"|read-only|off[- ]limits|frozen|immutable)(?P<rest>.*)"
)
"""A ban that is stated as a fact: "`x` is deprecated", "`x` is read-only"."""
CONTRAST = any_case(
    r"(?:(?:,|^| and| but|(?<=\d)) ?not|,? ?\binstead of|,? ?\brather than"
    r"|(?<=\d) over| over(?= §)) (?!just|only)"
)
"""What stands between the two sides of "use X, not Y" or "X instead of Y"."""
_REPLACEMENT = any_case(r"instead of (?P<old>[^,]+), (?P<new>.+)")
_CHOICE = any_case(
    r"(?:^|, )(?:(?:always|only|please|we|you|must|should) )*"
    rf"(?:use|prefer|favou?r|run|call|write|import|pick|choose|stick|go through|{MARK})"
    r"|\b(?:must|should) (?:use|go through)\b|\b(?:project|repo|repository|codebase) uses\b"
    r"|\b(?:are|be) named\b|\btakes? §|\b(?:it|them) with (?:the )?§"
    r"|\b(?:go(?:es)?|runs?|comes?|is done|are (?:run|written|made)) (?:through|via|with|from)\b"
    r"|\balways\b|\b(?:we|to) use\b|\b(?:is|are) (?:written|indented|done|spelled)\b"
)
"""Words that choose one thing over another: "always use", "goes through"."""
_END_OF_BAN = any_case(
    r",? \b(?:because|since|as (?:it|this|these|they|that)|so (?:that|it|we|the)|which|otherwise"
    r"|to (?:avoid|prevent|keep|ensure)|or (?:it|you|the \w+) will|(?<=, )or it|even|not even"
    r"|no matter|regardless|in favou?r of)\b.*"
    r"|(?:,| and| but),? (?:but |and )?(?:always|only|instead|just|use|prefer|rather"
    r"|it|they|this|let|ask|keep|name|go|leave|fix|we|give)\b.*"
    r"|, (?:run|call|edit|create|write) .*instead.*|, that \w+s .*"
)
"""The reason or the alternative after a ban: "because it is slow", ", use `y`"."""
LIMIT = any_case(
    r"^(?:when|whenever|if|while|during|for|in|inside|within|under|on|after|before|once|until"
    r"|outside|to|unless|except|only|with|without|at|from)\b"
)
"""The first word of a phrase that says when or where, such as "in tests"."""
_NO_VERB = any_case(r"plain|bare|raw|direct|just|the|an?")
"""Words that start the object of a ban with no verb, as in "never plain `python`"."""
_BY_MEANS = re.compile(r"^(?:straight |directly )?(?:with|through|via|from|by) ")
_GIVES_ORDERS = any_case(r"\b(?:use|always|only|never|not|no|must|prefer|keep)\b")
_SUBJECT_HAS = re.compile(r" (?:takes?|has|have|gets?|carry|carries) $")
"""The verb before the "no" of "tests have no `sleep`"."""
_DESCRIBES_A_SPAN = re.compile(
    rf"^{MARK} (?:is|are|was|has|\w+s) (?!{MARK}$)|^{MARK} (?:is|are|returns) "
)
"""The start of "`a` returns `b`, not `c`", which bans nothing."""
_REMARK = re.compile(r", (?!or |and |nor |§|for |in |when |if |unless |except ).*")
"""What follows a comma, unless it goes on with a list or limits it."""
_BEFORE_THE_VERB = any_case(r"^(?:(?:try|attempt) to |(?:manually|directly|ever) )+")
_EDITS_TO = any_case(r"^(?:manual |direct |hand )?(?:edits|changes|modifications) (?:to|under)")


def bans_in(clause: str, blank: Directive) -> Iterator[Directive]:
    """Yield the bans in a clause, by whichever way it words them."""
    if passive := _PASSIVE.fullmatch(clause):
        yield from _passive_bans(passive, blank)
    elif (declared := _DECLARED.fullmatch(clause)) and not BAN_WORD.search(declared["object"]):
        yield _declared_ban(declared, blank)
    elif replacement := _REPLACEMENT.fullmatch(clause):
        yield from _contrasted(f"use {replacement['new']}", replacement["old"], blank)
    elif BAN_WORD.search(clause):
        yield from _worded_bans(clause, blank)
    elif len(sides := CONTRAST.split(clause)) > 1:
        if re.fullmatch(rf"{MARK} over {MARK}", clause):  # With no verb, it is a preference.
            blank = replace(blank, action="warn")
        for side in sides[1:-1]:  # "Use A over B, and C over D" does not ban C.
            yield from _contrasted(sides[0], side.partition(", and ")[0], blank)
        yield from _contrasted(sides[0], sides[-1], blank)


def _passive_bans(passive: re.Match[str], blank: Directive) -> Iterator[Directive]:
    """Yield the ban "edit `x`" for "`x` must not be edited"."""
    if passive["nothing"]:
        yield ban_on(blank, f"{passive['done']}{passive['where']}")
    elif verbs.base_form(passive["verb"]):
        subject = re.sub(r" (?:is|are|would) .* (?:and|so)(?: it| they)?$", "", passive["object"])
        subject = re.sub(r".*\bbut (?=§)", "", subject)
        others = filter(verbs.base_form, re.findall(r"\w+", passive["more"]))
        deeds = " or ".join([passive["verb"], *others])
        yield ban_on(blank, f"{deeds} {subject} {passive['how']}{passive['rest']}")
    elif re.fullmatch(rf" (?:with|via|through|using) {MARK}", passive["rest"]):
        yield replace(ban_on(blank, f"make it{passive['rest']}"), has_unknown_verb=True)


def _declared_ban(declared: re.Match[str], blank: Directive) -> Directive:
    """Return the ban on `x` for "`x` is forbidden", and on editing it for "`x` is read-only"."""
    subject = re.sub(r".*, so (?=§)", "", declared["object"])
    are_commands = all(span.is_command for span in blank.spans_in(subject))
    verb = "" if declared["banned"] or are_commands else "edit"
    return ban_on(blank, f"{verb} {subject}{declared['rest']}")


def _worded_bans(clause: str, blank: Directive) -> Iterator[Directive]:
    """Yield a ban for each "never", "do not" or "no" that addresses the reader."""
    markers = list(BAN_WORD.finditer(clause))
    opening = _opening(clause, markers[0])
    if opening is None:
        return
    limits = [part for part in opening.split(", ") if LIMIT.match(part)]
    ban = replace(blank, limits=(*blank.limits, *limits), earlier=blank.earlier + opening)
    ends = [marker.start() for marker in markers[1:]] + [len(clause)]
    for marker, end in zip(markers, ends, strict=True):
        words = re.sub(r",? (?:and|but|or)$", "", clause[marker.end() : end].strip(" ,"))
        words = re.sub(r"(?i)^imports\b", "import", words)
        has_verb = verbs.base_form(words.partition(" ")[0])
        if re.fullmatch(r"\w+ed(?: (?:or|and) \w+ed)?", words):
            continue  # "A key file, never committed" describes the file.
        if opening and not limits and not has_verb and not marker["no"]:
            yield from _contrasted(opening.strip(), words, blank, says_never=True)
        elif marker[0].lower().startswith("avoid"):
            yield ban_on(replace(ban, action=ban.action or "ask"), words)
        elif marker["no"]:
            may_describe = _follows_a_description(blank.earlier + clause[: marker.start()])
            yield ban_on(replace(ban, may_describe=may_describe), words)
        else:
            worded = ban_on(ban, words)
            yield replace(worded, has_unknown_verb=_has_unknown_verb(worded.words))


def _opening(clause: str, marker: re.Match[str]) -> str | None:
    """Return what a clause says before its first ban word, or None if the clause only describes.

    Words that name the reader are left out, and any other subject becomes a place.
    """
    opening = clause[: marker.start()]
    addressee = _ADDRESSEE.search(opening)
    if addressee and marker["modal"] and addressee[0].strip() == ",":
        addressee = None  # "User code, the examples included, must not" has a subject.
    if addressee:
        return opening[: addressee.start()]
    if marker["modal"] or _OF_A_LAYER.match(clause, marker.start()):
        return f"in {opening.strip()}"  # "Tests must not sleep" holds in tests.
    if marker["no"] and _SUBJECT_HAS.search(opening):
        return f"in {opening.rsplit(maxsplit=1)[0]}"
    if re.search(rf"{MARK} $", opening):
        return opening
    return None  # "The cache never expires" describes.


def _follows_a_description(earlier: str) -> bool:
    """Return whether the words before a "no" give no order, as in "a quick build, no `tsc`"."""
    lead_up = re.split(r"\. |: ", earlier)[-1]
    return bool(lead_up.strip()) and not _is_an_order(lead_up)


def _has_unknown_verb(words: str) -> bool:
    """Return whether a ban's first word is neither a known verb nor the start of its object."""
    first = re.split(r"[^\w-]", words)[0]
    return bool(first) and not (verbs.base_form(first) or _NO_VERB.fullmatch(first))


def _is_an_order(words: str) -> bool:
    if _GIVES_ORDERS.search(words) or words.strip().partition(" ")[0].lower() in verbs.ALL:
        return True
    return wording.stance(words) >= wording.Stance.INSTRUCTS


def _contrasted(
    wanted: str, unwanted: str, blank: Directive, says_never: bool = False
) -> Iterator[Directive]:
    """Yield the ban on Y in "use X, not Y". What limits X limits the ban too."""
    wanted = re.sub(r"^like ", "", wanted)
    unwanted, names_means = _BY_MEANS.subn("", unwanted)
    is_aside = not wanted and re.search(rf"{MARK}\W*$", blank.earlier)
    is_firm = says_never and re.search(rf"(?:with|through|via|from|using) {MARK}$", wanted)
    is_chosen = is_aside or is_firm or _CHOICE.search(wanted)
    if not (is_chosen or _is_an_order(wanted)):
        return
    # "Log with X, not Y" is a choice of means. "Name the error, not Y" may be about one case.
    is_of_means = names_means or re.match(r"[^§]* (?:with|through|via|using) ", wanted)
    if not (is_chosen or is_of_means) or _is_about_one_case(wanted, blank.earlier):
        blank = replace(blank, may_describe=True)
    if _DESCRIBES_A_SPAN.search(wanted):
        return
    limits = _limits_of(wanted)
    contrast = replace(
        blank, limits=(*blank.limits, *limits), earlier=blank.earlier + wanted, is_contrast=True
    )
    yield ban_on(contrast, _REMARK.sub("", unwanted))


def _is_about_one_case(wanted: str, earlier: str) -> bool:
    """Return whether a contrast ends a list of hints, is about some files, or gives an example."""
    ends_a_list = re.search(rf", .*, {MARK}$", wanted)
    is_for_some_files = re.search(r"\bare (?:tracked|stored|added)\b", wanted)
    is_an_example = re.search(rf"{MARK} (?:is|are) [^.]*\($", earlier)
    return bool(ends_a_list or is_for_some_files or is_an_example)


def _limits_of(wanted: str) -> list[str]:
    """Return the phrases that say when or where to use the X of "use X, not Y"."""
    limits = [part for part in wanted.split(", ")[:-1] if LIMIT.match(part)]
    if "," not in wanted and LIMIT.match(wanted):  # "Inside a loop it is always X, not Y."
        limits.append(wanted.partition(" §")[0])
    purpose = re.search(r" ((?:for|in|inside|when|if|to|on) .*)", wanted.rpartition(", ")[2])
    if purpose and not re.search(r"(?i)\bstick to\b", wanted):
        limits.append(purpose[1])
    # What X is used "to" do is all that Y does, if X can stand in for it.
    return [limit for limit in limits if not re.match(r"(?i)to (?!§)", limit)]


def ban_on(blank: Directive, words: str) -> Directive:
    """Return the ban on some words, cut off where a reason or the alternative starts."""
    words = words.strip()
    end = _END_OF_BAN.search(words)
    rest = words[end.start() :] if end else ""
    words = words.removesuffix(rest)
    words = _EDITS_TO.sub("edit", _BEFORE_THE_VERB.sub("", words))
    first, _, others = words.partition(" ")
    verb = verbs.base_form(first.rstrip(","))
    if verb:
        words = f"{verb}{',' if first.endswith(',') else ''} {others}"
    return replace(blank, words=words.strip(" ,"), is_ban=True, later=rest + blank.later)
