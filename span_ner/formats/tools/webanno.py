"""WebAnno TSV 3, as WebAnno and INCEpTION export it: a sentence's text, then a token a line.

Offsets count UTF-16 units in the document. An annotation of several tokens has `[N]` after its
value on each, and `|` separates the annotations of one token.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from pathlib import Path

from span_ner.document import Document, Entity, Offsets, Sentence
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import LINKS
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import BadInput, Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.webanno_project import HEADER, claim_files, is_in_project

_TEXT = "#Text="
_LAYER = re.compile(r"#T_(SP|CH|RL)=([^|]+)\|?(.*)")
_UNIT = re.compile(r" *(\d+-\d+)(\.\d+)? *\t *(\d{1,12})-(\d{1,12}) *\t([^\t]*)(?:\t(.*))?")
_ANNOTATION = re.compile(r"((?:\\.?|[^\\|])+?)(?:\[(\d+)\])?(?:\||$)")
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|.)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
GRAMMAR = re.compile(r"dkpro\.core\.api\.(?!ner\.)")  # parts of speech, lemmas, chunks
OTHER_FEATURE = re.compile(r"\.|^identifier$|^$")  # slots, and links to a knowledge base
_MAX_GAP = 1000  # characters between two sentences, of which the file has only the number


@dataclass
class _Layer:
    kind: str  # SP for spans, CH for chains, RL for relations
    type: str
    columns: dict[str, int]  # feature -> its place among a token's values

    @property
    def name(self) -> str:
        return self.type.rpartition(".")[2]


@dataclass
class _Unit:
    """A token, or a part of one that an annotation starts or ends with."""

    token: str  # as "2-5", which its parts share
    is_part: bool
    start: int
    end: int
    text: str
    values: list[str]
    place: str


@dataclass
class _Export:
    layers: list[_Layer] = field(default_factory=list)
    sentences: list[tuple[list[str], list[_Unit]]] = field(default_factory=list)  # lines, units
    bad_sentences: set[int] = field(default_factory=set)
    width: int = 0


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    name = path.parent.stem if is_in_project(path) else Path(path.name.removesuffix(".gz")).stem
    for number, export in enumerate(_exports(path, options, notes)):
        text, sentences = _text_and_units(export, notes)
        units = [unit for sentence in sentences for unit in sentence]
        entities = list(_entities(export.layers, units, options.layout, notes))
        notes.ignore("repeats of an entity", str(path), len(entities) - len(set(entities)))
        words = [
            [(u.start, u.end) for u in s if not u.is_part and u.end > u.start] for s in sentences
        ]
        given = [Sentence(offsets) for offsets in words if offsets] if options.tokenized else None
        yield Document(text, entities, given, id=f"{name}-{number + 1}" if number else name)


def _exports(path: Path, options: ReadOptions, notes: Notes) -> Iterator[_Export]:
    """The file's document, or each of them if several files were joined."""
    export = None
    for number, line in enumerate(read_lines(path, options.encoding, notes), 1):
        if line.lstrip().startswith(HEADER):
            if export:
                yield export
            export = _Export()
        elif line.strip():
            place = f"{path}, line {number}"
            if export is None:
                raise UserError(f"{place}: WebAnno TSV 3 starts with {HEADER}.3. Export it again.")
            try:
                _add_line(export, line, place)
            except UserError as error:
                notes.reject(place, error, "sentence")
                export.bad_sentences.add(len(export.sentences) - 1)
    if export:
        yield export


def _add_line(export: _Export, line: str, place: str) -> None:
    if match := _LAYER.fullmatch(line.strip()):
        features = match[3].split("|")  # a layer with no feature has a column too
        columns = {name: export.width + index for index, name in enumerate(features)}
        export.layers.append(_Layer(match[1], match[2], columns))
        export.width += len(features)
    elif line.startswith(_TEXT):
        last = len(export.sentences) - 1
        if last < 0 or export.sentences[last][1] or last in export.bad_sentences:
            export.sentences.append(([], []))
        export.sentences[-1][0].append(_unescaped(line.removeprefix(_TEXT).rstrip("\t")))
    elif not line.startswith("#"):
        match = _UNIT.fullmatch(line)
        if match is None or not export.sentences:
            raise UserError(
                f"{quote(line)} is not a token under a {_TEXT} line. A token is 1-2, 4-8, its "
                "text and its annotations, with tabs between."
            )
        cells = (match[6] or "").rstrip()
        values = [cell.strip() for cell in cells.split("\t")] if cells else []
        if len(values) != export.width:
            raise UserError(
                f"the token has {len(values)} columns of annotations, and the #T_ lines at the "
                f"top declare {export.width}. Export the file again."
            )
        unit = _Unit(
            match[1], bool(match[2]), int(match[3]), int(match[4]), match[5], values, place
        )
        export.sentences[-1][1].append(unit)


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)

    if "\\" not in text:
        return text
    halves = _ESCAPE.sub(character, text).encode("utf-16-le", "surrogatepass")
    return halves.decode("utf-16-le", "replace")


