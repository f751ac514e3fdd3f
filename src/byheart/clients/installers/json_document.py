"""A JSON config that byheart shares with the user and with other tools."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from byheart.clients.installers import commands, files, jsonc
from byheart.clients.installers.installer import Contents, Hook, Memo
from byheart.clients.installers.jsonc import Route

_LINE_KEYS = ("command", "powershell", "bash") if os.name == "nt" else ("command", "bash")


def grouped(line: str, timeout: int, matcher: str = "") -> dict[str, object]:
    """An event's entry in the shape that Claude Code, Codex and Gemini CLI share."""
    group = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
    return {"matcher": matcher, **group} if matcher else {**group}


def dig(value: Any, *route: str | int) -> Any:
    """The value at the end of a route, or None."""
    for step in route:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def load(path: Path) -> Any:
    return _value(files.body(path))


def our_hooks(config: object) -> Iterator[tuple[Route, str]]:
    """The route to each of byheart's handlers, whether or not it is in a group, and its line."""
    events = dig(config, "hooks")
    for event, entries in events.items() if isinstance(events, dict) else ():
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            route: Route = ("hooks", event, index)
            group = dig(entry, "hooks")
            places = range(len(group)) if isinstance(group, list) else ()
            for handler in (route, *((*route, "hooks", place) for place in places)):
                line = next(filter(None, (dig(config, *handler, key) for key in _LINE_KEYS)), "")
                if commands.is_ours(str(line)):
                    yield handler, str(line)


@dataclass(frozen=True)
class JsonDocument:
    path: Path
    hooks: Mapping[str, object] = field(default_factory=dict)
    """The entry for each event."""
    servers_key: str = "mcpServers"
    server: Mapping[str, object] = field(default_factory=dict)
    """Fields of byheart's MCP server. Others, such as the user's `env`, are left alone."""
    defaults: Mapping[Route, object] = field(default_factory=dict)
    """Settings to add where the user has none."""
    listed: Mapping[Route, str] = field(default_factory=dict)
    """Names to add to lists."""

    def contents(self, text: str) -> Contents:
        config = _value(text)
        hooks = {
            str(route[1]): Hook(
                dig(config, *route[:3]), commands.shell_argv(line), commands.program_of(line)
            )
            for route, line in our_hooks(config)
        }
        server = dig(config, self.servers_key, "byheart")
        parts = (dig(server, "command") or [], dig(server, "args") or [])
        words = [str(word) for p in parts for word in (p if isinstance(p, list) else [p])]
        return Contents(hooks, words if self.server else ())

    def install(self, text: str, memo: Memo) -> str:
        if jsonc.is_blank(text):
            memo["blank"] = text
            text = _seeded(text)
        edit = _Edit(text, memo)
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
        if blank is not None and edit.text.strip() == _seeded(blank).strip():
            return blank
        return edit.text


def _value(text: str) -> Any:
    try:
        # Claude Code's state file runs to megabytes, and is plain JSON.
        return json.loads(text)
    except (ValueError, RecursionError):
        return {} if jsonc.is_blank(text) else jsonc.parse(text).value


def _seeded(blank: str) -> str:
    return f"{blank}\n{{}}\n" if blank else "{}\n"


class _Edit:
    """A text under change. It makes containers as they are needed and prunes those it empties."""

    def __init__(self, text: str, memo: Memo) -> None:
        self.memo = memo
        self._become(text)

    def _become(self, text: str) -> None:
        self.text, self.config = text, _value(text)

    def get(self, route: Route, kind: type) -> Any:
        """The container at a route, or None. ValueError if something else is in its place."""
        if route:
            parent = self.get(route[:-1], dict)
            if parent is None or route[-1] not in parent:
                return None
        value = dig(self.config, *route)
        if not isinstance(value, kind):
            where = f"`{'.'.join(map(str, route))}`" if route else "its top level"
            raise ValueError(f"{where} should be {'an object' if kind is dict else 'a list'}")
        return value

    def _add(self, route: Route, value: object, key: str | None = None) -> None:
        if (padding := jsonc.padding(self.text, route)) is not None:
            self.memo.setdefault("empty", {})[json.dumps(route)] = padding
        self._become(jsonc.add(self.text, route, value, key))

    def put(self, route: Route, value: object) -> None:
        parent = self.get(route[:-1], dict)
        if parent is None:
            self.put(route[:-1], {route[-1]: value})
        elif route[-1] not in parent:
            self._add(route[:-1], value, str(route[-1]))
        elif parent[route[-1]] != value:
            self._become(jsonc.replace(self.text, route, value))

    def append(self, route: Route, value: object) -> None:
        if self.get(route, list) is None:
            self.put(route, [value])
        else:
            self._add(route, value)

    def default(self, route: Route, value: object) -> None:
        if route[-1] not in (self.get(route[:-1], dict) or ()):
            self.put(route, value)
            self.note_added(route)

    def note_added(self, route: Route) -> None:
        if not self.added(route):
            self.memo.setdefault("added", []).append(list(route))

    def added(self, route: Route) -> bool:
        return list(route) in self.memo.get("added", ())

    def drop(self, route: Route) -> None:
        self._become(jsonc.remove(self.text, route))
        parent = route[:-1]
        if jsonc.padding(self.text, parent) is None:
            return
        padding = dig(self.memo, "empty", json.dumps(parent))
        if padding is not None:
            self._become(jsonc.fill(self.text, parent, padding))
        elif parent:
            self.drop(parent)

    def set_hooks(self, wanted: Mapping[str, object]) -> None:
        """Leave one entry of ours for each wanted event, and none elsewhere.

        An entry is repaired where it stands, because Codex files its trust by position.
        """
        while spare := _spare(self.config, list(wanted)):
            self.drop(spare)
        present = {route[1]: route[:3] for route, _ in our_hooks(self.config)}
        for event, entry in wanted.items():
            if event in present:
                self._become(jsonc.replace(self.text, present[event], entry))
            else:
                self.append(("hooks", event), entry)


def _spare(config: object, events: Sequence[str]) -> Route | None:
    """A handler of ours that repeats another, is for no wanted event, or shares its group."""
    seen = set()
    for route, _ in our_hooks(config):
        if len(dig(config, *route[:3], "hooks") or ()) > 1:
            return route
        if route[1] in seen or route[1] not in events:
            return route[:3]
        seen.add(route[1])
    return None
