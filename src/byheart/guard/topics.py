"""The words that say what a rule, a prompt or an action is about."""

from __future__ import annotations

_BREAKS = {code: " " for code in range(128) if not chr(code).isalnum()}
_ENOUGH = 4000
_ENOUGH_FOR_NAMES = 400_000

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
    return text[:_ENOUGH].casefold().translate(_BREAKS).split()


def stem(word: str) -> str:
    for ending in ("ing", "ies", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) > 2:
            word = word.removesuffix(ending)
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def stems(text: str) -> set[str]:
    return {stem(word) for word in words(text) if len(word) > 2 and not word.isdigit()}


def names(text: str) -> set[str]:
    """The runs of ASCII letters and digits, in their own case."""
    return set(
        text[:_ENOUGH_FOR_NAMES].encode("ascii", "replace").decode().translate(_BREAKS).split()
    )


def has_phrase(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text as whole words."""
    at = text.find(phrase)
    while at >= 0:
        end = at + len(phrase)
        joined_before = _is_word(text[at - 1 : at]) and _is_word(phrase[0])
        if not (joined_before or (_is_word(text[end : end + 1]) and _is_word(phrase[-1]))):
            return True
        at = text.find(phrase, at + 1)
    return False


def _is_word(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")
