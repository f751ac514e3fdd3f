"""Say how to mend a rule that gets one of its own examples wrong."""

from __future__ import annotations

from byheart.model.item import Item, checks_in

_EITHER = "Correct the check or the example."
_COMMAND_LINE = "a command line"


def why_no_example_fits(rule: Item) -> str | None:
    """Return the reason why no example can show a rule's checks at work, or None if one can."""
    checks = set(checks_in(rule))
    waits_for_a_command = checks and checks <= {"run_first", "pass_first", "read_first"}
    is_only_at_finish = rule.moments == ("finish",) and not rule.commands
    if waits_for_a_command and is_only_at_finish:
        return "No example can stand for the end of a turn."
    if checks == {"forbid_create"} and all(glob.endswith("*/") for glob in rule.forbid_create):
        return "No example can show that a folder is new."
    return None


def fix_for_missed(rule: Item, read_as: str) -> str:
    """Return the fix for an example that the rule must stop, and lets by."""
    if reason := why_no_example_fits(rule):
        return f"{reason} Leave the examples out."
    forbids_text = rule.forbid_text or rule.forbid_pattern
    if rule.keep_pattern:
        hint = "For `keep_pattern`, an example is the text that is removed."
    elif rule.keep_text:
        hint = "For `keep_text`, an example is the file's whole new text."
    elif rule.forbid_code:
        hint = (
            "The example must be whole code in the language of the first of `paths`. "
            "`inside` and `has` look one level only, unless they have `stopBy: end`."
        )
    elif forbids_text and read_as == _COMMAND_LINE and not rule.text_of:
        hint = (
            "Checks on text judge files. For a message, a branch's name or a command's "
            "arguments, set `text_of`; for the command itself, use `forbid_command`."
        )
    elif rule.forbid_command:
        hint = "A command is matched by whole words, and is no regex. List each form of it."
    elif rule.require_pattern:
        hint = r"`^` matches at every line, and `\A` only at the start of the text."
    elif forbids_text:
        hint = "Letter case counts, and only `forbid_pattern` takes a regex."
    elif rule.run_first or rule.pass_first:
        hint = "The example must be one of the rule's `commands` or `moments`."
    else:
        return _EITHER
    return f"{_EITHER} {hint}"


def fix_for_stopped(rule: Item, read_as: str) -> str:
    """Return the fix for an example that the rule must allow, and stops."""
    if rule.run_first or rule.pass_first:
        hint = "It is judged as if nothing had been run, so write it as `FIRST && THEN`."
    elif rule.read_first:
        hint = "It is judged as if nothing had been read, so give an action that need not wait."
    elif rule.keep_pattern:
        hint = "For `keep_pattern`, an example is the text that is removed."
    elif rule.branches:
        hint = "It is judged on the first of `branches`, unless the line names another."
    elif rule.forbid_command and read_as == _COMMAND_LINE:
        hint = "Forbid a longer command, or add the allowed form to `except_commands`."
    elif rule.forbid_text or rule.forbid_pattern:
        hint = (
            r"Narrow it with a pattern: `\b` ends a word, and `\A` starts the text. "
            "A text is taken to be in `paths`, so it cannot show `except_paths`."
        )
    else:
        return _EITHER
    return f"{_EITHER} {hint}"
