"""`--to redacted`: records, or a table, with a placeholder for all that is hidden."""

import logging
from collections.abc import Iterable, Iterator
from typing import IO

from span_ner.document import Document
from span_ner.formats.files.table_writers import TableWriter
from span_ner.formats.format import Format, Writer, register_format
from span_ner.formats.shared.notes import Notes, places_only, quote_keys
from span_ner.formats.standard import record, table
from span_ner.redaction.fields import left_out, named_keys
from span_ner.redaction.redactor import Redactor

logger = logging.getLogger(__name__)

MAX_NOTICES = 50


class Notices:
    """What redaction did to ids and other fields. Each line is said once."""

    def __init__(self) -> None:
        self.lines: dict[str, None] = {}

    def add(self, document: Document, redacted: Document) -> None:
        if len(self.lines) >= MAX_NOTICES:
            return
        for key in left_out(document, redacted):
            self.lines.setdefault(
                f"Left out the field {quote_keys(key)}, which was not read. --text-field redacts "
                "a field that holds a text, and --keep-fields passes one on as it is."
            )
        if redacted.id != document.id:
            self.lines.setdefault(
                "Hid a name or a number in some ids. --keep-fields id passes ids on as they are."
            )

    def log(self) -> None:
        for line in self.lines:
            logger.warning("%s", line)


def write(
    documents: Iterable[Document],
    target: IO[str] | TableWriter,
    notes: Notes,
    redactor: Redactor | None = None,
    is_done: bool = False,
) -> None:
    """Write redacted records, or a table of them. `is_done` says that they are redacted already.

    Warns of a label or a field that was named and never met.
    """
    redactor, notices = redactor or Redactor(), Notices()
    labels: set[str] = set()
    unmet = {*redactor.text_fields, *redactor.keep_fields} - {"id"}

    def redacted() -> Iterator[Document]:
        for document in documents:
            result = document if is_done else redactor.redact(document)
            notices.add(document, result)
            labels.update(entity.label for entity in (*document.entities, *result.entities))
            unmet.difference_update([name for name in unmet if named_keys(result.extra, [name])])
            yield result

    with places_only():
        if callable(target):
            table.write_texts(redacted(), target, notes)
        else:
            record.write(redacted(), target, notes)
    notices.log()
    for label in sorted(set(redactor.labels or ()) - labels):
        message = "Nothing was redacted as %r: no entity has that label. The labels are %s."
        logger.warning(message, label, sorted(labels))
    for name in sorted(unmet):
        logger.warning("The output has no field %r, as no record had one that could be read.", name)


register_format(Format("redacted", writer=Writer(write, ".jsonl", "text or table")))
