import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.ui import browser
from tests.server.ui.client import Client
from tests.server.ui.serving import served

_LOOPBACK = "http://127.0.0.1:"
_REFUSED = re.compile(r"status of 40[019] ")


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


@pytest.fixture
def tab(chromium, local):
    """A signed-in page, which fails its test on any error, alert or outside request."""
    origin, troubles = f"http://127.0.0.1:{local.port}", []
    context = chromium.new_context(base_url=origin)
    context.request.get(local.address)
    page = context.new_page()
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)

    def on_dialog(dialog):
        troubles.extend([dialog.message] * (dialog.type != "beforeunload"))
        dialog.accept()

    def on_console(said):
        if said.type == "error" and not _REFUSED.search(said.text):
            troubles.append(said.text)

    page.on("dialog", on_dialog)
    page.on("console", on_console)
    page.on("pageerror", troubles.append)
    page.on("request", lambda sent: sent.url.startswith(_LOOPBACK) or troubles.append(sent.url))
    yield page
    context.close()
    assert troubles == []
