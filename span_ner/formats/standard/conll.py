"""CoNLL columns: a word a line, with one or more tags, and an empty line after a sentence."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError
from span_ner.formats.files.text import check_decoded
from span_ner.formats.folders import are_named_as_splits
from span_ner.formats.format import DataFile, Folder, Format, Rank, Writer, register_format
from span_ner.formats.shared.notes import BadInput, Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import Span, load_label_names, spans_from_tags, spans_in
from span_ner.formats.shared.words import DocumentBuilder
from span_ner.formats.standard import conll_rows, conll_writer, conllu
from span_ner.formats.standard.conll_layout import ColumnLayout, lines_of

_MIN_DOCUMENT_FILES = 4  # fewer column files than this are collections of sentences


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    layout: ColumnLayout | None = options.layout
    if layout is None:  # the file has no words
        return
    for document in _documents(path, layout, options, notes):
        document.unreviewed = None if options.texts_only else layout.unreviewed
        yield _unspaced(document) if layout.has_positions else document


def _documents(
    path: Path, layout: ColumnLayout, options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    names = load_label_names(options.label_names) if options.label_names else None
    builder, id, last_tag, is_marked = DocumentBuilder(notes), None, "O", layout.marks_documents
    if options.documents == "file" and not is_marked:
        id = path.name.removesuffix(".gz").rpartition(".")[0]
    lines = lines_of(path, options, notes)
    for number, rows in conll_rows.sentences(path, lines, layout, names, notes):
        if isinstance(rows, str):
            if rows != id:  # some files name the document above every sentence
                yield from builder.finish_if_any(id)
            id, is_marked = rows or None, True
            continue
        if layout.index is not None and not (rows := conllu.without_ranges(rows, layout)):
            continue
        columns, place = list(zip(*rows, strict=True)), f"{path}, line {number}"
        words, spans = _words(columns[layout.word], layout), _spans(columns, layout, notes, place)
        try:
            check_decoded("\n".join(words) + "".join(span[2] for span in spans), path, number)
        except UserError as error:
            notes.report(BadInput(str(error), "sentence"))
            continue
        tags = columns[layout.tags[0]]
        if layout.is_bio and tags[0].startswith("I-") and tags[0][2:] == last_tag[2:]:
            notes.change("entities that a sentence's end cuts in two", place)
        last_tag = tags[-1]
        builder.add(words, spans, place)
        if builder.is_full(options.documents, is_marked):
            yield builder.finish()
    yield from builder.finish_if_any(id)


def _words(cells: tuple[str, ...], layout: ColumnLayout) -> tuple[str, ...]:
    if layout.has_positions:
        return tuple(cell[:1] + cell[1:].rstrip("0123456789") for cell in cells)
    if layout.word_prefix:
        return tuple(cell.removeprefix(layout.word_prefix) for cell in cells)
    return cells


def _unspaced(document: Document) -> Document:
    """Rows that are the characters of a text are joined with nothing between them."""
    at = list(accumulate((character != " " for character in document.text), initial=0))
    return replace(
        document,
        text=document.text.replace(" ", ""),
        entities=[Entity(at[each.start], at[each.end], each.label) for each in document.entities],
        sentences=[
            Sentence([(at[start], at[end]) for start, end in sentence.words])
            for sentence in document.sentences or ()
        ],
    )


def _spans(
    columns: list[tuple[str, ...]], layout: ColumnLayout, notes: Notes, place: str
) -> list[Span]:
    for column in layout.unread:
        name, number = layout.name(column), layout.number(column)
        option = f"--tags-field {name}" if name else f"--tag-columns {number}"
        reason = f"entities of another column ({option} reads it)"
        notes.skip(reason, place, len(spans_in(columns[column])))
    if layout.style == "brackets":
        return conllu.spans_from_brackets(columns[layout.tags[0]], notes, place)
    if layout.style == "numbered":
        return conllu.spans_from_numbers(columns[layout.tags[0]])
    return [span for column in layout.tags for span in spans_from_tags(columns[column])]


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
    Format("conll", read, _WRITER, rank=Rank.SHAPED, is_corpus=True, review_files=_review_files)
)
