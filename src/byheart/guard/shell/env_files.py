"""Tells using a file of variables, as with `--env-file .env`, from showing what is in it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.calls import Call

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


def loaded_unseen(call: Call) -> list[str]:
    """Return the words that name files which the call loads as variables, and does not print."""
    options = (*_OPTIONS, *_OPTIONS_OF_LOADERS.get(call.program, ()))
    files = call.values(*options)
    files += [call.operands[at] for at, flag in call.maybe_values.items() if flag in options]
    if call.name.endswith(_SCRIPT_ENDINGS):  # As in `./deploy.sh --file .env`.
        values = [*call.values(*call.flags), *(call.operands[at] for at in call.maybe_values)]
        files += [value for value in values if value.rpartition("/")[2].startswith(".env")]
    if not files or _prints_variables(call, files):
        return []
    return files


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
    for command in code.replace("&", ";").replace("|", ";").replace("\n", ";").split(";"):
        is_printing = any(name in command for name in _PRINTING_CALLS)
        names_variables = any(name in command for name in _NAMES_FOR_VARIABLES)
        if (is_printing and names_variables) or _ends_in_printing(command.split()):
            return True
    return False
