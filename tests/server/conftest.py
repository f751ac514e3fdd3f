import pytest

from tests.server.hosting import shared


@pytest.fixture
def tenant():
    """A new tenant on the shared server, which must log nothing during the test."""
    logged = shared().log
    yield shared().tenant()
    assert shared().log == logged
