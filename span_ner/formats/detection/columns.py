"""Whether a file has a word a row with its tags, and the layout that its first lines show."""

import logging
import re
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection import column_contents as contents
from span_ner.formats.detection.column_layout import FIRST_LINES, find_layout, full_rows
from span_ner.formats.detection.column_tags import choose_key, choose_layers
from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import located
from span_ner.formats.files.text import check_decoded
from span_ner.formats.files.workbooks import is_workbook
from span_ner.formats.shared.column_lines import Row, is_document_mark
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import OUTSIDE, from_suffixed, is_labelled_tag, name_of_tag
from span_ner.formats.standard.conll_layout import ColumnLayout, lines_of
from span_ner.formats.standard.conllu import pairs_in

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 2000
_SUFFIXES = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".tsv")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*:(?=.)")
_MANY_ROWS = 20  # more than prose has by chance with one width and a tag in one place
_LONG_SENTENCE = 1500  # words


def recognise(sample: Sample) -> bool:
    """Whether lines are words with tags. Prose can end in "U-Haul", so the tags must prove it."""
    if sample.is_json or sample.suffix in _SUFFIXES:
        return not sample.is_json
    lines = _first_lines(sample) if is_workbook(sample.path) else sample.lines[:_SAMPLE_LINES]
    if sample.options.tag_columns or any(map(is_document_mark, lines)):
        return True
    layout = find_layout(lines, sample.options)
    if layout is None:
        return False
    rows = full_rows(lines, layout)
    filled = sum(bool(line.strip()) and not line.startswith("#") for line in lines)
    is_regular = len(rows) > 0.9 * filled
    if _is_headed(layout) or (layout.width >= 10 and layout.index is not None and is_regular):
        return True
    if layout.style == "integer":
        is_likely = layout.width == 2 and len(rows) >= 5 and "0" in _tags(layout, rows)
        return (is_likely and is_regular and not layout.header) or bool(sample.options.label_names)
    if layout.delimiter == " ":  # a label may have spaces
        wide = (row[: layout.width] for row in map(layout.split, lines) if len(row) > layout.width)
        rows += [row for row in wide if is_labelled_tag(row[-1])]
    return _are_tags(layout, rows) and _column_of_prose(layout, rows) is None


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    """A file with no words gets no layout."""
    path, options, lines = sample.path, sample.options, _first_lines(sample)
    filled = ((n, line) for n, line in enumerate(lines, 1) if line.strip())
    number, line = next(((n, line) for n, line in filled if not is_document_mark(line)), (0, ""))
    if not line:
        return replace(options, layout=None)
    layout = find_layout(lines, options)
    if layout is None:
        check_decoded(line, path, number)
        raise UserError(
            f"{path}, line {number}: found no column of tags from {quote(line)} on. "
            "Write a word and its tag, such as B-PER, on each line, or name the columns "
            "with --word-column and --tag-columns."
        )
    rows = full_rows(lines, layout)
    with located(f"{path}, line {number}"):
        if layout.style == "integer" and not options.label_names:
            name_of_tag(0, None)  # asks for the names
    with located(path):
        if layout.style == "pairs":
            choose_key(layout, sample)
        else:
            _check_headings(layout, options)
            if not (options.tag_columns or (options.tags_field and layout.header)):
                _check_nothing_is_left(layout, rows, options)
                choose_layers(layout, rows, options)
    words = [row[layout.word] for row in rows[:FIRST_LINES]]
    layout.word_prefix = _language_prefix(words[:100])
    layout.has_positions = contents.has_positions(words)
    layout.marks_documents = layout.document is not None or any(map(is_document_mark, lines))
    layout.is_bio = _is_bio([row[layout.tags[0]] for row in rows[:FIRST_LINES]])
    _announce(path, layout, lines, rows)
    return replace(options, layout=layout)


def _first_lines(sample: Sample) -> list[str]:
    return list(islice(lines_of(sample.path, sample.options, Notes()), _SAMPLE_LINES))


def _is_headed(layout: ColumnLayout) -> bool:
    has_tags = any(contents.TAG_HEADING.fullmatch(layout.name(column)) for column in layout.tags)
    return has_tags and bool(contents.WORD_HEADING.fullmatch(layout.name(layout.word)))


def _tags(layout: ColumnLayout, rows: list[Row]) -> set[str]:
    """The tags that the rows have, with any suffix as a prefix."""
    cells = {row[column] for row in rows for column in layout.tags}
    if layout.style == "pairs":
        return {value for cell in cells for value in pairs_in(cell).values()}
    return {from_suffixed(cell) or cell for cell in cells} if layout.style == "suffixed" else cells


def _labelled(tags: set[str]) -> set[str]:
    """Tags such as B-PER. The B-52 and the I-95 are none."""
    return {tag for tag in tags if is_labelled_tag(tag) and any(map(str.isalpha, tag[2:]))}


