"""A JSON config that byheart shares with the user and with other tools."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from byheart.clients.installers import commands, files, jsonc
from byheart.clients.installers.installer import Contents, Hook, Memo
from byheart.clients.installers.jsonc import Route

_LINE_KEYS = ("command", "powershell", "bash") if os.name == "nt" else ("command", "bash")


def grouped(line: str, timeout: int, matcher: str = "") -> dict[str, object]:
    """Return an event's entry in the shape that began with Claude Code: a group of one handler."""
    group = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
    return {"matcher": matcher, **group} if matcher else {**group}


def dig(value: Any, *route: str | int) -> Any:
    """Return the value at the end of a route of keys and indexes, or None."""
    for step in route:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def load(path: Path) -> Any:
    """Return the value in a JSON file, which may have comments; `{}` if there is no file."""
    return parse(files.body(path))


def our_hooks(config: object) -> Iterator[tuple[Route, str]]:
    """Yield the route to each of byheart's handlers, in a group or not, and its command line."""
    for route in _handlers(config):
        lines = (dig(config, *route, key) for key in _LINE_KEYS)
        line = str(next(filter(None, lines), ""))
        if commands.is_ours(line):
            yield route, line


def _handlers(config: object) -> Iterator[Route]:
    """Yield the route to each entry of each event, and to each handler in an entry's group."""
    events = dig(config, "hooks")
    if not isinstance(events, dict):
        return
    for event, entries in events.items():
        for index, entry in enumerate(_as_list(entries)):
            yield "hooks", event, index
            for place in range(len(_as_list(dig(entry, "hooks")))):
                yield "hooks", event, index, "hooks", place


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def event_of(handler: Route) -> str:
    """Return the event that a route from `our_hooks` is for."""
    return str(handler[1])


def entry_of(handler: Route) -> Route:
    """Return the route to the event's entry that is, or holds, a handler from `our_hooks`."""
    return handler[:3]


def _key_of(config: object, handler: Route, keys: Collection[str]) -> str:
    """Return a handler's key: `EVENT:MATCHER` if that is one of `keys`, or else its event."""
    with_matcher = f"{event_of(handler)}:{dig(config, *entry_of(handler), 'matcher')}"
    return with_matcher if with_matcher in keys else event_of(handler)


@dataclass(frozen=True)
class JsonDocument:
    """A JSON config file, and what byheart needs in it."""

    path: Path
    hooks: Mapping[str, object] = field(default_factory=dict)
    """The entry for each event. An event's further entry has the key `EVENT:MATCHER`."""
    servers_key: str = "mcpServers"
    server: Mapping[str, object] = field(default_factory=dict)
    """Fields of byheart's MCP server. Others, such as the user's `env`, are left alone."""
    defaults: Mapping[Route, object] = field(default_factory=dict)
    """Settings to add where the user has none."""
    listed: Mapping[Route, str] = field(default_factory=dict)
    """Names to add to lists."""

    def contents(self, text: str) -> Contents:
        """Return the hooks and the MCP server that the text has of byheart."""
        config = parse(text)
        hooks = {
            _key_of(config, route, self.hooks): Hook(
                dig(config, *entry_of(route)), commands.shell_argv(line), commands.program_of(line)
            )
            for route, line in our_hooks(config)
        }
        server = dig(config, self.servers_key, "byheart")
        words: list[str] = []
        for key in ("command", "args"):
            value = dig(server, key) or []
            words += map(str, value if isinstance(value, list) else [value])
        return Contents(hooks, words if self.server else ())

    def install(self, text: str, memo: Memo) -> str:
        """Return the text with byheart in it, noting in `memo` what a removal must know."""
        if jsonc.is_blank(text):
            memo["blank"] = text
            text = _with_empty_object(text)
        edit = _Edit(text, memo)
        # Top-level defaults first, so that one such as `version` stands above the hooks.
        for route, value in self.defaults.items():
            if len(route) == 1:
                edit.default(route, value)
        if self.hooks:
            edit.set_hooks(self.hooks)
        if self.server and edit.get((self.servers_key, "byheart"), dict) is None:
            edit.put((self.servers_key, "byheart"), dict(self.server))
        for key, value in self.server.items():
            edit.put((self.servers_key, "byheart", key), value)
        for route, value in self.defaults.items():
            edit.default(route, value)
        for route, name in self.listed.items():
            if name not in (edit.get(route, list) or ()):
                edit.append(route, name)
                edit.note_added(route)
            elif not edit.added(route):
                memo[f"had {name}"] = True
        return edit.text

    def remove(self, text: str, memo: Memo) -> str:
        """Return the text without byheart, and without what setup added for its sake."""
        if jsonc.is_blank(text):
            return text
        edit = _Edit(text, memo)
        for route, name in self.listed.items():
            names = dig(edit.config, *route)
            if f"had {name}" not in memo and isinstance(names, list) and name in names:
                edit.drop((*route, names.index(name)))
        if self.server and dig(edit.config, self.servers_key, "byheart") is not None:
            edit.drop((self.servers_key, "byheart"))
        edit.set_hooks({})
        for route, value in self.defaults.items():
            # Another tool's hooks may have come to rely on a setting such as `version`.
            needed = bool(dig(edit.config, "hooks")) and "blank" in memo
            if edit.added(route) and dig(edit.config, *route) == value and not needed:
                edit.drop(route)
        blank: str | None = memo.get("blank")
        if blank is not None and edit.text.strip() == _with_empty_object(blank).strip():
            return blank
        return edit.text


