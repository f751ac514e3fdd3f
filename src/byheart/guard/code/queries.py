"""Compile what a rule writes for ast-grep: a pattern, or a rule in YAML or JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import yaml

from byheart.guard.code.languages import PROGRAMMING_LANGUAGES, languages_named
from byheart.guard.code.matching import BadQuery, is_installed, match_offsets

if TYPE_CHECKING:
    from byheart.guard.code.matching import Query

_LONGEST = 10_000
_ANY_TEXT = [""]
_RELATIONS = ("inside", "has", "follows", "precedes")
_CONFIG_KEYS = ("rule", "constraints", "utils")
_FIRST_KEYS = (
    *("id", "language", "message", "severity", *_CONFIG_KEYS, *_RELATIONS),
    *("pattern", "kind", "regex", "nthChild", "all", "any", "not", "matches"),
)
_START_OF_RULE = re.compile(rf"""(?:\s|---|#.*\n)*+\{{?\s*["']?(?:{"|".join(_FIRST_KEYS)})["']?:""")
_METAVARIABLE = re.compile(r"\$\$\$[A-Z_0-9]*|\$\$?[A-Z_][A-Z_0-9]*")
_CALL = re.compile(r"[\w$.]+\(.*\)", re.DOTALL)
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'(?!\w)""")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


def compile_query(written: str) -> Query:
    """Compile a pattern or a rule. Raises ValueError, with the cause, for one that is unusable."""
    if len(written) > _LONGEST:
        raise ValueError(f"it is over {_LONGEST:,} characters")
    is_rule = _START_OF_RULE.match(written) is not None
    document = _read_rule(written) if is_rule else {"pattern": written}
    language = document.pop("language", None)
    if "rule" in document:
        config = {key: document[key] for key in _CONFIG_KEYS if key in document}
    else:
        config = {"rule": document}
    query: Query = {
        "written": written,
        "label": "code that it forbids" if is_rule else f"`{written}`",
        "config": config,
        "is_call": not is_rule and _CALL.fullmatch(written) is not None,
        "languages": languages_named(str(language)) if language else [],
        "cues": _cues(config["rule"]),
    }
    if not is_rule:
        _check_brackets(written)
    if cause := why_unusable(query, query["languages"] or PROGRAMMING_LANGUAGES):
        raise ValueError(cause)
    return query


def why_unusable(query: Query, languages: Iterable[str]) -> str | None:
    """Return why ast-grep takes the query in none of these languages, or None if it takes it."""
    if not is_installed():
        return None
    causes = []
    for language in languages:
        try:
            match_offsets(query, "", language)
        except BadQuery as cause:
            causes.append(str(cause))
        else:
            return None
    # A kind of node is unknown to most languages. One that knows it has found the real fault.
    return min(causes, key=lambda cause: cause.startswith("Kind `"))


def _read_rule(written: str) -> dict[str, Any]:
    """Return a rule in YAML or JSON as plain data."""
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(written)):
            raise ValueError("it has a YAML alias; name a shared part under `utils`")
        document = json.loads(json.dumps(yaml.safe_load(written), default=str))
    except (yaml.YAMLError, TypeError, RecursionError) as error:
        raise ValueError(f"it is not valid YAML: {getattr(error, 'problem', error)}") from None
    if not isinstance(document, dict):
        raise ValueError("a rule needs a space after each colon")
    return document


def _check_brackets(pattern: str) -> None:
    """Refuse a pattern that leaves a bracket open. ast-grep would take it, and match nothing."""
    code = _QUOTED.sub("", pattern)
    for opening, closing in _BRACKETS.items():
        if code.count(opening) != code.count(closing):
            raise ValueError(f"its `{opening}` and `{closing}` do not pair up")


def _cues(rule: object) -> list[str]:
    """Return the longest literals, in lower case, of which a file that matches a rule has one."""
    if not isinstance(rule, dict):
        return _ANY_TEXT
    choices = [_ANY_TEXT]
    if isinstance(pattern := rule.get("pattern"), str):
        words = re.findall(r"\w+", _METAVARIABLE.sub(" ", pattern).lower(), re.ASCII)
        choices += [[word] for word in words]
    choices += [_cues(rule.get(relation)) for relation in _RELATIONS]
    if isinstance(rule.get("all"), list):
        choices += map(_cues, rule["all"])
    if isinstance(rule.get("any"), list) and rule["any"]:
        choices.append([cue for branch in rule["any"] for cue in _cues(branch)])
    return max(choices, key=lambda cues: min(map(len, cues)))
