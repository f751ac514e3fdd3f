from byheart.machine.disk import Disk


class DiskWithHome(Disk):
    """The real disk, for a user whose home is the given folder."""

    def __init__(self, home="/home/me"):
        self._home = str(home)

    def home(self):
        return self._home
