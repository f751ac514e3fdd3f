"""Sorts a command's arguments into subcommand, options and operands, by the table."""

from __future__ import annotations

import marshal

from byheart.guard.globs import fits_glob
from byheart.guard.shell.cues import PROGRAM_SUFFIXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from byheart.guard.shell.cues import Table

    Tool = dict[str, Any]
    Option = tuple[tuple[str, ...], str]
    """The flags that a spelling stands for, and `=` or `?` if it takes a value."""

_LONGEST_UNKNOWN_BUNDLE = 3


def program_name(word: str) -> str:
    """The name that a program was called by, without its folder."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name.lower().endswith(PROGRAM_SUFFIXES) else str(name)


def long_flag(word: str) -> str:
    """One form for `-name` and `--name`."""
    name = word.lstrip("-")
    return ("-" if len(name) == 1 else "--") + name


class Call:
    """A command's arguments in the table's terms, whichever way they were spelled."""

    def __init__(self, argv: list[str], table: Table) -> None:
        self.argv = argv
        self.name = program_name(argv[0])
        names = table["names"]
        known = names.get(self.name) or names.get(self.name.rstrip("0123456789."))
        self.program: str
        self.program, *lead = known.split() if known else (self.name,)
        self.tool: Tool = marshal.loads(table["tools"][self.program]) if known else {}
        self.command = ""
        """The subcommand, as far as the table lists it: `compose down`."""
        self.operands: list[str] = []
        self.doubtful: dict[int, str] = {}
        """Operands that may be the value of an option which the table lacks, with that option."""
        self.flags: dict[str, list[str]] = {}
        """Each option given, by its first name in the table, with its values."""
        self.leading: set[str] = set()
        """The options that were read as the tool's own, not a subcommand's."""
        self.rest: list[str] = []
        """All from the first operand on, which for a wrapper is the command it runs."""
        self.options: dict[str, Option] = dict(self.tool.get("options", {}))
        self._own: dict[str, Option] = {}
        self._doubt = ""
        self._names = names
        self._sort(lead + argv[1:])
        if self.operands and not self.command:
            self.command = self.tool.get("implicit", "")

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def values(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, ())]

    def gives(self, flag: str, value: str) -> bool:
        """Whether the option has this value, in which `*` stands for anything."""
        given = self.values(flag)
        given += [self.operands[at] for at, option in self.doubtful.items() if option == flag]
        if not given:
            return value == "true" and flag in self.flags
        value = value.upper()
        # `-DskipTests` is also `-DskipTests=true`, and `-c core.hooksPath` has any value.
        given += [each.partition("=")[0] for each in given if not each.endswith("=false")]
        return any(each.upper() == value or fits_glob(each.upper(), value) for each in given)

    def is_on(self, flag: str) -> bool:
        return flag in self.flags and self.flags[flag][-1:] != ["false"]

    def in_full(self, flag: str) -> str:
        """The long option that this is the start of, for a tool that takes any clear start."""
        if flag not in self.options and self.tool.get("abbreviates"):
            for options in (self._own, self.options):
                names = [name for name in options if name.startswith(flag) and "=" not in name]
                if names:
                    return names[0] if len({options[name] for name in names}) == 1 else flag
        return flag

    def commands(self) -> list[str]:
        """The subcommand, and any other that the call amounts to."""
        if not (self.command or self.operands or self.has("--version")):
            return [self.tool.get("default", "")]
        means = self.tool.get("means", {}).get(self.command, {})
        return [self.command, *(means[flag] for flag in means if self.is_on(flag))]

    def is_listed(self, key: str) -> bool:
        """Whether the tool's list of subcommands under `key` holds this one."""
        return self.command in self.tool.get(key, ())

    def _sort(self, arguments: list[str]) -> None:
        waiting = arguments[::-1]
        ended = False
        while waiting:
            word = waiting.pop()
            if word == "--" and not ended:
                self.flags["--"] = []
                ended, self._doubt = True, ""
            elif word[:1] == "-" and len(word) > 1 and not ended:
                self._option(word, waiting)
                if started := self.values(*self.tool.get("starts", ())):
                    self.operands = self.rest = started + waiting[::-1]
                    return
            elif self._is_channel(word):
                continue
            elif self._subcommand(word):
                self._doubt = ""
            elif self.operands:
                self._operand(word)
            elif any(self.is_listed(key) for key in ("wraps", "runs", "evals", "passes")):
                if not self._is_unlisted_value(word, waiting):
                    self.operands = self.rest = [word, *reversed(waiting)]
                    return
                self.flags[self._doubt].append(word)
                self._doubt = ""
            else:
                self.rest = [word, *reversed(waiting)]
                self._operand(word)

    def _is_channel(self, word: str) -> bool:
        first = not (self.command or self.operands)
        return first and any(fits_glob(word, each) for each in self.tool.get("channels", ()))

    def _is_unlisted_value(self, word: str, waiting: list[str]) -> bool:
        """Whether a wrapper's first operand is rather the value of an option before it."""
        if not self._doubt or self.tool.get("skip") or program_name(word) in self._names:
            return False
        script = "starts" in self.tool or "." in word
        return word[:1].isdigit() or (not script and "".join(waiting[-1:]) in self._names)

    def _subcommand(self, word: str) -> bool:
        commands = self.tool.get("commands")
        if not commands or len(self.doubtful) < len(self.operands) or len(self.operands) > 8:
            return False
        spelled = f"{self.command} {word}".lstrip()
        command = self.tool["aliases"].get(spelled, spelled)
        listed = command in commands
        if not listed:
            if self.command or self._doubt or "implicit" not in self.tool:
                return False
            command = self.tool["implicit"]
        # What came between was the value of an option after all.
        self.operands, self.doubtful, self.rest = [], {}, []
        self.command = command
        self._own = commands[command]
        self.options.update(self._own)
        return listed or self._subcommand(word)

    def _operand(self, word: str) -> None:
        if self._doubt:
            self.doubtful[len(self.operands)] = self._doubt
        self._doubt = ""
        if flag := self.tool.get("marks", {}).get(f"{self.command} {word[:1]}"):
            self.flags.setdefault(flag, [])
        self.operands.append(word)

    def _option(self, word: str, waiting: list[str]) -> None:
        name, equals, value = word.partition("=")
        long = (
            word[1] == "-"
            or self.tool.get("single_dash")
            or (len(name) > 2 and name in self.options)
            or (not self.tool and len(name) > 1 + _LONGEST_UNKNOWN_BUNDLE)
        )
        if long:
            flag = self.in_full(name) if word[1] == "-" else name
            flag = flag if flag in self.options else long_flag(name)
            self._flag(flag, _like(word, value) if equals else None, waiting)
            return
        for index, letter in enumerate(word[1:64], 2):
            flag, attached = "-" + letter, word[index:]
            if self.options.get(flag, ((), ""))[1] or attached[:1] == "=":
                value = _like(word, attached.removeprefix("="))
                self._flag(flag, value if attached else None, waiting)
                return
            self._flag(flag, None, waiting)
            if not letter.isalnum():
                return

    def _flag(self, spelled: str, value: str | None, waiting: list[str]) -> None:
        flags, takes = self.options.get(spelled, ((spelled,), ""))
        if value is None and takes == "=" and waiting:
            value = waiting.pop()
        if value and (meant := self.options.get(long_flag(f"{spelled}={value}"))):
            flags, value = meant[0], None
        self._doubt = spelled if value is None and spelled not in self.options else ""
        for flag in flags:
            if spelled not in self._own:
                self.leading.add(flag)
            self.flags.setdefault(flag, []).extend(() if value is None else (value,))


def _like(word: str, piece: str) -> str:
    """A piece of a word, which is unknown if the word is."""
    return type(word)(piece)
