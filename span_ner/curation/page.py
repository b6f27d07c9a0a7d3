"""The page to read an audit's suspects on: each in its context, as annotated and as suggested."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from span_ner.common.outputs import atomic_write
from span_ner.curation.suspects import AGREES, Suspect
from span_ner.display.text import one_line
from span_ner.document import Document, Entity
from span_ner.report import draw_entities, entity_styles, label_hues
from span_ner.scoring.alignment import id_key
from span_ner.scoring.error_classes import CORRECT

MOST_SHOWN = 2_000
_CONTEXT = 120  # characters on each side


def write_page(
    path: str | Path,
    title: str,
    suspects: Sequence[Suspect],
    documents: Sequence[Document],
    predicted: Sequence[Document],
) -> None:
    """Writes one file that loads nothing else and has no script."""
    hues = label_hues(e.label for document in (*documents, *predicted) for e in document.entities)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = files("span_ner.curation").joinpath("page.html").read_text(encoding="utf-8")
    page = environment.from_string(template).generate(
        title=one_line(title),
        styles=entity_styles(),
        total=len(suspects),
        shown=min(len(suspects), MOST_SHOWN),
        rows=(_row(s, documents, predicted[s.document], hues) for s in suspects[:MOST_SHOWN]),
    )
    with atomic_write(path) as stream:
        stream.writelines(page)


def _row(
    suspect: Suspect, documents: Sequence[Document], found: Document, hues: Mapping[str, int]
) -> dict[str, Any]:
    given, record = documents[suspect.document], suspect.to_record(documents)
    start, end = _window(given.text, suspect)
    marked = suspect.start, suspect.end, suspect.label
    proposed = suspect.start, suspect.end, suspect.suggested

    def draw(entities: list[Entity], key: tuple[int, int, str | None], verdict: str) -> str:
        inside = [e for e in entities if start <= e.start and e.end <= end]
        shifted = [replace(e, start=e.start - start, end=e.end - start) for e in inside]
        verdicts = [verdict if e.key == key else CORRECT for e in inside]
        return draw_entities(given.text[start:end], shifted, hues, verdicts)

    likely = [e for e in found.entities if (e.score or 0) >= AGREES or e.key == proposed]
    return record | {
        "id": one_line(id_key(record["id"])),
        "text": one_line(record["text"]),
        "given": draw(given.entities, marked, "doubted"),
        "model": draw(likely, proposed, "suggested"),
    }


def _window(text: str, suspect: Suspect) -> tuple[int, int]:
    """The suspect with its context, cut at a line break or a space where there is one."""
    first, last = max(0, suspect.start - _CONTEXT), min(len(text), suspect.end + _CONTEXT)
    start = text.rfind("\n", first, suspect.start) + 1
    if not start and first:
        start = text.find(" ", first, suspect.start) + 1 or first
    end = text.find("\n", suspect.end, last)
    if end < 0:
        end = text.rfind(" ", suspect.end, last) if last < len(text) else last
    return start, last if end < 0 else end
