"""Other ways in which tools may spell a rule's fields. They are translated and never stored."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from byheart.model.item import FIELDS
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug
from byheart.model.values import as_list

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
_GLOB_FIELDS = {name for name, field in FIELDS.items() if field.shape == "globs"}

Pairs = list[tuple[str, str]]


def translate(
    given: Mapping[str, Any], root: str, is_folder: Callable[[str], bool]
) -> tuple[dict[str, Any], list[Refusal]]:
    """The same request in stored fields alone, and what could not be translated.

    Agents often give absolute paths, which would never match: those under `root` start from it.
    """
    fields = {name: value for name, value in given.items() if value is not None}
    problems: list[Refusal] = []
    pairs = [("project", str(fields.pop("scope")))] if "scope" in fields else []
    check = {name: fields.pop(name) for name in _CHECK_KEYS if name in fields}
    if check:
        pairs += _check(check, root, is_folder, problems)
    pairs += _targets(fields.pop("targets", ()), root, problems)
    for name in fields.keys() & _GLOB_FIELDS:
        globs = as_list(FIELDS[name], fields[name])
        fields[name] = [_from_root(g, root) if isinstance(g, str) else g for g in globs]
    for name, value in pairs:
        if name != "project":
            fields[name] = [*as_list(FIELDS[name], fields.get(name, ())), value]
        elif slug(str(fields.setdefault(name, value))) != slug(value):
            message = f"The item is given two scopes, {fields[name]!r} and {value!r}."
            problems.append(Refusal("conflicting_scope", message, "Give one project, or global."))
    return fields, problems


def _from_root(path: str, root: str) -> str:
    path, root = path.strip().replace("\\", "/"), root.replace("\\", "/").rstrip("/")
    if root and f"{path}/".startswith(f"{root}/"):
        return path[len(root) :] or "/"
    return path


def _exact(path: str) -> str:
    """The glob for just this path. Without a slash a name would match at any depth."""
    path = path.removeprefix("./").strip("/").replace("?", "[?]")
    return path if "/" in path else f"/{path}"


def _inside(folder: str, wildcard: str) -> str:
    folder = _exact(folder).strip("/")
    return f"/{wildcard}" if folder in ("", ".") else f"{folder}/{wildcard}"


def _check(
    check: Mapping[str, Any], root: str, is_folder: Callable[[str], bool], problems: list[Refusal]
) -> Pairs:
    kind = fold(str(check.get("check_kind", "")))
    path = _from_root(str(check.get("check_path", "")), root)
    listed = as_list(FIELDS["forbid_text"], check.get("check_literals", ()))
    literals = [
        str(text) for text in (check.get("check_literal", ""), *listed) if str(text).strip()
    ]
    if faults := list(_check_faults(check, kind, path, literals)):
        problems += [Refusal("invalid_check", message, fix) for message, fix in faults]
        return []
    if kind == "path_exists":
        return [("keep_path", _exact(path).lstrip("/"))]
    pairs = [(CHECK_KINDS[kind], text) for text in literals]
    if path:
        in_folder = path.endswith("/") or is_folder(path)
        pairs.append(("paths", _inside(path, "*") if in_folder else _exact(path)))
    return pairs


def _check_faults(
    check: Mapping[str, Any], kind: str, path: str, literals: list[str]
) -> Iterator[tuple[str, str]]:
    given = check.keys() & {"check_literal", "check_literals"}
    if kind not in CHECK_KINDS:
        yield f"`check_kind` cannot be {kind[:40]!r}.", f"Make it one of {', '.join(CHECK_KINDS)}."
    elif kind == "forbidden" and path:
        yield "A `forbidden` check holds anywhere.", "Drop `check_path`, or use `absent`."
    elif kind != "forbidden" and not path:
        yield (
            f"A `{kind}` check needs a path.",
            "Add `check_path`, or use `forbidden` for anywhere.",
        )
    if "*" in path:
        yield (
            "`check_path` is a glob.",
            "Name one file or folder, or use `paths` and the check's field.",
        )
    if kind == "path_exists" and given:
        yield "A `path_exists` check takes no literals.", "Drop them, or use `contains`."
    elif kind != "path_exists" and not literals:
        yield "The check has no text to look for.", "Give `check_literal` or `check_literals`."
    if len(given) == 2:
        yield "Both `check_literal` and `check_literals` are given.", "Keep one."


def _targets(targets: Any, root: str, problems: list[Refusal]) -> Pairs:
    if isinstance(targets, str):
        try:
            targets = json.loads(targets)
        except (ValueError, RecursionError):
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
        elif kind == "path":
            pairs.append(("paths", _exact(_from_root(value, root))))
        elif kind == "dir":
            pairs.append(("paths", _inside(_from_root(value, root), "**")))
        else:
            pairs.append((TARGET_KINDS[kind], value))
    return pairs
