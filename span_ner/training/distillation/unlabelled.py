"""Unlabelled text with its soft targets. It waits on disk, so that memory does not grow with it."""

import logging
import pickle
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from span_ner.corpora.sources import find_source
from span_ner.dataset_readers.passage_reader import Example, PassageReader
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.processing.passages import Passage
from span_ner.processing.supervision import Gold, Reach
from span_ner.training.distillation.ensemble import Ensemble

logger = logging.getLogger(__name__)

POOL_PASSAGES = 4_096  # in memory at once, to be sorted into batches
OWN_SENTENCE = 40  # characters; a shorter sentence of dev or test may be anyone's
_SECONDS_BETWEEN_NOTICES = 60


class UnlabelledText:
    """The passages of some texts, in pools that each draw evenly from all of them.

    A text that is in the `held_out` data is left out, as is a passage with a sentence of it.
    """

    def __init__(
        self,
        names: Sequence[str],
        read_options: dict[str, Any],
        held_out: Sequence[str],
        reader: PassageReader,
        ensemble: Ensemble,
    ) -> None:
        self._store = sqlite3.connect("")  # a temporary file, which no kill leaves behind
        self._store.execute("CREATE TABLE passages (content BLOB)")
        self._held_out = set(_held_out_texts(held_out, reader))
        self.passages = 0
        sources = [find_source(name, None, read_options | {"texts_only": True}) for name in names]
        for source in sources:
            examples = (
                reader.example(replace(document, entities=[], annotated_labels=[]), Reach())
                for document in source.read()
            )
            self._add(str(source.path), ensemble.with_soft_targets(examples))

    def pools(self) -> range:
        return range(-(-self.passages // POOL_PASSAGES))

    def read(self, pool: int) -> Iterator[tuple[Passage, Gold]]:
        for row in range(pool + 1, self.passages + 1, len(self.pools())):
            found = self._store.execute("SELECT content FROM passages WHERE rowid = ?", [row])
            yield pickle.loads(found.fetchone()[0])

    def _add(self, name: str, examples: Iterable[Example]) -> None:
        words = left_out = 0
        noticed = time.monotonic()
        for example in examples:
            is_copy = _bare(example.document.text) in self._held_out
            for passage, gold in zip(example.passages, example.golds, strict=True):
                if is_copy or not self._held_out.isdisjoint(_sentences(example.document, passage)):
                    left_out += 1
                    continue
                content = pickle.dumps((passage, gold))
                self._store.execute("INSERT INTO passages VALUES (?)", [content])
                self.passages += 1
                words += len(passage.words)
            if time.monotonic() - noticed > _SECONDS_BETWEEN_NOTICES:
                logger.info(f"  the teacher has read {words:,} words of {name}")
                noticed = time.monotonic()
        self._store.commit()
        if left_out:
            logger.warning(f"{name}: {left_out:,} passages are left out, as dev or test has them.")
        if not words:
            raise UserError(f"{name} holds no text to learn from. Check unlabelled_data.")
        logger.info(f"{name}: {words:,} unlabelled words")


def _held_out_texts(names: Sequence[str], reader: PassageReader) -> Iterator[str]:
    for name in names:
        source = None
        with suppress(UserError):  # a corpus need have no test split
            source = find_source(name, reader.format, reader.read_options)
        for document in source.read() if source else ():
            yield _bare(document.text)
            for passage in reader.builder.build(document):
                yield from _sentences(document, passage)


def _sentences(document: Document, passage: Passage) -> Iterator[str]:
    for segment in passage.segments:
        text = _bare(document.text[slice(*passage.characters(segment.start, segment.end))])
        if len(text) >= OWN_SENTENCE:
            yield text


def _bare(text: str) -> str:
    """The same however the words were split."""
    return "".join(text.split())
