"""Run a compiled query on a text. ast-grep is slow to import, so that waits until it is needed."""

from __future__ import annotations

from byheart.guard.verdict import CannotRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ast_grep_py import SgNode

    class Query(TypedDict):
        """A pattern or a rule of ast-grep, compiled."""

        written: str
        label: str
        """What a message calls the code that it finds."""
        config: dict[str, Any]
        """What ast-grep is given."""
        is_call: bool
        """Whether it is a plain pattern for a call, such as `fmt.Println($$$)`."""
        languages: list[str]
        """Those that it names. With none, it is for every programming language."""
        cues: list[str]
        """Lower-case literals of which any match holds one. Every text holds an empty one."""


NOT_INSTALLED = "its `forbid_code` is off, because the package ast-grep-py is not installed"

_LONGEST_TEXT = 1_000_000
"""The hook's deadline cannot interrupt ast-grep."""
_AROUND_A_CALL = {"go": "func _() { %s }", "c": "void _() { %s; }"}
"""These languages read a call that stands alone as a conversion or a declaration."""


class BadQuery(Exception):
    """ast-grep does not accept a query in some language. The message is the cause."""


def is_installed() -> bool:
    """Return whether ast-grep is here. It has no wheel for some platforms."""
    from importlib.util import find_spec

    return find_spec("ast_grep_py") is not None


def parse(text: str, language: str) -> SgNode:
    """Return the syntax tree of a text. Raises `CannotRun`."""
    if len(text) > _LONGEST_TEXT:
        raise CannotRun("the file is too long to parse")
    try:
        from ast_grep_py import SgRoot
    except ImportError:
        raise CannotRun(NOT_INSTALLED) from None
    return SgRoot(text.encode(errors="replace").decode(), language).root()


def match_offsets(query: Query, text: str, language: str) -> list[int]:
    """Return where each match starts, in order. Raises `BadQuery` or `CannotRun`."""
    config: Any = query["config"]
    if query["is_call"] and language in _AROUND_A_CALL:
        context = _AROUND_A_CALL[language] % query["written"]
        in_context = {"pattern": {"context": context, "selector": "call_expression"}}
        config = {"rule": {"any": [config["rule"], in_context]}}
    tree = parse(text, language)
    try:
        matches = tree.find_all(config)
    except Exception as error:  # ast-grep has no exception class of its own.
        raise BadQuery(_cause(str(error))) from None
    return sorted(match.range().start.index for match in matches)


def _cause(message: str) -> str:
    """Return the last and most exact of the numbered causes in a message of ast-grep's."""
    import re

    causes = re.split(r"\n +\d+: ", message.partition("Stack backtrace:")[0])
    return " ".join(causes[-1].replace("µ", "$").split()).rstrip(".")
