"""Recall across all of a caller's brains."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from byheart.core import history, read
from byheart.core.caller import Caller
from byheart.core.models import model, model_name, model_or_note
from byheart.core.refresh import refresh_replica
from byheart.core.results import Hit, Passage, Recall
from byheart.machine import cited_paths
from byheart.model.item import FIELDS, Item, instant
from byheart.model.refusal import ByheartError, Refusal, cause_and_fix
from byheart.model.scope import Situation, slug
from byheart.model.values import clean
from byheart.search.budget import at_detail, fit, spent
from byheart.search.query import INCLUDABLE, Match, Query, refuse_if_empty
from byheart.search.recall import search

if TYPE_CHECKING:
    from byheart.verbs.store import ReadableBrain

DETAILS = ("title", "card", "full")
MAX_LIMIT = 1000

_COUNTED_AS_READ = 3
_MOST_PASSAGES = 3
_MOST_NEAREST = 3
_LONGEST_PREVIEW = 160


def recall(
    caller: Caller,
    text: str,
    situation: Situation,
    *,
    limit: int = 10,
    all_projects: bool = False,
    detail: str = "card",
    budget: int | None = None,
    filters: Mapping[str, Any] | None = None,
    counted: bool = True,
    local: bool = False,
    conversations: bool = True,
) -> Recall:
    """Search every brain by words and by meaning, within what holds in the situation.

    Unless `counted`, the hits gain no rank from it, as when a person is only browsing. The best
    passages of past `conversations` come too, in what the hits leave of the budget.
    """
    refuse_if_empty(text)
    if not 1 <= limit <= MAX_LIMIT:
        raise _invalid("limit", limit, f"a number from 1 to {MAX_LIMIT}")
    if detail not in DETAILS:
        raise _invalid("detail", detail, f"one of {', '.join(DETAILS)}")
    if budget is not None and budget <= 0:
        raise _invalid("budget", budget, "a number of tokens above 0")
    refresh_replica(caller, local)
    memory = caller.settings.memory(situation.profile)
    if memory == "none":
        notes: list[str] = [f"The profile {situation.profile} recalls nothing."]
        return Recall(mode="lexical", hits=(), notes=tuple(notes), warnings=caller.warnings())
    brains = {brain.name: brain for brain in caller.folders()}
    projects = caller.personal.projects() if caller.personal.name in brains else {}
    other_projects = projects.keys() - situation.keys.get("project", ())
    query = Query(
        text,
        limit,
        None if all_projects else situation,
        hidden_collections=() if all_projects else other_projects,
        global_lessons=memory == "all",
        **_filters(filters or {}),
    )
    notes = []
    loaded = model_or_note(caller, notes)
    caller.events.compact()
    ranking = search([f.index for f in brains.values()], query, loaded, caller.events.use())
    if model_name(caller).lower() == "none":
        notes.append("Searched by words only, as the model is set to `none`.")
    elif ranking.notice:
        notes.append(ranking.notice)
    for brain in brains.values():
        brain.fetch([match.path for match in ranking.matches if match.brain == brain.name])
    unfitted = (_hit(caller, brains[match.brain], match, detail) for match in ranking.matches)
    hits = _fit_to_budget(budget, [hit for hit in unfitted if hit], notes)
    notes += [f"{h.id} cites {cited_paths.describe(h.gone_paths)}." for h in hits if h.gone_paths]
    if counted:
        refs = [f"{hit.brain}:{hit.id}" for hit in hits[:_COUNTED_AS_READ]]
        read.note_read(caller, "recalled", refs)
    caller.note_project()
    passages: tuple[Passage, ...] = ()
    if conversations and not (query.wanted() or query.tags or query.include):
        left = None if budget is None else budget - spent([hit.text for hit in hits])
        passages = _passages(caller, query, situation.project, left)
    if passages:
        notes.append(f"{history.LABEL} `lookup` or `history show` opens a passage's `ref`.")
    return Recall(
        mode=ranking.mode,
        hits=hits,
        conversations=passages,
        notes=tuple(notes),
        warnings=caller.warnings(),
    )


def lookup(caller: Caller, key: str, situation: Situation) -> Item:
    """Return the item with this key or id. If there is none, the refusal gives the nearest."""
    try:
        _, item = read.find(caller, key, situation, by_key=True)
    except Refusal as refusal:
        words = " ".join(re.findall(r"[^\W_]+", key))
        if refusal.code != "unknown_item" or not words:
            raise
        hits = recall(
            caller, words, situation, limit=_MOST_NEAREST, counted=False, conversations=False
        )
        if not hits:
            raise
        nearest = (f"- {hit.id}: {' '.join(hit.text.split())[:_LONGEST_PREVIEW]}" for hit in hits)
        fix = "\n".join([f"{refusal.fix} The nearest, by id:", *nearest])
        raise Refusal(refusal.code, refusal.message, fix) from None
    return item


def _passages(
    caller: Caller, query: Query, project: str | None, budget: int | None
) -> tuple[Passage, ...]:
    """Return the best passages of past conversations. An agent gets only its own project's."""
    if caller.actor.agent and slug(project or "") != slug(caller.project or ""):
        return ()
    try:
        return history.search(
            caller,
            query.text,
            project=project,
            all_projects=query.situation is None and not caller.actor.agent,
            limit=min(query.limit, _MOST_PASSAGES),
            budget=budget,
            since=query.since,
            until=query.until,
        ).hits
    except ByheartError as problem:  # The hits are good all the same.
        caller.remark(cause_and_fix(problem))
        return ()


