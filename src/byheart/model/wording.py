"""Judge from its wording whether a sentence instructs, and what a heading says of its section."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise


class Stance(IntEnum):
    """How firmly a sentence tells its reader what to do, from weakest to firmest."""

    DESCRIBES = 0
    UNCLEAR = 1
    INSTRUCTS = 2
    INSISTS = 3


_VERBS = frozenset(
    """abort accept access add address adhere adopt aim allow annotate answer append apply ask
    assert assume attach avoid await batch be begin bind break bump cache call cancel capture catch
    centralize change check choose cite clarify clean clear close co-locate colocate combine comment
    commit communicate compare compile configure confirm conform consider consult convert copy cover
    create declare decouple default defer define delegate delete deploy deprecate derive describe
    design destructure disable do document double-check drop edit eliminate embrace emit employ
    enable encapsulate encrypt end enforce ensure escape escalate evaluate exclude execute explain
    export expose extend extract fail fall favor favour fetch find finish fix flag focus follow
    format generate give go group guard handle hide highlight identify ignore implement import
    include indent inject inspect install instrument integrate invoke isolate justify keep leave let
    leverage limit link lint list load lock log look maintain make mark match measure memoize
    mention merge migrate minimise minimize mirror mock modify monitor move name normalize notify
    omit open optimise optimize organise organize parse pass pay perform pick pin place plan prefer
    prefix prepare preserve prevent print prioritise prioritize profile propagate propose protect
    provide publish pull push put quote raise re-run reach read rebase rebuild recommend record
    reduce refactor refer reference refrain regenerate register reject rely remember remove rename
    replace reply report request require rerun reserve resolve respect respond restart restrict
    retry return reuse review rewrite rotate route run sanitize save scan scope search select send
    separate set share show sign simplify skip sort speak specify split squash start state stay
    stick stop store strive structure submit suggest summarize surface switch tag take target tell
    test think throw track treat try turn understand update upgrade use utilise utilize validate
    verify wait warn watch work wrap write""".split()
)
_INSISTS = re.compile(
    r"\b(?:must|mustn't|shall|do not|(?<!they )(?<!that )don'?t|forbidden|prohibited"
    r"|banned|mandatory|not (?:allowed|permitted|acceptable|ok|okay)|make sure|be sure"
    r"|may not be \w+ed|ask first|you (?:may not|cannot|can't)|no circumstances)\b"
    r"|(?:^|[,;:—–-] |\b(?:you|we|and|but|should) )(?:never|always|avoid)\b"
    r"|^no [\w§]|^(?:important|critical|warning)\b"
    r"|\b(?:(?:is|are) not|isn't|aren't|(?:is|are) never) to be\b|^nothing (?:is|gets) ever\b"
    r"|\b(?:stay|steer|keep) (?:clear of|away from)\b|\bmay ever\b|\bso (?:neither|leave it)\b"
    r"|\b(?:isn't|is not) (?:finished|done) until\b|^nothing (?:can|may|should) be\b"
    r"|(?:^|: )nothing gets\b|^(?:before|after) [^.;]*, (?:always )?run:$|^hands off\b"
    r"|^(?:before|ahead of|prior to) (?:an? |you )?(?:commit|push)[^.;]*:$"
    r"|\b(?:before|ahead of|prior to) (?:each|every) (?:commit|push)\b"
    r"|(?:^|[,;:—–-] )(?:run|read|required(?= before))\b[^.;]{0,80} (?:before|ahead of) "
    r"(?:every|each|any|you|\w+ing)\b|\bbefore you (?:say|call|mark|finish|commit|push)\b.*: §"
    r"|\b(?:niemals|nie|immer|muss|müssen|nunca|siempre|sempre|debes?|deben|devem?|jamais"
    r"|toujours|doit|doivent|никогда|всегда|нельзя|долж\w+|ніколи|завжди)\b"
    r"|必须|必須|禁止|不要|不得|严禁|务必|必ず|ないで|しない|반드시|금지|항상|마세요|않습니다"
)
"""Words that make a sentence a firm order: "must", "never", "before every commit"."""
_INSTRUCTS = re.compile(
    r"\b(?:should|shouldn't|needs? to|ha(?:ve|s) to|please|preferred|instead of"
    r"|rather than|(?:is|are) (?:required|expected|discouraged)|requires"
    r"|required (?:for|on|in|before)|(?<!was )(?<!were )(?<!has )(?<!have )(?:never|always)"
    r"|(?:we|i) (?:use|prefer|want|like|follow|keep|write|require)|only use)\b"
    r"|^(?:all|every|(?:if|when|whenever|before|after) you) |, not [\w§]|\(not §\)"
    r"|\([^()]*\b(?:do not|don't|never) (?:edit|change|modify|touch|run|read)\b"
    r"|: no [\w§]|\b(?:follow|use|stick to) the (?:\w+ )?(?:form|format|pattern): §"
    r"|(?:[,;—–]| -) ?no \w|\S only$|^§ (?:passes|succeeds|is (?:green|clean))\.?$"
    r"|\b(?:is|are) to be\b|^(?:each (?:commit|pr|pull request)|an? (?:pr|pull request) title) "
    r"|^(?:commit messages|(?:pr|pull request) titles|branch names) (?:are|take|follow|use|start)\b"
    r"|^(?:use|prefer)(?: these| this)?:$"
    r"|^(?:git )?(?:branch|commit|(?:pr )?title|pr(?= titles?:)|subject|first line)[\w /]{0,24}"
    r"(?:format|nam\w+|titles?|line): "
    r"|\b(?:verwende\w*|nutze\w*|soll\w*|bitte|usar?|utili[sz][ae][rz]?|evit[ae]r?|évite[rz]"
    r"|используй\w*|следует|використовуй\w*)\b"
    r"|应该|应当|优先|请|避免|确保|保持|需要|不能"
    r"|ください|こと[。]?$|必要があ|べき|하세요|합니다|해야|십시오"
)
"""Words that make a sentence a milder order: "should", "we use", "instead of"."""
_ORDER_AFTER_A_COMMA = re.compile(r", (?:so )?(?:run|execute|read)\b[^.;]*§")
"""The end of "the schema is generated, so run `make schema`"."""
_DESCRIBES = re.compile(
    r"^(?:the|this|these|that|it|its|there|an?|our|they|here|see|e\.g|for example|example)\b"
    r"|^(?:\S+ ){1,5}?(?:is|are|was|were|has|have|can|will|uses|provides|contains|lives?|handles|"
    r"supports|includes|defines|runs|holds)\b"
    r"|^(?:uses|provides|contains|handles|supports|ensures)\b"
    r"|^(?:\S+ ){1,2}\w{4,}ly \w+[^s]s |(?:です|입니다)[。.]?$|\?$|^\W*$"
)
"""The shape of a statement of fact, such as "The server uses Redis"."""
_ABOUT_THE_FILE = re.compile(
    r"^this (?:file|document|guide) (?:provides|contains|describes|gives|is)\b|^you are an? "
    r"|^(?:guidelines|rules|standards) (?:and [a-z ]+ )?(?:for|on) [^:;]*$"
    r"|^(?:name|description|version): "
    r"|\b(?:these|the following|those) (?:[\w-]+ ){0,4}(?:rules|guidelines|principles|"
    r"instructions|conventions|practices|standards)\b[^:]*[.:]?$"
)
_OPENER = re.compile(
    r"(?:(?:please|also|then|first|only|just|now|and|but|so|instead|otherwise|\w{3,}ly),? )*"
    r"([a-z-]+)(?: (\S+))?"
)
"""A clause's first two words, after any such as "please" or "then"."""
_CONDITION = re.compile(
    r"(?:if|when|whenever|before|after|for|in|on|to|unless|while|once|because|since|where|during|"
    r"at|as|with|inside|within)\b"
)
"""The first word of a phrase that may come before an order, such as "when testing"."""
_NOT_AFTER_IMPERATIVE = frozenset("is are was were has have of can will".split())
_DETERMINERS = frozenset("the a an all any each every your".split())
_NO_VERB = re.compile(
    r".{1,3}|.*(?:[^s]s|ing|ed)|when|while|with|without|after|before|from|into|over|under|within|"
    r"where|what|which|both|only|once|since|then|that|until|because|about|like|note|inside|through"
)
"""A word that cannot be an imperative, by its length, its ending or its meaning."""
_LABEL = re.compile(r"[^:：]{1,80}?(?::\s|:$|：|\s[-–—→]\s)")
"""The "Imports: " of "Imports: sorted"."""
_REFERS_BACK = re.compile(
    r"(?:this|that|these|those|it|its|they|them|then|otherwise|instead|but|however|so|also|and|or|"
    r"such|there|here|except|exception|only exception|the only exception|unless|especially|"
    r"e\.g|i\.e|for (?:example|instance)|in (?:particular|that case|this case)|see|example|"
    r"if (?:so|not|it|they|this|that)|the (?:same|latter|former)|both|either|why|because)\b"
    r"|(?:\S+ ){1,3}(?:it|them|this|that|those|these)\b|\("
)
"""A start that leans on the sentence before: "Otherwise", "This means"."""

