"""Find Chromium, or install it where that can be done: `python -m tests.server.ui.browser`."""

import os
import shutil
import sys

from tests.server import apt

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


def press(tab, *keys):
    """The last key leads to another page."""
    with tab.expect_navigation():
        for key in keys:
            tab.keyboard.press(key)


def click(tab, name, within=None):
    """Press a button that leads to another page."""
    with tab.expect_navigation():
        (within or tab).get_by_role("button", name=name).click()


def sign_in(tab, tenant, holder):
    """Open a team server's pages with a token. They are then at `tenant.url`, under `/ui`."""
    tab.goto(tenant.url)
    tab.get_by_label("Token").fill(holder.token)
    press(tab, "Enter")


def install():
    if not find():
        apt.install("chromium")
    if not find():
        sys.exit(MISSING)


if __name__ == "__main__":
    install()
