"""Which elements of an XML file are entities, and where their labels and their text are."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.detection.unread import sign_in_text
from span_ner.formats.files.xml_files import LINE
from span_ner.formats.shared import key_names
from span_ner.formats.shared.characters import agrees
from span_ner.formats.shared.notes import Notes, printable
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.xml_marks import (
    QUOTED_KEYS,
    RANGES,
    has_own_text,
    read_root,
    stand_off_mark,
    text_under,
)
from span_ner.processing.word_edges import is_on_words

_Parents = dict[Element, Element]

_SAMPLE_MARKS = 200
_LABEL = key_names.Role(
    "^(label|ner)$", "^type$", "labels?|types?|categ\\w*|cat|class|tag|kind|sem"
)
_NO_LABEL = key_names.Role("id|ids|n|ref|key|comment|lang|score|status|href|url|xmlns")
# Elements that are entities of any label, and those whose name is their label.
_GENERIC = re.compile(r"(named_?)?entity|enamex|timex3?|numex|ne|ent|rs|name|mention", re.I)
_NAMED = re.compile(r"\w+Name|(?i:per|pers|person|org|organi[sz]ation|loc|location|place|gpe|misc)")
_TYPOGRAPHY = re.compile(
    r"[abipqsuw]|em|strong|su[bp]|hi|font|span|italic|bold|code|x?ref|(ext-)?link|note|quote|seg"
    r"|div|head|title|list|item|l|figure|cite|tok|token|word|pc|c",
    re.I,
)
_SEGMENT = re.compile(r"(\w+:)?([psw]|tok|token|word|sent|sentence|paragraph|section)", re.I)
_DOCUMENT = re.compile(r"doc|document|article|record|text|body", re.I)


def recognise(sample: Sample) -> bool:
    start = sample.text.lstrip()
    if not start.startswith("<"):
        return False
    try:
        return _layout(sample) is not None
    except UserError:  # the reader says what is wrong with it
        return start.startswith("<?xml") and sign_in_text(sample.text) is not None


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    options = _layout(sample)
    if options is None:
        raise UserError(
            f"{sample.path} has no element that looks like an entity. Name them with "
            "--spans-field, and their offsets, if any, with --start-field and --end-field."
        )
    if options != sample.options:
        label = options.label_field or "the element's name"
        choice = (
            f"text in {options.text_field}, entities in {options.spans_field}, label in {label}"
        )
        advice = "see --text-field, --spans-field and --label-field"
        notes.change(f"XML files to documents ({printable(choice)}; {advice})", str(sample.path))
    return options


def _layout(sample: Sample) -> ReadOptions | None:
    for root in read_root(sample.path, sample.options.encoding):
        parents = {child: parent for parent in root.iter() for child in parent}
        marks = _with_offsets(root, sample.options)
        if marks and (options := _stand_off(marks, parents, sample.options)):
            return options
        if not sample.options.start_field:
            return _inline(root, parents, sample.options)
    return None


def _with_offsets(root: Element, options: ReadOptions) -> list[Element]:
    """The elements that have their offsets under the commonest keys."""
    named = (options.spans_field or "").split(",")
    by_keys = defaultdict(list)
    wanted = [e for e in root.iter() if (e.tag in named if named[0] else not _is_segment(e))]
    for element in wanted:
        if keys := _offset_keys(element, options):
            by_keys[keys].append(element)
    if not by_keys:
        return []
    commonest = max(by_keys, key=lambda keys: len(by_keys[keys]))
    damaged = (e for e in wanted if e.get(commonest[0]) and not _offset_keys(e, options))
    return [*by_keys[commonest], *damaged]


def _is_segment(element: Element) -> bool:
    return _SEGMENT.fullmatch(element.tag) is not None


def _offset_keys(element: Element, options: ReadOptions) -> tuple[str, str | None] | None:
    if options.start_field:
        return (
            (options.start_field, options.end_field) if element.get(options.start_field) else None
        )
    numbers = [key for key, value in element.items() if value.isdecimal() and key != LINE]
    ends = [key for key in numbers if key in key_names.END]
    starts = [key for key in numbers if key in key_names.START and key not in ends]
    if starts and ends:
        return min(starts, key=key_names.START.rank), ends[0]
    ranges = (key for key, value in element.items() if RANGES.fullmatch(value))
    return next(((key, None) for key in ranges if re.search("(?i)span|offset", key)), None)


def _stand_off(marks: list[Element], parents: _Parents, given: ReadOptions) -> ReadOptions | None:
    """The text is the one near the marks in which most of them fall on their words."""
    start, end = _offset_keys(marks[0], given) or (None, None)
    options = replace(given, start_field=start, end_field=end, label_field=None)
    above = _ancestors(marks[0], parents)
    names = [name for each in above for name in (*each.keys(), *(c.tag for c in each if c.text))]
    names = [given.text_field] if given.text_field else list(dict.fromkeys(names))
    readings = [
        replace(options, text_field=name, ends=ends)
        for name in sorted(names, key=key_names.TEXT.rank)
        for ends in ([given.ends] if given.ends else [None, "inclusive"])
    ]
    sample = marks[:_SAMPLE_MARKS]
    under = cache(text_under)

    def text_of(mark: Element, name: str | None) -> str:
        texts = (under(each, str(name)) for each in _ancestors(mark, parents))
        return next((text for text in texts if text is not None), "")

    fits = [sum(_fits(m, text_of(m, each.text_field), each) for m in sample) for each in readings]
    if not readings or (max(fits) * 2 < len(sample) and not given.text_field):
        return None
    kinds = _by_tag(marks)
    return replace(
        readings[fits.index(max(fits))],
        spans_field=",".join(kinds),
        label_field=given.label_field or _label_field(kinds, {start, end, *QUOTED_KEYS}),
    )


def _fits(element: Element, text: str, options: ReadOptions) -> bool:
    with suppress(UserError):
        mark = stand_off_mark(element, options)
        start, end = mark.start, mark.end + (options.ends == "inclusive")
        words = text[start:end]
        if start < end <= len(text) and words == words.strip():
            return agrees(mark.quoted, words) if mark.quoted else is_on_words(text, start, end)
    return False


def _inline(root: Element, parents: _Parents, given: ReadOptions) -> ReadOptions | None:
    kinds = _by_tag(root.iter())
    running = {element for element in root.iter() if has_own_text(element)}
    if given.spans_field:
        kinds = {tag: kinds[tag] for tag in given.spans_field.split(",") if tag in kinds}
    else:
        amid_text = {child.tag for element in running for child in element}
        kinds = {t: each for t, each in kinds.items() if t in amid_text and _are_entities(each)}
    if not kinds:
        return None
    marks = [mark for each in kinds.values() for mark in each]
    marks = [mark for mark in marks if parents.get(mark) in running] or marks
    unnamed = {tag: each for tag, each in kinds.items() if not _NAMED.fullmatch(tag)}
    return replace(
        given,
        text_field=given.text_field or _document_tag(root, marks, parents),
        spans_field=",".join(kinds),
        label_field=given.label_field or _label_field(unnamed, set()),
    )


def _are_entities(elements: list[Element]) -> bool:
    """Whether elements of one name amid running text are entities, and no typography."""
    tag = elements[0].tag
    if not any("".join(element.itertext()).strip() for element in elements):
        return False
    if _GENERIC.fullmatch(tag) or _NAMED.fullmatch(tag):
        return True
    keys = [key for key in _shared_keys(elements) if key in _LABEL]
    if not _TYPOGRAPHY.fullmatch(tag):
        return bool(keys) or tag.isupper()
    # The HAREM corpora call an entity <EM>, and others <span>.
    return tag.lower() in ("em", "span", "seg") and any(
        elements[0].attrib[k].isupper() for k in keys
    )


def _label_field(kinds: dict[str, list[Element]], used: set[str | None]) -> str | None:
    """An attribute that is named as a label is; so is any, of an element whose name tells none."""
    chosen = {}
    for tag, elements in kinds.items():
        keys = [key for key in _shared_keys(elements) if key not in used and key not in _NO_LABEL]
        is_generic = _GENERIC.fullmatch(tag) or _TYPOGRAPHY.fullmatch(tag)
        if keys := [key for key in keys if key in _LABEL or is_generic]:
            chosen[tag] = min(keys, key=_LABEL.rank)
    return ",".join(f"{tag}.{key}" for tag, key in chosen.items()) or None


def _shared_keys(elements: list[Element]) -> list[str]:
    """The attributes that most of the elements have."""
    keys = dict.fromkeys(key for element in elements for key in element.attrib if key != LINE)
    return [key for key in keys if sum(bool(e.get(key)) for e in elements) * 2 > len(elements)]


def _document_tag(root: Element, marks: list[Element], parents: _Parents) -> str:
    """The innermost element named as a document that has all the marks, or the root's children."""
    chains = ({each.tag for each in _ancestors(mark, parents)} for mark in marks)
    shared = set.intersection(*chains)
    tags = [each.tag for each in _ancestors(marks[0], parents) if each.tag in shared]
    children = [tag for tag in tags[-2:-1] if not has_own_text(root) and len(_by_tag(root)) == 1]
    return next(iter([*filter(_DOCUMENT.fullmatch, tags), *children]), root.tag)


def _ancestors(element: Element, parents: _Parents) -> list[Element]:
    return [parents[element], *_ancestors(parents[element], parents)] if element in parents else []


def _by_tag(elements: Iterable[Element]) -> dict[str, list[Element]]:
    kinds: dict[str, list[Element]] = {}
    for element in elements:
        kinds.setdefault(element.tag, []).append(element)
    return kinds
