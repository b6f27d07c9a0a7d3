"""What the flags ask to be done to a document beside tagging it."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from span_ner.document import Document
from span_ner.formats import Notes, ReadOptions
from span_ner.formats.cleaning import clean, warn_of_unknown_labels
from span_ner.formats.standard.redacted import Notices
from span_ner.formats.terms.lists import read_terms
from span_ner.formats.terms.matching import Terms
from span_ner.formats.writing import Output
from span_ner.redaction.redactor import PATTERN_LABELS, Redactor

if TYPE_CHECKING:
    from span_ner.tagger import Tagger


@dataclass(frozen=True)
class Finishing:
    """Trims, renames and drops the model's entities, as `options` would those of a file.

    Then it adds the matches of `terms`; with `flat`, so that no entities overlap.
    With a `redactor`, it gives the redacted document instead.
    """

    options: ReadOptions = ReadOptions()
    terms: Terms | None = None
    flat: bool = False
    redactor: Redactor | None = None

    @classmethod
    def read(
        cls,
        to: Output,
        options: ReadOptions,
        terms: Sequence[str],
        patterns: Sequence[str],
        flat: bool,
    ) -> "Finishing":
        """`terms` and `patterns` name files."""
        if to.redacts:
            return cls(options, redactor=to.redaction.redactor(options, terms, patterns))
        return cls(options, read_terms(terms, options, patterns), flat)

    @property
    def digest(self) -> str | None:
        lists = self.redactor or self.terms
        return lists.digest if lists else None

    def run(
        self, tagger: "Tagger", documents: Iterable[Document], notices: Notices
    ) -> Iterator[Document]:
        if self.redactor is None:
            for document in tagger.pipe(documents):
                document = clean(document, self.options, Notes(), "")
                yield self.terms.add_to_prediction(document, self.flat) if self.terms else document
            return
        waiting: deque[Document] = deque()

        def remembered() -> Iterator[Document]:
            for document in documents:
                waiting.append(document)
                yield document

        for redacted in tagger.pipe_redacted(remembered(), self.redactor):
            notices.add(waiting.popleft(), redacted)
            yield redacted

    def check_labels(self, model_labels: Collection[str]) -> None:
        """Warns of a label to rename or drop that cannot come out, and refuses one to redact."""
        known = {*model_labels, *(self.terms.listed_labels if self.terms else ())}
        if self.redactor:
            self.redactor.check_labels(model_labels)
            rows = (*self.redactor.terms.rows, *self.redactor.patterns.rows)
            known.update(PATTERN_LABELS, (label for _, label in rows))
        warn_of_unknown_labels(self.options, known, "The model")
