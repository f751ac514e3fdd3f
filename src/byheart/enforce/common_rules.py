"""Recognise the rules that many teams write, as `common_rules.toml` lists them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from byheart.enforce import places, verbs
from byheart.enforce.candidate import EXAMPLES, Candidate
from byheart.enforce.code_patterns import NOT_IN_A_COMMENT
from byheart.enforce.directives import Directive
from byheart.enforce.messages import texts_named
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK
from byheart.enforce.tables import compile_with, read_table
from byheart.model.refusal import Refusal
from byheart.recipes import recipe
from byheart.recipes.values import choose_values

Values = dict[str, list[str]]

_NOT_TAKEN_FROM_RECIPES = ("severity", "falsifier")
_JOINER = re.compile(r",? (?:or|and|nor) |, |(?<=\d) ?/ ?(?=§)|(?<=[a-z]{3})/(?=[A-Z]|force)")
"""What separates the things in a list: "or", "and", a comma, a slash."""
_EXAMPLES = re.compile(rf",? (?:\[(?:like )?{MARK}[^\]]*\]|like {MARK}.*)")
"""Examples that follow a thing, as in "generated files, like `a.pb.go`"."""
_BY_MEANS_OF = re.compile(
    rf"(?i)(?:cast|type|annotat|silenc|suppress|debug|log)\w* (?:\w+ ){{0,3}}(?:with|via|using) "
    rf"(?P<marks>{MARK}(?: or {MARK})*)"
)
"""A ban that is really on its means, as in "never cast with `as any`"."""
_ARTICLES = re.compile(r"(?i)\b(?:an?|the|any(?! types?$)) ")
_FILLERS = re.compile(
    r"(?i)\b(?:directly|manually|ever|new|additional|our|your|kinds? of) "
    r"| (?:directly|manually|yourself|itself|instead|either|too|as well|whatsoever)$"
)
"""Words that a ban means the same without."""
_PREPOSITION = re.compile(
    r"(?i)\b(?:to|on|onto|in|into|from|for|with|when|if|that|as|assuming)\b.*"
)
"""A phrase that narrows a thing, as "for the parser" narrows "mocks"."""
_CONDITION = re.compile(
    r"(?i)\b(?:if(?! statements|/)|when|unless|except|may|can|optional\w*|only for)\b.*"
)
"""A phrase that makes an order hold only sometimes, such as "if it is large"."""
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|without|non|instead of|rather than|unlike)\b[^,]*$")
"""A "no" or "without" that is still in force at the end of some words."""
_GIT_VERBS = frozenset("commit amend push stage merge rebase tag force-push publish deploy".split())
_VERBS_WITH_THEIR_OWN_OBJECT = frozenset(
    "open create make change run post file skip bypass rewrite amend use disable".split()
)
"""Verbs that do not share their object: "push or open a PR" does not push a PR."""


@dataclass(frozen=True)
class CommonRule:
    """One entry of `common_rules.toml`, whose header explains the keys."""

    name: str
    bans: tuple[re.Pattern[str], ...]
    orders: tuple[re.Pattern[str], ...]
    labelled: tuple[re.Pattern[str], ...]
    context: re.Pattern[str]
    recipe: str | None
    values: Values
    fields: dict[str, str | list[str]]


@cache
def common_rules() -> list[CommonRule]:
    """Return the entries, in the order in which they are tried."""
    table = read_table("common_rules")
    return [_read_entry(name, entry, table["words"]) for name, entry in table["rules"].items()]


def _read_entry(name: str, entry: dict[str, Any], words: Mapping[str, str]) -> CommonRule:
    def compiled(key: str) -> tuple[re.Pattern[str], ...]:
        return tuple(compile_with(words, pattern) for pattern in entry.pop(key, ()))

    if code := entry.pop("code", None):
        entry["forbid_pattern"] = [f"{NOT_IN_A_COMMENT}(?:{pattern})" for pattern in code]
        if "paths" not in entry:
            entry["except_paths"] = [*places.PROSE]
    return CommonRule(
        name=name,
        bans=compiled("bans"),
        orders=compiled("orders"),
        labelled=compiled("labelled"),
        context=compile_with(words, entry.pop("context", "")),
        recipe=entry.pop("recipe", None),
        values=entry.pop("values", {}),
        fields=entry,
    )


def from_common_order(directive: Directive, root: str | None) -> Iterator[Candidate]:
    """Yield the check of each common rule that an order gives."""
    if directive.later.startswith(": §") and "§" not in directive.words:
        return  # It heads a list, whose entries are the rules.
    if directive.later.startswith(" > "):
        return  # It heads a section, and would give each rule in it the same check.
    words, place = places.take_place(directive, directive.words)
    plain = re.sub(r"(?i)\bnot (?:in|as|with|using) .*", "", _plain(directive, words))
    label = _plain(directive, "".join(directive.headings[-1:]))
    for rule in (rule for rule in common_rules() if rule.orders or rule.labelled):
        matches = [pattern.search(plain) for pattern in rule.orders]
        matches += [pattern.fullmatch(f"{label}: {plain}") for pattern in rule.labelled]
        if re.match(r"(?i)must |should ", plain):  # "Commits: must be signed off."
            matches += [pattern.search(f"{label} {plain}") for pattern in rule.orders]
        match = next(filter(None, matches), None)
        if match and _NEGATION.search(match.string, 0, match.start()):
            continue  # "A subject without conventional commit prefixes" orders no such thing.
        if match and (candidate := _filled(rule, match, directive, root)):
            if condition := _CONDITION.search(plain):
                candidate = candidate.doubting(cannot_hold(condition[0]))
            yield _limited(candidate, place, directive)


def from_common_ban(directive: Directive, root: str | None) -> tuple[list[Candidate], Directive]:
    """Return the checks of the common rules in a ban, and the ban without the things they cover."""
    _, outer_place = places.take_place(directive, "")
    words, place = places.take_place(directive, directive.words)
    for phrase, where in ((directive.words, outer_place), (words, place)):
        if candidate := _recognised(directive, phrase, root):
            # Examples of what is banned, as in "generated files (`a`, `b`)", still count.
            examples = _EXAMPLES.search(directive.words)
            rest = directive.words if examples and not _judges_files(candidate) else ""
            if candidate.values("read_only") and directive.later.startswith(": §"):
                rest = "edit these"
            return [_limited(candidate, where, directive)], replace(directive, words=rest)
    return _from_listed_bans(directive, words, place, root)


def _from_listed_bans(
    directive: Directive, words: str, place: places.Place, root: str | None
) -> tuple[list[Candidate], Directive]:
    """Return the checks for the parts of "never X, Y or Z", and the ban without their spans."""
    if means := _BY_MEANS_OF.fullmatch(words):
        words = f"use {means['marks']}"
    parts = _JOINER.split(_EXAMPLES.sub("", words))
    phrases = _completed(parts)
    candidates = []
    rest = directive.words
    for part, phrase in zip(parts, phrases, strict=True):
        candidate = _recognised(directive, phrase, root)
        narrowing = None if candidate else _PREPOSITION.search(phrase)
        if narrowing and phrase[: narrowing.start()]:
            candidate = _recognised(directive, phrase[: narrowing.start()], root)
            candidate = candidate if candidate and _judges_files(candidate) else None
        if not candidate:
            continue
        # What narrows the last of a list may narrow all of it: "no mocks or stubs for the parser".
        if part != parts[-1] and not _recognised(directive, phrases[-1], root):
            narrowing = narrowing or (_PREPOSITION.search(parts[-1]) if phrase == part else None)
        if narrowing:
            candidate = candidate.doubting(cannot_hold(directive.unmasked(narrowing[0])))
        candidates.append(_limited(candidate, place, directive))
        for mark in re.findall(MARK, part):
            rest = re.sub(rf"{mark}\b", "", rest)
    return candidates, replace(directive, words=rest)


def _completed(parts: list[str]) -> list[str]:
    """Give each part of a list the verb or the object that it shares with the others.

    "Commit or push secrets" bans committing secrets, and not committing.
    """
    if len(parts) > 1 and all(map(verbs.base_form, parts)) and not _GIT_VERBS.issuperset(parts):
        return [""] * len(parts)  # The object of "do not read, print or commit" is elsewhere.
    return [_completed_part(part, parts[:number], parts) for number, part in enumerate(parts)]


def _completed_part(part: str, earlier: list[str], parts: list[str]) -> str:
    """Return one part of a list as a verb and its object, or "" if it bans nothing by itself."""
    if any(re.search(r"\b(?:when|if|before|after) you\b", each) for each in earlier):
        return ""  # "Never pass it when you commit or push" does not ban pushing.
    first_word, _, own_object = part.partition(" ")
    verb = verbs.base_form(first_word)
    if not verb:
        if any(map(_PREPOSITION.search, earlier)):
            return ""  # "Make a branch for an issue or a PR" does not make a PR.
        first_verb = verbs.base_form(parts[0].partition(" ")[0])
        return f"{first_verb} {part}" if first_verb and part != parts[0] else part
    if not own_object and _shares_last_object(parts):
        last_verb, _, last_object = parts[-1].partition(" ")
        # A verb before a noun that is no object of it leaves nothing to go by.
        return f"{verb} {last_object}" if verbs.base_form(last_verb) else ""
    return f"{verb} {own_object}"


def _shares_last_object(parts: list[str]) -> bool:
    """Return whether the object of a list's last verb is that of the verbs before it too."""
    last_verb = parts[-1].partition(" ")[0]
    if len(parts) > 2 and _GIT_VERBS.issuperset(parts[:-1]) and last_verb not in _GIT_VERBS:
        return False  # "Commit, push or delete branches" does not commit branches.
    return last_verb.lower() not in _VERBS_WITH_THEIR_OWN_OBJECT


