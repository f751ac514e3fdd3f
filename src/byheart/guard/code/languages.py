"""The languages that ast-grep parses, by the endings of their files."""

from __future__ import annotations

import os

PROGRAMMING_LANGUAGES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "swift": "swift",
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx",
    "csharp": "cs",
    "ruby": "rb rake gemspec",
    "php": "php",
    "lua": "lua",
    "scala": "scala sc",
    "dart": "dart",
    "zig": "zig",
    "elixir": "ex exs",
    "haskell": "hs",
    "solidity": "sol",
    "nix": "nix",
    "bash": "sh bash zsh",
}
DATA_LANGUAGES = {
    "css": "css",
    "html": "html htm",
    "json": "json",
    "yaml": "yaml yml",
    "hcl": "hcl tf",
}
"""Almost any word is a match in these, so they are judged only by a rule that asks for them."""

_ALL = PROGRAMMING_LANGUAGES | DATA_LANGUAGES
_BY_ENDING = {ending: language for language, endings in _ALL.items() for ending in endings.split()}
_OTHER_NAMES = {"golang": "go", "c++": "cpp", "c#": "csharp", "terraform": "hcl"}
_DIALECTS = {"typescript": ["typescript", "tsx"]}


def language_of(path: str) -> str | None:
    """Return the language of a file, or None if ast-grep has no parser for it."""
    _, ending = os.path.splitext(path)
    return _BY_ENDING.get(ending.removeprefix(".").lower())


def languages_named(name: str) -> list[str]:
    """Return the languages that a rule's `language` stands for. Raises ValueError for none."""
    name = name.lower()
    language = name if name in _ALL else _OTHER_NAMES.get(name) or _BY_ENDING.get(name)
    if language is None:
        raise ValueError(f"`language` must be one of {', '.join(sorted(_ALL))}")
    return _DIALECTS.get(language, [language])
