"""The programs that sign commits. `python -m tests.jobs.sync.signers` finds or installs them."""

import shutil
import sys

from tests.server import apt

PACKAGES = {"gpg": "gpg", "gpg-agent": "gpg-agent", "ssh-keygen": "openssh-client"}
"""Each program, with its Debian package."""
MISSING = "Signing is tested with a real GnuPG and `ssh-keygen`. Install GnuPG and OpenSSH."


def _missing_packages():
    return [package for program, package in PACKAGES.items() if not shutil.which(program)]


def install():
    if packages := _missing_packages():
        apt.install(*packages)
    if _missing_packages():
        sys.exit(MISSING)


if __name__ == "__main__":
    install()
