"""Chooses among several columns of tags, and among the keys in a column of key=value pairs."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations

from span_ner.errors import UserError
from span_ner.formats.detection import column_contents as contents
from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.guess import PREDICTED
from span_ner.formats.detection.sample import Sample
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared import review
from span_ner.formats.shared.column_lines import Row
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import (
    OUTSIDE,
    Span,
    from_suffixed,
    is_labelled_tag,
    parse_tag,
    spans_in,
)
from span_ner.formats.standard.conll_layout import ColumnLayout, lines_of
from span_ner.formats.standard.conllu import NUMBERED, pairs_in

logger = logging.getLogger(__name__)

_ENTITY_KEY = re.compile(r"ner?(_?tag)?|name|(named?_?)?ent(ity)?(_?type)?", re.IGNORECASE)
_MAX_VALUES = 1000  # of one key, which are enough to tell its style


def choose_layers(layout: ColumnLayout, rows: list[Row], options: ReadOptions) -> None:
    """Of the columns of tags, keep the layers of entities. Refuse gold tags beside predicted."""
    if len(layout.tags) > 1:
        kept = _without_grammar(layout, rows)
        main = [n for n in kept if not _is_aside(layout.name(n))]
        main = main if set(main) - set(layout.spare) else kept
        layout.tags, layout.unread = main, layout.unread + [n for n in kept if n not in main]
    rivals = _rivals(layout, rows)
    spans = {n: _spans([row[n] for row in rows], layout) for n in sorted(layout.tags + rivals)}
    filled = [n for n in spans if spans[n]]
    if not options.texts_only:
        _refuse_predictions(layout, {n: spans[n] for n in filled})
    if layout.header:  # other labels of the first column's entities are no layer of nesting
        extents = {n: {(start, end, "") for start, end, _ in spans[n]} for n in filled}
        layers = [n for n in filled if n in layout.tags]
        relabelled = [n for n in layers[1:] if _mostly_agree(extents[layers[0]], extents[n])]
        layout.tags = [n for n in layout.tags if n not in relabelled]
        layout.unread += relabelled
    if all(layout.name(n) in names.PREDICTED for n in layout.tags):
        layout.unreviewed = PREDICTED


def _without_grammar(layout: ColumnLayout, rows: list[Row]) -> list[int]:
    kept = [n for n in layout.tags if not contents.GRAMMAR_HEADING.fullmatch(layout.name(n))]
    if layout.width - len(layout.tags) > layout.word + 1:  # chunks come with parts of speech
        words = [n for n in kept if not contents.holds_chunks([row[n] for row in rows])]
        kept = words if set(words) - set(layout.spare) else kept
    return kept or layout.tags[-1:]


def _is_aside(heading: str) -> bool:
    return bool(contents.ASIDE_HEADING.search(heading)) or heading in names.PREDICTED


def _rivals(layout: ColumnLayout, rows: list[Row]) -> list[int]:
    """Bare and integer tags are read from one column. These are the others in the same style."""
    if layout.style not in ("bare", "integer"):
        return []
    others = [n for n in range(layout.word + 1 - layout.width, 0) if n not in layout.tags]
    styles = {n: contents.tag_style([row[n] for row in rows]) for n in others}
    return [n for n in others if styles[n] == (layout.style, "O") and not layout.header]


def _spans(column: list[str], layout: ColumnLayout) -> set[Span]:
    outside = "0" if layout.style == "integer" else layout.outside
    return set(spans_in(["O" if cell == outside else cell for cell in column]))


def _refuse_predictions(layout: ColumnLayout, spans: dict[int, set[Span]]) -> None:
    for first, second in combinations(spans, 2):
        earlier = {span for n in spans if n < second for span in spans[n]}
        if _mostly_agree(spans[first], spans[second]):
            relation = "mostly agree"
        elif layout.style != "integer" and _contradicts(spans[second], spans[first], earlier):
            relation = "contradict each other"
        else:
            continue
        one, other = layout.number(first), layout.number(second)
        raise UserError(
            f"columns {one} and {other} {relation}, as gold and predicted tags do. Choose one "
            f"with --tag-columns {one} or --tag-columns {other}, or read both as layers with "
            f"--tag-columns {one},{other}."
        )


def _mostly_agree(first: set[Span], second: set[Span]) -> bool:
    shared = len(first & second)
    return shared >= 3 and shared * 2 > max(len(first), len(second))


def _contradicts(spans: set[Span], other: set[Span], earlier: set[Span]) -> bool:
    """Whether a column is no further layer, though it has the other's labels.

    A layer is there for entities that overlap earlier ones: it neither repeats nor stands apart.
    """
    labels = {label for _, _, label in other}
    covered = {word for start, end, _ in earlier for word in range(start, end)}
    needless = sum(
        (start, end, label) in other or (label in labels and covered.isdisjoint(range(start, end)))
        for start, end, label in spans
    )
    return needless > 0 and needless * 4 >= len(spans)


def choose_key(layout: ColumnLayout, sample: Sample) -> None:
    """A key may be on the words of entities only, so the whole file is searched for it."""
    column, wanted = layout.tags[0], sample.options.tags_field
    rows = map(layout.split, lines_of(sample.path, sample.options, Notes()))
    values = _values_by_key(row[column] for row in rows if len(row) == layout.width)
    if wanted not in (None, layout.name(column)):
        if wanted not in values:
            known = ", ".join(filter(None, values)) or "none"
            raise UserError(f"no word has {wanted}=. Check --tags-field; the keys are: {known}.")
        layout.key, layout.style = wanted, _style(values[wanted], True) or "bare"
        return
    styles = {key: _style(values[key], bool(_ENTITY_KEY.fullmatch(key))) for key in values}
    keys = [key for key, style in styles.items() if style]
    keys = list(filter(_ENTITY_KEY.fullmatch, keys)) or keys
    if len(keys) > 1:
        choices = " or ".join(flags(tags_field=key) for key in keys)
        raise UserError(f"the keys {' and '.join(keys)} all hold tags. Choose with {choices}.")
    if keys:
        layout.key, layout.style = keys[0], str(styles[keys[0]])
        layout.unreviewed = PREDICTED if keys[0] in names.PREDICTED else None
    else:
        message = "%s has no entities in its key=value pairs. --tags-field names a key."
        logger.warning(message, sample.path)
        layout.key, layout.style = "|", "prefixed"  # no key has a bar in it
        layout.unreviewed = review.NO_ANNOTATION


def _values_by_key(cells: Iterable[str]) -> dict[str, Counter[str]]:
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in cells:
        for key, value in pairs_in(cell).items():
            if len(values[key]) < _MAX_VALUES or value in values[key]:
                values[key][value] += 1
    return values


def _style(counts: Counter[str], is_named: bool) -> str | None:
    """How a key writes entities. One that is not named for them must have tags such as B-PER."""
    values = [value for value in counts.elements() if value not in OUTSIDE]
    for style, spell in (("prefixed", str), ("suffixed", from_suffixed)):
        tags = [tag for value in values if is_labelled_tag(tag := spell(value) or "")]
        if len(tags) * 10 >= len(values) * 9 and any(tag[0] in "BISU" for tag in tags):
            return style
    if not is_named or set(values) == {"Yes"}:
        return None
    if any(value.startswith("(") for value in values):
        return "brackets"
    if all(parse_tag(value) for value in values):
        return "prefixed"
    return "numbered" if all(map(NUMBERED.match, values)) else "bare"
