"""Splits a short program in Python, JavaScript, Ruby, Perl or PHP into tokens.

One rough grammar serves them all, since only strings, names and brackets matter.
"""

from __future__ import annotations

import re

STRING, NAME, SIGN, GROUP = range(4)
"""The kinds of token."""

_COMMENTS = {"javascript": r"//.*|/\*[\s\S]*?\*/", "php": r"//.*|\#.*|/\*[\s\S]*?\*/"}
_HASH_COMMENT = r"(?<!\$)\#.*"
_TOKEN = r"""
    (?P<comment>{comment})
  | (?P<pattern>(?:^|(?<=[(,=~;]))[ ]*/(?![/*\s])(?:\\.|[^\\/\n])+/)
  | (?P<prefix>\b[rbfuRBFU]{{1,2}})?(?P<quote>\"\"\"|'''|["'`])
    (?P<string>(?:\\[\s\S]|[^\\])*?)(?P=quote)
  | (?P<word_quote>\bq[qx]?|%[qQx])[({{](?P<word_string>[^)}}]*)[)}}]
  | (?P<name>[$@]?\w+)
  | (?P<sign>::|->|=>|[=!<>+]=+|\n|\S)
"""
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}


class Token:
    """A string, a name, a sign, or a pair of brackets with the tokens between them."""

    def __init__(self, kind: int, text: str, quote: str = "") -> None:
        self.kind = kind
        self.text = text
        """For a string, what is between its quotes. For a group, its opening bracket."""
        self.quote = quote
        """How a string opens, with any prefix: `f"`."""
        self.inside: list[Token] = []

    def is_sign(self, *signs: str) -> bool:
        """Return whether the token is one of these signs."""
        return self.kind == SIGN and self.text in signs


def tokenize(code: str, language: str) -> list[Token]:
    """Return the program's tokens, without its comments."""
    expression = _TOKEN.format(comment=_COMMENTS.get(language, _HASH_COMMENT))
    open_groups = [Token(GROUP, "")]
    for match in re.finditer(expression, code, re.VERBOSE):
        group = open_groups[-1]
        if match["quote"]:
            prefix = (match["prefix"] or "").lower()
            text = match["string"] if "r" in prefix else _unescaped(match["string"])
            group.inside.append(Token(STRING, text, prefix + match["quote"][0]))
        elif match["word_quote"]:
            quote = "`" if match["word_quote"].endswith("x") else '"'
            group.inside.append(Token(STRING, match["word_string"], quote))
        elif match["pattern"]:  # An empty pair of braces stands for a value that is not known.
            group.inside.append(Token(GROUP, "{"))
        elif match["name"]:
            group.inside.append(Token(NAME, match["name"]))
        elif match["sign"] in ("(", "[", "{"):
            open_groups.append(Token(GROUP, match["sign"]))
            group.inside.append(open_groups[-1])
        elif match["sign"] in (")", "]", "}") and len(open_groups) > 1:
            open_groups.pop()
        elif match["sign"] and not (match["sign"] == "\n" and group.text in ("(", "[")):
            group.inside.append(Token(SIGN, match["sign"]))
    return open_groups[0].inside


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\s\S])", lambda match: _ESCAPES.get(match[1], match[1]), text)
