"""How much of the gold a redaction leaves readable, and how many ordinary words it hides."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import Any

from span_ner.common.tables import plain_table
from span_ner.document import Document, Entity
from span_ner.processing.word_edges import TOKEN


@dataclass
class Readable:
    """Gold entities, and those with all (`wholly`) or some (`partly`) letters and digits left."""

    entities: int = 0
    wholly: int = 0
    partly: int = 0
    documents: int = 0  # in which one is readable

    @property
    def share(self) -> float:
        return (self.wholly + self.partly) / max(self.entities, 1)

    def to_json(self) -> dict[str, Any]:
        return {"readable": self.share} | asdict(self)


@dataclass
class RedactionScores:
    """An ordinary word touches no gold entity. It counts as hidden if any of it is."""

    total: Readable = field(default_factory=Readable)
    labels: dict[str, Readable] = field(default_factory=lambda: defaultdict(Readable))
    documents: int = 0
    ordinary_words: int = 0
    hidden_words: int = 0

    @property
    def hidden_share(self) -> float:
        return self.hidden_words / max(self.ordinary_words, 1)

    def add(self, gold: Document, hidden: Iterable[Entity]) -> None:
        """The label under which something is hidden does not matter."""
        text = gold.text
        is_hidden, is_gold = _mask(hidden, len(text)), _mask(gold.entities, len(text))
        letters = list(accumulate(map(str.isalnum, text), initial=0))
        pairs = zip(text, is_hidden, strict=True)
        shown = list(accumulate((each.isalnum() and not gone for each, gone in pairs), initial=0))
        leaking = set()
        for entity in gold.entities:
            left = shown[entity.end] - shown[entity.start]
            is_whole = left == letters[entity.end] - letters[entity.start]
            for counts in (self.total, self.labels[entity.label]):
                counts.entities += 1
                counts.wholly += left > 0 and is_whole
                counts.partly += left > 0 and not is_whole
            leaking |= {entity.label} if left else set()
        for label in leaking:
            self.labels[label].documents += 1
        self.total.documents += bool(leaking)
        self.documents += 1
        for start, end in (word.span() for word in TOKEN.finditer(text)):
            if text[start].isalnum() and not any(is_gold[start:end]):
                self.ordinary_words += 1
                self.hidden_words += any(is_hidden[start:end])

    def to_json(self) -> dict[str, Any]:
        return {
            "all": self.total.to_json(),
            "labels": {label: self.labels[label].to_json() for label in sorted(self.labels)},
            "documents": self.documents,
            "ordinary_words": {
                "hidden_share": self.hidden_share,
                "words": self.ordinary_words,
                "hidden": self.hidden_words,
            },
        }

    def table(self) -> str:
        rows: list[tuple[Any, ...]] = [
            ("label", "entities", "readable %", "wholly", "in part", "in documents")
        ]
        for label, each in [*sorted(self.labels.items()), ("all", self.total)]:
            share = f"{100 * each.share:.1f}"
            rows.append((label, each.entities, share, each.wholly, each.partly, each.documents))
        return (
            f"{plain_table(rows)}\n\n"
            f"Something stays readable in {self.total.documents:,} of {self.documents:,} "
            f"documents.\nOrdinary words hidden: {self.hidden_words:,} of "
            f"{self.ordinary_words:,} ({100 * self.hidden_share:.1f}%)."
        )


def _mask(entities: Iterable[Entity], length: int) -> bytearray:
    mask = bytearray(length)
    for entity in entities:
        mask[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
    return mask
