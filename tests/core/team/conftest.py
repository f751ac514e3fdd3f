"""A machine that is logged in to a tenant of a real server, through a relay that can be broken."""

import time

import pytest

import byheart
from byheart.core.caller import LocalCaller
from byheart.core.team.connection import Server
from tests.core.team.relay import Relay
from tests.server.hosting import shared


class Team:
    def __init__(self, world, tenant, relay):
        self.world, self.relay = world, relay
        self.url, self.token = relay.url, tenant.admin.token
        world.json("login", self.url, "--token", self.token)
        self.membership = LocalCaller().team()
        self.replica = world.home / self.membership.replica
        theirs = tenant.client("admin", name="mate").token
        self.server = Server(tenant.url, theirs, seconds=60)
        self.mate = byheart.open(tenant.url, token=theirs)
        """A teammate, whose network always works."""

    def forbid(self, command, text=None):
        flags = ["--id", f"no-{command}"] * (text is None) + ["--forbid-command", command]
        return self.world.json("remember", text or f"No {command}.", "--rule", "--team", *flags)[
            "id"
        ]

    def log(self):
        """The verb and id of each of the server's operations, oldest first."""
        return [(op["verb"], op["id"]) for op in reversed(self.server.pages("log", "operations"))]


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy test machine must not pass for a server that hangs."""
    for name in ("READ_SECONDS", "WRITE_SECONDS"):
        monkeypatch.setattr(f"byheart.core.team.exchange.{name}", 60)


@pytest.fixture
def new_tenant():
    logged = shared().log
    yield shared().tenant
    assert shared().log == logged


@pytest.fixture
def tenant(new_tenant):
    return new_tenant()


@pytest.fixture
def relay(tenant):
    made = Relay(tenant.url)
    yield made
    made.close()


@pytest.fixture
def team(world, tenant, relay):
    return Team(world, tenant, relay)


@pytest.fixture
def later(monkeypatch):
    """Puts this process's clock forward by some seconds."""
    clock = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: clock() + seconds)
