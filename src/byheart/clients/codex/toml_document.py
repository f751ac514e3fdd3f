"""The MCP server's table in Codex's `config.toml`, and the settings that it depends on."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from byheart.clients.installers import files
from byheart.clients.installers.installer import Contents, Memo
from byheart.clients.installers.json_document import dig
from byheart.clients.installers.jsonc import newline

_SERVERS = "mcp_servers"


def parse(text: str) -> Any:
    """Return the TOML document in a text, or raise ValueError."""
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise ValueError(str(error).rstrip(".")) from error


def read(path: Path) -> Any:
    """Return the plain values in a config file. ValueError if it is not TOML."""
    return parse(files.body(path)).unwrap()


def _server(text: str) -> dict[str, Any] | None:
    """Return the table of byheart's server, or None. ValueError if it has the wrong shape."""
    servers = parse(text).unwrap().get(_SERVERS, {})
    if not isinstance(servers, dict) or not isinstance(servers.get("byheart", {}), dict):
        raise ValueError(f"`{_SERVERS}` should be a table of tables")
    server: dict[str, Any] | None = servers.get("byheart")
    if not all(isinstance(dig(server, key) or [], list) for key in ("args", "env_vars")):
        raise ValueError(f"`args` and `env_vars` of `{_SERVERS}.byheart` should be lists")
    return server


def _block(server: Mapping[str, object], text: str) -> str:
    """Return the table as text. tomlkit would respace its neighbours if it added the table."""
    return tomlkit.dumps({_SERVERS: {"byheart": server}}).replace("\n", newline(text))


def _setting(key: str, value: int) -> str:
    return f"{key} = {value}  # Added by byheart setup"


@dataclass(frozen=True)
class TomlDocument:
    """Codex's `config.toml`, and what byheart needs in it."""

    path: Path
    server: Mapping[str, object]
    defaults: Mapping[str, object]
    """Fields to add where the user has none."""
    env_vars: Sequence[str]
    """Variables for the server to inherit. Those that are listed already stay."""
    top_level: Mapping[str, int]
    """Settings to add where the user has none. One that they then change is theirs."""

    def contents(self, text: str) -> Contents:
        """Return the command line of byheart's server, if the text has it."""
        server = _server(text) or {}
        words = [server["command"], *server.get("args", ())] if "command" in server else []
        return Contents(server=[str(word) for word in words])

    def install(self, text: str, memo: Memo) -> str:
        """Return the text with the server and the top-level settings in it."""
        text = self._with_server(text, memo)
        present = parse(text)
        missing = {key: value for key, value in self.top_level.items() if key not in present}
        lines = [_setting(key, value) + newline(text) for key, value in missing.items()]
        # Editors look for a `#:schema` line at the very top.
        directive = re.match(r"#:.*\n", text)
        at = directive.end() if directive else 0
        return text[:at] + "".join(lines) + text[at:]

    def remove(self, text: str, memo: Memo) -> str:
        """Return the text without the server, and without the settings that setup added."""
        for setting in self.top_level.items():
            text = re.sub(rf"(?m)^{re.escape(_setting(*setting))}(\r?\n|\Z)", "", text, count=1)
        return self._without_server(text, memo)

    def _with_server(self, text: str, memo: Memo) -> str:
        old = _server(text)
        listed = dig(old, "env_vars") or []
        missing = [name for name in self.env_vars if name not in listed]
        settings = {key: (old or {}).get(key, value) for key, value in self.defaults.items()}
        fields = {**self.server, **settings, "env_vars": [*listed, *missing]}
        if old is not None and "inline" in memo and memo["inline"] in text:
            # An entry that setup put in an inline table is written afresh.
            text = self._without_server(text, memo)
            old = None
        config = parse(text)
        if old is not None:
            outdated = {key: value for key, value in fields.items() if old.get(key) != value}
            for key, value in outdated.items():
                config[_SERVERS]["byheart"][key] = value
            return tomlkit.dumps(config) if outdated else text
        if not isinstance(config.get(_SERVERS), InlineTable):
            return text + (newline(text) if text else "") + _block(fields, text)
        # An inline table cannot be extended from outside.
        before = config[_SERVERS].as_string()
        opened = before.removesuffix("}").rstrip(" \t")
        comma = "," if config[_SERVERS] and not opened.rstrip().endswith(",") else ""
        entry = tomlkit.inline_table()
        entry.update(fields)
        memo["inline"] = added = f"{comma} byheart = {entry.as_string()}"
        at = text.index(before, text.index(_SERVERS)) + len(opened)
        return text[:at] + added + text[at:]

    def _without_server(self, text: str, memo: Memo) -> str:
        server = _server(text)
        if server is None:
            return text
        if "inline" in memo and memo["inline"] in text:
            return text.replace(memo["inline"], "", 1)
        config = parse(text)
        del config[_SERVERS]["byheart"]
        head, block, tail = text.rpartition(_block(server, text))
        if not block or _server(head + tail) is not None:
            return tomlkit.dumps(config)
        if not tail or tail.startswith(newline(text)):
            head = head.removesuffix(newline(text))
        return head + tail
