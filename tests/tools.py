"""Install Node.js and the pinned agent clients into `.tools/`: `python -m tests.tools`."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"

OLDEST_NODE = (22, 19)
NO_NODE = (
    "The tests drive real agent clients, which need Node.js 22.19 or later, with npm. Install "
    "that, or micromamba (https://mamba.readthedocs.io), with which `scripts/test` fetches it."
)

_NODE_ON_PATH = shutil.which("node")


def install_from_conda_forge(folder, *packages):
    """Install programs into `folder`. Does nothing on a machine with no conda of any kind."""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda:
        print(f"Installing {packages[0]} into {folder}. This happens once.", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        where = ["--prefix", folder, "--override-channels", "--channel", "conda-forge"]
        subprocess.run([conda, "create", "--yes", "--quiet", *where, *packages])


def _find_node():
    for node in (TOOLS / "node/bin/node", _NODE_ON_PATH):
        if node and Path(node).exists():
            version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
            if tuple(map(int, re.findall(r"\d+", version)[:2])) >= OLDEST_NODE:
                return Path(node).parent
    return None


@cache
def node_folder():
    """Return the folder of a Node.js that is new enough for every client."""
    folder = _find_node()
    assert folder, NO_NODE
    return folder


def install_node():
    if not _find_node():
        install_from_conda_forge(TOOLS / "node", "nodejs=22")
    if not _find_node():
        sys.exit(NO_NODE)


def install_clients():
    pins, folder = ROOT / "tests/rig/package.json", TOOLS / "clients"
    done = folder / "installed.json"
    if done.exists() and done.read_bytes() == pins.read_bytes():
        return
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(pins, folder / "package.json")
    path = os.pathsep.join([str(node_folder()), os.environ["PATH"]])
    subprocess.run(
        ["npm", "install", "--no-audit", "--no-fund", "--silent"],
        cwd=folder,
        env={**os.environ, "PATH": path},
        check=True,
    )
    shutil.copy(pins, done)


if __name__ == "__main__":
    install_node()
    install_clients()
