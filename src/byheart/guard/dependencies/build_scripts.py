"""Read the manifests of Gradle, Swift and Elixir, which are programs.

Only packages whose names are written out are found.
"""

from __future__ import annotations

import re

from byheart.guard.dependencies.declared import Declared

_STRING = r'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?'''
"""A string literal. One that is left open ends with its line, so that it is scanned only once."""
_SLASH_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_HASH_COMMENT = r"#.*"

_GRADLE_TOKEN = re.compile(
    r"""
    \bgroup \s*[:=]\s* ["'](?P<group>[\w.-]+)["'] \s*,\s* name \s*[:=]\s* ["'](?P<name>[\w.-]+)["']
    | ["'](?P<coordinates>[A-Za-z][\w.-]*:[A-Za-z][^"'\s/]*)["']
    | (?P<word>\w+)
    | (?P<brace>[{}])
    """
    f"| {_STRING}",
    re.VERBOSE,
)
_GRADLE_CONFIGURATION = re.compile(
    r"api|implementation|compileOnly|runtimeOnly|\w+(?:Api|Implementation|CompileOnly|RuntimeOnly)"
)
_GRADLE_MENTIONS = frozenset(
    {"because", "exclude", "force", "substitute", "dependency", "module", "replacedBy"}
    | {"withModule", "requireCapability", "project", "path", "files", "println", "named"}
)
"""Words after which something like a package's coordinates adds no package."""

_SWIFT_PACKAGE = r'\.package\s*\(\s*(?:name\s*:\s*"[^"]*"\s*,\s*)?(?:url|id)\s*:\s*"([^"]+)"'
_MIX_TUPLE = r"\{\s*:(\w+)\s*,\s*((?:#\{[^{}]*\}|[^{}])*)"
_MIX_SOURCE = r'\A"\s*(?:[~<>=!]=?>?\s*[\d#]|\d+\.\d)|\A@\w*(?:version|vsn|req)|\bgit(?:hub)?:'


def read_gradle(text: str) -> Declared:
    """Read a build script in Groovy or Kotlin.

    Coordinates count inside `dependencies { }`, and after a word such as `implementation`.
    """
    declared = Declared([], [])
    open_blocks = []
    last_word = ""
    for token in _GRADLE_TOKEN.finditer(_without_comments(text, _SLASH_COMMENT)):
        if token["word"]:
            last_word = token["word"]
        elif token["brace"] == "{":
            open_blocks.append(last_word)
        elif token["brace"] and open_blocks:
            open_blocks.pop()
        elif token["coordinates"] or token["group"]:
            is_listed = "dependencies" in open_blocks and last_word not in _GRADLE_MENTIONS
            is_chosen = is_listed or _GRADLE_CONFIGURATION.fullmatch(last_word)
            target = declared.packages if is_chosen else declared.others
            target.append(token["coordinates"] or f"{token['group']}:{token['name']}")
    return declared


def read_package_swift(text: str) -> Declared:
    """Read the packages that a `Package.swift` takes from a repository or a registry."""
    return Declared(re.findall(_SWIFT_PACKAGE, _without_comments(text, _SLASH_COMMENT)), [])


def read_mix(text: str) -> Declared:
    """Read the tuples of a `mix.exs` that give a version or a repository: `{:plug, "~> 1.0"}`."""
    declared = Declared([], [])
    for name, details in re.findall(_MIX_TUPLE, _without_comments(text, _HASH_COMMENT)):
        is_own = re.search(r"\b(?:path|in_umbrella):", details)
        is_chosen = re.search(_MIX_SOURCE, details) and name not in ("ok", "error") and not is_own
        published_name = re.search(r"\bhex:\s*:(\w+)", details)
        target = declared.packages if is_chosen else declared.others
        target.append(published_name[1] if published_name else name)
    return declared


def _without_comments(text: str, comment: str) -> str:
    """Return a program without its comments, and without its strings of several lines."""

    def kept(match: re.Match[str]) -> str:
        return match[0] if match["string"] and "\n" not in match[0] else " "

    return re.sub(f"(?P<string>{_STRING})|{comment}", kept, text)
