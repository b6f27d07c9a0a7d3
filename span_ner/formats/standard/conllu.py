"""What CoNLL-U adds to columns: entities among the key=value pairs of MISC, and ranges of words."""

import re
from collections import defaultdict
from collections.abc import Sequence

from span_ner.formats.shared.column_lines import Row
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.tags import OUTSIDE, Span, is_labelled_tag
from span_ner.formats.standard.conll_layout import ColumnLayout

NUMBERED = re.compile(r"([^-]+)_(\d+)(?:-|$)")  # NameTag's PER_1-ORG_2
_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")  # CorefUD's (e1-person(e2-place) and e1)
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")


def pairs_in(cell: str) -> dict[str, str]:
    """The value of each key. A tag with no key goes on with the tags before it, or else has ""."""
    pairs: dict[str, str] = {}
    key = ""
    for part in cell.split("|"):
        name, equals, value = part.partition("=")
        if equals:
            key = name
            pairs[key] = value
        elif part not in ("", "_"):
            key = key if is_labelled_tag(pairs.get(key, "")) else ""
            pairs[key] = f"{pairs[key]}|{part}" if key in pairs else part
    return pairs


def without_ranges(rows: list[Row], layout: ColumnLayout) -> list[Row]:
    """Of a range such as 1-2 and its words, keep the words, unless only the range has entities.

    Empty nodes, such as 8.1, are no words of the text.
    """
    index = layout.index or 0
    if all(row[index].isdecimal() for row in rows):
        return rows

    def has_entity(row: Row) -> bool:
        return any(row[column] not in OUTSIDE for column in layout.tags)

    kept, position = [], 0
    while position < len(rows):
        row, position = rows[position], position + 1
        if match := _RANGE.fullmatch(row[index]):
            words = rows[position : position + max(int(match[2]) - int(match[1]) + 1, 0)]
            if has_entity(row) and not any(map(has_entity, words)):
                kept.append(row)
                position += len(words)
        elif "." not in row[index]:
            kept.append(row)
        elif layout.style == "brackets" and has_entity(row):
            kept.append([*row[: layout.word], "", *row[layout.word + 1 :]])
    return kept


def spans_from_numbers(values: Sequence[str]) -> list[Span]:
    """Read PER_1-ORG_2: each word lists its entities, by label and number."""
    spans: dict[tuple[str, str], Span] = {}
    for index, value in enumerate(values):
        for label, number in NUMBERED.findall(value):
            start, _, _ = spans.get((label, number), (index, 0, ""))
            spans[label, number] = start, index + 1, label
    return list(spans.values())


def spans_from_brackets(values: Sequence[str], notes: Notes, place: str) -> list[Span]:
    """Read (e1-person ... e1): a bracket opens with an id and a type, in either order."""
    spans = []
    unclosed: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for index, value in enumerate(values):
        for opens, mention, closes in _BRACKET.findall("" if value in OUTSIDE else value):
            fields = mention.split("-")[:2]
            id = next((field for field in fields if re.search(r"\d", field)), fields[0])
            if opens:
                label = next((field for field in fields if not re.search(r"\d", field)), "")
                unclosed[id].append((index, label))
            if closes and unclosed[id]:
                start, label = unclosed[id].pop()
                if "[" in id and not notes.for_redaction:
                    notes.skip("parts of discontinuous entities", f"{quote(id)} in {place}")
                elif not label:
                    notes.skip("mentions with no type", f"{quote(id)} in {place}")
                else:
                    spans.append((start, index + 1, label))
    notes.skip("mentions that outlast their sentence", place, sum(map(len, unclosed.values())))
    return spans
