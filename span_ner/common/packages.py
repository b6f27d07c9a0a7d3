"""Imports the packages of `--include-package`, without AllenNLP."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable

from span_ner.errors import UserError


def import_packages(names: Iterable[str]) -> None:
    """Import each package with its modules, from the current folder if it is not installed."""
    folder = os.getcwd()
    sys.path.append(folder)
    importlib.invalidate_caches()
    try:
        for name in names:
            try:
                _import_with_modules(name)
            except ModuleNotFoundError as error:
                raise UserError(
                    f"Cannot import the package {name!r}: {error}. "
                    f"Install it, or put it in {folder}."
                ) from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def _import_with_modules(name: str) -> None:
    """As in AllenNLP, all but the tests and the private modules, such as `__main__`."""
    package = importlib.import_module(name)
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not module.name.startswith(("_", "test")):
            _import_with_modules(f"{name}.{module.name}")
