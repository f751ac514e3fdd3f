import marshal

import pytest

from byheart.guard.shell.table import load_table


@pytest.fixture(scope="session")
def table():
    """The built-in table, after the trip through the snapshot that it makes in use."""
    return marshal.loads(marshal.dumps(load_table({})))
