"""Find rules that are off because a checkout has changed its name, or has not been trusted.

The hook, `doctor` and `status` all give the owner these same sentences.
"""

from __future__ import annotations

import os

from byheart.model.scope import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.rulebook import Rulebook
    from byheart.machine.projects import Place
    from byheart.model.refusal import Fault


def renamed(book: Rulebook, place: Place) -> list[Fault]:
    """Return a fault if the checkout was another project, whose items no longer apply in it."""
    if not place.project:
        return []
    for former in reversed(book.projects.former_names(place)):
        if _has_items(book, place, former):
            message = (
                f"This checkout was the project {former} and is now {place.project}, so the rules "
                f"and lessons of {former} do not apply here."
            )
            fix = (
                f"`byheart project {_as_argument(former)}` brings them back. To go on without "
                f"them, run `byheart project {_as_argument(place.project)}`."
            )
            return [("project_renamed", message, fix)]
    return []


def untrusted(book: Rulebook, place: Place) -> list[Fault]:
    """Return a fault if the repository has rules that the owner has not trusted or declined."""
    values = book.settings.values
    is_declined = values.get(f"declined.{place.main}") in place.remote_names
    if not place.repo_brain or place.trusted or place.off or is_declined:
        return []
    if f"trusted.{place.main}" in values:
        message = "This repository's own rules are off: its remote changed after you trusted it."
    else:
        message = "This repository has its own rules, which do nothing until you trust them."
    fix = "`byheart trust` shows them and turns them on. `byheart trust --remove` declines them."
    return [("untrusted", message, fix)]


def _has_items(book: Rulebook, place: Place, project: str) -> bool:
    """Return whether a project has rules, lessons or library items, or writes to the team."""
    name = slug(project)
    roots = [book.settings.brain]
    if book.membership:
        roots.append(book.membership.replica)
    folders = [os.path.join(root, kind, name) for root in roots for kind in ("memory", "library")]
    if any(map(os.path.isdir, folders)) or name in map(slug, book.settings["team.projects"]):
        return True
    return any(rule.project and slug(rule.project) == name for rule in book.rules(place))


def _as_argument(name: str) -> str:
    from shlex import quote

    return quote(name)
