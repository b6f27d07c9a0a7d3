"""The matches of a list of terms, as annotation or beside a model's entities."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from span_ner.document import INCOMPLETE, Document, Entity, outermost
from span_ner.formats.cleaning import new_label
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.processing.phrases import Phrases, spelling
from span_ner.redaction.lists import PatternList

_UNSURE = ""  # as a label: the term has several
_CELL_OR_PARAGRAPH_END = re.compile(r"\t|\n\s*\n|\r\s*\r")


class Terms:
    """Finds terms as whole words. One with a capital matches as written, or all in capitals.

    patterns: regular expressions and their labels, whose matches count as terms do.
    labels: after `options` has renamed and dropped some of the `listed_labels`.
    digest: changes if the terms or their labels do.
    """

    def __init__(
        self,
        rows: Iterable[tuple[str, str]],
        options: ReadOptions,
        notes: Notes,
        patterns: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._labels: dict[str, str] = {}  # by a term's spelling
        renamed: dict[str, str | None] = {}
        digest = hashlib.sha256()
        for term, listed in rows:
            if listed not in renamed:
                renamed[listed] = new_label(listed, options)
            if (label := renamed[listed]) is None:
                continue
            key = spelling(term)
            digest.update(f"{key}\t{label}\t".encode("utf-8", "surrogatepass"))
            if self._labels.setdefault(key, label) not in (label, _UNSURE):
                notes.skip("terms with several labels", quote(term))
                self._labels[key] = _UNSURE
        patterns = list(patterns)
        renamed |= {listed: new_label(listed, options) for _, listed in patterns}
        self._patterns = PatternList((each, new) for each, old in patterns if (new := renamed[old]))
        digest.update(ascii(self._patterns.rows).encode())
        self.count = len(self._labels) + len(self._patterns.rows)
        self.listed_labels = sorted(renamed)
        self.labels = sorted(set(filter(None, renamed.values())))
        self.digest = digest.hexdigest()
        self._in_other_case: dict[str, str] = {}
        for key, label in self._labels.items():
            other = key.casefold() if key == key.lower() else key.upper()
            if other != key and self._in_other_case.setdefault(other, label) != label:
                self._in_other_case[other] = _UNSURE
        self._phrases = Phrases(self._labels)

    def find(self, document: Document) -> list[Entity]:
        """Of matches that overlap, the earliest and then the longest."""
        matches = outermost(self._matches(document))
        return [match for match in matches if match.label != _UNSURE]

    def annotate(self, document: Document, flat: bool = False) -> Document:
        """Add the matches as partial annotation. The document's own entities come first."""
        own = document.entities
        entities = _joined(own, self.find(document), flat)
        labels = document.annotated_labels or [entity.label for entity in own]
        return replace(
            document,
            entities=entities,
            annotated_labels=sorted({*labels, *self.labels}),
            extra=document.extra | {INCOMPLETE: True},
            unreviewed=None,
        )

    def add_to_prediction(self, document: Document, flat: bool = False) -> Document:
        """Add the matches with a score of 1. They come before the model's entities."""
        matches = [replace(match, score=1.0) for match in self.find(document)]
        return replace(document, entities=_joined(matches, document.entities, flat))

    def _matches(self, document: Document) -> Iterator[Entity]:
        sentences = list(enumerate(document.sentences or ()))
        starts = {start: index for index, sentence in sentences for start, _ in sentence.words}
        ends = {end: index for index, sentence in sentences for _, end in sentence.words}
        for start, end, found in self._phrases.find(document.text):
            if sentences and starts.get(start, -1) != ends.get(end):
                continue  # given words and sentences are never cut or joined
            label = self._label(found)
            if label is not None and not _CELL_OR_PARAGRAPH_END.search(document.text, start, end):
                yield Entity(start, end, label)
        for match in self._patterns.find(document.text):
            if not sentences or starts.get(match.start, -1) == ends.get(match.end):
                yield match

    def _label(self, found: str) -> str | None:
        for key in (found, found.casefold()):
            for labels in (self._labels, self._in_other_case):
                if key in labels:
                    return labels[key]
        return None


def _joined(first: Sequence[Entity], second: Sequence[Entity], flat: bool) -> list[Entity]:
    """Both lists, less those of `second` that have a span of `first`.

    With `flat`, those that cross one go too, and then only the outermost stay.
    """
    taken = {(entity.start, entity.end) for entity in first}
    added = [entity for entity in second if (entity.start, entity.end) not in taken]
    if not flat:
        return [*first, *added]
    outer = outermost(first)
    starts = [entity.start for entity in outer]

    def is_inside(offset: int) -> bool:
        index = bisect_left(starts, offset) - 1
        return index >= 0 and offset < outer[index].end

    added = [
        entity for entity in added if not is_inside(entity.start) and not is_inside(entity.end)
    ]
    return outermost([*outer, *added])
