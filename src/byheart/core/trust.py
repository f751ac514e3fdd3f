"""Reading a repository's own rules, and trusting them."""

from __future__ import annotations

from typing import Any

from byheart.core.caller import LocalCaller
from byheart.core.results import as_json
from byheart.core.write import as_owner
from byheart.machine import settings_files, signals
from byheart.model.refusal import Refusal
from byheart.stores.folder_store import FolderStore
from byheart.verbs import hints


def _store(caller: LocalCaller) -> FolderStore:
    """Return this repository's brain, or refuse if it has none."""
    if not caller.place.repo_brain:
        fix = "Start one with `byheart remember TEXT --rule --repo`."
        raise Refusal("no_repo_brain", "This repository has no .byheart folder.", fix)
    return caller.repo_store()


def review(caller: LocalCaller) -> dict[str, Any]:
    """Return the rules that trust would let in, each with what it blocks."""
    store = _store(caller)
    rules = []
    for rule in store.compiled.rules():
        try:
            item = store.item(rule.path)
            rules.append(as_json(item) | {"effect": hints.effect(item, store.shell_table)})
        except Refusal:
            continue  # It is among the warnings.
    return {
        "path": str(store.root),
        "trusted": caller.place.trusted,
        "rules": rules,
        "warnings": list(store.compiled.problems),
    }


def set_trust(caller: LocalCaller, trusted: bool) -> None:
    """Turn this repository's rules on or off.

    Either answer is for this checkout with this remote. Another clone at the path is asked anew.
    """
    as_owner(caller, "decide whether to trust a repository")
    place = caller.place
    if trusted:
        store = _store(caller)
        signals.swap_known(str(store.root), {r.id: r.version for r in store.compiled.rules()})
    settings_files.write_local("trusted", place.main or "", value=place.remote if trusted else None)
    declines = place.repo_brain and not trusted
    if declines or f"declined.{place.main}" in caller.settings.values:
        remote = place.remote if declines else None
        settings_files.write_local("declined", place.main or "", value=remote)
