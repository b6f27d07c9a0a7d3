"""OntoNotes 5 in CoNLL-2012 form: words in column 4, bracketed entities in column 11."""

import re
from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Claim, DataFile, Folder, Format, register_format
from span_ner.formats.shared.column_lines import split_at_blanks
from span_ner.formats.shared.notes import BadInput, Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.split_names import split_of
from span_ner.formats.shared.tags import Span
from span_ner.formats.shared.words import DocumentBuilder

BEGIN = "#begin document"
FILE_NAME = re.compile(r"[._](gold|auto)\w*_(conll|skel)(\.gz)?$")
_V12_NAME = re.compile(r"(\.|v12_)(gold|auto)_conll")  # v4 and v9 have their number in the name
_WORD, _ENTITY = 3, 10
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")
_ESCAPED = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPED |= {"/.": ".", "/?": "?", "/-": "-"}  # the ends of spoken sentences


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Read each part of a document as a Document, as in the shared task."""
    if _V12_NAME.search(path.name):
        notes.change(
            "files of OntoNotes v12, whose counts and scores are not the papers', which use "
            "the CoNLL-2012 shared task's *.v4_gold_conll",
            str(path),
        )
    builder, id = DocumentBuilder(notes), None
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate([*read_lines(path, options.encoding, notes), "#end document"], 1):
        line = line.strip(" \t")
        if line.strip() and not line.startswith("#"):
            rows.append((number, split_at_blanks(line)))
            continue
        if rows and not (id or "").startswith("pt/"):
            with notes.checking(place := f"{path}, line {rows[0][0]}", "sentence"):
                builder.add(*_sentence(path, rows), place)
        rows = []
        if line.lower().startswith((BEGIN, "#end document")):
            yield from builder.finish_if_any(id)
            id = "_".join(re.findall(r"(?<=\()[^()]+(?=\))|(?<=part )\d+", line)) or None
            if (id or "").startswith("pt/"):
                notes.skip("parts of the New Testament, which has no entity annotation", str(path))


def _sentence(path: Path, rows: list[tuple[int, list[str]]]) -> tuple[list[str], list[Span]]:
    def fault(number: int, cause: str) -> BadInput:
        return BadInput(f"{path}, line {number}: {cause}", "sentence")

    words, spans = [], []
    unclosed: list[tuple[int, str]] = []
    for index, (number, row) in enumerate(rows):
        match = _BRACKETS.fullmatch(row[_ENTITY]) if len(row) > _ENTITY else None
        if match is None:
            line = quote(" ".join(row))
            raise fault(number, f"column 11 of {line} must be like *, (ORG*, *) or (ORG).")
        if row[_WORD] == "[WORD]":
            raise fault(
                number,
                "this is a skeleton, with no words. Fill it from LDC2013T19 with the shared "
                "task's skeleton2conll script.",
            )
        words.append(_ESCAPED.get(row[_WORD], row[_WORD]))
        unclosed += [(index, label) for label in match[1].split("(")[1:]]
        if len(match[2]) > len(unclosed):
            raise fault(number, "a bracket closes an entity that is not open. Remove it.")
        for _ in match[2]:
            start, label = unclosed.pop()
            spans.append((start, index + 1, label))
    if unclosed:
        number = rows[unclosed[0][0]][0]
        raise fault(number, "the entity is never closed. End it with *).")
    return words, spans


def _claim_files(folder: Folder) -> Claim | None:
    paths = [path for path in folder.paths if FILE_NAME.search(path.name)]
    if not paths:
        return None
    chosen = _select(paths, folder.root, folder.notes)
    files = [DataFile(path, "ontonotes", folder.options, split) for path, split in chosen]
    return Claim(files, paths, "OntoNotes files")


def _select(files: list[Path], root: Path, notes: Notes) -> list[tuple[Path, str | None]]:
    """Choose the files of the usual benchmark: gold, English, and in each split of one release."""
    kept = files
    for is_preferred in (
        lambda file: "gold_conll" in file.name,
        lambda file: "english" in file.relative_to(root).parts or ".english." in file.name,
    ):
        kept = list(filter(is_preferred, kept)) or kept
    splits = {file: split_of(file.relative_to(root)) for file in kept}
    for is_preferred in (  # within each split, since the test files come in an archive of their own
        lambda file: "v4_" in file.name,
        lambda file: not _V12_NAME.search(file.name),
        lambda file: "conll-2012-test" in file.relative_to(root).parts,
    ):
        having = {splits[file] for file in kept if is_preferred(file)}
        kept = [file for file in kept if is_preferred(file) or splits[file] not in having]
    if others := set(files) - set(kept):
        reason = "OntoNotes files that are automatic, not English, or of another release"
        notes.ignore(reason, str(min(others)), len(others))
    return [(file, splits[file]) for file in kept]


def _recognise(sample: Sample) -> bool:
    return any(line.lstrip().lower().startswith(BEGIN) for line in sample.lines[:20])


register_format(
    Format("ontonotes", read, recognise=_recognise, is_corpus=True, claim_files=_claim_files)
)
