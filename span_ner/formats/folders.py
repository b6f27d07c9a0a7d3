"""Decides which files of a folder hold data, in which format, and of which split."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.formats import ARCHIVE, Unrecognised, recognise
from span_ner.formats.detection.unread import UnreadAnnotation
from span_ner.formats.files.json_files import read_records
from span_ner.formats.files.text import NotText, sibling
from span_ner.formats.format import FORMATS
from span_ner.formats.research import ace, ace_release, ontonotes
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.split_names import split_of
from span_ner.formats.tools import webanno_project
from span_ner.formats.tools.label_studio import CONFIG_SUFFIX

BROKEN = ""  # as a format: the file has a fault, which is reported when its turn comes
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|notice|copying|citation)(\.\w+)?", re.IGNORECASE)
_ACE_FILE = re.compile(r"\.(sgm|apf\.xml|ag\.xml|tab)\b", re.IGNORECASE)
_SETTINGS = (".conf", CONFIG_SUFFIX)  # of brat, and of Label Studio
_JSON_LINES_SUFFIXES = (".jsonl", ".jsonlines", ".ndjson")
_MIN_DOCUMENT_FILES = 4  # fewer column files than this are collections of sentences


@dataclass
class DataFile:
    path: Path
    format: str
    options: ReadOptions
    split: str | None = None


def plan(
    root: Path,
    format: str | None,
    options: ReadOptions,
    notes: Notes,
    leave_out: Collection[Path] = (),
) -> list[DataFile]:
    """The files to read, in order of name. Every other file is counted in `notes`."""
    paths = _walk(root, leave_out)
    apf = [path for path in paths if ace.SUFFIX in path.name.lower()[-11:]]
    conll2012 = [path for path in paths if ontonotes.FILE_NAME.search(path.name)]
    if apf and format in (None, "ace"):
        chosen = ace_release.select(apf, root, options, notes)
        files = [DataFile(path, "ace", options, split) for path, split in chosen]
        _count_beside("ACE files", (p for p in paths if not _ACE_FILE.search(p.name)), notes)
    elif conll2012 and format in (None, "ontonotes"):
        chosen = ontonotes.select(conll2012, root, notes)
        files = [DataFile(path, "ontonotes", options, split) for path, split in chosen]
        _count_beside("OntoNotes files", sorted(set(paths) - set(conll2012)), notes)
    elif format in (None, "webanno") and (project := webanno_project.project_files(paths)):
        versions = webanno_project.select(project, options, notes)
        files = [DataFile(path, "webanno", options) for path in versions]
        _count_beside("an INCEpTION project", webanno_project.foreign_files(paths, project), notes)
    else:
        files = _data_files(paths, format, options, notes)
        _set_splits(files, root)
        files = files if options.texts_only else _one_annotator(files, root, options)
    if not files:
        advice = [*notes.lines(), "--from text reads every text file, whatever its name."]
        raise UserError(
            "\n".join([f"{root} has no file in a format that docs/formats.md lists.", *advice])
        )
    if options.split is None:
        return files
    kept = [file for file in files if file.format in ("genia", ARCHIVE) and file.split is None]
    for file in files:
        if file.split == options.split:
            kept.append(replace(file, options=replace(file.options, split=None)))
    if not kept:
        raise UserError(f"{root} has no file or folder named as the {options.split} split.")
    return kept


def _walk(root: Path, leave_out: Collection[Path]) -> list[Path]:
    """Regular files that are not hidden. A link to a folder is followed, once."""
    paths, seen = [], {str(path) for path in leave_out}

    def fail(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(root, onerror=fail, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "__MACOSX")
        paths += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    kept = (path for path in paths if not leave_out or path.resolve() not in leave_out)
    return sorted(path for path in kept if path.is_file())


def _count_beside(corpus: str, paths: Iterable[Path], notes: Notes) -> None:
    """A folder with one of these corpora is read as that alone."""
    for path in paths:
        notes.ignore(f"files beside {corpus} (name one to read it)", str(path))


def _data_files(
    paths: list[Path], format: str | None, options: ReadOptions, notes: Notes
) -> list[DataFile]:
    files = []
    for path in paths:
        name = path.name.lower().removesuffix(".gz")
        if name.endswith(_SETTINGS) or (name.endswith(".txt") and _is_brat_text(path, format)):
            continue
        is_about = _ABOUT_THE_DATA.fullmatch(name) and format != "text" and not options.texts_only
        try:
            found = None if is_about else _format_in_folder(path, format, options, notes)
        except UnreadAnnotation:
            notes.skip("files with annotation in no known format (name one to see why)", str(path))
            continue
        if found is None or (format == "text" and name.endswith(".ann")):
            notes.ignore("files in no known format", str(path))
        elif format not in (None, "text") and found in ("text", "brat") and found != format:
            notes.ignore(f"files that are not {format}", str(path))
        else:
            files.append(DataFile(path, found if found == ARCHIVE else format or found, options))
    return _without_strays(files, options, notes)


def _without_strays(files: list[DataFile], options: ReadOptions, notes: Notes) -> list[DataFile]:
    """Leave out what lies beside annotated data, and is no part of it."""
    formats = [FORMATS[name] for name in {file.format for file in files} if name in FORMATS]
    if options.texts_only and not any(format.is_corpus for format in formats):
        return files
    is_annotated = any(format.has_entities for format in formats)
    mere_texts = {format.name for format in formats if not format.has_entities} - {"text"}
    brat_folders = {file.path.parent for file in files if file.format == "brat"}
    kept = []
    for file in files:
        name = str(file.path)
        if _ABOUT_THE_DATA.fullmatch(file.path.name) and is_annotated:
            notes.ignore("files in no known format", name)
        elif file.format == "text" and file.path.parent in brat_folders:
            notes.skip("texts with no .ann file (--from text reads every text)", name)
        elif file.format == ARCHIVE and is_annotated:
            notes.ignore("archives beside other data (name one to read it)", name)
        elif file.format in mere_texts and is_annotated and not options.texts_only:
            notes.skip("files with no annotation beside annotated ones (name one to read it)", name)
        else:
            kept.append(file)
    return kept


def _format_in_folder(
    path: Path, format: str | None, options: ReadOptions, notes: Notes
) -> str | None:
    """What the content says, or else the format that was named. None if it is not data."""
    try:
        return recognise(path, options)
    except NotText:
        return None
    except (UserError, PermissionError) as error:
        is_json_lines = path.name.lower().removesuffix(".gz").endswith(_JSON_LINES_SUFFIXES)
        if format or (
            isinstance(error, Unrecognised) and not (options.texts_only and is_json_lines)
        ):
            return format
        if notes.on_bad is None or isinstance(error, UnreadAnnotation):
            raise
        return BROKEN


def _is_brat_text(path: Path, format: str | None) -> bool:
    return format in (None, "brat") and sibling(path, ".ann") is not None


def _set_splits(files: list[DataFile], root: Path) -> None:
    """Also settles whether each column file is a document, as in LitBank."""
    relative = [file.path.relative_to(root) for file in files]
    # Among many files named as documents, one with "test" in its title is no split.
    named = sum(split_of(Path(path.name)) is not None for path in relative)
    by_name = named * 2 >= len(files)
    column_files = Counter(file.path.parent for file in files if file.format == "conll")
    for file, path in zip(files, relative, strict=True):
        file.split = split_of(path, by_name)
        is_document = not by_name and column_files[file.path.parent] >= _MIN_DOCUMENT_FILES
        if file.format == "conll" and is_document and file.options.documents is None:
            file.options = replace(file.options, documents="file")


def _one_annotator(files: list[DataFile], root: Path, options: ReadOptions) -> list[DataFile]:
    """doccano exports every text once for each user, in a file with the user's name."""
    exports = [file for file in files if file.format in ("doccano", "record") and not file.split]
    if len(exports) < 2 or not any(file.format == "doccano" for file in exports):
        return files
    names = [file.path.name.removesuffix(".gz").rpartition(".")[0] for file in exports]
    if options.annotator in names:
        chosen = exports[names.index(options.annotator)]
        return [file for file in files if file not in exports or file is chosen]
    keys = [key for file in exports if (key := _first_row(file))]
    if len(set(keys)) < len(keys):
        raise UserError(
            f"{root} has the same texts once for each of {', '.join(names)}. "
            "Say whose annotation counts with --annotator NAME."
        )
    return files


def _first_row(file: DataFile) -> str | None:
    lenient = Notes(on_bad=lambda _: None)
    _, row = next(read_records(file.path, file.options.encoding, lenient), ("", {}))
    return repr([row["id"], row.get("text"), row.get("data")]) if "id" in row else None
