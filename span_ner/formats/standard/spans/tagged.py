"""Records with a tag for each word: in two lists, in two strings, or in a list of pairs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import Record, other_keys
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared import review
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import Span, name_of_tag, parse_tag, prefixed, spans_from_tags
from span_ner.formats.shared.verdicts import doubt_about
from span_ner.formats.shared.words import DocumentBuilder
from span_ner.formats.standard.spans.items import whole_number
from span_ner.formats.standard.spans.layout import TagLayout
from span_ner.formats.standard.spans.records import Placed

NO_TAG = (-100, "-100")  # torch's index for a piece that the loss leaves out
_SPECIAL_PIECES = frozenset({"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>"})


def read_tagged(
    records: Iterable[Placed], options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    layout: TagLayout = options.layout
    builder = DocumentBuilder(notes)
    layers = {} if options.texts_only else {key: _Tags(each) for key, each in layout.tags.items()}
    used = [part for name in (layout.text, *layout.tags) for part in (name, name.partition(".")[0])]
    for place, record in records:
        with notes.checking(place):
            given = sentences_at(record, layout.text)
            if given is None:
                raise UserError(f"there are no words in {layout.text!r}. Give a list of them.")
            tags = {
                key: found for key in layers if (found := sentences_at(record, key)) is not None
            }
            for key, found in tags.items():
                _check_lengths(given, found, layout.text, key)
            sentences = []
            for index, pieces in enumerate(given):
                words = pieces = _checked_words(pieces, layout.text)
                spans: list[Span] = []
                for key, found in tags.items():
                    words, values = _joined_pieces(pieces, found[index], notes, place)
                    spans += layers[key].spans(values)
                sentences.append((words, spans))
            extra = other_keys(record, *used)
            for words, spans in sentences:
                builder.add(words, spans, place)
            document = builder.finish(record.get("id"), extra)
            if layers:
                doubt = layout.unreviewed or doubt_about(extra)
                document.unreviewed = doubt if tags else review.NO_ENTITIES
            yield document


def sentences_at(record: Record, name: str) -> list[list[Any]] | None:
    """The values under a key, or under "key.field", a list for each sentence."""
    key, _, field = (name, "", "") if name in record else name.partition(".")
    value = record.get(key)
    if isinstance(value, str) and not field:
        is_listed = " " not in value.strip() and "," in value.strip(",") and key in names.TAGS
        return [value.split("," if is_listed else None)]
    if not isinstance(value, list):
        return None
    if not field:
        return value if _holds(value, list) else [value]
    return [[_cell(row, field) for row in rows] for rows in rows_by_sentence(value)]


def rows_by_sentence(value: list[Any]) -> list[list[Any]]:
    """A sentence of pairs or of objects, or a list of such sentences, as a list of sentences."""
    is_nested = _holds(value, list) and any(_holds(rows, dict | list) for rows in value)
    return value if is_nested else [value]


def _holds(value: list[Any], kind: Any) -> bool:
    return bool(value) and all(isinstance(item, kind) for item in value)


def _cell(row: Any, field: str) -> Any:
    if isinstance(row, dict):
        return row.get(field)
    is_in_row = isinstance(row, list) and field.isdecimal() and 0 < int(field) <= len(row)
    return row[int(field) - 1] if is_in_row else None


def _check_lengths(words: list[list[Any]], tags: list[list[Any]], text: str, key: str) -> None:
    if len(words) != len(tags):
        raise UserError(
            f"there are {len(words)} sentences in {text!r}, but {len(tags)} in {key!r}. "
            "Give a list of tags for each sentence."
        )
    for sentence, values in zip(words, tags, strict=True):
        if len(sentence) != len(values):
            raise UserError(
                f"there are {len(sentence)} words, but {len(values)} tags in {key!r}. "
                "Give one tag for each word."
            )


def _checked_words(values: list[Any], key: str) -> list[str]:
    kinds = set(map(type, values))
    if not kinds <= {str, int, float}:
        raise UserError(f"{key!r} is {quote(values)}. It must be a list of words, each a string.")
    return values if kinds == {str} else list(map(str, values))


def _joined_pieces(
    pieces: list[str], tags: list[Any], notes: Notes, place: str
) -> tuple[list[str], list[Any]]:
    """The words and their tags. An encoder's piece tagged -100 is special, or goes on a word."""
    if not any(mark in tags for mark in NO_TAG):
        return pieces, tags
    notes.change("sentences in an encoder's pieces, joined into words", place)
    marks_starts = any(piece.startswith(("▁", "Ġ")) for piece in pieces)
    words: list[str] = []
    kept = []
    for piece, tag in zip(pieces, tags, strict=True):
        goes_on = not piece.startswith(("▁", "Ġ")) if marks_starts else piece.startswith("##")
        if tag in NO_TAG and piece in _SPECIAL_PIECES:
            continue
        if words and goes_on and (tag in NO_TAG or not marks_starts):
            words[-1] += piece.removeprefix("##")
        elif tag in NO_TAG:
            raise UserError(f"the word {quote(piece)} has -100 for a tag. Give it a real one.")
        else:
            words.append(piece.lstrip("▁Ġ"))
            kept.append(tag)
    return words, kept


class _Tags:
    """Reads one layer, whose tags are strings in any style, or integers with these names."""

    def __init__(self, label_names: list[str] | None) -> None:
        self._names = label_names
        self._known: dict[object, str] = {}

    def spans(self, values: Sequence[Any]) -> list[Span]:
        if not set(map(type, values)) <= {str, int, float, type(None)}:
            raise UserError(f"the tags are {quote(values)}. Each must be a string or an integer.")
        known = self._known
        return spans_from_tags([known.get(value) or self._learn(value) for value in values])

    def _learn(self, value: Any) -> str:
        number = whole_number(value)
        if number is None and isinstance(value, float):
            raise UserError(f"a tag is {value}. It must be a string or a whole number.")
        tag = (value or "O").strip() if number is None else name_of_tag(number, self._names)
        if " " in tag and all(parse_tag(part) is not None for part in tag.split()):
            raise UserError(f"{quote(tag)} is several tags. Give each sentence as a list of them.")
        return self._known.setdefault(value, prefixed(tag))
