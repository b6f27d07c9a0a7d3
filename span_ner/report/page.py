"""The report: one HTML file of scores, errors and documents."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from span_ner.common.drawing import entity_styles, label_hues
from span_ner.common.outputs import atomic_write
from span_ner.document import Document
from span_ner.report.rows import rows_of
from span_ner.scoring.alignment import id_key, line_up
from span_ner.scoring.error_classes import ERROR_CLASSES, NO_ENTITY
from span_ner.scoring.scores import count_scores

CONFUSION_LABELS = 40


def write_report(
    path: str | Path,
    gold: Sequence[Document],
    predicted: Sequence[Document],
    title: str,
    note: str = "",
) -> None:
    """Write the report. `note` is plain text to show under the headline scores."""
    import jinja2  # here, because drawing entities does not need it

    gold, predicted = line_up(gold, predicted)
    scores = count_scores(gold, predicted)
    hues = label_hues(scores.labels)
    documents = [
        {
            "id": None if document.id is None else id_key(document.id),
            "number": number,
            "rows": list(rows_of(document, prediction, hues)),
        }
        for number, (document, prediction) in enumerate(zip(gold, predicted, strict=True), 1)
    ]
    labels = list(scores.labels)
    commonest = sorted(labels, key=lambda n: -scores.labels[n].gold - scores.labels[n].predicted)
    script = _asset("report.js")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["percent"] = lambda share, digits=1: f"{100 * share:.{digits}f}"
    environment.filters["thousands"] = "{:,}".format
    page = environment.from_string(_asset("report.html")).generate(
        title=title,
        note=note,
        partial=sum(d.is_incomplete or d.annotated_labels is not None for d in gold),
        scores=scores,
        hues=hues,
        error_classes=ERROR_CLASSES,
        no_entity=NO_ENTITY,
        confusion_labels=[*sorted(commonest[:CONFUSION_LABELS]), NO_ENTITY],
        worst_confusion=max((n for (g, p), n in scores.confusion.items() if g != p), default=1),
        styles=entity_styles() + _asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_json_for_script(documents),
    )
    with atomic_write(path) as stream:
        stream.writelines(page)


def _asset(name: str) -> str:
    return files("span_ner.report").joinpath(name).read_text(encoding="utf-8")


def _json_for_script(value: object) -> str:
    """JSON with no `<`, so that nothing in the data can close its script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
