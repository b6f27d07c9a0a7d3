"""Evaluates Jsonnet with the shipped configs on its import path, and sees which fields it reads."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _jsonnet

from span_ner.common.files import shipped_folder
from span_ner.errors import UserError
from span_ner.formats.files.text import read_text


@dataclass
class Evaluator:
    """`path` is the config that errors name, and `variables` are what `std.extVar` gives."""

    path: Path
    variables: dict[str, str]

    def evaluate(self, source: str, **callbacks: Any) -> Any:
        callbacks.setdefault("import_callback", _import)
        try:
            text = _jsonnet.evaluate_snippet(
                "<command line>", source, ext_vars=self.variables, **callbacks
            )
        except RuntimeError as error:
            lines = [" ".join(line.split()) for line in str(error).strip().splitlines()[:2]]
            raise UserError(f"{self.path} cannot be evaluated: {', at '.join(lines)}") from None
        return json.loads(text)

    def trace(self, source: str, fields: Iterable[str], result: str) -> tuple[Any, set[str]]:
        """Evaluates `result`, in which the object `source` is both `plain` and `traced`.

        Also gives the `fields` that were read from `traced`. Jsonnet is lazy, so those are the
        ones that the result depends on.
        """
        read: set[str] = set()
        spies = ", ".join(
            f"{name}: if std.native('read')({name}) == null then super[{name}]"
            for name in map(json.dumps, fields)
        )
        whole = f"local plain = {source}, traced = plain + {{{spies}}}; {result}"
        return self.evaluate(whole, native_callbacks={"read": (("name",), read.add)}), read

    def own_fields(self, file: Path) -> set[str]:
        """The fields that a file sets itself, and not by importing a shipped one."""
        try:
            source = f"std.objectFieldsAll({import_of(file)})"
            return set(self.evaluate(source, import_callback=_import_only(file)))
        except UserError:  # it calls or indexes what it imports
            return set()


def import_of(file: Path) -> str:
    return f"(import {json.dumps(str(file.resolve()))})"


def import_path() -> list[Path]:
    """Where an import is looked for, in order, if it is not beside the importing file."""
    shipped = shipped_folder("training_config")
    return [shipped, shipped / "templates", shipped / "cpu", shipped.parent]


def _import(folder: str, name: str) -> tuple[str, bytes]:
    for base in (Path(folder), *import_path()):
        if (base / name).is_file():
            return os.path.abspath(base / name), read_text(base / name).encode()
    raise RuntimeError(f"it is neither in {folder or '.'} nor among the shipped configs")


def _import_only(file: Path) -> Callable[[str, str], tuple[str, bytes]]:
    """An importer for which every other shipped file, or copy of one, is an empty object."""
    shipped = {path.name for path in shipped_folder("training_config").rglob("*sonnet")}

    def importer(folder: str, name: str) -> tuple[str, bytes]:
        found, content = _import(folder, name)
        is_left_out = Path(found).name in shipped and Path(found) != file.resolve()
        return found, b"{}" if is_left_out else content

    return importer
