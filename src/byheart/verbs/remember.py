"""The `remember` verb: add an item."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from secrets import token_hex
from typing import Any

from byheart.model import layout, secrets
from byheart.model.brains import REPO
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import write_item
from byheart.model.item import BINDING, Item, stamp
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.values import clean_fields, did_you_mean
from byheart.verbs import collections, gate
from byheart.verbs.lesson_index import index_changes
from byheart.verbs.view import View

_NEVER_STORE_TEXT = "Never store the phrase that the owner named."


@dataclass(frozen=True, kw_only=True)
class Remember:
    """A request to add an item."""

    text: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    """As the caller gave them. `project` may be `global`."""
    id: str | None = None
    here: str | None = None
    """The project that the caller is working in."""
    opens: str | None = None
    """A new project or shelf that the owner has named."""
    reason: str = ""


def remember(view: View, request: Remember, actor: Actor, now: datetime) -> ChangeSet:
    """Plan a new item's file and its line in the lesson index, or refuse with every problem."""
    fields, problems = clean_fields(request.fields)
    phrase_hashes = hash_never_store_phrases(fields, problems)
    text = gate.stored_text(request.text)
    defaults: dict[str, Any] = {"created": stamp(now)}
    if phrase_hashes:
        defaults["kind"] = "rule"
        text = text or _NEVER_STORE_TEXT
    elif "key" in fields:
        defaults["kind"] = "lookup"
    item = Item(id="", text=text, brain=view.name, **{**defaults, **fields})
    if item.kind == "rule" and not item.category:
        item = replace(item, category="decision")

    if view.name == REPO:  # The repository is the scope, whatever each clone calls it.
        item = replace(item, project=None)
    else:
        problems += _scope_problems(view, item, request, actor)
        project = item.project
        if not project and not item.shelf:
            project = request.here
        item = replace(item, project=collections.project_name(view, project, request.here))
    problems += _id_problems(view, request.id)
    item = replace(item, id=request.id or free_id(view, layout.id_from(_id_source(item))))
    item = replace(item, path=layout.home(item))
    data = write_item(item)

    problems += [*gate.of_size(data), *gate.of_references(view, item.id, fields)]
    problems += gate.problems(view, item, actor)
    inputs = {"text": text, "id": request.id, "reason": request.reason, **request.fields}
    inputs.pop("never_store", None)
    secret_problems = [*gate.secrets_in(view, inputs, (item.project, request.here))]
    secret_problems += repeated_phrase_problems(phrase_hashes, inputs)
    refuse_if_any(gate.with_secrets_first(secret_problems, problems))

    notes = []
    if item.kind == "note" and item.id.startswith(layout.HUB) and not item.shelf:
        notes.append(f"An id that starts {layout.HUB} stays out of memory/, where it means a hub.")
    if item.kind == "lookup" and item.project and "project" not in fields:
        how = 'revise it with `scope` "global"'
        if not actor.remote:
            how = f"run `byheart revise {item.id} --global`"
        notes.append(
            f"No scope was given, so its key works only in {item.project}. "
            f"If it holds in every project, {how}."
        )
    if item.project and not collections.is_open(view, item.project, request.here):
        suggestion = did_you_mean(item.project, view.projects().values())
        notes.append(f"This opens the project {item.project}. {suggestion}".strip())
    return ChangeSet(
        verb="shelve" if item.shelf else "remember",
        id=item.id,
        kind=item.kind,
        path=item.path,
        changes=(Change(item.path, None, data), *index_changes(view, None, item)),
        reason=request.reason,
        notes=tuple(notes),
    )


def _id_source(item: Item) -> str:
    """Return the words from which a new item's id is made."""
    if item.never_store:
        return "never-store"
    if item.key and item.project:  # The bare key must not fetch one project's value in another.
        return f"{item.project} {item.key}"
    return item.title or item.key or item.shown


def hash_never_store_phrases(fields: dict[str, Any], problems: list[Refusal]) -> tuple[str, ...]:
    """Replace the never-store phrases in `fields` with their hashes, and return the hashes.

    A phrase that cannot be hashed adds a refusal to `problems`.
    """
    phrases = fields.get("never_store", ())
    results = [phrase if secrets.is_sealed(phrase) else secrets.seal(phrase) for phrase in phrases]
    if None in results:
        message = "A never-store phrase has no letters or digits."
        problems.append(Refusal("invalid_field", message, "Give the words to keep out."))
    hashes = tuple(filter(None, results))
    if results:
        fields["never_store"] = hashes
    return hashes


def repeated_phrase_problems(
    hashes: tuple[str, ...], inputs: Mapping[str, object]
) -> Iterator[Refusal]:
    """Yield a refusal for each input that contains one of the hashed never-store phrases."""
    for name, value in inputs.items():
        if any(secrets.holds_phrase(str(value or ""), hashed) for hashed in hashes):
            message = f"The {name} repeats the phrase that is to be kept out."
            yield Refusal("never_store", message, "Describe it in other words.")


def _scope_problems(view: View, item: Item, request: Remember, actor: Actor) -> Iterator[Refusal]:
    """Yield what is wrong with the item's shelf or project, or with a rule that has neither."""
    if item.shelf:
        yield from collections.of_shelf(view, item.shelf, request.here, actor, request.opens)
    elif item.project:
        if project := collections.project_name(view, item.project, request.here):
            yield from collections.of_project(view, project, request.here, actor, request.opens)
    elif item.kind in BINDING and actor.remote:
        choice = f'"{request.here}" for this project, or ' if request.here else "a project, or "
        fix = f'Send `scope`: {choice}"global" if it holds everywhere.'
        yield Refusal("missing_scope", "A rule needs a scope.", fix)
    elif item.kind in BINDING and not request.here:
        yield Refusal(
            "missing_scope",
            "A rule needs a scope, and this folder is not in a project.",
            "Add --project NAME, or --global if it holds everywhere.",
        )


def _id_problems(view: View, id: str | None) -> Iterator[Refusal]:
    if id is None:
        return
    if not layout.is_valid_id(id):
        yield Refusal(
            "invalid_id",
            f"{id[:80]!r} cannot be an id.",
            f"Use up to {layout.MAX_ID} of a-z, 0-9 and -, and no name that a system reserves.",
        )
    elif is_taken(view, id):
        fix = f"Revise {id}, restore it if it is retired, or choose another id."
        yield Refusal("id_in_use", f"The id {id} is in use.", fix)


def is_taken(view: View, id: str) -> bool:
    """Return whether an item, in use or retired, or a waiting proposal has this id."""
    return bool(view.find(id)) or view.read(f"proposals/{id}.md") is not None


def free_id(view: View, wanted: str, reserved: Container[str] = ()) -> str:
    """Return `wanted` if it is free, or else `wanted` with a suffix.

    Suffixes count up to 9 and are then random, so that many texts that start alike stay cheap.
    """
    stem = wanted[: layout.MAX_ID - len("-ffffff")]
    id = wanted
    tries = 1
    while id in reserved or is_taken(view, id):
        tries += 1
        id = f"{stem}-{tries if tries < 10 else token_hex(3)}"
    return id
