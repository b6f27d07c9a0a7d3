"""What a user can say about how data is read, from a config or from flags."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from span_ner.document import LINE_BREAKS
from span_ner.errors import UserError

SPLITS = ("train", "dev", "test")
LINE_BREAKS_HELP = "which line breaks of raw text end a sentence; auto: all but wrapped lines"
CHOICES = {
    "ends": ("inclusive", "exclusive"),
    "offsets": ("code-points", "utf-16", "crlf-as-one", "utf-16-crlf-as-one", "lf-as-two", "utf-8"),
    "units": ("characters", "words"),
    "mentions": ("extents", "heads"),
    "unreviewed": ("skip", "gold", "texts"),
    "split": SPLITS,
    "genia_words": ("customary", "raw"),
    "line_breaks": LINE_BREAKS,
}


@dataclass(frozen=True)
class ReadOptions:
    """The flags that read data, with `_` for `-`. docs/formats.md says what each one means.

    layout: where one file keeps what. Detection fills it in, and the file's reader follows it.
    more_text_fields: the second and later `--text-field`, which only redaction reads.
    for_redaction: gives every marked span, reviewed or not, also among texts to tag, and each
        fragment of a discontinuous one. A bad entity then costs its whole record.
    """

    encoding: str | None = None
    label_names: list[str] | str | None = None
    tag_columns: list[int] | None = None
    word_column: int | None = None
    documents: str | int | None = None
    tokenized: bool = False
    text_field: str | None = None
    tags_field: str | None = None
    ends: str | None = None
    offsets: str | None = None
    annotator: str | None = None
    mentions: str = "extents"
    genia_words: str = "customary"
    split: str | None = None
    split_lists: str | None = None
    spans_field: str | None = None
    start_field: str | None = None
    end_field: str | None = None
    label_field: str | None = None
    units: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    lines: bool = False
    texts_only: bool = False
    annotated_labels: list[str] | None = None
    rename_labels: dict[str, str] | None = None
    drop_labels: list[str] | None = None
    trim: bool = False
    skip_bad: bool = False
    line_breaks: str | None = None
    unreviewed: str | None = None
    document_field: str | None = None
    line_field: str | None = None
    texts: str | None = None
    prompt: str | None = None
    records_field: str | None = None
    count_from: int | None = None
    layout: Any = None
    more_text_fields: list[str] | None = None
    for_redaction: bool = False

    def __post_init__(self) -> None:
        # A config may write these as the flags do.
        for name, parse in _PARSERS.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, parse(name, getattr(self, name)))
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in choices:
                raise UserError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")
        if self.count_from not in (None, 0, 1):
            raise UserError(f"count_from is {self.count_from!r}. Offsets count from 0 or from 1.")
        if 0 in (self.tag_columns or ()) or (self.word_column is not None and self.word_column < 1):
            raise UserError("Columns count from 1. For tags, -1 is the last column.")
        if self.header_row is not None and (
            type(self.header_row) is not int or self.header_row < 0
        ):
            raise UserError("Rows count from 1. A header_row of 0 says that there is no header.")


def _labels(name: str, value: Any) -> list[str]:
    labels = [part.strip() for part in value.split(",")] if isinstance(value, str) else value
    if not isinstance(labels, list | tuple) or not all(type(x) is str and x for x in labels):
        raise UserError(f"{name} is {value!r}. Give a list of labels, as PER,ORG.")
    return list(labels)


def _renaming(name: str, value: Any) -> dict[str, str]:
    if isinstance(value, str):
        pairs = [[side.strip() for side in part.split("=")] for part in value.split(",")]
    else:
        pairs = [list(pair) for pair in value.items()] if isinstance(value, Mapping) else [[]]
    if not all(len(pair) == 2 and all(type(x) is str and x for x in pair) for pair in pairs):
        raise UserError(f"{name} is {value!r}. Give each label its new name, as GPE=LOC,FAC=LOC.")
    renaming = {pair[0]: pair[1] for pair in pairs}
    for old, new in pairs:
        if renaming[old] != new:
            raise UserError(f"{name} renames {old} to both {new} and {renaming[old]}. Keep one.")
    return renaming


def _delimiter(name: str, value: Any) -> str:
    delimiter = "\t" if value in ("tab", "\\t") else value
    if type(delimiter) is not str or len(delimiter) != 1 or delimiter in '"\r\n':
        raise UserError(f"{name} is {value!r}. Give one character, or the word tab.")
    return delimiter


def _documents(name: str, value: Any) -> str | int:
    size = int(value) if isinstance(value, str) and value.isdecimal() else value
    if size not in ("sentence", "file") and (type(size) is not int or size < 1):
        raise UserError(f"{name} is {value!r}. Give sentence, file, or a number of sentences.")
    return size


_PARSERS = {
    "documents": _documents,
    "annotated_labels": _labels,
    "drop_labels": _labels,
    "rename_labels": _renaming,
    "delimiter": _delimiter,
}


def add_option_arguments(group: "argparse._ArgumentGroup") -> None:
    def add(name: str, help: str, flag: str | None = None, **settings: Any) -> None:
        flag = flag or "--" + name.replace("_", "-")
        if name in CHOICES:
            settings["choices"] = CHOICES[name]
        group.add_argument(flag, dest=f"read_{name}", help=help, **settings)

    def switch(name: str, help: str) -> None:
        add(name, help, action="store_true")

    add("encoding", "such as cp1251 (default: recognised)", metavar="NAME")
    add("label_names", "names of integer tags: a file, or O,B-PER,...", metavar="NAMES")
    add("tag_columns", "columns of tags, as 3,4; -1 is the last", metavar="N,N", type=_numbers)
    add("word_column", "column of words, counted from 1", metavar="N", type=int)
    add(
        "documents",
        "a document of a column file is a sentence, the file, or N sentences if it marks none",
        metavar="sentence|file|N",
    )
    switch("tokenized", "raw texts have a sentence a line and spaces between words")
    add(
        "text_field",
        "the key or column of the text, or of the words; with --to redacted, it may be repeated",
        metavar="KEY",
        action="append",
    )
    add("tags_field", "the key, column, layer or spaCy span group of the tags", metavar="KEY")
    add("records_field", "the key that lists a JSON file's records", metavar="KEY")
    add("spans_field", "the key or column that lists the entities", metavar="KEY")
    add("start_field", "the key or column of an entity's start", metavar="KEY")
    add("end_field", "the key or column of an entity's end", metavar="KEY")
    add("label_field", "the key or column of an entity's label", metavar="KEY")
    add("document_field", "the column that names an entity's text in --texts", metavar="KEY")
    add("line_field", "the column of an entity's line in its file, from 0", metavar="KEY")
    add("texts", "the folder or table with the texts of a table of offsets", metavar="PATH")
    add("prompt", "the words around the text in a chat, as 'Tag this: {text}'", metavar="WORDS")
    add("units", "whether an entity's offsets count characters or words")
    add("count_from", "the number of the first character or word", metavar="0|1", type=int)
    add("ends", "whether an end offset counts the last word or character")
    add("offsets", "what the offsets of an annotation tool count")
    add("annotator", "whose annotation counts: a name, an id, or 'latest'", metavar="WHO")
    add("unreviewed", "what nobody reviewed is left out, taken as gold, or kept as mere texts")
    add("mentions", "which span of an ACE mention (default: extents)")
    add("genia_words", "GENIA's XML as the papers split it into words (default), or as raw text")
    add("split", "read one part of a corpus that is distributed whole", flag="--part")
    add("split_lists", "folder of train.txt, dev.txt and test.txt for ACE", metavar="DIR")
    add("delimiter", "between a table's cells: a character, or tab", metavar="CHARACTER")
    add("header_row", "the row of a table's headings; 0 if it has none", metavar="N", type=int)
    add("sheet", "the sheet of a workbook (default: the first)", metavar="NAME")
    switch("lines", "each line of a text file is a document")
    add("line_breaks", LINE_BREAKS_HELP)
    switch("texts_only", "read the texts, and none of their annotation")
    add("annotated_labels", "the only labels that were looked for in the data", metavar="A,B")
    add("rename_labels", "rename or merge labels", metavar="A=B,C=B")
    add("drop_labels", "leave out the entities with these labels", metavar="A,B")
    switch("trim", "take punctuation off the edges of entities")
    switch("skip_bad", "leave out and list bad entities and records, and go on")


def read_options(args: argparse.Namespace) -> ReadOptions:
    given = {field.name: getattr(args, f"read_{field.name}", None) for field in fields(ReadOptions)}
    # "text" comes first, as the first is read into that key.
    names = sorted(dict.fromkeys(given["text_field"] or [None]), key=lambda name: name != "text")
    given["text_field"], given["more_text_fields"] = names[0], names[1:] or None
    if names[1:] and getattr(args, "to", None) != "redacted":
        raise UserError("--text-field is given twice. Only --to redacted reads several fields.")
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]
