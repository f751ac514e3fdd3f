import pytest

from tests.server.hosting import shared


@pytest.fixture
def tenant():
    """A new one, on the session's server, which must log no trouble during the test."""
    logged = shared().log
    yield shared().tenant()
    assert shared().log == logged
