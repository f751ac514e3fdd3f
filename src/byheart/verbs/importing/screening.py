"""Keep secrets out of what an import stores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from byheart.formats.draft import Draft, Skipped
from byheart.model import secrets
from byheart.model.refusal import Refusal
from byheart.verbs import gate
from byheart.verbs.importing.earlier import items_holding
from byheart.verbs.importing.request import Import
from byheart.verbs.remember import hash_never_store_phrases
from byheart.verbs.view import View


def screened(view: View, request: Import) -> tuple[list[Draft], list[Skipped]]:
    """Return the drafts that are safe to store, even as proposals, and notes on the others.

    Never-store phrases are hashed. A credential is redacted from a part of a document. Any other
    draft that holds a secret is skipped.
    """
    kept, skipped = [], []
    has_phrases = any("never_store" in draft.fields for draft in request.drafts)
    known_hashes = _stored_phrase_hashes(view) if has_phrases else []
    for draft in request.drafts:
        problems: list[Refusal] = []
        if "never_store" in draft.fields:
            fields = dict(draft.fields)
            phrases = cast(Sequence[str], fields["never_store"])
            fields["never_store"] = [
                _known_hash(phrase, known_hashes) or phrase for phrase in phrases
            ]
            known_hashes += hash_never_store_phrases(fields, problems)
            draft = replace(draft, fields=fields)
        if not draft.record and (credential := secrets.find_credential(draft.text)):
            draft = replace(draft, text=secrets.redact_credentials(draft.text))
            cause = f"What looks like {credential} is replaced by [redacted]."
            skipped.append(Skipped(draft.origin, cause, draft.line or None))
        values = (*draft.fields.items(), *draft.extra.items())
        others = [f"{name}: {value}" for name, value in values if name != "never_store"]
        inputs = {"item": [draft.text, draft.id, draft.origin, *others]}
        projects = (str(draft.fields.get("project", "")), request.project, request.here)
        if not problems:
            problems = list(gate.secrets_in(view, inputs, projects))
        if problems:
            skipped.append(Skipped(draft.origin, problems[0].message, draft.line or None))
        else:
            kept.append(draft)
    return kept, skipped


def _stored_phrase_hashes(view: View) -> list[str]:
    """Return the hashes in every never-store rule, in use or not, those of imported rules first."""
    stored = [
        earlier
        for folder in ("rules", "proposals")
        for earlier in items_holding(view, folder, b"never_store")
    ]
    stored.sort(key=lambda earlier: not earlier.fingerprint)
    return [sealed for earlier in stored for sealed in earlier.item.never_store]


def _known_hash(phrase: str, hashes: Sequence[str]) -> str | None:
    """Return the hash that a phrase already has, or None.

    A new hash has a new salt, and would make an unchanged rule look like another one.
    """
    return next((sealed for sealed in hashes if secrets.is_seal_of(phrase, sealed)), None)
