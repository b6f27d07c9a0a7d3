"""What must be unchanged for a job to be resumed."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from span_ner.bulk.chunks import Job
from span_ner.common.files import sha256_of
from span_ner.formats.files.text import sibling
from span_ner.formats.format import DataFile
from span_ner.storage.hub import find_model
from span_ner.storage.model_files import model_files

PROGRAM = "span_ner"  # another release may count an input's documents otherwise
_CHANGING_RESULTS = ("threshold", "flat", "overrides", "include_package", "line_breaks")


def fingerprints(job: Job, model_options: dict[str, Any]) -> dict[str, str]:
    """A model or a pipe is known by its content; a file, by its path, size and time of change."""
    files = model_files(find_model(model_options["model"]))
    files += [Path(name) for name in [model_options.get("weights_file")] if name]
    options = {name: model_options.get(name) for name in _CHANGING_RESULTS}
    terms = job.finishing.digest
    return {
        PROGRAM: _digest(map(sha256_of, sorted(Path(__file__).parents[1].rglob("*.py")))),
        "the model": _digest(map(sha256_of, files)),
        "the options": _digest([options, asdict(job.settings), terms, job.with_text, job.with_ids]),
        "the inputs": _digest(_input_versions(job)),
    }


def input_files(sources: Iterable[DataFile]) -> Iterator[Path]:
    """The files, and those beside them that hold their texts."""
    for source in sources:
        paths: list[Path | None] = [source.path]
        if source.format == "brat":
            paths += [sibling(source.path, ".txt"), sibling(source.path, ".ann")]
        elif source.format == "ace":
            paths.append(sibling(source.path, ".sgm", ".apf.xml"))
        yield from filter(None, paths)


def _input_versions(job: Job) -> Iterator[list[Any]]:
    for source in job.sources:
        if source.copy_of:  # its name and time differ from run to run
            yield [source.format, sha256_of(source.path)]
            continue
        for path in input_files([source]):
            status = path.stat()
            yield [str(path), source.format, status.st_size, status.st_mtime_ns]


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()
