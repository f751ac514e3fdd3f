"""Works out what a program on the command line, as with `python -c`, would touch and run.

This is a guess from the calls that the program spells out, so the step is marked as one.
"""

from __future__ import annotations

from byheart.guard.action import Write
from byheart.guard.shell.inline_calls import FunctionCall, Value, find_calls
from byheart.guard.shell.step import InnerCommand
from byheart.guard.shell.words import same_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_MODULES = frozenset(
    {"os", "shutil", "io", "codecs", "builtins", "subprocess", "asyncio", "pty", "gzip"}
    | {"fs", "promises", "fsp", "fse", "fs-extra", "child_process", "cp", "Deno", "Bun"}
    | {"File", "FileUtils", "IO", "Dir", "Kernel", "Open3", "Process", "Copy", "Path"}
)
"""A name as common as `remove` or `run` counts only on one of these, or on nothing."""
_TAKE_PATH_ON_ANYTHING = ("Sync", "File", "_contents", "rmtree", "_csv", "_json", "_output")
"""The endings of names that mean the same whatever they are called on."""

_READING = frozenset(
    {"read", "readlines", "foreach", "binread", "readFile", "readTextFile", "createReadStream"}
    | {"file_get_contents", "readfile", "file", "parse_ini_file", "read_file", "slurp"}
    | {"read_csv", "read_json", "dotenv_values", "read_text", "read_bytes"}
)
_READING_METHODS = ("text", "json", "bytes")
"""Those of the object that `Bun.file` returns, which reads nothing by itself."""
_WRITING = frozenset(
    {"write", "binwrite", "writeFile", "writeTextFile", "appendFile", "createWriteStream"}
    | {"outputFile", "writeJson", "file_put_contents", "write_file", "truncate", "touch"}
    | {"to_csv", "to_json", "write_text", "write_bytes"}
)
_DELETING = frozenset(
    {"remove", "unlink", "delete", "rm", "rm_f", "rm_r", "rm_rf", "rmdir", "rmtree"}
    | {"removedirs", "remove_tree", "remove_dir", "emptyDir"}
)
_COPYING = frozenset({"copy", "copy2", "copyfile", "copytree", "copyFile", "cp", "cp_r"})
_MOVING = frozenset({"rename", "renames", "replace", "move", "mv"})
_OPENING = frozenset({"open", "fopen", "new", "FileIO"})
_RUNNING = frozenset(
    {"system", "popen", "run", "call", "check_call", "check_output", "Popen", "getoutput"}
    | {"getstatusoutput", "create_subprocess_shell", "create_subprocess_exec", "exec", "execFile"}
    | {"spawn", "Command", "shell_exec", "passthru", "proc_open", "capture2", "capture3"}
)
_PATH_METHODS = frozenset(
    {"read_text", "read_bytes", "write_text", "write_bytes", "unlink", "rmdir", "touch", "open"}
    | {"rename", "replace", "read", "write", "delete", "rmtree", *_READING_METHODS}
)
"""The methods of a path object, which stands in for their first argument."""
_OPTION_KEYWORDS = ("encoding", "errors", "newline", "cwd", "input", "env", "shell")


def note_program(step: Step, code: str, language: str, operands: list[str]) -> list[InnerCommand]:
    """Add the files that the program touches to its step, and return the commands that it runs."""
    step.is_guess = True
    commands = []
    try:
        calls = find_calls(code, language, operands)
    except RecursionError:
        step.gaps.append("a program in it is nested too deeply")
        return []
    for call in calls:
        name = call.name.removesuffix("Sync")
        arguments = _arguments(call, language)
        if arguments and name == "chdir":
            step.cwd = next(iter(_paths(step, arguments[0].texts)), step.cwd)
        elif arguments and name in _RUNNING:
            commands += _commands(arguments)
        elif arguments:
            _note_files(step, name, arguments, language)
    return commands


def _arguments(call: FunctionCall, language: str) -> list[Value]:
    """Return a call's arguments, with a path object first. Empty for any other owner."""
    arguments = [value for value in call.arguments if value.keyword not in _OPTION_KEYWORDS]
    owner = call.owner
    if owner and owner.texts:
        is_replacing_text = call.name == "replace" and len(arguments) != 1
        return [owner, *arguments] if call.name in _PATH_METHODS and not is_replacing_text else []
    if owner is None:
        is_perl_handle = language == "perl" and call.name in ("read", "write")
        return [] if is_perl_handle else arguments
    if (call.name == "new" and owner.name != "File") or (owner.name, call.name) == ("Bun", "file"):
        return []
    return arguments if owner.name in _MODULES or call.name.endswith(_TAKE_PATH_ON_ANYTHING) else []


def _note_files(step: Step, name: str, arguments: list[Value], language: str) -> None:
    first = arguments[0].texts
    if name in _READING or name in _READING_METHODS:
        step.reads += _paths(step, first)
    elif name in _WRITING:
        step.writes += map(Write, _paths(step, first))
    elif name in _DELETING:
        takes_several = language in ("perl", "ruby")
        for argument in arguments if takes_several else arguments[:1]:
            step.deletes += _paths(step, argument.texts)
    elif name in _COPYING or name in _MOVING:
        touched = step.reads if name in _COPYING else step.deletes
        touched.extend(_paths(step, first))
        for destination in arguments[1:2]:
            step.writes += map(Write, _paths(step, destination.texts))
    elif name in _OPENING and language == "perl":
        _note_perl_open(step, arguments[1:])
    elif name in _OPENING:
        mode = "".join(text for argument in arguments[1:2] for text in argument.texts)
        flags = " ".join(argument.name for argument in arguments[1:2])
        is_writing = any(letter in mode.partition(":")[0] for letter in "wax+")
        is_writing = is_writing or any(flag in flags for flag in ("WRONLY", "RDWR", "TRUNC"))
        _note_open(step, first, is_writing, is_reading=not is_writing or "r" in mode)


def _note_perl_open(step: Step, arguments: list[Value]) -> None:
    """Follow `open(F, ">", path)`, and the older form in which the mode starts the path."""
    for mode in arguments[0].texts if arguments else ():
        names = arguments[1].texts if len(arguments) > 1 else [same_kind(mode, mode.lstrip("+<> "))]
        is_writing = mode.startswith((">", "+"))
        _note_open(step, names, is_writing, is_reading=not mode.startswith(">"))


def _note_open(step: Step, names: list[str], is_writing: bool, is_reading: bool) -> None:
    if is_writing:
        step.writes += map(Write, _paths(step, names))
    if is_reading:
        step.reads += _paths(step, names)


def _paths(step: Step, names: list[str]) -> list[str]:
    """Return the absolute paths that strings name. A leading `~` is taken to be expanded."""
    return step.paths(*(same_kind(name, step.disk.expanduser(name)) for name in names))


def _commands(arguments: list[Value]) -> list[InnerCommand]:
    """Return what is run: a list of words, a program with its arguments, or else a shell line."""
    first, *others = arguments
    if first.is_list:
        return [InnerCommand(first.texts)] if first.texts else []
    words = [text for other in others if not other.keyword for text in other.texts]
    if words and len(first.texts) == 1 and " " not in first.texts[0]:
        return [InnerCommand([*first.texts, *words])]
    return [InnerCommand([], line=text) for text in first.texts]