def _plain(directive: Directive, words: str) -> str:
    """Return words as the patterns see them."""
    without_articles = _ARTICLES.sub("", _EXAMPLES.sub("", words).strip())
    return " ".join(directive.unmasked(without_articles).split())


def _recognised(directive: Directive, words: str, root: str | None) -> Candidate | None:
    """Return the check of the first common rule that bans just this, or None."""
    plain = _plain(directive, words)
    for text in dict.fromkeys([plain, _FILLERS.sub("", plain)]):
        for rule in common_rules():
            match = next(filter(None, (pattern.fullmatch(text) for pattern in rule.bans)), None)
            if match and (candidate := _filled(rule, match, directive, root)):
                return candidate
    return None


def _filled(
    rule: CommonRule, match: re.Match[str], directive: Directive, root: str | None
) -> Candidate | None:
    """Return a common rule's check, filled in from the sentence and the project, or None."""
    if not rule.context.search(directive.whole_text) or _is_of_other_language(rule, directive):
        return None
    values = {name: _as_values(name, text) for name, text in match.groupdict().items() if text}
    values["messages"] = texts_named(directive) or ["commit"]
    own = recipe.Recipe(rule.name, "", rule.fields, {})
    fields = {**own.fill(values).fields}
    if not rule.recipe:
        return Candidate(fields, rule.name)
    ready_made = recipe.load(rule.recipe)
    not_taken: tuple[str, ...] = _NOT_TAKEN_FROM_RECIPES
    try:
        values = choose_values(ready_made.keys, root, values)
    except Refusal:
        if not rule.values:
            return None
        values = rule.values
        not_taken += EXAMPLES  # They would be made from globs.
    taken = {k: v for k, v in ready_made.fill(values).fields.items() if k not in not_taken}
    return _without_idle_exceptions(Candidate(taken | fields, rule.recipe))


