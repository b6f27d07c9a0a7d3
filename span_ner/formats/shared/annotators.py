"""Whose annotation counts, when several people annotated one text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.shared.characters import Mark
from span_ner.formats.shared.notes import Notes, printable

LATEST = "latest"


@dataclass
class Annotation:
    """One person's reading of a text. If it is incomplete, they judged only some spans."""

    names: list[str]  # all that its author goes by: an address, a number, a session
    marks: list[Mark]
    is_rejected: bool = False
    is_incomplete: bool = False

    @property
    def verdict(self) -> frozenset[tuple[int, int, str]] | None:
        return (
            None if self.is_rejected else frozenset((m.start, m.end, m.label) for m in self.marks)
        )


class Chooser:
    """Chooses one annotation of each text in a file."""

    def __init__(self, wanted: str | None, notes: Notes) -> None:
        self._wanted = None if wanted is None else str(wanted)
        self._notes = notes
        self._seen: set[str] = set()

    def choose(self, annotations: Sequence[Annotation], place: str) -> Annotation | None:
        """`annotations` are in order of time. None means that the text is to be left out."""
        self._seen.update(name for annotation in annotations for name in annotation.names)
        candidates = list(annotations)
        if self._wanted not in (None, LATEST):
            candidates = [each for each in annotations if self._wanted in each.names]
            if not candidates:
                self._notes.skip(f"texts that {self._wanted} did not annotate", place)
                return None
        last_of_each = {tuple(each.names): each for each in candidates}.values()
        if self._wanted is None and len({each.verdict for each in last_of_each}) > 1:
            names = ", ".join(printable(a.names[0]) if a.names else "unnamed" for a in last_of_each)
            raise UserError(
                f"{place}: the annotators of this text disagree ({names}). "
                f"Say whose annotation counts with --annotator NAME, or --annotator {LATEST}."
            )
        if candidates[-1].is_rejected:
            self._notes.skip("rejected and ignored tasks", place)
            return None
        self._notes.ignore("further annotations of a text", place, len(annotations) - 1)
        return candidates[-1]

    def check_found(self, path: Path) -> None:
        if self._wanted not in (None, LATEST) and self._wanted not in self._seen:
            names = printable(", ".join(sorted(self._seen)[:20])) or "nobody"
            raise UserError(
                f"{path} has no annotation by {self._wanted!r}. It names {names}. "
                "Check --annotator."
            )
