from tests.browser_fixtures import browser, page

__all__ = ["browser", "page"]
