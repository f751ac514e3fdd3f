"""Real `byheart serve` processes, and tenants on them.

`shared()` is one server on one cluster for the whole test session. Tests stay apart by each
taking a tenant of its own: `shared().tenant()`.
"""

import atexit
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import numpy as np

from byheart.stores.postgres import moving, tenants
from byheart.stores.postgres.database import Database
from tests.search.models import FOLDER as MODELS
from tests.server.postgres import Cluster

ONES = SimpleNamespace(
    name="ones",
    floor=0.5,
    embed_query=lambda text: np.ones(4),
    embed_passages=lambda texts: np.ones((len(texts), 4)),
)
"""Stands in for the embedding model where only the rows and locks matter."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def code(self):
        """The error's code, or None."""
        return self.json["error"]["code"] if self.status >= 400 else None

    @property
    def ok(self):
        assert self.status == 200, self
        return self.json


@dataclass(frozen=True)
class Client:
    """Plain HTTP, which shares no code with byheart's own client."""

    url: str
    token: str | None = None

    def call(self, method, path, body=None, headers=None):
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if isinstance(body, dict):
            body, sent["Content-Type"] = json.dumps(body).encode(), "application/json"
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        try:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            named = {name.lower(): value for name, value in response.getheaders()}
            return Answer(response.status, named, response.read())
        finally:
            connection.close()

    def get(self, route, /, **query):
        return self.call("GET", f"/v1/{route}?{urlencode(query, doseq=True)}")

    def post(self, route, /, headers=None, **body):
        return self.call("POST", f"/v1/{route}", body, headers)

    def write(self, route, /, headers=None, **body):
        return self.post(route, headers, **{"reason": "A test."} | body)

    def note(self, text, project="shop", **more):
        place = {"scope": project} | ({} if project == "global" else {"here": project})
        return self.write("remember", text=text, **place | more)

    def rule(self, text, project="shop", **more):
        usual = {"kind": "rule", "standing": True, "falsifier": "The team says otherwise."}
        return self.note(text, project, **usual | more)

    def mcp(self, method, params, path="/mcp", headers=None):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        return self.call("POST", path, message, accept | (headers or {}))

    def tool(self, name, /, path="/mcp", **arguments):
        result = self.mcp("tools/call", {"name": name, "arguments": arguments}, path).ok["result"]
        return json.loads(result["content"][0]["text"])


class Tenant:
    """`reader`, `proposer`, `writer` and `admin` are clients, each with its `.token` and `.url`."""

    def __init__(self, server):
        self.server, self.url = server, server.url
        # Random, since a restored dump has tenants that another run named.
        self.name = tenants.add_tenant(server.database, f"team-{os.urandom(6).hex()}")
        self.number = tenants.number_of(server.database, self.name)
        self.reader, self.proposer, self.writer, self.admin = (
            self.client(role, name=role) for role in ("reader", "proposer", "writer", "admin")
        )

    def client(self, role, *, projects=(), name=None, expires=None):
        with self.server.database.transaction(self.number) as rows:
            return Client(self.url, tenants.add_token(rows, role, name, projects, expires)[0])

    def rows(self, without=("accesses", "uses")):
        """Return its rows of every table, read as the superuser to bypass row-level security."""
        parts = (
            f"SELECT '{table}', ARRAY(SELECT t::text FROM byheart.{table} AS t"
            f" WHERE tenant = {self.number} ORDER BY 1)"
            for table in tables()
            if table not in without
        )
        return dict(cluster().sql(" UNION ALL ".join(parts), url=self.server.database_url))

    def files(self):
        with self.server.database.transaction(self.number) as rows:
            return moving.all_files(rows)

    def revoke(self, client):
        with self.server.database.transaction(self.number) as rows:
            tenants.revoke_token(rows, client.token)


class Server:
    """A `byheart serve` process. With no database it serves its home's brain, to `owner`."""

    def __init__(self, database_url, *options, model=False, env=None, command=("-m", "byheart")):
        self.database_url, self.port = database_url, 0
        self.home = Path(tempfile.mkdtemp(prefix="byheart-server-"))
        self._command = [sys.executable, "-I", *command, "--json", "serve", *map(str, options)]
        self._env = {"HOME": str(self.home), "PATH": os.defpath, "HF_HUB_OFFLINE": "1"}
        self._env |= {"HF_HUB_CACHE": str(MODELS)} if model else {"BYHEART_MODEL": "none"}
        self._env |= {"BYHEART_DATABASE_URL": database_url} if database_url else {}
        self._env |= {"OPENBLAS_NUM_THREADS": "1"} | (env or {})
        self.launch()

    def launch(self):
        """Start the process, on its old port if it has run before. `url` waits for it."""
        vars(self).pop("about", None)
        with (self.home / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, f"--port={self.port}"],
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.home,
                env=self._env,
            )

    @cached_property
    def about(self):
        printed = b""
        while line := self.process.stdout.readline():
            printed += line
            if line == b"}\n":
                break
        about = json.loads(printed or b"{}")
        assert "url" in about, (printed, self.log)
        self.port = urlsplit(about["url"]).port
        return about

    @property
    def url(self):
        return self.about["url"]

    @property
    def owner(self):
        return Client(self.url, self.about["token"])

    @property
    def log(self):
        return (self.home / "log").read_text()

    @cached_property
    def database(self):
        return Database(self.database_url)

    def tenant(self):
        return Tenant(self)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def close(self):
        self.kill()
        if "database" in vars(self):
            self.database.close()
        shutil.rmtree(self.home, ignore_errors=True)


@cache
def cluster():
    started = Cluster()
    atexit.register(started.close)
    return started


@cache
def shared():
    """Return the server that tests share. It has no embedding model and no rate limit."""
    started = Server(cluster().new_database(), "--rate-limit=0")
    atexit.register(started.close)
    return started


@cache
def tables():
    assert shared().database
    query = "SELECT tablename FROM pg_tables WHERE schemaname = 'byheart'"
    found = cluster().sql(query, url=shared().database_url)
    return sorted({name for (name,) in found} - {"migrations"})
