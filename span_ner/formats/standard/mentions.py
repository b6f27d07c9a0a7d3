"""Finds the places where a text repeats the words of given entities."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import regex

from span_ner.document import Entity

# These scripts put no space around a name, so each of their characters counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?=[{_UNSPACED}\p{{S}}])\X|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|\p{{N}}+", regex.VERSION1
)


@dataclass
class _Node:
    """A node of a trie of words. `entity` is the one whose words end here."""

    children: dict[str, "_Node"] = field(default_factory=dict)
    entity: Entity | None = None


class Mentions:
    """Matches whole words, whatever their case and the spaces or punctuation between them."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        self._root = _Node()
        self._labels: dict[str, str] = {}  # each word of an entity -> its label
        for entity in entities:
            node = self._root
            for word in map(_folded, _WORD.findall(entity.text)):
                node = node.children.setdefault(word, _Node())
                self._labels.setdefault(word, entity.label)
            if node.entity is None or entity.text.islower():
                node.entity = entity

    def find(self, text: str, is_prose: bool = False) -> Iterator[Entity]:
        """The longest mention that starts at each word. In prose, "us" is no mention of "US"."""
        matches = list(_WORD.finditer(text))
        words = [_folded(match[0]) for match in matches]
        for first, match in enumerate(matches):
            if longest := self._longest(words, first):
                last, entity = longest
                is_common_word = first == last and match[0].islower() and not entity.text.islower()
                if not (is_prose and is_common_word):
                    yield Entity(match.start(), matches[last].end(), entity.label)

    def label_of_part(self, text: str) -> str | None:
        """A label, if the text has nothing but words of entities, as "Lee, Ann" or "Lee" has."""
        labels = [self._labels.get(_folded(word)) for word in _WORD.findall(text)]
        return labels[0] if labels and all(labels) else None

    def _longest(self, words: list[str], first: int) -> tuple[int, Entity] | None:
        node, found = self._root, None
        for last in range(first, len(words)):
            if words[last] not in node.children:
                break
            node = node.children[words[last]]
            if node.entity:
                found = last, node.entity
        return found


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()
