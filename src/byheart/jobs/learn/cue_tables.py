"""The wordings that count for or against a sentence being a standing instruction.

The weights are set by judgement and not by training. docs/benchmarks.md says what they were tried
on.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Cue:
    """One way of wording a sentence, and what it adds to the score."""

    example: str
    """The simplest text that the pattern is meant for. A test holds that it matches."""
    weight: float
    pattern: str
    """A regular expression, searched for in the sentence as `cues._normalize` leaves it."""


_VERB = (
    "(?:use|run|write|keep|put|add|ask|check|make|follow|commit|push|test|update|include|call|name"
    "|create|prefer|read|verify|ensure|be|do|leave|store|place|import|wrap|give|tell|show|format"
    "|start|edit|work|try|look|treat|return|handle|document|explain|answer|reply|respond|log|build"
    "|install|delete|remove|fix|stick|go|rebase|squash|sign|pin|wait|confirm|search|define|pass"
    "|throw|raise|quote|specify|mention|set|open|take|let|think|get|clean|lint|prefix|indent|sort)"
)
"""Verbs that often open an instruction."""
_OPENER = (
    r"(?:^|[,;:(—–] ?| -+ |\b(?:and|but|so|then) )"
    r"(?:(?:no|ok|okay|please|pls|also|just|and|but|so|now|again|actually|btw|wait),? )*"
)
"""The start of a clause, with any filler words."""
_NOT = r"(?:don't|do not)"
_PERSON = r"(?:you|we)"
_MUST = r"(?:should|must|need to|have to|ought to|are supposed to|want to)"
_FUTURE = (
    r"\b(?:from now on|from here on|(?:going|moving) forward|henceforth|in (?:the )?future"
    r"|next time|for future \w+|(?:ever|that|this) again|as a (?:general )?rule|in general"
    r"|at all times|under any circumstances|no exceptions)\b"
)
_HABIT = (
    "(?:treat|match|reuse|default to|(?:answer|reply|respond) in|ask|prioriti[sz]e|minimi[sz]e"
    "|assume|respect|adhere|rely|be (?:more|less|brief|concise|direct|consistent|explicit|careful))"
)
"""Verbs that are about a manner of working, and seldom about one task."""
_NOTES = r"(?:rules?|memory|(?:claude|agents|gemini)\.md|guidelines|(?:agent|your) instructions)"
_NO_BAN = r"(?!worry|know|think|see|understand|have|get it|remember|care|mind|need|want|bother|you)"
"""What may follow "don't" without forbidding anything."""

FORMS = (
    Cue(
        "always run the tests",
        4.2,
        rf"{_OPENER}(?:always|never|don't ever|do not ever) "
        r"(?!mind|\w+(?:[^s]s|[^e]ed)\b|the |a )",
    ),
    Cue(
        "you should never mock it",
        4.0,
        rf"\b{_PERSON}(?:'re| are)? (?:{_MUST} |can |will )?(?:\w+ly )?(?:always|never|not ever)"
        r" (?!\w+[^e]ed\b|did|ran|got|said|told|made|had|wrote|gave)",
    ),
    Cue(
        "remember to always lint",
        4.0,
        r"\b(?:to|you to|we|i) (?:always|never) (?:want|use|prefer|run|commit|like)\b"
        r"|\b(?:sure|remember|you|us|want|need) to (?:always|never)\b|\bnever want\b",
    ),
    Cue(
        "imports should always be sorted",
        2.6,
        r"\b(?:should|must|shall) (?:always|never)\b|\b(?:always|never) be\b",
    ),
    Cue(
        "try to never block",
        2.8,
        rf"(?<!need )\bto (?:\w+ )?(?:always|never) \w|\b(?:always|never) {_VERB}\b",
    ),
    Cue(
        "let's avoid globals",
        2.6,
        r"\b(?:i|we)(?:'d| would| should)? (?:\w+ly )?(?:(?:want|like|try|need) to )?avoid\b"
        r"|\b(?:can|could) (?:you|we) (?:please )?(?:avoid|stop \w+ing|not \w+)\b"
        r"|\blet's (?:not|avoid|stop|stick|always|never|standardi[sz]e)\b",
    ),
    Cue(
        "we shouldn't use mocks",
        1.9,
        r"\b(?:should|must|are|is)(?:n't| not) (?:\w+ly |ever )?(?:be )?(?:us(?:e|ed|ing)"
        r"|hard-?cod\w+"
        r"|duplicat\w+|commit\w*|rely\w*|depend\w*|contain|expos\w+|mock\w*)\b"
        r"|\b(?:should|must|to) only (?:ever |be )",
    ),
    Cue(
        "it must be done with pnpm",
        1.9,
        r"\b(?:must|should|has to|have to) be (?:\w+ly )?(?:\w+ed|done|kept|run|written|put|built)"
        r" (?:using|with|via|through|by|in|under|as|like)\b|\b(?:we|you) should be \w+ing\b",
    ),
    Cue(
        "no need to ask",
        1.6,
        rf"\b(?:we|you) {_NOT} (?:need|want|have) (?!to \w+ (?:it|that|this)\b|it|that"
        r"|th[eo]se|this)"
        r"|\bno need (?:to|for)\b|\bnot (?:something|what|how) we\b",
    ),
    Cue(
        "why do you keep mocking",
        2.0,
        r"\byou(?:'re| are| did)?(?:n't| not) (?:follow|us(?:e|ing)|respect|adher)"
        r"|\bwhy (?:are|do|did) you (?:keep|still|always|not)\b",
    ),
    Cue("use pnpm, never npm", 2.4, r", (?:and )?never \w|\b(?:always|never)[.!]*$"),
    Cue("don't mock the database", 2.4, rf"{_OPENER}{_NOT} {_NO_BAN}\w"),
    Cue(
        "stop adding comments",
        3.2,
        rf"{_OPENER}(?:stop|quit) (?:\w+ly )?\w+ing\b|{_OPENER}no more \w",
    ),
    Cue(
        "prefer small commits",
        3.0,
        rf"{_OPENER}(?:try to )?(?:avoid|refrain from|prefer|favou?r|stick (?:to|with)) ",
    ),
    Cue(
        "we don't use classes",
        3.5,
        rf"\bwe (?:{_NOT}|no longer|only) (?:ever |want to )?(?:use|do|allow|write|commit|support"
        r"|put|mock|push|keep|add|care|edit|run)\b",
    ),
    Cue(
        "this project uses pnpm",
        2.8,
        r"\b(?:we|(?:this|our|the) (?:project|repo|repository|codebase|team))(?:'re| are| is)?"
        r" (?:use|uses|using|follows?|prefers?|standardi[sz]e\w*)\b(?<!are using)"
        r"(?<!can we use)(?<!ld we use)(?<!do we use)",
    ),
    Cue(
        "i prefer tabs",
        2.6,
        r"\b(?:i|we)(?:'d| would)? (?:\w+ly |much )?(?:prefer|hate|dislike)\b"
        r"|\bmy preference\b",
    ),
    Cue("i'd rather rebase", 1.8, r"\b(?:i|we)(?:'d| would) (?:much )?rather\b"),
    Cue("i don't like that", 1.6, rf"\b(?:i|we) {_NOT} (?:ever )?(?:like|want)\b"),
    Cue(
        "i don't want emojis",
        2.5,
        rf"\b(?:i|we) {_NOT} (?:\w+ly |ever )?(?:like|want(?! to\b)|want to (?:use|see|have any))"
        r" (?!it\b|that|this|the |an? )|\bi like (?:all|my|to (?:keep|have|use))\b"
        r"|\bshould (?:prefer|favou?r|stick)\b",
    ),
    Cue("i said don't commit", 1.5, rf"\b{_NOT} {_VERB}\b"),
    Cue(
        "i want you to lint",
        1.2,
        rf"\bi(?:'d| would)? (?:{_NOT} )?(?:want|like|need|expect) you (?:to|\w+ing)\b",
    ),
    Cue(
        "you must lint",
        2.5,
        rf"\byou(?:'re| are)? (?:shouldn't|should not|must not|mustn't|may not|can't just"
        rf"|{_NOT} need to|(?:not|n't) (?:allowed|supposed|permitted)|must|supposed to"
        r"|should(?! have|'ve))\b",
    ),
    Cue(
        "you forgot the tests",
        1.6,
        r"\byou (?:need to|have to|can just|should have|forgot)\b|\bwe (?:shouldn't|should not)\b",
    ),
    Cue(
        "mocks are not allowed",
        2.5,
        r"\b(?:is|are)(?: not|n't) (?:allowed|acceptable|permitted)|\b(?:forbidden|banned)\b",
    ),
    Cue(
        "remember, we squash",
        2.7,
        rf"{_OPENER}(?:remember|keep in mind|bear in mind|don't forget"
        r"|reminder)\b(?! (?:when|what|how"
        r"|where|the|our|why)\b)",
    ),
    Cue("only use pnpm", 2.0, rf"{_OPENER}(?:only (?:ever )?{_VERB}|{_VERB} only)\b"),
    Cue(
        "use pnpm",
        1.6,
        rf"{_OPENER}(?:use|follow|keep)\b(?! going| it up| working| trying| the steps)",
    ),
    Cue(
        "make sure to lint", 1.7, rf"{_OPENER}(?:make sure|be sure|ensure) (?:to|you|that you|we)\b"
    ),
    Cue(
        "all new code needs tests",
        2.1,
        r"^(?:\w+ ){0,2}(?:all|every|each|any|new|no) (?:\S+ ){1,4}(?:should|must|needs?|go|goes"
        r"|belongs?|ha(?:ve|s) to|gets?)\b",
    ),
    Cue(
        "migrations belong in db",
        1.9,
        r"^(?!it|this|that|there|the )(?:\S+ ){0,2}\w+s "
        r"(?:should|must|go in|belong|live|are to)\b",
    ),
    Cue(
        "add a rule that we squash",
        3.2,
        r"\b(?:add|make|create|write|update|save|put|record|note|document)\b.{0,50}\b(?:rules?"
        r"|memory|claude\.md|agents\.md|guidelines)\b.{0,30}\b(?:that"
        r"|to (?:always|never|not|use|avoid)"
        r"|saying|says|never|always|not to)\b|\b(?:new )?rule: ",
    ),
    Cue(
        "our convention is tabs",
        3.5,
        r"\b(?:our|the|my) (?:\w+ )?(?:convention|policy|rule|standard|practice|style)"
        r" (?:here )?is\b",
    ),
    Cue(
        "no emojis",
        1.3,
        r"(?:^|, )no (?!i |it|that|this|we|you|the|need|problem|wait|luck|change|error"
        r"|thanks|don't)\w+",
    ),
    Cue(
        "note for later: we squash",
        3.2,
        rf"^(?:please )?(?:add|put|save|write|note|update)\b.{{0,30}}\b{_NOTES}(?::| so that)"
        r"|\bmemori[sz]e\b|\bnote for (?:later|yourself)|\bmake (?:it|that|this) a (?:habit|rule)"
        r"|\bunder no circumstances\b|\bwhen in doubt\b",
    ),
    Cue(
        "that is bad practice",
        2.3,
        r"\b(?:off[ -]limits|no-no|code smell|bad (?:practice|habit|form|style)|(?:good"
        r"|best) practice"
        r"|frowned upon|source of truth|to a minimum|and nowhere else"
        r"|the (?:only|right|proper) way to"
        r"|(?:tired|sick) of|(?:second|third|fourth|last) time you)\b",
    ),
    Cue(
        "try not to guess",
        2.5,
        rf"{_OPENER}(?:try|be careful|take care|(?:make|be) sure) (?:not to|to not|to keep)\b"
        r"|\b(?:can|could|would) (?:you|we) (?:please )?(?:not|ask|check with)\b",
    ),
    Cue(
        "it's better to ask",
        2.2,
        r"\bit(?:'s| is) (?:\w+ly |very )?(?:(?:important|critical|essential|crucial) (?:to|that)"
        r"|(?:better|best|fine|ok|okay) to)\b|\bno point in\b|\bfeel free to\b",
    ),
    Cue(
        "we squash before merging",
        2.0,
        r"(?:^|, )(?:we|i usually) (?:\w+ly )?(?:write|keep|squash|rebase|name|put|run(?! into)"
        r"|deploy|test|pin|store|aim|treat|try to|do \w+ \w|manage|release|commit|target|support)",
    ),
    Cue(
        "we already have a helper for that",
        1.7,
        r"\bwe(?:'re| are) (?:on|moving (?:away|to))\b"
        r"|\bwe (?:already )?have .{3,30} for (?:that|this)"
        r"|\bour (?:\w+ ){1,2}(?:uses?|follows?)\b|\byou(?:'re| are) (?:on|running (?:on|in))\b",
    ),
    Cue(
        "tests live in spec",
        1.6,
        r"\b(?:belongs?|lives?) (?:in|under|with)\b|\bgo(?:es)? (?:through|under|at the)\b"
        r"|\bonly (?:\w+ )?(?:through|via)\b|\bone \w+ per \w",
    ),
    Cue(
        "i want all functions typed",
        2.0,
        r"\bi(?:'d| would)? (?:want|like|expect) (?:all|every|each|no)\b"
        r"|^(?:everything|nothing) (?:should|must|has to|needs to)\b|\bmust not\b|\bmustn't\b"
        r"|\bthere (?:should|must)(?: be (?:no|only)|(?:n't| not) be)\b",
    ),
    Cue(
        "leave the commits to me",
        1.7,
        r"\bleave .{2,30} to me\b|\bi(?:'ll| will)? \w+ .{2,40} myself\b|^only i \w|\byou can't \w"
        rf"|\b(?:i|we) {_NOT} care about\b",
    ),
    Cue(
        "tabs, not spaces",
        1.6,
        rf"{_OPENER}(?:instead of|rather than) \w+ing\b|^\S+,? not \S+$"
        r"|^(?:please )?note that\b|^let's (?:keep (?!going)|be )|^(?:less|fewer) \w",
    ),
    Cue("be concise", 1.6, rf"{_OPENER}{_HABIT}\b"),
    Cue("it should work", 0.7, r"\b(?:should|must|shouldn't|needs? to)\b|\bmake sure\b"),
    Cue("run the tests", 0.3, rf"{_OPENER}{_VERB}\b"),
)
"""Ways of telling someone what to do. Only the strongest counts in full."""

SIGNS = (
    Cue("next time", 2.0, _FUTURE),
    Cue(
        "from now on, use pnpm",
        2.5,
        rf"{_OPENER}(?:from now on|from here on|going forward|henceforth),? \w"
        r"|\w,? from now on\W*$"
        rf"|{_FUTURE},? (?:please |just |let's |you should )?"
        rf"(?:{_VERB}|{_NOT}|always|never|only|if|when|all|i want"
        r"|we(?! (?:might|may|could|can|will)\b|'ll))\b",
    ),
    Cue(
        "before you commit",
        1.0,
        r"\b(?:whenever|(?:every|each|any) ?time|when|before|after|if) (?:you|we)\b"
        r"(?! (?:continue|proceed|move on|go on))"
        r"|\b(?:when|before|after|without) \w+ing\b",
    ),
    Cue(
        "without asking",
        1.5,
        r"\b(?:whenever|(?:every|each|any) ?time) you\b|\b(?:after|before) (?:each|every|any)\b"
        r"|\bunless (?:i|you|we|it|explicitly|absolutely|asked|told)\b"
        r"|\bwithout (?:asking|my|permission|checking)",
    ),
    Cue(
        "i told you",
        1.6,
        r"\b(?:told you|i (?:already |just )?(?:said|mentioned)|you keep|keep telling"
        r"|how many times"
        r"|i've asked|by now|once again|for the last time|yet again)\b",
    ),
    Cue(
        "in this project",
        1.1,
        r"\b(?:in|for|on|across) (?:this|our|my|all|any|every) (?:whole |entire )?(?:project|repo"
        r"|repository|codebase|code base)s?\b|\b(?:everywhere|throughout|anywhere|ever)\b"
        r"|\b(?:on this machine|by default|in new code)\b",
    ),
    Cue(
        "whenever possible",
        1.1,
        r"\b(?:as (?:much|little|\w+ly) as|wher(?:e|ever)|when(?:ever)?) (?:possible|you can)\b"
        r"|\bin (?:all|every) cases?\b|\bno matter what\b|\bat any cost\b",
    ),
    Cue(
        "no, the other way",
        0.7,
        r"^(?:no+|nope|wrong|again|stop|that'?s (?:not right|wrong))\s*[,.!;:]"
        r"|\b(?:as (?:per|specified)|according to)\b",
    ),
    Cue(
        "instead",
        1.0,
        r"\b(?:instead|rather than|but rather|but not)\b|, not \w|\w not (?:in|on|with|from"
        r"|via|through) \w|"
        r"\buse \S+(?: \S+)? not\b",
    ),
    Cue("always", 0.5, r"\b(?:always|never)\b"),
    Cue(
        "convention",
        0.6,
        r"\b(?:conventions?|rules?|policy|guidelines?|best practices?|anti-?patterns?|principles?"
        r"|consistent(?:ly)?|idiomatic)\b",
    ),
    Cue(
        "commits",
        0.8,
        r"\b(?:commits?|committing|push|branch(?:es)?|git|prs?|pull requests?|rebase|tests|mocks?"
        r"|mocking|lint\w*|comments|docstrings?|imports?|exports|type hints|naming"
        r"|dependenc\w+|emojis?"
        r"|hard-?cod\w+|fallbacks?|workarounds?|placeholders?|logger|commands|scripts"
        r"|tabs|spaces|paths"
        r"|p?npm|yarn|bun|pip|uv|poetry|docker|sudo|venv|secrets|changelog|compatibility|\w+_case"
        r"|camelcase|suppress\w*|warnings|yourself|manually|by hand|directly|permission|apologi\w+"
        r"|assum\w+|guess\w*|summar\w+|concise|verbose|english|terminal|shell|cli|tools?"
        r"|classes|types|functions|methods|variables|modules|interfaces|enums|exceptions|constants"
        r"|readme|docs|documentation|logic|duplicat\w+|dry|magic|globals?|casts?|casting|stubs?"
        r"|legacy|abstractions?|wrappers?|indentation|semicolons|quotes|own files?)\b",
    ),
    Cue(
        "for now",
        -2.5,
        r"\b(?:for now|yet|right now|this time|at the moment|for the moment|at this (?:point|stage"
        r"|time)|today|this once|for this (?:task|one|step|change|fix|pr|test|session)|temporar\w+"
        r"|until (?:i|we)|just (?:tell|answer|explain|show|give))\b",
    ),
    Cue(
        "don't change anything",
        -1.8,
        rf"{_NOT} (?:\w+ )?(?:change|modify|touch|edit|write|make|do|implement|code|start)"
        r" (?:any(?:thing)?|it|that|this|them|code)\b(?! again| without| unless| in | that)",
    ),
    Cue("could you lint?", -0.6, r"\?\W*$"),
    Cue("it works?", -1.2, r"^(?!(?:\S+ ){0,5}(?:can|could|would|will) (?:you|we)\b).*\?\W*$"),
    Cue(
        "why is it slow",
        -1.8,
        r"^(?:(?:so|and|but|ok|also),? )?(?:what|why|how(?! many times)|where|which|who"
        r"|is|are|does|did"
        r"|do (?:you|we|i)|should (?:we|i|it))\b",
    ),
    Cue(
        "the sidebar",
        -1.2,
        r"\b(?:buttons?|pages?|screens?|modals?|sidebar|menus?|dropdown|icons?|tooltips?|dialog|ui"
        r"|click\w*|scroll\w*|visible|display\w*|shown|users?|customers?|players?|the app|header"
        r"|footer|colou?r|font|layout|form|list|table|column|field|panel|chart)\b",
    ),
    Cue(
        "it should",
        -0.9,
        r"\b(?:it|this|that|they|there) (?:should|always|never|will|would|still|seems|looks|was)\b"
        r"|^the (?:\S+ ){1,3}(?:should|always|never|is|must)\b",
    ),
    Cue(
        "that file",
        -0.5,
        r"\b(?:this|that|these|those) (?!project|repo|codebase|again|rule|we |you |i )\w+"
        r"|\b(?:option|step|line|phase|task) #?\d|\bthe (?:first|second|other|last|previous) ",
    ),
    Cue(
        "maybe",
        -1.0,
        r"\b(?:might|maybe|perhaps|may want|could|probably|not sure|wonder|eventually|someday"
        r"|we(?:'ll| will| can| may))\b",
    ),
    Cue(
        "go ahead",
        -0.7,
        r"^(?:(?:ok|okay|now|great|yes|please|then|next),? )*(?:let's|can (?:you|we)"
        r"|could you|now|go ahead"
        r"|proceed|continue|implement|fix|investigate|review|refactor|rename|remove|then|look at"
        r"|create(?! (?:\w+ ){1,3}rule))\b"
        r"(?! (?:please )?(?:not|avoid|stop|always|never|keep|be|ask|check with)\b)",
    ),
    Cue(
        "it still fails",
        -0.9,
        r"\b(?:still|doesn't work|not working|didn't|isn't|i(?:'m| am) (?:getting|seeing)"
        r"|i (?:get|got|see|ran|tried))\b",
    ),
)
"""What makes an instruction more likely, or less, to be meant to last. Each counts."""