def _without_idle_exceptions(candidate: Candidate) -> Candidate:
    """Return a candidate without the exceptions for programs that it does not forbid."""
    programs = {command.split()[0] for command in candidate.values("forbid_command")}
    kept = [line for line in candidate.values("except_commands") if programs & {*line.split()}]
    return candidate.adding({"except_commands": kept}) if programs else candidate


def _is_of_other_language(rule: CommonRule, directive: Directive) -> bool:
    """Return whether a directive names languages, and the check's files are in none of them."""
    endings = {*re.findall(r"\w+", " ".join(rule.fields.get("paths", ())))}
    named = " ".join(places.languages_named(f"{directive.earlier} {directive.words}"))
    return bool(endings and named) and endings.isdisjoint(re.findall(r"\w+", named))


def _as_values(name: str, text: str) -> list[str]:
    """Return the values in the text of a named group."""
    if name == "default_branch":
        branches = re.findall(r"\b(?!or\b|and\b)\w+", text.lower())
        return ["main", "master"] if branches[0] in ("default", "protected") else branches
    if name == "base":
        return [text]
    return [text.capitalize() if name == "alias" else text.lower()]


def _judges_files(candidate: Candidate) -> bool:
    """Return whether a check judges the text that is written to files."""
    judges_text = any(map(candidate.values, ("forbid_pattern", "forbid_text", "forbid_code")))
    return judges_text and not candidate.values("text_of")


def _limited(candidate: Candidate, place: places.Place, directive: Directive) -> Candidate:
    """Return a check kept to the place that its directive names, or doubted if it cannot be."""
    if candidate.values("text_of"):
        place = place.for_messages()
    if not _judges_files(candidate):
        return place.doubt(candidate)
    paths = place.paths or places.paths_of_heading(directive)
    languages = candidate.values("paths")
    is_folders = all(glob.endswith("/**") for glob in paths)
    if paths and languages and is_folders:
        paths = [f"{folder}/{language}" for folder in paths for language in languages]
    elif languages and not place.paths and not any("/" in glob for glob in paths):
        paths = languages  # A heading that names a language adds nothing to them.
    return replace(place, paths=paths).limit(candidate)
