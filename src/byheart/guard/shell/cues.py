"""Cheap tests that say whether a shell line is worth parsing.

Each may answer yes in vain, and none answers no where reading the line would find something.
This module is imported before every tool call.
"""

from __future__ import annotations

import marshal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    Table = dict[str, Any]
    """What is known of each tool, as plain data. See `table.load_table`."""
    Pattern = dict[str, Any]
    """A compiled command, as plain data. See `patterns.compile_pattern`."""

_BREAKS = str.maketrans(dict.fromkeys(";&|()<>{}[]$`'\"\\=,/:@+!~^#%", " "))
_QUOTES = str.maketrans("", "", "'\"\\")
_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SHAPE = str.maketrans(dict.fromkeys(_LETTERS, "a"))
_JOINS = ("a$", "}$", ")$", "}a", ")a", 'a"a', 'a"$', "a'a", '}"a', ')"a', "a+=")
_HARMLESS_REDIRECTS = (">/dev/null", "> /dev/null", "2>&1", ">&2")
_MOVERS = frozenset(
    {"cd", "pushd", "popd", "Set-Location", "-C", "chdir", "cwd", "dir", "directory"}
    | {"prefix", "work-tree", "workdir", "project"}
)
PROGRAM_SUFFIXES = (".exe", ".cmd", ".bat")

_SECRET_NAMES = frozenset(
    {".env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd"}
    | {"credentials", "credentials.json", "credentials.toml", "kubeconfig", ".vault-token"}
    | {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".dev.vars"}
)
_SECRET_STARTS = (".env.", "secrets.", "service-account")
_SECRET_ENDS = (".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfvars")
_SECRET_IN_FOLDER = {"config": ".kube", "config.json": ".docker", "hosts.yml": "gh"}
_SAMPLE_ENDS = (".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts", ".go")
_CONFIG_NAMES = frozenset(
    {"package.json", "makefile", "justfile", "jenkinsfile", "procfile", "go.mod", "pom.xml"}
    | {".editorconfig", ".gitattributes", ".gitignore", ".gitconfig", ".env", "settings.json"}
    | {"config", "config.json", "biome.json", "vercel.json", "turbo.json", "settings.local.json"}
)
_CONFIG_STARTS = ("dockerfile", "tsconfig", ".eslintrc", ".prettierrc", ".env.", "build.gradle")
_CONFIG_ENDS = (".toml", ".ini", ".cfg", ".conf", ".yml", ".yaml", ".tf", ".properties")


def words(line: str) -> set[str]:
    """Every word that the line could come to hold, in each form that a cue may ask for."""
    found = _split(line)
    if _builds_words(line):
        from byheart.guard.shell.reading import built_words

        found |= _split(" ".join(built_words(line)))
    return found


def _split(line: str) -> set[str]:
    found = set(line.translate(_BREAKS).split())
    if "\\" in line:
        line = line.replace("\\\n", "")
        found.update(line.replace("\\n", " ").replace("\\t", " ").translate(_BREAKS).split())
    found.update(line.translate(_QUOTES).translate(_BREAKS).split())
    for word in tuple(found):
        if word[0] == "-":
            name = word.lstrip("-")
            found.add(name)
            if word[:2] != "--" or len(name) == 1:
                found.update("-" + letter for letter in set(name))
                found.update(name[start:] for start in range(1, min(len(name), 4)))
        elif word.lower().endswith(PROGRAM_SUFFIXES):
            found.update((word[:-4], word[:-4].rstrip("0123456789.")))
        elif word[-1] in "0123456789.":
            found.add(word.rstrip("0123456789."))
    found.update(mark for mark in "+:*?[" if mark in line)
    return found


def _builds_words(line: str) -> bool:
    """Whether a word may be put together from pieces, as in `--{force,tags}` or `${tool}x`."""
    if "$" not in line and "{" not in line:
        return False
    shape = line.translate(_SHAPE)
    if ("a{" in shape or "}a" in shape) and ("," in line or ".." in line):
        return True
    return "$'" in line or ("$" in line and any(join in shape for join in _JOINS))


def programs(pattern: Pattern) -> Collection[str]:
    """The names of the pattern's program. One of them is among the words of a matching line."""
    names: Collection[str] = pattern["cues"][0]
    return names


def could_match(pattern: Pattern, words: set[str]) -> bool:
    return _all_heard(pattern["cues"], words)


def _all_heard(cues: Collection[Collection[str]], words: set[str]) -> bool:
    return not any(words.isdisjoint(cue) for cue in cues)


def _any_heard(packed: dict[str, bytes], topic: str, words: set[str]) -> bool:
    return any(
        _all_heard(cues, words)
        for name in words.intersection(packed)
        for cues in marshal.loads(packed[name]).get(topic, ())
    )


def could_be_moment(moment: str, words: set[str], table: Table) -> bool:
    if _any_heard(table["cues"], moment, words):
        return True
    if moment not in ("credentials", "configure"):
        return False
    return not words.isdisjoint("*?[") or any(
        moment in path_moments(f"{_SECRET_IN_FOLDER.get(word, '')}/{word}", True) for word in words
    )


def could_change_files(line: str, words: set[str], table: Table) -> bool:
    if ">" in line:
        line += " "
        for harmless in _HARMLESS_REDIRECTS:
            for end in " ;|&)\n":
                line = line.replace(harmless + end, " ")
    return ">" in line or _any_heard(table["cues"], "change", words)


def could_move(words: set[str]) -> bool:
    """Whether some command of the line may run in another folder than the line starts in."""
    return not words.isdisjoint(_MOVERS) or words >= {"sudo", "-D"}


def path_moments(path: str, writing: bool) -> set[str]:
    """The moments that reading or writing this file amounts to."""
    folder, _, name = path.replace("\\", "/").lower().rpartition("/")
    found = set()
    if not name.endswith(_SAMPLE_ENDS) and (
        name in _SECRET_NAMES
        or name.startswith(_SECRET_STARTS)
        or name.endswith(_SECRET_ENDS)
        or _SECRET_IN_FOLDER.get(name) == folder.rpartition("/")[2]
    ):
        found.add("credentials")
    if writing and (
        name in _CONFIG_NAMES
        or name.startswith(_CONFIG_STARTS)
        or name.endswith(_CONFIG_ENDS)
        or ".config." in name
        or (name.startswith(".") and name.endswith("rc"))
    ):
        found.add("configure")
    return found
