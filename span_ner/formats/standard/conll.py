"""CoNLL columns: a word a line, with one or more tags, and an empty line after a sentence."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import located
from span_ner.formats.files.text import check_decoded, decoded_lines
from span_ner.formats.files.workbooks import is_workbook, read_sheet
from span_ner.formats.folders import are_named_as_splits
from span_ner.formats.format import DataFile, Folder, Format, Rank, Writer, register_format
from span_ner.formats.shared import column_contents as contents
from span_ner.formats.shared.column_layout import (
    FIRST_LINES,
    SAMPLE_LINES,
    Layout,
    find_layout,
    settle_tag_columns,
    spans_in,
)
from span_ner.formats.shared.column_lines import Row, is_document_mark
from span_ner.formats.shared.notes import BadInput, Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import (
    Span,
    from_suffixed,
    load_label_names,
    name_of_tag,
    spans_from_tags,
)
from span_ner.formats.shared.words import DocumentBuilder
from span_ner.formats.standard import conll_rows, conll_writer, conllu

logger = logging.getLogger(__name__)

_MIN_DOCUMENT_FILES = 4  # fewer column files than this are collections of sentences
_SUFFIXES = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".tsv")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*:(?=.)")  # WikiANN writes en:Oslo
_LONG_SENTENCE = 1500  # words


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    lines = _lines(path, options, notes)
    sample = list(islice(lines, SAMPLE_LINES))
    layout = _layout(path, sample, options)
    if layout is None:
        return
    names = load_label_names(options.label_names) if options.label_names else None
    language = _language_prefix(sample, layout, path)
    is_marked = layout.document is not None or any(map(is_document_mark, sample))
    is_bio = _is_bio(_full_rows(sample[:FIRST_LINES], layout), layout.tags[0])
    builder, id, last_tag = DocumentBuilder(notes), None, "O"
    if options.documents == "file" and not is_marked:
        id = path.name.removesuffix(".gz").rpartition(".")[0]
    for number, rows in conll_rows.sentences(path, chain(sample, lines), layout, names, notes):
        if isinstance(rows, str):
            if rows != id:  # some files name the document above every sentence
                yield from builder.finish_if_any(id)
            id, is_marked = rows or None, True
            continue
        if layout.index is not None and not (rows := conllu.without_ranges(rows, layout)):
            continue
        columns, place = list(zip(*rows, strict=True)), f"{path}, line {number}"
        words = columns[layout.word]
        words = tuple(word.removeprefix(language) for word in words) if language else words
        spans = _spans(columns, layout, notes, place)
        try:
            check_decoded("\n".join(words) + "".join(span[2] for span in spans), path, number)
        except UserError as error:
            notes.report(BadInput(str(error), "sentence"))
            continue
        tags = columns[layout.tags[0]]
        if is_bio and tags[0].startswith("I-") and tags[0][2:] == last_tag[2:]:
            notes.change("entities that a sentence's end cuts in two", place)
        last_tag = tags[-1]
        builder.add(words, spans, place)
        if builder.is_full(options.documents, is_marked):
            yield builder.finish()
    yield from builder.finish_if_any(id)


def _is_bio(rows: list[Row], column: int) -> bool:
    """Whether entities start with B-. In IOB1 they start with I-, which then continues nothing."""
    starts = [tag[:2] for before, tag in pairwise(row[column] for row in rows) if before == "O"]
    return starts.count("B-") > starts.count("I-")


def _lines(path: Path, options: ReadOptions, notes: Notes) -> Iterator[str]:
    """A file's lines, or a sheet's rows with tabs between the cells."""
    if not is_workbook(path):
        return (line.rstrip("\r\n") for line in decoded_lines(path, options.encoding))
    return _sheet_lines(read_sheet(path, options.sheet, notes))


def _sheet_lines(rows: Iterable[tuple[int, Sequence[object]]]) -> Iterator[str]:
    previous = width = 0
    for number, cells in rows:
        yield from [""] * (number - previous - 1)
        previous, width = number, max(width, len(cells))
        texts = (" ".join(str(cell).split()).replace('"', '""') for cell in cells)
        yield "\t".join(f'"{text}"' if text else "" for text in texts) + "\t" * (width - len(cells))


def _spans(columns: list[tuple[str, ...]], layout: Layout, notes: Notes, place: str) -> list[Span]:
    for column in layout.unread:
        name, number = layout.name(column), column + layout.width + 1
        option = f"--tags-field {name}" if name else f"--tag-columns {number}"
        reason = f"entities of another column ({option} reads it)"
        notes.skip(reason, place, len(spans_in(columns[column])))
    if layout.style == "brackets":
        return conllu.spans_from_brackets(columns[layout.tags[0]], notes, place)
    if layout.style == "numbered":
        return conllu.spans_from_numbers(columns[layout.tags[0]])
    return [span for column in layout.tags for span in spans_from_tags(columns[column])]


def _layout(path: Path, sample: list[str], options: ReadOptions) -> Layout | None:
    """The file's layout, checked and announced. None if the file has no words."""
    layout = find_layout(sample, options)
    filled = ((n, line) for n, line in enumerate(sample, 1) if line.strip())
    number, line = next(((n, line) for n, line in filled if not is_document_mark(line)), (0, ""))
    if not line:
        return None
    if layout is None:
        check_decoded(line, path, number)
        raise UserError(
            f"{path}, line {number}: found no column of tags from {quote(line)} on. "
            "Write a word and its tag, such as B-PER, on each line, or name the columns "
            "with --word-column and --tag-columns."
        )
    if layout.style == "integer" and not options.label_names:
        with located(f"{path}, line {number}"):
            name_of_tag(0, None)  # asks for the names
    with located(path):
        if layout.style == "pairs":
            _choose_key(path, layout, options)
        else:
            _check_headings(layout, options)
        is_given = options.tag_columns or (options.tags_field and layout.header)
        if layout.style in ("prefixed", "suffixed") and layout.key is None and not is_given:
            settle_tag_columns(layout, sample)
    _announce(path, layout, sample)
    return layout


