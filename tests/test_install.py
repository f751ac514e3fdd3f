"""Installed outside the checkout, as a user would, the package is whole and the demo runs."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.conftest import OUTER_ENVIRONMENT
from tests.tools import ROOT
from tests.world import contents, git


def run(*command, cwd, env=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_runs_the_demo(tmp_path, scratch_home, source):
    checkout, environment = tmp_path / "checkout", tmp_path / "environment"
    shutil.copytree(ROOT / "src", checkout / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, checkout)
    git(checkout, "init", "-q")
    git(checkout, "add", ".")
    git(checkout, "commit", "-qm", "Start")
    pip, wanted = (sys.executable, "-m", "pip", "--quiet"), f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", checkout, cwd=tmp_path, env=OUTER_ENVIRONMENT)
        (wanted,) = tmp_path.glob("*.whl")

    venv.create(environment, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    scripts, packages = Path(paths["scripts"]), Path(paths["purelib"])
    install = ("--python", environment, "install", "--no-deps", "--no-compile", wanted)
    run(*pip, *install, cwd=tmp_path, env=OUTER_ENVIRONMENT)
    assert contents(packages / "byheart") == contents(checkout / "src/byheart")
    assert {
        "py.typed",
        "guard/shell/tools.toml",
        "clients/opencode/plugin.js",
        "clients/pi/extension.js",
    } <= set(contents(packages / "byheart"))
    shutil.rmtree(checkout / "src")

    # The dependencies are borrowed. A path in a .pth file does not bring in the checkout's own.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = run(scripts / "python", "-c", "import byheart; print(byheart.__file__)", cwd=tmp_path)
    assert Path(where.strip()).is_relative_to(packages)
    steps = json.loads(run(scripts / "byheart", "demo", "--json", cwd=tmp_path))["steps"]
    said = {step["input"]: step["output"] for step in steps}
    assert "Use pnpm, not npm" in said["agent> cd web && npm i"]
    assert list(scratch_home.iterdir()) == []


def test_the_lowest_declared_versions_can_be_installed_together(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["server"]
    )
    lowest = [
        f"{requirement.name}=={bound.version}"
        for requirement in declared
        for bound in requirement.specifier
        if bound.operator == ">=" and (not requirement.marker or requirement.marker.evaluate())
    ]
    oldest_python = project["requires-python"].removeprefix(">=")
    options = ["--dry-run", "--ignore-installed", "--only-binary=:all:", "--target", tmp_path]
    pip = (sys.executable, "-m", "pip", "install", "--python-version", oldest_python)
    run(*pip, *options, *lowest, cwd=tmp_path, env=OUTER_ENVIRONMENT)
