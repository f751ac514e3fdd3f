"""Operations that run a job over the whole brain."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from byheart.core.recall import reindex
from byheart.formats.draft import Draft
from byheart.jobs.consolidate.consolidating import Report, consolidate
from byheart.jobs.lint.finding import Finding
from byheart.jobs.lint.linting import lint
from byheart.jobs.transfer import importing
from byheart.jobs.transfer.batch import ImportBatch
from byheart.jobs.transfer.importing import Imported
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.values import checked_text
from byheart.server.operations.argument import Argument
from byheart.server.operations.operation import Call, Route, operation
from byheart.server.operations.shared_arguments import HERE, LIMIT, PROPOSE, REASON, limit_of
from byheart.verbs.importing.request import Import

_DRAFT_SCHEMA = {
    "type": "object",
    "required": ["text"],
    "properties": {
        "text": {"type": "string"},
        "id": {"type": "string"},
        "fields": {"type": "object", "description": "As `remember` takes them."},
        "collection": {
            "type": "string",
            "description": "The folder of the library that a note goes to.",
        },
    },
}
_DRAFT_TYPES: dict[str, Any] = {
    "text": str,
    "origin": str,
    "id": str | None,
    "collection": str | None,
    "fields": dict,
    "extra": dict,
    "record": bool,
    "exported": bool,
    "line": int,
}
"""Every key that an imported item may have. byheart's own client sends more than are described."""
_DEEPEST_EXTRA = 8


@operation(
    "import",
    Argument(
        "items",
        schema={"type": "array", "items": _DRAFT_SCHEMA},
        required=True,
        default=(),
        reading="raw",
    ),
    REASON,
    Argument("name", "What the operation is known by.", "name", default="items"),
    Argument("project", "The items' project, or `global`.", "name"),
    Argument("scope", shape="name", http=False),
    Argument("dry_run", "Only say what would happen.", "flag", default=False),
    PROPOSE,
    HERE,
    route=Route("POST", "proposer", "Add many items as one operation.", Imported),
    writes=True,
)
def _import(call: Call) -> Imported:
    if call["scope"] and call["project"]:
        raise Refusal("unknown_field", "`scope` is another name for `project`.", "Send only one.")
    if not isinstance(call["items"], list):
        raise Refusal("missing_argument", "`items` is missing.", "Send it as a list of objects.")
    grant = call.session.grant
    project = call["scope"] or call["project"]
    if project:
        grant.refuse_if_outside(project)
    drafts = [_draft(call["name"], number, item) for number, item in enumerate(call["items"], 1)]
    request = Import(
        name=call["name"],
        drafts=drafts,
        project=project,
        here=call.caller.project,
        reason=call["reason"],
    )
    return importing.import_batch(
        call.caller,
        request,
        ImportBatch(drafts=drafts),
        dry_run=call["dry_run"],
        propose=call["propose"] or grant.role == "proposer",
    )


def _draft(import_name: str, number: int, item: object) -> Draft:
    """Return one item of an import as a draft. Unless it says otherwise, it is kept as a record."""
    keys = ", ".join(field.name for field in fields(Draft) if field.name != "text")
    malformed = Refusal(
        "invalid_item", f"Item {number} is malformed.", f"Give `text`, and any of {keys}."
    )
    if not isinstance(item, dict) or "text" not in item:
        raise malformed
    values: Json = {"fields": {}, "origin": import_name, "line": number, "record": True, **item}
    for key, value in values.items():
        if key not in _DRAFT_TYPES or not isinstance(value, _DRAFT_TYPES[key]):
            raise malformed
    checked_text(repr([values["origin"], values.get("id")]), "An item's origin")
    try:
        values["extra"] = {key: _storable(value) for key, value in values.get("extra", {}).items()}
    except RecursionError:
        raise malformed from None
    return Draft(**values)


def _storable(value: object, depth: int = 0) -> Any:
    """Return a JSON value as frontmatter holds it, with its text checked and lists as tuples."""
    if depth > _DEEPEST_EXTRA:
        raise RecursionError
    if isinstance(value, dict):
        return {checked_text(key, "A key"): _storable(value[key], depth + 1) for key in value}
    if isinstance(value, list):
        return tuple(_storable(part, depth + 1) for part in value)
    return checked_text(value, "A value") if isinstance(value, str) else value


@operation(
    "reindex",
    route=Route(
        "POST",
        "writer",
        "Embed whatever is not embedded yet.",
        {"mode": str, "items": int, "skipped": list[dict[str, str]], "notes": list[str]},
    ),
)
def _reindex(call: Call) -> Json:
    return reindex(call.caller)


@operation(
    "consolidate",
    LIMIT,
    Argument("detector", "Run only these.", "names", default=()),
    route=Route("GET", "reader", "Duplicates and contradictions, with evidence.", Report),
)
def _consolidate(call: Call) -> Report:
    return consolidate(call.caller, limit=limit_of(call), detectors=call["detector"])


@operation(
    "lint",
    route=Route("GET", "reader", "What is amiss in the files.", {"findings": list[Finding]}),
)
def _lint(call: Call) -> Json:
    return {"findings": lint(call.caller)}
