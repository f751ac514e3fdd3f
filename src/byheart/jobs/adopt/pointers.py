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
    file: str
    """From the project's root."""
    route: tuple[str, ...]
    is_list: bool

    def value(self, root: Path) -> Any:
        """The setting as it stands."""
        path = root / self.file
        with _reading(path):
            return _at(_text(files.read(path)), self.route)

    def holds(self, root: Path, target: str) -> bool:
        value = self.value(root)
        return target in value if self.is_list and isinstance(value, list) else value == target

    def set(self, root: Path, target: str, earlier: str | None) -> Change:
        """Name `target`, in place of the `earlier` target of ours if there is one."""
        path = root / self.file
        before = files.read(path)
        text = _text(before)
        with _reading(path):
            value: object = target
            if self.is_list:
                listed = _at(text, self.route) or []
                if not isinstance(listed, list):
                    raise ValueError(f"`{'.'.join(self.route)}` should be a list")
                value = [name for name in listed if name == target or name != earlier]
                value = value if target in listed else [*value, target]
            return Change(path, before, _marked(before, _with(text, self.route, value)))

    def unset(self, root: Path, target: str, displaced: object, made_file: bool) -> Change:
        """Take `target` out, and put back the value that it displaced."""
        path = root / self.file
        before = files.read(path)
        if not self.holds(root, target):
            return Change(path, before, before)
        text = _text(before)
        if displaced is not None:
            text = jsonc.replace(text, self.route, displaced)
        elif self.is_list:
            text = _without(text, (*self.route, _at(text, self.route).index(target)))
        else:
            text = _without(text, self.route)
        is_spent = made_file and "".join(text.split()) == "{}"
        return Change(path, before, None if is_spent else _marked(before, text))


def pointer_of(client: str) -> Pointer:
    """Return the setting that a client's `memory.py` describes."""
    memory = known.memory(client)
    return Pointer(memory.SETTING_FILE, memory.SETTING_KEYS, memory.SETTING_IS_LIST)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        message = f"{path} cannot be read: {error}."
        raise Refusal("unreadable_config", message, "Mend the file, and try again.") from error


def _text(saved: str | None) -> str:
    text = (saved or "").removeprefix(BOM)
    return f"{text}\n{_EMPTY}".lstrip() if jsonc.is_blank(text) else text


def _marked(before: str | None, text: str) -> str:
    return BOM + text if (before or "").startswith(BOM) else text


def _at(text: str, route: jsonc.Route) -> Any:
    return dig(jsonc.parse(text).value, *route)


def _with(text: str, route: tuple[str, ...], value: object) -> str:
    parent = _at(text, route[:-1])
    if parent is None and route[:-1]:
        return _with(text, route[:-1], {route[-1]: value})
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


def _without(text: str, route: jsonc.Route) -> str:
    text = jsonc.remove(text, route)
    return _without(text, route[:-1]) if route[:-1] and not _at(text, route[:-1]) else text
