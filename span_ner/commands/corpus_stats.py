"""`allennlp corpus-stats PATH`: the counts of a corpus, and warnings of what will hurt."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from span_ner.common.files import shipped_folder
from span_ner.common.tables import plain_table
from span_ner.corpora.sources import Source
from span_ner.corpora.statistics import Statistics, find_warnings, out_of_reach
from span_ner.document import Document
from span_ner.formats import Notes, add_read_arguments, read_options
from span_ner.formats.format import DataFile
from span_ner.formats.research.ace_release import PUBLISHED, PUBLISHED_SOURCE, release_of
from span_ner.formats.shared.options import SPLITS
from span_ner.formats.shared.split_names import split_of
from span_ner.processing.passages import PassageBuilder

_COUNTS = ("documents", "sentences", "words", "entities", "nested", "crossing")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        type=Path,
        nargs="+",
        help="files, folders or archives; those named as train, dev and test are compared",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="count what is out of reach of cpu/custom.jsonnet with this encoder",
    )
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    notes = Notes()
    found: Iterable[tuple[str | None, DataFile, Document]] = _read(args, notes)
    builder = None
    if args.encoder:
        found = list(found)
        train = [document for split, _, document in found if split == "train"]
        builder = _custom_builder(args.encoder, train or [document for *_, document in found])
    parts: dict[str | None, Statistics] = defaultdict(Statistics)
    formats, ace_releases = set(), set()
    for split, file, document in found:
        parts[split].add(document, out_of_reach(document, builder) if builder else None)
        formats.add(file.format)
        if file.format == "ace":
            ace_releases.add(release_of(file.path))
    whole = Statistics()
    for part in parts.values():
        whole.merge(part)
    splits = {split: parts[split] for split in SPLITS if split in parts}
    result = whole.as_json() | {
        "skipped": notes.skipped.total(),
        "formats": sorted(formats),
        "splits": {split: statistics.as_json() for split, statistics in splits.items()},
        "notes": notes.lines(),
        "warnings": list(find_warnings(whole, splits)),
    }
    if builder:
        result |= {"encoder": args.encoder, "piece_spans": builder.settings.piece_spans}
    if ace_releases:
        names = sorted(filter(None, ace_releases)) or list(PUBLISHED)
        result["published"] = {name: PUBLISHED[name] for name in names}
    output = json.dumps(result, indent=2) if args.json else _report(result)
    encoding = sys.stdout.encoding or "utf-8"
    print(output.encode(encoding, "backslashreplace").decode(encoding))


def _read(
    args: argparse.Namespace, notes: Notes
) -> Iterator[tuple[str | None, DataFile, Document]]:
    """Each document, after its split and its file."""
    options = read_options(args)
    for path in args.paths:
        named = options.split or (split_of(Path(path.name)) if len(args.paths) > 1 else None)
        for file, _, document in Source(path, args.format, options).read_with_places(notes):
            yield file.split or named, file, document


def _custom_builder(encoder: str, train: list[Document]) -> PassageBuilder:
    """How the recipe would cut passages, were it trained on these documents."""
    from span_ner.dataset_readers.passage_reader import PassageReader
    from span_ner.processing.piece_spans import needs_piece_spans, with_piece_spans
    from span_ner.processing.unspaced import is_split
    from span_ner.training.configs import load_config

    recipe = shipped_folder("training_config") / "cpu" / "custom.jsonnet"
    keys = load_config(recipe, settings=[f"encoder={json.dumps(encoder)}"])["dataset_reader"]
    keys["join_words"] = is_split(train)
    builder = PassageReader(**{key: keys[key] for key in keys.keys() - {"type"}}).builder
    return with_piece_spans(builder, keys["join_words"] or needs_piece_spans(builder, train))


def _report(result: dict[str, Any]) -> str:
    columns = {**result["splits"], "all": result}
    counts = [[name, *(column[name] for column in columns.values())] for name in _COUNTS]
    counts.append(["skipped", *[""] * len(result["splits"]), result["skipped"]])
    labels = [
        [label, *(column["labels"].get(label, 0) for column in columns.values())]
        for label in result["labels"]
    ]
    lengths = [[unit, *summary.values()] for unit, summary in result["lengths"].items()]
    blocks = [
        f"Format: {', '.join(result['formats']) or 'none'}",
        plain_table([["", *columns], *counts]),
        plain_table([["label", *columns], *labels]) if labels else "",
        plain_table([["words in a", "mean", "median", "99%", "max"], *lengths]),
    ]
    if "encoder" in result:
        edges = "word pieces" if result["piece_spans"] else "words"
        blocks.append(
            f"With {result['encoder']}, spans start and end at {edges}, and "
            f"{sum(result['unreachable'].values()):,} of {result['entities']:,} entities are out "
            "of reach."
        )
    for name, published in result.get("published", {}).items():
        rows = [[name, "yours", "published"]]
        for split, figures in published.items():
            yours = result["splits"].get(split, {})
            rows += [[f"{split} {key}", yours.get(key, "-"), figures[key]] for key in figures]
        blocks.append(f"{plain_table(rows)}\n{PUBLISHED_SOURCE}")
    blocks.append("\n".join(result["notes"]))
    blocks.append("\n".join(f"Warning: {warning}" for warning in result["warnings"]))
    return "\n\n".join(filter(None, blocks))