_UNSPLITTABLE = re.compile(
    r"(`+).+?\1|\((?:[^()]|\([^()]*\))*+\)|\"[^\"\n]*\"|“[^”]*”|\b(?:e\.g|i\.e|vs|etc|cf)\."
)
"""Text in which a full stop ends no sentence: code, brackets, quotes, "e.g."."""
_BOLD_LABEL = re.compile(r"^\*\*[\w -]{1,24}\.\*\*(?= )")
_SENTENCE_END = re.compile(
    r"(?<!\b\d)[.!?][*_]*\s+(?=[^\sa-z])|(?<=[ .]\d)\.\s+(?=[A-Z])|[。！？]\s*"
)
_RUNS_ON = re.compile(
    r"(?:[,;(/&+—–-]|\b(?:a|an|the|and|or|of|to|in|on|for|with|by|from|as|at|is|are|use|not))$"
)
"""The end of a line that cannot end a statement, such as a comma or "the"."""
_STARTS_STATEMENT = re.compile(r"\*\*[^*]+(?::\*\*|\*\*:|\*\* - )|[✅❌]|[a-z_]+: ")
"""The start of a line that begins a new statement, such as "**Tests:**"."""
_UNSPACED = re.compile("[\\u3040-\\u9fff]")
"""A character of Chinese or Japanese, which put no spaces between words."""
_WRAP_WIDTH = 60
"""A line that is shorter than this was not broken to fit a width."""

