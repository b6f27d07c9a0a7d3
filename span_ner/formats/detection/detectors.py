"""The formats whose files differ in layout, and what works each layout out."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from span_ner.formats.detection import (
    chat,
    columns,
    inline_tags,
    label_studio,
    markup,
    offset_table,
    records,
    spreadsheet,
    tags,
    text_parts,
    webanno,
    xml_marks,
)
from span_ner.formats.detection.fixed_keys import has_spans
from span_ner.formats.detection.sample import Sample
from span_ner.formats.format import Claim, Folder
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions


@dataclass(frozen=True)
class Detector:
    """The guesses about one format.

    detect: gives the user's options with all that the reader needs filled in, and says in the
        notes what it chose. Where the file cannot tell, its error names the options that would.
    recognise: whether a file is in the format, if no signature tells. It is asked at the
        format's rank.
    claim_files: as in `Format`, for a folder rule that has to guess.
    """

    detect: Callable[[Sample, Notes], ReadOptions]
    recognise: Callable[[Sample], bool] | None = None
    claim_files: Callable[[Folder], Claim | None] | None = None


DETECTORS: dict[str, Detector] = {
    "conll": Detector(columns.detect, columns.recognise),
    "huggingface": Detector(tags.detect_huggingface),
    "inline-tags": Detector(inline_tags.detect, inline_tags.recognise),
    "spans": Detector(records.detect, lambda sample: has_spans(sample, detect_options)),
    "chat": Detector(chat.detect, chat.recognise),
    "label-studio": Detector(label_studio.detect),
    "markup": Detector(markup.detect, markup.recognise),
    "offsets": Detector(offset_table.detect, offset_table.recognise, offset_table.claim_files),
    "parts": Detector(lambda sample, _: sample.options, text_parts.recognise),
    "spreadsheet": Detector(spreadsheet.detect, spreadsheet.recognise),
    "webanno": Detector(webanno.detect),
    "xml": Detector(xml_marks.detect, xml_marks.recognise),
}


def detect_options(path: Path, format: str, options: ReadOptions, notes: Notes) -> ReadOptions:
    """The options with which a format's reader reads this file."""
    detector = DETECTORS.get(format)
    return detector.detect(Sample(path, options), notes) if detector else options
