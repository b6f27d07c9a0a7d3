"""Pages in a real Chromium. Import `browser` and `page` into a test file, or into a conftest."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    """Closed after each file, because Playwright holds the thread's event loop while it runs."""
    executable = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if executable is None:
        stop = pytest.fail if os.environ.get("SPAN_NER_REQUIRE_CHROMIUM") else pytest.skip
        stop("There is no Chromium on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """A blank page. Its test fails on a script error, a blocked resource or a dialog."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not problems
