"""Read the tables of patterns that lie beside this module."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def read_table(name: str) -> dict[str, Any]:
    """Return the contents of `NAME.toml`."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def compile_with(words: Mapping[str, str], pattern: str) -> re.Pattern[str]:
    """Compile a table's pattern, in which `<name>` stands for one of the table's `words`."""

    def spelled_out(text: str) -> str:
        return re.sub(r"(?<!\?P)<([a-z_]+)>", lambda word: spelled_out(words[word[1]]), text)

    return re.compile(spelled_out(pattern), re.IGNORECASE)
