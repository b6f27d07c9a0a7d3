"""Whether a table has offsets into texts that lie in other files, and which those are."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.tables import Table, find_table, read_table
from span_ner.formats.format import Claim, DataFile, Folder
from span_ner.formats.shared import key_names
from span_ner.formats.shared.notes import Notes, printable
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.offset_table import NUMBER, files_named

_SUFFIXES = (".csv", ".tsv", ".xlsx")
_START = key_names.Role("starts?|begins?|onset|off0")
_END = key_names.Role("ends?|stop|off1")
_FILE = key_names.Role("file|filename|path")
_DOCUMENT = key_names.Role("file|filename|path", "doc|document|pmid|article|note", "id")
_LINE = key_names.Role("^line( number| no| index)?$")
_MAX_TABLES = 20  # beside a table of offsets, among which that of its texts is looked for


def recognise(sample: Sample) -> bool:
    options = _columns(sample)
    if options is None:
        return False
    names_files = str(options.document_field) in _FILE
    return bool(names_files or options.texts or _find_texts(sample, options, sample.path.parent))


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    options = _columns(sample)
    if options is None:
        raise UserError(
            f"{sample.path} is not a table of offsets. Name its columns with --document-field, "
            "--start-field, --end-field and --label-field."
        )
    texts = options.texts or _find_texts(sample, options, sample.path.parent)
    if texts is None or not Path(texts).exists():
        raise UserError(
            f"{sample.path} has offsets into the texts that its column {options.document_field!r} "
            f"names, which are not in {texts or 'its folder'}. "
            "Name their folder or table with --texts."
        )
    chosen = options.document_field, options.line_field, options.start_field, options.end_field
    columns = printable(", ".join(filter(None, (*chosen, options.label_field))))
    notes.change(f"tables of offsets to documents (by the columns {columns})", str(sample.path))
    return replace(options, texts=str(texts))


def claim_files(folder: Folder) -> Claim | None:
    """A folder's tables of offsets, with the files that have their texts."""
    files, companions = [], set()
    for path in [] if folder.options.texts_only else filter(_is_table, folder.paths):
        with suppress(UserError, PermissionError):  # its own reader reports it
            sample = Sample(path, folder.options)
            if (options := _columns(sample)) is None:
                continue
            homes = (_find_texts(sample, options, home) for home in (path.parent, folder.root))
            if (texts := options.texts or next(filter(None, homes), None)) is None:
                continue
            rows = read_table(path, options, Notes(on_bad=lambda _: None), sample.table)
            names = {str(row[str(options.document_field)]).strip() for _, row in rows}
            companions |= {Path(texts), *files_named(Path(texts), names).values()}
            files.append(DataFile(path, "offsets", replace(folder.options, texts=str(texts))))
    return Claim(files, companions) if files else None


def _columns(sample: Sample) -> ReadOptions | None:
    """The options that name the columns, unless the table lacks one, or has the texts itself."""
    table, given = sample.table, sample.options
    if table is None or not table.rows:
        return None
    taken: list[str | None] = []
    for named, role in (
        (given.start_field, _START),
        (given.end_field, _END),
        (given.line_field, _LINE),
        (given.label_field, key_names.LABEL),
        (given.document_field, _DOCUMENT),
    ):
        free = [column for column in table.columns if column in role and column not in taken]
        taken.append(table.find_column(named) if named else min(free, key=role.rank, default=None))
    start, end, line, label, document = taken
    if not (start and end and label and document):
        return None
    if not given.texts and _has_texts(table, start, end, taken):
        return None
    return replace(
        given,
        start_field=start,
        end_field=end,
        line_field=line,
        label_field=label,
        document_field=document,
    )


def _has_texts(table: Table, start: str, end: str, taken: list[str | None]) -> bool:
    """Whether some cell is long enough for its row's offsets, and is not just the entity."""
    offsets = (
        (row, NUMBER.fullmatch(str(row[start])), NUMBER.fullmatch(str(row[end])))
        for row in table.rows
    )
    rows = [(row, int(a[1]), int(b[1])) for row, a, b in offsets if a and b]
    for column in (column for column in table.columns if column not in taken):
        cells = [(len(str(row[column])), first, last) for row, first, last in rows]
        fitting = sum(size >= last and size > last - first for size, first, last in cells)
        if fitting * 2 > sum(size > 0 for size, _, _ in cells):
            return True
    return not rows


def _find_texts(sample: Sample, options: ReadOptions, home: Path) -> Path | None:
    """A folder with most of the files that the table names, or a table with most of its ids."""
    key = str(options.document_field)
    names = {str(row[key]).strip() for row in sample.table.rows} if sample.table else set()
    if len(files_named(home, names)) * 2 >= len(names):
        return home
    tables = [path for path in sorted(home.iterdir()) if _is_table(path) and path != sample.path]
    layout = ReadOptions(encoding=options.encoding)
    for path in tables[:_MAX_TABLES]:
        with suppress(UserError, OSError):
            table = find_table(path, layout)
            column = table.find_column(key) or table.find_column("id")
            is_of_texts = not any(each in _START for each in table.columns)
            if column and is_of_texts and table.find_column(options.text_field or "text"):
                ids = {str(row[column]).strip() for _, row in read_table(path, layout)}
                if len(names & ids) * 2 > len(names):
                    return path
    return None


def _is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
