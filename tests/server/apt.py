"""Install Debian packages that the tests need, where this user can."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock


def install(*packages):
    """Install them if this is root on a machine with apt. Callers check that they arrived."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    # The installers run side by side, and a second apt would fail rather than wait.
    with FileLock(Path(tempfile.gettempdir(), "byheart-apt.lock")):
        subprocess.run(["apt-get", "update", "-qq"], env=environment)
        command = ["apt-get", "install", "-qq", "--no-install-recommends", *packages]
        subprocess.run(command, stdout=subprocess.DEVNULL, env=environment)
