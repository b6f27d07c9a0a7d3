"""Scripts that are written without spaces, in corpora that split them into words.

A column file gives "นก มา หา", and the text to tag is "นกมาหา". With the spaces between such
letters hidden from the encoder, the two are the same to a model.
"""

from collections.abc import Iterable, Sequence

import regex

from span_ner.document import Document, Offsets
from span_ner.processing.pieces import PieceEncoder

_SCRIPTS = ("Thai", "Lao", "Khmer", "Myanmar", "Han", "Hiragana", "Katakana")
_LETTER = "[ー" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS) + "]"
_UNSPACED = regex.compile(_LETTER)
_GAP = regex.compile(rf"(?<={_LETTER}) (?={_LETTER})")

MIN_SHARE = 0.2  # of all characters, for a corpus to count as written in these scripts
MIN_GAPS = 0.1  # for each such letter; running Thai has a space between its phrases, and far fewer


def is_split(documents: Iterable[Document]) -> bool:
    """Whether the text is in such a script, and comes cut into words."""
    characters = letters = gaps = 0
    for document in documents:
        text = document.text
        own = 0 if text.isascii() else len(_UNSPACED.findall(text))
        characters += len(text)
        letters += own
        if own and document.sentences is not None:
            gaps += sum(len(sentence.words) for sentence in document.sentences)
        elif own:
            gaps += len(_GAP.findall(text))
    return letters > MIN_SHARE * characters and gaps > MIN_GAPS * letters


def without_gaps(text: str, words: Sequence[Offsets]) -> list[Offsets]:
    """Each word that follows such a space is made to start where the word before it ends."""
    joined = list(words)
    for index in range(1, len(words)):
        start, end = words[index]
        if start - 1 == words[index - 1][1] and _GAP.match(text, start - 1):
            joined[index] = start - 1, end
    return joined


def split_joined(encoder: PieceEncoder, text: str, words: Sequence[Offsets]) -> list[Offsets]:
    """As `PieceEncoder.split`, by the pieces that the text has without those spaces."""
    parts, offsets, shifts, position = [], [], [], 0
    previous_end = None
    for (start, end), (joined_start, _) in zip(words, without_gaps(text, words), strict=True):
        gap = "" if joined_start == previous_end else " "
        position += len(gap)
        parts.append(gap + text[start:end])
        offsets.append((position, position + end - start))
        shifts.append(start - position)
        position, previous_end = position + end - start, end
    cut, word = [], 0
    for start, end in encoder.split("".join(parts), offsets):
        cut.append((start + shifts[word], end + shifts[word]))
        word += end == offsets[word][1]
    return cut
