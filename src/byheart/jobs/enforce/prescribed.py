"""Collect what a project itself tells people to run and to write."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from byheart.enforce.clauses import read_directives
from byheart.formats.markdown.splitting import split
from byheart.jobs.transfer.discovery import instruction_files
from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES
from byheart.model.refusal import Refusal

_SCRIPTS = (
    *("Makefile", "justfile", "Justfile", "Taskfile.yml", "*.sh", "scripts/*", "script/*"),
    *(".github/workflows/*.y*ml", ".gitlab-ci.yml", ".circleci/config.yml", ".husky/*"),
)
_FENCE = re.compile(r"(?ms)^[ \t]*```+[ \t]*(?P<language>[\w+-]*)[^\n]*\n(?P<body>.*?)^[ \t]*```")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "text")
_WARNING = r"[❌🚫⛔✗]|\b(?:bad|wrong|incorrect|never|don['’]?t|do not|avoid|forbidden)\b"
_BAD = re.compile(_WARNING, re.IGNORECASE)
_MARKED_BAD = re.compile(rf"(?:#|//|^)\W*(?:{_WARNING})", re.IGNORECASE)
_GOOD = re.compile(r"(?i)[✅✓]|\b(?:good|correct|right|instead|prefer\w*)\b")
_COMMENT = re.compile(r"\s*(?:#|//|/\*|<!--|--\s)")


@dataclass(frozen=True)
class Prescribed:
    """One command line, or one line of example code, and the file that has it."""

    text: str
    file: str
    is_command: bool = True
    said_in: str = ""
    """The paragraph that only mentions it, if it stands in prose and is given as no order."""


def prescribed_in(root: Path) -> list[Prescribed]:
    """Return what a project's instruction files, scripts and CI tell people to run or write."""
    found: list[Prescribed] = []
    for path in instruction_files(root):
        found += in_instructions(read_text(path), path.relative_to(root).as_posix())
    for path in (path for glob in _SCRIPTS for path in sorted(root.glob(glob))):
        lines = _script_lines(read_text(path), path)
        found += (Prescribed(line, path.relative_to(root).as_posix()) for line in lines)
    found += (Prescribed(line, "package.json") for line in _package_scripts(root))
    return list(dict.fromkeys(found))


def read_text(path: Path) -> str:
    """Return a file's text, or nothing for one that is large, linked, or no text."""
    try:
        is_usable = path.is_file() and not path.is_symlink() and path.stat().st_size <= MAX_BYTES
        return decode(path.read_bytes()).text if is_usable else ""
    except (OSError, Refusal):
        return ""


def in_instructions(text: str, file: str) -> Iterator[Prescribed]:
    """Yield the commands and example code of an instruction file, less those that it warns of."""
    for fence in _FENCE.finditer(text):
        lead = text[: fence.start()].rstrip().rpartition("\n")[2]
        is_command = fence["language"].lower() in _SHELLS
        for line in _good_lines(fence["body"], is_bad=_is_warning(lead)):
            yield Prescribed(line.removeprefix("$ "), file, is_command)
    pieces, _ = split(_FENCE.sub("", text))
    for piece in pieces:
        for paragraph in piece.paragraphs:
            for line in [paragraph] if piece.is_rule else paragraph.splitlines():
                yield from _in_prose(line, file)


def _is_warning(line: str) -> bool:
    return bool(_BAD.search(line)) and not _GOOD.search(line)


def _good_lines(code: str, is_bad: bool) -> Iterator[str]:
    """Yield the lines of an example that no comment above or beside them marks as wrong."""
    for line in filter(None, map(str.strip, code.replace("\\\n", " ").splitlines())):
        if _COMMENT.match(line):
            is_bad = _is_warning(line) or (is_bad and not _GOOD.search(line))
        elif not (is_bad or _MARKED_BAD.search(line)):
            yield line


def _in_prose(paragraph: str, file: str) -> Iterator[Prescribed]:
    """Yield the commands that a paragraph names outside its bans."""
    if "`" not in paragraph:
        return
    directives = read_directives(paragraph)
    for directive in directives:
        if directive.is_ban:
            continue
        is_order = re.search(r"(?i)\b(?:run|use)\b", directive.words)
        for span in directive.spans_in(directive.words):
            is_a_line = " " in span.text or (is_order and f"`{span.text}`" in paragraph)
            if span.could_be_command and is_a_line:
                yield Prescribed(span.as_command(), file, said_in="" if is_order else paragraph)


def _script_lines(text: str, path: Path) -> Iterator[str]:
    """Yield the lines of a script, makefile or CI file that could be commands."""
    is_other_language = path.suffix not in ("", ".sh", ".bash", ".yml", ".yaml")
    if is_other_language or re.match(r"#!.*(?:python|node|ruby|perl)", text):
        return
    for line in text.replace("\\\n", " ").splitlines():
        command = re.sub(r"^\s*(?:- )?(?:(?:run|script|cmd): )?@?", "", line).strip()
        if re.match(r"[\w./-]+(?: |$)", command):
            yield command


def _package_scripts(root: Path) -> list[str]:
    try:
        scripts = json.loads(read_text(root / "package.json"))["scripts"]
        return [line for line in scripts.values() if isinstance(line, str)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
