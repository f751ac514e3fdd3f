"""The words that say what a rule, a prompt or an action is about."""

from __future__ import annotations

_BREAKS = {code: " " for code in range(128) if not chr(code).isalnum()}
_MOST_CHARACTERS = 4000
_MOST_CHARACTERS_FOR_NAMES = 400_000

MOMENT_WORDS = {
    "commit": "commit",
    "push": "push",
    "publish": "publish release",
    "deploy": "deploy deployment",
    "delete": "delete deletion",
    "install": "install installation",
    "credentials": "credential secret password",
    "configure": "configure config configuration",
    "send": "send",
    "spend": "spend buy purchase",
    "prod_data": "prod production",
    "remember": "remember",
}
"""The words with which a prompt names each moment."""

COMMON = (
    "about add after again all also always and any anything are ask avoid been before being both "
    "but can change check code could did does doing done don each else even ever every everything "
    "file first fix for from get give had has have help here how instead into its just keep know "
    "let like line look make many may more most much must need never new next not nothing now off "
    "once one only other our out over own please prefer project put rather really repo rule run "
    "same say see set should show some something src still such sure take tell than thank that the "
    "their them then there these they thing this those through too try two under unless until use "
    "used using very want was way well were what when where whether which while who why will with "
    "without work would write yes you your"
)
"""Words that are about nothing. They are left out when rules are compiled."""


def words(text: str) -> list[str]:
    """Return the words at the start of a text, in lower case."""
    return text[:_MOST_CHARACTERS].casefold().translate(_BREAKS).split()


def stem(word: str) -> str:
    """Return a word without its ending, so that `commit` and `committing` are the same."""
    for ending in ("ing", "ies", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) > 2:
            word = word.removesuffix(ending)
            break
    ends_in_double_letter = len(word) > 3 and word[-1] == word[-2]
    return word[:-1] if ends_in_double_letter else word


def stems(text: str) -> set[str]:
    """Return the stems of a text's words, less numbers and words of one or two letters."""
    return {stem(word) for word in words(text) if len(word) > 2 and not word.isdigit()}


def names(text: str) -> set[str]:
    """Return the runs of ASCII letters and digits, in their own case."""
    in_ascii = text[:_MOST_CHARACTERS_FOR_NAMES].encode("ascii", "replace").decode()
    return set(in_ascii.translate(_BREAKS).split())


def has_phrase(text: str, phrase: str) -> bool:
    """Return whether the phrase stands in the text as whole words."""
    at = text.find(phrase)
    while at >= 0:
        end = at + len(phrase)
        joined_before = _is_word(text[at - 1 : at]) and _is_word(phrase[0])
        joined_after = _is_word(text[end : end + 1]) and _is_word(phrase[-1])
        if not (joined_before or joined_after):
            return True
        at = text.find(phrase, at + 1)
    return False


def is_plain_word(quote: str) -> bool:
    """Return whether a span could turn up by chance, as `any` can and `useEffect` cannot."""
    return quote.isalpha() and quote[1:].islower()


def _is_word(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")
