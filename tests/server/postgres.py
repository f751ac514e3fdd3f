"""A real PostgreSQL with pgvector. `python -m tests.server.postgres` finds or installs it."""

import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import cache
from glob import glob
from itertools import count
from pathlib import Path

import psycopg

from tests.tools import TOOLS, install_from_conda_forge

FOLDER = TOOLS / "postgres"
MISSING = (
    "The tests need PostgreSQL 14 or later with pgvector 0.7 or later. Install micromamba "
    "(https://mamba.readthedocs.io) and run `python -m tests.server.postgres`, which fetches both."
)

_ON_PATH = shutil.which("pg_config")
_USUAL = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql@*/bin")


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _is_usable(bin):
    if not all((bin / name).exists() for name in ("postgres", "initdb", "pg_config")):
        return False
    control = Path(_output(bin / "pg_config", "--sharedir"), "extension/vector.control")
    vector = control.exists() and re.search(r"default_version = '(\d+)\.(\d+)", control.read_text())
    major = re.search(r"\d+", _output(bin / "postgres", "--version"))
    return (
        bool(vector and major)
        and int(major[0]) >= 14
        and (int(vector[1]), int(vector[2])) >= (0, 7)
    )


def find():
    """Return the folder of a usable PostgreSQL's programs, or None."""
    elsewhere = [folder for pattern in _USUAL for folder in sorted(glob(pattern), reverse=True)]
    on_path = [_output(_ON_PATH, "--bindir")] if _ON_PATH else []
    return next(filter(_is_usable, map(Path, [FOLDER / "bin", *on_path, *elsewhere])), None)


def install():
    if find():
        return
    install_from_conda_forge(FOLDER, "postgresql", "pgvector>=0.7")
    if not find():
        sys.exit(MISSING)


@cache
def programs():
    found = find()
    assert found, MISSING
    return found


class Cluster:
    """A new cluster in a scratch folder, which only its own socket reaches."""

    def __init__(self, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="byheart-pg-"))
        self._prefix, self._user = self.not_root(self.folder)
        self._settings = {"listen_addresses": "", "unix_socket_directories": self.folder}
        self._settings |= {} if durable else {"fsync": "off"}
        self._numbers = count(1)
        initdb = self._run(
            "initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        assert initdb.wait() == 0, self.log
        self.start()

    @staticmethod
    def not_root(folder):
        """Return a command prefix and Popen options that avoid root, which PostgreSQL refuses."""
        if os.geteuid():
            return [], {}
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        try:
            subprocess.run([programs() / "postgres", "-V"], capture_output=True, cwd="/", **user)
        except PermissionError:  # It is in a folder that only root may enter.
            return ["unshare", "--user", f"--map-user={nobody.pw_uid}"], {}
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        return [], user

    def _run(self, program, *arguments):
        command = [*self._prefix, programs() / program, "-D", self.folder / "data", *arguments]
        with (self.folder / "log").open("ab") as log:
            options = {"cwd": self.folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
            return subprocess.Popen(command, stdout=log, stderr=log, **options, **self._user)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def start(self):
        self.process = self._run("postgres", *(f"--{k}={v}" for k, v in self._settings.items()))
        deadline = time.monotonic() + 120
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                assert self.process.poll() is None and time.monotonic() < deadline, self.log
                time.sleep(0.05)

    def crash(self):
        """Stop with no checkpoint, so that the next start recovers from the write-ahead log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def close(self):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def sql(self, query, values=None, url=None):
        """Run a query as the superuser, unless the URL names another user."""
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(query, values)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)


if __name__ == "__main__":
    install()
