import pytest
from playwright.sync_api import sync_playwright

from tests.server.ui import browser
from tests.server.ui.client import Client
from tests.server.ui.serving import served


@pytest.fixture
def local(world):
    with served() as pages:
        yield pages


@pytest.fixture
def client(local):
    signed_in = Client(local.port)
    assert signed_in.get(f"/?{local.address.partition('?')[2]}").status == 200
    return signed_in


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """Playwright keeps an event loop running, so it must not outlast the module that uses it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("browser")))
        playwright = sync_playwright().start()
        launched = browser.launch(playwright)
    yield launched
    launched.close()
    playwright.stop()
