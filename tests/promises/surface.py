"""What programs can rely on, a line each. `python -m tests.promises.surface` records what is new.

It never drops a line: one that no longer holds is a broken promise.
"""

import dataclasses
import inspect
import os
import re
from pathlib import Path

import click

import byheart
from byheart.brain import Fields, Where
from byheart.cli import main
from byheart.clients import known, plugins, skills
from byheart.machine.settings_files import SETTINGS
from byheart.model.item import FIELDS
from byheart.recipes import recipe
from byheart.server.http.routes import ROUTES
from byheart.server.mcp.schemas import definitions
from byheart.server.ui.app import LOCAL_PAGES, PAGES
from tests.docs.reference import commands
from tests.promises.tour import tour
from tests.world import scratch_world

RECORD = Path(__file__).with_name("surface.txt")
KEYED_BY_DATA = {
    "enforce enforced[].fields",
    "enforce shown_only[].fields",
    "enforce unsure[].fields",
    "status brains[].items",
    "status allowed",
    "status team.items",
    "status health.findings",
    "rules health.findings",
}


def recorded():
    return set(RECORD.read_text(encoding="utf-8").splitlines())


def surface(world):
    doors = {*_command_line(), *_keys(world), *_tools(), *_routes(), *_pages(), *_python()}
    return doors | {*_hooks(), *_variables(), *_files()}


def _command_line():
    verbs = commands(main.byheart, list(main.MODULES))
    for words, command in [("byheart", main.byheart), *verbs]:
        yield f"cli {words}"
        for parameter in command.params:
            if isinstance(parameter, click.Option):
                for flag in (*parameter.opts, *parameter.secondary_opts):
                    yield f"cli {words} {flag}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"cli {words} {parameter.opts[0]}={choice}"


def _keys(world):
    for verb, answer in tour(world):
        assert ("error" in answer) == (verb == "error"), (verb, answer)
        yield from (f"json {path}" for path in _paths(f"{verb} ", answer))


def _paths(prefix, value):
    if isinstance(value, list):
        for part in value:
            yield from _paths(f"{prefix[:-1]}[].", part)
    elif isinstance(value, dict) and prefix[:-1] not in KEYED_BY_DATA:
        for key, part in value.items():
            yield prefix + key
            yield from _paths(f"{prefix}{key}.", part)


def _tools():
    for tool in definitions():
        yield f"mcp {tool['name']}"
        schema = tool["inputSchema"]
        yield from _inputs(f"mcp {tool['name']}", schema["properties"], schema.get("required", ()))


def _inputs(door, names, needed):
    for name in names:
        yield f"{door} takes {name}"
        if name not in needed:
            yield f"{door} does without {name}"


def _routes():
    for route in ROUTES:
        yield f"http {route.method} {route.path}"
        yield from _inputs(f"http {route.method} {route.path}", route.takes, route.needs)
        for part in route.answer if isinstance(route.answer, tuple) else [route.answer]:
            names = part if isinstance(part, dict) else _fields(part)
            yield from (f"http {route.method} {route.path} gives {name}" for name in names)


def _pages():
    for route in PAGES | LOCAL_PAGES:
        if route.startswith("GET "):
            yield f"page {route.removeprefix('GET ')}"


def _hooks():
    """Clients keep these lines in their configs, and may stop trusting one that has changed."""
    for name in known.CLIENTS:
        for document in known.setup(name).INSTALLER.documents(os.environ, "PYTHON"):
            contents = document.contents(document.install("", {}))
            for event, hook in contents.hooks.items():
                yield f"hook {name} at {event}"
                yield f"hook {name} runs {' '.join(hook.argv)}"
            if contents.server:
                yield f"hook {name} serves {' '.join(contents.server)}"
    for name in known.names_with("plugin"):
        for line in re.findall(r"byheart hook [\w -]+?(?= 2>)", str(plugins.hooks_config(name))):
            yield f"hook {name} as a plugin runs {line}"


def _variables():
    for file in Path(byheart.__file__).parent.rglob("*.py"):
        names = re.findall(r"\bBYHEART_[A-Z_]+", file.read_text(encoding="utf-8"))
        yield from (f"variable {name}" for name in names)


def _fields(shape):
    return [f.name for f in dataclasses.fields(shape)] if dataclasses.is_dataclass(shape) else []


def _python():
    functions = {"open": byheart.open}
    for name in byheart.__all__:
        yield f"python {name}"
        yield from (f"python {name}.{field}" for field in _fields(getattr(byheart, name)))
    for name, member in inspect.getmembers(byheart.Brain, inspect.isfunction):
        if not name.startswith("_"):
            yield f"python Brain.{name}"
            functions[f"Brain.{name}"] = member
    for name, function in functions.items():
        given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
        for place, parameter in enumerate(given):
            if parameter.kind is parameter.VAR_KEYWORD:
                keys = {"fields": Fields, "where": Where}[parameter.name].__annotations__
                yield from (f"python {name}({key}=)" for key in keys)
                continue
            yield f"python {name}({parameter.name}=)"
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"python {name}({parameter.name} at {place})"


def _files():
    yield from (f"field {name}" for name in FIELDS)
    for name, field in FIELDS.items():
        yield from (f"field {name}={choice}" for choice in field.choices)
    yield from (f"setting {setting.name}" for setting in SETTINGS)
    yield from (f"recipe {name}" for name in recipe.names())
    yield from (f"skill {file.parent.name}" for file in skills.BUNDLED.glob("*/SKILL.md"))


if __name__ == "__main__":
    with scratch_world() as scratch:
        lines = recorded() | surface(scratch)
    RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")
