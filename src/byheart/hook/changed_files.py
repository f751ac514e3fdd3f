"""Tell the owner, once, that an instruction file has changed since its rules were imported."""

from __future__ import annotations

import os

from byheart.machine import imported_files, stash
from byheart.model.brains import REPO, TEAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.guard.rule import Rule
    from byheart.hook.call import Call


def changed_files(call: Call) -> Iterator[str]:
    """Yield a notice, with the command to run, for each imported file that has changed."""
    situation = call.situation()
    rules_by_origin: dict[str, list[Rule]] = {}
    for rule in call.book.rules(call.place):
        is_imported_here = rule.is_imported and rule.brain != TEAM
        if is_imported_here and rule.origin and call.book.holds(rule, call.place, situation):
            rules_by_origin.setdefault(rule.origin, []).append(rule)
    for origin, rules in rules_by_origin.items():
        path = imported_files.path_of(origin, call.place.root or call.event.cwd)
        version = imported_files.version_of(path)
        known = imported_files.known_versions(path)
        if version is None or version in known:
            continue
        if not known and _was_made_global(rules[0]):
            continue  # It may have come from another project's file of the same name.
        imported_files.note_known(path, version)
        if known or _has_lost_a_rule(path, rules):
            yield (
                f"{origin} has changed since it was imported. "
                f"`{_import_command(call, origin, rules[0])}` brings its rules up to date, and "
                "leaves their checks alone. Without --prune it keeps rules that left the file."
            )


def _was_made_global(rule: Rule) -> bool:
    """Return whether a rule holds everywhere though its file is no client's own in the home."""
    return not (rule.project or rule.brain == REPO or (rule.origin or "").startswith("~/."))


def _has_lost_a_rule(path: str, rules: list[Rule]) -> bool:
    """Return whether a file is newer than its rules and no longer says one of them.

    This is all that can be told of a file that was imported elsewhere, or by an older release.
    """
    if (stash.modified_at(path) or 0) <= min(rule.changed for rule in rules):
        return False
    from byheart.clients.loaded_files import read_text
    from byheart.clients.loaded_text import Page

    page = Page(read_text(path))
    return not all(page.says(rule.text) for rule in rules)


def _import_command(call: Call, origin: str, rule: Rule) -> str:
    """Return the command that imports a file again, to the same brain and scope."""
    import shlex

    path = os.path.join(call.place.root or call.event.cwd, os.path.expanduser(origin))
    if not (origin.startswith("~/") or os.path.isabs(origin)):
        path = os.path.relpath(path, call.event.cwd)
    words = ["byheart", "import", path, "--prune"]
    if rule.brain == REPO:
        words.append("--repo")
    elif _was_made_global(rule):
        words.append("--global")
    return shlex.join(words)
