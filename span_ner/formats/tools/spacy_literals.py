"""spaCy's training data as Python: `("Oslo won", {"entities": [(0, 4, "LOC")]})`.

The file is parsed and never run. `spans_field` names one variable of several.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import expect
from span_ner.formats.files.text import read_text
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.characters import (
    Mark,
    checked_mark,
    checked_marks,
    entities_from_marks,
)
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import NO_ENTITIES

_FORM = '("Oslo won", {"entities": [(0, 4, "LOC")]})'
_OPENING = re.compile(r"""(^|\r)[\w \t=\[]*(\(\s*u?["']|\[\s*u?')""", re.MULTILINE)
_OFFSETS = re.compile(
    r"""["']\s*,\s*(\{\s*u?["']entities["']\s*:\s*)?\[\s*[(\[]\s*\d+\s*,\s*\d+\s*,"""
)


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    lists: dict[str, list[ast.expr]] = {}
    for statement in _parse(path, options).body:
        value = statement.value if isinstance(statement, ast.Assign | ast.Expr) else None
        if examples := _examples(value):
            name = ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
            lists.setdefault(name, []).extend(examples)
            continue
        place = f"{path}, line {statement.lineno}"
        notes.skip("examples inside code", place, sum(map(_is_example, ast.walk(statement))))
        notes.ignore("statements of Python, which are not run", place)
    name = options.spans_field or next(iter(lists), "")
    if not lists:
        raise UserError(f"{path} has no list of examples such as {_FORM}.")
    if name not in lists or (len(lists) > 1 and not options.spans_field):
        raise UserError(f"{path} has {quote(list(lists), 200)}. Name one with --spans-field.")
    for node in lists[name]:
        with notes.checking(place := f"{path}, line {node.lineno}"):
            yield _document(node, options, notes, place)


def _parse(path: Path, options: ReadOptions) -> ast.Module:
    source = read_text(path, options.encoding).lstrip(" \t")
    try:
        with warnings.catch_warnings(action="ignore"):  # of a stray backslash in a text
            return ast.parse(source)
    except SyntaxError as error:
        cause = f"not valid Python ({error.msg}). Mend it."
        raise UserError(f"{path}, line {error.lineno or 1}: {cause}") from None
    except (ValueError, RecursionError, MemoryError):
        raise UserError(f"{path} is too deeply nested or is not text. Mend it.") from None


def _is_example(node: ast.AST | None) -> bool:
    match node:
        case ast.Tuple([ast.Constant(str()), marks]) | ast.List([ast.Constant(str()), marks]):
            return isinstance(marks, ast.Dict | ast.List)
    return False


def _examples(node: ast.expr | None) -> list[ast.expr]:
    if node is not None and _is_example(node):
        return [node]
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else []
    return items if any(map(_is_example, items)) else []


def _document(node: ast.expr, options: ReadOptions, notes: Notes, place: str) -> Document:
    try:
        text, given = ast.literal_eval(node)
    except (ValueError, TypeError):
        raise UserError(f"the example is not a literal such as {_FORM}. No code is run.") from None
    text = expect(text, str, "an example's text")
    items = given.get("entities") if isinstance(given, dict) else given
    if items is None:
        return Document(text, unreviewed=NO_ENTITIES)
    items = list(items) if isinstance(items, tuple) else expect(items, list, '"entities"')
    marks = checked_marks(items, _mark, notes, place)
    return Document(text, entities_from_marks(text, marks, options, notes, place))


def _mark(item: Any) -> Mark:
    if not isinstance(item, list | tuple) or len(item) != 3:
        raise UserError(f"an entity is {quote(item)}. It must be (start, end, label).")
    return checked_mark(*item)


def _recognise(sample: Sample) -> bool:
    return bool(_OFFSETS.search(sample.text) and _OPENING.search(sample.text))


register_format(Format("literals", read, recognise=_recognise))
