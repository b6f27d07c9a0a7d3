"""Where a file of records keeps its texts and entities: the `layout` that its reader follows."""

from dataclasses import dataclass, field

from span_ner.document import Offsets
from span_ner.formats.files.json_files import Record
from span_ner.formats.standard.spans.items import Item, KeyPath, whole_number
from span_ner.formats.standard.spans.records import Route
from span_ner.formats.standard.spans.texts import Text


@dataclass(frozen=True)
class OffsetFields:
    """The fields of an entity's offsets, and what they count.

    ends: "exclusive", "inclusive", "length", or "text" if the entity's own text gives its length.
    first: the number of the first character or word: 0, 1, or the record's key that has it.
    sentence: the field that says in which sentence the words are counted.
    omits_zero: whether a start of 0 is left out, as in the JSON of protocol buffers.
    counting: what a character is, as the option `offsets` names it.
    """

    start: str
    end: str
    units: str = "characters"
    ends: str = "exclusive"
    first: int | str = 0
    sentence: str | None = None
    omits_zero: bool = False
    counting: str | None = None

    @property
    def is_plain(self) -> bool:
        """Whether they count as a document does."""
        return (self.units, self.ends, self.first) == ("characters", "exclusive", 0)

    def numbers(self, item: Item, record: Record) -> Offsets | None:
        """The item's offsets from 0 with an exclusive end, in its own units."""
        start = whole_number(item.fields.get(self.start, 0 if self.omits_zero else None))
        given = item.fields.get(self.end)
        end = len(given) if self.ends == "text" and isinstance(given, str) else whole_number(given)
        first = whole_number(record.get(self.first)) if isinstance(self.first, str) else self.first
        if start is None or end is None or first is None:
            return None
        end += {"exclusive": 0, "inclusive": 1}.get(self.ends, start)
        return start - first, end - first

    def span(self, item: Item, record: Record, text: Text) -> Offsets | None:
        """The item's characters, or None if it is empty or outside the text."""
        start, end = self.numbers(item, record) or (0, 0)
        if self.units == "characters":
            start, end = text.index(start, self.counting), text.index(end, self.counting)
            return (start, end) if 0 <= start < end <= len(text.string) else None
        low, high = 0, len(text.words)
        if self.sentence:
            index = whole_number(item.fields.get(self.sentence))
            if index is None or not 0 <= index < len(text.first_words) - 1:
                return None
            low, high = text.first_words[index : index + 2]
        if not 0 <= start < end <= high - low:
            return None
        return text.words[low + start][0], text.words[low + end - 1][1]

    def describe(self) -> str:
        ends = f"{self.ends} ends" if self.ends.endswith("clusive") else "as a length"
        first = f" from {self.first!r}" if self.first else ""
        zero = ", a missing start as 0" if self.omits_zero else ""
        fields = f"{self.start!r} and {self.end!r}"
        return f"offsets in {fields} that count {self.units}{first}, {ends}{zero}"


@dataclass
class SpanLayout:
    """Records with a list of entities, or rows that are an entity each.

    paths: of the entities in a record. () means that each record is one entity.
    offsets: None if the entities have only their `quoted` text.
    label: the label's field. With none, it is the path's key if `is_keyed`.
    is_grouped: whether the records that share a text and an id are one document.
    predicted: keys with a model's entities, which are counted and not read.
    known_keys: those of the sampled records.
    unreviewed: why the entities are no gold, if they are not.
    """

    paths: list[KeyPath]
    text: str
    offsets: OffsetFields | None = None
    quoted: str | None = None
    label: str | None = None
    is_keyed: bool = False
    annotator: str | None = None
    id: str = ""
    is_grouped: bool = False
    predicted: list[str] = field(default_factory=list)
    known_keys: frozenset[str] = frozenset()
    unreviewed: str | None = None
    route: Route = ()

    @property
    def key(self) -> str:
        """The record's key that holds the entities, or "" for the record itself."""
        return "".join(self.paths[0][:1])

    def describe(self) -> str:
        keys = ", ".join(repr(".".join(path)) for path in self.paths)
        entities = f"entities in {keys}" if self.key else "a row an entity"
        unplaced = f"no offsets but their text in {self.quoted!r}"
        offsets = self.offsets.describe() if self.offsets else unplaced
        unnamed = "their keys as labels" if self.is_keyed else "no labels"
        labels = f"labels in {self.label!r}" if self.label else unnamed
        return f"the text in {self.text!r}; {entities}; {offsets}; {labels}"


@dataclass
class TagLayout:
    """Records with a tag for each word.

    text: the key of the words, or "key.field" in a list of pairs or of objects.
    tags: the same for each layer of tags, with the names of its integers.
    """

    text: str
    tags: dict[str, list[str] | None]
    unreviewed: str | None = None
    route: Route = ()

    def describe(self) -> str:
        return f"words in {self.text!r}; their tags in {', '.join(map(repr, self.tags))}"
