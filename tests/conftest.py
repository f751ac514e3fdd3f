"""Every test runs with a scratch home and an environment of its own."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests import warm
from tests.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # Shrinking a run of real writes takes minutes.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

_PROGRAMS = filter(None, map(shutil.which, ("node", "git", "bash")))
_PATH = os.pathsep.join(dict.fromkeys([*map(os.path.dirname, _PROGRAMS), "/usr/bin", "/bin"]))

OUTER_ENVIRONMENT = dict(os.environ)
"""For the few tests that install packages, which need the machine's registry settings."""


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="start a new Python for each hook call")


def pytest_collection_modifyitems(items):
    """Real clients go first, so that no worker starts a long test while the others are ending."""
    items.sort(key=lambda item: not item.get_closest_marker("client"))


@pytest.fixture(autouse=True)
def cold_start(request, monkeypatch):
    if request.config.getoption("cold") or request.node.get_closest_marker("cold"):
        monkeypatch.setattr(warm, "is_on", False)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home").resolve()
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "OPENBLAS_")):
            monkeypatch.delenv(name)
    for name, value in {"HOME": str(home), "PATH": _PATH, "LANG": "C.UTF-8"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return home


@pytest.fixture
def world(scratch_home, monkeypatch):
    made = World(scratch_home)
    monkeypatch.chdir(made.project)
    return made
