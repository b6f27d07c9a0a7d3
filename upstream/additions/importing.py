"""Imports what the user has named, and nothing else that lies in the working folder."""

import importlib
import importlib.machinery
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Container
from types import ModuleType


def import_named(name: str) -> ModuleType:
    """The working folder joins the path only if the module is nowhere else, and at its end."""
    top = name.partition(".")[0]
    if top and top not in sys.modules:
        importlib.invalidate_caches()
        is_installed = importlib.util.find_spec(top) is not None
        if not is_installed and importlib.machinery.PathFinder.find_spec(top, [os.getcwd()]):
            sys.path.append(os.getcwd())
    return importlib.import_module(name)


def import_with_submodules(name: str, exclude: Container[str]) -> None:
    """All but the private modules and the tests."""
    if name not in exclude:
        # Not walk_packages, which imports each subpackage by its bare name, such as `training`.
        for module in pkgutil.iter_modules(getattr(import_named(name), "__path__", [])):
            if not module.name.startswith(("_", "test")):
                import_with_submodules(f"{name}.{module.name}", exclude)
