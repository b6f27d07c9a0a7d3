"""`--to redacted`: records with `[LABEL]` in the place of each entity, in every field."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from span_ner.document import Document, Entity
from span_ner.formats.files.table_writers import TableWriter
from span_ner.formats.format import Format, Writer, register_format
from span_ner.formats.shared.losses import is_copy_of_text
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.standard import record, table
from span_ner.formats.standard.mentions import Mentions

logger = logging.getLogger(__name__)

_WORD_KEYS = ("tokens", "sentence")

Replacement = tuple[Entity, Entity]  # a stretch of the old text, and its placeholder in the new


def redact(document: Document, labels: Collection[str] | None = None) -> Document:
    """A copy with `[LABEL]` for each entity, or for those of `labels`.

    An entity's words are replaced wherever else the text, the id or another field has them.
    The copy's entities are the placeholders, and the entities of other labels that are left.
    """
    labels = [labels] if isinstance(labels, str) else labels
    hidden = [entity for entity in document.entities if labels is None or entity.label in labels]
    if not hidden:
        return replace(document, extra=dict(document.extra))
    mentions = Mentions(hidden)
    repeats = mentions.find(document.text, is_prose=True)
    text, replacements = _replace(document.text, [*hidden, *repeats])
    others = set(document.entities).difference(hidden)
    entities = [new for _, new in replacements] + list(_moved(others, replacements))
    extra = {
        key: text if is_copy_of_text(value, document) else _scrubbed(value, mentions, parts=True)
        for key, value in document.extra.items()
        if not (isinstance(value, list) and (key in _WORD_KEYS or is_copy_of_text(value, document)))
    }
    id = _scrubbed(document.id, mentions, parts=False)
    return replace(document, text=text, entities=entities, sentences=None, id=id, extra=extra)


def write(
    documents: Iterable[Document],
    target: IO[str] | TableWriter,
    notes: Notes,
    labels: Collection[str] | None = None,
) -> None:
    """Write redacted records, or a table of them, and warn of a label that no entity has."""
    seen: set[str] = set()

    def redacted() -> Iterator[Document]:
        for number, document in enumerate(documents, 1):
            seen.update(entity.label for entity in document.entities)
            result = redact(document, labels)
            if result.id != document.id:
                notes.change("ids that held an entity's text", f"record {number:,}")
            yield result

    if callable(target):
        table.write_texts(redacted(), target, notes)
    else:
        record.write(redacted(), target, notes)
    for label in sorted(set(labels or ()) - seen):
        message = "Nothing was redacted as %s: no entity has that label. The labels are %s."
        logger.warning(message, quote(label), quote(sorted(seen), 300))


def _replace(text: str, spans: Iterable[Entity]) -> tuple[str, list[Replacement]]:
    """Put placeholders over the spans. One inside another gets none of its own."""
    parts: list[str] = []
    replacements: list[Replacement] = []
    read = written = 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.end > read:
            start, placeholder = max(span.start, read), f"[{span.label}]"
            parts += [text[read:start], placeholder]
            written += start - read + len(placeholder)
            new = Entity(written - len(placeholder), written, span.label, score=span.score)
            replacements.append((Entity(start, span.end, span.label), new))
            read = span.end
    return "".join(parts) + text[read:], replacements


def _moved(entities: Iterable[Entity], replacements: list[Replacement]) -> Iterator[Entity]:
    """The entities at their offsets in the new text, but for those inside a placeholder."""
    starts = [old.start for old, _ in replacements]
    for entity in entities:
        start, end = entity.start, entity.end
        if before := bisect_right(starts, entity.start):
            old, new = replacements[before - 1]
            if entity.end <= old.end:
                continue
            start = new.start if start < old.end else new.end + start - old.end
        if before := bisect_left(starts, entity.end):
            old, new = replacements[before - 1]
            end = new.end + max(end - old.end, 0)
        yield Entity(start, end, entity.label, score=entity.score)


def _scrubbed(value: Any, mentions: Mentions, parts: bool) -> Any:
    """A field without the mentions. With `parts`, a string that is part of one goes too."""
    if isinstance(value, dict):
        scrubbed: dict[Any, Any] = {}
        for key, item in value.items():
            key = _scrubbed(key, mentions, parts=False)
            key = f"{key} {len(scrubbed)}" if key in scrubbed else key
            scrubbed[key] = _scrubbed(item, mentions, parts)
        return scrubbed
    if isinstance(value, list | tuple):
        return [_scrubbed(item, mentions, parts) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if parts and isinstance(value, str) and (label := mentions.label_of_part(value)):
        whole = next(mentions.find(value), None)
        return f"[{whole.label if whole else label}]"
    text, replacements = _replace(str(value), mentions.find(str(value)))
    return text if replacements else value


register_format(Format("redacted", writer=Writer(write, ".jsonl", "text or table")))
