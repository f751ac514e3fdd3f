"""Sorts a command's arguments into subcommand, options and operands, using the table of tools."""

from __future__ import annotations

import marshal

from byheart.guard.globs import fits_glob
from byheart.guard.shell import PROGRAM_SUFFIXES
from byheart.guard.shell.words import any_unknown, same_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.compiled import CommandList, Option, OptionList, Table, Tool

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
_WAYS_TO_SAY_NO = ("false", "none", "no", "0")
_MAX_UNKNOWN_BUNDLE = 3
"""For a program that the table lacks, `-abc` is three options and `-abcd` is one."""
_MAX_PACKAGE_NAME = 200


def program_name(word: str) -> str:
    """Return the name that a program was called by, without its folder or `.exe`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name.lower().endswith(PROGRAM_SUFFIXES) else str(name)


def is_shell_script(text: str) -> bool:
    """Return whether a script's `#!` line names a shell."""
    first_line_words = text.partition("\n")[0].replace("/", " ").split()
    return text.startswith("#!") and not SHELLS.isdisjoint(first_line_words)


def long_flag(word: str) -> str:
    """Return `--name` for both `-name` and `--name`. A single letter gets one dash."""
    name = word.lstrip("-")
    return ("-" if len(name) == 1 else "--") + name


def without_version(package: str) -> str:
    """Return a package's name alone: `prisma` for `prisma@5`, and `django` for `django>=5`."""
    for index, char in enumerate(package[1:_MAX_PACKAGE_NAME], 1):
        if char in "@<>~[!" or package.startswith("==", index):
            return package[:index]
    return package


