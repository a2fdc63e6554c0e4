"""Chromium through Playwright, for the picture of the report and for the browser tests."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Without these, Chromium calls Google's hosts whenever it starts.
_STAY_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def find_chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def open_chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        chromium = driver.chromium.launch(
            executable_path=find_chromium(), args=[*_STAY_OFFLINE, "--disable-gpu"]
        )
        yield chromium
        chromium.close()


def first_screen(page: Path) -> bytes:
    """Return a PNG of a page as a laptop shows it."""
    with open_chromium() as chromium:
        tab = chromium.new_page(viewport={"width": 1280, "height": 800})
        tab.goto(page.absolute().as_uri())
        return tab.screenshot()
