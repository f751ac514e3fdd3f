"""Tells using a file of variables, as with `--env-file .env`, from showing what is in it."""

from __future__ import annotations

import os

from byheart.guard.shell.calls import SHELLS
from byheart.guard.shell.inline_source import given_code, language_of
from byheart.guard.shell.syntax import DECLARERS, Variable
from byheart.guard.shell.words import Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.step import Step
    from byheart.guard.shell.syntax import Word

_OPTIONS = ("--env-file", "--env-file-if-exists", "--envfile", "--dotenv-path")
_OPTIONS_OF_LOADERS = {
    "dotenv": ("--file",),
    "dotenvx": ("--env-file",),
    "env-cmd": ("-f", "--file"),
}
_SCRIPT_ENDINGS = (".sh", ".py", ".js", ".mjs", ".ts")
_PRINTING_PROGRAMS = ("env", "printenv", "set", "export", "declare")
_PRINTING_SUBCOMMANDS = ("config", "convert", "list", "get")
_PRINTING_CALLS = ("echo", "print", "console.", "puts", "stdout", "cat ")
_NAMES_FOR_VARIABLES = ("$", "environ", "getenv", ".env", "ENV")
_ECHOING_PROGRAMS = ("echo", "printf", "print")
_IDLE_PROGRAMS = (":", "true", "set", "source", "eval", "exit", *DECLARERS)
_PUBLIC_VARIABLES = ("?", "$", "!", "#", "PWD", "HOME")


def loaded_unseen(call: Call) -> list[str]:
    """Return the words that name files which the call loads as variables, and does not print."""
    options = (*_OPTIONS, *_OPTIONS_OF_LOADERS.get(call.program, ()))
    files = call.values(*options)
    files += [call.operands[at] for at, flag in call.maybe_values.items() if flag in options]
    if call.name.endswith(_SCRIPT_ENDINGS):  # As in `./deploy.sh --file .env`.
        values = [*call.values(*call.flags), *call.operands]
        files += [value for value in values if value.rpartition("/")[2].startswith(".env")]
    if not files or _prints_variables(call, files):
        return []
    return files


def mark_unseen_loads(
    loading: list[Step], steps: list[Step], assignments: list[tuple[str, list[Word], range]]
) -> None:
    """Mark the steps that load a file of variables for later ones, if none of those prints any.

    A line that only loads one is left as a read, since it can only be for a later line's sake.
    Each of `assignments` is a variable, its words, and the positions of the steps in those.
    """
    if any(map(_traces_commands, steps)):
        return
    loaders = set(loading)
    for step in steps:  # What `eval` is given is read a second time, as its line.
        given_to_eval = step.outer.upstream if step.outer and step.outer.program == "eval" else []
        if any(step.argv == earlier.argv for earlier in given_to_eval):
            loaders.add(step)
    first = next(at for at, step in enumerate(steps) if step in loaders and step.reads)
    public = _public_variables(steps, assignments, first)
    later = [step for step in steps[first:] if step not in loaders]
    sourced_files = {inner for step in loading for inner in step.inner}
    is_used = any(s.program not in _IDLE_PROGRAMS and s not in sourced_files for s in later)
    if is_used and not any(_shows_variables(step, public) for step in later):
        for step in loaders:
            step.only_loads = all(_is_file_of_variables(path) for path in step.reads)


def _public_variables(
    steps: list[Step], assignments: list[tuple[str, list[Word], range]], first_load: int
) -> set[str]:
    """Return the variables that hold nothing of a loaded file, such as a later loop's."""
    public = set(_PUBLIC_VARIABLES)
    private = set()
    for name, words, positions in assignments:
        inside = [steps[at] for at in positions]
        is_from_file = any(_is_file_of_variables(path) for step in inside for path in step.reads)
        is_printed = any(_shows_variables(step, public) for step in inside)
        if is_from_file or is_printed or any(_gives_a_value(word, public) for word in words):
            private.add(name)
            public.discard(name)
        elif positions.start > first_load and name not in private:
            public.add(name)
    return public


