"""byheart on the newest Python. `python -m tests.newest_python` installs both into `.tools/`."""

import shutil
import subprocess
import sys
import zlib

from tests.tools import ROOT, TOOLS

VERSION = "3.15"
FOLDER = TOOLS / f"python-{VERSION}"
PYTHON = FOLDER / "bin/python"
MISSING = (
    f"The tests need Python {VERSION}. Install micromamba (https://mamba.readthedocs.io) and run "
    "`python -m tests.newest_python`, which fetches it."
)


def _make_environment():
    if on_path := shutil.which(f"python{VERSION}"):
        subprocess.run([on_path, "-m", "venv", "--clear", FOLDER])
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda and not PYTHON.exists():
        shutil.rmtree(FOLDER, ignore_errors=True)
        where = ["--prefix", FOLDER, "--override-channels", "--channel", "conda-forge"]
        subprocess.run([conda, "create", "--yes", "--quiet", *where, f"python={VERSION}", "pip"])
    if not PYTHON.exists():
        sys.exit(MISSING)


def install():
    stamp = FOLDER / "installed"
    wanted = f"{ROOT} {zlib.crc32((ROOT / 'pyproject.toml').read_bytes())}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing byheart for Python {VERSION} into {FOLDER}.", file=sys.stderr)
    if not PYTHON.exists():
        _make_environment()
    # Unpinned and from wheels alone, as on the machine of a user who has no compiler.
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary", ":all:"]
    test_tools = ["pytest", "pytest-xdist", "hypothesis", "platformdirs"]
    subprocess.run([*pip, "--editable", ROOT, *test_tools], check=True)
    stamp.write_text(wanted)


if __name__ == "__main__":
    install()
    if "--path" in sys.argv:
        print(PYTHON)
