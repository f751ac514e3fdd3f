"""Turn text into search terms. The prompt hook imports this, so it does without `re`."""

from __future__ import annotations

_STOP_WORDS = frozenset(
    """a about above after again all also am an and any anything are aren as at be because been
    before being below between both but by can could couldn d did didn do does doesn doing don
    during each either else ever few for from further had hadn has hasn have haven having he her
    here hers herself him himself his how i if in into is isn it its itself just let ll m many may
    me might more most much must my myself no nor not now of off on once only or other our ours
    ourselves out over own please re s same shall she should shouldn so some something such t than
    that the their theirs them themselves then there these they this those through to too under
    until up us ve very was wasn we were weren what when where whether which while who whom whose
    why will with would wouldn you your yours yourself""".split()
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose
    drawn:draw drew:draw driven:drive drove:drive eaten:eat fed:feed feet:foot fell:fall felt:feel
    flew:fly flown:fly forgot:forget forgotten:forget fought:fight found:find froze:freeze
    frozen:freeze gave:give given:give goes:go going:go gone:go got:get gotten:get grew:grow
    grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang indices:index kept:keep
    knew:know known:know learnt:learn led:lead lost:lose made:make meant:mean men:man met:meet
    paid:pay people:person ran:run rebuilt:rebuild reran:rerun rewritten:rewrite rewrote:rewrite
    rode:ride said:say sang:sing sat:sit saw:see seen:see sent:send shot:shoot shown:show
    slept:sleep sold:sell spent:spend spoke:speak spoken:speak stood:stand swam:swim taken:take
    taught:teach thought:think threw:throw thrown:throw told:tell took:take understood:understand
    used:use using:use went:go women:woman won:win wore:wear worn:wear written:write
    wrote:write""".split()
)
_ENDINGS = tuple(
    tuple(pair.split(":"))
    for pair in """ization: isation: ification:ifi ication:i ational: ation: ator: fulness: iness:i
    ness: ment: fully: ful: ically: ical: ally:al ility:l ity: ively: ive: ize: ise: ate: ence:
    ency: ent: ance: ant: able: ible: tion:t sion:s ily:i ly: ic: er: al:""".split()
)
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)
_UNSPACED = (
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF)),
    *((0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x323AF)),
)
"""Scripts that put no space between words, or join particles to them as Korean does."""
_UNACCENTED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_MAX_WORD_LENGTH = 64
_MAX_CACHED_WORDS = 200_000


class _Spacing(dict[int, str]):
    """A table for `str.translate` that blanks whatever is no part of a word."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        kept = char.isalnum() or char == "_"
        if not kept and code > 0x7F:
            import unicodedata

            kept = unicodedata.category(char) in ("Mn", "Mc") and not 0xFE00 <= code <= 0xFE0F
        self[code] = _UNACCENTED.get(char.lower(), char) if kept else " "
        return self[code]


_spacing = _Spacing(dict.fromkeys(range(0x300, 0x370), ""))
_terms_by_word: dict[str, list[str]] = {}
_stems: dict[str, str] = {}


def terms(text: str) -> list[str]:
    """Return the terms to index: stems, parts of identifiers, and CJK characters and pairs."""
    if len(_terms_by_word) > _MAX_CACHED_WORDS:
        _terms_by_word.clear()
        _stems.clear()
    all_terms: list[str] = []
    for word in _split_words(text):
        expanded = _terms_by_word.get(word)
        if expanded is None:
            expanded = _terms_by_word[word] = [
                stem(part) for part in _word_parts(word, singles=True)
            ]
        all_terms += expanded
    return all_terms


def telling_terms(text: str) -> list[str]:
    """Return the distinct terms that say what a text is about, in order: no stop words."""
    parts = (part for word in _split_words(text) for part in _word_parts(word, singles=False))
    return list(dict.fromkeys(stem(part) for part in parts if part not in _STOP_WORDS))


def _split_words(text: str) -> list[str]:
    """Split text into words without accents. C++ becomes `cpp`, and C# `csharp`."""
    for symbol, spelled in (("++", "pp"), ("#", "sharp")):
        if symbol in text:
            text = text.replace(f"C{symbol}", f"c{spelled} ").replace(
                f" c{symbol}", f" c{spelled} "
            )
            text = (
                f"c{spelled} {text[len(symbol) + 1 :]}" if text.startswith(f"c{symbol}") else text
            )
    if text.isascii():
        return text.translate(_spacing).split()
    import unicodedata

    bare = unicodedata.normalize("NFKD", text).translate(_spacing)
    return unicodedata.normalize("NFC", bare).split()


def _word_parts(word: str, singles: bool) -> list[str]:
    """Split a word into the parts that are indexed.

    A script without spaces gives each pair of characters, and with `singles` each character too.
    """
    if word.isascii():
        return _split_identifier(word)
    runs: list[tuple[bool, list[str]]] = []
    for char in word:
        code = ord(char)
        unspaced = code >= 0x0E00 and any(low <= code <= high for low, high in _UNSPACED)
        if not runs or runs[-1][0] != unspaced:
            runs.append((unspaced, []))
        runs[-1][1].append(char)
    parts: list[str] = []
    for unspaced, chars in runs:
        if not unspaced:
            parts += _split_identifier("".join(chars))
            continue
        parts += [chars[index] + chars[index + 1] for index in range(len(chars) - 1)]
        if singles or len(chars) == 1:
            parts += chars
    return parts


def _split_identifier(word: str) -> list[str]:
    """Return a word's parts: `getUser` and `get_user` both give `get`, `user` and `getuser`."""
    word = word[:_MAX_WORD_LENGTH]
    if "_" not in word and (word[1:].islower() or word.isupper() or word.isdigit()):
        return [word.casefold()]
    spaced = ""
    for index, char in enumerate(word):
        before, after = word[index - 1 : index], word[index + 1 : index + 3]
        ends_acronym = before.isalnum() and after[:1].islower() and after != "s"
        spaced += f"_{char}" if char.isupper() and (before.islower() or ends_acronym) else char
    parts = [part.casefold() for part in spaced.split("_") if part]
    return [*parts, "".join(parts)] if len(parts) > 1 else parts


def stem(word: str) -> str:
    """Return the one form that an English word shares with its inflections and derivations."""
    stemmed = _stems.get(word)
    if stemmed is None:
        stemmed = _stems[word] = _strip_endings(_IRREGULAR.get(word, word))
    return stemmed


def _strip_endings(word: str) -> str:
    """Remove a plural, then `-ing` or `-ed`, then up to two endings such as `-ation`."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "sis")):
        word = word[:-3] + "y" if word.endswith("ies") and len(word) > 4 else word[:-1]
    word = _uninflected(word)
    for _ in range(2):
        if not word.endswith(_ANY_ENDING):
            break
        for ending, replacement in _ENDINGS:
            if word.endswith(ending) and _syllables(word[: -len(ending)] + replacement) > 1:
                word = word[: -len(ending)] + replacement
                break
        else:
            break
    if word.endswith("e") and len(word) > 3 and not _is_short(word[:-1]):
        word = word[:-1]
    if word.endswith("ll") and _syllables(word) > 1:
        word = word[:-1]
    return word[:-1] + "i" if word.endswith("y") and word[-2] not in "aeiou" else word


def _uninflected(word: str) -> str:
    """Return a word without `-ing` or `-ed`, so that `running` is `run` and `hoped` is `hope`."""
    root = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    if root == word or word.endswith("eed") or not any(char in "aeiouy" for char in root):
        return word
    if len(root) > 3 and root[-1] == root[-2] and root[-1] not in "aeioulsfz":
        return root[:-1]
    return f"{root}e" if _is_short(root) or root.endswith(("at", "iz", "is", "bl")) else root


def _vowel_pattern(word: str) -> str:
    """Return `v` for each vowel and `c` for each consonant."""
    shape = ""
    for char in word:
        shape += "v" if char in "aeiou" or (char == "y" and shape[-1:] == "c") else "c"
    return shape


def _syllables(word: str) -> int:
    return _vowel_pattern(word).count("vc")


def _is_short(root: str) -> bool:
    """Return whether a final `e` would make it another word, as with `hop` and `not`."""
    shape = _vowel_pattern(root)
    return shape.count("vc") == 1 and shape.endswith("cvc") and root[-1] not in "wxy"
