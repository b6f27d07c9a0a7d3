"""A layout that a file of records may have, and how far its sample bears that out."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from span_ner.formats.detection.offsets import ENOUGH, Evidence
from span_ner.formats.standard.spans.layout import SpanLayout, TagLayout

PREDICTED = "texts with a model's predictions"
_SURE_FAULT_SHARE = 0.1

_Layout = TypeVar("_Layout", SpanLayout, TagLayout, covariant=True)


@dataclass
class Guess(Generic[_Layout]):
    """evidence: for the reading of the offsets, if there are any.
    problem: why the file cannot be read without an option, and which would do.
    fits: false if the sample speaks against the layout. It may fit, and so may another.
    """

    layout: _Layout
    evidence: Evidence | None = None
    problem: str | None = None
    fits: bool = True

    @property
    def is_sure(self) -> bool:
        """Whether the entities' own text, or enough of their edges, prove the offsets."""
        evidence = self.evidence
        if evidence is None or not self.fits:
            return False
        has_enough = len(evidence.found) >= ENOUGH and evidence.fault_share <= _SURE_FAULT_SHARE
        return bool(evidence.quoted) or has_enough

    def doubt(self, problem: str) -> None:
        """Record that several layouts fit. The first problem is the one to report."""
        self.problem = self.problem or problem


AnyGuess = Guess[SpanLayout] | Guess[TagLayout]