def parse(text: str) -> Any:
    """Return the value in a JSON text, which may have comments or be blank."""
    try:
        # The fast parser first: a client's state file can run to megabytes.
        return json.loads(text)
    except (ValueError, RecursionError):
        return {} if jsonc.is_blank(text) else jsonc.parse(text).value


def _with_empty_object(blank: str) -> str:
    return f"{blank}\n{{}}\n" if blank else "{}\n"


class _Edit:
    """A text under change. It makes containers as they are needed and prunes those it empties."""

    def __init__(self, text: str, memo: Memo) -> None:
        self.memo = memo
        self._set_text(text)

    def _set_text(self, text: str) -> None:
        self.text, self.config = text, parse(text)

    def get(self, route: Route, kind: type) -> Any:
        """Return the container at a route, or None. ValueError if something else is there."""
        if route:
            parent = self.get(route[:-1], dict)
            if parent is None or route[-1] not in parent:
                return None
        value = dig(self.config, *route)
        if not isinstance(value, kind):
            where = f"`{'.'.join(map(str, route))}`" if route else "its top level"
            wanted = "an object" if kind is dict else "a list"
            raise ValueError(f"{where} should be {wanted}")
        return value

    def _add(self, route: Route, value: object, key: str | None = None) -> None:
        if (padding := jsonc.padding(self.text, route)) is not None:
            self.memo.setdefault("empty", {})[json.dumps(route)] = padding
        self._set_text(jsonc.add(self.text, route, value, key))

    def put(self, route: Route, value: object) -> None:
        """Set the value at a route."""
        parent = self.get(route[:-1], dict)
        if parent is None:
            self.put(route[:-1], {route[-1]: value})
        elif route[-1] not in parent:
            self._add(route[:-1], value, str(route[-1]))
        elif parent[route[-1]] != value:
            self._set_text(jsonc.replace(self.text, route, value))

    def append(self, route: Route, value: object) -> None:
        """Add a value to the list at a route."""
        if self.get(route, list) is None:
            self.put(route, [value])
        else:
            self._add(route, value)

    def default(self, route: Route, value: object) -> None:
        """Set the value at a route, unless the user has one there."""
        if route[-1] not in (self.get(route[:-1], dict) or ()):
            self.put(route, value)
            self.note_added(route)

    def note_added(self, route: Route) -> None:
        """Note in the memo that setup added the value at a route."""
        if not self.added(route):
            self.memo.setdefault("added", []).append(list(route))

    def added(self, route: Route) -> bool:
        """Return whether setup added the value at a route."""
        return list(route) in self.memo.get("added", ())

    def drop(self, route: Route) -> None:
        """Remove the value at a route, and each container that setup made only to hold it."""
        self._set_text(jsonc.remove(self.text, route))
        parent = route[:-1]
        if jsonc.padding(self.text, parent) is None:
            return
        padding = dig(self.memo, "empty", json.dumps(parent))
        if padding is not None:
            self._set_text(jsonc.fill(self.text, parent, padding))
        elif parent:
            self.drop(parent)

    def set_hooks(self, wanted: Mapping[str, object]) -> None:
        """Leave one entry of ours for each wanted key, and none elsewhere.

        An entry is repaired where it stands, because a client may record its trust by position.
        """
        while unwanted := _unwanted_hook(self.config, list(wanted)):
            self.drop(unwanted)
        present = {
            _key_of(self.config, route, wanted): entry_of(route)
            for route, _ in our_hooks(self.config)
        }
        for key, entry in wanted.items():
            if key in present:
                self._set_text(jsonc.replace(self.text, present[key], entry))
            else:
                event, _, _ = key.partition(":")
                self.append(("hooks", event), entry)


def _unwanted_hook(config: object, keys: Collection[str]) -> Route | None:
    """Return a handler of ours that is a repeat, is for none of `keys`, or shares its group."""
    seen = set()
    for route, _ in our_hooks(config):
        if len(dig(config, *entry_of(route), "hooks") or ()) > 1:
            return route
        key = _key_of(config, route, keys)
        if key in seen or key not in keys:
            return entry_of(route)
        seen.add(key)
    return None