def _is_file_of_variables(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(".env") or name.endswith((".env", ".vars"))


def _traces_commands(step: Step) -> bool:
    """Return whether the step has a shell print what it runs, as `set -x` does."""
    is_shell = step.program == "set" or step.program in SHELLS
    return is_shell and (step.call.has("-x", "-v") or "xtrace" in step.argv)


def _shows_variables(step: Step, public: set[str]) -> bool:
    """Return whether a step prints the environment, or a variable that is not `public`."""
    call = step.call
    if step.program == "env":  # It prints unless it starts a program.
        return all(isinstance(word, Unknown) for inner in step.inner for word in inner.argv)
    if step.program in DECLARERS:
        return call.has("-p") or not call.operands
    may_be_printer = step.program in _PRINTING_PROGRAMS or isinstance(step.argv[0], Unknown)
    if (may_be_printer and _ends_in_printing(step.argv)) or "/environ" in " ".join(step.argv):
        return True
    if language := language_of(step):
        code = given_code(step, language, step.stdin.text) or ""
        return _code_prints_variables(f"print {code}" if call.has("--print") else code)
    if (call.is_listed("passes") or call.command == "compose") and _prints_variables(call, []):
        return True
    if step.program in _ECHOING_PROGRAMS and any(outer.program == "env" for outer in step.outers()):
        return True  # Its words may be the file's own text.
    written = next((layer.written for layer in (step, *step.outers()) if layer.written), None)
    if written is None:
        return False
    words = [redirect.target for redirect in written.redirects if "<<" in redirect.operator]
    if step.program in _ECHOING_PROGRAMS:
        words += written.words
    return any(_gives_a_value(word, public) for word in words)


def _gives_a_value(word: Word, public: set[str]) -> bool:
    """Return whether a word holds a private value. `${KEY:+set}` only says that there is one."""
    for part in word:
        if not isinstance(part, Variable) or part.source.startswith("${#"):
            continue
        if part.operator.endswith("+"):
            is_private = _gives_a_value(part.operand, public)
        else:
            is_private = part.name not in public or part.source.startswith("${!")
        if is_private:
            return True
    return False


def _prints_variables(call: Call, files: list[str]) -> bool:
    """Return whether the call, or the command that it starts, prints its environment."""
    operands = [word for word in call.operands if word not in files]
    describes_itself = call.command == "compose" or call.program in _OPTIONS_OF_LOADERS
    if describes_itself and operands[:1] and operands[0] in _PRINTING_SUBCOMMANDS:
        return True
    if call.program == "dotenv" and call.has("-p"):
        return True
    code = call.values("--eval", "--print", "--entrypoint")
    if call.has("--print") and any("process.env" in text for text in code):
        return True
    scripts = [word for word in operands if " " in word]
    return _ends_in_printing(operands) or any(map(_code_prints_variables, [*scripts, *code]))


def _ends_in_printing(words: list[str]) -> bool:
    """Return whether a command ends in `env` or the like. `env A=1 make` prints nothing."""
    names = [word.rpartition("/")[2] for word in words]
    if "printenv" in names or "environ" in names:  # The second is a file in /proc.
        return True
    is_package_script = names[-2:] == ["run", "export"]
    return bool(names) and names[-1] in _PRINTING_PROGRAMS and not is_package_script


def _code_prints_variables(code: str) -> bool:
    """Return whether a shell line or a short program prints variables."""
    copies: set[str] = set()  # The program's own names for variables, as in `k = os.getenv("K")`.
    for command in code.replace("&", ";").replace("|", ";").replace("\n", ";").split(";"):
        target, _, value = command.partition("=")
        if value.lstrip().startswith(("os.environ", "os.getenv", "process.env", "ENV[")):
            copies.update(target.split()[-1:])
        is_printing = any(name in command for name in _PRINTING_CALLS)
        words = "".join(char if char.isalnum() or char == "_" else " " for char in command).split()
        names_copy = not copies.isdisjoint(words)
        names_variables = names_copy or any(name in command for name in _NAMES_FOR_VARIABLES)
        if (is_printing and names_variables) or _ends_in_printing(command.split()):
            return True
    return False
