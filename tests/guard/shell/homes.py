"""Read shell lines for a user whose home is not this machine's."""

from byheart.guard.shell.reading import read_line
from byheart.machine.disk import Disk


class DiskWithHome(Disk):
    """The real disk, for a user whose home is the given folder."""

    def __init__(self, home="/home/me"):
        self._home = str(home)

    def home(self):
        return self._home


def read(line, table):
    """Return the steps of a line that is run in `/shop`."""
    return read_line(line, "/shop", table, DiskWithHome())
