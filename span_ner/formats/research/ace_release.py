"""Which files of an ACE release to read, and the split that each belongs to."""

import re
from collections import defaultdict
from pathlib import Path

from span_ner.common.files import data_folder
from span_ner.errors import UserError
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Claim, DataFile, Folder
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import SPLITS, ReadOptions
from span_ner.formats.shared.split_names import split_of

SUFFIX = ".apf.xml"
_ACE_FILE = re.compile(r"\.(sgm|apf\.xml|ag\.xml|tab)\b", re.IGNORECASE)
# ACE 2005 has a copy of a document for each pass of annotation. Lu and Roth's lists name `adj`.
# A document that no list names is read in its last pass, which comes first here.
_PASSES = ["timex2norm", "adj"]
_SOURCES_2004 = {"arabic_treebank", "bnews", "chinese_treebank", "fisher_transcripts", "nwire"}


def _counts(documents: int, sentences: int, entities: int) -> dict[str, int]:
    return {"documents": documents, "sentences": sentences, "entities": entities}


PUBLISHED = {
    "ACE 2004": {
        "train": _counts(356, 6297, 22231),
        "dev": _counts(41, 742, 2514),
        "test": _counts(46, 824, 3036),
    },
    "ACE 2005": {
        "train": _counts(370, 7178, 25300),
        "dev": _counts(43, 960, 3321),
        "test": _counts(51, 1051, 3099),
    },
}
PUBLISHED_SOURCE = (
    "Published: extents in Lu and Roth's split, as github.com/yhcc/CNN_Nested_NER counts them.\n"
    "For ACE 2005 it reads the timex2norm pass, and the lists name adj, which is read here.\n"
    "Documents must agree. Sentences differ with the splitter, and entities with the pass."
)


def release_of(path: Path) -> str | None:
    """Which release a file is from, going by its folder."""
    if path.parent.name in (*_PASSES, "fp1", "fp2"):
        return "ACE 2005"
    return "ACE 2004" if path.parent.name in _SOURCES_2004 else None


def claim_files(folder: Folder) -> Claim | None:
    apf = [path for path in folder.paths if SUFFIX in path.name.lower()[-11:]]
    if not apf:
        return None
    chosen = _select(apf, folder.root, folder.options, folder.notes)
    files = [DataFile(path, "ace", folder.options, split) for path, split in chosen]
    return Claim(files, [path for path in folder.paths if _ACE_FILE.search(path.name)], "ACE files")


def _select(
    files: list[Path], root: Path, options: ReadOptions, notes: Notes
) -> list[tuple[Path, str | None]]:
    """One .apf.xml for each English document, or for each document if none is marked English."""
    english = [file for file in files if "english" in map(str.lower, file.relative_to(root).parts)]
    if english and len(english) < len(files):
        other = min(set(files) - set(english))
        notes.ignore("ACE files in other languages", str(other), len(files) - len(english))
    copies = defaultdict(list)
    for file in english or files:
        copies[file.name.lower().partition(SUFFIX)[0]].append(file)
    listed = _split_lists(root, set(copies), options)
    chosen = []
    for name, paths in copies.items():
        split, folder = listed.get(name, (None, ""))
        order = [folder, *_PASSES]
        path = min(paths, key=lambda p: (*order, p.parent.name).index(p.parent.name))
        notes.ignore("other passes of an ACE document", str(path), len(paths) - 1)
        if folder in _PASSES and path.parent.name != folder:
            notes.change(f"ACE documents read in another pass than the lists' {folder}", str(path))
        chosen.append((path, split if listed else split_of(path.relative_to(root), False)))
    missing = [n for n, (s, _) in listed.items() if n not in copies and s == options.split]
    if missing and options.split:
        raise UserError(
            f"{root} lacks {len(missing)} documents of the {options.split} split, such as "
            f"{missing[0]}{SUFFIX}. Unpack the whole release, or check --split-lists."
        )
    if options.split and not any(split for _, split in chosen):
        raise UserError(
            f"Nothing says which documents of {root} are the {options.split} split. Run "
            "`allennlp download ace-splits`, or name a folder of lists with --split-lists."
        )
    return chosen


def _split_lists(root: Path, names: set[str], options: ReadOptions) -> dict[str, tuple[str, str]]:
    """Document name -> its split and its folder, from the lists that name these documents."""
    if options.split_lists:
        if not any(Path(options.split_lists, f"{split}.txt").is_file() for split in SPLITS):
            raise UserError(f"{options.split_lists} has no train.txt, dev.txt or test.txt.")
        return _read_lists(Path(options.split_lists))
    for home in (*list(root.absolute().parents)[:4], data_folder()):
        for folder in sorted((home / "ace-splits").glob("*")):
            if names & (listed := _read_lists(folder)).keys():
                return listed
    return {}


def _read_lists(folder: Path) -> dict[str, tuple[str, str]]:
    listed = {}
    for split in SPLITS:
        if (folder / f"{split}.txt").is_file():
            for line in filter(None, map(str.strip, read_lines(folder / f"{split}.txt"))):
                entry = Path(line.replace("\\", "/"))
                name = entry.name.lower().removesuffix(".sgm").removesuffix(SUFFIX)
                listed[name] = split, entry.parent.name
    return listed
