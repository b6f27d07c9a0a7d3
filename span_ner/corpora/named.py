"""Finds a split of a named corpus in the data folder, as distributed or as split files."""

import re
from dataclasses import dataclass
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.shared.options import SPLITS, ReadOptions
from span_ner.formats.shared.split_names import SPLIT_NAMES
from span_ner.formats.tools.label_studio import CONFIG_SUFFIX


@dataclass
class CorpusSplit:
    path: Path
    format: str | None
    options: ReadOptions


@dataclass(frozen=True)
class Corpus:
    title: str
    how_to_get: str
    files: tuple[tuple[str, ...], ...] = ()  # each: the train, dev and test files of one release
    whole: tuple[str, ...] = ()  # patterns of files that hold every split, or are part of a tree
    tree_format: str | None = None
    options: ReadOptions = ReadOptions()  # for its split files


def _conll_files(stem: str) -> tuple[str, ...]:
    return f"{stem}.train", f"{stem}.testa", f"{stem}.testb"


def _ace(year: int, number: str) -> Corpus:
    return Corpus(
        f"ACE {year} ({number})",
        f"It is licensed by the LDC: https://catalog.ldc.upenn.edu/{number}. Unpack it into "
        f"{{folder}}/ace{year}, and run `allennlp download ace-splits`.",
        whole=("**/*.apf.xml", "**/*.APF.XML"),
        tree_format="ace",
    )


_CONLL2003 = (
    "Build it as https://www.clips.uantwerpen.be/conll2003/ner/ says; the text is licensed."
)
_CONLL2002 = "Get it from https://www.clips.uantwerpen.be/conll2002/ner/."
CORPORA = {
    "ace2004": _ace(2004, "LDC2005T09"),
    "ace2005": _ace(2005, "LDC2006T06"),
    "genia": Corpus(
        "GENIA",
        "Run `allennlp download genia`.",
        whole=("GENIAcorpus3.02.xml", "*/GENIAcorpus3.02.xml", "GENIAcorpus3.02.tgz"),
    ),
    "ontonotes": Corpus(
        "OntoNotes 5.0 (LDC2013T19)",
        "It is licensed by the LDC: https://catalog.ldc.upenn.edu/LDC2013T19. Make its CoNLL-2012 "
        "files as https://cemantix.org/data/ontonotes.html says, and put them in "
        "{folder}/ontonotes.",
        whole=("**/*gold_conll",),
        tree_format="ontonotes",
    ),
    "conll2003": Corpus("CoNLL-2003 English", _CONLL2003, (_conll_files("conll2003/eng"),)),
    "conll2003_german": Corpus(
        "CoNLL-2003 German",
        _CONLL2003,
        (_conll_files("conll2003/deu"), _conll_files("conll2003_german/deu")),
    ),
    "conll2003_german_revised": Corpus(
        "CoNLL-2003 German with the revised tags of 2006",
        _CONLL2003,
        (_conll_files("conll2003_german_revised/deu"),),
    ),
    "conll2002_spanish": Corpus(
        "CoNLL-2002 Spanish",
        _CONLL2002,
        (_conll_files("conll2002/esp"),),
        options=ReadOptions(documents=25),  # the files mark none; this is Yu et al.'s cut
    ),
    "conll2002_dutch": Corpus("CoNLL-2002 Dutch", _CONLL2002, (_conll_files("conll2002/ned"),)),
    "wnut17": Corpus(
        "WNUT-17",
        "Run `allennlp download wnut17`.",
        (
            (
                "wnut17/wnut17train.conll",
                "wnut17/emerging.dev.conll",
                "wnut17/emerging.test.annotated",
            ),
        ),
    ),
    "germeval2014": Corpus(
        "GermEval 2014",
        "Run `allennlp download germeval2014`.",
        (
            tuple(f"germeval2014/germ.{split}.iob2" for split in SPLITS),
            tuple(f"germeval2014/NER-de-{split}.tsv" for split in SPLITS),
        ),
        whole=("GermEval2014.zip",),
    ),
    "custom": Corpus(
        "your own data",
        "Make the files with `allennlp convert EXPORT {folder} --split 8:1:1`.",
    ),
}


def locate(corpus: str, split: str, folder: Path) -> CorpusSplit:
    """Files named after the split come first, then the corpus as it is distributed."""
    if corpus not in CORPORA:
        raise UserError(f"{corpus!r} is not a known corpus. Choose one of: {', '.join(CORPORA)}.")
    if split not in SPLITS:
        raise UserError(f"{split!r} is not a split. Choose one of: {', '.join(SPLITS)}.")
    entry = CORPORA[corpus]
    home = folder if corpus == "custom" else folder / corpus
    named = _named_after(split, home)
    # A CoNLL-2012 tree has folders named after the splits, but needs to be read from its top.
    if named and not (entry.tree_format and named.is_dir() and _find(home, entry.whole)):
        return CorpusSplit(named, None, entry.options)
    candidates = [folder / release[SPLITS.index(split)] for release in entry.files]
    for candidate in candidates:
        for path in (candidate, candidate.with_name(candidate.name + ".gz")):
            if path.is_file():
                return CorpusSplit(path, None, entry.options)
    if found := _find(home, entry.whole):
        lists = None
        if entry.tree_format == "ace" and not named:
            lists = str(folder / "ace-splits" / corpus)
            if not Path(lists, f"{split}.txt").is_file():
                raise UserError(
                    f"{entry.title} is in {home}, but {lists}/{split}.txt, which lists the "
                    "documents of the split, is missing. Run `allennlp download ace-splits`."
                )
        options = ReadOptions(split=split, split_lists=lists)
        return CorpusSplit(home if entry.tree_format else found, entry.tree_format, options)
    patterns = [home / pattern for pattern in entry.whole if not pattern.isupper()]
    looked_for = "".join(f"\n  {path}" for path in [*candidates, *patterns, home / f"{split}.*"])
    raise UserError(
        f"Found no {split} split of {entry.title}. Looked for:{looked_for}\n"
        f"{entry.how_to_get.format(folder=folder)} SPAN_NER_DATA names another data folder."
    )


def own_splits(folder: Path) -> list[str]:
    """The splits of the corpus `custom` that the data folder has a file for."""
    return [split for split in SPLITS if _all_named_after(split, folder)]


def _find(home: Path, patterns: tuple[str, ...]) -> Path | None:
    return next((path for pattern in patterns for path in home.glob(pattern)), None)


def _named_after(split: str, home: Path) -> Path | None:
    found = _all_named_after(split, home)
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise UserError(f"{home} has {names} for the {split} split. Keep one of them there.")
    return found[0] if found else None


def _all_named_after(split: str, home: Path) -> list[Path]:
    """`train`, `train.*`, or the only shard as Hugging Face names it."""
    pattern = re.compile(rf"({'|'.join(SPLIT_NAMES[split])})(-0+-of-0+1.*|\..*)?", re.IGNORECASE)
    entries = sorted(home.iterdir()) if home.is_dir() else []
    found = [p for p in entries if pattern.fullmatch(p.name) and not p.name.endswith(CONFIG_SUFFIX)]
    return [p for p in found if p.suffix != ".txt" or p.with_suffix(".ann") not in found]