_GENERIC = re.compile(
    r"(?:(?:general|project|core|key|important|additional|other|misc\w*|basic"
    r"|global|common|repo\w*|ai|agents?|assistant|claude|gemini|copilot|cursor"
    r"|cline|windsurf|code|coding|development|rules?|guidelines?|guidance|guide"
    r"|instructions?|notes?|principles?|best|practices|overview|conventions?|standards?"
    r"|details?|tips|context|memory|md|cursorrules|local|for|and|the|my)\b\W*)*"
)
"""A heading that names no topic, such as "General project rules"."""
_GOVERNS = re.compile(
    r"^(?:when|if|before|after|while|unless|only|during|for)\b|\b(?:never|not|don'?ts?|avoid\w*|"
    r"forbidden|prohibited|banned|anti-?patterns?|bad|wrong|mistakes|pitfalls|deprecated|ask first|"
    r"red flags|required reading|hands off|off[ -]limits|leave these)\b|禁止|不要|避免|금지"
)
"""A heading that limits or reverses its section: "When releasing", "Never"."""
_PRESCRIBES = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|practices|principles?|polic(?:y|ies)|"
    r"constraints?|gotchas?|important|critical|preferences?|naming|formatting|never|always|"
    r"don'?ts?|do not|avoid|forbidden|prohibited|must|lessons|memories|caveats|quirks|footguns|"
    r"bitten|watch out)\b"
    r"|规范|规则|规约|ルール|規約|규칙|regeln|reglas|règles|regras|правила"
)
"""A word by which a heading announces rules, such as "Conventions"."""
_SURVEYS = re.compile(
    r"\b(?:overview|about|introduction|background|architectur\w+|structure|layout|stack|"
    r"technolog\w+|components|concepts|features|commands|scripts|references?|resources|see also|"
    r"links|contents|glossary|examples?|directories|key files|purpose|summary|conclusion)\b"
    r"|概要|概述|信息|结构|構成|简介|参考|개요|구조"
)
"""A word by which a heading announces a description, such as "Architecture"."""
_LASTING = re.compile(
    r"(?:^|: )(?:use|keep|prefer|favou?r|follow|be|maintain|minimi[sz]e|limit|refer)\b|\bshould\b"
)
"""Words of an order that holds all the time: "keep", "prefer", "should"."""
_CONTRASTS = re.compile(r"\b(?:instead of|avoid|don'?t|do not|never|not|prefer\w*|wrong|bad)\b")
"""The name of a column of what to do or not to do: "Prefer", "Avoid"."""
_STEPS = re.compile(
    r"\b(?:steps?|workflows?|process|procedure|order|flow|cycle|sequence|how to|setup|"
    r"^\w+ing an?|adding|creating|releas\w+|first|then)\b|步骤|流程|手順|ステップ|단계"
)
"""A word that announces a procedure: "steps", "how to"."""


