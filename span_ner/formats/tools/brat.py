"""brat's standoff: NAME.txt, and NAME.ann with character offsets, end exclusive."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePath

from span_ner.document import Document
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import LINKS, Record, read_records
from span_ner.formats.files.text import first_bytes, read_lines, read_text, sibling
from span_ner.formats.format import Claim, DataFile, Folder, Format, Rank, Writer, register_format
from span_ner.formats.shared.characters import Mark, entities_from_marks
from span_ner.formats.shared.losses import describe, in_utf8, note_lost
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.passed_keys import passed_keys, with_passed_keys
from span_ner.formats.shared.untouched import UNTOUCHED, untouched_end

_SPAN = r"\d{1,12}[ \t]+\d{1,12}"
_ENTITY = re.compile(rf"[Tt]\S*[ \t]+(\S+)[ \t]+({_SPAN}(?: ?; ?{_SPAN})*)(?:[ \t](.*))?")
_OTHER = re.compile(r"([REAMN]\d\S*|#\S*|\*)(\s|$)", re.IGNORECASE)
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_FORBIDDEN = re.compile("[^a-zA-Z0-9_-]")
_MAX_NAME_BYTES = 200
_PASSED_SUFFIX = ".record.conf"  # of a file with what brat has no place for; brat passes it over
_VISUAL = """# span_ner reads each of these types back as the label beside it.
[labels]
{labels}
[drawing]
"""
_CONFIGURATION = """[entities]
{labels}

