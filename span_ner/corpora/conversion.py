"""What `allennlp convert` does: writes data in another format, whole or split."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from span_ner.common.outputs import guard_outputs
from span_ner.corpora.sources import locate_input
from span_ner.document import Document, outermost
from span_ner.errors import UserError
from span_ner.formats import WRITERS, Notes, ReadOptions, read_texts
from span_ner.formats.shared.losses import describe
from span_ner.formats.shared.notes import places_only
from span_ner.formats.shared.options import SPLITS
from span_ner.formats.shared.review import (
    GOLD,
    NO_ANNOTATION,
    TEXTS,
    annotated_only,
    finished_only,
)
from span_ner.formats.terms.lists import read_terms, term_files
from span_ner.formats.writing import Output

logger = logging.getLogger(__name__)


def convert(
    data: str | Path,
    output: str | Path,
    *,
    format: str | None = None,
    options: ReadOptions | None = None,
    to: Output | None = None,
    split: str | None = None,
    seed: int | None = None,
    flat: bool = False,
    terms: Sequence[str] = (),
    patterns: Sequence[str] = (),
    force: bool = False,
) -> list[Path]:
    """Returns the files that it wrote. The arguments are the command's flags."""
    output = Path(output)
    to = to or Output.for_file(output)
    source = locate_input(data, format, options)
    lists = [*terms, *patterns]
    if to.redacts:
        source.options = replace(source.options, for_redaction=not source.options.texts_only)
        to = replace(to, redactor=to.redaction.redactor(source.options, terms, patterns))
    if lists and not source.options.unreviewed:  # the terms are their annotation
        source.options = replace(source.options, unreviewed=TEXTS)
    shares = _parse_shares(split) if split else None
    paths = _split_paths(output, shares, to.format) if shares else {"": output}
    targets = [target for path in paths.values() for target in to.targets(path)]
    earlier = _earlier_split(paths, to.format) if shares and force else {}
    notes = Notes()
    inputs = [*source.files, *term_files(lists), *to.redaction.files]
    with guard_outputs(targets, inputs, force=force), places_only(to.redacts):
        documents: Iterable[Document]
        with_ids = to.needs_ids(next(iter(paths.values())))
        documents = source.read_with_ids(notes) if with_ids else source.read_any(notes)
        if source.options.texts_only and source.options.unreviewed != GOLD:
            documents = (replace(document, unreviewed=NO_ANNOTATION) for document in documents)
        if to.redacts:
            documents = (
                documents if lists else annotated_only(documents, data, source.options, notes)
            )
        elif flat:
            documents = (_flattened(document, notes) for document in documents)
        if not to.redacts and (matcher := read_terms(terms, source.options, patterns)):
            documents = (matcher.annotate(document, flat) for document in documents)
        if to.format == "conll":
            documents = finished_only(documents, to.format, source.options, notes)
        try:
            parts: dict[str, Iterable[Document]] = {"": documents}
            if shares:
                parts = _split(list(documents), shares, seed, earlier)
            counts = _write(parts, paths, to, notes, data)
        finally:
            notes.log()
    for name, count in counts.items():
        marked = "marked entities" if to.redacts else "entities"
        summary = f"{count['documents']:,} documents with {count['entities']:,} {marked}"
        logger.info("Wrote %s to %s, as %s.", summary, paths[name], to.format)
    if not (to.redacts and lists) and not any(count["entities"] for count in counts.values()):
        if lists:
            logger.warning("Found none of the terms in %s.", data)
        elif not source.options.texts_only:
            logger.warning(
                "Found no entity in %s. If it has some, name its format with --from, or its keys "
                "and columns with the options of docs/formats.md.",
                data,
            )
    return list(paths.values())


def _parse_shares(text: str) -> dict[str, float]:
    """From "8:1:1" to the share of each split. A split with no share is left out."""
    try:
        numbers = [float(number) for number in text.split(":")]
    except ValueError:
        numbers = []
    is_valid = all(0 <= number < 1e9 for number in numbers) and sum(numbers) > 0
    if len(numbers) not in (2, 3) or not is_valid:
        raise UserError(f"--split is {text!r}. Give the shares of train, dev and test, as 8:1:1.")
    return {split: n / sum(numbers) for split, n in zip(SPLITS, numbers, strict=False) if n}


def _split_paths(folder: Path, shares: dict[str, float], format: str) -> dict[str, Path]:
    if str(folder) == "-" or folder.is_file():
        raise UserError(f"--split writes several files, and {folder} is no folder. Name a folder.")
    paths = {split: folder / f"{split}{WRITERS[format].suffix}" for split in SPLITS}
    for split, path in paths.items():
        if split not in shares and path.exists():
            raise UserError(
                f"{path} is left from another split, and would share documents with this one. "
                "Remove it, or write to another folder."
            )
    return {split: paths[split] for split in shares}


def _earlier_split(paths: dict[str, Path], format: str) -> dict[str, list[str]]:
    """The texts of the files that will be replaced. A table of entities has none."""
    if format in ("table", "counts", "redacted"):
        return {}
    lenient = Notes(on_bad=lambda _: None)
    texts = {}
    for name, path in paths.items():
        if path.is_file() and path.stat().st_size:
            try:
                texts[name] = [
                    document.text for document in read_texts(path, format, None, lenient)
                ]
            except UserError as error:
                logger.warning("Cannot keep the texts of %s where they were: %s", path, error)
    return texts


def _split(
    documents: list[Document],
    shares: dict[str, float],
    seed: int | None,
    earlier: dict[str, list[str]],
) -> dict[str, Iterable[Document]]:
    """To give a seed, and no new text, is to ask for another split."""
    from span_ner.corpora.splitting import split_documents  # numpy is slow to import

    known = {text for texts in earlier.values() for text in texts}
    if seed is not None and all(document.text in known for document in documents):
        earlier = {}
    elif known:
        logger.info("Texts that were split before stay there. A new folder gets a fresh split.")
    return {**split_documents(documents, shares, seed or 0, earlier)}


def _flattened(document: Document, notes: Notes) -> Document:
    kept = outermost(document.entities)
    if inner := sorted(set(document.entities) - set(kept), key=lambda entity: entity.key):
        notes.skip("inner and crossing entities", describe(document, inner[0]), len(inner))
    return replace(document, entities=kept)


def _write(
    parts: dict[str, Iterable[Document]],
    paths: dict[str, Path],
    to: Output,
    notes: Notes,
    data: str | Path,
) -> dict[str, Counter[str]]:
    """No part appears until all are written."""

    def counted(name: str) -> Iterator[Document]:
        for document in parts[name]:
            counts[name].update(documents=1, entities=len(document.entities))
            yield document
        if not counts[name]:
            raise UserError(f"{data} holds no document, so nothing was written. Check the file.")

    counts: dict[str, Counter[str]] = {name: Counter() for name in parts}
    with ExitStack() as stack:
        for name in parts:
            stack.enter_context(to.open(paths[name], notes))(counted(name))
    return counts