def normalised(text: str) -> str:
    """Return the text in lower case and without emphasis, with `§` for each code span or link."""
    text = re.sub(r"(`+).+?\1|\[[^\[\]]*\]\([^()]*\)", "§", text.replace("’", "'"))
    return re.sub(r"^(?:\[[ x]\]|[^\w§(])+|\*+|\b_+|_+\b", "", text.lower()).strip()


def sentences(line: str) -> list[str]:
    """Split a line into sentences, but never inside code, brackets or quotes."""
    masked = _UNSPLITTABLE.sub(lambda match: "X" * len(match[0]), line)
    masked = _BOLD_LABEL.sub(lambda match: "X" * len(match[0]), masked)
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(masked)), len(line)]
    return [part for start, stop in pairwise(cuts) if (part := line[start:stop].strip())]


def unwrapped(paragraph: str) -> list[str]:
    """Return a paragraph's lines, joining those that were broken only to fit a width."""
    lines: list[str] = []
    previous = ""
    for line in filter(None, map(str.strip, paragraph.split("\n"))):
        in_code_span = bool(lines) and lines[-1].count("`") % 2 == 1
        if previous and (in_code_span or _continues(previous, line)):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        previous = line
    return lines


def _continues(previous: str, line: str) -> bool:
    """Return whether a line carries on the statement of the line before it."""
    if _RUNS_ON.search(previous):
        return True
    if _STARTS_STATEMENT.match(line):
        return False
    may_start_sentence = line.lstrip("*_")[:1].isupper() or not line[0].isascii()
    previous_is_complete = (
        previous.rstrip("*_").endswith((".", "!", "?", "。"))
        or len(previous) < _WRAP_WIDTH
        or leads_in(previous)
        or _opens_with_verb(normalised(line))
    )
    return not (may_start_sentence and previous_is_complete)


def stance(text: str) -> Stance:
    """Return the firmest stance of any sentence in the text."""
    return max(map(_sentence_stance, sentences(text)), default=Stance.DESCRIBES)


@lru_cache(maxsize=4096)
def _sentence_stance(sentence: str) -> Stance:
    if bold_label := _BOLD_LABEL.match(sentence):
        return max(
            _sentence_stance(bold_label[0]), _sentence_stance(sentence[bold_label.end() + 1 :])
        )
    words = normalised(sentence)
    if _ABOUT_THE_FILE.search(words):
        return Stance.DESCRIBES
    if _INSISTS.search(re.sub(r"\([^()]*\)", "", words)) or re.search(r"\bNOT\b|❌", sentence):
        return Stance.INSISTS
    label = _LABEL.match(words)
    rest = words[label.end() :] if label else words
    if words.endswith("?"):
        return Stance.DESCRIBES
    if _INSTRUCTS.search(words) or _ORDER_AFTER_A_COMMA.search(words):
        return Stance.INSTRUCTS
    if any(map(_opens_with_verb, words.split("; ")[1:])):
        return Stance.INSTRUCTS
    # As in "`make test` - Run the tests" and "Run the tests: `make test`".
    if label and (label[0].startswith("§") or re.fullmatch(r"§(?: \(.*\))?", rest)):
        return Stance.DESCRIBES
    # A label such as "Build command" is a noun, however it starts.
    clauses = [rest, *re.split(r" ?— ?| – ", rest)[1:]]
    if label and len(label[0].split()) > 3:
        clauses.append(words)
    if _CONDITION.match(rest) or _CONDITION.match(words):
        clauses += words.split(", ")[1:]
    if any(map(_opens_with_verb, clauses)):
        return Stance.INSTRUCTS
    return Stance.DESCRIBES if label or _DESCRIBES.search(words) else Stance.UNCLEAR


