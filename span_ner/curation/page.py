"""The page to read an audit's suspects on: each in its context, as annotated and as suggested."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from span_ner.common.escaping import one_line
from span_ner.common.outputs import atomic_write
from span_ner.curation.suspects import AGREES, Suspect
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
    window = _window(given, suspect)
    marked = suspect.start, suspect.end, suspect.label
    proposed = suspect.start, suspect.end, suspect.suggested

    def draw(entities: list[Entity], key: tuple[int, int, str | None], verdict: str) -> str:
        verdicts = [verdict if entity.key == key else CORRECT for entity in entities]
        return draw_entities(given.text, entities, hues, verdicts, window)

    likely = [e for e in found.entities if (e.score or 0) >= AGREES or e.key == proposed]
    return record | {
        "id": one_line(id_key(record["id"])),
        "text": one_line(record["text"]),
        "given": draw(given.entities, marked, "doubted"),
        "model": draw(likely, proposed, "suggested"),
    }


def _window(document: Document, suspect: Suspect) -> tuple[int, int]:
    """The suspect with its context, cut at the end of a paragraph or else between two words.

    In raw text, which may be hard-wrapped, a single line break does not end it.
    """
    text = document.text
    boundary = r"\n\s*\n" if document.sentences is None else "\n"
    first, last = max(0, suspect.start - _CONTEXT), min(len(text), suspect.end + _CONTEXT)
    before = re.split(boundary, text[first : suspect.start])[-1]
    after = re.split(boundary, text[suspect.end : last])[0]
    if len(before) == _CONTEXT and first:
        before = re.split(r"\s+", before, maxsplit=1)[-1]
    if len(after) == _CONTEXT and last < len(text):
        after = re.split(r"\s+", after[::-1], maxsplit=1)[-1]
    return suspect.start - len(before), suspect.end + len(after)