[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Read one document. `path` is either file of the pair."""
    annotations, source = sibling(path, ".ann"), sibling(path, ".txt")
    if annotations is None or source is None:
        missing = ".ann" if annotations is None else ".txt"
        cause = f"there is no {missing} file of the same name beside it. brat needs both."
        notes.reject(path, cause, "file")
        return
    text = read_text(source, options.encoding)
    marks = _marks(annotations, options, notes)
    entities = entities_from_marks(text, marks, options, notes, str(annotations))
    name = PurePath(annotations.name.removesuffix(".gz")).stem
    passed: Record = {"id": name}
    if (beside := annotations.with_name(name + _PASSED_SUFFIX)).is_file():
        passed = dict(next(read_records(beside), ("", passed))[1])
    with notes.checking(beside, "file"):
        document = with_passed_keys(text, entities, passed.pop("id", None), passed)
        if options.unreviewed == "skip" and not marks:
            document.unreviewed = UNTOUCHED
        yield document


def _marks(path: Path, options: ReadOptions, notes: Notes) -> list[Mark]:
    marks: list[Mark] = []
    renamed = _renamed_labels(path.parent)
    for number, line in enumerate(read_lines(path, options.encoding, notes), 1):
        place, line = f"{path}, line {number}", line.strip()
        if match := _ENTITY.fullmatch(line):
            pairs = (fragment.split() for fragment in match[2].split(";"))
            parts = tuple((int(start), int(end)) for start, end in pairs)
            start, end = min(parts)[0], max(end for _, end in parts)
            fragments = parts if len(parts) > 1 else ()
            label = renamed.get(match[1], match[1])
            marks.append(Mark(start, end, label, match[3], place=place, fragments=fragments))
        elif _OTHER.match(line):
            notes.ignore(LINKS, place)
        elif line and marks and _has_room(marks[-1], line):  # its text had a line break
            marks[-1] = replace(marks[-1], quoted=f"{marks[-1].quoted} {line}")
        elif line:
            cause = (
                f"{quote(line)} is not a brat annotation. "
                "An entity is T1, a tab, its label, start and end, a tab, and its text."
            )
            notes.reject(place, cause, "entity")
    return marks


def _has_room(mark: Mark, line: str) -> bool:
    return len(f"{mark.quoted} {line}") <= mark.end - mark.start


def write(documents: Iterable[Document], folder: Path, notes: Notes) -> None:
    """Fill an empty folder with a pair of files for each document, and annotation.conf."""
    names: set[str] = set()
    labels: dict[str, str] = {}
    for number, document in enumerate(documents, 1):
        note_lost(document, notes, scores=True)
        document = in_utf8(document, notes)
        lines: list[str] = []
        for entity in document.entities:
            parts = list(_LINE.finditer(document.text, entity.start, entity.end))
            if not parts:
                notes.skip("entities that cover no word", describe(document, entity))
                continue
            if entity.text != entity.text.strip():
                notes.change("entities trimmed to their words", describe(document, entity))
            label = _stored_label(entity.label, labels, notes)
            offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
            quoted = " ".join(part.group() for part in parts)
            lines.append(f"T{len(lines) + 1}\t{label} {offsets}\t{quoted}\n")
        name = _file_name(document, number, names, notes)
        (folder / f"{name}.txt").write_text(document.text, encoding="utf-8", newline="")
        (folder / f"{name}.ann").write_text("".join(lines), encoding="utf-8", newline="")
        if (passed := passed_keys(document)) or document.id not in (None, name):
            record = json.dumps({"id": document.id} | passed)
            (folder / f"{name}{_PASSED_SUFFIX}").write_text(record + "\n", encoding="utf-8")
    _write_configuration(folder, labels)


def _stored_label(label: str, stored: dict[str, str], notes: Notes) -> str:
    """The label in the characters that brat allows, unlike that of any other label."""
    if label not in stored:
        plain = _FORBIDDEN.sub("_", label) if label.strip("-") else "_"  # dashes draw a rule
        taken = set(stored.values())
        names = chain([plain], (f"{plain}_{number}" for number in count(2)))
        stored[label] = next(name for name in names if name not in taken)
    if stored[label] != label:
        example = f"{quote(label)} to {stored[label]}"
        notes.change("labels that brat forbids, shown as they were by visual.conf", example)
    return stored[label]


def _write_configuration(folder: Path, labels: dict[str, str]) -> None:
    configuration = _CONFIGURATION.format(labels="\n".join(sorted(labels.values())))
    (folder / "annotation.conf").write_text(configuration, encoding="utf-8")
    shown = {name: re.sub(r"[\s|]+", " ", label) for label, name in labels.items() if name != label}
    if shown:
        lines = "".join(f"{name} | {label}\n" for name, label in sorted(shown.items()))
        (folder / "visual.conf").write_text(_VISUAL.format(labels=lines), encoding="utf-8")


def _renamed_labels(folder: Path) -> dict[str, str]:
    """The labels that the writer had to rename, by their names in brat."""
    path = folder / "visual.conf"
    lines = list(read_lines(path)) if path.is_file() else []
    if lines[:1] != _VISUAL.splitlines()[:1]:
        return {}
    return dict(line.split(" | ")[:2] for line in lines if " | " in line)


def _file_name(document: Document, number: int, taken: set[str], notes: Notes) -> str:
    """The id, made safe on any file system and unlike the names before it."""
    id = "" if document.id is None else str(document.id)
    name = re.sub(r"[^\w.-]", "_", id.removesuffix(".txt"))
    name = name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").strip(".") or f"{number:06d}"
    while name.casefold() in taken:
        name = f"{name}-{number}"
    taken.add(name.casefold())
    if id and name != id:
        notes.change("ids made into file names", f"{quote(id)} to {name}")
    return name


def _recognise(sample: Sample) -> bool:
    return sample.suffix == ".ann" or (
        sample.suffix == ".txt" and bool(sibling(sample.path, ".ann"))
    )


def _claim_files(folder: Folder) -> Claim:
    """A text is read through its .ann file."""
    texts = (p for p in folder.paths if p.name.lower().removesuffix(".gz").endswith(".txt"))
    return Claim([], [path for path in texts if sibling(path, ".ann")])


def _review_files(files: list[DataFile], folder: Folder) -> list[DataFile]:
    """brat makes an empty .ann for every text. Only those at the project's end are in doubt."""
    splits: dict[str | None, list[DataFile]] = {}
    for file in files:
        if file.format == "brat":
            splits.setdefault(file.split, []).append(file)
    for split, own in splits.items():
        own.sort(key=lambda file: _by_number(str(file.path)))
        is_marked = [bool(first_bytes(file.path, 256).strip(b"\xef\xbb\xbf \r\n")) for file in own]
        place = f"{folder.root}, the {split} split" if split else folder.root
        done = len(own) - untouched_end(is_marked, folder.options, place)
        for number, file in enumerate(own):
            file.options = replace(file.options, unreviewed=None if number < done else "skip")
    return files


def _by_number(name: str) -> list[str]:
    """As people order names: 9 before 10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


_WRITER = Writer(write, "", "folder")
register_format(
    Format(
        "brat",
        read,
        _WRITER,
        _recognise,
        rank=Rank.CERTAIN,
        is_corpus=True,
        claim_files=_claim_files,
        review_files=_review_files,
        settings_suffixes=(".conf",),
    )
)
