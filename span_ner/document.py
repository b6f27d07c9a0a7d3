"""Documents, their words and their entities. All offsets count code points, end exclusive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from span_ner.common.drawing import draw_for_notebook

Offsets = tuple[int, int]

# Which line breaks of raw text end a sentence: those that the writer made, all, or none.
LINE_BREAKS = ("auto", "always", "never")
INCOMPLETE = "incomplete"  # in `extra`: if true, a span that is not marked may be an entity too


@dataclass(frozen=True, slots=True)
class Entity:
    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None

    @property
    def key(self) -> tuple[int, int, str]:
        """What must agree for two entities to be the same."""
        return self.start, self.end, self.label


@dataclass(slots=True)
class Sentence:
    """The offsets of one or more words, in order."""

    words: list[Offsets]

    @property
    def start(self) -> int:
        return self.words[0][0]

    @property
    def end(self) -> int:
        return self.words[-1][1]


@dataclass
class Document:
    """A text and its entities.

    `sentences` is None for raw text, whose words are found when needed.
    `line_breaks` is one of `LINE_BREAKS`, or None to leave it to the model. No file stores it.
    `extra` holds the keys of a record that pass through. `annotated_labels` are the labels that
    were looked for in the text; None means all. Entities are checked against the text, given
    their `text`, made unique, and sorted by start, longer first.
    """

    text: str
    entities: list[Entity] = field(default_factory=list)
    sentences: list[Sentence] | None = None
    id: Any = None
    extra: dict[str, Any] = field(default_factory=dict)
    annotated_labels: list[str] | None = None
    line_breaks: str | None = field(default=None, kw_only=True, compare=False)
    # Why the entities are no gold, if nobody has reviewed them or looked for any.
    unreviewed: str | None = field(default=None, kw_only=True, compare=False)

    def __post_init__(self) -> None:
        unique: dict[tuple[int, int, str], Entity] = {}
        for entity in self.entities:
            start, end, label = entity.key
            if not 0 <= start < end <= len(self.text):
                raise ValueError(
                    f"the {label} entity at {start}-{end} is empty or outside "
                    f"the text of {len(self.text)} characters"
                )
            text = self.text[start:end]
            if entity.text != text:
                entity = Entity(start, end, label, text, entity.score)
            unique.setdefault(entity.key, entity)
        self.entities = sorted(unique.values(), key=lambda e: (e.start, -e.end, e.label))

    @classmethod
    def from_words(
        cls,
        sentences: Iterable[Sequence[str]],
        spans: Iterable[tuple[int, int, int, str]] = (),
        id: Any = None,
        extra: dict[str, Any] | None = None,
    ) -> "Document":
        """Join words by a space and sentences by a newline. Empty sentences are left out.

        A span is (sentence index, first word, the word after the last, label).
        """
        lines: list[str] = []
        offsets: list[list[Offsets]] = []
        position = 0
        for words in sentences:
            offsets.append([])
            for word in words:
                offsets[-1].append((position, position + len(word)))
                position += len(word) + 1
            if words:
                lines.append(" ".join(words))
        entities = []
        for index, start, end, label in spans:
            if not 0 <= start < end <= len(offsets[index]):
                raise ValueError(
                    f"the {label} entity over words {start}-{end} is empty or outside "
                    f"sentence {index + 1}, which has {len(offsets[index])} words"
                )
            entities.append(Entity(offsets[index][start][0], offsets[index][end - 1][1], label))
        kept = [Sentence(words) for words in offsets if words]
        return cls("\n".join(lines), entities, kept, id, extra or {})

    @property
    def is_incomplete(self) -> bool:
        """Whether only some of the entities that were looked for are marked."""
        return self.extra.get(INCOMPLETE) is True

    def is_annotated_for(self, label: str) -> bool:
        """Whether entities of this label were looked for."""
        return self.annotated_labels is None or label in self.annotated_labels

    def words_of(self, sentence: Sentence) -> list[str]:
        return [self.text[start:end] for start, end in sentence.words]

    def _repr_html_(self) -> str:
        """How a notebook shows a document."""
        return draw_for_notebook(self.text, self.entities)


def outermost(entities: Iterable[Entity]) -> list[Entity]:
    """Entities that do not overlap: of two that do, the earlier, longer, then likelier stays."""
    kept: list[Entity] = []
    for entity in sorted(entities, key=lambda e: (e.start, -e.end, -(e.score or 0.0))):
        if not kept or entity.start >= kept[-1].end:
            kept.append(entity)
    return kept
