"""A real PgBouncer. `python -m tests.server.pgbouncer` finds or installs it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg

from tests.server import apt

# Read now, since each test runs in a cleared environment.
_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin"])
MISSING = "The server is tested behind a real pooler. Install PgBouncer, and put it on PATH."

_SETTINGS = """
[databases]
* = host={cluster}
[pgbouncer]
unix_socket_dir = {folder}
auth_type = trust
auth_file = {folder}/users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""
"""Few connections, taken in turn, so that a client's transactions keep moving between them."""


def find():
    return shutil.which("pgbouncer", path=_PATH)


def install():
    if not find():
        apt.install("pgbouncer")
    if not find():
        sys.exit(MISSING)


class PgBouncer:
    """A pooler in transaction mode for one user of a cluster, on a socket of its own."""

    def __init__(self, cluster, database, user):
        assert find(), MISSING
        self.folder = Path(tempfile.mkdtemp(prefix="byheart-pooler-"))
        self.url = f"postgresql://{user}@/{database}?host={self.folder}&port=6432"
        (self.folder / "users").write_text(f'"{user}" ""\n')
        settings = self.folder / "pgbouncer.ini"
        settings.write_text(_SETTINGS.format(cluster=cluster.folder, folder=self.folder))
        prefix, account = cluster.not_root(self.folder)
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen([*prefix, find(), settings], stderr=log, **account)
        deadline = time.monotonic() + 60
        while not self._answers():
            is_starting = self.process.poll() is None and time.monotonic() < deadline
            assert is_starting, (self.folder / "log").read_text()
            time.sleep(0.05)

    def _answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True

    def close(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


if __name__ == "__main__":
    install()
