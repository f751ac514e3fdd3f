"""The source's imports. import-linter holds the layers, and this holds what is inside one."""

from graphlib import CycleError, TopologicalSorter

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
