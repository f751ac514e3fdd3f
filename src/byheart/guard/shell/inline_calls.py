"""Finds the calls in a short program, and the values of their arguments where it spells them out.

Strings are followed through variables, parameters, loops over lists, `+`, interpolation and the
functions that build a path. Nothing is run, and every branch counts as taken.
"""

from __future__ import annotations

import re
from itertools import pairwise

from byheart.guard.shell.inline_syntax import GROUP, NAME, SIGN, STRING, Token, tokenize
from byheart.guard.shell.words import Glob, Unknown, joined

_PATH_BUILDERS = frozenset(
    {"Path", "PurePath", "PosixPath", "Pathname", "join", "joinpath", "resolve", "absolute"}
    | {"abspath", "realpath", "normpath", "normalize", "expanduser", "expand_path", "fspath"}
    | {"str", "String", "file", "URL", "catfile"}
)
_SAME_VALUES = frozenset({"list", "sorted", "tuple", "split", "strip", "trim", "as_posix"})
_FOLDERS = {"cwd": ".", "getcwd": ".", "pwd": ".", "home": "~", "homedir": "~"}
_IMPORTS = ("require", "import", "__import__", "import_module")
_ARGUMENT_LISTS = ("argv", "ARGV", "$ARGV", "@ARGV", "$argv", "args")
_ENDS_OF_STATEMENT = (";", "\n", "|", "&")
_KEYWORDS_AFTER_CALL = ("or", "and", "if", "unless", "do")
_KEYWORDS = ("in", "for", "return", "with", "const", "let", "my", "our", *_KEYWORDS_AFTER_CALL)
_PLACEHOLDERS = {
    ("python", "f"): r"\{(\w+)[^}]*\}",
    ("javascript", "`"): r"\$\{(\w+)[^}]*\}",
    ("ruby", '"'): r"#\{(\w+)[^}]*\}",
    ("ruby", "`"): r"#\{(\w+)[^}]*\}",
    ("perl", '"'): r"(\$\w+)",
    ("perl", "`"): r"(\$\w+)",
    ("php", '"'): r"\{?(\$\w+)\}?",
}
"""By language and the start of a string, how a variable is written inside that string."""
_UNKNOWN = Unknown("$_")
_COMMAND_WORDS = "{args}"
"""The variable that holds the list in `{args: [...]}` until the object ends."""


class Value:
    """What an expression may stand for. With no `texts`, nothing is known of it."""

    def __init__(self, texts: list[str] | None = None, *, is_list: bool = False) -> None:
        self.texts = texts or []
        """The items of a list, or else each string that it may be."""
        self.is_list = is_list
        self.name = ""
        """The name that it was last reached by, or that of the module which it is."""
        self.keyword = ""
        """For an argument, the `mode` of `mode="w"`."""


class FunctionCall:
    """One call. `owner` is what stands before the dot, if anything does."""

    def __init__(self, owner: Value | None, name: str, arguments: list[Value]) -> None:
        self.owner = owner
        self.name = name
        self.arguments = arguments


def find_calls(code: str, language: str, arguments: list[str]) -> list[FunctionCall]:
    """Return the program's calls, in order. `arguments` are those on its command line."""
    tokens = tokenize(code, language)
    reader = _Reader(language, arguments, [])
    reader.read_all(tokens)
    if reader.defines_function:  # Only now is it known what its parameters stand for.
        reader = _Reader(language, arguments, reader.calls)
        reader.read_all(tokens)
    return reader.calls


