"""Where a file keeps its entities."""

from dataclasses import dataclass, field

from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.items import (
    Path,
)
from span_ner.formats.standard.spans.offsets import (
    ENOUGH,
    Evidence,
    Reading,
)

_SURE_FAULT_SHARE = 0.1


@dataclass
class Shape:
    """Where a file keeps its entities.

    paths: of the entities in a record. () means that each record is one entity.
    evidence: for the reading of the offsets; None if the entities have only their `quoted` text.
    label: the label's field. With none, it is the path's key if `is_keyed`.
    problem: why the file cannot be read without an option. `is_ambiguous` if too much fits.
    passed_over: other keys that hold entities too.
    """

    paths: list[Path]
    text: str = ""
    evidence: Evidence | None = None
    quoted: str | None = None
    label: str | None = None
    is_keyed: bool = False
    annotator: str | None = None
    problem: str | None = None
    is_ambiguous: bool = False
    passed_over: list[str] = field(default_factory=list)

    @property
    def reading(self) -> Reading | None:
        return self.evidence.reading if self.evidence else None

    @property
    def key(self) -> str:
        """The record's key that holds the entities, or "" for the record itself."""
        return "".join(self.paths[0][:1])

    @property
    def fits(self) -> bool:
        return self.problem is None or self.is_ambiguous

    @property
    def is_sure(self) -> bool:
        """Whether the entities' own text, or enough of their edges, prove the reading."""
        if self.evidence is None or not self.fits:
            return False
        has_enough = len(self.evidence.found) >= ENOUGH
        return bool(self.evidence.quoted) or (
            has_enough and self.evidence.fault_share <= _SURE_FAULT_SHARE
        )

    def describe(self) -> str:
        keys = ", ".join(repr(".".join(path)) for path in self.paths)
        parts = [
            f"the text in {self.text!r}",
            f"entities in {keys}" if self.key else "a row an entity",
        ]
        if reading := self.reading:
            ends = f"{reading.ends} ends" if reading.ends.endswith("clusive") else "as a length"
            first = f" from {reading.first!r}" if reading.first else ""
            parts.append(
                f"offsets in {reading.start!r} and {reading.end!r} "
                f"that count {reading.units}{first}, {ends}"
            )
        else:
            parts.append(f"no offsets but their text in {self.quoted!r}")
        keyed = "their keys as labels" if self.is_keyed else "no labels"
        return "; ".join([*parts, f"labels in {self.label!r}" if self.label else keyed])

    def set_ambiguous(self, problem: str) -> None:
        """Record that several readings fit, unless there is a problem already."""
        if self.problem is None:
            self.problem, self.is_ambiguous = problem, True


def span_keys(options: ReadOptions) -> list[str]:
    return (options.spans_field or "").split(",")
