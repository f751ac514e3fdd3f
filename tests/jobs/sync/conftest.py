import os
from unittest import mock

import pytest

from tests.jobs.sync.machines import Machine, bare, copy_of


@pytest.fixture(autouse=True)
def no_flushing(monkeypatch):
    """A killed process loses nothing that it wrote, so waiting for the disk proves nothing."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def remote(tmp_path):
    return bare(tmp_path / "remote.git")


@pytest.fixture
def laptop(tmp_path, remote):
    return Machine(tmp_path / "laptop", remote)


@pytest.fixture
def desk(tmp_path, remote):
    return Machine(tmp_path / "desk", remote)


@pytest.fixture(scope="session")
def first_pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    with mock.patch.dict(os.environ, {"PATH": os.environ["PATH"], "HOME": str(folder)}, clear=True):
        remote = bare(folder / "remote.git")
        laptop, desk = (Machine(folder / name, remote) for name in ("laptop", "desk"))
        laptop.note("use-pnpm", "Use pnpm, not npm.", "--rule", "--forbid-command", "npm install")
        laptop.note("deploys", "Deploys go out on Tuesdays.")
        laptop.join()
        desk.join()
        laptop.sync()
    return laptop, desk


@pytest.fixture
def pair(first_pair, tmp_path):
    """Two machines that share a rule and a lesson."""
    return copy_of(first_pair, tmp_path / "pair")
