"""The document record: the input of prediction, its output, and a training format."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError
from span_ner.formats.files.json_files import (
    Record,
    check_depth,
    expect,
    expect_label,
    expect_words,
    field,
    first_item,
    list_field,
    read_records,
    write_json_lines,
)
from span_ner.formats.format import Format, Rank, Writer, register_format
from span_ner.formats.shared.notes import Notes, quote, quote_keys
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import NO_ENTITIES, REJECTED
from span_ner.formats.shared.unplaced import place_entities
from span_ner.formats.shared.verdicts import pending_field, rejecting_field

_OWN_KEYS = ("id", "text", "entities", "sentences", "word_offsets", "annotated_labels")


def from_record(record: Record, notes: Notes | None = None, place: str = "a record") -> Document:
    """Check a record and make it a document. Without `notes`, any lost entity is an error."""
    expect(record, dict, "a record")
    extra = {key: value for key, value in record.items() if key not in _OWN_KEYS}
    check_depth([extra, record.get("id")])
    text = _given_text(record)
    words = _given_words(record, has_text=text is not None)
    if text is None:
        if words is None:
            raise UserError(
                'the record has no "text", "sentence", "tokens" or "sentences". '
                f"Give it one; its keys are {quote_keys(list(record))}."
            )
        text = _joined(words)
    sentences = None
    if record.get("word_offsets") is not None:
        sentences = _explicit_sentences(record, text)
    elif words is not None:
        sentences = _align(words, text)
    entities = _entities(list_field(record, "entities", dict), text, notes, place)
    if sentences and _given_text(record) is None:
        _refuse_word_offsets(entities, sentences)
    return Document(text, entities, sentences, record.get("id"), extra, annotated_labels(record))


def to_record(document: Document) -> Record:
    """The document as JSON values, which `from_record` reads back unchanged."""
    record: Record = {} if document.id is None else {"id": document.id}
    record["text"] = document.text
    if document.entities or not document.unreviewed:
        record["entities"] = [_entity_record(entity) for entity in document.entities]
    if document.annotated_labels is not None:
        record["annotated_labels"] = list(document.annotated_labels)
    record.update((key, value) for key, value in document.extra.items() if key not in _OWN_KEYS)
    if document.sentences is not None and not _gives(record, document.sentences):
        record["sentences"] = [document.words_of(sentence) for sentence in document.sentences]
        if not _gives(record, document.sentences):
            record["word_offsets"] = [list(map(list, s.words)) for s in document.sentences]
    return record


def without_arrays(value: Any) -> Any:
    """A record with lists and numbers in place of NumPy's, which a data frame's rows have."""
    if isinstance(value, dict):
        return {key: without_arrays(item) for key, item in value.items()}
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        value = value.tolist()
    return list(map(without_arrays, value)) if isinstance(value, list) else value


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    for place, record in read_records(path, options.encoding, notes):
        with notes.checking(place):
            if options.text_field:
                key = "tokens" if isinstance(record.get(options.text_field), list) else "text"
                record[key] = record.get(options.text_field)
            if options.ends == "inclusive":
                for item in list_field(record, "entities", dict):
                    if item.get("end") is not None:
                        item["end"] = field(item, "end", int) + 1
            document = from_record(record, notes, place)
            if record.get("entities") is None:
                document.unreviewed = NO_ENTITIES
            elif any(map(pending_field, record["entities"])):
                document.unreviewed = "records with spans that await review"
            yield document


def write(documents: Iterable[Document], stream: IO[str], notes: Notes) -> None:
    write_json_lines(map(to_record, documents), stream)


def annotated_labels(record: Record) -> list[str] | None:
    """The labels that a record says were looked for, or None for all."""
    if record.get("annotated_labels") is None:
        return None
    return [expect_label(label) for label in field(record, "annotated_labels", list)]


def _given_text(record: Record) -> str | None:
    if record.get("text") is not None:
        return str(field(record, "text", str))
    if record.get("sentence") is not None and not isinstance(record["sentence"], list):
        return str(field(record, "sentence", str))
    return None


def _given_words(record: Record, has_text: bool) -> list[list[str]] | None:
    if record.get("sentences") is not None:
        sentences = field(record, "sentences", list)
        return [expect_words(words, 'an item of "sentences"') for words in sentences]
    for key in ("tokens", "sentence"):
        words = record.get(key)
        is_words = isinstance(words, list) and all(isinstance(word, str) for word in words)
        # Beside a text, "tokens" may be a count or a tool's own objects, which only pass through.
        if is_words or (words is not None and not has_text):
            return [expect_words(words, f'"{key}"')]
    return None


def _joined(sentences: list[list[str]]) -> str:
    return "\n".join(" ".join(words) for words in sentences if words)


def _align(sentences: list[list[str]], text: str) -> list[Sentence]:
    """Each word is the first match after the word before. Empty words have no place."""
    is_joined = text == _joined(sentences)
    aligned, position = [], 0
    for words in sentences:
        offsets = []
        for word in words:
            start = position if is_joined else text.find(word, position)
            if start < 0:
                raise UserError(
                    f'the word {quote(word)} is not in "text" after character {position}. '
                    "Give words as the text has them, or give only one of the two."
                )
            end = start + len(word)
            position = end + is_joined
            if word:
                offsets.append((start, end))
        if offsets:
            aligned.append(Sentence(offsets))
    return aligned


def _gives(record: Record, sentences: list[Sentence]) -> bool:
    """Whether reading the record would find these word and sentence boundaries."""
    words = _given_words(record, has_text=True)
    try:
        return words is not None and _align(words, record["text"]) == sentences
    except UserError:
        return False


def _explicit_sentences(record: Record, text: str) -> list[Sentence]:
    sentences, position = [], 0
    for pairs in list_field(record, "word_offsets", list):
        words = []
        for pair in pairs:
            if not (
                isinstance(pair, list)
                and [type(offset) for offset in pair] == [int, int]
                and position <= pair[0] <= pair[1] <= len(text)
            ):
                raise UserError(
                    f'"word_offsets" has {quote(pair)}. '
                    "Each must be [start, end] inside the text, after the word before."
                )
            words.append((pair[0], pair[1]))
            position = pair[1]
        if words:
            sentences.append(Sentence(words))
    if record.get("sentences") is not None:
        found = [[text[start:end] for start, end in sentence.words] for sentence in sentences]
        if found != record["sentences"]:
            raise UserError('"word_offsets" and "sentences" disagree. Remove one of the two.')
    return sentences


def _entities(items: list[Record], text: str, notes: Notes | None, place: str) -> list[Entity]:
    entities, unplaced = [], []
    for item in items:
        with notes.checking(place, "entity") if notes else nullcontext():
            if rejecting_field(item):
                (notes or Notes()).skip(REJECTED, place)
            elif item.get("start") is not None or item.get("end") is not None:
                entities.append(_entity(item, text))
            else:
                unplaced.append((_unplaced_text(item), expect_label(item.get("label"))))
    if unplaced:
        counts = notes or Notes()
        entities += place_entities(text, unplaced, counts, place)
        if notes is None and counts.skipped:
            raise UserError(f"{counts.lines()[0]}. Give their offsets.")
    return entities


def _unplaced_text(item: Record) -> str:
    if not isinstance(item.get("text"), str):
        raise UserError(
            f'the entity {quote(item)} has no "start" and "end", and no "text" to look for. '
            "Give one or the other, or name its keys with --start-field and --end-field."
        )
    return str(item["text"])


def _entity(item: Record, text: str) -> Entity:
    start, end = field(item, "start", int), field(item, "end", int)
    label, score = expect_label(item.get("label")), item.get("score")
    if not 0 <= start < end <= len(text):
        raise UserError(
            f"the {quote(label)} entity at {start}-{end} is empty or outside the text of "
            f"{len(text)} characters. Offsets count code points from 0, end exclusive."
        )
    if item.get("text") is not None and item["text"] != text[start:end]:
        is_inclusive = item["text"] == text[start : end + 1]
        raise UserError(
            f"the entity says {quote(item['text'])}, but the text at {start}-{end} is "
            f"{quote(text[start:end])}. "
            + ("Read it with --ends inclusive." if is_inclusive else "Correct one of the two.")
        )
    if score is not None and not (type(score) in (int, float) and 0 <= score <= 1):
        raise UserError(f'"score" is {quote(score)}. It must be a probability, from 0 to 1.')
    return Entity(start, end, label, item.get("text") or "", score)


def _refuse_word_offsets(entities: list[Entity], sentences: list[Sentence]) -> None:
    """Beside words alone, offsets that cut a word and could count words probably do."""
    words = [word for sentence in sentences for word in sentence.words]
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    if all(not entity.text and entity.end <= len(words) for entity in entities) and any(
        entity.start not in starts or entity.end not in ends for entity in entities
    ):
        raise UserError(
            "the offsets seem to count words, but a document record counts characters. "
            'Read it with --from spert, or add "text" to show that characters are meant.'
        )


def _entity_record(entity: Entity) -> Record:
    record: dict[str, Any] = {
        "start": entity.start,
        "end": entity.end,
        "label": entity.label,
        "text": entity.text,
    }
    if entity.score is not None:
        record["score"] = entity.score
    return record


def _recognise(record: Record, options: ReadOptions) -> bool:
    entity = first_item(record, "entities")
    return isinstance(entity, dict) and "start_offset" not in entity


register_format(
    Format("record", read, Writer(write, ".jsonl"), recognise_record=_recognise, rank=Rank.OWN)
)