def _choose_key(path: Path, layout: Layout, options: ReadOptions) -> None:
    """A key may be on the words of entities only, so the whole file is searched for it."""
    rows = map(layout.split, _lines(path, options, Notes()))
    cells = (row[layout.tags[0]] for row in rows if len(row) == layout.width)
    wanted = None if options.tags_field == layout.name(layout.tags[0]) else options.tags_field
    found = conllu.find_key(cells, wanted)
    if found is None:
        logger.warning("%s has no entities in its key=value pairs. --tags-field names a key.", path)
    layout.key, layout.style = found or ("|", "prefixed")  # no key has a bar in it


def _check_headings(layout: Layout, options: ReadOptions) -> None:
    known = [name.lower() for name in layout.header or ()]
    for flag, names in (("--text-field", options.text_field), ("--tags-field", options.tags_field)):
        for name in names.split(",") if names and known else ():
            if name.strip().lower() not in known:
                headings = quote(", ".join(layout.header or ()), 200)
                raise UserError(f"no column is headed {quote(name)}. {flag} is one of {headings}.")


def _announce(path: Path, layout: Layout, sample: list[str]) -> None:
    """Warn of what may not be what the file's writer meant."""
    is_filled = [bool(line.strip()) for line in sample]
    if sum(is_filled) >= 10 and (True, True) not in pairwise(is_filled):
        logger.warning("%s has an empty line after every word, so each is a sentence.", path)
    marks = {layout.sentence, layout.document, layout.index, layout.starts, layout.ends}
    if sum(is_filled) > _LONG_SENTENCE and not layout.has_empty_lines and marks == {None}:
        logger.warning("%s has no empty line or column that ends its sentences.", path)
    if layout.style == "bare":
        logger.warning("%s has tags with no B- or I-; a run of one label is one entity.", path)
    if layout.outside not in ("O", ""):
        logger.warning("%s has no tag O; reading %s as no entity.", path, quote(layout.outside))
    rows = _full_rows(sample[:FIRST_LINES], layout)
    tags = [row[column] for row in rows for column in layout.tags]
    if layout.key is None and tags and set(tags) <= {"", "_", "-"}:
        logger.warning("%s has no tags in its first lines. --tag-columns names a column.", path)
    elif contents.holds_chunks(tags):
        logger.warning("%s has phrase chunks such as NP, which are read as entities.", path)


