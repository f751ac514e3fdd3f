"""The verbs that rules use, grouped by what they do to their object."""

from __future__ import annotations

RUN = frozenset("run execute invoke call launch start use try attempt do issue pass".split())
EDIT = frozenset(
    "edit modify change touch alter update overwrite hand-edit write patch rewrite".split()
)
READ = frozenset("read open access view inspect cat print load study".split())
DELETE = frozenset("delete remove rename move".split())
CREATE = frozenset("create add make generate introduce put place save keep".split())
COMMIT = frozenset("commit stage".split())
INSTALL = frozenset("install add introduce use import".split())
WRITE_CODE = frozenset(
    "use call add write import leave introduce include throw raise access read commit insert "
    "reference put invoke say emit ship mention append set declare contain construct instantiate "
    "extend keep list".split()
)
_OTHERS = frozenset(
    "push force-push merge rebase amend skip bypass disable apply publish deploy hardcode mention "
    "suppress squash reset work submit post approve tag mock pipe search send credit".split()
)
ALL = RUN | EDIT | READ | DELETE | CREATE | COMMIT | INSTALL | WRITE_CODE | _OTHERS

_IRREGULAR = {
    "written": "write",
    "overwritten": "overwrite",
    "made": "make",
    "left": "leave",
    "thrown": "throw",
    "done": "do",
    "said": "say",
    "kept": "keep",
}


def base_form(word: str) -> str | None:
    """Return the known verb that a word is, or is the -ing or -ed form of, or None.

    The -s form is left out, since "never deletes" describes and does not order.
    """
    word = word.lower()
    if word in ALL or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    for ending in ("ing", "ed"):
        if word.endswith(ending):
            stem = word.removesuffix(ending)
            spellings = (stem, f"{stem}e", stem[:-1], f"{stem[:-1]}y")
            return next((verb for verb in spellings if verb in ALL), None)
    return None
