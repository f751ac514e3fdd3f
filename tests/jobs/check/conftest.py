import pytest

from tests.world import git, put


class Repo:
    """The world's project, with a repo brain that nobody has trusted."""

    def __init__(self, world):
        self.world = world
        self.root = world.project

    def git(self, *arguments):
        return git(self.root, *arguments).strip()

    def rule(self, id, text="A rule.", **fields):
        return self.world.rule(id, text, folder=self.root / ".byheart", **fields)

    def put(self, files):
        for path, text in files.items():
            put(self.root / path, text)

    def stage(self, files=None):
        self.put(files or {})
        self.git("add", "-A")

    def commit(self, files=None):
        self.stage(files)
        self.git("commit", "--allow-empty", "-qm", "A change")

    def check(self, *arguments, code, cwd=None):
        return self.world.json("check", *arguments, code=code, cwd=cwd)

    def found(self, *arguments, cwd=None):
        """The id, path and line of each finding, in a run that must fail."""
        findings = self.check(*arguments, code=1, cwd=cwd)["findings"]
        return [(finding["id"], finding["path"], finding["line"]) for finding in findings]

    def passes(self, *arguments):
        answer = self.check(*arguments, code=0)
        return answer["rules"] > 0 and not answer["findings"]


@pytest.fixture
def fresh(world):
    """With no commit yet."""
    return Repo(world)


@pytest.fixture
def repo(fresh):
    fresh.rule("no-print", "Log, do not print.", forbid_text=["print("])
    fresh.commit({"app.py": "start()\n"})
    return fresh
