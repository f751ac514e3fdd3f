"""The project's setting that lets a client write to its memory in the brain.

A link alone is not enough: a client asks before each write through one, or refuses to write.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from byheart.clients import known
from byheart.clients.installers import files, jsonc
from byheart.clients.installers.files import BOM, Change
from byheart.clients.installers.json_document import dig
from byheart.model.refusal import Refusal

_EMPTY = "{}\n"


@dataclass(frozen=True)
class Pointer:
    """Where one client's setting is: a file, and the keys that lead to it there."""

    file: str
    """From the project's root."""
    route: tuple[str, ...]
    is_list: bool

    def value(self, root: Path) -> Any:
        """Return the setting's present value, or None."""
        path = root / self.file
        with _reading(path):
            return _value_at(_editable_text(files.read(path)), self.route)

    def holds(self, root: Path, target: str) -> bool:
        """Return whether the setting names `target`."""
        value = self.value(root)
        return target in value if self.is_list and isinstance(value, list) else value == target

    def set(self, root: Path, target: str, earlier: str | None) -> Change:
        """Return the change that names `target`, in place of any `earlier` target of ours."""
        path = root / self.file
        before = files.read(path)
        text = _editable_text(before)
        with _reading(path):
            value: object = target
            if self.is_list:
                listed = _value_at(text, self.route) or []
                if not isinstance(listed, list):
                    raise ValueError(f"`{'.'.join(self.route)}` should be a list")
                names = [name for name in listed if name == target or name != earlier]
                value = names if target in names else [*names, target]
            return Change(
                path, before, _with_same_bom(before, _with_value(text, self.route, value))
            )

    def unset(self, root: Path, target: str, displaced: object, made_file: bool) -> Change:
        """Return the change that takes `target` out, and puts back the value that it displaced."""
        path = root / self.file
        before = files.read(path)
        if not self.holds(root, target):
            return Change(path, before, before)
        text = _editable_text(before)
        if displaced is not None:
            text = jsonc.replace(text, self.route, displaced)
        elif self.is_list:
            text = _without_value(text, (*self.route, _value_at(text, self.route).index(target)))
        else:
            text = _without_value(text, self.route)
        is_left_empty = made_file and "".join(text.split()) == "{}"
        return Change(path, before, None if is_left_empty else _with_same_bom(before, text))


def pointer_of(client: str) -> Pointer:
    """Return the setting that a client's `memory.py` describes."""
    memory = known.memory(client)
    return Pointer(memory.SETTING_FILE, memory.SETTING_KEYS, memory.SETTING_IS_LIST)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn a ValueError from parsing this file into a refusal."""
    try:
        yield
    except ValueError as error:
        message = f"{path} cannot be read: {error}."
        raise Refusal("unreadable_config", message, "Repair the file, and try again.") from error


def _editable_text(saved: str | None) -> str:
    """Return a file's text without its byte order mark, and with `{}` if it has no value."""
    text = (saved or "").removeprefix(BOM)
    return f"{text}\n{_EMPTY}".lstrip() if jsonc.is_blank(text) else text


def _with_same_bom(before: str | None, text: str) -> str:
    return BOM + text if (before or "").startswith(BOM) else text


def _value_at(text: str, route: jsonc.Route) -> Any:
    return dig(jsonc.parse(text).value, *route)


def _with_value(text: str, route: tuple[str, ...], value: object) -> str:
    """Return the text with a value set at a route, making the objects on the way."""
    parent = _value_at(text, route[:-1])
    if parent is None and route[:-1]:
        return _with_value(text, route[:-1], {route[-1]: value})
    if not isinstance(parent, dict):
        raise ValueError(f"`{'.'.join(route[:-1]) or 'its top level'}` should be an object")
    if route[-1] not in parent:
        return jsonc.add(text, route[:-1], value, route[-1])
    old = parent[route[-1]]
    if old == value:
        return text
    if isinstance(value, list) and value[:-1] == old:
        return jsonc.add(text, route, value[-1])
    return jsonc.replace(text, route, value)


def _without_value(text: str, route: jsonc.Route) -> str:
    """Return the text without the value at a route, or the containers that this empties."""
    text = jsonc.remove(text, route)
    parent = route[:-1]
    if parent and not _value_at(text, parent):
        return _without_value(text, parent)
    return text
