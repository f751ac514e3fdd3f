"""The embedding model that a caller has chosen, loaded once in a process."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from byheart.core.caller import Caller
from byheart.machine import places
from byheart.model.refusal import ByheartError, cause_and_fix

if TYPE_CHECKING:
    from byheart.search.embedding import Model

_models: dict[tuple[str, str], Model] = {}


def model_name(caller: Caller) -> str:
    """Return the name of the caller's embedding model, which may be `default` or `none`."""
    return os.environ.get("BYHEART_MODEL") or str(caller.settings["model"])


def model(caller: Caller, fetch: bool = False, progress: bool = False) -> Model | None:
    """Return the caller's embedding model, or None if there is none on this machine."""
    return model_named(model_name(caller), fetch, progress)


def model_or_note(caller: Caller, notes: list[str]) -> Model | None:
    """Return what `model` does. For one that is damaged, add a note and return None."""
    try:
        return model(caller)
    except ByheartError as problem:
        notes.append(cause_and_fix(problem))
        return None


def model_named(name: str, fetch: bool = False, progress: bool = False) -> Model | None:
    """Return an embedding model, loaded once in a process, or None. Only `fetch` downloads it."""
    if name.lower() == "none":
        return None
    cache = places.cache("models")
    if (name, cache) not in _models:
        from byheart.search import embedding

        chosen = embedding.DEFAULT_MODEL if name.lower() == "default" else name
        if fetch:
            _models[name, cache] = embedding.fetch_model(chosen, Path(cache), progress)
        elif loaded := embedding.load_model(chosen, Path(cache)):
            _models[name, cache] = loaded
    return _models.get((name, cache))