def _text_and_units(export: _Export, notes: Notes) -> tuple[str, list[list[_Unit]]]:
    """The document's text, and each sentence's units with offsets in its code points."""
    pieces, sentences = [], []
    length = previous_end = 0
    for number, (lines, units) in enumerate(export.sentences):
        if number in export.bad_sentences:
            continue
        sentence = "\n".join(lines).rstrip()
        first = units[0].start if units else previous_end + 1
        gap = first - previous_end if 0 <= first - previous_end <= _MAX_GAP else 1
        with notes.checking(units[0].place if units else "", "sentence"):
            sentences.append(list(_placed(units, sentence, length + gap, notes)))
            pieces += ["\n"[:gap].ljust(gap), sentence]
            length += gap + len(sentence)
            previous_end = first + len(sentence.encode("utf-16-le", "surrogatepass")) // 2
    return "".join(pieces), sentences


def _placed(units: list[_Unit], sentence: str, shift: int, notes: Notes) -> Iterator[_Unit]:
    """Check each unit against the sentence, and count its offsets in code points, plus `shift`."""
    widths = (1 + (character > "\uffff") for character in sentence)
    index = {unit: point for point, unit in enumerate(accumulate(widths, initial=0))}
    origin, end_of_token = units[0].start if units else 0, 0
    for unit in units:
        start, end = index.get(unit.start - origin, -1), index.get(unit.end - origin, -1)
        spellings = unit.text.strip(), _unescaped(unit.text).strip()  # escaped before version 3.2
        if not 0 <= start <= end or sentence[start:end].strip() not in spellings:
            moved = None if unit.is_part else _next_token(sentence, end_of_token, spellings)
            if moved is None:
                raise BadInput(
                    f"{unit.place}: the token {quote(unit.text)} is not at {unit.start}-{unit.end} "
                    f"in the {_TEXT} line above. Was the text edited after it was exported?",
                    "sentence",
                )
            notes.change("tokens moved to where their text is", unit.place)
            start, end = moved
        end_of_token = end_of_token if unit.is_part else end
        unit.start, unit.end = start + shift, end + shift
        yield unit


def _next_token(sentence: str, position: int, spellings: tuple[str, str]) -> Offsets | None:
    """Where a token is, if it comes next. Scripts that write the format count in other ways."""
    while sentence[position : position + 1].isspace():
        position += 1
    found = [text for text in spellings if text and sentence.startswith(text, position)]
    return (position, position + len(found[0])) if found else None


def _entities(
    layers: list[_Layer], units: list[_Unit], chosen: dict[str, str], notes: Notes
) -> Iterator[Entity]:
    """`chosen` maps the type of each layer of entities to the feature that has their labels."""
    for layer in layers:
        feature = chosen.get(layer.type)
        column = layer.columns.get(feature or "", min(layer.columns.values()))
        for start, end, value, place in _annotations(units, column):
            if feature is None and (layer.kind != "SP" or GRAMMAR.search(layer.type)):
                notes.ignore(LINKS if layer.kind != "SP" else "annotations of grammar", place)
            elif feature is None:
                notes.skip(f"spans of the layer {layer.name} (--tags-field reads it)", place)
            elif start == end:
                notes.skip("annotations of no width", place)
            elif OTHER_FEATURE.search(feature):
                yield Entity(start, end, layer.name)
            elif value == "*":
                notes.skip("annotations with no label", place)
            else:
                yield Entity(start, end, _unescaped(value))


def _annotations(units: list[_Unit], column: int) -> list[tuple[int, int, str, str]]:
    """The start, end, value and place of each annotation in a column."""
    found: list[tuple[int, int, str, str]] = []
    unfinished: dict[tuple[str, str], int] = {}  # a value and its [N] -> its index in `found`
    for _, token in groupby(units, key=lambda unit: unit.token):
        here = {}  # a part of a token replaces the whole, which comes first
        for unit in token:
            for value, number in _ANNOTATION.findall(unit.values[column]):
                if number:
                    here[value, number] = unit
                elif value != "_":
                    found.append((unit.start, unit.end, value, unit.place))
        for key, unit in here.items():
            if key in unfinished:
                start, end, value, place = found[unfinished[key]]
                found[unfinished[key]] = start, max(end, unit.end), value, place
            else:
                unfinished[key] = len(found)
                found.append((unit.start, unit.end, key[0], unit.place))
        unfinished = {key: unfinished[key] for key in here}
    return found


def span_values(path: Path, options: ReadOptions) -> dict[str, dict[str, set[str]]]:
    """The values of each feature of each layer of spans, by the layer's type."""
    found: dict[str, dict[str, set[str]]] = {}
    for export in _exports(path, options, Notes(on_bad=lambda _: None)):
        for layer in (layer for layer in export.layers if layer.kind == "SP"):
            for feature, column in layer.columns.items():
                cells = {unit.values[column] for _, units in export.sentences for unit in units}
                values = found.setdefault(layer.type, {}).setdefault(feature, set())
                values |= {value for cell in cells for value, _ in _ANNOTATION.findall(cell)} - {
                    "_"
                }
    return found


def _recognise(sample: Sample) -> bool:
    return any(line.lstrip().startswith(HEADER) for line in sample.lines[:20])


register_format(
    Format("webanno", read, recognise=_recognise, is_corpus=True, claim_files=claim_files)
)
