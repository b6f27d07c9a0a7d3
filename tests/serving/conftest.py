import threading
from contextlib import ExitStack

import pytest

import span_ner
from tests.browser_fixtures import browser, page  # noqa: F401


@pytest.fixture(scope="session")
def tagger(trained):
    return span_ner.load(trained())


@pytest.fixture
def serve(tagger):
    """Starts a real server on loopback, and gives its URL."""
    uvicorn = pytest.importorskip("uvicorn")
    from span_ner.commands.serve import listen
    from span_ner.serving.app import create_app

    with ExitStack() as stack:

        def start(tagger=tagger, **limits):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            config = uvicorn.Config(create_app(tagger, **limits), log_config=None)
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join, 60)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start
