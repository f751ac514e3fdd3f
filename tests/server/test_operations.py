"""Every operation that is declared reaches the doors that it names."""

import importlib
import pkgutil

from byheart.server import operations
from byheart.server.http.routes import ROUTES
from byheart.server.mcp.schemas import TOOLS
from byheart.server.operations.operation import declared_in

MODULES = pkgutil.iter_modules(operations.__path__, f"{operations.__name__}.")
DECLARED = declared_in(*(importlib.import_module(module.name) for module in MODULES))


def test_no_declared_route_or_tool_is_left_out():
    routed = [route.operation for route in ROUTES]
    for operation in DECLARED:
        assert operation.route or operation.tool, operation.name
        assert (operation in routed) == bool(operation.route), operation.name
        assert (operation in TOOLS.values()) == bool(operation.tool), operation.name


def test_no_two_routes_share_a_method_and_a_path():
    assert len({(route.method, route.path) for route in ROUTES}) == len(ROUTES)


def test_no_two_arguments_of_an_operation_are_read_from_one_name():
    for operation in DECLARED:
        read = [argument for argument in operation.arguments if argument.reading != "skip"]
        names = [name for argument in read for name in (argument.name, *argument.aliases)]
        assert len(names) == len(set(names)), operation.name
