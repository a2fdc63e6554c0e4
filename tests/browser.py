"""Chromium, driven by Playwright. A test module imports the two fixtures by name."""

import pytest

from benchmarks.chromium import find_chromium, open_chromium

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}


@pytest.fixture(scope="module")
def browser():
    """One per module: Playwright's event loop must end before other tests start theirs."""
    if not find_chromium():
        pytest.skip("browser tests need `chromium` on PATH")
    pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    with open_chromium() as chromium:
        yield chromium


@pytest.fixture
def open_page(browser):
    """`open_page(url, screen, theme)` gives a page in a fresh profile."""
    contexts = []

    def opened(url, screen="desktop", theme="light", **options):
        contexts.append(
            browser.new_context(viewport=SCREENS[screen], color_scheme=theme, **options)
        )
        contexts[-1].set_default_timeout(120_000)  # a busy machine is slow, not wrong
        page = contexts[-1].new_page()
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
