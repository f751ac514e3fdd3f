"""Install the pinned agent clients into `.tools/`: `python -m tests.tools`."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"


def install_clients():
    pins, folder = ROOT / "tests/rig/package.json", TOOLS / "clients"
    done = folder / "installed.json"
    if done.exists() and done.read_bytes() == pins.read_bytes():
        return
    npm = shutil.which("npm")
    if npm is None:
        sys.exit("The tests drive real agent clients. Install Node.js 20 or later, with npm.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(pins, folder / "package.json")
    subprocess.run([npm, "install", "--no-audit", "--no-fund", "--silent"], cwd=folder, check=True)
    shutil.copy(pins, done)


if __name__ == "__main__":
    install_clients()