def _invalid(option: str, value: object, wanted: str) -> Refusal:
    return Refusal("invalid_query", f"`{option}` cannot be {value!r}.", f"Make it {wanted}.")


def _filters(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the filters as a door passed them, and return them as arguments of `Query`."""

    def names(field: str, raw: Any) -> list[Any]:
        listed = clean(FIELDS["tags"], raw)
        return [clean(FIELDS[field], each) for each in listed] if isinstance(listed, tuple) else []

    def name(key: str) -> str | None:
        return str(clean(replace(FIELDS["realm"], name=key), given.get(key)) or "") or None

    collection = name("collection")
    include = names("realm", given.get("include"))
    if unknown := set(include) - set(INCLUDABLE):
        fix = f"Choose from {', '.join(INCLUDABLE)}."
        raise Refusal("invalid_query", f"{unknown.pop()!r} cannot be included.", fix)
    return {
        "kinds": names("kind", given.get("kind")),
        "categories": names("category", given.get("category")),
        "tags": names("realm", given.get("tags")),
        "realm": name("realm"),
        "collection": collection and slug(collection),
        "since": time_filter("since", given.get("since")),
        "until": time_filter("until", given.get("until")),
        "include": include,
    }


def time_filter(name: str, raw: object) -> datetime | None:
    """Parse the date of a filter. A bare date in `until` includes all of that day."""
    text = clean(replace(FIELDS["created"], name=name), raw)
    if not isinstance(text, str):
        return None
    if name == "until" and len(text) == len("2026-03-31"):
        return instant(text) + timedelta(days=1, microseconds=-1)
    return instant(text)


def _hit(caller: Caller, brain: ReadableBrain, match: Match, detail: str) -> Hit | None:
    """Return the hit for a match, or None if its file has gone."""
    try:
        item = brain.item(match.path)
    except (Refusal, OSError):  # It went between the search and now.
        return None
    gone = []
    if item.path.startswith("memory/"):
        gone = cited_paths.gone_paths(item.text, brain.name, item.project, caller.place)
    return Hit(
        id=item.id,
        text=at_detail(item, match, detail),
        score=round(match.score, 4),
        path=item.path,
        brain=brain.name,
        kind=item.kind,
        title=item.title,
        heading=match.heading or None,
        project=item.project,
        tags=item.tags,
        created=item.created,
        version=item.version,
        gone_paths=tuple(gone),
    )


def _fit_to_budget(budget: int | None, hits: Sequence[Hit], notes: list[str]) -> tuple[Hit, ...]:
    """Shorten or drop hits to fit a budget of tokens, and add a note if any was."""
    whole = [hit.text for hit in hits]
    texts = fit(whole, budget)
    if hits and not texts:
        notes.append(f"None of the {len(hits)} hits fits in {budget} tokens. Raise the budget.")
    elif texts != whole:
        notes.append(f"Cut to {budget} tokens, from {len(hits)} hits. `open` gives an item whole.")
    return tuple(replace(hit, text=text) for hit, text in zip(hits, texts, strict=False))


def reindex(
    caller: Caller, embed: bool = True, progress: Callable[[int, int], None] | None = None
) -> dict[str, Any]:
    """Index every brain by words, then fetch the model and embed. An interrupted run resumes."""
    brains = caller.folders()
    notes = []
    try:
        loaded = model(caller, fetch=True, progress=progress is not None)
    except ByheartError as problem:
        loaded = None
        notes.append(f"{cause_and_fix(problem)} Until then recall is by words.")
    for brain in brains:
        if loaded and embed:
            brain.index.embed(loaded, progress)
    if loaded and embed and caller.sees_history:
        for done, total in history.embed(caller):
            if progress:
                progress(done, total)
    return {
        "mode": "hybrid" if loaded else "lexical",
        "items": sum(sum(brain.index.counts().values()) for brain in brains),
        "skipped": skipped(brains),
        "notes": notes,
    }


def skipped(brains: Sequence[ReadableBrain]) -> list[dict[str, str]]:
    """List the files that could not be indexed, each with the cause."""
    return [
        {"brain": brain.name, "path": path, "cause": cause}
        for brain in brains
        for path, cause in brain.index.skipped()
    ]
