"""Tells the format of a file of texts. Only a file that is not named as text is looked into."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection import spreadsheet
from span_ner.formats.detection.formats import ARCHIVE, Unrecognised, recognise
from span_ner.formats.detection.sample import Sample
from span_ner.formats.detection.text_keys import lacks_text
from span_ner.formats.detection.unread import UnreadAnnotation
from span_ner.formats.documents import plain_text
from span_ner.formats.files.archives import is_archive
from span_ner.formats.files.json_files import read_values
from span_ner.formats.files.text import NotText, decoded_text
from span_ner.formats.files.workbooks import is_workbook
from span_ner.formats.format import FORMATS, Rank
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.json_texts import with_text

# Documents that are not read, and the kind of file that their programs can save them as.
SAVE_AS = {
    **dict.fromkeys((".doc", ".docm", ".odt", ".rtf", ".pages", ".wpd"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".epub", ".xps"), ".pdf"),
    **dict.fromkeys((".msg", ".emlx"), ".eml"),
    **dict.fromkeys((".pst", ".ost"), ".mbox"),
}
_SAMPLE_RECORDS = 100


def recognise_texts(path: Path, options: ReadOptions) -> str:
    """The name of the file's format, or ARCHIVE."""
    sample = Sample(path, options)
    if is_archive(path, sample.head):
        return ARCHIVE
    if sample.suffix in plain_text.SUFFIXES:
        decoded_text(path, options.encoding, 1)  # refuses what is no text
        return "text"
    certain = sorted(name for name in FORMATS if FORMATS[name].rank == Rank.CERTAIN)
    if name := next((name for name in certain if _is_in(name, sample)), None):
        return name
    if sample.suffix in SAVE_AS and not is_workbook(path):
        raise NotText(
            f"{path} is a kind of file that is not read. Save it as {SAVE_AS[sample.suffix]}."
        )
    if sample.is_json:
        return _format_of_records(sample)
    if plain_text.has_no_suffix(sample):
        return _format_of_unnamed(sample)
    return "spreadsheet" if spreadsheet.recognise(sample) else _format_of_corpus(sample)


def _is_in(format: str, sample: Sample) -> bool:
    recognises = FORMATS[format].recognise
    return recognises is not None and recognises(sample)


def _format_of_records(sample: Sample) -> str:
    """Records give their texts, whatever else they hold."""
    lenient, first = Notes(on_bad=lambda _: None), None
    with suppress(UserError):
        values = read_values(sample.path, sample.options.encoding, lenient)
        for _, value in islice(values, _SAMPLE_RECORDS):
            if isinstance(value, dict):
                first = value if first is None else first
                with suppress(UserError):
                    with_text(value, sample.options)
                    return "record"
    if first is None:
        return _format_of_corpus(sample)
    with suppress(Unrecognised):
        if (name := _format_of_corpus(sample)) != "record":
            return name
    raise Unrecognised(lacks_text(sample.path, first, sample.options))


def _format_of_unnamed(sample: Sample) -> str:
    """A pipe is text, unless the options or a first line that no prose has say otherwise."""
    options, table = sample.options, sample.table
    if options.tag_columns or options.word_column or sample.text.startswith("-DOCSTART-"):
        return "conll"
    if table is None:
        return "text"
    is_asked_for = options.text_field or options.delimiter or table.delimiter is None
    is_headed = table.header_row == 1 and table.delimiter != "|" and not table.spaced
    return "spreadsheet" if is_asked_for or is_headed else "text"


def _format_of_corpus(sample: Sample) -> str:
    try:
        return recognise(sample.path, replace(sample.options, texts_only=False))
    except UnreadAnnotation:
        raise Unrecognised(
            f"{sample.path} is in none of the formats that docs/formats.md lists. "
            "Name one with --from; --from text reads it as a plain text."
        ) from None
