"""A sentence a line, with its tag after each word: `Oslo|NNP|B-LOC` or `Oslo/LOCATION`."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.column_contents import tag_style
from span_ner.formats.shared.column_lines import is_document_mark, split_at_blanks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import prefixed, spans_from_tags
from span_ner.formats.shared.words import DocumentBuilder

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 200
_UNBROKEN = re.compile(r"([|/](?:O|[BIES]-[^\s|/]+))\xa0")  # a no-break space after a tag


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    lines = read_lines(path, options.encoding, notes)
    sample = list(islice(lines, _SAMPLE_LINES))
    separator, fields, style = _notation(sample) or ("|", 2, "prefixed")
    if style == "bare":
        logger.warning("%s has tags with no B- or I-; a run of one label is one entity.", path)
    builder = DocumentBuilder(notes)
    is_marked = any(map(is_document_mark, sample))
    for number, line in enumerate(chain(sample, lines), 1):
        if is_document_mark(line):
            yield from builder.finish_if_any()
        elif line.strip():
            with notes.checking(place := f"{path}, line {number}", "sentence"):
                line = _UNBROKEN.sub(r"\1 ", line)
                items = [_item(text, separator, fields) for text in split_at_blanks(line)]
                tags = [item[-1] if style == "prefixed" else prefixed(item[-1]) for item in items]
                builder.add([item[0] for item in items], spans_from_tags(tags), place)
            if builder.is_full(options.documents, is_marked):
                yield from builder.finish_if_any()
    yield from builder.finish_if_any()


def _item(text: str, separator: str, fields: int) -> list[str]:
    """A word's fields. The word may have the separator in it."""
    item = text.rsplit(separator, fields - 1)
    if len(item) < fields or not item[-1]:
        example = separator.join(["Oslo", *["X"] * (fields - 2), "B-LOC"])
        raise UserError(f"{quote(text)} lacks a tag. Write every word like {example}.")
    return item


def _notation(lines: Iterable[str]) -> tuple[str, int, str] | None:
    """The separator, the number of fields and the style of tags, if words have such tags."""
    sentences = [split_at_blanks(line) for line in lines if not is_document_mark(line)]
    texts = list(chain.from_iterable(sentences))
    if len(texts) < 2 * sum(map(bool, sentences)):
        return None  # a word a line: columns
    for separator in "|/":
        counts = sorted(text.count(separator) for text in texts)
        if counts and counts[len(counts) // 10] > 0:
            tags = [text.rpartition(separator)[2] for text in texts if separator in text]
            style, _ = tag_style(tags) or ("", "")
            if style in ("prefixed", "suffixed", "bare") or set(tags) == {"O"}:
                return separator, counts[len(counts) // 2] + 1, style
    return None


def _recognise(sample: Sample) -> bool:
    return not sample.is_json and _notation(sample.lines[:_SAMPLE_LINES]) is not None


register_format(Format("inline-tags", read, recognise=_recognise, is_corpus=True))
