"""The pages on a real socket, in this process."""

import threading
from contextlib import contextmanager

from byheart.server.ui.local import LocalPages


@contextmanager
def served(brain=None):
    local = LocalPages(brain, 0)
    thread = threading.Thread(target=local.serve)
    thread.start()
    try:
        yield local
    finally:
        local.server.should_exit = local.server.force_exit = True
        thread.join()
