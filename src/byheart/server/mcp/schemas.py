"""What an MCP client is told of the tools. Every conversation pays for this, so it is terse."""

from __future__ import annotations

from byheart.model.item import FIELDS, Field
from byheart.model.json_object import Json
from byheart.verbs.spellings import CHECK_KINDS, TARGET_KINDS

INSTRUCTIONS = """\
byheart is the owner's memory and rules, shared by all their agents and machines.

Look up before you guess. Call `recall` when you start a task, meet an error, or are about to ask \
something the owner may have said before. `lookup` gives one item whole, by key or id. `rules` \
lists what must be obeyed here; call it if you were shown no <rules> block.

Remember when the owner corrects you, states a preference or says "always" or "never", and when \
you learn something that the code does not show and a later conversation would need. Use \
`remember`, not your own memory files. One sentence that makes sense alone; never a secret.
- A lesson is kind "note".
- Something to obey is kind "rule". It needs `scope` (the project, or "global"), a `falsifier`, \
and when to show it: `standing`, `always`, a trigger or a check. If it forbids a command or some \
text, add `forbid_command` or `forbid_text`, and byheart will stop the action.
To correct an item, `revise` it. A refusal says how to fix the call. A write that is "proposed" \
waits for the owner: tell them."""

TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": TEXT}
_TYPES = {"flag": "boolean", "integer": "integer", "share": "number"}
_NOT_OFFERED = ("shelf", "source", "confidence", "enabled", "created", "never_store")
_EXPLAINED = {
    "always": "Pin to every conversation",
    "standing": "Show at conversation start",
    "falsifier": "What would show the rule no longer holds",
    "paths": "Globs",
    "example": "A command or text the check must stop",
    "run_first": "Must run before its moments or commands",
    "require": "Literals its commands or new files must have",
}


def schema_of(field: Field) -> Json:
    schema: Json = {"type": _TYPES.get(field.shape, "string")}
    schema |= {"enum": list(field.choices)} if field.choices else {}
    schema = {"type": "array", "items": schema} if field.is_list else schema
    return schema | ({"description": _EXPLAINED[field.name]} if field.name in _EXPLAINED else {})


def _choice(*values: str) -> Json:
    return {"type": "string", "enum": list(values)}


_SCOPE = {"scope": TEXT | {"description": 'A project, or "global"'}}
_OPENS = {"new_collection_named_by_owner": TEXT}
_NUMBER, _FLAG = {"type": "integer"}, {"type": "boolean"}
_TARGET = {"type": "object", "properties": {"kind": _choice(*TARGET_KINDS), "value": TEXT}}
_REVISABLE = ("tags", "always", "falsifier", "paths", "forbid_command", "forbid_text")

TOOLS: dict[str, tuple[str, tuple[str, ...], Json]] = {
    "remember": (
        "Keep a lesson (note) or something to obey (rule). The first paragraph is what is shown.",
        ("text", "reason"),
        {
            "id": TEXT,
            **_SCOPE,
            **{
                name: schema_of(field) for name, field in FIELDS.items() if name not in _NOT_OFFERED
            },
            "targets": {"type": "array", "items": _TARGET},
            "check_kind": _choice(*CHECK_KINDS),
            "check_path": TEXT,
            "check_literal": TEXT,
            "check_literals": _TEXTS,
            "propose": _FLAG,
            "team": _FLAG,
            **_OPENS,
        },
    ),
    "recall": (
        "Search lessons, rules and the owner's notes by words and meaning.",
        ("query",),
        {
            "limit": _NUMBER,
            "budget": _NUMBER,
            "detail": _choice("title", "card", "full"),
            **dict.fromkeys(("scope", "kind", "collection", "since", "until"), TEXT),
            "tags": _TEXTS,
            "all_projects": _FLAG,
            "local": _FLAG,
        },
    ),
    "lookup": ("Fetch one item whole, by its key or id.", ("key",), {"scope": TEXT}),
    "rules": (
        "List the rules that apply here, or to one file.",
        (),
        dict.fromkeys(("scope", "path"), TEXT),
    ),
    "revise": (
        "Change an item. Takes any field of remember; a list replaces the old one.",
        ("id", "reason"),
        {
            "text": TEXT,
            "scope": TEXT,
            "version": TEXT,
            "unset": _TEXTS,
            **{
                name: _TEXTS if FIELDS[name].is_list else schema_of(FIELDS[name])
                for name in _REVISABLE
            },
        },
    ),
    "retire": ("Archive an item that no longer holds.", ("id", "reason"), {}),
    "shelve": (
        "Keep something about the owner's own life, on a shelf that only recall reads.",
        ("text", "shelf", "reason"),
        {"title": TEXT, "tags": _TEXTS, **_OPENS},
    ),
    "undo": ("Reverse your last write, or the op named.", ("reason",), {"op": TEXT}),
    "proposals": ("List the writes that wait for the owner, who alone can confirm them.", (), {}),
}
"""Each tool's description, its required text arguments, and its other arguments."""

READ_ONLY = ("recall", "lookup", "rules", "proposals")


def definitions() -> list[Json]:
    """No write destroys anything, and no tool reaches beyond the brain."""
    return [
        {
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": dict.fromkeys(required, TEXT) | others}
            | ({"required": list(required)} if required else {}),
            "annotations": {"readOnlyHint": name in READ_ONLY, "openWorldHint": False}
            | ({} if name in READ_ONLY else {"destructiveHint": False}),
        }
        for name, (description, required, others) in TOOLS.items()
    ]
