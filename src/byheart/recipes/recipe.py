"""Read a recipe from its file, and fill in its `{{key}}` placeholders."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.model import frontmatter
from byheart.model.item import FIELDS, Item, set_fields
from byheart.model.refusal import Refusal
from byheart.model.values import clean_fields, did_you_mean
from byheart.recipes.values import DERIVED, with_derived

Fields = dict[str, str | list[str]]

STARTERS = "starters"
GROUPS = (STARTERS, "git", "quality", "the project", "what cannot be undone")

_FOLDER = Path(__file__).parent
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
_MOST_VALUES_IN_TEXT = 3
_SET_BY_THE_WRITE = ("kind", "category", "created", "source", "project")


@dataclass(frozen=True)
class FilledRule:
    """A rule's text and fields, as `remember` takes them. It has no scope yet."""

    text: str
    fields: Fields

    def is_stored_as(self, item: Item) -> bool:
        """Return whether an item is this rule, with nothing edited."""
        stored = set_fields(item)
        for name in _SET_BY_THE_WRITE:
            stored.pop(name, None)
        fields, _ = clean_fields(self.fields)
        return item.text == self.text and stored == fields


@dataclass(frozen=True)
class Recipe:
    """A ready-made rule, whose text and fields may hold `{{key}}` placeholders."""

    name: str
    text: str
    fields: Fields
    extras: Fields
    """The keys of its frontmatter that describe the recipe, and are no fields of the rule."""

    @property
    def group(self) -> str:
        """Which of the `GROUPS` it is listed under."""
        return str(self.extras["group"])

    @property
    def keys(self) -> list[str]:
        """The keys whose values it needs, such as `test_command`."""
        placeholders = _PLACEHOLDER.findall(f"{self.text} {self.fields}")
        keys = (DERIVED[name].source if name in DERIVED else name for name in placeholders)
        return list(dict.fromkeys(keys))

    @property
    def summary(self) -> str:
        """Its text, with each placeholder in capitals as a usage line has it."""
        return _PLACEHOLDER.sub(lambda match: match[1].upper(), self.text)

    def fill(self, values: Mapping[str, Sequence[str]]) -> FilledRule:
        """Return the rule that the recipe gives with these values, one list for each of `keys`."""
        values = with_derived(values)
        fields: Fields = {}
        for name, value in self.fields.items():
            if isinstance(value, str):
                fields[name] = _fill_text(value, values)
            else:
                fields[name] = [filled for entry in value for filled in _fill_entry(entry, values)]
        return FilledRule(_fill_text(self.text, values), fields)


def names() -> list[str]:
    """Return the name of every recipe, in alphabetical order."""
    return sorted(file.stem for file in (_FOLDER / "rules").glob("*.md"))


def load(name: str) -> Recipe:
    """Return the recipe of this name, or refuse."""
    if name not in names():
        fix = f"{did_you_mean(name, names())}`byheart recipes` lists them."
        raise Refusal("unknown_recipe", f"There is no recipe {name[:80]!r}.", fix)
    return _read(name, _FOLDER / "rules" / f"{name}.md")


def load_all() -> list[Recipe]:
    """Return every recipe, in the order of their groups."""
    return sorted(map(load, names()), key=lambda recipe: GROUPS.index(recipe.group))


def is_outdated(name: str, item: Item) -> bool:
    """Return whether an item is what an earlier release stored for a recipe, and is unedited."""
    files = (_FOLDER / "earlier").glob(f"{name}.*.md")
    return any(_read(name, file).fill({}).is_stored_as(item) for file in files)


def _read(name: str, file: Path) -> Recipe:
    document = frontmatter.parse(file.read_text(encoding="utf-8"))
    fields: Fields = {}
    extras: Fields = {}
    for entry in document.entries:
        part = fields if entry.key in FIELDS else extras
        part[entry.key] = entry.value if isinstance(entry.value, list) else str(entry.value)
    return Recipe(name, document.body, fields, extras)


def _fill_entry(entry: str, values: Mapping[str, Sequence[str]]) -> list[str]:
    """Return one entry of a list field, repeated for each value of its placeholder."""
    placeholder = _PLACEHOLDER.search(entry)
    if placeholder is None:
        return [entry]
    return [entry.replace(placeholder[0], value) for value in values[placeholder[1]]]


def _fill_text(text: str, values: Mapping[str, Sequence[str]]) -> str:
    """Replace each placeholder in a sentence with its values, quoted and joined by "or"."""

    def in_words(placeholder: re.Match[str]) -> str:
        quoted = [f"`{value}`" for value in values[placeholder[1]]]
        if len(quoted) > _MOST_VALUES_IN_TEXT:
            quoted = [*quoted[: _MOST_VALUES_IN_TEXT - 1], "the like"]
        return " or ".join(quoted)

    return _PLACEHOLDER.sub(in_words, text)
