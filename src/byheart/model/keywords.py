"""An item's fields as the keywords of the Python API, for type checkers.

`python -m tests.docs.reference` writes this file from the declarations on `Item`.
"""

from collections.abc import Sequence
from datetime import date
from typing import TypedDict

Names = str | Sequence[str]


class Fields(TypedDict, total=False):
    """An item's fields, as `Item` describes them. A `project` of `global` means everywhere."""

    kind: str
    title: str
    key: str
    category: str
    tags: Names
    realm: str
    shelf: str
    source: str
    confidence: float
    enabled: bool
    created: str | date
    expires: str | date
    origin: str
    supersedes: Names
    contradicts: Names
    project: str
    profile: str
    subtree: str
    agent_class: str
    agent: str
    skill: str
    paths: Names
    except_paths: Names
    branches: Names
    except_branches: Names
    instance: str
    always: bool
    standing: bool
    priority: int
    overrides: Names
    commands: Names
    moments: Names
    tools: Names
    mentions: Names
    error_texts: Names
    forbid_command: Names
    forbid_text: Names
    forbid_pattern: Names
    forbid_code: Names
    forbid_dependency: Names
    keep_text: Names
    keep_pattern: Names
    keep_path: Names
    read_only: Names
    add_only: Names
    forbid_create: Names
    write_within: Names
    forbid_read: Names
    forbid_tool: Names
    require: Names
    require_pattern: Names
    run_first: Names
    pass_first: Names
    read_first: Names
    change_with: Names
    never_store: Names
    except_commands: Names
    text_of: Names
    checked_by: Names
    action: str
    severity: str
    example: str
    must_stop: Names
    must_allow: Names
    falsifier: str
