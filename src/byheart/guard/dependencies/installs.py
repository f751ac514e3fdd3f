"""Read what an install command adds, and to which folder."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from byheart.guard.dependencies.ecosystems import Ecosystem, ecosystems
from byheart.guard.dependencies.manifests import read_manifest
from byheart.guard.shell.words import Unknown

if TYPE_CHECKING:
    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.step import Step

_PKG_SETTING = r"(\w+)(?:\.([^=]+)|\[([^]=]+)\])?=(.*)"
"""An operand of `npm pkg set`: `table.name=value`, `table[name]=value` or `table=value`."""


class Install(NamedTuple):
    """One command that adds packages."""

    ecosystem: Ecosystem
    specs: list[str]
    """The arguments that say what it adds."""
    folder: str
    """The folder of the manifest that it changes."""
    manifests: list[str]
    """The paths that this manifest may have."""


def read_install(step: Step) -> Install | None:
    """Return what a step installs, or None if it is no install command or would do nothing."""
    call = step.call
    command = f"{call.program} {call.command}"
    ecosystem = next((one for one in ecosystems() if command in one.installs), None)
    # With `--path` the package is a folder of this machine, and with `--sdk` a part of Flutter.
    if not ecosystem or call.asks_for_help() or call.has("--dry-run", "--path", "--sdk"):
        return None
    specs = list(_named_specs(call))
    project = call.last_value(*ecosystem.targets)
    if command == "dotnet add":  # The project comes first: `dotnet add PROJECT package NAME`.
        if call.operands[1:2] != ["package"]:
            return None
        project = call.operands[0]
        specs = [spec for spec in specs if spec not in call.operands[:2]]
    elif call.command.endswith("pkg set"):
        specs = [spec for setting in call.operands for spec in _set_by(setting, call)]

    path = next(iter(step.paths(project)), step.cwd)
    if ecosystem.reader_of(path):
        return Install(ecosystem, specs, os.path.dirname(path), [path])
    manifests = [os.path.join(path, name) for name in ecosystem.manifests]
    return Install(ecosystem, specs, path, manifests)


def _named_specs(call: Call) -> Iterator[str]:
    """Yield the arguments that may be packages."""
    for position, spec in enumerate([*call.operands, *call.values("--editable")]):
        if position in call.maybe_values and (spec in ("true", "false") or spec[:1].isdigit()):
            continue  # It is the value of an option that the table lacks.
        if not isinstance(spec, Unknown):
            yield spec
        elif (known_start := spec.partition("$")[0]).endswith(("@", "=", ":")):
            yield known_start  # Only the version is in a variable.


def _set_by(setting: str, call: Call) -> list[str]:
    """Return the packages that one operand of `npm pkg set` declares in `package.json`."""
    match = re.fullmatch(_PKG_SETTING, setting, re.DOTALL)
    if not match:
        return []
    table, dotted_name, bracketed_name, value = match.groups()
    value = value if call.has("--json") else json.dumps(value)
    if name := dotted_name or bracketed_name:
        value = "{" + json.dumps(name.strip("'\"")) + f": {value}" + "}"
    declared = read_manifest("package_json", "{" + f'"{table}": {value}' + "}")
    return declared.packages if declared else []
