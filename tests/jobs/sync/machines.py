"""Several scratch machines, and a bare repository between them."""

import copy
import io
import os
import shutil
import signal
import sys
import zipfile
from contextlib import contextmanager
from unittest import mock

from tests.stores import faults
from tests.world import World, contents, git


class Machine(World):
    """A world whose home is the process's only while one of its doors is in use."""

    def __init__(self, home, remote):
        home.mkdir()
        self.remote = remote
        with self.in_use(home):
            super().__init__(home)

    @contextmanager
    def in_use(self, home=None):
        with mock.patch.dict(os.environ, HOME=str(home or self.home)):
            yield

    def run(self, *arguments, cwd=None):
        with self.in_use(), mock.patch("sys.stdin", io.StringIO()):
            return super().run(*arguments, cwd=cwd)

    def hook(self, *arguments, **more):
        with self.in_use():
            return super().hook(*arguments, **more)

    def tool(self, *arguments, **more):
        with self.in_use():
            return super().tool(*arguments, **more)

    def join(self):
        return self.json("sync", self.remote)

    def sync(self):
        return self.json("sync")

    def sync_killed_at(self, step):
        """Die in place of the nth git command or change to a file. False if there are fewer."""
        steps = iter(range(step - 1, -1, -1))

        def audit(event, arguments):
            if event in ("subprocess.Popen", "os.rename", "os.remove") and not next(steps):
                os.kill(os.getpid(), signal.SIGKILL)

        answer = faults.forked(self, ["sync"], lambda: sys.addaudithook(audit))
        assert answer is None or answer[0] == 0, answer
        return answer is None

    def note(self, id, text, *flags):
        return self.json("remember", text, "--id", id, *flags)

    def text(self, path):
        return (self.brain / path).read_text()

    def files(self):
        return contents(self.brain, without=(".git/", ".ledger/local/"))


def holding(home, secret):
    """The files of a whole home, outside .git, that have it in their name or contents."""
    found = []
    for path, data in contents(home, without=()).items():
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                data += b"".join(map(archive.read, archive.namelist()))
        if "/.git/" not in path and secret.lower().encode() in (path.encode() + data).lower():
            found.append(path)
    return found


def bare(folder, branch="main"):
    folder.mkdir()
    git(folder, "init", "-q", "--bare", "--template=", "-b", branch)
    return folder


def copy_of(machines, folder):
    """The same machines and remote in another folder, which is quicker than joining again."""
    remote = shutil.copytree(machines[0].remote, folder / "remote.git")
    copies = list(map(copy.copy, machines))
    for machine in copies:
        slow = shutil.ignore_patterns("hooks", ".cache", ".local")
        home = shutil.copytree(machine.home, folder / machine.home.name, ignore=slow)
        config = home / "byheart/.git/config"
        config.write_text(config.read_text().replace(str(machine.remote), str(remote)))
        machine.home, machine.remote = home, remote
        machine.brain, machine.project = home / "byheart", home / "shop"
    return copies


def history(repository):
    """Everything that any commit has ever said."""
    return git(repository, "log", "--all", "-p", "-m", "--text")


def meet(*machines):
    """Sync until all have heard from all, and check that they agree."""
    for machine in (*machines, *machines[:-1]):
        machine.sync()
    first = machines[0].files()
    for machine in machines:
        assert machine.files() == first
        assert git(machine.brain, "status", "--porcelain") == ""


@contextmanager
def unplugged(remote):
    remote.rename(away := remote.with_name("away"))
    try:
        yield
    finally:
        away.rename(remote)
