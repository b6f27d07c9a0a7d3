"""Which files to read of a project that INCEpTION or WebAnno exported."""

from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.files.json_files import list_field, located, read_records
from span_ner.formats.files.text import first_bytes
from span_ner.formats.format import Claim, DataFile, Folder
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import GOLD, leave_out, nothing_reviewed

HEADER = "#FORMAT=WebAnno TSV 3"  # how a file of annotations starts
_UNFINISHED = "documents that nobody marked as finished"
_FOLDERS = ("annotation", "annotation_ser", "curation", "curation_ser", "log", "source")


def claim_files(folder: Folder) -> Claim | None:
    paths = folder.paths
    annotations = [p for p in paths if is_in_project(p) and HEADER.encode() in first_bytes(p, 64)]
    if not annotations:
        return None
    roots = {file.parent.parent.parent for file in annotations}
    folders = {root / name for root in roots for name in _FOLDERS}
    own = [p for p in paths if folders & set(p.parents) or p.name.startswith("exportedproject")]
    takes_all = folder.options.for_redaction or folder.options.unreviewed == GOLD
    unfinished = set() if takes_all else _unfinished(roots, annotations)
    versions = _select(annotations, unfinished, folder.options, folder.notes)
    if unfinished and not versions:
        raise nothing_reviewed(folder.root, _UNFINISHED)
    files = [DataFile(path, "webanno", folder.options) for path in versions]
    return Claim(files, own, "an INCEpTION project")


def _unfinished(roots: set[Path], files: list[Path]) -> set[Path]:
    """The files that a project's own record shows as still open, or as locked."""
    states = {}
    for root in roots:
        for path in root.glob("exportedproject*.json"):
            for place, project in read_records(path):
                with located(place):
                    for each in list_field(project, "source_documents", dict):
                        states[root, "curation", str(each.get("name")), ""] = each.get("state")
                    for each in list_field(project, "annotation_documents", dict):
                        name, user = str(each.get("name")), str(each.get("user"))
                        states[root, "annotation", name, user] = each.get("state")

    def state(file: Path) -> str:
        step = file.parent.parent
        user = file.stem if step.name == "annotation" else ""
        return str(states.get((step.parent, step.name, file.parent.name, user)))

    return {file for file in files if state(file) not in ("None", "FINISHED", "CURATION_FINISHED")}


def _select(
    files: list[Path], unfinished: set[Path], options: ReadOptions, notes: Notes
) -> list[Path]:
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
        if kept and unfinished.issuperset(kept):
            leave_out(_UNFINISHED, str(document), notes)
            continue
        kept = [path for path in kept if path not in unfinished]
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
    """A document's folder has the name of its source, which need have no suffix."""
    document, root = path.parent, path.parent.parent.parent
    if document.parent.name not in ("annotation", "curation"):
        return False
    signs = root / "source" / document.name, root / "curation" / document.name / "CURATION_USER.tsv"
    return bool(
        document.suffix or any(map(Path.exists, signs)) or any(root.glob("exportedproject*"))
    )
