"""Which files to read of a project that INCEpTION or WebAnno exported."""

from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.files.text import first_bytes
from span_ner.formats.format import Claim, DataFile, Folder
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

HEADER = "#FORMAT=WebAnno TSV 3"  # how a file of annotations starts
_FOLDERS = ("annotation", "annotation_ser", "curation", "curation_ser", "log", "source")


def claim_files(folder: Folder) -> Claim | None:
    paths = folder.paths
    annotations = [p for p in paths if is_in_project(p) and HEADER.encode() in first_bytes(p, 64)]
    if not annotations:
        return None
    roots = {file.parent.parent.parent for file in annotations}
    folders = {root / name for root in roots for name in _FOLDERS}
    own = [p for p in paths if folders & set(p.parents) or p.name.startswith("exportedproject")]
    versions = _select(annotations, folder.options, folder.notes)
    files = [DataFile(path, "webanno", folder.options) for path in versions]
    return Claim(files, own, "an INCEpTION project")


def _select(files: list[Path], options: ReadOptions, notes: Notes) -> list[Path]:
    """Choose a file for each document of an exported project, which has one for each annotator.

    They lie at annotation/DOCUMENT/USER.tsv, and the curated one at curation/DOCUMENT/USER.tsv.
    """
    versions: dict[Path, list[Path]] = {}
    for file in files:
        document = file.parent.parent.parent / "annotation" / file.parent.name
        versions.setdefault(document, []).append(file)
    chosen = []
    for document, paths in versions.items():
        kept = [path for path in paths if path.stem != "INITIAL_CAS"]  # before anyone annotated
        if options.annotator:
            kept = [path for path in kept if path.stem == options.annotator]
        kept = [path for path in kept if path.parent.parent.name == "curation"] or kept
        if len(kept) > 1:
            raise UserError(
                f"{document} was annotated by {', '.join(path.stem for path in kept)}, and not "
                "curated. Say whose annotation counts with --annotator NAME."
            )
        if not kept:
            notes.skip(f"documents not annotated by {options.annotator or 'anyone'}", str(document))
        notes.ignore("other versions of a document", str(document), len(paths) - 1)
        chosen += kept
    return chosen


def is_in_project(path: Path) -> bool:
    return path.parent.parent.name in ("annotation", "curation") and bool(path.parent.suffix)