def _are_tags(layout: ColumnLayout, rows: list[Row]) -> bool:
    """Whether the cells are more like tags than a few words of prose can be."""
    tags, has_tabs = _tags(layout, rows), layout.delimiter == "\t"
    labelled = _labelled(tags)
    if layout.style == "suffixed" and len({tag[:1] for tag in tags}) == 1:
        return False  # Hepatitis-B
    if labelled:
        is_usual = any(tag.isupper() or (has_tabs and tag[0] in "BI") for tag in labelled)
        return is_usual or len(rows) > 4 or (len(rows) > 1 and not tags.isdisjoint("Oo"))
    labels = tags - OUTSIDE - {"B", "I", "E", "S"}
    if "O" not in tags and not ("o" in tags and labels and all(map(str.isupper, labels))):
        return False
    if has_tabs or len(rows) >= _MANY_ROWS:
        return True
    if layout.word > layout.tags[-1] + layout.width:  # "O" opens sentences in Portuguese
        return len(tags) > 1 and all(len(label) > 1 and label.isupper() for label in labels)
    return len(rows) > 1 and all(len(label) > 1 for label in labels)


def _column_of_prose(layout: ColumnLayout, rows: list[Row]) -> int | None:
    """A column of other words, which would be lost, beside tags that prove little."""
    tags = _tags(layout, rows)
    is_proved = len(rows) >= _MANY_ROWS or bool(
        _labelled(tags) and len(tags) > len(_labelled(tags))
    )
    if is_proved or layout.header or layout.delimiter == "\t":
        return None
    taken = {layout.word, layout.label, *(n % layout.width for n in layout.tags + layout.unread)}
    for column in set(range(layout.width)) - taken:
        pairs = [(row[column], row[layout.word]) for row in rows]
        others = [cell for cell, word in pairs if cell[:2].lower() != word[:2].lower()]  # no lemma
        if sum(cell != cell.upper() for cell in others) * 2 > len(rows):
            return column
    return None


def _check_nothing_is_left(layout: ColumnLayout, rows: list[Row], options: ReadOptions) -> None:
    if not options.word_column and (column := _column_of_prose(layout, rows)) is not None:
        tags = ",".join(str(layout.number(each)) for each in layout.tags)
        raise UserError(
            f"column {column + 1} has words such as {quote(rows[0][column])}, which would not be "
            f"read. If the words are those of column {layout.word + 1}, say so with "
            f"{flags(word_column=layout.word + 1, tag_columns=tags)}. If this is prose, give "
            "--from text."
        )


def _check_headings(layout: ColumnLayout, options: ReadOptions) -> None:
    known = [name.lower() for name in layout.header or ()]
    for flag, names in (("--text-field", options.text_field), ("--tags-field", options.tags_field)):
        for name in names.split(",") if names and known else ():
            if name.strip().lower() not in known:
                headings = quote(", ".join(layout.header or ()), 200)
                raise UserError(f"no column is headed {quote(name)}. {flag} is one of {headings}.")


def _is_bio(tags: list[str]) -> bool:
    starts = [tag[:2] for before, tag in pairwise(tags) if before == "O"]
    return starts.count("B-") > starts.count("I-")


def _language_prefix(words: list[str]) -> str:
    """What every word starts with, if that is a language's code."""
    match = _LANGUAGE.match(words[0]) if len(words) > 2 else None
    return match[0] if match and all(word.startswith(match[0]) for word in words) else ""


def _announce(path: Path, layout: ColumnLayout, lines: list[str], rows: list[Row]) -> None:
    """Warn of what may not be what the file's writer meant."""
    is_filled = [bool(line.strip()) for line in lines]
    if sum(is_filled) >= 10 and (True, True) not in pairwise(is_filled):
        logger.warning("%s has an empty line after every word, so each is a sentence.", path)
    marks = {layout.sentence, layout.document, layout.index, layout.starts, layout.ends}
    if sum(is_filled) > _LONG_SENTENCE and not layout.has_empty_lines and marks == {None}:
        logger.warning("%s has no empty line or column that ends its sentences.", path)
    if layout.word_prefix:
        logger.warning("%s has %s before every word, which is left out.", path, layout.word_prefix)
    if layout.has_positions:
        logger.warning("%s has each character's place in its word, which is left out.", path)
    if layout.style == "bare":
        logger.warning("%s has tags with no B- or I-; a run of one label is one entity.", path)
    if layout.outside not in ("O", ""):
        logger.warning("%s has no tag O; reading %s as no entity.", path, quote(layout.outside))
    tags = [row[column] for row in rows[:FIRST_LINES] for column in layout.tags]
    if layout.key is None and tags and set(tags) <= {"", "_", "-"}:
        logger.warning("%s has no tags in its first lines. --tag-columns names a column.", path)
    elif contents.holds_chunks(tags):
        logger.warning("%s has phrase chunks such as NP, which are read as entities.", path)