class _Reader:
    """One pass over a program. Each `tokens` is a stack, whose next token is its last."""

    def __init__(
        self, language: str, arguments: list[str], known_calls: list[FunctionCall]
    ) -> None:
        """`known_calls` are those that an earlier pass found."""
        self.calls: list[FunctionCall] = []
        self.defines_function = False
        self._known_calls = known_calls
        self._language = language
        self._variables = {name: Value(arguments) for name in _ARGUMENT_LISTS}
        self._aliases: dict[str, str] = {}
        self._joining_signs = ("+", "/", ".") if language in ("perl", "php") else ("+", "/")
        self._member_signs = ("::", "->") if language in ("perl", "php") else ("::", ".")

    def read_all(self, in_order: list[Token]) -> list[Value]:
        """Read statements or arguments, and return the value of each between commas."""
        tokens = _with_loop_first(in_order)[::-1]
        values: list[Value] = []
        starts_argument = True
        while tokens:
            if tokens[-1].kind == SIGN:
                starts_argument |= tokens.pop().text == ","
                continue
            value = self._statement(tokens)
            if starts_argument:
                values.append(value)
            starts_argument = False
        return values

    def _statement(self, tokens: list[Token]) -> Value:
        """Read an expression, or the giving of a value to a name."""
        first = tokens[-1]
        second = tokens[-2] if len(tokens) > 2 else first
        starts_function = first.kind == NAME and first.text in ("def", "function")
        if starts_function and second.kind == NAME and len(tokens) > 2 and tokens[-3].kind == GROUP:
            self._bind_parameters(second.text, tokens[-3].inside)
            del tokens[-3:]
            return Value()
        if first.kind == NAME and second.text == "as" and second.kind == NAME:
            self._aliases[tokens[-3].text] = first.text
        if first.text in ("args", "cmd") and second.is_sign(":"):
            del tokens[-2:]
            self._variables[_COMMAND_WORDS] = self._expression(tokens)
            return Value()
        is_loop = second.kind == NAME and second.text in ("in", "of")
        if first.kind != NAME or not (is_loop or second.is_sign("=")):
            return self._expression(tokens)
        del tokens[-2:]
        value = self._expression(tokens)
        variable = Value(value.texts, is_list=value.is_list and not is_loop)
        variable.name = "" if value.texts else value.name
        self._variables[first.text] = variable
        value.keyword = first.text
        return value

    def _bind_parameters(self, function: str, signature: list[Token]) -> None:
        """Give each parameter of a function its default, and all that its calls pass for it."""
        self.defines_function = True
        names = [
            token.text
            for before, token in pairwise([Token(SIGN, ","), *signature])
            if before.is_sign(",")
        ]
        for name in names:
            self._variables.pop(name, None)
        self.read_all(signature)
        calls = [call for call in self._known_calls if call.name == function and not call.owner]
        for position, name in enumerate(names):
            passed = []
            for call in calls:
                by_position = [value for value in call.arguments if not value.keyword]
                by_name = [value for value in call.arguments if value.keyword == name]
                given = by_name or by_position[position:]
                passed.append(given[0] if given else self._variables.get(name, Value()))
            # A list is kept whole, as it may be the words of a command.
            lists = [value for value in passed if value.is_list]
            texts = [text for value in passed for text in value.texts]
            self._variables[name] = Value(lists[0].texts, is_list=True) if lists else Value(texts)

    def _expression(self, tokens: list[Token]) -> Value:
        """Read terms that are joined into one string or path."""
        value = self._term(tokens)
        while len(tokens) > 1 and tokens[-1].is_sign(*self._joining_signs):
            between = "/" if tokens.pop().text == "/" else ""
            following = self._term(tokens)
            if value.is_list:
                value = Value(value.texts + (following.texts or [_UNKNOWN]), is_list=True)
            else:
                value = _concatenated([value, following], between)
        return value

    def _term(self, tokens: list[Token]) -> Value:
        """Read a string, a name or brackets, with the members, calls and indexes that follow."""
        while len(tokens) > 1 and tokens[-1].kind == NAME and tokens[-1].text in ("await", "new"):
            tokens.pop()
        value = self._simple_value(tokens.pop())
        if value.name in _KEYWORDS:
            return Value()
        owner = None
        while tokens:
            following = tokens[-1]
            if following.is_sign("\n") and len(tokens) > 1 and tokens[-2].is_sign("."):
                tokens.pop()
            elif following.is_sign(*self._member_signs) and len(tokens) > 1:
                tokens.pop()
                owner = value
                value = self._member(owner, tokens)
            elif following.kind == GROUP and following.text == "(" and value.name:
                arguments = self._arguments(tokens.pop(), owner, value.name)
                value = self._call(FunctionCall(owner, value.name, arguments))
            elif following.kind == GROUP and following.text == "[":
                self.read_all(tokens.pop().inside)
                value = Value(value.texts if value.name in _ARGUMENT_LISTS or value.is_list else [])
            else:
                break
        if self._is_call_without_brackets(value, tokens):
            arguments = self.read_all(_rest_of_statement(tokens))
            return self._call(FunctionCall(owner, value.name, arguments))
        return value

    def _simple_value(self, token: Token) -> Value:
        """Return the value of one string, one pair of brackets or one name."""
        if token.kind == STRING:
            value = self._interpolated(token)
            if token.quote == "`" and self._language != "javascript":
                self.calls.append(FunctionCall(None, "system", [value]))
            return value
        if token.kind == GROUP:
            items = self.read_all(token.inside)
            if token.text == "(" and len(items) == 1:
                return items[0]
            if token.text == "{":  # Of an object, only the words of a command are of use.
                return self._variables.pop(_COMMAND_WORDS, Value())
            texts = [text for item in items for text in item.texts or [_UNKNOWN]]
            return Value(texts, is_list=True)
        variable = self._variables.get(token.text, Value())
        value = Value(variable.texts, is_list=variable.is_list)
        if token.kind == NAME:
            value.name = variable.name or self._aliases.get(token.text, token.text)
        if token.text in ("__dirname", "__DIR__"):
            value.texts = ["."]
        return value

    def _member(self, owner: Value, tokens: list[Token]) -> Value:
        """Read the name after a dot. In Ruby, that alone calls a method."""
        name = tokens.pop().text
        value = Value(self._variables[name].texts if name in _ARGUMENT_LISTS else [])
        value.name = name
        has_brackets = bool(tokens) and tokens[-1].kind == GROUP and tokens[-1].text == "("
        if self._language == "ruby" and owner.texts and not has_brackets:
            self.calls.append(FunctionCall(owner, name, []))
        return value

    def _arguments(self, group: Token, owner: Value | None, name: str) -> list[Value]:
        """Read a call's arguments. Keywords among them leave the variables as they were."""
        if owner and name in ("forEach", "map") and group.inside:
            first = group.inside[0]
            parameter = first.inside[0] if first.inside else first
            self._variables[parameter.text] = Value(owner.texts)
        before = dict(self._variables) if self._language == "python" else self._variables
        arguments = self.read_all(group.inside)
        self._variables = before
        return arguments

    def _is_call_without_brackets(self, value: Value, tokens: list[Token]) -> bool:
        """Return whether arguments follow a name directly, as in Perl's `unlink "a"`."""
        if self._language not in ("ruby", "perl") or not value.name.isidentifier() or not tokens:
            return False
        return not value.texts and tokens[-1].kind in (STRING, NAME)

    def _call(self, call: FunctionCall) -> Value:
        """Record a call, and return its result if it only builds a path or imports a module."""
        self.calls.append(call)
        owner = [call.owner] if call.owner and call.owner.texts else []
        is_path_class = call.name == "new" and call.owner and call.owner.name == "Pathname"
        if call.name in _IMPORTS and call.arguments and call.arguments[0].texts:
            module = Value()
            module.name = call.arguments[0].texts[0].removeprefix("node:").partition("/")[0]
            return module
        if call.name in _FOLDERS:
            return Value([_FOLDERS[call.name]])
        subject = next(iter(owner or call.arguments), None)  # As in `a.split()` or `split(a)`.
        if subject and call.name == "split":
            return Value([word for text in subject.texts for word in text.split()], is_list=True)
        if subject and call.name in _SAME_VALUES:
            return Value(subject.texts, is_list=subject.is_list)
        if call.name in ("glob", "iglob", "globSync"):
            pattern = _concatenated([*owner, *call.arguments[:1]], "/")
            return Value([joined([Glob(""), text], "") for text in pattern.texts])
        if call.name in _PATH_BUILDERS or is_path_class:
            parts = call.arguments[:1] if call.name == "URL" else call.arguments
            return _concatenated([*owner, *parts], "/")
        return Value()

    def _interpolated(self, string: Token) -> Value:
        """Return a string with the values of the variables that are written in it."""
        start = "f" if "f" in string.quote else string.quote
        placeholder = _PLACEHOLDERS.get((self._language, start))
        if placeholder is None:
            return Value([string.text])
        for match in re.finditer(r"\{([^{}]*\([^{}]*)\}", string.text):
            self.read_all(tokenize(match[1], self._language))  # It may hold calls.
        pieces = []
        for index, piece in enumerate(re.split(placeholder, string.text)):
            is_variable = index % 2 == 1
            pieces.append(self._variables.get(piece, Value()) if is_variable else Value([piece]))
        return _concatenated(pieces, "")


def _with_loop_first(tokens: list[Token]) -> list[Token]:
    """Return a comprehension with its `for` before its body, and anything else as it is."""
    if any(token.is_sign(";", "\n", ":") for token in tokens):
        return tokens
    for index, token in enumerate(tokens):
        if token.kind == NAME and token.text == "for":
            return [*tokens[index:], Token(SIGN, ";"), *tokens[:index]]
    return tokens


def _rest_of_statement(tokens: list[Token]) -> list[Token]:
    """Take the tokens up to the end of a statement from the stack, and return them in order."""
    taken = []
    while tokens and not tokens[-1].is_sign(*_ENDS_OF_STATEMENT):
        if tokens[-1].kind == NAME and tokens[-1].text in _KEYWORDS_AFTER_CALL:
            break
        taken.append(tokens.pop())
    return taken


def _concatenated(parts: list[Value], between: str) -> Value:
    """Return the strings that the parts make together, taking their choices side by side."""
    if not any(part.texts for part in parts):
        return Value()
    choices = [part.texts or [_UNKNOWN] for part in parts]
    count = max(map(len, choices))
    return Value(
        [joined([texts[n % len(texts)] for texts in choices], between) for n in range(count)]
    )
