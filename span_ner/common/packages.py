"""Imports the packages of `--include-package`, without AllenNLP."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from importlib.util import find_spec

from span_ner.errors import UserError


def import_packages(names: Iterable[str]) -> None:
    """Import each package with its modules, from the current folder if it is not installed."""
    importlib.invalidate_caches()
    for name in names:
        try:
            _reach(name.partition(".")[0])
            _import_with_modules(name)
        except ModuleNotFoundError as error:
            raise UserError(
                f"Cannot import the package {name!r}: {error}. "
                f"Install it, or put it in {os.getcwd()}."
            ) from error


def _reach(package: str) -> None:
    """The working folder joins the path only if the package is nowhere else, and at its end."""
    is_installed = package in sys.modules or find_spec(package)
    if not is_installed and PathFinder.find_spec(package, [os.getcwd()]):
        sys.path.append(os.getcwd())


def _import_with_modules(name: str) -> None:
    """As in AllenNLP, all but the tests and the private modules, such as `__main__`."""
    package = importlib.import_module(name)
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not module.name.startswith(("_", "test")):
            _import_with_modules(f"{name}.{module.name}")
