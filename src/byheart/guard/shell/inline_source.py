"""Finds the text of a program that an interpreter is given in the line itself."""

from __future__ import annotations

from byheart.guard.shell.words import Piped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_LANGUAGES = {
    **dict.fromkeys(("node", "bun", "deno", "tsx", "ts-node"), "javascript"),
    **{name: name for name in ("python", "ruby", "perl", "php")},
}
"""By interpreter, the language that it runs."""

_CODE_FLAGS = {
    "python": ("-c",),
    "javascript": ("--eval", "-e", "--print", "-p"),
    "ruby": ("-e",),
    "perl": ("--expression",),
    "php": ("-r",),
}
_STANDARD_INPUT = ("-", "/dev/stdin")


def language_of(step: Step) -> str | None:
    """Return the language that the step runs, or None if it is no interpreter."""
    is_uv_script = (step.program, step.call.command) == ("uv", "run") and (
        script_word(step) == "-" or script_word(step).endswith(".py")
    )
    return "python" if is_uv_script else _LANGUAGES.get(step.program)


def given_code(step: Step, language: str, stdin: str | None) -> str | None:
    """Return the program that comes by an option, by `<(...)` or on standard input."""
    call = step.call
    flags = _CODE_FLAGS[language] if step.program != "uv" else ()
    pieces = call.values(*flags)
    pieces += [call.operands[at] for at, flag in call.maybe_values.items() if flag in flags]
    script = script_word(step)
    if call.has(*flags):
        # In `node -pe CODE`, the `e` is read as the value of `-p`.
        return "\n".join([*pieces, script] if pieces in ([], ["e"]) else pieces)
    if call.program == "deno" and call.operands[:1] == ["eval"]:
        return " ".join(call.operands[1:2])
    if isinstance(script, Piped):
        return script.text
    reads_its_input = script in ("", *_STANDARD_INPUT) and not call.has("-m", "--check", "-l")
    return stdin if reads_its_input else None


def script_word(step: Step) -> str:
    """Return the word that would name the interpreter's script, or an empty string."""
    return step.call.operands[0] if step.call.operands else ""
