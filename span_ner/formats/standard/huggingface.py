"""Hugging Face token classification: a list of words and a list of tags, in JSON or Parquet."""

from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats.files.json_files import Record, first_item, read_records
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.tagged import read_tagged

WORD_KEYS = ("tokens", "words")
TAG_KEYS = ("ner_tags", "ner_labels", "tags", "labels", "ner", "label")
INNER_LAYER_KEY = "nested_ner_tags"  # as in GermEval


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    return read_tagged(read_records(path, options.encoding, notes), options, notes)


def _recognise(record: Record, options: ReadOptions) -> bool:
    word_keys = [options.text_field] if options.text_field else WORD_KEYS
    tag_keys = [options.tags_field] if options.tags_field else TAG_KEYS
    has_words = any(first_item(record, key) is not None for key in word_keys)
    tags = (first_item(record, key) for key in tag_keys)
    return has_words and any(isinstance(tag, str | int | float) for tag in tags)


register_format(Format("huggingface", read, recognise_record=_recognise, rank=Rank.SHAPED))
