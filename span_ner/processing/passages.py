"""Document -> passages: runs of sentences that the transformer reads in one go."""

import random
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

from span_ner.document import Document, Offsets, Sentence
from span_ner.errors import UserError
from span_ner.processing.layout import check_line_breaks
from span_ner.processing.pieces import PieceEncoder, Pieces
from span_ner.processing.segmentation import lacks_stop, paragraphs, sentences_of
from span_ner.processing.unspaced import split_joined, without_gaps
from span_ner.processing.words import WORD_BREAK, word_pattern


@dataclass(frozen=True)
class PassageSettings:
    passage_pieces: int = 160  # sentences are joined up to this size; 0 keeps each one alone
    margin: int = 0  # pieces of context on each side
    unit: str = "sentence"  # or "paragraph": the stretch that spans are scored in
    max_words: int = 256  # the side of the span grid; a longer unit is covered in overlapping parts
    split_hyphens: bool = False
    window: int = 512  # the most pieces that the encoder takes
    fill_window: bool = False  # widen the margins until the window is full
    line_breaks: str = "auto"  # for a document that does not say
    stops: str = "raw"  # which sentences get a full stop if they lack one: raw text's, all or none
    word_rules: int = 1  # the version; a stored model that names none has the first
    piece_spans: bool = False  # words are cut into their pieces, where spans can start and end
    join_words: bool = False  # hide the spaces between words of a script that is written with none
    special_pieces: bool = True  # the encoder's own around each passage, such as [CLS] and [SEP]

    def __post_init__(self) -> None:
        if self.unit not in ("sentence", "paragraph"):
            raise UserError(f"unit is {self.unit!r}; choose sentence or paragraph.")
        if self.passage_pieces < 0 or self.margin < 0 or self.max_words < 2:
            raise UserError("passage_pieces and margin must be 0 or more, and max_words 2 or more.")
        if self.stops not in ("raw", "all", "none"):
            raise UserError(f"stops is {self.stops!r}; choose raw, all or none.")
        check_line_breaks(self.line_breaks)
        word_pattern(self.word_rules, self.split_hyphens)


@dataclass(frozen=True, slots=True)
class Segment:
    """Words whose spans are scored together: a sentence, or a part of a long one.

    Positions count the document's words, end exclusive. Parts overlap, so a span belongs to
    the part that it is most central in: the one where `start + end` lies in `centres`.
    """

    start: int
    end: int
    centres: range

    def __len__(self) -> int:
        return self.end - self.start

    def owns(self, start: int, end: int) -> bool:
        return start + end in self.centres


@dataclass(slots=True)
class Passage:
    """`pieces` includes the margins and the special pieces; `words` and `offsets` do not."""

    segments: list[Segment]
    words: list[str]
    offsets: list[Offsets]
    pieces: Pieces

    @property
    def start(self) -> int:
        return self.segments[0].start

    def to_json(self) -> dict[str, list]:
        """What AllenNLP writes for a passage in a file of predictions."""
        return {"words": self.words, "offsets": self.offsets}

    def characters(self, start: int, end: int) -> Offsets:
        """Where a span of the document's words lies in its text."""
        return self.offsets[start - self.start][0], self.offsets[end - 1 - self.start][1]


