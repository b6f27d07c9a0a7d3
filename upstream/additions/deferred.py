"""Access to libraries that are slow to import and seldom needed."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


class DeferredModule:
    """Stands for a module in one importing file, and imports it when an attribute is first read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__") and attribute != "__version__":  # a tool is inspecting us
            raise AttributeError(attribute)
        return getattr(importlib.import_module(self._name), attribute)


def deferred_callable(module: str, name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(importlib.import_module(module), name)(*args, **kwargs)

    return call


def is_spacy_token(value: object) -> bool:
    """There can be none until spaCy has been imported."""
    tokens = sys.modules.get("spacy.tokens")
    return tokens is not None and isinstance(value, tokens.Token)
