"""The text of a record: a string, a list of words, or a list of sentences."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from typing import Any

from span_ner.document import Document, Offsets, Sentence
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.characters import unit_offsets


class Text:
    """A string with its words. Given words are joined as `Document.from_words` joins them."""

    def __init__(self, string: str = "", given: list[list[str]] | None = None) -> None:
        self.given = given
        self.string = string if given is None else Document.from_words(given).text
        self._offsets: dict[str, list[int]] = {}

    def index(self, offset: int, counting: str | None) -> int:
        """The character at an offset that counts other units, or -1 if none starts there."""
        if counting is None or counting == "code-points":
            return offset
        if counting not in self._offsets:
            self._offsets[counting] = unit_offsets(self.string, counting)
        offsets = self._offsets[counting]
        index = bisect_left(offsets, offset)
        return index if offsets[index : index + 1] == [offset] else -1

    @cached_property
    def words(self) -> list[Offsets]:
        """The given words, or else what white space separates."""
        if self.given is None:
            return [match.span() for match in re.finditer(r"\S+", self.string)]
        ends = accumulate(len(word) + 1 for words in self.given for word in words)
        lengths = (len(word) for words in self.given for word in words)
        return [(end - 1 - length, end - 1) for end, length in zip(ends, lengths, strict=True)]

    @cached_property
    def first_words(self) -> list[int]:
        """The index of each sentence's first word, and the count of all words."""
        lengths = map(len, self.given) if self.given else [len(self.words)]
        return list(accumulate(lengths, initial=0))

    def sentences(self) -> list[Sentence]:
        bounds = zip(self.first_words, self.first_words[1:], strict=False)
        parts = ([word for word in self.words[a:b] if word[0] < word[1]] for a, b in bounds)
        return [Sentence(words) for words in parts if words]


def text_of(record: Record, name: str) -> Text | None:
    """The text under a key, or under "outer.inner". None if there is none."""
    value = value_of(record, name)
    if isinstance(value, str):
        return Text(value)
    if type(value) in (int, float):  # a spreadsheet's cell
        return Text(str(value))
    if not isinstance(value, list):
        return None
    if (words := _words(value)) is not None:
        return Text(given=[words])
    sentences = [_words(item) if isinstance(item, list) else None for item in value]
    return None if None in sentences else Text(given=[words or [] for words in sentences])


def value_of(record: Record, name: str) -> Any:
    outer, _, inner = name.partition(".")
    if name not in record and isinstance(record.get(outer), dict):
        return record[outer].get(inner)
    return record.get(name)


def _words(value: list[Any]) -> list[str] | None:
    """A list of strings, or of objects that each have a word."""
    if value and all(isinstance(item, dict) for item in value):
        key = min(value[0], key=names.TEXT.rank, default="")
        value = [item.get(key) if key in names.TEXT else None for item in value]
    return value if all(isinstance(word, str) for word in value) else None