class Call:
    """A command's arguments in the table's terms, whichever way they were spelled.

    A flag is an option under its first name in the table: `--force`, even if `-f` was typed.
    """

    def __init__(self, argv: list[str], table: Table) -> None:
        self.argv = argv
        self.name = program_name(argv[0])
        """The program as it was called: `pip3`."""
        self.program = self.name
        """The program as the table names it: `pip`."""
        self.tool: Tool = {}
        self._known_names = names = table["names"]
        implied_words: list[str] = []
        if meaning := names.get(self.name) or names.get(self.name.rstrip("0123456789.")):
            self.program, *implied_words = meaning.split()
            self.tool = marshal.loads(table["tools"][self.program])

        self.command = ""
        """The subcommand, as far as the table lists it: `compose down`."""
        self.operands: list[str] = []
        self.maybe_values: dict[int, str] = {}
        """The positions of operands that follow an option which the table lacks, and so may be
        its value. Each comes with that option."""
        self.flags: dict[str, list[str]] = {}
        """Each flag that was given, with its values."""
        self.tool_flags: set[str] = set()
        """The flags that were read as the tool's own, and not as a subcommand's."""
        self.rest: list[str] = []
        """All the words from the first operand on. For a wrapper, the command that it runs."""
        self.options: dict[str, Option] = dict(self.tool.get("options", {}))
        """The options that the table lists for the tool and this subcommand, by spelling."""
        self._subcommand_options: dict[str, Option] = {}
        self._unlisted_flag = ""
        """The option just read, if the table lacks it and it came with no value."""

        self._sort_arguments(implied_words + argv[1:])
        if self.operands and not self.command:
            self.command = self.tool.get("implicit", "")

    @property
    def is_git_push(self) -> bool:
        """Whether it is `git push`, whose operands are a remote and refspecs."""
        return self.program == "git" and self.command == "push"

    def has(self, *flags: str) -> bool:
        """Return whether any of these flags was given."""
        return any(flag in self.flags for flag in flags)

    def is_on(self, flag: str) -> bool:
        """Return whether the flag was given, and not as `--flag=false`."""
        return flag in self.flags and self.flags[flag][-1:] != ["false"]

    def asks_for_help(self) -> bool:
        """Return whether the command would only print its help."""
        if "--help" in self.flags:
            return True
        if not self.tool.get("help_last") or self.argv[-1] != "help":
            return False
        is_sure_operand = self.operands and len(self.operands) - 1 not in self.maybe_values
        names_no_file = not any("/" in word for word in self.operands)
        return bool(is_sure_operand) and self.operands[-1] == "help" and names_no_file

    def is_dry_run(self) -> bool:
        """Return whether the command would only say what it would do."""
        if self.program == "npm" and self.command == "run":
            return "--dry-run" in self.operands  # Only what follows `--` reaches the script.
        if not self.has("--dry-run") or self.has("--no-dry-run"):
            return False
        if self.program == "rm":  # It has no such option, and on macOS takes it for a file.
            return False
        is_off = any(self.has_value("--dry-run", value) for value in _WAYS_TO_SAY_NO)
        return not is_off and not any_unknown(self.values("--dry-run"))

    def values(self, *flags: str) -> list[str]:
        """Return all the values that were given to these flags."""
        return [value for flag in flags for value in self.flags.get(flag, ())]

    def unlisted_values(self) -> list[str]:
        """Return the values of options that the table lacks. A rule may have them as operands."""
        return self.values(*(flag for flag in self.flags if flag not in self.options))

    def last_value(self, *flags: str) -> str:
        """Return the last of the values given to these flags, or an empty string."""
        values = self.values(*flags)
        return str(values[-1]) if values else ""

    def has_value(self, flag: str, wanted: str) -> bool:
        """Return whether the flag has this value, in either case. `*` stands for anything."""
        values = self.values(flag)
        values += [self.operands[at] for at, option in self.maybe_values.items() if option == flag]
        if not values:
            return wanted == "true" and flag in self.flags
        # A setting's name is enough: `-DskipTests` matches `-DskipTests=true`.
        values += [value.partition("=")[0] for value in values if not value.endswith("=false")]
        wanted = wanted.upper()
        return any(value.upper() == wanted or fits_glob(value.upper(), wanted) for value in values)

    def is_listed(self, key: CommandList) -> bool:
        """Return whether the tool lists this subcommand under `key`."""
        return self.command in self.tool.get(key, ())

    def has_listed(self, key: OptionList) -> bool:
        """Return whether any of the flags that the tool lists under `key` was given."""
        return self.has(*self.tool.get(key, ()))

    def listed_values(self, key: OptionList) -> list[str]:
        """Return the values of the flags that the tool lists under `key`."""
        return self.values(*self.tool.get(key, ()))

    def commands(self) -> list[str]:
        """Return the subcommand, and any other that the call amounts to."""
        if not (self.command or self.operands or self.has("--version")):
            return [self.tool.get("default", "")]
        meanings = self.tool.get("means", {}).get(self.command, {})
        commands = [self.command, *(meanings[flag] for flag in meanings if self.is_on(flag))]
        default = self.tool.get("defaults", {}).get(self.command)
        if default and (not self.operands or self.has("--")):
            commands.append(default)
        return commands

    def unabbreviated(self, start: str) -> str:
        """Return the one long option that begins with `start`, if the tool takes abbreviations.

        Otherwise return `start` itself.
        """
        if start in self.options or not self.tool.get("abbreviates"):
            return start
        for options in (self._subcommand_options, self.options):
            names = [name for name in options if name.startswith(start) and "=" not in name]
            if names:
                is_one_option = len({options[name] for name in names}) == 1
                return names[0] if is_one_option else start
        return start

    def _sort_arguments(self, arguments: list[str]) -> None:
        remaining = arguments[::-1]  # A stack, from which an option can take its value.
        options_ended = False
        if self.tool.get("dashless") and remaining and remaining[-1].isalpha():
            for letter in remaining.pop():  # As in `tar xzf FILE`.
                self._add_flag("-" + letter, None, remaining)
        while remaining:
            word = remaining.pop()
            if word == "--" and not options_ended:
                self.flags["--"] = []
                self._unlisted_flag = ""
                options_ended = True
            elif word[:1] == "-" and len(word) > 1 and not options_ended:
                self._read_option(word, remaining)
                if long_flag(word) in self.tool.get("encloses", ()):
                    self._read_enclosed_command(remaining)
                if command_start := self.listed_values("starts"):
                    self.operands = self.rest = command_start + remaining[::-1]
                    return
            elif self._is_channel(word):
                continue
            elif self._take_subcommand(word):
                self._unlisted_flag = ""
            elif self.operands:
                self._add_operand(word)
            elif not self._hands_on_its_operands():
                self.rest = [word, *reversed(remaining)]
                self._add_operand(word)
            elif self._is_value_of_unlisted_flag(word, remaining):
                self.flags[self._unlisted_flag].append(word)
                self._unlisted_flag = ""
            else:
                self.operands = self.rest = [word, *reversed(remaining)]
                return

    def _read_enclosed_command(self, remaining: list[str]) -> None:
        """Take the words of `find -exec` as operands, since its options are not `find`'s."""
        while remaining:
            word = remaining.pop()
            if word == ";" or (word == "+" and self.operands[-1:] == ["{}"]):
                return
            self._add_operand(word)

    def _hands_on_its_operands(self) -> bool:
        """Return whether the operands are another command, whose options are not this one's."""
        keys: tuple[CommandList, ...] = ("wraps", "runs", "evals", "passes")
        return any(self.is_listed(key) for key in keys)

    def _is_channel(self, word: str) -> bool:
        """Return whether the word may precede the subcommand, as in `cargo +nightly build`."""
        if self.command or self.operands:
            return False
        return any(fits_glob(word, channel) for channel in self.tool.get("channels", ()))

    def _is_value_of_unlisted_flag(self, word: str, remaining: list[str]) -> bool:
        """Guess whether a wrapper's first operand belongs to the option before it."""
        if not self._unlisted_flag or self.tool.get("skip"):
            return False
        if program_name(word) in self._known_names:
            return False
        if word[:1].isdigit():
            return True
        may_be_script = "starts" in self.tool or "." in word
        return not may_be_script and bool(remaining) and remaining[-1] in self._known_names

    def _take_subcommand(self, word: str) -> bool:
        """Add the word to the subcommand if the table lists it, and return whether it does."""
        commands = self.tool.get("commands")
        has_sure_operand = len(self.maybe_values) < len(self.operands)
        if not commands or has_sure_operand:
            return False
        spelled = f"{self.command} {word}".lstrip()
        command = self.tool["aliases"].get(spelled, spelled)
        if command in commands:
            self._enter_subcommand(command)
            return True
        if self.command or self._unlisted_flag or "implicit" not in self.tool:
            return False
        self._enter_subcommand(self.tool["implicit"])  # `pnpm build` is `pnpm run build`.
        return self._take_subcommand(word)

    def _enter_subcommand(self, command: str) -> None:
        # Any operands so far were the values of options after all.
        self.operands = []
        self.maybe_values = {}
        self.rest = []
        self.command = command
        self._subcommand_options = self.tool["commands"][command]
        self.options.update(self._subcommand_options)

    def _add_operand(self, word: str) -> None:
        if self._unlisted_flag:
            self.maybe_values[len(self.operands)] = self._unlisted_flag
        self._unlisted_flag = ""
        # The first character may stand for a flag, as in `git push origin +main`.
        if flag := self.tool.get("marks", {}).get(f"{self.command} {word[:1]}"):
            self.flags.setdefault(flag, [])
        self.operands.append(word)

    def _read_option(self, word: str, remaining: list[str]) -> None:
        """Read a word that starts with a dash, as one long option or a bundle of short ones."""
        name, equals, value = word.partition("=")
        has_two_dashes = word[1] == "-"
        is_listed_whole = len(name) > 2 and name in self.options
        is_too_long_for_bundle = not self.tool and len(name) - 1 > _MAX_UNKNOWN_BUNDLE
        never_bundles = self.tool.get("single_dash")
        if has_two_dashes or never_bundles or is_listed_whole or is_too_long_for_bundle:
            spelled = self.unabbreviated(name) if has_two_dashes else name
            if spelled not in self.options:
                spelled = long_flag(name)
            self._add_flag(spelled, same_kind(word, value) if equals else None, remaining)
        else:
            self._read_bundle(word, remaining)

    def _read_bundle(self, word: str, remaining: list[str]) -> None:
        """Read short options such as `-rf`. One that takes a value takes the rest of the word."""
        for end, letter in enumerate(word[1:], 2):
            spelled = "-" + letter
            _, takes_value = self.options.get(spelled, ((), ""))
            if takes_value or word.startswith("=", end):
                attached = word[end:]
                value = same_kind(word, attached.removeprefix("=")) if attached else None
                self._add_flag(spelled, value, remaining)
                return
            self._add_flag(spelled, None, remaining)
            if not letter.isalnum():
                return

    def _add_flag(self, spelled: str, value: str | None, remaining: list[str]) -> None:
        """Record an option under the flags that it stands for, with its value if it takes one."""
        flags, takes_value = self.options.get(spelled, ((spelled,), ""))
        if value is None and takes_value == "=" and remaining:
            value = remaining.pop()
        # With a certain value it may be another option: `--location=global` is `--global`.
        if value and (other_option := self.options.get(long_flag(f"{spelled}={value}"))):
            flags, _ = other_option
            value = None
        self._unlisted_flag = spelled if value is None and spelled not in self.options else ""
        for flag in flags:
            if spelled not in self._subcommand_options:
                self.tool_flags.add(flag)
            values = self.flags.setdefault(flag, [])
            if value is not None:
                values.append(value)
