"""Predicts what an ordinary `sed -i` or `perl -pi` script does to a file's text."""

from __future__ import annotations

import time

from byheart.guard.shell.sed_scripts import LAST_LINE, REGEX_CHARACTERS, parse_script
from byheart.guard.shell.words import any_unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.guard.shell.sed_scripts import LineEdit
    from byheart.guard.shell.step import Step

_MAX_SECONDS = 0.5
_MAX_SCRIPT_LENGTH = 20_000


def rewriter(step: Step, scripts: list[str]) -> Callable[[str], str] | None:
    """Return a function from the old text to the new, or None for a script that is not followed.

    The function gives the text back unchanged if an expression is faulty or takes too long.
    The second of these is noted in the step's `gaps`.
    """
    call = step.call
    perl = call.program == "perl"
    if call.has("--quiet", "--file") or (perl and not call.has("-p")):
        return None
    if any_unknown(scripts) or not any(scripts):
        return None
    if sum(map(len, scripts)) > _MAX_SCRIPT_LENGTH:
        step.gaps.append(f"a script for {call.program} is too long to follow")
        return None
    edits = parse_script("\n".join(scripts), perl, extended=call.has("--regexp-extended"))
    if edits is None:
        return None
    as_one_line = call.has("--null-data", "-0")

    def rewrite(text: str) -> str:
        lines = [text] if as_one_line else _lines(text)
        try:
            return _apply(edits, lines, sees_line_break=as_one_line or perl)
        except TimeoutError:
            step.gaps.append(f"a script for {call.program} took too long to follow")
        except ValueError:  # The program refuses a faulty expression too.
            pass
        return text

    return rewrite


def _lines(text: str) -> list[str]:
    """Return the lines with their breaks. Unlike `splitlines`, only a line feed ends one."""
    *complete, unfinished = text.split("\n")
    lines = [line + "\n" for line in complete]
    return [*lines, unfinished] if unfinished else lines


def _apply(edits: list[LineEdit], lines: list[str], sees_line_break: bool) -> str:
    """Return the text that the edits make of the lines."""
    deadline = time.monotonic() + _MAX_SECONDS
    open_ranges: set[LineEdit] = set()
    output = []
    for number, whole_line in enumerate(lines, 1):
        if time.monotonic() > deadline:
            raise TimeoutError
        line = whole_line if sees_line_break else whole_line.removesuffix("\n")
        ending = whole_line[len(line) :]
        appended = ""
        for edit in edits:
            continues_range = edit in open_ranges
            if _is_addressed(edit, line, number, len(lines), open_ranges) == edit.negated:
                continue
            if edit.letter == "s":
                line = _substitute(edit, line)
            elif edit.letter == "a":
                appended += edit.text + "\n"
                ending = "\n"
            elif edit.letter == "i":
                output.append(edit.text + "\n")
            elif edit.letter == "c" and not continues_range:
                line = edit.text
                ending = "\n"
                break
            else:
                line = ending = ""
                break
        output.append(line + ending + appended)
    return "".join(output)


def _is_addressed(
    edit: LineEdit, line: str, number: int, last_number: int, open_ranges: set[LineEdit]
) -> bool:
    """Return whether the edit's addresses select this line, and open or close its range."""
    if not edit.addresses:
        return True
    addresses = [last_number if address == LAST_LINE else address for address in edit.addresses]
    first = addresses[0]
    is_at_first = _search(first, line) if isinstance(first, str) else number == first
    if len(addresses) != 2:
        return is_at_first
    last = addresses[1]
    was_open = edit in open_ranges
    # An expression cannot close the range on the line that opens it.
    closes = _search(last, line) and was_open if isinstance(last, str) else number >= last
    if not (was_open or is_at_first):
        return False
    if closes:
        open_ranges.discard(edit)
    else:
        open_ranges.add(edit)
    return True


def _search(expression: str, line: str) -> bool:
    if REGEX_CHARACTERS.isdisjoint(expression):
        return expression in line
    import regex

    try:
        return regex.search(expression, line, timeout=_MAX_SECONDS) is not None
    except regex.error as error:
        raise ValueError(expression) from error


def _substitute(edit: LineEdit, line: str) -> str:
    # Importing `regex` costs more than all the rest of the hook, and plain words do without it.
    if REGEX_CHARACTERS.isdisjoint(edit.expression) and "\\" not in edit.text:
        return line.replace(edit.expression, edit.text, edit.count or -1)
    import regex

    try:
        return regex.sub(edit.expression, edit.text, line, count=edit.count, timeout=_MAX_SECONDS)
    except (regex.error, IndexError) as error:
        raise ValueError(edit.expression) from error
