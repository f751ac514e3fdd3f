"""The real pre-commit program installs this checkout from a git URL, and runs it."""

import os
import shutil
import subprocess
import sys
import sysconfig

from tests.tools import ROOT
from tests.world import git

CONFIG = """\
repos:
  - repo: {url}
    rev: {rev}
    hooks:
      - id: byheart-check
      - id: byheart-commit-msg
"""


def published(world):
    source = world.clone("published")
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    git(source, "add", ".")
    git(source, "commit", "-qm", "A release")
    return CONFIG.format(url=source.as_uri(), rev=git(source, "rev-parse", "HEAD").strip())


def test_pre_commit_stops_a_commit_that_breaks_a_rule(repo):
    def run(*command, **more):
        # pip finds the dependencies already there, and so builds and installs byheart alone.
        environment = os.environ | {"PYTHONPATH": sysconfig.get_path("purelib")} | more
        return subprocess.run(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )

    repo.rule("keep", "The licence stays.", keep_path=["LICENSE"])
    repo.rule("no-wip", "Say what changed.", text_of=["commit"], forbid_text=["WIP"])
    repo.commit({".pre-commit-config.yaml": published(repo.world), "LICENSE": "MIT"})
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.com")
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # To pip, 0 turns isolation off.
    pre_commit = (sys.executable, "-m", "pre_commit")
    stages = ("--hook-type=pre-commit", "--hook-type=commit-msg")
    installed = run(*pre_commit, "install", "--install-hooks", *stages, **offline)
    assert installed.returncode == 0, installed.stdout
    head = repo.git("rev-parse", "HEAD")

    repo.put({"app.py": "start()\nprint(1)\n"})
    stopped = run("git", "commit", "-am", "Print")
    assert "app.py:2: error [no-print] Log, do not print." in stopped.stdout

    repo.put({"app.py": "start()\n"})
    repo.git("rm", "-q", "LICENSE")
    stopped = run("git", "commit", "-m", "Only delete")
    assert "LICENSE: error [keep] The licence stays." in stopped.stdout
    assert repo.git("rev-parse", "HEAD") == head

    repo.git("commit", "--no-verify", "-qm", "Slip past")
    ranged = run(*pre_commit, "run", "--from-ref", head, "--to-ref", "HEAD")
    assert ranged.returncode == 1 and "[keep]" in ranged.stdout

    repo.stage({"app.py": "start()\nlog(1)\n"})
    assert "error [no-wip]" in run("git", "commit", "-m", "WIP").stdout
    allowed = run("git", "commit", "-m", "Log")
    assert allowed.returncode == 0 and "Passed" in allowed.stdout

    repo.stage({"old.py": "print(0)"})
    repo.git("commit", "--no-verify", "-qm", "Slip past")
    assert "old.py:1: error [no-print]" in run(*pre_commit, "run", "--all-files").stdout
    assert run("git", "commit", "--amend", "-m", "Reworded").returncode == 0
    assert not repo.world.brain.exists()


def test_with_nothing_staged_pre_commit_means_the_tree_unless_git_is_committing(repo, monkeypatch):
    repo.commit({"old.py": "print(0)"})
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert repo.found() == [("no-print", "old.py", 1)]
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert repo.passes()
