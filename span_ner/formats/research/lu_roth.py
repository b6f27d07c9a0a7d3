"""Lu and Roth's blocks: words, perhaps parts of speech, `start,end label` joined by bars."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.column_lines import split_at_blanks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import Span, parse_tag
from span_ner.formats.shared.words import DocumentBuilder, checked_spans, word_span

# The ACE files give the head's offsets after the extent's.
_MENTION = re.compile(r"\s*(\d{1,9}),(\d{1,9})(?:,(\d{1,9}),(\d{1,9}))?[ \t]+([^\s|]+)\s*")


def is_mention_line(line: str) -> bool:
    """Neither "1,000 dollars" in prose nor "1,5 O" in a column file is one."""
    matches = map(_MENTION.fullmatch, line.rstrip("| \t").split("|"))
    return all(
        match
        and not re.match(r"0\d|\d{4}", match[2])
        and int(match[2]) - int(match[1]) in range(100)
        and parse_tag(match[5]) is None
        for match in matches
    )


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    builder = DocumentBuilder(notes)
    numbered = enumerate(read_lines(path, options.encoding, notes), 1)
    for has_text, group in groupby(numbered, key=lambda item: bool(item[1].strip())):
        if not has_text:
            continue
        block = list(group)
        number, last = block[-1]
        with notes.checking(place := f"{path}, line {number}", "sentence"):
            words = split_at_blanks(block[0][1])
            if len(block) > 3 or (len(block) == 1 and is_mention_line(last) and "|" in last):
                raise UserError(
                    "a sentence is a line of words, perhaps one of tags, and one of entities. "
                    "Put an empty line between sentences, and none inside one."
                )
            has_mentions = len(block) == 3 or (len(block) == 2 and re.match(r"\s*\d+,", last))
            parts = last.rstrip("| \t").split("|") if has_mentions else []
            spans = checked_spans(parts, partial(_span, options=options), notes, place)
            builder.add(words, spans, place)
            yield builder.finish()


def _span(mention: str, options: ReadOptions) -> Span:
    match = _MENTION.fullmatch(mention)
    if match is None:
        raise UserError(f"{quote(mention)} is not an entity. Write it as 3,5 PER.")
    if options.mentions == "heads" and match[3] is None:
        raise UserError(f"{quote(mention)} has no head. Read it with --mentions extents.")
    start, end = match.group(3, 4) if options.mentions == "heads" else match.group(1, 2)
    label = match[5].removeprefix("G#")  # the name of GENIA's ontology
    return word_span(int(start), int(end), label, options.ends or "exclusive")


def _recognise(sample: Sample) -> bool:
    """A line of entities closes a block of two or three lines."""
    blocks = [block.strip().split("\n") for block in re.split(r"\n\s*\n", "\n".join(sample.lines))]
    short = [block for block in blocks if len(block) <= 3]
    return len(short) * 2 > len(blocks) and any(
        len(block) > 1 and is_mention_line(block[-1]) for block in short
    )


register_format(Format("lu-roth", read, recognise=_recognise))
