"""What the wording of a sentence or a heading says about its purpose."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise


class Stance(IntEnum):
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
    r"\b(?:must|mustn't|shall|do not|(?<!they )(?<!that )don'?t|forbidden|prohibited|banned|"
    r"mandatory|not (?:allowed|permitted|acceptable|ok|okay)|make sure|be sure|may not be \w+ed|"
    r"you (?:may not|cannot|can't)|no circumstances)\b|(?:^|[,;:—–-] |\b(?:you|we|and|but|should) )"
    r"(?:never|always|avoid)\b|^no [\w§]|^(?:important|critical|warning)\b"
    r"|(?:^|[;:—–-] )run\b[^.;]{0,80} before (?:every|each|any|you|\w+ing)\b"
    r"|\b(?:niemals|nie|immer|muss|müssen|nunca|siempre|sempre|debes?|deben|devem?|jamais|toujours"
    r"|doit|doivent|никогда|всегда|нельзя|долж\w+|ніколи|завжди)\b"
    r"|必须|必須|禁止|不要|不得|严禁|务必|必ず|ないで|しない|반드시|금지|항상|마세요|않습니다"
)
_INSTRUCTS = re.compile(
    r"\b(?:should|shouldn't|needs? to|ha(?:ve|s) to|please|preferred|instead of|rather than|"
    r"(?:is|are) (?:required|expected|discouraged)|requires|required (?:for|on|in|before)|"
    r"(?<!was )(?<!were )(?<!has )(?<!have )(?:never|always)|"
    r"(?:we|i) (?:use|prefer|want|like|follow|keep|write|require)|only use)\b"
    r"|^(?:all|every|(?:if|when|whenever|before|after) you) |, not \w|[,;—–] ?no \w|\S only$"
    r"|^(?:use|prefer)(?: these| this)?:$"
    r"|\b(?:verwende\w*|nutze\w*|soll\w*|bitte|usar?|utili[sz][ae][rz]?|evit[ae]r?|évite[rz]"
    r"|используй\w*|следует|використовуй\w*)\b"
    r"|应该|应当|优先|请|避免|确保|保持|需要|不能|ください|こと[。]?$|必要があ|べき|하세요|합니다|해야|십시오"
)
_DESCRIBES = re.compile(
    r"^(?:the|this|these|that|it|its|there|an?|our|they|here|see|e\.g|for example|example)\b"
    r"|^(?:\S+ ){1,5}?(?:is|are|was|were|has|have|can|will|uses|provides|contains|lives?|handles|"
    r"supports|includes|defines|runs|holds)\b"
    r"|^(?:uses|provides|contains|handles|supports|ensures)\b"
    r"|^(?:\S+ ){1,2}\w{4,}ly \w+[^s]s |(?:です|입니다)[。.]?$|\?$|^\W*$"
)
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
_CONDITION = re.compile(
    r"(?:if|when|whenever|before|after|for|in|on|to|unless|while|once|because|since|where|during|"
    r"at|as|with|inside|within)\b"
)
_FINITE = frozenset("is are was were has have of can will".split())
_DETERMINERS = frozenset("the a an all any each every your".split())
_NO_VERB = re.compile(
    r".{1,3}|.*(?:[^s]s|ing|ed)|when|while|with|without|after|before|from|into|over|under|within|"
    r"where|what|which|both|only|once|since|then|that|until|because|about|like|note|inside|through"
)
_LABEL = re.compile(r"[^:：]{1,80}?(?::\s|:$|：|\s[-–—→]\s)")
_LEANS = re.compile(
    r"(?:this|that|these|those|it|its|they|them|then|otherwise|instead|but|however|so|also|and|or|"
    r"such|there|here|except|exception|only exception|the only exception|unless|especially|"
    r"e\.g|i\.e|for (?:example|instance)|in (?:particular|that case|this case)|see|example|"
    r"if (?:so|not|it|they|this|that)|the (?:same|latter|former)|both|either|why|because)\b"
    r"|(?:\S+ ){1,3}(?:it|them|this|that|those|these)\b|\("
)

_MASKED = re.compile(
    r"(`+).+?\1|\((?:[^()]|\([^()]*\))*+\)|\"[^\"\n]*\"|“[^”]*”|\b(?:e\.g|i\.e|vs|etc|cf)\."
)
_RUN_IN = re.compile(r"^\*\*[\w -]{1,24}\.\*\*(?= )")
_END = re.compile(r"(?<!\b\d)[.!?][*_]*\s+(?=[^\sa-z])|(?<=[ .]\d)\.\s+(?=[A-Z])|[。！？]\s*")
_RUNS_ON = re.compile(
    r"(?:[,;(/&+—–-]|\b(?:a|an|the|and|or|of|to|in|on|for|with|by|from|as|at|is|are|use|not))$"
)
_FRESH = re.compile(r"\*\*[^*]+(?::\*\*|\*\*:|\*\* - )|[✅❌]|[a-z_]+: ")
_UNSPACED = re.compile("[\\u3040-\\u9fff]")
_WRAP_WIDTH = 60

_BLAND = re.compile(
    r"(?:(?:general|project|core|key|important|additional|other|misc\w*|basic|global|common|repo\w*|"
    r"ai|agents?|assistant|claude|gemini|copilot|cursor|cline|windsurf|code|coding|development|"
    r"rules?|guidelines?|guidance|guide|instructions?|notes?|principles?|best|practices|overview|"
    r"conventions?|standards?|details?|tips|context|memory|md|cursorrules|local|for|and|the|my)\b"
    r"\W*)*"
)
_GOVERNS = re.compile(
    r"^(?:when|if|before|after|while|unless|only|during|for)\b|\b(?:never|not|don'?ts?|avoid\w*|"
    r"forbidden|prohibited|banned|anti-?patterns?|bad|wrong|mistakes|pitfalls|deprecated|ask first|"
    r"red flags)\b|禁止|不要|避免|금지"
)
_PRESCRIBES = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|practices|principles?|polic(?:y|ies)|"
    r"constraints?|gotchas?|important|critical|preferences?|naming|formatting|never|always|"
    r"don'?ts?|do not|avoid|forbidden|prohibited|must|lessons|memories|caveats|quirks|footguns|"
    r"bitten|watch out)\b"
    r"|规范|规则|规约|ルール|規約|규칙|regeln|reglas|règles|regras|правила"
)
_SURVEYS = re.compile(
    r"\b(?:overview|about|introduction|background|architectur\w+|structure|layout|stack|"
    r"technolog\w+|components|concepts|features|commands|scripts|references?|resources|see also|"
    r"links|contents|glossary|examples?|directories|key files|purpose|summary|conclusion)\b"
    r"|概要|概述|信息|结构|構成|简介|参考|개요|구조"
)
_LASTING = re.compile(
    r"(?:^|: )(?:use|keep|prefer|favou?r|follow|be|maintain|minimi[sz]e|limit|refer)\b|\bshould\b"
)
_CONTRASTS = re.compile(r"\b(?:instead of|avoid|don'?t|do not|never|not|prefer\w*|wrong|bad)\b")
_STEPS = re.compile(
    r"\b(?:steps?|workflows?|process|procedure|order|flow|cycle|sequence|how to|setup|"
    r"^\w+ing an?|adding|creating|releas\w+|first|then)\b|步骤|流程|手順|ステップ|단계"
)


def plain(text: str) -> str:
    """Lower case without emphasis, with each code span as one word."""
    text = re.sub(r"(`+).+?\1|\[[^\[\]]*\]\([^()]*\)", "§", text.replace("’", "'"))
    return re.sub(r"^(?:\[[ x]\]|[^\w§(])+|\*+|\b_+|_+\b", "", text.lower()).strip()


def sentences(line: str) -> list[str]:
    masked = _MASKED.sub(lambda found: "X" * len(found[0]), line)
    masked = _RUN_IN.sub(lambda found: "X" * len(found[0]), masked)
    cuts = [0, *(end.end() for end in _END.finditer(masked)), len(line)]
    return [part for a, b in pairwise(cuts) if (part := line[a:b].strip())]


def unwrapped(paragraph: str) -> list[str]:
    """Its lines as its author meant them: those that were only wrapped are joined."""
    lines: list[str] = []
    last = ""
    for line in filter(None, map(str.strip, paragraph.split("\n"))):
        ended = last.rstrip("*_").endswith((".", "!", "?", "。"))
        opens = line.lstrip("*_")[:1].isupper() or not line[0].isascii()
        stops = ended or len(last) < _WRAP_WIDTH or leads_in(last) or _opens_with_verb(plain(line))
        runs_on = _RUNS_ON.search(last) or (lines and lines[-1].count("`") % 2)
        if last and (runs_on or not (_FRESH.match(line) or (opens and stops))):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        last = line
    return lines


def stance(text: str) -> Stance:
    """The firmest stance of any of its sentences."""
    return max(map(_stance, sentences(text)), default=Stance.DESCRIBES)


@lru_cache(maxsize=4096)
def _stance(sentence: str) -> Stance:
    if run_in := _RUN_IN.match(sentence):
        return max(_stance(run_in[0]), _stance(sentence[run_in.end() + 1 :]))
    words = plain(sentence)
    if _ABOUT_THE_FILE.search(words):
        return Stance.DESCRIBES
    if _INSISTS.search(re.sub(r"\([^()]*\)", "", words)) or re.search(r"\bNOT\b|❌", sentence):
        return Stance.INSISTS
    label = _LABEL.match(words)
    rest = words[label.end() :] if label else words
    if words.endswith("?"):
        return Stance.DESCRIBES
    if _INSTRUCTS.search(words):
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
    opener = _OPENER.match(clause)
    if not (opener and opener[2]) or opener[2] in _FINITE:
        return False
    # A verb that is not listed gives itself away by its object, as in "Hydrate the cache".
    return opener[1] in _VERBS or (opener[2] in _DETERMINERS and not _NO_VERB.fullmatch(opener[1]))


def leans_back(sentence: str) -> bool:
    """Whether it makes sense only after the sentence before it."""
    return bool(_LEANS.match(plain(sentence)))


def is_lasting(item: str) -> bool:
    """Whether it holds all the time, and so is no step of a procedure."""
    return bool(_LASTING.search(plain(item)))


def contrasts(row: str) -> bool:
    """Whether a table's row has a column for what to do or for what not to."""
    return any(_CONTRASTS.match(plain(cell)) for cell in row.split("; "))