class PassageBuilder:
    def __init__(self, encoder: PieceEncoder, settings: PassageSettings) -> None:
        self.encoder = encoder
        self.settings = settings
        if settings.join_words:
            encoder.allow_long_chunks()
        if settings.piece_spans and settings.word_rules >= 3:
            encoder.split_korean_endings()
        self.opening = encoder.opening if settings.special_pieces else []
        self.closing = encoder.closing if settings.special_pieces else []
        room = settings.window - len(self.opening) - len(self.closing)
        self.margin = min(settings.margin, room // 3)
        self.room = room
        self.passage_pieces = min(settings.passage_pieces, room - 2 * self.margin)

    def sentences(self, document: Document) -> list[Sentence]:
        """The document's sentences, in the words that the model scores."""
        settings, text = self.settings, document.text
        sentences = sentences_of(
            document, settings.split_hyphens, settings.line_breaks, settings.word_rules
        )
        if (settings.split_hyphens or settings.piece_spans) and WORD_BREAK.search(text):
            sentences = [Sentence(list(self._split_compounds(text, s.words))) for s in sentences]
        if settings.piece_spans and settings.join_words:
            sentences = [Sentence(split_joined(self.encoder, text, s.words)) for s in sentences]
        elif settings.piece_spans:
            sentences = [Sentence(self.encoder.split(text, s.words)) for s in sentences]
        return sentences

    def units(self, document: Document) -> list[Sentence]:
        """The stretches that spans are scored in."""
        sentences = self.sentences(document)
        if self.settings.unit == "paragraph":
            return paragraphs(document.text, sentences)
        return sentences

    def build(
        self,
        document: Document,
        units: list[Sentence] | None = None,
        context_dropout: float = 0.0,
        case_fraction: float = 0.0,
    ) -> list[Passage]:
        """The passages of a document. The two fractions vary them for training.

        `context_dropout` of them are broken into sentences with no context at all.
        `case_fraction` of them are shown in lower or in upper case.
        """
        units = self.units(document) if units is None else units
        offsets = [word for unit in units for word in unit.words]
        words = self._spellings(document.text, offsets)
        stops = self._stops(document, units)
        places = offsets  # as the encoder is to see them
        if self.settings.join_words:
            places = [word for unit in units for word in without_gaps(document.text, unit.words)]

        @cache
        def in_case(change: Callable[[str], str]) -> tuple[list[str], Pieces]:
            changed = list(map(change, words))
            return changed, self.encoder.encode(changed, places, stops)

        pieces = self.encoder.encode(words, places, stops)
        passages = []
        for segments in self._runs(units, pieces):
            start, end = segments[0].start, segments[-1].end
            runs, context, shown_words, shown = [segments], True, words, pieces
            if context_dropout or case_fraction:
                # Seeded by the words, so that every run and every worker makes the same choice.
                chance = random.Random(ascii(words[start:end]))
                if chance.random() < context_dropout:
                    runs, context = [[segment] for segment in segments], False
                if chance.random() < case_fraction:
                    changed = in_case(chance.choice([str.lower, str.upper]))
                    if _size(changed[1], start, end) <= self.room:
                        shown_words, shown = changed
            for run in runs:
                start, end = run[0].start, run[-1].end
                cut = self._cut(shown, start, end, context)
                passages.append(Passage(run, shown_words[start:end], offsets[start:end], cut))
        return passages

    def _split_compounds(self, text: str, words: list[Offsets]) -> Iterator[Offsets]:
        """Cut "Bonn-based" at its hyphen also where a line ends there."""
        for start, end in words:
            found = WORD_BREAK.search(text, start, end)
            if found and start < found.start() and found.end() < end:
                head, tail = (start, found.start()), (found.end(), end)
                if self.encoder.is_compound(text[slice(*head)], found[1], text[slice(*tail)]):
                    yield from (head, found.span(1), tail)
                    continue
            yield start, end

    def _spellings(self, text: str, offsets: list[Offsets]) -> list[str]:
        words = [text[start:end] for start, end in offsets]
        if WORD_BREAK.search(text):
            return [word if word.isprintable() else self.encoder.unbroken(word) for word in words]
        return words

    def _stops(self, document: Document, units: list[Sentence]) -> set[int]:
        """Where the encoder is shown a full stop, as it cannot see a line's or a cell's end."""
        settings, text = self.settings, document.text
        line_breaks = document.line_breaks
        if line_breaks is None and document.sentences is None:
            line_breaks = settings.line_breaks
        if settings.stops == "none" or (settings.stops == "raw" and line_breaks in (None, "never")):
            return set()
        sentences = units if settings.unit == "sentence" else self.sentences(document)
        if settings.stops == "raw" and len(sentences) == 1:  # it has no layout
            return set()
        return {sentence.end for sentence in sentences if lacks_stop(text, sentence)}

    def _runs(self, units: list[Sentence], pieces: Pieces) -> Iterator[list[Segment]]:
        limit = self.passage_pieces
        if self.settings.fill_window and limit and len(pieces.ids) <= self.room:
            limit = self.room  # each passage would show the encoder the same, whole document
        run: list[Segment] = []
        for start, end in pairwise(accumulate((len(unit.words) for unit in units), initial=0)):
            parts = self._parts(start, end, pieces)
            if run and (len(parts) > 1 or _size(pieces, run[0].start, end) > limit):
                yield run
                run = []
            if len(parts) > 1:
                yield from ([part] for part in parts)
            else:
                run += parts
        if run:
            yield run

    def _parts(self, start: int, end: int, pieces: Pieces) -> list[Segment]:
        """Cover a unit with parts that fit the window and the grid, each overlapping by half."""
        bounds = []
        first = start
        while True:
            fitting = bisect_left(pieces.last, pieces.first[first] + self.room, first, end)
            last = max(first + 1, min(fitting, first + self.settings.max_words))
            bounds.append((first, last))
            if last == end:
                break
            first += max(1, (last - first) // 2)
        borders = [2 * start, *(a[1] + b[0] for a, b in pairwise(bounds)), 2 * end]
        return [
            Segment(first, last, range(*centres))
            for (first, last), centres in zip(bounds, pairwise(borders), strict=True)
        ]

    def _cut(self, pieces: Pieces, start: int, end: int, context: bool) -> Pieces:
        """The pieces of these words, with their margins and the special pieces."""
        size = min(_size(pieces, start, end), self.room)
        before, after = self._margins(pieces, start, size) if context else (0, 0)
        # The piece before a word's first may be its leading space, which is then kept.
        leading = pieces.first[start - 1] + _size(pieces, start - 1, start) if start else 0
        low = max(0, pieces.first[start] - before)
        high = min(len(pieces.ids), pieces.first[start] + size + after)
        if leading < low and high - leading <= self.room:
            low = leading
        opening, closing = self.opening, self.closing
        shift = len(opening) - low
        return Pieces(
            ids=opening + pieces.ids[low:high] + closing,
            shapes=[0] * len(opening) + pieces.shapes[low:high] + [0] * len(closing),
            first=[piece + shift for piece in pieces.first[start:end]],
            last=[min(piece, high - 1) + shift for piece in pieces.last[start:end]],
        )

    def _margins(self, pieces: Pieces, start: int, size: int) -> tuple[int, int]:
        """How many pieces of context go before and after a passage of `size` pieces."""
        spare = self.room - size
        if not self.settings.fill_window:
            margin = min(self.margin, spare // 2)
            return margin, margin
        # What one side cannot use, at an end of the document, goes to the other.
        following = len(pieces.ids) - pieces.first[start] - size
        before = min(pieces.first[start], max(spare // 2, spare - following))
        return before, spare - before


def _size(pieces: Pieces, start: int, end: int) -> int:
    """How many pieces these words have, with the full stop that may follow them."""
    after = pieces.last[end - 1] + 1
    return after + (after in pieces.stops) - pieces.first[start]
