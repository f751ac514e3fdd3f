"""Find Chromium, or install it where that can be done: `python -m tests.server.ui.browser`."""

import os
import shutil
import subprocess
import sys

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_APPLICATIONS = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Read now, since each test runs in a cleared environment.
_PATH = os.environ.get("PATH", os.defpath)
MISSING = "The review pages are tested in a real browser. Install Chromium, and put it on PATH."


def find():
    found = (shutil.which(name, path=_PATH) for name in (*_NAMES, *_APPLICATIONS))
    return next(filter(None, found), None)


def launch(playwright):
    assert find(), MISSING
    return playwright.chromium.launch(executable_path=find(), args=["--disable-gpu"])


def install():
    if not find() and shutil.which("apt-get") and os.geteuid() == 0:
        quietly = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}}
        subprocess.run(["apt-get", "update", "-qq"], **quietly)
        wanted = ["apt-get", "install", "-qq", "--no-install-recommends", "chromium"]
        subprocess.run(wanted, stdout=subprocess.DEVNULL, **quietly)
    if not find():
        sys.exit(MISSING)


if __name__ == "__main__":
    install()
