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
from span_ner.storage.model_files import model_files


def fingerprints(
    job: Job, model: Path, weights_file: str | None, options: dict[str, Any]
) -> dict[str, str]:
    """A model or a pipe is known by its content; a file, by its path, size and time of change."""
    files = model_files(model) + ([Path(weights_file)] if weights_file else [])
    return {
        "the model": _digest(map(sha256_of, files)),
        "the options": _digest([options, asdict(job.settings), job.with_text]),
        "the inputs": _digest(_input_versions(job)),
    }


def _input_versions(job: Job) -> Iterator[list[Any]]:
    for source in job.sources:
        if source.copy_of:  # its name and time differ from run to run
            yield [source.format, sha256_of(source.path)]
            continue
        paths: list[Path | None] = [source.path]
        if source.format == "brat":
            paths += [sibling(source.path, ".txt"), sibling(source.path, ".ann")]
        elif source.format == "ace":
            paths.append(sibling(source.path, ".sgm", ".apf.xml"))
        for path in filter(None, paths):
            status = path.stat()
            yield [str(path), source.format, status.st_size, status.st_mtime_ns]


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()
