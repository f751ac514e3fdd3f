"""Other ways in which tools may spell a rule's fields. They are translated and never stored."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from byheart.model.item import FIELDS
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.scope import fold, slug
from byheart.model.values import clean

CHECK_KINDS = {
    "path_exists": "keep_path",
    "contains": "keep_text",
    "absent": "forbid_text",
    "absent_all": "forbid_text",
    "forbidden": "forbid_text",
    "requires": "require",
}
TARGET_KINDS = {
    **dict.fromkeys(("path", "dir"), "paths"),
    "command": "commands",
    "project": "project",
    **dict.fromkeys(("symbol", "route", "host"), "mentions"),
}
_CHECK_KEYS = ("check_kind", "check_path", "check_literal", "check_literals")

Pairs = list[tuple[str, str]]


def translate(given: Mapping[str, Any], is_folder: Callable[[str], bool]) -> dict[str, Any]:
    """The same request in stored fields alone."""
    fields = {name: value for name, value in given.items() if value is not None}
    problems: list[Refusal] = []
    pairs = [("project", str(fields.pop("scope")))] if "scope" in fields else []
    check = {name: fields.pop(name) for name in _CHECK_KEYS if name in fields}
    if check:
        pairs += _check(check, is_folder, problems)
    pairs += _targets(fields.pop("targets", ()), problems)
    for name, value in pairs:
        if name != "project":
            had = clean(FIELDS[name], fields.get(name))
            fields[name] = [*(had if isinstance(had, tuple) else ()), value]
        elif slug(str(fields.setdefault(name, value))) != slug(value):
            message = f"The item is given two scopes, {fields[name]!r} and {value!r}."
            problems.append(Refusal("conflicting_scope", message, "Give one project, or global."))
    refuse_if_any(problems)
    return fields


def _exact(path: str) -> str:
    """The glob for just this path. Without a slash a name would match at any depth."""
    path = re.sub(r"[*?]", r"[\g<0>]", path.replace("\\", "/").removeprefix("./").rstrip("/"))
    return path if "/" in path else f"/{path}"


def _inside(folder: str, wildcard: str) -> str:
    folder = _exact(folder).strip("/")
    return f"/{wildcard}" if folder in ("", ".") else f"{folder}/{wildcard}"


def _check(
    check: Mapping[str, Any], is_folder: Callable[[str], bool], problems: list[Refusal]
) -> Pairs:
    kind, path = fold(str(check.get("check_kind", ""))), str(check.get("check_path", "")).strip()
    one = [check["check_literal"]] if "check_literal" in check else check.get("check_literals")
    cleaned = clean(FIELDS["forbid_text"], one)
    literals = cleaned if isinstance(cleaned, tuple) else ()
    faults = {
        (f"`check_kind` cannot be {kind!r}.", f"Make it one of {', '.join(CHECK_KINDS)}."): (
            kind not in CHECK_KINDS
        ),
        (f"A `{kind}` check needs a path.", "Add `check_path`, or use `forbidden` for anywhere."): (
            kind in CHECK_KINDS and kind != "forbidden" and not path
        ),
        ("A `forbidden` check holds anywhere.", "Drop `check_path`, or use `absent`."): (
            kind == "forbidden" and path
        ),
        ("A `path_exists` check takes no literals.", "Drop them, or use `contains`."): (
            kind == "path_exists" and one is not None
        ),
        ("The check has no text to look for.", "Give `check_literal` or `check_literals`."): (
            kind != "path_exists" and not literals
        ),
        ("Both `check_literal` and `check_literals` are given.", "Keep one."): (
            "check_literal" in check and "check_literals" in check
        ),
    }
    found = [Refusal("invalid_check", *fault) for fault, present in faults.items() if present]
    problems += found
    if found:
        return []
    if kind == "path_exists":
        return [("keep_path", _exact(path).lstrip("/"))]
    glob = _inside(path, "*") if path.endswith("/") or is_folder(path) else _exact(path)
    return [(CHECK_KINDS[kind], text) for text in literals] + [("paths", glob)] * bool(path)


def _targets(targets: Any, problems: list[Refusal]) -> Pairs:
    if isinstance(targets, str):
        try:
            targets = json.loads(targets)
        except ValueError:
            pass
    pairs = []
    for target in targets if isinstance(targets, list | tuple) else [targets]:
        shaped = target if isinstance(target, Mapping) else {}
        kind, value = fold(str(shaped.get("kind", ""))), str(shaped.get("value") or "").strip()
        if kind not in TARGET_KINDS or not value:
            fix = f"Give {{kind, value}} pairs, with a kind from {', '.join(TARGET_KINDS)}."
            problems.append(Refusal("invalid_target", f"{str(target)[:80]} is no target.", fix))
        elif kind in ("path", "dir") and "*" in value:
            message = f"The target {value!r} is a glob."
            problems.append(Refusal("invalid_target", message, "Put globs in `paths`."))
        else:
            spelled = {"path": _exact(value), "dir": _inside(value, "**")}.get(kind, value)
            pairs.append((TARGET_KINDS[kind], spelled))
    return pairs
