"""Words -> the word pieces that a token classifier got in training, from a list of words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from span_ner.document import Offsets
from span_ner.processing.pieces import Chunk, PieceEncoder, Pieces

_JOINERS = frozenset("@./:_+=")  # corpora keep an address, a date or a code as one word


class SeparateWordEncoder(PieceEncoder):
    """Each word stands after a space. Its first piece has its tag, even if that is the space."""

    def chunk_bounds(
        self, words: Sequence[str], offsets: Sequence[Offsets]
    ) -> list[tuple[int, int]]:
        joined = set()  # the words that stay with the one before them
        for index in range(1, len(words) - 1):
            if words[index] in _JOINERS:
                before, own, after = offsets[index - 1 : index + 2]
                sides = words[index - 1][-1:] + words[index + 1][:1]
                if (before[1], after[0]) == own and sides.isascii() and sides.isalnum():
                    joined |= {index, index + 1}
        return list(pairwise(index for index in range(len(words) + 1) if index not in joined))

    def _encode_chunks(self, chunks: list[Chunk]) -> Iterator[Pieces]:
        for pieces in super()._encode_chunks(chunks):
            pieces.first[0] = 0
            yield pieces
