"""Words -> the word pieces that a transformer would get from running text."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import regex
from tokenizers import Encoding, Tokenizer
from tokenizers.models import Unigram, WordPiece

from span_ner.document import Offsets
from span_ner.processing.words import WORD_BREAK

MAX_PIECES_PER_WORD = 24  # a longer word keeps its first pieces; its offsets stay whole
MAX_CHARACTERS_PER_WORD = 400
MAX_CHARACTERS_PER_CHUNK = 1_000  # WordPiece takes cubic time
MAX_REMEMBERED_CHUNKS = 100_000
NUM_SHAPES = 6
SHAPES_WITH_CAPITALS = (2, 3, 4)

# Words with no space between them, such as ("China", ","), are encoded together.
Chunk = tuple[str, ...]

_SPACE = regex.compile(r"\s")
_KOREAN_ENDINGS = {
    WordPiece: regex.compile(r"##\p{Hangul}{2,}"),
    Unigram: regex.compile(r"\p{Hangul}{2,}"),  # a word's first piece has a mark
}
_MARK = regex.compile(r"[\p{M}\p{Cf}]")


@dataclass(slots=True)
class Pieces:
    """`ids` and `shapes` have an item for each piece; `first` and `last`, a piece for each word."""

    ids: list[int] = field(default_factory=list)
    shapes: list[int] = field(default_factory=list)
    first: list[int] = field(default_factory=list)
    last: list[int] = field(default_factory=list)
    stops: set[int] = field(default_factory=set)  # a document's pieces that stand for its layout

    @classmethod
    def joined(cls, parts: Iterable["Pieces"]) -> "Pieces":
        """The parts in a row. One that has no word is a full stop."""
        whole = cls()
        ids, shapes, first, last = whole.ids, whole.shapes, whole.first, whole.last
        for part in parts:
            position = len(ids)
            ids += part.ids
            shapes += part.shapes
            if not part.first:
                whole.stops.add(position)
            for piece in part.first:
                first.append(position + piece)
            for piece in part.last:
                last.append(position + piece)
        return whole


def word_shape(word: str) -> int:
    """Letter case, which an uncased encoder cannot see. 0 is left for special pieces."""
    if word.islower():
        return 1
    if word.isupper():
        return 2
    if word[:1].isupper() and word[1:].islower():
        return 3
    return 4 if word.lower() != word else 5


class PieceEncoder:
    """Reads `tokenizer.json`. No piece crosses a space, so each chunk is encoded only once."""

    def __init__(self, tokenizer_file: str | Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
        probe = self.tokenizer.encode("a")
        content = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self.opening: list[int] = probe.ids[: content[0]]
        self.closing: list[int] = probe.ids[content[-1] + 1 :]
        unknown = (self.tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>"))
        self.unknown_id: int = next((i for i in unknown if i is not None), probe.ids[content[0]])
        self.stop_id: int = self.tokenizer.encode("a.", add_special_tokens=False).ids[-1]
        self._remembered: dict[Chunk, Pieces] = {}

    def encode(
        self, words: Sequence[str], offsets: Sequence[Offsets], stops: Container[int] = ()
    ) -> Pieces:
        """Every word gets a piece: one that gives none, such as a control character, is unknown.

        A full stop that belongs to no word follows each word that ends at an offset in `stops`.
        """
        bounds = self.chunk_bounds(words, offsets)
        chunks = [tuple(words[start:end]) for start, end in bounds]
        if len(self._remembered) > MAX_REMEMBERED_CHUNKS:
            self._remembered = {}
        remembered = self._remembered
        new = [chunk for chunk in dict.fromkeys(chunks) if chunk not in remembered]
        # Long chunks, as in Chinese, seldom come again.
        local: dict[Chunk, Pieces] = {}
        for chunk, encoded in zip(new, self._encode_chunks(new), strict=True):
            store = remembered if sum(map(len, chunk)) <= 40 else local
            store[chunk] = encoded

        parts, stop = [], Pieces([self.stop_id], [word_shape(".")])
        for chunk, (_, end) in zip(chunks, bounds, strict=True):
            parts.append(remembered.get(chunk) or local[chunk])
            if offsets[end - 1][1] in stops:
                parts.append(stop)
        return Pieces.joined(parts)

    def chunk_bounds(
        self, words: Sequence[str], offsets: Sequence[Offsets]
    ) -> list[tuple[int, int]]:
        """The runs of words that are encoded together."""
        return _chunk_bounds(offsets)

    def split(self, text: str, words: Sequence[Offsets]) -> list[Offsets]:
        """The words, cut wherever a piece starts in one. A letter keeps its marks."""
        chunks = [words[start:end] for start, end in _chunk_bounds(words)]
        encodings = self.tokenize([text[chunk[0][0] : chunk[-1][1]] for chunk in chunks])
        parts: list[Offsets] = []
        for chunk, encoding in zip(chunks, encodings, strict=True):
            starts = sorted({chunk[0][0] + start - 1 for start, _ in encoding.offsets})
            for start, end in chunk:
                inner = starts[bisect_right(starts, start) : bisect_left(starts, end)]
                if inner and (not text[start].isalnum() or _SPACE.search(text, start, end)):
                    inner = []  # an emoji, or a word that is hyphenated across lines
                cuts = [cut for cut in inner if not _MARK.match(text, cut)]
                parts += pairwise([start, *cuts, end])
        return parts

    def allow_long_chunks(self) -> None:
        """To WordPiece a word of over 100 characters is unknown. A Thai phrase may be longer."""
        if hasattr(self.tokenizer.model, "max_input_chars_per_word"):
            self.tokenizer.model.max_input_chars_per_word = MAX_CHARACTERS_PER_CHUNK

    def split_korean_endings(self) -> None:
        """Retire the endings of several syllables. Many join a name to its particle.

        Such a piece gets a leading space, which no word has, so that the ids keep no gap.
        """
        if (ending := _KOREAN_ENDINGS.get(type(self.tokenizer.model))) is None:
            return
        if endings := set(filter(ending.fullmatch, self.tokenizer.get_vocab(False))):
            stored = json.loads(self.tokenizer.to_str())
            vocabulary = stored["model"]["vocab"]  # piece -> id, or Unigram's [piece, score]s
            pairs = vocabulary.items() if isinstance(vocabulary, dict) else vocabulary
            renamed = [(" " + piece if piece in endings else piece, n) for piece, n in pairs]
            stored["model"]["vocab"] = type(vocabulary)(renamed)
            self.tokenizer = Tokenizer.from_str(json.dumps(stored))
            self.tokenizer.encode_special_tokens = True
            self._remembered = {}

    def unbroken(self, word: str) -> str:
        """A word that is hyphenated across lines, as it would stand on one."""
        parts = WORD_BREAK.split(word)
        for index in range(1, len(parts), 2):
            if not self.is_compound(*parts[index - 1 : index + 2]):
                parts[index] = ""
        return "".join(parts)

    def is_compound(self, head: str, hyphen: str, tail: str) -> bool:
        """Whether a hyphen at a line's end is the word's own: "Bonn-based", not "Copen-hagen"."""
        if hyphen == "\u00ad":
            return False
        if not (head[-1:] + tail[:1]).isalpha() or head[-1:].isupper() != tail[:1].isupper():
            return True
        # The halves of a compound are words, and so take few pieces.
        joined, first, second = map(len, self.tokenize([head + tail, head, tail]))
        return joined >= first + second and second == 1 and len(tail) > 2

    def tokenize(self, texts: list[str]) -> list[Encoding]:
        """Each text as it is after a space. A tokenizer refuses lone surrogates."""
        spaced = [" " + text.encode("utf-8", "replace").decode("utf-8") for text in texts]
        return self.tokenizer.encode_batch(spaced, add_special_tokens=False) if texts else []

    def _encode_chunks(self, chunks: list[Chunk]) -> Iterator[Pieces]:
        """Words that would share an unknown piece, as "Paris" and an emoji do, are set apart."""
        cut = [[word[:MAX_CHARACTERS_PER_WORD] for word in chunk] for chunk in chunks]
        for words, encoding in zip(cut, self.tokenize(list(map("".join, cut))), strict=True):
            pieces = self._align(words, encoding)
            borders = [
                index
                for index in range(1, len(words))
                if pieces.first[index] == pieces.last[index - 1]
                and pieces.ids[pieces.first[index]] == self.unknown_id
            ]
            if borders:
                parts = [words[start:end] for start, end in pairwise([0, *borders, len(words)])]
                encodings = self.tokenize(list(map("".join, parts)))
                pieces = Pieces.joined(map(self._align, parts, encodings))
            yield pieces

    def _align(self, words: list[str], encoding: Encoding) -> Pieces:
        """Give each word of a chunk its pieces. Two words may share one, as `),` in RoBERTa."""
        ids, offsets = encoding.ids, encoding.offsets
        piece_ends = [end for _, end in offsets]
        pieces = Pieces()
        taken = 0  # pieces of the encoding before this one are dealt with
        word_start = 1  # after the leading space
        for word in words:
            word_end = word_start + len(word)
            low = high = bisect_right(piece_ends, word_start)
            while high < len(ids) and offsets[high][0] < word_end:
                high += 1
            if low == high:
                own, first = [self.unknown_id], len(pieces.ids)
            else:
                # A piece that is only the leading space stays in, but does not stand for the word.
                own = ids[taken : min(high, low + MAX_PIECES_PER_WORD)]
                first = max(len(pieces.ids) + max(low - taken, -1), 0)
                taken = high
            pieces.ids += own
            pieces.shapes += [word_shape(word)] * len(own)
            pieces.first.append(first)
            pieces.last.append(len(pieces.ids) - 1)
            word_start = word_end
        return pieces


def _chunk_bounds(offsets: Sequence[Offsets]) -> list[tuple[int, int]]:
    """The first word of each chunk, and the word after its last."""
    cuts = [i for i in range(len(offsets)) if i == 0 or offsets[i][0] != offsets[i - 1][1]]
    return list(pairwise([*cuts, len(offsets)]))
