"""Translate the aliases that tools may send (`scope`, `targets`, `check_*`) to stored fields."""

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

FieldValues = list[tuple[str, str]]
"""Pairs of a stored field's name and one value to add to it."""


def translate(
    request: Mapping[str, Any], root: str, is_folder: Callable[[str], bool]
) -> tuple[dict[str, Any], list[Refusal]]:
    """Return the request with stored fields only, and a refusal for each alias that is wrong.

    Agents often give absolute paths, which would never match, so those under `root` are made
    relative to it.
    """
    fields = {name: value for name, value in request.items() if value is not None}
    problems: list[Refusal] = []
    pairs = [("project", str(fields.pop("scope")))] if "scope" in fields else []
    check = {name: fields.pop(name) for name in _CHECK_KEYS if name in fields}
    if check:
        pairs += _translate_check(check, root, is_folder, problems)
    pairs += _translate_targets(fields.pop("targets", ()), root, problems)
    for name in fields.keys() & _GLOB_FIELDS:
        globs = as_list(FIELDS[name], fields[name])
        fields[name] = [_relative_to_root(g, root) if isinstance(g, str) else g for g in globs]
    for name, value in pairs:
        if name != "project":
            fields[name] = [*as_list(FIELDS[name], fields.get(name, ())), value]
        elif slug(str(fields.setdefault(name, value))) != slug(value):
            message = f"The item is given two scopes, {fields[name]!r} and {value!r}."
            problems.append(Refusal("conflicting_scope", message, "Give one project, or global."))
    return fields, problems


def _relative_to_root(path: str, root: str) -> str:
    """Return the path with forward slashes, and without `root` if it starts with that."""
    path, root = path.strip().replace("\\", "/"), root.replace("\\", "/").rstrip("/")
    if root and f"{path}/".startswith(f"{root}/"):
        return path[len(root) :] or "/"
    return path


def _exact_glob(path: str) -> str:
    """Return the glob for just this path. Without a slash, a name would match at any depth."""
    path = path.removeprefix("./").strip("/").replace("?", "[?]")
    return path if "/" in path else f"/{path}"


def _glob_inside(folder: str, wildcard: str) -> str:
    """Return the glob for `wildcard` inside this folder."""
    folder = _exact_glob(folder).strip("/")
    return f"/{wildcard}" if folder in ("", ".") else f"{folder}/{wildcard}"


def _translate_check(
    check: Mapping[str, Any], root: str, is_folder: Callable[[str], bool], problems: list[Refusal]
) -> FieldValues:
    """Return the field values that the `check_*` keys stand for, or add to `problems`."""
    kind = fold(str(check.get("check_kind", "")))
    path = _relative_to_root(str(check.get("check_path", "")), root)
    listed = as_list(FIELDS["forbid_text"], check.get("check_literals", ()))
    literals = [
        str(text) for text in (check.get("check_literal", ""), *listed) if str(text).strip()
    ]
    if faults := list(_check_faults(check, kind, path, literals)):
        problems += [Refusal("invalid_check", message, fix) for message, fix in faults]
        return []
    if kind == "path_exists":
        return [("keep_path", _exact_glob(path).lstrip("/"))]
    pairs = [(CHECK_KINDS[kind], text) for text in literals]
    if path:
        in_folder = path.endswith("/") or is_folder(path)
        pairs.append(("paths", _glob_inside(path, "*") if in_folder else _exact_glob(path)))
    return pairs


def _check_faults(
    check: Mapping[str, Any], kind: str, path: str, literals: list[str]
) -> Iterator[tuple[str, str]]:
    """Yield a message and a fix for each thing that is wrong with the `check_*` keys."""
    literal_keys = check.keys() & {"check_literal", "check_literals"}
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
    if kind == "path_exists" and literal_keys:
        yield "A `path_exists` check takes no literals.", "Drop them, or use `contains`."
    elif kind != "path_exists" and not literals:
        yield "The check has no text to look for.", "Give `check_literal` or `check_literals`."
    if len(literal_keys) == 2:
        yield "Both `check_literal` and `check_literals` are given.", "Keep one."


def _translate_targets(targets: Any, root: str, problems: list[Refusal]) -> FieldValues:
    """Return the field values that `targets` stand for. Invalid ones add to `problems`."""
    if isinstance(targets, str):
        try:
            targets = json.loads(targets)
        except (ValueError, RecursionError):
            pass
    pairs = []
    for target in targets if isinstance(targets, list | tuple) else [targets]:
        entry = target if isinstance(target, Mapping) else {}
        kind = fold(str(entry.get("kind", "")))
        value = str(entry.get("value") or "").strip()
        if kind not in TARGET_KINDS or not value:
            fix = f"Give {{kind, value}} pairs, with a kind from {', '.join(TARGET_KINDS)}."
            problems.append(
                Refusal("invalid_target", f"{str(target)[:80]} is not a valid target.", fix)
            )
        elif kind in ("path", "dir") and "*" in value:
            message = f"The target {value!r} is a glob."
            problems.append(Refusal("invalid_target", message, "Put globs in `paths`."))
        elif kind == "path":
            pairs.append(("paths", _exact_glob(_relative_to_root(value, root))))
        elif kind == "dir":
            pairs.append(("paths", _glob_inside(_relative_to_root(value, root), "**")))
        else:
            pairs.append((TARGET_KINDS[kind], value))
    return pairs
