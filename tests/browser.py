"""Fixtures for tests in a real browser: the system's Chromium, driven by Playwright."""

import shutil
from urllib.parse import urlsplit

import pytest

SCREENS = {
    "laptop": {"viewport": {"width": 1366, "height": 650}},
    "phone": {"viewport": {"width": 360, "height": 600}, "has_touch": True, "is_mobile": True},
}
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-proxy-server"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    """For one file, since Playwright holds an event loop for as long as it runs."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens a page on one of SCREENS. A script's error, or a request to the web, fails the test."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    def open_page(screen="laptop"):
        contexts.append(context := browser.new_context(**SCREENS[screen]))
        context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
