"""Whether brackets in a text mark entities, and which key of a record holds the marked text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import read_values
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.markup import LIST_OF_STRINGS, marked_texts, parse, square_labels

_SAMPLE_LINES = 200
_ANY_MARK = re.compile(r"\]\(| : |\[/|</|<END>")
_STRUCTURE = re.compile(
    r"\s*(- |\* |#|<(?i:\?xml|!doctype|html|doc|text|title|body|p)\b|<\w[^<>]*>\s*$)"
)
_FORUM_CODE = re.compile("[bius]|url|img|quote|code|color|size|list|spoiler|center|inst", re.I)


def recognise(sample: Sample) -> bool:
    if sample.suffix in (".md", ".rst", ".csv", ".tsv", ".tab"):
        return False
    if _keys_of_copies(sample):
        return True
    if not LIST_OF_STRINGS.match(sample.text):
        lines = islice(filter(str.strip, sample.lines), _SAMPLE_LINES)
        return not sample.is_json and "\t" not in sample.text and _is_marked_up(lines)
    with suppress(UserError):
        placed = islice(marked_texts(sample, Notes()), _SAMPLE_LINES)
        return _is_marked_up(line for _, line in placed)
    return False


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    if sample.options.tags_field or not (keys := _keys_of_copies(sample)):
        return sample.options
    return replace(sample.options, tags_field=keys[0], text_field=keys[1])


def _keys_of_copies(sample: Sample) -> tuple[str, str] | None:
    """The keys of a marked text and of the same text unmarked, in records with no entities."""
    if not sample.is_json or not _ANY_MARK.search(sample.text):
        return None
    with suppress(UserError):
        for _, record in islice(read_values(sample.path, sample.options.encoding), _SAMPLE_LINES):
            if not isinstance(record, dict) or "entities" in record:
                return None
            keys = {value: key for key, value in record.items() if isinstance(value, str)}
            for value, key in keys.items():
                with suppress(ValueError):
                    if (document := parse(value)).entities and document.text in keys:
                        return key, keys[document.text]
    return None


def _is_marked_up(lines: Iterable[object]) -> bool:
    """Whether a fair share of lines have marks amid other words, in no list or document's frame."""
    texts = [line for line in lines if isinstance(line, str)]
    squares = square_labels("\n".join(texts))
    if any(map(_STRUCTURE.match, texts)) or any(map(_FORUM_CODE.fullmatch, squares)):
        return False
    marked = 0
    for line in texts:
        with suppress(ValueError):
            document = parse(line)
            marked += any(entity.text != document.text.strip() for entity in document.entities)
    return marked > 0 if squares else marked > 1 and marked * 4 >= len(texts)
