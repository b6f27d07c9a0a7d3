"""Whether lists of objects in JSON are the parts of texts, as against separate texts."""

import re
from contextlib import suppress
from itertools import islice, pairwise

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record, read_values
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.text_parts import has_text, label_of, lists_of_parts

_SPACED_TEXT = re.compile(r'"text"\s*:\s*"(?: |[^"\n]{0,500} ")')
_SAMPLE_VALUES = 200


def recognise(sample: Sample) -> bool:
    if not sample.is_json or not _SPACED_TEXT.search(sample.text):
        return False
    with suppress(UserError):
        values = islice(read_values(sample.path, sample.options.encoding), _SAMPLE_VALUES)
        lists = (parts for _, value in values for parts in lists_of_parts(value))
        return any(_is_one_text(parts, sample.options) for parts in lists)
    return False


def _is_one_text(parts: list[Record], options: ReadOptions) -> bool:
    """Whether a part with no label has the space that sets it off from one with a label."""
    return any(
        a["text"].endswith(" ") if label_of(b, options) else b["text"].startswith(" ")
        for a, b in pairwise(parts)
        if has_text(a) and has_text(b) and bool(label_of(a, options)) != bool(label_of(b, options))
    )
