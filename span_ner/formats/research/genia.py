"""GENIA's XML: terms are nested <cons> elements. Five of their types are kept, as is customary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.xml_files import LINE, read_elements
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.words import DocumentBuilder

# Of two types on one span the first here stays, which gives the published test set.
LABELS = ("protein", "DNA", "RNA", "cell_line", "cell_type")
SPLIT_SIZES = {"train": 15_027, "dev": 1_665, "test": 1_854}  # sentences, in the file's order


@dataclass
class _Sentence:
    article: tuple[int, str | None]  # its number and its id; one id occurs twice
    pieces: list[str] = field(default_factory=list)  # the text between <cons> boundaries
    terms: list[tuple[int, int, str]] = field(default_factory=list)  # spans of pieces
    place: str = ""


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    sentences = []
    for number, article in enumerate(read_elements(path, "article", options.encoding)):
        id = (article.findtext(".//bibliomisc") or "").strip() or None
        for element in article.iter("sentence"):
            sentences.append(_Sentence((number, id), place=f"{path}, line {element.get(LINE)}"))
            _collect(element, sentences[-1])
    if not sentences:
        raise UserError(f"{path} has no <article> with a <sentence>, so it is not GENIA's XML.")
    if options.split:
        sentences = _part(path, sentences, options.split)
    build = _raw_document if options.genia_words == "raw" else _customary_document
    for (_, id), group in groupby(sentences, key=lambda sentence: sentence.article):
        yield build(list(group), id, notes)


def _collect(element: Element, sentence: _Sentence) -> None:
    first = len(sentence.pieces)
    sentence.pieces.append(element.text or "")
    for child in element:
        _collect(child, sentence)
        sentence.pieces.append(child.tail or "")
    if element.get("sem"):
        sentence.terms.append((first, len(sentence.pieces), element.attrib["sem"]))


def _part(path: Path, sentences: list[_Sentence], split: str) -> list[_Sentence]:
    if len(sentences) != sum(SPLIT_SIZES.values()):
        raise UserError(
            f"{path} has {len(sentences):,} sentences, and GENIA 3.02 has "
            f"{sum(SPLIT_SIZES.values()):,}, so its usual split does not apply. "
            "Split it with `allennlp convert --split 8:1:1`."
        )
    sizes = list(SPLIT_SIZES.values())
    start = sum(sizes[: list(SPLIT_SIZES).index(split)])
    return sentences[start : start + SPLIT_SIZES[split]]


def _labelled(sentence: _Sentence, notes: Notes) -> list[tuple[int, int, str]]:
    """The terms of the five types, one to a span, as spans of pieces that are not blank."""
    labels: dict[tuple[int, int], str] = {}
    for first, last, meaning in sentence.terms:
        filled = [index for index in range(first, last) if sentence.pieces[index].strip()]
        label = next((label for label in LABELS if meaning.startswith(f"G#{label}")), None)
        example = f"{quote(''.join(sentence.pieces[first:last]))} in {sentence.place}"
        if meaning.startswith("("):
            notes.skip("coordinations of terms", example)
        elif label is None or not filled:
            notes.skip("terms outside the five customary types", example)
        else:
            span = filled[0], filled[-1] + 1
            if labels.setdefault(span, label) != label:
                labels[span] = min(labels[span], label, key=LABELS.index)
                notes.skip("second types of a term", example)
    return [(first, last, label) for (first, last), label in labels.items()]


def _customary_document(sentences: list[_Sentence], id: str | None, notes: Notes) -> Document:
    """Words end at white space and at every <cons> boundary, as in the papers."""
    builder = DocumentBuilder(notes)
    for sentence in sentences:
        words: list[str] = []
        before = [0]
        for piece in sentence.pieces:
            words += piece.split()
            before.append(len(words))
        spans = [(before[a], before[b], label) for a, b, label in _labelled(sentence, notes)]
        builder.add(words, spans, sentence.place)
    return builder.finish(id)


def _raw_document(sentences: list[_Sentence], id: str | None, notes: Notes) -> Document:
    """The abstract as it was written, a sentence a line, with nothing to betray the terms."""
    text, entities = "", []
    for sentence in sentences:
        text += "\n" if text else ""
        before = [len(text)]
        for piece in sentence.pieces:
            text += piece
            before.append(len(text))
        for first, last, label in _labelled(sentence, notes):
            term = text[before[first] : before[last]]
            start, end = before[last] - len(term.lstrip()), before[first] + len(term.rstrip())
            entities.append(Entity(start, end, label))
    return Document(text, entities, id=id)


def _recognise(sample: Sample) -> bool:
    return sample.text.lstrip().startswith("<") and bool(
        re.search(r"<(cons|articleinfo)[ >]", sample.text)
    )


register_format(Format("genia", read, recognise=_recognise, is_corpus=True))