def _full_rows(lines: Iterable[str], layout: Layout) -> list[Row]:
    rows = (layout.split(line) for line in lines if not is_document_mark(line))
    return [row for row in rows if len(row) == layout.width and row != layout.header]


def _language_prefix(sample: list[str], layout: Layout, path: Path) -> str:
    """What every word starts with, if that is a language's code."""
    words = [row[layout.word] for row in _full_rows(sample[:100], layout)]
    match = _LANGUAGE.match(words[0]) if len(words) > 2 else None
    if match is None or not all(word.startswith(match[0]) for word in words):
        return ""
    logger.warning("%s has %s before every word, which is left out.", path, match[0])
    return match[0]


def _recognise(sample: Sample) -> bool:
    if sample.is_json or sample.suffix in _SUFFIXES:
        return not sample.is_json
    lines = sample.lines
    if is_workbook(sample.path):
        lines = list(islice(_lines(sample.path, sample.options, Notes()), SAMPLE_LINES))
    return has_columns(lines[:SAMPLE_LINES], sample.options)


def has_columns(lines: list[str], options: ReadOptions) -> bool:
    """Whether lines are words with tags. Stricter than the reader: prose can end in "U-Haul"."""
    if options.tag_columns or any(is_document_mark(line) for line in lines):
        return True
    layout = find_layout(lines, options)
    if layout is None:
        return False
    rows = _full_rows(lines, layout)
    tags = {row[column] for row in rows for column in layout.tags}
    is_headed = contents.WORD_HEADING.fullmatch(layout.name(layout.word)) and any(
        contents.TAG_HEADING.fullmatch(layout.name(column)) for column in layout.tags
    )
    if is_headed or (layout.width >= 10 and layout.index is not None and layout.fit > 0.9):
        return True
    if layout.style == "integer":
        is_likely = layout.width == 2 and len(rows) >= 5 and "0" in tags and layout.fit > 0.9
        return (is_likely and not layout.header) or bool(options.label_names)
    if layout.style == "pairs":
        tags = {value for cell in tags for value in conllu.pairs_in(cell).values()}
    elif layout.style == "suffixed":
        tags = {from_suffixed(tag) or tag for tag in tags}
        tags = tags if len({tag[:1] for tag in tags}) > 1 else set()
    if layout.word > layout.tags[-1] + layout.width and layout.delimiter == " ":
        tags = tags if layout.width == 2 and len(tags) > 1 else tags - {"O", "o"}  # Portuguese
    has_tags = bool(tags & {"O", "o"}) or any(
        contents.is_labelled_tag(tag) and (tag[0] in "BIbi" or tag.isupper() or len(rows) > 4)
        for tag in tags
    )
    return has_tags and (len(rows) > 1 or layout.width == 2 or "\t" in "".join(lines))


def _review_files(files: list[DataFile], folder: Folder) -> list[DataFile]:
    """Among many column files that are not named as splits, each is a document, as in LitBank."""
    if are_named_as_splits(files):
        return files
    counts = Counter(file.path.parent for file in files if file.format == "conll")
    for file in files:
        if file.format == "conll" and counts[file.path.parent] >= _MIN_DOCUMENT_FILES:
            file.options = replace(file.options, documents=file.options.documents or "file")
    return files


_WRITER = Writer(conll_writer.write, ".conll", default_for=(".conll",))
register_format(
    Format(
        "conll",
        read,
        _WRITER,
        _recognise,
        rank=Rank.SHAPED,
        is_corpus=True,
        review_files=_review_files,
    )
)
