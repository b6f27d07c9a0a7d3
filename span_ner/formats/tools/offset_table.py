"""A table with an entity a row, whose texts are in other files, as Amazon Comprehend takes it.

`document_field` has a file's name in the folder `texts`, or an id in the table `texts`. With
`line_field`, each line of a file is a text.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import expect_label
from span_ner.formats.files.tables import NamedCells, find_table, read_table
from span_ner.formats.files.text import read_lines, read_text
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.characters import Mark, entities_from_marks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import NO_ANNOTATION, REJECTED
from span_ner.formats.shared.verdicts import rejecting_field

NUMBER = re.compile(r"\s*(\d{1,12})(\.0+)?\s*")
_QUOTED_HEADINGS = ("text", "span", "mention", "extraction", "entity text")
_ID_HEADING = "id"


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    marks = _marks(path, options, notes)
    source = Path(str(options.texts))
    texts = _in_files if source.is_dir() else _in_table
    for name, line, id, text in texts(source, {name for name, _ in marks}, options, notes):
        own = marks.pop((name, line), None)
        entities = entities_from_marks(text, own or [], options, notes, f"{path}, for {id}")
        # A file that the table names was read through. Of a text that it never names, it is silent.
        is_read = own is not None or line is not None
        yield Document(text, entities, id=id, unreviewed=None if is_read else NO_ANNOTATION)
    for (name, line), own in marks.items():
        wanted = quote(name) if line is None else f"line {line}, counted from 0, of {quote(name)}"
        for mark in own:
            notes.reject(mark.place, f"{source} has no text for {wanted}. See --texts.", "entity")


def _marks(
    path: Path, options: ReadOptions, notes: Notes
) -> dict[tuple[str, int | None], list[Mark]]:
    """By the name of their text, and its line."""
    table = find_table(path, options)
    quoted = next(filter(None, map(table.find_column, _QUOTED_HEADINGS)), None)
    marks: dict[tuple[str, int | None], list[Mark]] = defaultdict(list)
    for place, row in read_table(path, options, notes, table):
        with notes.checking(place, "entity"):
            line = _number(row, options.line_field) if options.line_field else None
            own = marks[str(row[str(options.document_field)]).strip(), line]
            start, end = _number(row, options.start_field), _number(row, options.end_field)
            label = expect_label(str(row[str(options.label_field)]))
            if rejecting_field(row):
                notes.skip(REJECTED, place)
            else:
                own.append(Mark(start, end, label, quoted and str(row[quoted]), place=place))
    return marks


def _number(row: NamedCells, column: str | None) -> int:
    match = NUMBER.fullmatch(written := str(row[str(column)]))
    if match is None:
        raise UserError(f"{quote(column)} is {quote(written)}. It must be a whole number.")
    return int(match[1])


_Text = tuple[str, int | None, str, str]  # its name in the table, its line, its id, and itself


def _in_files(folder: Path, names: set[str], options: ReadOptions, notes: Notes) -> Iterator[_Text]:
    for name, path in sorted(files_named(folder, names).items()):
        if not options.line_field:
            yield name, None, name, read_text(path, options.encoding)
            continue
        for number, line in enumerate(read_lines(path, options.encoding, notes)):
            if line.strip():
                yield name, number, f"{name}:{number + 1}", line


def files_named(folder: Path, names: set[str]) -> dict[str, Path]:
    """The file under a folder that each name means, with or without its folders and .txt."""
    files = defaultdict(list)
    for home, folders, found in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        for name in found:
            files[name.removesuffix(".gz")].append(Path(home, name))
    named = {}
    for name in names:
        given = PurePosixPath(name.replace("\\", "/"))
        paths = files.get(given.name) or files.get(f"{given.name}.txt", [])
        paths = [path for path in paths if path.parent.name == given.parent.name] or paths
        if len(paths) > 1:
            raise UserError(
                f"{quote(name)} could be {min(paths)} or {max(paths)}. "
                "Name the folder of the texts with --texts."
            )
        if paths:
            named[name] = paths[0]
    return named


def _in_table(path: Path, names: set[str], options: ReadOptions, notes: Notes) -> Iterator[_Text]:
    layout = ReadOptions(encoding=options.encoding)
    table = find_table(path, layout)
    key = table.find_column(str(options.document_field)) or table.find_column(_ID_HEADING)
    column = table.find_column(options.text_field or "text")
    if key is None or column is None:
        raise UserError(
            f"{path} needs the columns {quote(options.document_field)} or {_ID_HEADING!r}, and "
            "'text' or the one that --text-field names."
        )
    seen = set()
    for place, row in read_table(path, layout, notes, table):
        if (name := str(row[key]).strip()) in seen:
            notes.reject(place, f"the id {quote(name)} is that of an earlier text too.", "row")
        else:
            seen.add(name)
            yield name, None, name, str(row[column])


register_format(Format("offsets", read, is_corpus=True))
