"""Shell completion for what click cannot know: ids, projects, settings, choices and files."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import click
from click.shell_completion import CompletionItem, get_completion_class

from byheart.clients import installing
from byheart.core.caller import LocalCaller
from byheart.machine.settings_files import SETTINGS
from byheart.model import layout
from byheart.model.item import FIELDS
from byheart.model.refusal import ByheartError
from byheart.verbs import proposals

Source = Callable[[LocalCaller], Iterable[str]]

_MOST_COMPLETIONS = 200
_RECENT_OPERATIONS = 20
_PATH_PARAMETERS = ("path", "paths", "files", "target", "folder", "brain")


def script(command: click.Command, shell: str) -> str:
    """Return the completion script for a shell."""
    completer = get_completion_class(shell)
    assert completer
    return completer(command, {}, "byheart", "_BYHEART_COMPLETE").source()


def _ids(caller: LocalCaller, under: str = "") -> Iterable[str]:
    """Return the ids of the items under a folder, or of all items that are not archived."""
    paths = (path for folder in caller.folders() for path in folder.index.paths())
    if under:
        return (layout.stem(path) for path in paths if path.startswith(under))
    return (layout.stem(path) for path in paths if path == layout.live_path(path))


def _projects(caller: LocalCaller) -> Iterable[str]:
    caller.folders()
    return caller.personal.projects().values()


def _proposals(caller: LocalCaller) -> Iterable[str]:
    return map(layout.stem, caller.personal.names_in(proposals.WAITING))


def _operations(caller: LocalCaller) -> Iterable[str]:
    return (
        operation.op
        for store in caller.stores
        for operation in store.ledger.latest(_RECENT_OPERATIONS)
    )


_ARGUMENTS: dict[str, Source] = {
    **dict.fromkeys(("open", "log", "revise", "retire", "purge"), _ids),
    **dict.fromkeys(("allow", "replay"), partial(_ids, under="rules/")),
    **dict.fromkeys(("confirm", "reject"), _proposals),
    **dict.fromkeys(("setup", "adopt"), lambda _: installing.NAMES),
    "restore": partial(_ids, under="archive/"),
    "undo": _operations,
    "project": _projects,
    "config": lambda _: (setting.name for setting in SETTINGS if "*" not in setting.name),
}
"""By verb, what its first argument names."""
_OPTIONS: dict[str | None, Source] = {
    "project": _projects,
    "shelf": lambda caller: (shelf for store in caller.folders() for shelf in store.shelves()),
    "overrides": partial(_ids, under="rules/"),
    **dict.fromkeys(("supersedes", "contradicts"), _ids),
    **{name: partial(lambda f, _: f.choices, f) for name, f in FIELDS.items() if f.choices},
}


def add_completions(command: click.Command) -> None:
    """Attach a source of completions to each of the command's parameters that has one."""
    first = next((p for p in command.params if isinstance(p, click.Argument)), None)
    for parameter in command.params:
        source = (
            _ARGUMENTS.get(command.name or "")
            if parameter is first
            else _OPTIONS.get(parameter.name)
        )
        if source:
            vars(parameter)["shell_complete"] = partial(_complete, source)
        elif parameter.name in _PATH_PARAMETERS:
            parameter.type = click.Path()


def _complete(source: Source, context: click.Context, typed: str) -> list[CompletionItem]:
    brain = context.params.get("brain") or context.find_root().params.get("brain")
    try:
        names = {name for name in source(LocalCaller(brain)) if name.startswith(typed)}
    except (ByheartError, OSError):  # The command itself will say what is wrong.
        return []
    # The shells' scripts read one name a line.
    return [CompletionItem(name) for name in sorted(names) if name.isprintable()][
        :_MOST_COMPLETIONS
    ]