def _opens_with_verb(clause: str) -> bool:
    """Return whether a clause starts with a verb in the imperative."""
    opener = _OPENER.match(clause)
    if not opener:
        return False
    word, next_word = opener.groups()
    if not next_word or next_word in _NOT_AFTER_IMPERATIVE:
        return False
    # A verb that is not listed is known by its object, as in "Hydrate the cache".
    return word in _VERBS or (next_word in _DETERMINERS and not _NO_VERB.fullmatch(word))


def refers_back(sentence: str) -> bool:
    """Return whether a sentence makes sense only after the one before it."""
    return bool(_REFERS_BACK.match(normalised(sentence)))


def is_lasting(item: str) -> bool:
    """Return whether a list item holds all the time, and so is not a step of a procedure."""
    return bool(_LASTING.search(normalised(item)))


def contrasts(row: str) -> bool:
    """Return whether a table's row has a column for what to do or for what not to."""
    return any(_CONTRASTS.match(normalised(cell)) for cell in row.split("; "))


def is_remark(item: str) -> bool:
    """Return whether a list item is an example, exception or reason for the one before it."""
    return bool(re.match(r"(?:examples?|exceptions?|e\.g\.):", normalised(item))) or is_reason(item)


def is_reason(item: str) -> bool:
    """Return whether a list item starts with a label such as "Why:"."""
    return bool(re.match(r"(?:why|reason|rationale|context):", normalised(item)))


def is_terse(item: str) -> bool:
    """Return whether a list item has under four words. Four Chinese characters count as one."""
    return max(len(item.split()), len(_UNSPACED.findall(item)) // 4) < 4


def is_labelled(item: str) -> bool:
    """Return whether a list item starts with a label, as in "Imports: sorted"."""
    return bool(_LABEL.match(normalised(item)))


def is_label(lead: str) -> bool:
    """Return whether a lead-in only names a topic, as a heading would."""
    is_short = len(normalised(lead).split()) <= 4 and len(lead) <= 60
    return is_short and not governs(lead) and stance(lead) < Stance.INSTRUCTS


def leads_in(sentence: str) -> bool:
    """Return whether a sentence ends with a colon, and so introduces what follows."""
    return sentence.rstrip("*_ ").endswith((":", "："))


def asks(sentence: str) -> bool:
    """Return whether a sentence is a question."""
    return sentence.rstrip("*_ ").endswith(("?", "？"))


def completes(lead: str) -> bool:
    """Return whether a lead-in such as "Except:" belongs to the statement before it."""
    return bool(
        re.fullmatch(r"(?:except\w*(?: \w+)?|unless|over|instead of|but not):", normalised(lead))
    )


def is_about_the_file(sentence: str) -> bool:
    """Return whether a sentence only introduces the file, as "This file contains…" does."""
    return bool(_ABOUT_THE_FILE.search(normalised(sentence)))


def is_pointer(text: str) -> bool:
    """Return whether the text is no more than a link, a name or a word. "Use `uv`" is more."""
    letters = re.findall(r"[^\W\d]", re.sub(r"https?://\S+", "", normalised(text)))
    return len(letters) < 4 and stance(text) < Stance.INSTRUCTS


def is_generic(heading: str) -> bool:
    """Return whether a heading says nothing about its section, as with "General rules"."""
    return (
        len(heading) < 80 and bool(_GENERIC.fullmatch(normalised(heading))) and not governs(heading)
    )


def governs(heading: str) -> bool:
    """Return whether a heading limits or reverses what is under it, as with "Never"."""
    return bool(_GOVERNS.search(normalised(heading)) or re.search("[❌🚫⛔]", heading))


def prescribes(heading: str) -> bool:
    """Return whether a heading announces rules, as with "Conventions"."""
    return bool(_PRESCRIBES.search(normalised(heading))) or governs(heading)


def surveys(heading: str) -> bool:
    """Return whether a heading announces a description and not rules, as with "Architecture"."""
    return bool(_SURVEYS.search(normalised(heading))) and not prescribes(heading)


def names_steps(text: str) -> bool:
    """Return whether a heading or a lead-in announces a procedure, as with "Release process"."""
    return bool(_STEPS.search(normalised(text)))
