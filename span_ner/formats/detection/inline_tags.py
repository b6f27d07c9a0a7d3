"""Whether each word of a line has its tag after it, and how that is written."""

import logging
from dataclasses import replace
from itertools import chain

from span_ner.formats.detection.column_contents import tag_style
from span_ner.formats.detection.sample import Sample
from span_ner.formats.shared.column_lines import is_document_mark, split_at_blanks
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.inline_tags import InlineLayout

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 200


def recognise(sample: Sample) -> bool:
    return not sample.is_json and _layout(sample.lines[:_SAMPLE_LINES]) is not None


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    """With no layout to be seen, the reader says which word lacks a tag."""
    lines = sample.lines[:_SAMPLE_LINES]
    layout = _layout(lines) or InlineLayout()
    if layout.style == "bare":
        message = "%s has tags with no B- or I-; a run of one label is one entity."
        logger.warning(message, sample.path)
    layout = replace(layout, marks_documents=any(map(is_document_mark, lines)))
    return replace(sample.options, layout=layout)


def _layout(lines: list[str]) -> InlineLayout | None:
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
                return InlineLayout(separator, counts[len(counts) // 2] + 1, style)
    return None