def is_remark(item: str) -> bool:
    """Whether a list item is an example of the one before it, or an exception to it."""
    return bool(re.match(r"(?:examples?|exceptions?|e\.g\.):", plain(item))) or is_reason(item)


def is_reason(item: str) -> bool:
    return bool(re.match(r"(?:why|reason|rationale|context):", plain(item)))


def is_terse(item: str) -> bool:
    """Whether it is a few words, at about four characters each where no spaces part them."""
    return max(len(item.split()), len(_UNSPACED.findall(item)) // 4) < 4


def is_labelled(item: str) -> bool:
    return bool(_LABEL.match(plain(item)))


def is_label(lead: str) -> bool:
    """Whether a lead-in only names a topic, as a heading would."""
    few = len(plain(lead).split()) <= 4 and len(lead) <= 60
    return few and not governs(lead) and stance(lead) < Stance.INSTRUCTS


def leads_in(sentence: str) -> bool:
    return sentence.rstrip("*_ ").endswith((":", "："))


def asks(sentence: str) -> bool:
    return sentence.rstrip("*_ ").endswith(("?", "？"))


def completes(lead: str) -> bool:
    """Whether a lead-in carries on the statement before it, which is false without it."""
    return bool(
        re.fullmatch(r"(?:except\w*(?: \w+)?|unless|over|instead of|but not):", plain(lead))
    )


def is_about_the_file(sentence: str) -> bool:
    return bool(_ABOUT_THE_FILE.search(plain(sentence)))


def is_pointer(text: str) -> bool:
    """Whether it is no more than a link, a name or a word. "Use `uv`" is more."""
    letters = re.findall(r"[^\W\d]", re.sub(r"https?://\S+", "", plain(text)))
    return len(letters) < 4 and stance(text) < Stance.INSTRUCTS


def is_bland(heading: str) -> bool:
    """Whether it says nothing about what stands under it, as with "General rules"."""
    return len(heading) < 80 and bool(_BLAND.fullmatch(plain(heading))) and not governs(heading)


def governs(heading: str) -> bool:
    """Whether it limits or reverses what stands under it, as with "Never"."""
    return bool(_GOVERNS.search(plain(heading)) or re.search("[❌🚫⛔]", heading))


def prescribes(heading: str) -> bool:
    return bool(_PRESCRIBES.search(plain(heading))) or governs(heading)


def surveys(heading: str) -> bool:
    return bool(_SURVEYS.search(plain(heading))) and not prescribes(heading)


def names_steps(text: str) -> bool:
    return bool(_STEPS.search(plain(text)))
