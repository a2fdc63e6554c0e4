"""Chromium, driven by Playwright. A test module imports the two fixtures by name."""

import shutil

import pytest

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}
# Without these, Chromium calls Google's hosts whenever it starts.
_STAY_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="module")
def browser():
    """One per module: Playwright's event loop must end before other tests start theirs."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("browser tests need `chromium` on PATH")
    playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(
            executable_path=program, args=[*_STAY_OFFLINE, "--disable-gpu"]
        )
        yield chromium
        chromium.close()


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
