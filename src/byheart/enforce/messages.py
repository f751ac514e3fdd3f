"""Build the check on the form of commit messages, pull requests' titles and branches' names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce.candidate import Candidate
from byheart.enforce.directives import Directive, is_hedged, sentences
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK

_COMMITS = re.compile(r"(?i)(?<!pre-)(?<!conventional )(?<!semantic )\bcommit")
_PULL_REQUESTS = re.compile(r"(?i)\b(?:prs?|pull requests?|mrs?)\b")
_GIVES_A_FORM = re.compile(
    r"(?i)\b(?:format\w*|prefix\w*|start|begin|follow|style|pattern|form|convention|needs?|must|put"
    r"|call the branch|takes?|semantic|look like"
    r"|always|nam(?:es?|ed|ing)|(?:titles?|messages?|branch(?:es)?|commits):)"
)
"""A word by which a sentence may give a form: "format", "prefix", "look like"."""
_LEAVES_A_CHOICE = re.compile(
    r"(?i)\b(?:(?:no|not|never|without|drop|off|skip|remove|avoid|unless|if|may|can|only|except)\b"
    r"|\b(?:append|suffix)\b|(?:^|(?<=: ))for (?!all|every|each|commit|prs?\b|pull)"
    r"|when (?!you |writing|creat|commit|open|mak))[^,;:]*"
)
"""Words before a form that make it optional or unwanted: "you may", "leave off"."""
_CONDITION_ON_A_FORM = re.compile(
    r"(?i)(?<=\d),? (?:if|when|whenever|where|unless|for (?!all|every))\b.*"
)
"""A condition after a form, as in "`[docs]` if only the manual changes"."""
_ALTERNATIVES = re.compile(rf"{MARK}(?:, {MARK})*,? or {MARK}")
_ABOUT_A_SUBJECT = re.compile(r"(?i)\b(?:commits?|titles?)\b")
_TRAILER = re.compile(r"(?i)\b[a-z]+(?:-[a-z]+)*-by\b")
"""The name of a trailer, such as `Assisted-by`."""
_ADDS = re.compile(
    r"(?i)\b(?:add|include|append|end|contain|carry|with an?|must have|put\w*|trailer)\b"
)
"""A word that orders something to be put in a message."""
_TICKET = re.compile(r"\b(?P<key>[A-Z]{2,})-(?:\d+|[xXN#]+|<\w+>|ID)(?!\w)")
"""A ticket's number or a stand-in for one: `SHOP-123`, `JIRA-XXX`."""
_MADE_UP_KEYS = ("ABC", "JIRA", "PROJ", "PROJECT", "TICKET", "ISSUE", "XXX", "TASK", "EPIC")
"""The keys of tickets that stand for any key."""
_TYPES = "feat|fix|docs|chore|refactor|test|type"
_WRITTEN_BY_GIT = r'|\A(Merge |Revert "|(fixup|squash|amend)! )'
"""Put after a pattern, it also accepts the subjects that git writes itself."""
_BRANCH_PREFIXES = (
    "feat|feature|fix|bugfix|bug|hotfix|chore|docs|refactor|test|release|perf|ci|build|style"
    "|agent|ai|bot"
)
_OTHER_PART = re.compile(r"(?i)\b(?:body|bodies|description|footer)\b")
"""A part of a message that is not its subject."""
_NEEDS_A_SCOPE = re.compile(
    r"(?i)\b(?:include|have|with|needs?|requires?) a scope\b(?! (?:only|if|when|where))"
)
_FOR_ONE_KIND_OF_BRANCH = re.compile(
    r"(?i)\bfor (?!all|any|every)|\b(?:feat|fix|hotfix|release|bug|doc)\w* branch"
)


def texts_named(directive: Directive) -> list[str]:
    """Return which of `commit` and `pull_request` a directive is about, by its nearest words."""
    for words in (directive.words, *reversed(directive.headings), directive.earlier):
        if texts := _texts_in(words):
            return texts
    return []


def _texts_in(words: str) -> list[str]:
    patterns = {"commit": _COMMITS, "pull_request": _PULL_REQUESTS}
    return [name for name, pattern in patterns.items() if pattern.search(words)]


def from_forms(rule: Directive) -> Iterator[Candidate]:
    """Yield the check for the form that a whole rule gives a subject, a title or a branch."""
    sentence = sentences(rule.words)[0]
    if not _GIVES_A_FORM.search(sentence):
        return
    spans = rule.spans_in(re.split(r"(?i)\b(?:not|never|instead of)\b", sentence)[0])
    examples = [span.text for span in spans if not span.is_command] or [*rule.example_lines[:1]]
    if re.search(r"(?i)\bbranch(?:es)?\b", sentence):
        candidate = _branch_form(sentence, examples)
    else:
        candidate = _subject_form(sentence, examples) if examples else None
    if not candidate:
        return
    candidate = candidate.doubting(*_doubts_of_form(candidate, rule, sentence))
    yield candidate.adding({"action": "warn"}) if is_hedged(sentence) else candidate


