"""The source's imports. import-linter holds the layers, and this holds what is inside one."""

import re
import tomllib
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under `TYPE_CHECKING` count too."""
    graph = grimp.build_graph("byheart", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    del imports["byheart"]  # It imports the public names for type checkers, and lazily.
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(f"An import circle: {' -> '.join(reversed(error.args[1]))}")


def test_the_architecture_page_has_each_package_in_its_layer():
    root = Path(__file__).parents[1]
    config = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    layers = config["tool"]["importlinter"]["contracts"][0]["layers"]
    page = (root / "docs/architecture.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| (\d+) \| `(\w+)", page)) == {
        (str(number), package)
        for number, layer in enumerate(layers, 1)
        for package in layer.split(" | ")
    }