def _doubts_of_form(candidate: Candidate, rule: Directive, sentence: str) -> Iterator[str]:
    """Yield each reason why the form in a rule's first sentence may not be the only one allowed."""
    first_example = sentence.find("§")
    end_of_opening = first_example if first_example > 0 else len(sentence)
    choice = _LEAVES_A_CHOICE.search(sentence, 0, end_of_opening)
    if choice := choice or _CONDITION_ON_A_FORM.search(sentence):
        yield cannot_hold(rule.unmasked(choice[0]))
    [pattern] = candidate.values("require_pattern")
    if candidate.values("text_of") == ["branch"]:  # A later sentence may give another form.
        later = rule.spans_in(rule.words.removeprefix(sentence))
        for form in (span.text for span in later if re.match(r"[\w-]+/<", span.text)):
            if not re.search(pattern, form):
                yield f"It would also stop `{form}`."
    if alternatives := _ALTERNATIVES.match(sentence, first_example):
        others = [span.text for span in rule.spans_in(alternatives[0]) if span.text.isalpha()]
        if others and not re.search(pattern, others[0]):
            yield f"It would also stop `{others[0]}`."


def _subject_form(sentence: str, examples: list[str]) -> Candidate | None:
    """Return the check that a subject or a title has the shape of the rule's first example."""
    texts = next(filter(None, map(_texts_in, reversed(sentence.split(": ")))), [])
    if not (texts and _ABOUT_A_SUBJECT.search(sentence)) or _TRAILER.search(examples[0]):
        return None
    if _OTHER_PART.search(sentence.partition("§")[0]):
        return None
    pattern = _subject_pattern(sentence, examples)
    if not pattern:
        return None
    pattern += _WRITTEN_BY_GIT if "commit" in texts else ""
    return Candidate({"text_of": texts, "require_pattern": [pattern]})


def _subject_pattern(sentence: str, examples: list[str]) -> str | None:
    """Return the pattern for subjects like the first example, or None if its shape is unknown."""
    example = examples[0]
    is_the_only_one = len(examples) == 1 and not re.search(r"\blike\b", sentence)
    if ticket := _TICKET.search(example):
        key = "[A-Z][A-Z0-9]+" if ticket["key"] in _MADE_UP_KEYS else ticket["key"]
        return rf"\A.*\b{key}-\d+"
    if re.search(r"#(?:\d+|<\w+>|N+)", example) and re.search(r"(?i)\bissue", sentence):
        return r"#\d+"
    if re.fullmatch(r"\[[\w -]+\]", example) and is_the_only_one:  # `[BOT]`
        return rf"\A{re.escape(example)}"
    if re.match(r"\[[^\]]+\](?! ?:)(?!\()", example):  # `[area] Summary`
        return r"\A\[[^\]\n]+\]"
    if re.match(rf"\W?(?:{_TYPES})\W?(?:\W?\(.*?\)\W?)?!?:", example):  # `fix(scope): summary`
        needs_scope = _NEEDS_A_SCOPE.search(sentence)
        return rf"\A[a-z]+(\([^()\n]+\)){'' if needs_scope else '?'}!?: \S"
    if re.match(r"[^\s:]+(?: \S+)?: \S", example):  # `area: summary`
        return r"\A[^\s:][^:\n]{0,60}: \S"
    return None


def _branch_form(sentence: str, examples: list[str]) -> Candidate | None:
    """Return the check for "name branches `feat/...` or `fix/...`", or `<user>/<topic>`."""
    forms = [example for example in examples if re.fullmatch(r"[^\s/]+/\S*", example)]
    if not forms or forms != examples or any(form.startswith("origin/") for form in forms):
        return None
    # `bot/` and `bot/<topic>` give the prefix, where `bot/fix-cart` may be only an example.
    templates = [form for form in forms if re.fullmatch(r"[\w-]+/(?:[<{\[*.].*)?", form)]
    is_by_example = not templates and re.search(r"\blike\b", sentence)
    forms = templates or forms
    prefixes = [form.partition("/")[0] for form in forms]
    is_listed = all(re.fullmatch(_BRANCH_PREFIXES, prefix) for prefix in prefixes)
    has_placeholder = re.search(r"(?i)[<{\[]|user|name|type|initials", prefixes[0])
    are_examples = is_by_example or re.search(r"\blike\b", sentence.partition("§")[0])
    if (is_listed or (templates and not has_placeholder)) and not are_examples:
        pattern = rf"\A({'|'.join(map(re.escape, dict.fromkeys(prefixes)))})/"
    elif is_listed or has_placeholder:
        pattern = r"\A" + "[^/]+/" * min(form.rstrip("/").count("/") or 1 for form in forms)
    else:
        return None
    candidate = Candidate({"text_of": ["branch"], "require_pattern": [pattern]})
    if len(forms) == 1 and _FOR_ONE_KIND_OF_BRANCH.search(sentence) and not has_placeholder:
        return candidate.doubting("Other kinds of branch may have other names.")
    return candidate


def required_trailer(directive: Directive) -> Candidate | None:
    """Return the check for "add an `Assisted-by` trailer to every commit"."""
    example = directive.later if directive.later.startswith(": §") else ""
    words = directive.unmasked(directive.words + example)
    trailer = _TRAILER.search(words)
    is_order = _ADDS.search(directive.words) and "commit" in texts_named(directive)
    is_order = is_order and not re.search(r"(?i)\b(?:never|not|no|without|off|only)\b", words)
    if not (trailer and is_order) or trailer[0].lower() == "signed-off-by":
        return None
    candidate = Candidate({"text_of": ["commit"], "require_pattern": [f"(?i)^{trailer[0]}:"]})
    conditions = re.findall(r"(?i)\b(?:if|when|unless|may|can)\b.*", directive.words)
    # A condition that AI wrote it holds for all that an agent writes.
    limits = [
        limit
        for limit in (*conditions, *directive.limits)
        if not re.search(r"(?i)\b(?:ai|llm|agent|commit\w*)\b", limit)
    ]
    return candidate.doubting(*(cannot_hold(directive.unmasked(limit)) for limit in limits))
